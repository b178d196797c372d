//! Standard output for results and standard error for messages, either of which may be closed.

use std::io::{IsTerminal, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};

use super::progress::with_progress;
use crate::base::error::{Error, Result};
use crate::base::io::{is_standard_output, printable, write_atomically};
use crate::render::{Page, Tone};

/// Sends output to a file, which appears whole or not at all, or else to standard output.
pub fn deliver(file: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    let file = file.unwrap_or(Path::new("-"));
    // A progress display would run into a report that goes to the terminal too.
    if is_standard_output(file) && std::io::stdout().is_terminal() {
        return write_atomically(file, write);
    }
    with_progress(|progress| {
        progress.begin("Writing the report", 0);
        write_atomically(file, write)
    })
}

/// Like `deliver`, on a page as wide and as colourful as its destination allows.
pub fn deliver_text(file: Option<&Path>, write: impl FnOnce(&mut Page)) -> Result<()> {
    let mut page = match file {
        Some(_) => Page::new(Page::DEFAULT_WIDTH, false),
        None => Page::new(stdout_width(), stdout_takes_colour()),
    };
    write(&mut page);
    deliver(file, |out| out.write_all(page.into_text().as_bytes()))
}

fn stdout_width() -> usize {
    let declared = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let measured = || terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into());
    declared.filter(|&columns| columns > 0).or_else(measured).unwrap_or(Page::DEFAULT_WIDTH)
}

/// Honours `NO_COLOR` and `CLICOLOR_FORCE`, and switches a Windows console to escape codes.
fn stdout_takes_colour() -> bool {
    AutoStream::auto(std::io::stdout()).current_choice() == ColorChoice::AlwaysAnsi
}

/// Speaks among the output of a build.
pub fn tell(text: &str) {
    message(Tone::Plain, "profport", text);
}

pub fn warn(text: &str) {
    message(Tone::Doubtful, "warning", text);
}

pub fn error(error: &Error) {
    message(Tone::Bad, "error", &error.to_string());
}

fn message(tone: Tone, label: &str, text: &str) {
    let style = tone.style().bold();
    let lines: Vec<_> = text.lines().map(|line| printable(line.as_bytes())).collect();
    // There is nowhere left to report a failure to write a message.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", lines.join("\n"));
}
