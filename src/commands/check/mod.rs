//! `check`: the verdict on a profile, with its reasons and cures.

mod advice;
mod baseline;
mod estimates;
mod finding;
mod findings;
mod groups;
mod next_step;
#[cfg(feature = "cli")]
pub mod report;
mod rust_findings;
mod verdict;

use std::path::PathBuf;

use self::baseline::Baseline;
pub use self::baseline::Changes;
pub use self::finding::Finding;
pub use self::groups::{Owner, lost_by_owner};
pub use self::verdict::{CheckReport, Limits};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, Progress, refuse_repeats, refuse_to_replace, write_atomically};
pub use crate::base::verdict::Verdict;
use crate::commands::load::compare;
use crate::commands::remap;
use crate::pairing::fit::{Inputs, files_read};
use crate::pairing::matching::{self, MatchOptions};

#[derive(Debug, Default)]
pub struct CheckOptions {
    pub limits: Limits,
    pub top: Option<usize>,
    pub baseline: Option<PathBuf>,
    pub write_rules: Option<PathBuf>,
    /// Where the caller will write reports, which must not be over an input.
    pub report_files: Vec<PathBuf>,
}

/// `file` is `inputs.profile`, opened by the caller so that the report can borrow from it.
pub fn run<'a>(
    file: &'a Input,
    inputs: &'a Inputs,
    options: &CheckOptions,
    progress: &Progress,
) -> Result<CheckReport<'a>> {
    let outputs: Vec<&PathBuf> = options.report_files.iter().chain(&options.write_rules).collect();
    refuse_repeats(&outputs)?;
    progress.begin("Reading the baseline", 0);
    let baseline = options.baseline.as_ref().map(|path| Baseline::read(&Input::open(path)?)).transpose()?;
    let (comparison, built) = compare(file, inputs, options.limits.max_loss, progress)?;
    for output in outputs {
        refuse_to_replace(output, files_read(inputs, &comparison.targets).chain(options.baseline.clone()))?;
    }
    if let Some(path) = &options.write_rules {
        if built.is_some() {
            let cause = "--write-rules needs a binary or capture: `profport use` renames for itself";
            return Err(Error::new(ErrorKind::Incompatible, cause));
        }
        // As in `remap`, the renames are for all targets, and for whichever LLVM reads them.
        let all = MatchOptions { from: comparison.from.as_ref(), ..MatchOptions::default() };
        let renames =
            matching::run(&comparison.profile, &comparison.targets, &comparison.rules, all)?.renames;
        write_atomically(path, |out| remap::write_rules(&comparison.profile, &renames, out))?;
    }
    let foreseen = estimates::of(&comparison, progress);
    if options.limits.max_estimated.is_some() && foreseen.is_none() && built.is_none() {
        let cause = "nothing shows how much of the target is estimated, so that limit cannot be applied";
        return Err(Error::new(ErrorKind::Incompatible, cause)
            .with_advice("Give a pack and receipts, or one capture as the target with a pack or --from."));
    }
    progress.begin("Adding up", 0);
    let findings = if built.is_some() { Vec::new() } else { findings::find(&comparison) };
    let changes = baseline.map(|baseline| Changes::since(baseline, &comparison));
    Ok(CheckReport {
        comparison,
        limits: options.limits,
        top: options.top,
        findings,
        changes,
        built,
        foreseen,
    })
}
