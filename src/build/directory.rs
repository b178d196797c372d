//! The directory of `--dir`, while one run holds it.

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use super::environment;
use super::search::{SearchPlan, finish_training};
use crate::base::error::{Error, ErrorKind, Result};
use crate::launcher::process::{absolute, write_file};
use crate::launcher::rust::KEY_VARIABLE;
use crate::launcher::{
    Lock, MANIFEST_DIRECTORY, Place, RUNS_FILE, RUNS_VARIABLE, Settings, Shims, Task, folder, own_stamp,
};
use crate::manifest::{Manifest, RunId};
use crate::symbol::digest;

pub const DEFAULT_FOLDER: &str = ".profport";
const SHIMS_DIRECTORY: &str = "bin";
/// Holds a digest of the task, and the key of its outputs.
const STATE_FILE: &str = "profport-state-1";

#[derive(Debug)]
pub struct Build {
    pub directory: PathBuf,
    pub run: RunId,
    /// Differs from that of every earlier task, so that Cargo keeps nothing that was made for one of those.
    key: String,
    /// The value of `RUNS_VARIABLE`.
    runs_text: String,
    command: Vec<OsString>,
    pub(super) search_plan: SearchPlan,
    pub(super) runs_lock: File,
}

impl Build {
    /// `task` changes with all that decides what the compilers make. Runs of one task may share `directory`.
    pub fn begin(directory: &Path, task: impl std::hash::Hash, command: &[OsString]) -> Result<Self> {
        let (directory, task) = (absolute(directory)?, format!("{:016x}", digest((task, own_stamp()))));
        let (state_path, manifest_directory) =
            (directory.join(STATE_FILE), directory.join(MANIFEST_DIRECTORY));
        // The state file is written before the shims, so this order of tests is free of races.
        if directory.join(SHIMS_DIRECTORY).exists() && !state_path.exists() {
            let error = Error::new(
                ErrorKind::Incompatible,
                format!("has a `{SHIMS_DIRECTORY}` that is not profport's"),
            );
            return Err(error.in_file(&directory).with_advice("Give --dir a directory of its own."));
        }
        if folder::files_in(&directory)?.iter().all(|path| *path == manifest_directory) {
            folder::create(&directory).and_then(|()| write_file(&directory.join(".gitignore"), b"*\n"))?;
        }
        let _setup_lock = Lock::Setup.acquire(&directory)?;
        folder::create(&manifest_directory)?;
        let run = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as RunId;
        let runs_lock = Lock::Runs.open(&directory)?;
        let is_alone = !matches!(runs_lock.try_lock(), Err(TryLockError::WouldBlock));
        let key = match std::fs::read_to_string(&state_path) {
            Ok(key) if key.starts_with(&task) => key,
            _ if is_alone => {
                finish_training(&directory)?;
                Manifest::load(&manifest_directory)?.invalidate_outputs()?;
                let key = format!("{task}-{run:016x}");
                write_file(&state_path, key.as_bytes()).map(|()| key)?
            }
            _ => {
                let error = Error::new(
                    ErrorKind::Incompatible,
                    "is in use by another build, with another pack or task",
                );
                return Err(error
                    .in_file(&directory)
                    .with_advice("Wait for it, or give this one a --dir of its own."));
            }
        };
        let _ = (runs_lock.unlock(), runs_lock.lock_shared());
        let runs_text =
            std::env::var(RUNS_VARIABLE).map_or(run.to_string(), |outer| format!("{outer},{run}"));
        write_file(&directory.join(RUNS_FILE), runs_text.as_bytes())?;
        let search_plan = SearchPlan::new(&directory.join(RUNS_FILE), command)?;
        Manifest::begin_run(&manifest_directory, run, digest(command))?;
        Ok(Self { directory, run, key, runs_text, command: command.into(), search_plan, runs_lock })
    }

    /// Returns `command` in an environment where it finds the shims. `wraps_c` is false to wrap rustc alone.
    pub fn create_command(&self, command: &[OsString], task: Task, wraps_c: bool) -> Result<Command> {
        let _setup_lock = Lock::Setup.acquire(&self.directory)?;
        let settings = Settings { task, place: Place::Build(self.directory.clone()) };
        let mut shims = Shims::new(&self.directory.join(SHIMS_DIRECTORY), settings)?;
        let mut process = environment::command(command, &mut shims, wraps_c)?;
        shims.save()?;
        process.env(KEY_VARIABLE, &self.key).env(RUNS_VARIABLE, &self.runs_text);
        Ok(process)
    }

    /// A build directory may keep the paths of the shims, which from now on only run their compilers.
    pub fn deactivate_shims(&self) -> Result<()> {
        let settings = Settings { task: Task::Nothing, place: Place::Build(self.directory.clone()) };
        Shims::new(&self.directory.join(SHIMS_DIRECTORY), settings)?.save()
    }

    pub fn load_manifest(&self) -> Result<Manifest> {
        Manifest::load(&self.directory.join(MANIFEST_DIRECTORY))
    }

    /// Ends the run, and calls `report` while it is still the last one of the manifest, with what `end_run` returns.
    pub fn finish<T>(
        &self,
        has_succeeded: bool,
        report: impl FnOnce(&Manifest, bool) -> Result<T>,
    ) -> Result<T> {
        let _setup_lock = Lock::Setup.acquire(&self.directory)?;
        let mut manifest = self.load_manifest()?;
        let is_own_build =
            manifest.end_run(self.run, digest(&self.command), self.search_plan.resolve(), has_succeeded)?;
        report(&manifest, is_own_build)
    }
}

/// After `sudo profport use PACK -- make install`, the owner of the directory must still be able to write its files.
#[cfg(unix)]
impl Drop for Build {
    fn drop(&mut self) {
        use std::os::unix::fs::{MetadataExt, lchown};
        let Ok(owner) = self.directory.metadata() else { return };
        if rustix::process::geteuid().is_root() && owner.uid() != 0 {
            let is_ours = |name: &str| {
                name.starts_with("profport-") || [SHIMS_DIRECTORY, MANIFEST_DIRECTORY].contains(&name)
            };
            let entries = walkdir::WalkDir::new(&self.directory).into_iter();
            let entries =
                entries.filter_entry(|it| it.depth() != 1 || it.file_name().to_str().is_some_and(is_ours));
            entries
                .flatten()
                .for_each(|entry| drop(lchown(entry.path(), Some(owner.uid()), Some(owner.gid()))));
        }
    }
}
