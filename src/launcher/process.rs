//! Runs compilers and build tools, and words their failures.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use super::log;
use super::signals::{ask_to_stop, interrupt};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::write_atomically;

/// How much of a failed compiler's output is repeated.
const MESSAGE_LINES: usize = 20;
/// Past this many bytes, arguments go in a response file. Windows takes 32,767 characters.
const LONGEST_COMMAND: usize = 30_000;

/// `words` is not empty.
pub fn command_of(words: &[impl AsRef<OsStr>]) -> Command {
    // Windows would ignore PATHEXT, and look beside this program first, where a shim finds itself.
    let found = cfg!(windows).then(|| which::which(&words[0]).ok()).flatten();
    let mut command = Command::new(found.as_ref().map_or(words[0].as_ref(), |path| path.as_os_str()));
    command.args(&words[1..]);
    command
}

pub fn is_too_long(arguments: &[OsString]) -> bool {
    arguments.iter().map(|word| word.len() + 3).sum::<usize>() > LONGEST_COMMAND
}

/// Gives `command` its arguments, through a response file in `scratch` if they are too long.
pub fn add_arguments(
    command: &mut Command,
    arguments: &[OsString],
    scratch: &Path,
    spelled: impl Fn(&[u8]) -> Vec<u8>,
) -> Result<()> {
    if !is_too_long(arguments) {
        command.args(arguments);
        return Ok(());
    }
    let path = scratch.join("arguments");
    command.arg(joined("@", &path));
    write_file(&path, &Vec::from_iter(arguments.iter().flat_map(|word| spelled(word.as_encoded_bytes()))))
}

pub fn run(command: &mut Command) -> Result<ExitStatus> {
    run_until(command, || false)
}

/// Runs `command`, and kills it if `has_done_enough`, which then counts as success.
pub fn run_until(command: &mut Command, mut has_done_enough: impl FnMut() -> bool) -> Result<ExitStatus> {
    let mut watch = |mut child: Child| {
        let started = Instant::now();
        loop {
            if interrupt().is_some() {
                return ask_to_stop(&mut child)
                    .and(child.wait())
                    .and(Err(std::io::ErrorKind::Interrupted.into()));
            }
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            if has_done_enough() {
                return child.kill().and(child.wait()).map(|_| ExitStatus::default());
            }
            // An end is noticed at most a fiftieth late, and a long build is not polled all the time.
            std::thread::sleep(
                (started.elapsed() / 50).clamp(Duration::from_millis(2), Duration::from_millis(50)),
            );
        }
    };
    log::ran(command);
    let spawned =
        if interrupt().is_none() { command.spawn() } else { Err(std::io::ErrorKind::Interrupted.into()) };
    spawned.and_then(&mut watch).map_err(|error| cannot_run(command, &error))
}

/// A new file to send a command's output to.
pub fn output_file(path: &Path) -> Result<File> {
    File::create(path).map_err(|error| Error::io("write", path, &error))
}

/// For a question, which is answered at once.
pub fn output_of(command: &mut Command) -> Result<Output> {
    log::ran(command);
    command.stdin(Stdio::null()).output().map_err(|error| cannot_run(command, &error))
}

fn cannot_run(command: &Command, error: &std::io::Error) -> Error {
    Error::io("run it", Path::new(command.get_program()), error)
}

/// `what` went wrong, followed by the compiler's own words.
pub fn failure(what: &str, messages: &[u8]) -> Error {
    let messages = String::from_utf8_lossy(messages);
    let lines = messages.lines().take_while(|line| !line.contains("*** IR Dump")).take(MESSAGE_LINES);
    Error::new(ErrorKind::Compiler, lines.fold(what.to_owned(), |text, line| format!("{text}\n  {line}")))
}

/// The name of a program, without folder, capitals or an ending that Windows runs.
pub fn program_name(word: impl AsRef<OsStr>) -> String {
    let name =
        word.as_ref().to_string_lossy().rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    [".exe", ".bat", ".cmd"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
}

/// An option with its value.
pub fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([option.as_ref(), value.as_ref()])
}

pub fn words_of<const N: usize>(words: [&str; N]) -> Vec<OsString> {
    words.map(OsString::from).into()
}

pub fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|error| Error::io("find", path, &error))
}

/// `-` is standard output.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically(path, |out| out.write_all(bytes))
}
