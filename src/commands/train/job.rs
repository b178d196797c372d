//! A training from start to end: here, or exported to another machine.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::stages::{Stages, TrainingFiles};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, Progress};
use crate::base::text::{count, path_text, percent, plural, share, shell_word};
use crate::build::{TrainingBuild, check_export_directory};
use crate::commands::merge::{FailureMode, MergeJob, WeightedPath};
use crate::commands::pack::{TrainJob, TrainOutcome, checked_name, train};
use crate::launcher::process::absolute;
use crate::pack::Pack;

/// More than this share of the weight in code that was not captured means that part of the build bypassed profport.
const MAX_UNCAPTURED_PERCENT: f64 = 1.0;

#[derive(Debug)]
pub struct Training {
    pub pack: PathBuf,
    pub name: Option<String>,
    pub dir: PathBuf,
    pub command: Vec<OsString>,
    /// Shell commands. With none, the training is whatever `command` runs.
    pub workloads: Vec<String>,
}

/// The raw profiles of a training, before they are packed.
#[derive(Debug)]
pub struct Measurement {
    job: TrainJob,
    files: TrainingFiles,
}

/// Builds and runs, with a line to `tell` at each stage.
pub fn measure(training: &Training, tell: &dyn Fn(&str), warnings: &mut Vec<String>) -> Result<Measurement> {
    let (directories, files) = run_session(training, tell, warnings, |stages| {
        let build_directory = stages.run_build(&training.command, training.workloads.is_empty())?;
        if training.workloads.is_empty() {
            return Ok(vec![build_directory]);
        }
        let run_workload = |(number, script): (usize, &String)| {
            tell(&format!("running workload {number} of {}: {script}", training.workloads.len()));
            stages.run_workload(number, script)
        };
        (1..).zip(&training.workloads).map(run_workload).collect()
    })?;
    let merge = MergeJob {
        balance: directories.len() > 1,
        inputs: directories.into_iter().map(WeightedPath::once).collect(),
        output: training.pack.clone(),
        // A process that is killed while it writes must not cost the whole training.
        failure_mode: FailureMode::Skip,
        ..MergeJob::default()
    };
    let job = TrainJob {
        merge,
        capture: files.capture_directory.clone(),
        name: training.name.clone(),
        root: absolute(Path::new("."))?,
        max_uncaptured_percent: MAX_UNCAPTURED_PERCENT,
    };
    Ok(Measurement { job, files })
}

/// Builds, copies the instrumented programs to `export_directory`, and returns the lines that say how to go on.
pub fn export(
    training: &Training,
    export_directory: &Path,
    tell: &dyn Fn(&str),
    warnings: &mut Vec<String>,
) -> Result<Vec<String>> {
    check_export_directory(export_directory)?;
    let (file_count, files) = run_session(training, tell, warnings, |stages| {
        stages.run_build(&training.command, false)?;
        stages.session.export(&stages.files.capture_directory, export_directory)
    })?;
    files.remove_raw_profiles()?;
    let [pack, directory] =
        [&training.pack, export_directory].map(|path| shell_word(&path_text(path)).to_string());
    let name_option = training.name.as_ref().map_or_default(|name| format!(" --as {name}"));
    Ok(vec![
        format!("exported {} to {directory}.", plural(file_count, "instrumented file")),
        "run the workloads with LLVM_PROFILE_FILE=raw/%m-%p.profraw, and copy `raw` back here.".into(),
        "put the directories of exported shared libraries on LD_LIBRARY_PATH, or the build's own are loaded."
            .into(),
        format!("then run `profport pack -o {pack}{name_option} --from {directory} raw`."),
    ])
}

/// Calls `run_stages` within an instrumented build, and then removes the instrumented files.
fn run_session<T>(
    training: &Training,
    tell: &dyn Fn(&str),
    warnings: &mut Vec<String>,
    run_stages: impl FnOnce(&mut Stages<'_>) -> Result<T>,
) -> Result<(T, TrainingFiles)> {
    // A fault that would show only at the end must not cost a whole build.
    training.name.as_deref().map(checked_name).transpose()?;
    match absolute(&training.pack)?.parent() {
        _ if training.pack.exists() => drop(Pack::open(&Input::open(&training.pack)?)?),
        Some(folder) if !folder.is_dir() => {
            return Err(Error::new(
                ErrorKind::Io,
                format!("cannot write: directory `{}` does not exist", path_text(folder)),
            )
            .in_file(&training.pack));
        }
        _ => {}
    }
    let commands = training.command.iter().cloned().chain(training.workloads.iter().map(Into::into));
    let session = TrainingBuild::begin(&training.dir, &Vec::from_iter(commands))?;
    tell("building with instrumentation");
    let result = TrainingFiles::new(&session.directory).and_then(|files| {
        let mut stages = Stages { session: &session, files: &files, warnings };
        let result = run_stages(&mut stages);
        stages.report_hook_failures()?;
        Ok((result?, files))
    });
    match session.finish()? {
        0 => {}
        removed_count => tell(&format!("removed {}", plural(removed_count, "instrumented file"))),
    }
    result
}

/// Writes the pack, and gives the lines that say what it now holds.
pub fn pack(
    Measurement { job, files }: &Measurement,
    progress: &Progress,
    warnings: &mut Vec<String>,
) -> Result<Vec<String>> {
    let TrainOutcome { name, functions, functions_run, overlap_percent, kept, inputs } =
        train(job, progress, warnings)?;
    files.remove_raw_profiles()?;
    let mut lines = vec![format!(
        "trained `{name}` into {}: {} ran {} of {} ({}), in {}.",
        path_text(&job.merge.output),
        plural(job.merge.inputs.len(), "workload"),
        count(functions_run),
        plural(functions, "function"),
        percent(share(functions_run as u64, functions as u64)),
        plural(inputs.merged, "raw profile"),
    )];
    lines.extend(
        overlap_percent
            .map(|overlap| format!("it overlaps the training that it replaces by {}.", percent(overlap))),
    );
    lines.extend(
        (!kept.is_empty()).then(|| format!("the pack keeps its other trainings: {}.", kept.join(", "))),
    );
    Ok(lines)
}
