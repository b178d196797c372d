//! The end of `train`: puts a new training into a pack, in the place of the one of its name.

use std::path::PathBuf;

use super::sum::{Addends, verify};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, Progress};
use crate::base::text::{percent, share, shorten};
use crate::commands::diff;
use crate::commands::merge::{self, InputCounts, MergeJob};
use crate::pack::{self, Pack, Packed, Training};
use crate::pairing::matching::trained_function;
use crate::profile::Record;
use crate::symbol::readable;

/// A finished training run.
#[derive(Debug)]
pub struct TrainJob {
    /// The raw profiles, one input for each workload, and the pack as its output. That need not exist.
    pub merge: MergeJob,
    /// The folder with the capture of the instrumented build.
    pub capture: PathBuf,
    /// Its target's if `None`.
    pub name: Option<String>,
    /// The project's folder, which paths are made relative to.
    pub root: PathBuf,
    /// It is an error if more than this share of the weight is in functions that the capture lacks.
    pub max_uncaptured_percent: f64,
}

/// What was trained. Shares are in percent.
#[derive(Debug)]
pub struct TrainOutcome {
    pub name: String,
    pub functions: usize,
    pub functions_run: usize,
    /// With the training that it replaced.
    pub overlap_percent: Option<f64>,
    /// The names of the pack's other trainings.
    pub kept: Vec<String>,
    pub inputs: InputCounts,
}

/// The old pack stands after any error. Whether it succeeds or fails, `warnings` grows.
pub fn train(job: &TrainJob, progress: &Progress, warnings: &mut Vec<String>) -> Result<TrainOutcome> {
    let path = &job.merge.output;
    let mut trainings: Vec<Training> = match path.exists() {
        true => {
            Pack::open(&Input::open(path)?)?.trainings.iter().map(Packed::unpack).collect::<Result<_>>()?
        }
        false => Vec::new(),
    };
    let sources = merge::sources(&job.merge, progress, warnings)?;
    let addends = Addends::captured(job.name.as_deref(), &job.capture, sources, &job.root, progress)?;
    let (mut training, inputs) = addends.sum(&job.merge, progress, warnings)?;

    let Training { profile, capture, .. } = &training;
    let (captured, uncaptured): (Vec<&Record<'_>>, Vec<_>) =
        profile.records.iter().filter(|it| it.ran()).partition(|it| trained_function(capture, it).is_some());
    let uncaptured_percent =
        share(uncaptured.iter().map(|it| u128::from(it.weight())).sum::<u128>(), profile.weight());
    if let Some(heaviest) = uncaptured.iter().max_by_key(|it| (it.weight(), it.name()))
        && uncaptured_percent > job.max_uncaptured_percent
    {
        let cause = format!(
            "{} of the training's weight is in code that was not captured, such as `{}`",
            percent(uncaptured_percent),
            shorten(&readable(heaviest.name()), 120)
        );
        return Err(Error::new(ErrorKind::Incompatible, cause).with_advice(
            "It was instrumented by an earlier build, or outside profport. Clean the build, and train again.",
        ));
    }
    let (functions, functions_run) = (capture.functions.len(), captured.len());
    verify(&training, warnings)?;

    let mut overlap_percent = None;
    if let Some(at) = trainings.iter().position(|it| it.name == training.name) {
        overlap_percent = Some(diff::overlap(trainings.remove(at), &mut training, progress)?);
    }
    let (name, kept) = (training.name.clone(), trainings.iter().map(|it| it.name.clone()).collect());
    trainings.push(training);
    pack::write(path, &mut trainings, progress)?;
    Ok(TrainOutcome { name, functions, functions_run, overlap_percent, kept, inputs })
}
