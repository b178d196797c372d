//! Keeps the units of a folder up to date, compiling only those whose inputs have changed.

use std::path::{Path, PathBuf};

use super::job::Job;
use crate::base::error::Result;
use crate::ir::capture::{Digests, Fingerprint, Unit, store_unit, stored_fingerprint, unit_path};
use crate::launcher::folder::remove;
use crate::launcher::scratch::Scratch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refresh {
    Captured,
    Unchanged,
}

/// Captures units into one folder, from any thread.
#[derive(Debug)]
pub struct Session {
    folder: PathBuf,
    digests: Digests,
}

impl Session {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, digests: Digests::default() }
    }

    pub fn path_of(&self, key: &str) -> PathBuf {
        unit_path(&self.folder, key)
    }

    /// Brings the unit `key` up to date. If that fails, no older form of it stays to mislead.
    pub fn refresh(&self, job: &Job, key: &str) -> Result<Refresh> {
        let path = self.path_of(key);
        let recipe = job.recipe();
        let stored = stored_fingerprint(&path).and_then(|bytes| Fingerprint::from_bytes(&bytes));
        if stored
            .zip(recipe.as_ref())
            .is_some_and(|(stored, recipe)| stored.is_current(recipe, &self.digests))
        {
            return Ok(Refresh::Unchanged);
        }
        let before = std::fs::read(&path).ok();
        remove(&path)?;
        let scratch = Scratch::anywhere()?;
        let unit = job.dump(&scratch.path).map_err(|error| error.in_file(&job.source))?;
        self.store(job, key, &unit, recipe.as_deref(), &scratch.path)?;
        Ok(if before == std::fs::read(&path).ok() { Refresh::Unchanged } else { Refresh::Captured })
    }

    /// Stores a unit that was dumped in `scratch`.
    pub(super) fn store(
        &self,
        job: &Job,
        key: &str,
        unit: &Unit,
        recipe: Option<&str>,
        scratch: &Path,
    ) -> Result<()> {
        let (own, system) = job.inputs(scratch);
        store_unit(&self.folder, key, unit, &Fingerprint::new(recipe, own, system, &self.digests).to_bytes())
    }
}
