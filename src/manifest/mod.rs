//! What the compiles and links of whole builds read and wrote, identified by content.
//!
//! Shims only add steps. The `train` or `use` around them reads all steps when the build has ended.

mod artifacts;
mod contents;
pub mod ownership;
mod search;
mod step;
#[cfg(test)]
mod tests;
mod update;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::artifacts::{Artifact, ArtifactStatus, Graph};
pub use self::contents::{CodeFile, Kind};
pub use self::search::Search;
pub use self::step::{Outcome, RunId, Step};
use crate::base::error::{Error, Result};

const BUILDS_FILE: &str = "builds.profmanifest";
/// The number of distinct commands whose artifacts stay known.
const MAX_BUILD_COUNT: usize = 16;

/// The runs that together made the artifacts of a command. An incremental run makes only some of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BuildRecord {
    /// A digest of the command line.
    pub command: u64,
    pub runs: BTreeSet<RunId>,
    /// False while the command runs, and if it failed or was killed.
    pub has_succeeded: bool,
}

#[derive(Debug)]
pub struct Manifest {
    /// Canonical, since the stored paths are relative to it.
    pub directory: PathBuf,
    /// Oldest first.
    pub steps: Vec<Step>,
    /// Oldest first.
    pub builds: Vec<BuildRecord>,
}

impl Manifest {
    pub fn exists_in(directory: &Path) -> bool {
        directory.join(BUILDS_FILE).is_file()
    }

    pub fn load(directory: &Path) -> Result<Self> {
        let directory = directory.canonicalize().map_err(|error| Error::io("read", directory, &error))?;
        let paths = step::list_files(&directory)?;
        let mut steps: Vec<Step> = paths.par_iter().map(|path| Step::load(path)).collect::<Result<_>>()?;
        steps.sort_by_key(Step::get_latest_run);
        Ok(Self { builds: Self::load_builds(&directory)?, directory, steps })
    }

    fn load_builds(directory: &Path) -> Result<Vec<BuildRecord>> {
        if Self::exists_in(directory) {
            step::read_record(&directory.join(BUILDS_FILE))
        } else {
            Ok(Vec::new())
        }
    }

    fn save_builds(directory: &Path, builds: &[BuildRecord]) -> Result<()> {
        let recent_builds = &builds[builds.len().saturating_sub(MAX_BUILD_COUNT)..];
        step::write_record(&directory.join(BUILDS_FILE), &recent_builds)
    }

    /// Records that `run` has started, so that the gate stays closed if it never ends.
    pub fn begin_run(directory: &Path, run: RunId, command: u64) -> Result<()> {
        let mut builds = Self::load_builds(directory)?;
        builds.push(BuildRecord { command, runs: [run].into(), has_succeeded: false });
        Self::save_builds(directory, &builds)
    }

    /// Returns the directory that holds `--dir`.
    pub fn get_project_directory(&self) -> &Path {
        self.directory.ancestors().nth(2).unwrap_or(&self.directory)
    }

    /// Returns the runs of the build that started or ended last.
    pub fn get_last_runs(&self) -> BTreeSet<RunId> {
        self.builds.last().map_or_default(|build| build.runs.clone())
    }
}
