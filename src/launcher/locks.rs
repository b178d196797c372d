//! The lock files in `--dir`. The operating system releases a lock however its process ends.

use std::fs::{File, TryLockError};
use std::path::Path;

use crate::base::error::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub enum Lock {
    /// Exclusive while a run starts or ends.
    Setup,
    /// Shared by the runs of one task, and by each call that is being instrumented.
    Runs,
    /// Exclusive while `train` lives.
    Training,
}

impl Lock {
    pub fn open(self, directory: &Path) -> Result<File> {
        let path = directory.join(format!("profport-{self:?}.lock").to_lowercase());
        File::create(&path).map_err(|error| Error::io("lock", &path, &error))
    }

    /// Waits for exclusive access. Some file systems have no locks, and there it returns at once.
    pub fn acquire(self, directory: &Path) -> Result<File> {
        self.open(directory).inspect(|file| drop(file.lock()))
    }

    pub fn acquire_shared(self, directory: &Path) -> Result<File> {
        self.open(directory).inspect(|file| drop(file.lock_shared()))
    }
}

/// Without file locks, a training counts as running while its shims say so.
pub fn is_training_running(directory: &Path) -> Result<bool> {
    Ok(matches!(
        Lock::Training.open(directory)?.try_lock_shared(),
        Err(TryLockError::WouldBlock | TryLockError::Error(_))
    ))
}
