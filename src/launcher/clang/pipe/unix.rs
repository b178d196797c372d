//! A FIFO that each reader has to itself.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::fs::{Mode, OFlags, fcntl_setfl, open};

use crate::launcher::scratch::Scratch;

/// Waits for profport to finish, or to be killed. A compiler that still waits for the FIFO is then released.
const WATCH: &str =
    r#"read -r done || all=$2; [ -p "$1" ] && exec 3<>"$1"; exec rm -rf -- "$1" ${all:+"$all"}"#;

pub struct Pipe {
    pub name: PathBuf,
    watcher: Child,
}

impl Pipe {
    pub fn new(scratch: &Scratch, name: &str) -> io::Result<Self> {
        let mut watcher = Command::new("/bin/sh");
        watcher.args(["-c", WATCH, "profport"]).args([&scratch.path.join(name), &scratch.path]);
        let watcher = watcher.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let pipe = Self { name: scratch.spelled(name), watcher };
        renew(&pipe.name).map(|()| pipe)
    }

    /// The way to a process that has opened the pipe, if one has.
    pub fn reader(&mut self) -> io::Result<Option<File>> {
        let end = match open(&self.name, OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty()) {
            Err(rustix::io::Errno::NXIO) => return Ok(None),
            end => end?,
        };
        fcntl_setfl(&end, OFlags::empty())?;
        // Otherwise a reader that is slow to close would pass for the next.
        renew(&self.name).map(|()| Some(end.into()))
    }
}

fn renew(name: &Path) -> io::Result<()> {
    let next = name.with_extension("next");
    let path = std::ffi::CString::new(next.as_os_str().as_bytes())?;
    // SAFETY: the path is a C string that outlives the call.
    match unsafe { libc::mkfifo(path.as_ptr(), 0o600) } {
        0 => std::fs::rename(next, name),
        _ => Err(io::Error::last_os_error()),
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        // It may have been interrupted along with this process.
        let _ = self.watcher.stdin.take().map(|mut input| input.write_all(b"\n"));
        let _ = self.watcher.wait();
        let _ = self.reader();
        let _ = std::fs::remove_file(&self.name);
    }
}
