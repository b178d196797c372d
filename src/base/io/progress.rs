//! How far a job has come. Jobs write it from any thread, and the command line draws it.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A job's current stage.
#[derive(Clone, Debug, Default)]
pub struct Stage {
    pub label: &'static str,
    pub done: usize,
    /// 0 when the amount of work is not known.
    pub total: usize,
}

#[derive(Debug, Default)]
pub struct Progress(Mutex<Stage>);

impl Progress {
    pub fn begin(&self, label: &'static str, total: usize) {
        *self.stage() = Stage { label, done: 0, total };
    }

    pub fn advance(&self) {
        self.stage().done += 1;
    }

    pub fn stage(&self) -> MutexGuard<'_, Stage> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
