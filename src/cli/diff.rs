//! `profport diff`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::documents::DocumentArgs;
use super::options::percentage;
use super::progress::with_progress;
use crate::base::error::Result;
use crate::base::io::{Input, refuse_repeats, refuse_to_replace};
use crate::commands::diff::{DiffLimits, Trainings};

/// Compare two profiles: their overlap, and the functions that became cold or hot
#[derive(Debug, Args)]
pub struct DiffArgs {
    /// The profile or pack to measure against: an earlier training, or one from production
    reference: PathBuf,
    /// The profile or pack to evaluate
    profile: PathBuf,
    /// Fail if the profiles overlap by less than this percentage
    #[arg(long, value_name = "PCT", value_parser = percentage)]
    min_overlap: Option<f64>,
    /// Fail if more than this percentage of the reference's weight is hot there, and cold or absent in PROFILE
    #[arg(long, value_name = "PCT", value_parser = percentage)]
    max_gone_cold: Option<f64>,
    /// The training of a pack to compare [default: all that both packs have; the worst is reported]
    #[arg(long, value_name = "NAME")]
    training: Option<String>,
    /// List this many functions [default: 10, 500 in HTML, all in JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// A rules file, or the name of a built-in set such as linux-to-msvc; may be repeated
    #[arg(long, value_name = "RULES")]
    rules: Vec<String>,
    #[command(flatten)]
    documents: DocumentArgs,
}

impl DiffArgs {
    pub fn run(self) -> Result<ExitCode> {
        let outputs = self.documents.files();
        refuse_repeats(&Vec::from_iter(&outputs))?;
        let inputs = || [&*self.reference, &self.profile].into_iter().chain(self.rules.iter().map(Path::new));
        outputs.iter().try_for_each(|output| refuse_to_replace(output, inputs()))?;
        let files = [Input::open(&self.reference)?, Input::open(&self.profile)?];
        let trainings = with_progress(|progress| {
            Trainings::read(&files, self.training.as_deref(), &self.rules, progress)
        })?;
        let limits = DiffLimits { min_overlap: self.min_overlap, max_gone_cold: self.max_gone_cold };
        let mut report = with_progress(|progress| crate::commands::diff::run(&trainings, limits, progress))?;
        report.top = self.top;
        let status = report.verdict().map_or(0, |verdict| verdict.exit_status(false));
        let status = self.documents.finish(report, status);
        // As for the report, the end of the process frees these sooner.
        std::mem::forget(trainings);
        std::mem::forget(files);
        status
    }
}
