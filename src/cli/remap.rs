//! `profport remap`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::options::{FormatArgs, PairingArgs, WriteArgs};
use super::progress::with_progress;
use crate::base::error::Result;

/// Rename a profile's records to the names that another build uses
#[derive(Debug, Args)]
pub struct RemapArgs {
    /// An indexed, raw or text profile, or a pack
    #[arg(default_value = "merged.profdata")]
    profile: PathBuf,
    /// The build to take the names from [default: the images beside the profile that match the target platform of --rules]
    #[arg(value_name = "TARGET")]
    targets: Vec<PathBuf>,
    /// Write the profile to this file [default: <stem>.remapped.profdata, beside the input]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The capture of the build that was trained, used to match more functions and skip records with misplaced counters
    #[arg(long, value_name = "CAPTURE")]
    from: Option<PathBuf>,
    #[command(flatten)]
    pairing: PairingArgs,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    format: FormatArgs,
}

impl RemapArgs {
    pub fn run(self) -> Result<ExitCode> {
        let options = self.write.options();
        let inputs = self.pairing.inputs(self.profile, self.targets, self.from, options.for_llvm);
        let report = with_progress(|progress| {
            crate::commands::remap::run(&inputs, self.output.as_deref(), &options, progress)
        })?;
        self.format.print_beside(self.output.as_deref(), &report)?;
        Ok(ExitCode::SUCCESS)
    }
}
