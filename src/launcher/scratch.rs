//! Folders for what profport and the compiler hand each other. They go when they are dropped.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::Handle;

use super::process::absolute;
use super::signals::interrupt;
use crate::base::error::{Error, Result};
use crate::symbol::digest;

#[derive(Debug)]
pub struct Scratch {
    pub path: PathBuf,
    /// From the working folder. It has no space if that can be helped, since rustc cannot pass one on to LLVM.
    pub relative: PathBuf,
    lock: Option<Handle>,
}

impl Scratch {
    /// For paths that no output records.
    pub fn anywhere() -> Result<Self> {
        let temporary = std::env::temp_dir();
        let places = [temporary.as_path(), Path::new(if cfg!(unix) { "/tmp" } else { "" }), Path::new(".")];
        let mut places = Vec::from_iter(places.into_iter().filter_map(|it| Some((it, from_here(it)?))));
        places.sort_by_key(|(_, relative)| has_space(relative));
        let make = |(place, relative): (&Path, PathBuf)| {
            let path = tempfile::TempDir::with_prefix_in("profport-", absolute(place).ok()?).ok()?.keep();
            Some(Self { relative: within(&relative, path.file_name()?), path, lock: None })
        };
        let refusal =
            || Error::io("create a folder in it", &temporary, &io::ErrorKind::PermissionDenied.into());
        places.into_iter().find_map(make).ok_or_else(refusal)
    }

    /// For paths that `output` may record, so they are the same in every run and checkout. A call waits here
    /// for any other that makes the same output.
    pub fn for_output(output: &Path) -> Result<Self> {
        let is_file = output.symlink_metadata().map_or(true, |found| found.is_file());
        let beside = is_file.then(|| from_here(&Path::new(".").join(output).with_file_name("."))).flatten();
        let spelled =
            within(beside.as_deref().unwrap_or("".as_ref()), output.file_name().unwrap_or_default());
        let name = format!(".profport-{:016x}", digest(spelled.as_os_str().as_encoded_bytes()));
        let mut places = beside.filter(|folder| !has_space(folder)).into_iter().chain([PathBuf::new()]);
        places
            .find_map(|place| Self::locked(within(&place, name.as_ref())).ok())
            .map_or_else(Self::anywhere, Ok)
    }

    fn locked(relative: PathBuf) -> io::Result<Self> {
        let (path, lock) = (std::path::absolute(&relative)?, relative.join("lock"));
        // The holder removes the folder when it is done, and then those who waited start again.
        let lock = loop {
            match own_folder(&path).and_then(|()| File::create(&lock)) {
                Err(error)
                    if error.kind() == io::ErrorKind::NotFound && path.with_file_name(".").is_dir() => {}
                file => {
                    let file = file?;
                    match file.try_lock() {
                        Err(TryLockError::WouldBlock) if interrupt().is_none() => {
                            std::thread::sleep(Duration::from_millis(10));
                            continue;
                        }
                        locked => locked?,
                    }
                    let held = Handle::from_file(file)?;
                    if Handle::from_path(&lock).is_ok_and(|named| named == held) {
                        break held;
                    }
                }
            }
        };
        let scratch = Self { path, relative, lock: Some(lock) };
        scratch.clear();
        Ok(scratch)
    }

    /// Removes all but the lock: what a killed run left, or this one made.
    pub fn clear(&self) {
        let entries = self.path.read_dir().into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_name() != "lock") {
            // What cannot be removed does no harm.
            let _ = std::fs::remove_file(entry.path()).or_else(|_| std::fs::remove_dir_all(entry.path()));
        }
    }

    /// A file in it, as a command that runs here is told of it.
    pub fn spelled(&self, name: &str) -> PathBuf {
        within(&self.relative, name.as_ref())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.clear();
        // The folder stays if the next call has moved in by now.
        let _ = std::fs::remove_file(self.path.join("lock"));
        self.lock = None;
        let _ = std::fs::remove_dir(&self.path);
    }
}

/// Makes a folder, or accepts one that no other user can have planted.
pub fn own_folder(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    let made = std::os::unix::fs::DirBuilderExt::mode(&mut std::fs::DirBuilder::new(), 0o700).create(path);
    #[cfg(windows)]
    let made = std::fs::create_dir(path);
    made.or_else(|error| {
        let found = if error.kind() == io::ErrorKind::AlreadyExists {
            path.symlink_metadata()?
        } else {
            return Err(error);
        };
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&found) != rustix::process::geteuid().as_raw() {
            return Err(error);
        }
        if found.is_dir() { Ok(()) } else { Err(error) }
    })
}

/// An existing folder's path from the working folder. On another drive there is only its full path.
fn from_here(folder: &Path) -> Option<PathBuf> {
    let relative = pathdiff::diff_paths(folder.canonicalize().ok()?, Path::new(".").canonicalize().ok()?)?;
    let has_drive = relative.components().any(|part| matches!(part, std::path::Component::Prefix(_)));
    if has_drive || relative.has_root() {
        return absolute(folder).ok();
    }
    Some(relative.iter().fold(PathBuf::new(), |path, part| within(&path, part)))
}

/// Joins with `/`, which every host takes, so that a recorded path does not depend on the host.
fn within(folder: &Path, name: &std::ffi::OsStr) -> PathBuf {
    let separator = if folder.is_empty() { "" } else { "/" };
    std::ffi::OsString::from_iter([folder.as_os_str(), separator.as_ref(), name]).into()
}

fn has_space(path: &Path) -> bool {
    path.to_str().is_none_or(|text| text.contains(char::is_whitespace))
}
