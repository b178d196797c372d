//! Options that several commands share.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::console;
use crate::base::error::Result;
use crate::base::io::is_standard_output;
use crate::pairing::fit::Inputs;
use crate::profile::WriteOptions;
use crate::render::Report;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Text,
    Json,
}

/// `--format`, for a command whose `-o` names what it makes.
#[derive(Debug, Args)]
pub struct FormatArgs {
    /// The report format
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

impl FormatArgs {
    /// Prints the report's warnings, then the report.
    pub fn print(&self, report: &impl Report) -> Result<()> {
        self.deliver(report, None)
    }

    /// The same, but only the warnings if the profile that was written has taken standard output.
    pub fn print_beside(&self, profile: Option<&Path>, report: &impl Report) -> Result<()> {
        if profile.is_some_and(is_standard_output) {
            report.warnings().iter().for_each(|warning| console::warn(warning));
            return Ok(());
        }
        self.print(report)
    }

    fn deliver(&self, report: &impl Report, file: Option<&Path>) -> Result<()> {
        report.warnings().iter().for_each(|warning| console::warn(warning));
        match self.format {
            Format::Text => console::deliver_text(file, |page| report.write_text(page)),
            Format::Json => console::deliver(file, |out| report.write_json(out)),
        }
    }
}

/// `--format` and `-o`, for a command that makes only a report.
#[derive(Debug, Args)]
pub struct ReportArgs {
    #[command(flatten)]
    format: FormatArgs,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl ReportArgs {
    /// Prints the report's warnings, then delivers the report, though never over one of `inputs`.
    pub fn deliver(&self, report: &impl Report, inputs: &[impl AsRef<Path>]) -> Result<()> {
        self.output.iter().try_for_each(|output| crate::base::io::refuse_to_replace(output, inputs))?;
        self.format.deliver(report, self.output.as_deref())
    }
}

/// How a profile is written.
#[derive(Debug, Args)]
pub struct WriteArgs {
    /// Write the profile as text
    #[arg(long)]
    pub text: bool,
    /// Drop MemProf data, which cannot be rewritten
    #[arg(long)]
    pub drop_memprof: bool,
    /// Write a profile that this major version of LLVM can read
    #[arg(long, value_name = "N")]
    pub for_llvm: Option<u32>,
}

impl WriteArgs {
    pub fn options(&self) -> WriteOptions {
        WriteOptions {
            text: self.text,
            drop_memprof: self.drop_memprof,
            for_llvm: self.for_llvm,
            keep_summary: false,
        }
    }
}

/// How targets are read and paired with a profile.
#[derive(Debug, Args)]
pub struct PairingArgs {
    /// A rules file, or the name of a built-in set such as linux-to-msvc; may be repeated
    #[arg(long, value_name = "RULES")]
    pub rules: Vec<String>,
    /// The slice of a universal Mach-O to read, such as arm64 [default: all]
    #[arg(long)]
    pub arch: Option<String>,
}

impl PairingArgs {
    pub fn inputs(
        self,
        profile: PathBuf,
        targets: Vec<PathBuf>,
        from: Option<PathBuf>,
        for_llvm: Option<u32>,
    ) -> Inputs {
        Inputs { profile, targets, rules: self.rules, arch: self.arch, from, for_llvm, training: None }
    }
}

/// What `check` and `explain` may be told beyond the profile and its targets.
#[derive(Debug, Args)]
pub struct CompareArgs {
    #[command(flatten)]
    pairing: PairingArgs,
    /// The capture of the build that was trained, used to detect misplaced counters and match more functions
    #[arg(long, value_name = "CAPTURE")]
    from: Option<PathBuf>,
    /// The major version of the LLVM that will read the profile [default: a target capture's, or else the newest]
    #[arg(long, value_name = "N")]
    for_llvm: Option<u32>,
    /// With no TARGET: the --dir that was passed to `use`
    #[arg(long, value_name = "DIR", default_value = crate::build::DEFAULT_FOLDER, conflicts_with = "targets")]
    dir: PathBuf,
}

impl CompareArgs {
    pub fn inputs(self, profile: PathBuf, mut targets: Vec<PathBuf>) -> Result<Inputs> {
        if targets.is_empty() {
            targets.push(crate::commands::receipts::default_folder(&profile, &self.dir)?);
        }
        Ok(self.pairing.inputs(profile, targets, self.from, self.for_llvm))
    }
}

pub fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_suffix('%').trim().parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("expected a percentage from 0 to 100")
}
