//! Records a call that has ended: as steps in the manifest of a whole build, or else as receipts.

use std::path::{Path, PathBuf};

use super::call::Call;
use super::folder;
use super::names::is_probe_output;
use super::task::{Settings, Task, Use};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::Input;
use crate::binary::has_counters;
use crate::manifest::ownership::discard_outputs;
use crate::manifest::{CodeFile, RunId, Step};
use crate::pack::Receipt;

/// The subdirectory of `--dir` that holds the manifest.
pub const MANIFEST_DIRECTORY: &str = "receipts";
/// The ids of the runs that enclose this process, separated by commas.
pub const RUNS_VARIABLE: &str = "PROFPORT_RUNS";
/// Holds that value for the latest run in `--dir`, for build tools that clear the environment.
pub const RUNS_FILE: &str = "profport-runs";

/// A step, and the paths of its files as the tool named them.
#[derive(Debug, Default)]
pub struct PendingStep {
    pub step: Step,
    pub outputs: Vec<PathBuf>,
    pub inputs: Vec<PathBuf>,
    /// One for each unit, to name its receipt outside a whole build.
    pub receipt_keys: Vec<String>,
}

impl Settings {
    pub fn keeps_records(&self) -> bool {
        self.build_folder().is_some() || matches!(self.task, Task::Use(Use { receipts: Some(_), .. }))
    }

    /// Removes the outputs if they cannot be recorded, so that the next build makes them again.
    pub fn record_step(&self, call: &Call, pending: PendingStep, has_succeeded: bool) -> Result<()> {
        let outputs = pending.outputs.clone();
        match (self.build_folder(), &self.task) {
            (Some(directory), _) if has_succeeded => self.save_step(call, pending, directory),
            (None, Task::Use(Use { receipts: Some(directory), .. })) => write_receipts(pending, directory),
            _ => Ok(()),
        }
        .or_else(|error| discard_outputs(if has_succeeded { &outputs } else { &[] }, error))
    }

    fn save_step(&self, call: &Call, pending: PendingStep, directory: &Path) -> Result<()> {
        let read_files =
            |paths: &[PathBuf]| Vec::from_iter(paths.iter().filter_map(|path| CodeFile::read(path)));
        let mut step = Step { outputs: read_files(&pending.outputs), ..pending.step };
        step.is_internal |= pending.outputs.iter().any(|path| is_probe_output(path));
        step.inputs = if step.outputs.is_empty() { Vec::new() } else { read_files(&pending.inputs) };
        let instrumented =
            step.outputs.iter().find(|it| Input::open(&it.path).is_ok_and(|it| has_counters(it.bytes())));
        step.is_instrumented = instrumented.is_some();
        if let Some(image) = instrumented
            && step.is_link
            && matches!(self.task, Task::Use(_))
            && !requests_instrumentation(call)
        {
            let error =
                Error::new(ErrorKind::Incompatible, "would hold instrumented code from an earlier build");
            return Err(error
                .in_file(&image.path)
                .with_advice("Clean the build, with its libraries, and run the command again."));
        }
        let runs =
            std::env::var(RUNS_VARIABLE).or_else(|_| std::fs::read_to_string(directory.join(RUNS_FILE)));
        step.runs = runs.unwrap_or_default().split(',').filter_map(|id| id.parse::<RunId>().ok()).collect();
        let manifest_directory = directory.join(MANIFEST_DIRECTORY);
        folder::create(&manifest_directory).and_then(|()| step.save(&manifest_directory))
    }
}

fn requests_instrumentation(call: &Call) -> bool {
    call.seen.iter().any(|argument| {
        (argument.contains("profile-") && argument.contains("generate"))
            || ["instrument-coverage", "clang_rt.profile"].iter().any(|text| argument.contains(text))
    })
}

/// A call that has failed has no receipts, and leaves none of an earlier call.
fn write_receipts(pending: PendingStep, directory: &Path) -> Result<()> {
    pending.receipt_keys.iter().try_for_each(|key| folder::remove(&Receipt::path(directory, key)))?;
    pending.receipt_keys.iter().zip(pending.step.receipts).try_for_each(|(key, mut receipt)| {
        pending.outputs.iter().for_each(|output| receipt.vouch_for(output, directory));
        receipt.write(directory, key)
    })
}
