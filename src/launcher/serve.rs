//! The two ways in for a compiler's call: after `--`, or as a shim.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use super::call::{Call, SERVING_VARIABLE};
use super::locks::{Lock, is_training_running};
use super::names::{Family, get_family};
use super::other_tools::run_unchanged;
use super::process::{absolute, command_of, run};
use super::record::{RUNS_FILE, RUNS_VARIABLE};
use super::relay::{Ticket, refuse_outer_cache};
use super::shims::{FOLDER_VARIABLE, Shims, leave_shims, without_shims};
use super::signals::catch_interrupts;
use super::task::{Place, Settings, Task};
use super::{clang, log, rust};
use crate::base::error::{Error, ErrorKind, Result};

/// How a call ended, and what to warn of.
pub type Served = (ExitStatus, Vec<String>);

/// Returns the shims of the build that this process is part of, if there is one.
pub fn find_enclosing_shims() -> Result<Option<Shims>> {
    std::env::var_os(FOLDER_VARIABLE).map_or(Ok(None), |directory| Shims::read(directory.as_ref()))
}

/// Serves `command`, if it is one call of a compiler.
pub fn serve(command: &[OsString], task: Task) -> Result<Option<Served>> {
    let Some(mut call) = Call::parse(&without_shims(command)?, &absolute(Path::new("."))?)? else {
        return Ok(None);
    };
    // A launcher in the project's own files gives way to the profport that runs the build.
    let outer = find_enclosing_shims()?;
    call.memory = outer.as_ref().map(|shims| shims.folder.clone());
    leave_shims();
    dispatch(call, &outer.map_or(Settings { task, place: Place::Alone }, |shims| shims.settings), None)
        .map(Some)
}

/// Does a compiler's work, if this process was started as a shim.
pub fn serve_as_shim() -> Result<Option<Served>> {
    let mut words = std::env::args_os();
    // A sandbox links to the shim, and only the path that was called leads to the files that it has declared.
    let paths = words.next().map(PathBuf::from).into_iter().chain(std::env::current_exe());
    let Some((command, shims)) = paths.filter_map(|it| Shims::at(&it).transpose()).next().transpose()? else {
        return Ok(None);
    };
    catch_interrupts();
    let command = if command.is_empty() { Vec::from_iter(rust::find_configured_wrapper()) } else { command };
    leave_shims();
    let mut arguments = Vec::from_iter(words);
    let (ticket, is_behind_relay) =
        (Ticket::take(&mut arguments), matches!(shims.settings.place, Place::BehindRelay(_)));
    // If `rustc +stable` worked, sccache would take the shim for rustup's proxy, and call the toolchain's rustc itself.
    let asks_for_rustup =
        is_behind_relay && arguments.first().is_some_and(|it| it.as_encoded_bytes().starts_with(b"+"));
    let preprocesses = is_behind_relay && arguments.iter().any(|word| word == "-E");
    if let Place::BehindRelay(Some(option)) = &shims.settings.place
        && preprocesses
    {
        arguments.insert(0, option.into());
    }
    let words = without_shims(&[command, arguments].concat())?;
    if asks_for_rustup || words.is_empty() {
        return Err(Error::new(
            ErrorKind::Unsupported,
            "this shim of profport's takes only a compiler's arguments",
        ));
    }
    let is_idle =
        matches!(shims.settings.task, Task::Nothing) || (is_behind_relay && ticket.is_none()) || preprocesses;
    if !is_behind_relay && ticket.is_none() {
        refuse_outer_cache(&words)?;
    }
    let directory = absolute(Path::new("."))?;
    let call = match get_family(&words[0]) {
        Some(Family::DependencyScanner) => None,
        Some(Family::Linker) => Some(Call::split(&words, 0, Family::Linker, &directory)?),
        _ => Call::parse(&words, &directory)?,
    };
    match call.filter(|_| !is_idle) {
        Some(call) => {
            dispatch(Call { memory: Some(shims.folder), ..call }, &shims.settings, ticket).map(Some)
        }
        None => Ok(Some((run(&mut command_of(&words))?, Vec::new()))),
    }
}

fn dispatch(call: Call, settings: &Settings, ticket: Option<Ticket>) -> Result<Served> {
    let mut warnings = Vec::new();
    // The cleanup after a training waits for this lock, so it sees every output.
    let training_directory = settings.build_folder().filter(|_| matches!(settings.task, Task::Train { .. }));
    let runs_lock = training_directory.map(|directory| Lock::Runs.acquire_shared(directory)).transpose()?;
    let status = match call.family {
        _ if std::env::var_os(SERVING_VARIABLE).is_some() => call.pass("another profport serves it"),
        _ if let Some(directory) = training_directory
            && !is_training_running(directory)? =>
        {
            drop(runs_lock);
            run_after_training(&call, directory)
        }
        Family::Rustc => rust::wrap_call(call, settings, ticket, &mut warnings),
        Family::Linker => run_unchanged(&call, settings, call.name()),
        _ => {
            // The build runs a call on each core already, and one unit is too small to share out.
            let _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
            clang::wrap_call(call, settings, ticket, &mut warnings)
        }
    };
    if let Err(error) = &status {
        log::route("stop", error.without_advice());
    }
    log::finish().and(status).map(|status| (status, warnings))
}

/// A build directory may keep the paths of the shims. Only the build that the training itself started is stopped.
fn run_after_training(call: &Call, directory: &Path) -> Result<ExitStatus> {
    match std::env::var(RUNS_VARIABLE) {
        Ok(runs) if std::fs::read_to_string(directory.join(RUNS_FILE)).is_ok_and(|latest| latest == runs) => {
            Err(Error::new(ErrorKind::Compiler, "the `profport train` that started this build has ended"))
        }
        _ => call.pass("the training has ended"),
    }
}

/// Asks a compiler what it can do, and keeps its answers in `folder`. Fails if profport cannot serve it.
pub fn acquaint(compiler: &[OsString], folder: &Path) -> Result<()> {
    let words = [compiler, &super::process::words_of(["-c", "-x", "c", "-"])].concat();
    let unknown = || {
        Error::new(ErrorKind::WrongKind, "is not named like clang, clang-cl or rustc")
            .in_file(compiler[0].as_ref())
    };
    let call = Call {
        memory: Some(folder.into()),
        ..Call::parse(&words, &absolute(Path::new("."))?)?.ok_or_else(unknown)?
    };
    match call.family {
        Family::Rustc => rust::Toolchain::of(&call).map(drop),
        _ => clang::probe_compiler(&call),
    }
}
