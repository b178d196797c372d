//! `profport pack`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::merge::SumArgs;
use super::options::FormatArgs;
use super::using::DirArgs;
use crate::base::error::Result;
use crate::commands::pack::{self, PackJob};
use crate::profile::WriteOptions;

/// Write profiles with their build's graphs as one file for `use`, or join and edit such packs
#[derive(Debug, Args)]
pub struct PackArgs {
    /// The pack to write, such as app.profpack; its trainings of other names are kept
    #[arg(short, long, value_name = "PACK")]
    output: PathBuf,
    /// The capture of the build that was trained; inputs that are packs need none
    #[arg(long, value_name = "CAPTURE")]
    from: Option<PathBuf>,
    /// The name of the training [default: its target]
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
    /// Leave the training of this name out of the output; may be repeated
    #[arg(long, value_name = "NAME")]
    remove: Vec<String>,
    /// The project's folder, which absolute paths are made relative to
    #[arg(long, value_name = "DIR", default_value = ".")]
    root: PathBuf,
    #[command(flatten)]
    sum: SumArgs,
    /// Leave out MemProf data, which cannot be packed
    #[arg(long)]
    drop_memprof: bool,
    #[command(flatten)]
    format: FormatArgs,
    /// With BUILD and raw front-end profiles: the major version of the clang that built the program
    #[arg(long, value_name = "N", requires = "command")]
    for_llvm: Option<u32>,
    #[command(flatten)]
    dir: DirArgs,
    /// The build that the profiles were trained on: it is run and captured, and what fits it is imported
    #[arg(last = true, value_name = "BUILD", conflicts_with = "from")]
    command: Vec<OsString>,
}

impl PackArgs {
    pub fn run(self) -> Result<ExitCode> {
        let write = WriteOptions {
            drop_memprof: self.drop_memprof,
            for_llvm: self.for_llvm,
            ..WriteOptions::default()
        };
        let report = self.sum.run(self.output.clone(), write, |job, progress, warnings| {
            let (from, name, remove) = (self.from.clone(), self.name.clone(), self.remove.clone());
            let job = PackJob { merge: job.clone(), from, name, remove, root: self.root.clone() };
            match &self.command[..] {
                [] => pack::run(&job, progress, warnings),
                command => pack::import_profile(&job, command, &self.dir.dir, warnings),
            }
        })?;
        self.format.print_beside(Some(&self.output), &report).map(|()| ExitCode::SUCCESS)
    }
}
