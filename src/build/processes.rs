//! The processes of a run. They are known by its id in their environment, also after their parent has ended.

use std::ffi::OsStr;
use std::path::Path;
use std::time::{Duration, Instant};

use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, Signal, System, UpdateKind};

use crate::launcher::{RUNS_FILE, RUNS_VARIABLE, interrupt, is_relay};

const TERMINATION_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a workload's descendants may run after the workload has ended.
pub const DESCENDANT_TIMEOUT: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Calls `is_pending` with each process, and with whether that belongs to the latest run in `directory`, until none is
/// pending or `timeout` has passed. Returns the name and id of each that still is.
fn poll_processes(
    directory: &Path,
    timeout: Duration,
    is_pending: impl Fn(&Process, bool) -> bool,
) -> Vec<String> {
    let (Ok(runs), Ok(mut system)) = (std::fs::read_to_string(directory.join(RUNS_FILE)), System::new())
    else {
        return Vec::new();
    };
    let (entry, start_time) = (format!("{RUNS_VARIABLE}={runs}"), Instant::now());
    let details = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    loop {
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let processes = system.processes().values();
        let pending =
            processes.filter(|process| is_pending(process, process.environ().iter().any(|it| *it == *entry)));
        let names =
            Vec::from_iter(pending.map(|it| format!("`{}` (process {})", it.name().display(), it.pid())));
        if names.is_empty() || start_time.elapsed() >= timeout {
            return names;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Stops what is left of the latest run in `directory`, so that no archiver or copy races with the cleanup.
pub fn stop_processes(directory: &Path) {
    poll_processes(directory, TERMINATION_TIMEOUT, |process, is_in_run| {
        if is_in_run {
            // Windows has no SIGTERM.
            process.kill_with(Signal::Term).unwrap_or_else(|| process.kill());
        }
        is_in_run
    });
}

/// Waits for the descendants of a workload that writes to `raw_directory`, and returns those that outlast `DESCENDANT_TIMEOUT`.
pub fn wait_for_descendants(directory: &Path, raw_directory: &Path) -> Vec<String> {
    let raw_directory = raw_directory.canonicalize().unwrap_or_else(|_| raw_directory.into());
    poll_processes(directory, DESCENDANT_TIMEOUT, |process, is_in_run| {
        let is_descendant = is_in_run || has_mapped_file_in(process, raw_directory.as_os_str());
        // The server of a compiler cache is meant to outlive the build.
        is_descendant && !is_relay(process.name()) && interrupt().is_none()
    })
}

/// Finds a process that has cleared its environment, or overwritten it with its title. Only Linux has this file.
fn has_mapped_file_in(process: &Process, directory: &OsStr) -> bool {
    std::fs::read(format!("/proc/{}/maps", process.pid()))
        .is_ok_and(|maps| memchr::memmem::find(&maps, directory.as_encoded_bytes()).is_some())
}
