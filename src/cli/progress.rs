//! Shows a job's progress once the job has proved slow: drawn on a terminal, and as lines in a log.

use std::io::{IsTerminal, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::base::io::Progress;

const QUIET_START: Duration = Duration::from_secs(1);
const FRAME: Duration = Duration::from_millis(100);
const BETWEEN_LINES: Duration = Duration::from_secs(15);

/// Runs `job`, and clears the display before it returns.
pub fn with_progress<T>(job: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    let show = if std::io::stderr().is_terminal() { draw } else { log };
    std::thread::scope(|scope| {
        // Dropping the sender tells the display that the job has ended.
        let (_running, ended) = channel();
        scope.spawn(move || show(progress, &ended));
        job(progress)
    })
}

fn log(progress: &Progress, ended: &Receiver<()>) {
    while ended.recv_timeout(BETWEEN_LINES) == Err(RecvTimeoutError::Timeout) {
        let stage = progress.stage().clone();
        let share =
            if stage.total > 0 { format!(": {} of {}", stage.done, stage.total) } else { "...".into() };
        // A log that cannot be written is no reason to stop the job.
        let _ = writeln!(std::io::stderr(), "{}{share}", stage.label);
    }
}

fn draw(progress: &Progress, ended: &Receiver<()>) {
    let still_running_after = |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
    if !still_running_after(QUIET_START) {
        return;
    }
    let style = |template| ProgressStyle::with_template(template).expect("the templates are valid");
    let (counted, endless) = (style("{spinner} {msg} {bar:24} {pos}/{len}"), style("{spinner} {msg}"));
    let bar = ProgressBar::new_spinner();
    loop {
        let stage = progress.stage().clone();
        bar.set_style(if stage.total > 0 { counted.clone() } else { endless.clone() });
        bar.set_length(stage.total as u64);
        bar.set_position(stage.done as u64);
        bar.set_message(stage.label);
        bar.tick();
        if !still_running_after(FRAME) {
            return bar.finish_and_clear();
        }
    }
}
