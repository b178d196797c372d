//! A named pipe, with an instance for each reader. It goes with this process, so no reader can wait for ever.

use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{ERROR_NO_DATA, ERROR_PIPE_CONNECTED, INVALID_HANDLE_VALUE};
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_FIRST_PIPE_INSTANCE, PIPE_ACCESS_DUPLEX};
use windows_sys::Win32::System::Pipes::*;

use crate::launcher::scratch::Scratch;
use crate::launcher::signals::interrupt;
use crate::symbol::digest;

/// How long another checkout may hold the name, while it compiles the same unit.
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Pipe {
    pub name: PathBuf,
    listening: File,
}

impl Pipe {
    pub fn new(scratch: &Scratch, name: &str) -> io::Result<Self> {
        // An object may record the name, so it is the same in every checkout.
        let name = PathBuf::from(format!(r"\\.\pipe\profport-{:016x}", digest(scratch.spelled(name))));
        let started = Instant::now();
        loop {
            match instance(&name, FILE_FLAG_FIRST_PIPE_INSTANCE) {
                Err(error)
                    if error.kind() == io::ErrorKind::PermissionDenied
                        && started.elapsed() < PATIENCE
                        && interrupt().is_none() =>
                {
                    std::thread::sleep(Duration::from_millis(20));
                }
                first => return first.map(|listening| Self { name, listening }),
            }
        }
    }

    /// The way to a process that has opened the pipe, if one has.
    pub fn reader(&mut self) -> io::Result<Option<File>> {
        let handle = self.listening.as_raw_handle();
        // SAFETY: the handle is that of an open pipe, and the call does not wait.
        let is_new = unsafe { ConnectNamedPipe(handle, null_mut()) } != 0;
        let state = io::Error::last_os_error().raw_os_error().unwrap_or(0) as u32;
        if is_new || ![ERROR_PIPE_CONNECTED, ERROR_NO_DATA].contains(&state) {
            return Ok(None);
        }
        // SAFETY: the same handle, and a mode that outlives the call.
        unsafe { SetNamedPipeHandleState(handle, &PIPE_WAIT, null(), null()) };
        Ok(Some(std::mem::replace(&mut self.listening, instance(&self.name, 0)?)))
    }
}

fn instance(name: &Path, flags: u32) -> io::Result<File> {
    let name = Vec::from_iter(name.as_os_str().encode_wide().chain([0]));
    let (access, mode) = (PIPE_ACCESS_DUPLEX | flags, PIPE_NOWAIT | PIPE_REJECT_REMOTE_CLIENTS);
    // SAFETY: the name ends in a zero, and a valid handle is owned by nothing else.
    unsafe {
        match CreateNamedPipeW(name.as_ptr(), access, mode, PIPE_UNLIMITED_INSTANCES, 1 << 16, 0, 0, null()) {
            INVALID_HANDLE_VALUE => Err(io::Error::last_os_error()),
            handle => Ok(File::from_raw_handle(handle)),
        }
    }
}
