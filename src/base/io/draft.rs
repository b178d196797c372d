//! A file that is being written, and that does not outlive the process unless it is published.
//!
//! On Linux it has no name until then, and on Windows it is marked for deletion, so even a kill leaves
//! nothing. Elsewhere a kill can leave a hidden file beside the output.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

#[derive(Debug)]
pub struct Draft {
    file: File,
    /// Removes the file when dropped. `None` while it has no name.
    name: Option<TempPath>,
    destination: PathBuf,
}

impl Draft {
    pub fn of(destination: PathBuf) -> io::Result<Self> {
        if let Some(file) = system::create_unnamed(folder_of(&destination)) {
            return Ok(Self { file, name: None, destination });
        }
        let (file, name) = with_hidden_name(&destination, |name| {
            system::deletable(OpenOptions::new().write(true).create_new(true)).open(name)
        })?;
        // Without the mark, only a kill would leave the file behind.
        let _ = system::delete_on_close(&file, true);
        Ok(Self { file, name: Some(name), destination })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Puts the file in its destination's place, in one step.
    pub fn publish(self) -> io::Result<()> {
        let name = match self.name {
            Some(name) => name,
            None => match system::link(&self.file, &self.destination) {
                // A link cannot replace a file. A rename can.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    with_hidden_name(&self.destination, |name| system::link(&self.file, name))?.1
                }
                linked => return linked,
            },
        };
        // If a mark cannot be removed, the file goes when it is closed, and the rename reports that.
        let _ = system::delete_on_close(&self.file, false);
        drop(self.file);
        Ok(name.persist(&self.destination)?)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.is_empty()).unwrap_or(Path::new("."))
}

/// Calls `create` with unused names beside `destination`, until one is free.
fn with_hidden_name<T>(
    destination: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    tempfile::Builder::new()
        .prefix(".profport-")
        .make_in(folder_of(destination), create)
        .map(NamedTempFile::into_parts)
}

#[cfg(target_os = "linux")]
mod system {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    pub use super::portable::{deletable, delete_on_close};
    use super::{File, Path, PathBuf, io};

    /// `None` where the file system cannot do it, or where the file could not be given a name later.
    pub fn create_unnamed(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        handle_path(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle_path(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle_path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::fs::OpenOptionsExt;
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Foundation::GENERIC_WRITE;
    use windows_sys::Win32::Storage::FileSystem::{
        DELETE, FILE_DISPOSITION_INFO, FileDispositionInfo, SetFileInformationByHandle,
    };

    pub use super::portable::{create_unnamed, link};
    use super::{File, OpenOptions, io};

    pub fn deletable(options: &mut OpenOptions) -> &mut OpenOptions {
        options.access_mode(GENERIC_WRITE | DELETE)
    }

    pub fn delete_on_close(file: &File, delete: bool) -> io::Result<()> {
        let mark = FILE_DISPOSITION_INFO { DeleteFile: delete.into() };
        let (pointer, size) = ((&raw const mark).cast(), size_of_val(&mark) as u32);
        // SAFETY: the handle is open, and the pointer and size are those of the structure that the class names.
        match unsafe { SetFileInformationByHandle(file.as_raw_handle(), FileDispositionInfo, pointer, size) }
        {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

#[cfg(not(any(target_os = "linux", windows)))]
use portable as system;

/// What stands in for each facility where it is absent.
mod portable {
    use super::*;

    #[cfg(not(target_os = "linux"))]
    pub fn create_unnamed(_folder: &Path) -> Option<File> {
        None
    }

    #[cfg(not(target_os = "linux"))]
    pub fn link(_file: &File, _name: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    #[cfg(not(windows))]
    pub fn deletable(options: &mut OpenOptions) -> &mut OpenOptions {
        options
    }

    #[cfg(not(windows))]
    pub fn delete_on_close(_file: &File, _delete: bool) -> io::Result<()> {
        Ok(())
    }
}
