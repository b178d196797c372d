//! `profport verify`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::documents::DocumentArgs;
use super::options::{PairingArgs, percentage};
use super::progress::with_progress;
use crate::base::error::Result;
use crate::base::io::refuse_repeats;
use crate::commands::check::Limits;

/// Say whether a finished build was optimised with a profile
#[derive(Debug, Args)]
pub struct VerifyArgs {
    /// The profile or pack that the build should have used
    profile: PathBuf,
    /// A file that ships, even if stripped, signed or renamed; or an object, archive, PDB or directory
    #[arg(required = true, value_name = "TARGET")]
    targets: Vec<PathBuf>,
    /// Fail if more than this percentage of the hot weight did not get its counts
    #[arg(long, value_name = "PCT", value_parser = percentage, default_value_t = Limits::default().max_loss)]
    max_loss: f64,
    /// Exit with 1, and not 3, if the files show too little to tell
    #[arg(long)]
    strict: bool,
    /// The rows of each table [default: 10, or 500 in HTML]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// The --dir of the `use` that built the files
    #[arg(long, value_name = "DIR", default_value = crate::build::DEFAULT_FOLDER)]
    dir: PathBuf,
    #[command(flatten)]
    pairing: PairingArgs,
    #[command(flatten)]
    documents: DocumentArgs,
}

impl VerifyArgs {
    pub fn run(self) -> Result<ExitCode> {
        let outputs = self.documents.files();
        refuse_repeats(&Vec::from_iter(&outputs))?;
        let inputs = self.pairing.inputs(self.profile, self.targets, None, None);
        let limits = Limits { max_loss: self.max_loss, strict: self.strict, ..Limits::default() };
        let mut report = with_progress(|progress| {
            crate::commands::verify::run(&inputs, &self.dir, limits, &outputs, progress)
        })?;
        report.top = self.top;
        let status = report.verdict.exit_status(self.strict);
        self.documents.finish(report, status)
    }
}
