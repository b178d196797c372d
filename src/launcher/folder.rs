//! Keeps a subfolder of a capture to the units that the build has now. Touches no other kind of file.
//!
//! Each way of capturing keeps to its own subfolder, so none removes what another wrote.

use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use serde::Serialize;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, has_extension, write_atomically};
use crate::ir::capture::{Fingerprint, UNFINISHED_EXTENSION, UNIT_EXTENSION};

/// Holds what single compiler calls captured: clang's units, and a folder for each crate.
pub const CALLS_SUBFOLDER: &str = "calls";

/// What a run did to a capture, in units.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub captured: usize,
    pub unchanged: usize,
    /// No longer part of the build.
    pub removed: usize,
    /// Commands that compile no C, C++ or Objective-C: assembly, resources, precompiled headers.
    pub skipped: usize,
    pub warnings: Vec<String>,
}

/// Marks a capture as incomplete until `finish`, so that a failure or a kill leaves it so.
#[derive(Debug)]
pub struct Unfinished(PathBuf);

impl Unfinished {
    /// `place` is the unit or subfolder to be written, and `source` the file that it is for, if only one.
    pub fn begin(place: &Path, source: Option<&Path>) -> Result<Self> {
        let mark = place.with_extension(UNFINISHED_EXTENSION);
        mark.parent().map_or(Ok(()), create)?;
        let source = source.map(Path::to_string_lossy).unwrap_or_default();
        write_atomically(&mark, |file| file.write_all(source.as_bytes())).map(|()| Self(mark))
    }

    pub fn finish(self) -> Result<()> {
        remove(&self.0)
    }
}

/// The entries of a folder, in order; none if it does not exist.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed =
        std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = match listed {
        Err(error) if error.kind() == NotFound => Vec::new(),
        listed => listed.map_err(|error| Error::io("read", folder, &error))?,
    };
    paths.sort();
    Ok(paths)
}

pub fn files_of_kind(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    Ok(files_in(folder)?.into_iter().filter(|path| has_extension(path, &[extension])).collect())
}

pub fn create(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|error| Error::io("create", folder, &error))
}

/// Removes a plain file. Anything else stays, and a file that is gone already is no error.
pub fn remove(path: &Path) -> Result<()> {
    if !path.symlink_metadata().is_ok_and(|found| found.is_file()) {
        return Ok(());
    }
    match std::fs::remove_file(path) {
        Err(error) if error.kind() != NotFound => Err(Error::io("remove", path, &error)),
        _ => Ok(()),
    }
}

/// Removes the files of one kind that are not to be kept, and counts them.
pub fn retain(folder: &Path, extension: &str, keep: impl Fn(&Path) -> bool) -> Result<usize> {
    let stale: Vec<PathBuf> =
        files_of_kind(folder, extension)?.into_iter().filter(|path| !keep(path)).collect();
    stale.iter().try_for_each(|path| remove(path)).map(|()| stale.len())
}

/// Makes `folder` hold copies of `units` and no others of their kind, rewriting only those that differ.
pub fn mirror(units: &[PathBuf], folder: &Path, extension: &str) -> Result<Summary> {
    create(folder)?;
    let mut summary = Summary::default();
    let mut copies = HashSet::default();
    for unit in units {
        let (original, copy) = (Input::open(unit)?, folder.join(unit.file_name().unwrap_or_default()));
        if std::fs::read(&copy).is_ok_and(|bytes| bytes == original.bytes()) {
            summary.unchanged += 1;
        } else {
            write_atomically(&copy, |file| file.write_all(original.bytes()))?;
            summary.captured += 1;
        }
        copies.insert(copy);
    }
    summary.removed = retain(folder, extension, |path| copies.contains(path))?;
    Ok(summary)
}

/// Removes what compiler calls left for source files that are gone. No single call can know of those.
pub fn prune(capture: &Path) -> Result<Summary> {
    if !capture.is_dir() {
        return Err(Error::new(ErrorKind::WrongKind, "is not a capture").in_file(capture));
    }
    let (calls, mut summary) = (capture.join(CALLS_SUBFOLDER), Summary::default());
    let is_needed =
        |mark: &Path| std::fs::read_to_string(mark).is_ok_and(|source| Path::new(&source).exists());
    retain(&calls, UNFINISHED_EXTENSION, is_needed)?;
    let has_source =
        |unit: &Path| Fingerprint::of_unit(unit).is_none_or(|it| it.source().is_none_or(Path::exists));
    for folder in files_in(&calls)?.into_iter().filter(|path| path.is_dir()).chain([calls]) {
        summary.removed += retain(&folder, UNIT_EXTENSION, has_source)?;
        summary.unchanged += files_of_kind(&folder, UNIT_EXTENSION)?.len();
    }
    Ok(summary)
}
