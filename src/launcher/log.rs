//! The line that each call adds to the file `PROFPORT_LOG`: its route, the reason, and the commands that were run.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::io::Write;
use std::process::Command;
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::base::error::{Error, Result};
use crate::base::io::printable;
use crate::base::text::command_line;

static FILE: LazyLock<Option<OsString>> =
    LazyLock::new(|| std::env::var_os("PROFPORT_LOG").filter(|path| !path.is_empty()));
/// The route with its reason, and the commands.
static LINE: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));

fn edit(change: impl FnOnce(&mut (String, String))) {
    if FILE.is_some() {
        change(&mut LINE.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

pub fn route(route: &str, reason: impl Display) {
    edit(|line| line.0 = format!("{route}: {reason}"));
}

pub fn ran(command: &Command) {
    let words = [command.get_program()].into_iter().chain(command.get_args()).map(OsStr::to_string_lossy);
    edit(|line| line.1 += &format!(" | {}", command_line(words)));
}

pub fn finish() -> Result<()> {
    let (Some(path), mut text) = (&*FILE, String::new()) else { return Ok(()) };
    edit(|(route, commands)| text = format!("{}\n", printable(format!("{route}{commands}").as_bytes())));
    let file = std::fs::OpenOptions::new().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(|error| Error::io("write", path.as_ref(), &error))
}
