//! `use` around a whole build.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitStatus;

use super::check::{self, CheckOptions, CheckReport, Limits, Verdict};
use super::receipts::export_receipts;
use crate::base::error::Result;
use crate::base::io::{Input, Progress, some_of};
use crate::base::text::{command_line, path_text, percent};
use crate::build::{Build, CallSummary, DEFAULT_FOLDER, list_named_paths};
use crate::launcher::process::{absolute, command_of, program_name, run};
use crate::launcher::{MANIFEST_DIRECTORY, Place, Settings, Task, Use, find_enclosing_shims};
use crate::manifest::{ArtifactStatus, Graph, Manifest, Outcome};
use crate::pairing::fit::Inputs;

/// What to say of a build that succeeded.
#[derive(Debug)]
pub struct Closing {
    pub line: String,
    pub verdict: Verdict,
}

/// Runs `command` with the pack of `given`. The verdict is the one that `check` gives under `limits`.
pub fn run_build(
    command: &[OsString],
    given: &Use,
    directory: &Path,
    limits: Limits,
) -> Result<(ExitStatus, Option<Closing>)> {
    let enclosing = find_enclosing_shims()?.map(|shims| shims.settings);
    // A project's own `use` must not keep `train` from instrumenting it.
    if let Some(Settings { task: Task::Train { .. }, .. }) = enclosing {
        return Ok((run(&mut command_of(command))?, None));
    }
    let key = given.open()?.key;
    // An enclosing build with the same pack needs these steps for its own verdict.
    let directory = match &enclosing {
        Some(Settings { task: Task::Use(outer), place: Place::Build(shared) })
            if outer.open()?.key == key =>
        {
            shared
        }
        _ => directory,
    };
    let build = Build::begin(directory, key, command)?;
    let using =
        Use { receipts: Some(build.directory.join(MANIFEST_DIRECTORY)), ..given.respelled(absolute)? };
    let status = run(&mut build.create_command(command, Task::Use(using), true)?)?;
    let closing = build.finish(status.success(), |manifest, is_own_build| {
        if !status.success() {
            return Ok(None);
        }
        given.receipts.as_deref().map(|directory| export_receipts(manifest, directory)).transpose()?;
        let calls = CallSummary::new(manifest, build.run);
        // Cargo cannot bypass its wrapper, and has subcommands that compile nothing.
        let may_be_bypassed = !calls.has_wrapped && program_name(&command[0]) != "cargo";
        let mut closing =
            evaluate_build(manifest, &calls, may_be_bypassed, (&given.pack, directory), limits)?;
        if may_be_bypassed && !is_own_build && names_another_directory(command, manifest) {
            let line =
                "this command compiled nothing. If its outputs were built without profport, clean them.";
            closing = Closing { line: line.into(), verdict: Verdict::Inconclusive };
        }
        closing.line.extend(calls.describe_unsupported().map(|sentence| format!(" {sentence}")));
        Ok(Some(closing))
    })?;
    Ok((status, closing))
}

/// Returns true if `command` names directories, as `make -C DIR` does, and none of them holds a recorded output.
fn names_another_directory(command: &[OsString], manifest: &Manifest) -> bool {
    let paths = list_named_paths(command).into_iter().filter_map(|path| Path::new(&path).canonicalize().ok());
    let directories = Vec::from_iter(paths.filter(|path| path.is_dir()));
    let mut outputs = manifest.steps.iter().flat_map(|step| &step.outputs);
    !directories.is_empty() && !outputs.any(|output| directories.iter().any(|it| output.path.starts_with(it)))
}

fn evaluate_build(
    manifest: &Manifest,
    calls: &CallSummary,
    may_be_bypassed: bool,
    (pack, directory): (&Path, &Path),
    limits: Limits,
) -> Result<Closing> {
    let graph = Graph::new(&manifest.steps);
    let artifacts = graph.find_artifacts(&manifest.get_last_runs());
    let has_outcome = |outcome: Outcome, statuses: &dyn Fn(ArtifactStatus) -> bool| {
        let roots =
            artifacts.iter().filter(|artifact| statuses(artifact.status)).map(|artifact| artifact.step);
        graph.find_closure(roots).into_iter().any(|index| manifest.steps[index].outcome == outcome)
    };
    let is_intact = |status| !matches!(status, ArtifactStatus::Gone | ArtifactStatus::Rebuilt);
    if may_be_bypassed
        && !has_outcome(Outcome::Profiled, &is_intact)
        && !has_outcome(Outcome::Unoptimized, &is_intact)
    {
        return Err(calls.create_bypass_error());
    }
    if !has_outcome(Outcome::Profiled, &|_| true) && (artifacts.is_empty() || !calls.has_profiled) {
        let line = match has_outcome(Outcome::Unoptimized, &|_| true) {
            true => "this build is not optimised, so it uses no profile.",
            false => "this build made no artifact that needs a profile.",
        };
        return Ok(Closing { line: line.into(), verdict: Verdict::Fail });
    }
    let (file, inputs) = (Input::open(pack)?, Inputs::new(pack, [&manifest.directory]));
    let report =
        check::run(&file, &inputs, &CheckOptions { limits, ..Default::default() }, &Progress::default())?;
    Ok(Closing { line: describe_report(&report, pack, directory), verdict: report.verdict() })
}

fn describe_report(report: &CheckReport<'_>, pack: &Path, directory: &Path) -> String {
    let missing_percent = report.lost_percent() + report.unknown_percent();
    let artifacts =
        Vec::from_iter(report.built.iter().flat_map(|built| &built.artifacts).map(ToString::to_string));
    let mut line = format!(
        "{} of {} applies to {}, and {} of the build is estimated.",
        percent((100.0 - missing_percent).max(0.0)),
        path_text(pack),
        some_of(&artifacts),
        percent(report.estimates().map_or(0.0, |estimates| estimates.estimated_percent)),
    );
    if report.verdict() != Verdict::Pass {
        let mut check = vec!["profport".into(), "check".into(), path_text(pack)];
        if directory != Path::new(DEFAULT_FOLDER) {
            check.extend(["--dir".into(), path_text(directory)]);
        }
        let causes = report.comparison.totals.causes(|_| true);
        let cause = causes.first().filter(|_| missing_percent > report.limits.max_loss);
        line += &format!(
            " {} See `{}`.",
            cause.map_or("Train again.", |(cause, _)| cause.advice()),
            command_line(check)
        );
    }
    line
}
