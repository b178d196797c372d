//! `capture` around Cargo, and where Cargo puts its artifacts.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::environment::find_cargo;
use crate::base::error::{Error, ErrorKind, Result};
use crate::ir::capture::UNIT_EXTENSION;
use crate::launcher::process::{output_of, program_name};
use crate::launcher::rust::UNITS_DIRECTORY;
use crate::launcher::{Caveat, Summary, folder};
use crate::manifest::{Graph, Manifest, Step};

/// The subdirectory of a capture that holds the crates of the build.
pub const SUBFOLDER: &str = "cargo";

/// Refuses, before it is run, a command that `capture` cannot stand around.
pub fn require_building(words: &[OsString]) -> Result<()> {
    let is_subcommand = |pair: &&[OsString]| {
        let [before, word] = [&pair[0], &pair[1]].map(|it| it.to_string_lossy());
        !(word.starts_with(['-', '+'])
            || matches!(&*word, "xwin" | "auditable")
            || matches!(&*before, "--config" | "--color" | "-C" | "-Z"))
    };
    let cause = match words.windows(2).find(is_subcommand).map(|pair| pair[1].to_string_lossy()).as_deref() {
        _ if program_name(&words[0]) != "cargo" => {
            format!("`{}` is neither a compiler call nor `cargo build`", words[0].display())
        }
        Some("build" | "b" | "rustc" | "zigbuild") => return Ok(()),
        _ => "only `cargo build` and `cargo rustc` can be captured".into(),
    };
    Err(Error::new(ErrorKind::WrongKind, cause)
        .with_advice("`profport train PACK -- COMMAND` stands around any build."))
}

/// Makes `capture` hold the units of the crates that are in the artifacts of the last build of `manifest`.
pub fn gather_units(manifest: &Manifest, capture: &Path) -> Result<Summary> {
    let (graph, runs) = (Graph::new(&manifest.steps), manifest.get_last_runs());
    let is_unwritten = |step: &Step| step.is_link && !step.is_internal && step.outputs.is_empty();
    if graph.find_steps(&runs).into_iter().any(|index| is_unwritten(&manifest.steps[index])) {
        let error =
            Error::new(ErrorKind::Compiler, "a linked output was not written, so its crates are not known");
        return Err(error.with_advice("A stub for the linker must create its output."));
    }
    let linked = graph.find_closure(graph.find_artifacts(&runs).iter().map(|artifact| artifact.step));
    let names =
        BTreeSet::from_iter(linked.into_iter().filter_map(|index| manifest.steps[index].units_name.as_ref()));
    let directories = Vec::from_iter(
        names.into_iter().map(|name| manifest.directory.with_file_name(UNITS_DIRECTORY).join(name)),
    );
    let files =
        directories.iter().map(|it| folder::files_of_kind(it, UNIT_EXTENSION)).collect::<Result<Vec<_>>>()?;
    if files.is_empty() || files.iter().any(Vec::is_empty) {
        return Err(Error::new(
            ErrorKind::Compiler,
            "the build compiled no program or library through profport",
        )
        .with_advice("Run `cargo clean`, and try again."));
    }
    let warnings = Caveat::warnings(directories.iter().flat_map(|directory| Caveat::load(directory)));
    Ok(Summary { warnings, ..folder::mirror(&files.concat(), &capture.join(SUBFOLDER), UNIT_EXTENSION)? })
}

pub fn query_target_directory(directory: &Path) -> Option<PathBuf> {
    let mut command = Command::new(find_cargo(directory)?);
    let answer =
        output_of(command.args(["metadata", "--no-deps", "--offline", "--format-version=1"])).ok()?;
    Some(
        serde_json::from_slice::<serde_json::Value>(&answer.stdout).ok()?["target_directory"]
            .as_str()?
            .into(),
    )
}
