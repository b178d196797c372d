//! The library's public functions: the main jobs, with plain owned results.

use std::path::{Path, PathBuf};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, Progress};
use crate::base::text::share;
use crate::commands::check::{CheckOptions, Limits, Verdict};
use crate::commands::merge::{MergeJob, WeightedPath};
use crate::commands::pack::PackJob;
use crate::pairing::fit::{Inputs, Judged};
use crate::profile::WriteOptions;

/// How much of a profile a build will use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// The outcome under the given limits.
    pub verdict: Verdict,
    /// Whether the verdict is a pass.
    pub is_within_limits: bool,
    /// The share of the weight that the build certainly gains nothing from.
    pub lost_percent: f64,
    /// The share of the weight for which the targets show too little.
    pub unknown_percent: f64,
    /// The share of the target's weight that no measurement backs. Only receipts, or graphs of both builds, show it.
    pub estimated_percent: Option<f64>,
    /// With a baseline: the share of the weight that is lost now, and was not then.
    pub newly_lost_percent: Option<f64>,
    /// With a baseline: the share of its weight that has gone cold or vanished.
    pub gone_cold_percent: Option<f64>,
    /// Every record that was judged, heaviest first.
    pub records: Vec<RecordVerdict>,
    /// Doubts about the inputs.
    pub warnings: Vec<String>,
}

/// What becomes of one function's counts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RecordVerdict {
    /// The whole PGO name, with the file prefix of a local function.
    pub name: Vec<u8>,
    /// The sum of the counters.
    pub weight: u64,
    /// A stable id, as in the JSON report, such as `applies` or `renamed`.
    pub status: &'static str,
    /// The stable id of the first thing that blocks the record; `None` if it applies.
    pub cause: Option<&'static str>,
    /// The function's name in the target, if it was found there.
    pub counterpart: Option<Vec<u8>>,
}

/// What porting made of a profile's weight. The first four shares add up to 100.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ported {
    /// The share that was carried count for count.
    pub exact_percent: f64,
    /// The share that was carried onto graphs that differ.
    pub inferred_percent: f64,
    /// The share that is in a standard library's internals or a processor's kernels, whose work the target's own do.
    pub replaced_percent: f64,
    /// The share that the target misses.
    pub lost_percent: f64,
    /// Apart from those: the share of the target's weight that no measurement backs.
    pub estimated_percent: f64,
    /// False if a capture lacks units, so that no limit can be shown to hold.
    pub is_whole: bool,
    /// Doubts about the inputs.
    pub warnings: Vec<String>,
}

/// Judges every record of a profile against the targets, as `profport check` does.
///
/// # Errors
/// If an input cannot be read, the profile and the targets cannot be compared, or a limit is NaN. A loss is
/// not an error.
pub fn check(inputs: &Inputs, limits: Limits) -> Result<Check> {
    run_check(inputs, None, limits)
}

/// The same, and compares with an earlier JSON report, as `profport check --baseline` does.
///
/// # Errors
/// As for [`check()`], and if `baseline` is not a whole report.
pub fn check_since(inputs: &Inputs, baseline: &Path, limits: Limits) -> Result<Check> {
    run_check(inputs, Some(baseline.into()), limits)
}

fn run_check(inputs: &Inputs, baseline: Option<PathBuf>, limits: Limits) -> Result<Check> {
    if [limits.max_loss, limits.max_new_loss]
        .into_iter()
        .chain(limits.max_gone_cold)
        .chain(limits.max_estimated)
        .any(f64::is_nan)
    {
        return Err(Error::new(ErrorKind::Incompatible, "a limit is NaN, which no loss would exceed"));
    }
    let file = Input::open(&inputs.profile)?;
    let report = crate::commands::check::run(
        &file,
        inputs,
        &CheckOptions { limits, baseline, ..Default::default() },
        &Progress::default(),
    )?;
    let verdict_on = |it: Judged<'_>| RecordVerdict {
        name: it.record.name().to_vec(),
        weight: it.weight,
        status: it.status().id(),
        cause: it.cause_id(),
        counterpart: it.counterpart.map(|function| function.name.to_vec()),
    };
    Ok(Check {
        verdict: report.verdict(),
        is_within_limits: report.verdict() == Verdict::Pass,
        lost_percent: report.lost_percent(),
        unknown_percent: report.unknown_percent(),
        estimated_percent: report.estimates().map(|it| it.estimated_percent),
        newly_lost_percent: report.changes.as_ref().map(|it| it.newly_lost.percent),
        gone_cold_percent: report.changes.as_ref().map(|it| it.gone_cold.percent),
        records: report.comparison.heaviest(usize::MAX, |it| Some(it.weight)).map(verdict_on).collect(),
        warnings: report.comparison.warnings.clone(),
    })
}

/// Writes the profile to `output` under the names that the targets ask for, as `profport remap` does.
/// Returns any warnings.
///
/// # Errors
/// If an input cannot be read, or `output` cannot be written or is an input. An older `output` then stands.
pub fn remap(inputs: &Inputs, output: &Path) -> Result<Vec<String>> {
    Ok(crate::commands::remap::run(inputs, Some(output), &indexed_for(inputs), &Progress::default())?
        .warnings)
}

/// Writes the profile to `output` with its counts carried onto the target's graphs, as `profport port` does.
/// Says how much of it was carried.
///
/// # Errors
/// As for [`remap()`], and unless the one target is a capture. So must [`Inputs::from`] be, if the profile is no pack.
/// A loss is not an error.
pub fn port(inputs: &Inputs, output: &Path) -> Result<Ported> {
    let report =
        crate::commands::port::run(inputs, Some(output), &indexed_for(inputs), &Progress::default())?;
    Ok(Ported {
        exact_percent: share(report.weight.exact, report.profile.weight),
        inferred_percent: share(report.weight.inferred, report.profile.weight),
        replaced_percent: share(report.weight.replaced, report.profile.weight),
        is_whole: report.is_whole,
        lost_percent: report.left_out_percent(),
        estimated_percent: report.estimates.estimated_percent,
        warnings: report.warnings,
    })
}

/// Merges `profiles`, and writes them to `output` with the graphs of the capture `from`, as `profport pack` does.
/// Returns any warnings.
///
/// # Errors
/// As for [`remap()`], and if `from` is not a whole capture of the build that was trained.
pub fn pack(profiles: &[impl AsRef<Path>], from: &Path, output: &Path) -> Result<Vec<String>> {
    let inputs = profiles.iter().map(|path| WeightedPath::once(path.as_ref().into())).collect();
    let merge = MergeJob { inputs, output: output.into(), ..MergeJob::default() };
    let job = PackJob { merge, from: Some(from.into()), name: None, remove: Vec::new(), root: ".".into() };
    Ok(crate::commands::pack::run(&job, &Progress::default(), &mut Vec::new())?.warnings)
}

fn indexed_for(inputs: &Inputs) -> WriteOptions {
    WriteOptions { for_llvm: inputs.for_llvm, ..WriteOptions::default() }
}
