//! Runs the build and each workload of a training, and keeps their raw profiles apart.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use tempfile::TempDir;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::some_of;
use crate::build::{DESCENDANT_TIMEOUT, TrainingBuild, wait_for_descendants};
use crate::launcher::process::run;
use crate::launcher::{Task, folder, list_hook_failures};

/// These would keep an instrumented wheel, and hand it to any later install.
const NO_WHEEL_CACHES: [(&str, &str); 2] = [("PIP_NO_CACHE_DIR", "1"), ("UV_NO_CACHE", "1")];
/// The statuses of `timeout`, and of a shell whose command got SIGINT, SIGKILL or SIGTERM.
const KILLED_STATUSES: [i32; 4] = [124, 130, 137, 143];

/// Where a training keeps its files.
#[derive(Debug)]
pub struct TrainingFiles {
    pub capture_directory: PathBuf,
    /// Compiled into the programs, so they write here even if a workload clears their environment.
    default_raw_directory: PathBuf,
    /// Holds the raw profiles if the training's own path has a `%`, which LLVM_PROFILE_FILE cannot escape.
    temporary_directory: Option<TempDir>,
}

impl TrainingFiles {
    pub fn new(training_directory: &Path) -> Result<Self> {
        let create_temporary = || {
            let directory = TempDir::with_prefix("profport-");
            directory.map_err(|error| Error::io("create", &std::env::temp_dir(), &error))
        };
        Ok(Self {
            capture_directory: training_directory.join("capture"),
            default_raw_directory: training_directory.join("raw"),
            temporary_directory: training_directory
                .to_string_lossy()
                .contains('%')
                .then(create_temporary)
                .transpose()?,
        })
    }

    fn get_raw_directory(&self) -> PathBuf {
        self.temporary_directory
            .as_ref()
            .map_or_else(|| self.default_raw_directory.clone(), |it| it.path().join("raw"))
    }

    pub fn remove_raw_profiles(&self) -> Result<()> {
        let entries = folder::files_in(&self.default_raw_directory.with_file_name(""))?;
        let mut directories = entries.iter().filter(|path| **path != self.capture_directory);
        directories.try_for_each(|path| {
            std::fs::remove_dir_all(path).map_err(|error| Error::io("remove", path, &error))
        })
    }
}

#[derive(Debug)]
pub struct Stages<'a> {
    pub session: &'a TrainingBuild,
    pub files: &'a TrainingFiles,
    pub warnings: &'a mut Vec<String>,
}

impl Stages<'_> {
    /// Returns the directory with the raw profiles of what `command` ran. `is_workload` is true if no workload follows.
    pub fn run_build(&mut self, command: &[OsString], is_workload: bool) -> Result<PathBuf> {
        let status = self.run_command(self.create_command(command)?)?;
        self.session.build.require_profiled(status, self.warnings)?;
        if is_workload {
            let advice = "Name a workload with --run, or give a command that also runs the program. To run it on another machine, give --export DIR.";
            self.require_counts("the command", advice)?;
        }
        self.keep_raw_profiles("build")
    }

    /// Returns the directory with the raw profiles of the shell command `script`.
    pub fn run_workload(&mut self, workload_number: usize, script: &str) -> Result<PathBuf> {
        let description = format!("the workload `{script}`");
        let mut shell = self.create_command(&[if cfg!(windows) { "cmd" } else { "/bin/sh" }.into()])?;
        #[cfg(windows)]
        std::os::windows::process::CommandExt::raw_arg(&mut shell, format!("/d /s /c \"{script}\""));
        #[cfg(unix)]
        shell.args(["-c", script]);
        let status = self.run_command(shell)?;
        if !status.success() {
            let error = Error::new(ErrorKind::Compiler, format!("{description} failed, with {status}"));
            return Err(match status.code().is_none_or(|code| KILLED_STATUSES.contains(&code)) {
                true => error.with_advice("If it is meant to be killed, end it with `|| true`."),
                false => error.with_advice(
                    "To train on it all the same, as with a failing test, end it with `|| true`.",
                ),
            });
        }
        let advice = "It must run an optimised program that the build or the workload itself has made: for Cargo, add --release. \
                      If that runs in a container or as another user, give --export DIR, and set LLVM_PROFILE_FILE to a writable path there.";
        self.require_counts(&description, advice)?;
        self.keep_raw_profiles(&format!("workload-{workload_number}"))
    }

    /// Warns of the programs that were linked without the hook.
    pub fn report_hook_failures(&mut self) -> Result<()> {
        let describe = |cause| {
            format!(
                "some programs write counts only at a normal exit, and repeat them after a fork, because they lack profport's hook: {cause}"
            )
        };
        self.warnings
            .extend(list_hook_failures(&self.files.default_raw_directory)?.into_iter().map(describe));
        Ok(())
    }

    fn create_command(&self, command: &[OsString]) -> Result<Command> {
        let task = Task::Train {
            capture: self.files.capture_directory.clone(),
            raw: self.files.default_raw_directory.clone(),
        };
        self.session.build.create_command(command, task, true)
    }

    fn run_command(&self, mut command: Command) -> Result<ExitStatus> {
        let raw_directory = self.files.get_raw_directory();
        folder::create(&raw_directory)?;
        // A server that root starts usually changes to another user.
        #[cfg(unix)]
        if rustix::process::geteuid().is_root() {
            let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o1777);
            std::fs::set_permissions(&raw_directory, permissions)
                .map_err(|error| Error::io("write", &raw_directory, &error))?;
        }
        // The hook takes only the directory from this.
        run(command.env("LLVM_PROFILE_FILE", raw_directory.join("%m-%p.profraw")).envs(NO_WHEEL_CACHES))
    }

    /// Waits for the processes that a workload has left, and then fails if nothing wrote counts.
    fn require_counts(&mut self, description: &str, advice: &str) -> Result<()> {
        let raw_directory = self.files.get_raw_directory();
        let remaining = wait_for_descendants(&self.session.build.directory, &raw_directory);
        if !remaining.is_empty() {
            self.warnings.push(format!(
                "{description} left processes running for more than {} seconds: {}. Their later counts and their call targets are not in the pack",
                DESCENDANT_TIMEOUT.as_secs(),
                some_of(&remaining)
            ));
        }
        let has_counts =
            folder::files_in(&raw_directory)?.iter().any(|it| it.metadata().is_ok_and(|file| file.len() > 0));
        let create_error = || {
            Error::new(ErrorKind::Incompatible, format!("{description} wrote no counts")).with_advice(advice)
        };
        has_counts.then_some(()).ok_or_else(create_error)
    }

    fn keep_raw_profiles(&self, stage_name: &str) -> Result<PathBuf> {
        let raw_directory = self.files.get_raw_directory();
        let stage_directory = raw_directory.with_file_name(stage_name);
        match std::fs::rename(&raw_directory, &stage_directory) {
            Ok(()) => Ok(stage_directory),
            Err(error) => Err(Error::io("rename", &raw_directory, &error)),
        }
    }
}
