//! `profport check`, and `profport schema` for its JSON report.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::console;
use super::documents::DocumentArgs;
use super::options::{CompareArgs, percentage};
use super::progress::with_progress;
use crate::base::error::Result;
use crate::base::io::Input;
use crate::commands::check::{self, CheckOptions, Limits};

/// Report how much of a profile applies to a build, and why the rest does not
#[derive(Debug, Args)]
pub struct CheckArgs {
    /// An indexed, raw or text profile, or a pack
    profile: PathBuf,
    /// An image, object, archive, capture, other profile, directory of binaries or directory of receipts [default, for a pack: the receipts of the last `use` here]
    #[arg(value_name = "TARGET")]
    targets: Vec<PathBuf>,
    /// Fail if more than this percentage of the weight is lost
    #[arg(long, value_name = "PCT", value_parser = percentage, default_value_t = Limits::default().max_loss)]
    max_loss: f64,
    /// Exit with status 1 instead of 3 if the result is inconclusive
    #[arg(long)]
    strict: bool,
    /// List this many records [default: 5 in text, 10 in Markdown, all in JSON and HTML]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Compare with this earlier JSON report
    #[arg(long, value_name = "REPORT.json")]
    baseline: Option<PathBuf>,
    /// Fail if more than this percentage of the weight is newly lost since the baseline
    #[arg(long, value_name = "PCT", value_parser = percentage, requires = "baseline")]
    #[arg(default_value_t = Limits::default().max_new_loss)]
    max_new_loss: f64,
    /// Fail if more than this percentage of the baseline's weight has gone cold
    #[arg(long, value_name = "PCT", value_parser = percentage, requires = "baseline")]
    max_gone_cold: Option<f64>,
    /// Fail if more than this percentage of the target's weight is estimated, which means that the training is outdated
    #[arg(long, value_name = "PCT", value_parser = percentage)]
    max_estimated: Option<f64>,
    /// Write the renames that were found to this file, for `profport remap --rules`
    #[arg(long, value_name = "FILE")]
    write_rules: Option<PathBuf>,
    #[command(flatten)]
    compare: CompareArgs,
    #[command(flatten)]
    documents: DocumentArgs,
}

impl CheckArgs {
    pub fn run(self) -> Result<ExitCode> {
        let inputs = self.compare.inputs(self.profile, self.targets)?;
        let options = CheckOptions {
            limits: Limits {
                max_loss: self.max_loss,
                strict: self.strict,
                max_new_loss: self.max_new_loss,
                max_gone_cold: self.max_gone_cold,
                max_estimated: self.max_estimated,
            },
            top: self.top,
            baseline: self.baseline,
            write_rules: self.write_rules,
            report_files: self.documents.files(),
        };
        let profile = Input::open(&inputs.profile)?;
        let report =
            with_progress(|progress| crate::commands::check::run(&profile, &inputs, &options, progress))?;

        let status = report.verdict().exit_status(self.strict);
        self.documents.finish(report, status)
    }
}

/// Print the JSON Schema of the report of `check`
#[derive(Debug, Args)]
pub struct SchemaArgs {
    /// Write the schema to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl SchemaArgs {
    pub fn run(self) -> Result<ExitCode> {
        console::deliver(self.output.as_deref(), |out| {
            writeln!(out, "{:#}", check::report::schema().as_value())
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
