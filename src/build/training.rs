//! The lifetime of an instrumented build: however it ends, its instrumented files go with it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use memchr::memmem;

use super::directory::Build;
use super::processes::stop_processes;
use super::search::{PENDING_CLEANUP_FILE, TRAINING_DIRECTORY, finish_training};
use super::summary::CallSummary;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, some_of};
use crate::base::text::path_text;
use crate::binary::{digest_member, has_counters, visit_members};
use crate::launcher::process::write_file;
use crate::launcher::{Lock, folder, interrupt, is_training_running};
use crate::manifest::{Graph, Manifest};

/// The hidden subcommand that calls `watch_training`.
pub const WATCHDOG_COMMAND: &str = "watch-training";

#[derive(Debug)]
pub struct TrainingBuild {
    pub build: Build,
    /// An empty directory for the capture and the raw profiles.
    pub directory: PathBuf,
    /// Shims instrument only while this is held.
    training_lock: File,
    watchdog: Child,
}

impl TrainingBuild {
    pub fn begin(directory: &Path, command: &[OsString]) -> Result<Self> {
        let build = Build::begin(directory, std::time::SystemTime::now(), command)?;
        let (directory, training_lock) =
            (build.directory.join(TRAINING_DIRECTORY), Lock::Training.acquire(&build.directory)?);
        if directory.exists() {
            std::fs::remove_dir_all(&directory).map_err(|error| Error::io("remove", &directory, &error))?;
        }
        folder::create(&directory)?;
        let pending = serde_json::to_vec(&(directory.as_os_str(), &build.search_plan)).unwrap_or_default();
        write_file(&build.directory.join(PENDING_CLEANUP_FILE), &pending)?;
        let watchdog = spawn_watchdog(&build.directory)
            .map_err(|error| Error::io("run", "profport".as_ref(), &error))?;
        Ok(Self { build, directory, training_lock, watchdog })
    }

    /// Waits for the calls in progress, removes the instrumented files, and returns their number.
    pub fn finish(mut self) -> Result<usize> {
        let _setup_lock = Lock::Setup.acquire(&self.build.directory)?;
        drop(self.training_lock);
        if interrupt().is_some() {
            stop_processes(&self.build.directory);
        }
        let _ = (self.build.runs_lock.unlock(), self.build.runs_lock.lock());
        let removed_count = finish_training(&self.build.directory);
        let _ = self.watchdog.kill().and(self.watchdog.wait());
        removed_count
    }
}

fn spawn_watchdog(directory: &Path) -> std::io::Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .arg(WATCHDOG_COMMAND)
        .arg(directory)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // A CI timeout kills the whole process group.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn()
}

/// Waits for the `train` in `directory` to end, and does its cleanup if it was killed.
pub fn watch_training(directory: &Path) -> Result<()> {
    drop(Lock::Training.acquire_shared(directory)?);
    let _setup_lock = Lock::Setup.acquire(directory)?;
    if !is_training_running(directory)? && directory.join(PENDING_CLEANUP_FILE).exists() {
        stop_processes(directory);
        let _runs_lock = Lock::Runs.acquire(directory)?;
        finish_training(directory)?;
    }
    Ok(())
}

impl Build {
    /// Fails unless the build, which ended with `status`, has succeeded and has instrumented or captured its code.
    pub fn require_profiled(&self, status: ExitStatus, warnings: &mut Vec<String>) -> Result<()> {
        if !status.success() {
            return Err(Error::new(ErrorKind::Compiler, format!("the build failed, with {status}")));
        }
        let manifest = self.load_manifest()?;
        CallSummary::new(&manifest, self.run).require_profiled(warnings)?;
        reject_stale_inputs(&manifest, self)
    }
}

/// Fails if the training has linked an object that an earlier build compiled with clang, and that so has no counters.
fn reject_stale_inputs(manifest: &Manifest, build: &Build) -> Result<()> {
    let graph = Graph::new(&manifest.steps);
    let mut steps = graph.find_steps(&[build.run].into());
    steps.retain(|&index| !manifest.steps[index].is_internal);
    let outputs = steps.iter().flat_map(|&index| &manifest.steps[index].outputs);
    let output_directories = BTreeSet::from_iter(outputs.filter_map(|output| output.path.parent()));
    // A prebuilt object has neither a source nor a dependency file beside it, and a separate build has its own directory.
    let is_from_this_build = |object: &Path| {
        let mut siblings =
            ["c", "cc", "cpp", "cxx", "d", "o.d"].iter().map(|extension| object.with_extension(extension));
        object.parent().is_some_and(|it| output_directories.contains(it))
            && siblings.any(|path| path.is_file())
    };
    let mut stale_names = BTreeSet::new();
    for file in graph.find_unprofiled_files(steps, manifest.get_project_directory()) {
        let Ok(input) = Input::open(&file.path) else { continue };
        visit_members(&input, |name, bytes| {
            let object = name.map_or(file.path.clone(), |name| file.path.with_file_name("").join(name));
            if !graph.has_code(digest_member(bytes).0)
                && is_from_this_build(&object)
                && !has_counters(bytes)
                && is_compiled_by_clang(bytes)
            {
                stale_names.insert(path_text(
                    object.strip_prefix(manifest.get_project_directory()).unwrap_or(&object),
                ));
            }
        });
    }
    if stale_names.is_empty() {
        return Ok(());
    }
    let cause = format!(
        "the build linked code that was compiled earlier, without profport: {}",
        some_of(&Vec::from_iter(stale_names))
    );
    Err(Error::new(ErrorKind::Incompatible, cause).with_advice("Clean the build, and run the command again."))
}

fn is_compiled_by_clang(object: &[u8]) -> bool {
    object.starts_with(b"BC")
        || [&b"clang version"[..], b"llvm_addrsig"].iter().any(|text| memmem::find(object, text).is_some())
}
