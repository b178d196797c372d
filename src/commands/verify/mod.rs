//! `verify`: whether a finished build was optimised with a profile.

mod inference;
mod job;
mod recorded;
#[cfg(feature = "cli")]
mod report;

pub use inference::{BuiltWith, CountsStatus};
pub use job::VerifyReport;

use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::io::{Input, Progress, is_pack, refuse_to_replace, some_of};
use crate::base::text::path_text;
use crate::commands::check::Limits;
use crate::launcher::MANIFEST_DIRECTORY;
use crate::manifest::Manifest;
use crate::pack::Pack;
use crate::pairing::fit::Inputs;

/// Looks each target up in the manifest of `build_directory`, and inspects those that it does not have.
/// `outputs` are where the caller will write reports.
pub fn run(
    inputs: &Inputs,
    build_directory: &Path,
    limits: Limits,
    outputs: &[PathBuf],
    progress: &Progress,
) -> Result<VerifyReport> {
    let manifest_directory = build_directory.join(MANIFEST_DIRECTORY);
    if !is_pack(&inputs.profile) || !Manifest::exists_in(&manifest_directory) {
        return job::inspect_targets(inputs, limits, outputs, progress);
    }
    outputs
        .iter()
        .try_for_each(|output| refuse_to_replace(output, inputs.targets.iter().chain([&inputs.profile])))?;
    let (file, manifest) = (Input::open(&inputs.profile)?, Manifest::load(&manifest_directory)?);
    let (recorded, targets) =
        match recorded::verify_recorded(&manifest, &Pack::open(&file)?, inputs, limits, progress)? {
            Some((report, targets)) if targets.is_empty() => return Ok(report),
            Some((report, targets)) => (Some(report), targets),
            None => (None, inputs.targets.clone()),
        };
    let names = some_of(&Vec::from_iter(targets.iter().map(|path| path_text(path))));
    let inspected = job::inspect_targets(&Inputs { targets, ..inputs.clone() }, limits, outputs, progress)?;
    let mut report = recorded
        .into_iter()
        .chain([inspected])
        .max_by_key(|report| report.verdict)
        .expect("there is a report");
    report
        .warnings
        .push(format!("no build in {} has linked the code of {names}", path_text(build_directory)));
    Ok(report)
}
