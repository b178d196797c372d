//! Lets a job clean up after an interrupt, and ends this process as its compiler ended.

use std::process::{Child, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering};

#[cfg(unix)]
const INTERRUPTS: [i32; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];
/// The last is SIGBREAK: Ninja stops a command with Ctrl-Break.
#[cfg(windows)]
const INTERRUPTS: [i32; 3] = [libc::SIGINT, libc::SIGTERM, 21];

/// The signal that asked this process to stop, or 0.
static INTERRUPT: AtomicI32 = AtomicI32::new(0);

/// From now on an interrupt stops the running compiler and fails the job, which so removes its scratch files.
pub fn catch_interrupts() {
    extern "C" fn note(signal: i32) {
        INTERRUPT.store(signal, Ordering::Relaxed);
    }
    for signal in INTERRUPTS {
        // One that is ignored, as under `nohup`, must stay so for the compiler too.
        // SAFETY: the handler only stores a number.
        unsafe {
            if libc::signal(signal, note as extern "C" fn(i32) as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}

pub fn interrupt() -> Option<i32> {
    Some(INTERRUPT.load(Ordering::Relaxed)).filter(|&signal| signal != 0)
}

fn die_of(signal: i32) {
    // SAFETY: neither call touches memory.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// A compiler that is asked removes its own unfinished outputs.
#[cfg(unix)]
pub fn ask_to_stop(child: &mut Child) -> std::io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process};
    Ok(kill_process(Pid::from_child(child), Signal::TERM)?)
}

/// A console's interrupt reaches the child too, so it is only given a moment to act on that.
#[cfg(windows)]
pub fn ask_to_stop(child: &mut Child) -> std::io::Result<()> {
    std::thread::sleep(std::time::Duration::from_millis(300));
    child.kill()
}

/// Lets a caught interrupt take its course.
pub fn end_if_interrupted() {
    interrupt().into_iter().for_each(die_of);
}

/// Ends this process as a compiler ended, which is what a build tool must see.
pub fn end_like(status: ExitStatus) -> ! {
    end_if_interrupted();
    #[cfg(unix)]
    std::os::unix::process::ExitStatusExt::signal(&status).into_iter().for_each(die_of);
    std::process::exit(status.code().unwrap_or(1))
}
