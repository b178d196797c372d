//! Where a build may put its outputs, and the removal of those that a training has instrumented.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::cargo::query_target_directory;
use crate::base::error::{Error, Result};
use crate::launcher::process::absolute;
use crate::launcher::{MANIFEST_DIRECTORY, folder, list_user_path};
use crate::manifest::{Manifest, Search};

/// The subdirectory of `--dir` for the captures and raw profiles of a training.
pub const TRAINING_DIRECTORY: &str = "profport-training";
/// Holds the training's directory and its `SearchPlan`, until its instrumented files have been removed.
pub const PENDING_CLEANUP_FILE: &str = "profport-cleanup.json";
const OUTPUT_VARIABLES: [&str; 4] = ["CARGO_TARGET_DIR", "DESTDIR", "VIRTUAL_ENV", "CONDA_PREFIX"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SearchPlan {
    start_time: SystemTime,
    working_directory: OsString,
    /// Each with the depth to search to. Most are no directories, and some become one during the build.
    candidates: Vec<(OsString, usize)>,
}

impl SearchPlan {
    /// The search starts at the modification time of `new_file`.
    pub fn new(new_file: &Path, command: &[OsString]) -> Result<Self> {
        let start_time = new_file
            .metadata()
            .and_then(|it| it.modified())
            .map_err(|error| Error::io("read", new_file, &error))?;
        let working_directory = absolute(Path::new("."))?;
        let named = list_named_paths(command);
        let beside_named =
            named.iter().filter_map(|path| Some((Path::new(path).parent()?.as_os_str().to_owned(), 1)));
        let trees = named.iter().cloned().chain(OUTPUT_VARIABLES.iter().filter_map(std::env::var_os));
        let trees = trees
            .chain(query_target_directory(&working_directory).map(Into::into))
            .map(|it| (it, usize::MAX));
        // `make install` and `cargo install` usually write to a directory of PATH.
        let candidates = trees
            .chain(beside_named)
            .chain(list_user_path().into_iter().map(|directory| (directory.into(), 1)))
            .collect();
        Ok(Self { start_time, working_directory: working_directory.into(), candidates })
    }

    pub fn resolve(&self) -> Search {
        let working_directory = Path::new(&self.working_directory);
        let resolve =
            |path: &OsString| working_directory.join(path).canonicalize().ok().filter(|path| path.is_dir());
        let root: Option<PathBuf> = resolve(&self.working_directory);
        let directories = self.candidates.iter().filter_map(|(path, depth)| Some((resolve(path)?, *depth)));
        // `..` and `/` name far more than a build writes to.
        let directories = directories.map(|(path, depth)| {
            let depth = if root.as_ref().is_some_and(|root| root.starts_with(&path)) { 1 } else { depth };
            (path, depth)
        });
        Search {
            start_time: self.start_time,
            directories: directories.chain(root.clone().map(|it| (it, usize::MAX))).collect(),
        }
    }
}

/// Returns every part of `command` that may be a path. A shell's command line is one argument.
pub fn list_named_paths(command: &[OsString]) -> Vec<OsString> {
    let texts = Vec::from_iter(command.iter().map(|argument| argument.to_string_lossy()));
    let parts = texts.iter().flat_map(|text| text.split([' ', '=', ';', '"', '\'']).chain([&**text]));
    parts.filter(|part| !part.is_empty()).map(OsString::from).collect()
}

/// Removes the instrumented files of the last training in `directory`, unless that has been done, and returns their
/// number. The caller holds the setup lock and the runs lock. Nothing is written first, since the disk may be full.
pub fn finish_training(directory: &Path) -> Result<usize> {
    let pending_path = directory.join(PENDING_CLEANUP_FILE);
    let Ok(text) = std::fs::read(&pending_path) else { return Ok(0) };
    let (marker, mut plan): (OsString, SearchPlan) = serde_json::from_slice(&text)
        .map_err(|error| Error::malformed(error.to_string()).in_file(&pending_path))?;
    // A copy of a checkout must leave the original alone.
    if !same_file::is_same_file(&marker, directory.join(TRAINING_DIRECTORY)).unwrap_or(false) {
        (plan.working_directory, plan.candidates) = (directory.with_file_name("").into(), Vec::new());
    }
    let manifest = Manifest::load(&directory.join(MANIFEST_DIRECTORY))?;
    let removed_count = manifest.remove_instrumented_files(plan.resolve(), marker.as_encoded_bytes())?;
    folder::remove(&pending_path).map(|()| removed_count)
}
