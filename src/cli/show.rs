//! `profport show`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::options::ReportArgs;
use super::progress::with_progress;
use crate::base::error::Result;
use crate::commands::show::CaptureDescription;
use crate::ir::capture::Capture;

/// Describe a profile: its kind, totals, hottest functions and warnings
#[derive(Debug, Args)]
pub struct ShowArgs {
    /// An indexed, raw or text profile, a pack or a capture
    profile: PathBuf,
    /// Show the counters and value sites of a function: a mangled or demangled name, part of one, or a name hash
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    function: Option<String>,
    /// The training of a pack to describe [default: the first]
    #[arg(long, value_name = "NAME")]
    training: Option<String>,
    /// How many functions to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    #[command(flatten)]
    report: ReportArgs,
}

impl ShowArgs {
    pub fn run(self) -> Result<ExitCode> {
        if Capture::is_capture(&self.profile) && self.function.is_none() {
            let report = with_progress(|progress| CaptureDescription::of(&self.profile, progress))?;
            return self.report.deliver(&report, &[&self.profile]).map(|()| ExitCode::SUCCESS);
        }
        let report = with_progress(|progress| {
            crate::commands::show::run(
                &self.profile,
                self.training.as_deref(),
                self.function.as_deref(),
                self.top,
                progress,
            )
        })?;
        self.report.deliver(&report, &[&self.profile])?;
        Ok(ExitCode::SUCCESS)
    }
}
