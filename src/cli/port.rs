//! `profport port`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::console;
use super::options::{FormatArgs, PairingArgs, WriteArgs, percentage};
use super::progress::with_progress;
use crate::base::error::Result;

/// Carry a profile's counts onto another build's control-flow graphs
#[derive(Debug, Args)]
pub struct PortArgs {
    /// The trained profile: a pack, or indexed, raw or text
    profile: PathBuf,
    /// The capture of the build that will use the result
    target: PathBuf,
    /// The capture of the build that was trained; a pack brings its own
    #[arg(long, value_name = "CAPTURE")]
    from: Option<PathBuf>,
    /// The profile to write [default: <stem>.ported.profdata beside PROFILE]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Exit with 1 if more than this percentage of the weight is left out; use this in CI
    #[arg(long, value_name = "PCT", value_parser = percentage)]
    max_loss: Option<f64>,
    /// Exit with 1 if more than this percentage of the target's weight is estimated: the signal to train again
    #[arg(long, value_name = "PCT", value_parser = percentage)]
    max_estimated: Option<f64>,
    #[command(flatten)]
    pairing: PairingArgs,
    #[command(flatten)]
    write: WriteArgs,
    #[command(flatten)]
    format: FormatArgs,
}

impl PortArgs {
    pub fn run(self) -> Result<ExitCode> {
        let options = self.write.options();
        let inputs = self.pairing.inputs(self.profile, vec![self.target], self.from, options.for_llvm);
        let report = with_progress(|progress| {
            crate::commands::port::run(&inputs, self.output.as_deref(), &options, progress)
        })?;
        self.format.print_beside(self.output.as_deref(), &report)?;
        let (verdict, missed) = report.verdict(self.max_loss, self.max_estimated);
        missed.iter().for_each(|sentence| console::warn(sentence));
        Ok(verdict.exit_status(false).into())
    }
}
