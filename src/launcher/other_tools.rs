//! Runs a linker, or a compiler that profport does not support, and records its files. Only a link of instrumented code is changed.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use super::call::Call;
use super::instrument::prepare_foreign_link;
use super::link::LinkFiles;
use super::log;
use super::names::{Family, is_source};
use super::process::run;
use super::record::PendingStep;
use super::task::{Settings, Task};
use crate::base::error::Result;
use crate::manifest::{Outcome, Step};

const NO_CODE_OPTIONS: &[&str] = &["-E", "/E", "-EP", "/EP", "/P", "-M", "-MM", "-fsyntax-only", "-###"];

/// For a compiler that cannot be asked: returns true if its arguments say that it generates code from a source.
pub fn compiles_source(call: &Call) -> bool {
    let has_source = call.seen.iter().any(|it| is_source(it)) || (call.has(&["-x"]) && call.has(&["-c"]));
    has_source && call.family != Family::Linker && !call.has(NO_CODE_OPTIONS)
}

/// `name` is what the closing line of the build calls the compiler.
pub fn run_unchanged(call: &Call, settings: &Settings, name: String) -> Result<ExitStatus> {
    let outcome = if compiles_source(call) { Outcome::Unsupported(name) } else { Outcome::Linked };
    match &outcome {
        Outcome::Unsupported(name) => log::route("unserved", name),
        _ => log::route("pass", "it compiles no source to code"),
    }
    let LinkFiles { output, inputs } = LinkFiles::parse(&call.seen, &call.directory);
    let is_link =
        call.family == Family::Linker || !(call.has(&["-c", "/c", "-S"]) || call.has(NO_CODE_OPTIONS));
    let status = run(&mut match &settings.task {
        Task::Train { raw, .. } if is_link => prepare_foreign_link(call, raw, &inputs)?.as_given(),
        _ => call.as_given(),
    })?;
    if outcome == Outcome::Linked && (!is_link || output.is_none() || inputs.is_empty()) {
        return Ok(status);
    }
    let outputs = output.map_or_else(|| list_default_outputs(call, is_link), |path| vec![path]);
    let step = Step { outcome, is_link, ..Step::default() };
    let pending = PendingStep {
        step,
        outputs,
        inputs: if is_link { inputs } else { Vec::new() },
        ..PendingStep::default()
    };
    settings.record_step(call, pending, status.success()).map(|()| status)
}

/// Returns the files that GCC writes without `-o`.
fn list_default_outputs(call: &Call, is_link: bool) -> Vec<PathBuf> {
    let sources = call.seen.iter().filter(|it| is_source(it)).filter_map(|it| Path::new(it).file_name());
    match call.has(&["-c"]) {
        true => sources.map(|name| call.directory.join(name).with_extension("o")).collect(),
        false => Vec::from_iter((is_link && !cfg!(windows)).then(|| call.directory.join("a.out"))),
    }
}
