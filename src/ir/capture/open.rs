//! A build's functions, read from a folder of units.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::link::Linker;
use super::{Capture, Digests, Fingerprint, Origin, UNFINISHED_EXTENSION, UNIT_EXTENSION, Unit};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, Progress, has_extension, some_of};
use crate::base::text::path_text;

/// Units are read this many at a time, however many threads there are. Most of a large program's are repeats of
/// inline functions, which linking drops.
const UNITS_AT_ONCE: usize = 64;

impl Capture {
    /// Whether `folder` is a tree of captured units or IR dumps, and not a build folder that has a stray one.
    pub fn is_capture(folder: &Path) -> bool {
        let is_built =
            |path: &Path| has_extension(path, &["o", "obj", "a", "lib", "rlib", "so", "dll", "exe"]);
        let mut has_units = false;
        for entry in WalkDir::new(folder).follow_links(true).min_depth(1).into_iter().flatten() {
            if is_built(entry.path()) {
                return false;
            }
            has_units |= is_unit(entry.path()) || has_extension(entry.path(), &[UNFINISHED_EXTENSION]);
        }
        has_units
    }

    pub fn load(folder: &Path, progress: &Progress) -> Result<Self> {
        let (paths, unfinished) = contents(folder)?;
        let mut origins = Vec::new();
        progress.begin("Reading a capture", paths.len());
        let mut linker = Linker::default();
        for paths in paths.chunks(UNITS_AT_ONCE) {
            let units: Vec<_> =
                paths.par_iter().map(|path| read_unit(path).inspect(|_| progress.advance())).collect();
            for unit in units {
                let (unit, origin) = unit?;
                origin.into_iter().for_each(|origin| origin.join(&mut origins));
                linker.add(unit);
            }
        }
        let mut capture =
            Self { path: folder.to_owned(), origins, unfinished, units: paths.len(), ..linker.finish() };
        if let Some(fault) = capture.incompleteness() {
            if capture.functions.is_empty() {
                return Err(Error::malformed(fault).in_file(folder));
            }
            capture.warnings.insert(0, format!("the capture {fault}"));
        }
        if capture.functions.is_empty() {
            return Err(Error::new(
                ErrorKind::WrongKind,
                "holds no IR from the point where counters are placed",
            )
            .in_file(folder)
            .with_advice("Make a capture with `profport capture`. The output of -emit-llvm will not do."));
        }
        Ok(capture)
    }

    /// A warning, if files that it was compiled from are at hand and have changed since.
    pub fn staleness(&self) -> Result<Option<String>> {
        let (digests, (paths, _)) = (Digests::default(), contents(&self.path)?);
        let changed_in =
            |unit: Fingerprint| unit.changed_files(&digests).map(|path| path_text(path)).collect::<Vec<_>>();
        let changed: BTreeSet<String> = paths
            .par_iter()
            .filter_map(|path| Fingerprint::of_unit(path))
            .flat_map_iter(changed_in)
            .collect();
        let names = some_of(&Vec::from_iter(&changed));
        Ok((!changed.is_empty()).then(|| format!("the capture is stale: {names} changed since it was made")))
    }
}

fn is_unit(path: &Path) -> bool {
    // Archives made on macOS pair each file with a hidden one of the same extension.
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    has_extension(path, &[UNIT_EXTENSION, "ll"]) && !is_hidden && !path.is_dir()
}

/// What a mark of unfinished work is about. A source that was deleted from its folder, as the failing test
/// programs of a configure script are, is no part of the build.
fn unfinished_work(mark: &Path) -> Result<Option<String>> {
    let source = PathBuf::from(&*String::from_utf8_lossy(Input::open(mark)?.bytes()));
    Ok(match source.parent() {
        None => Some("the build".to_owned()),
        Some(folder) => (source.exists() || !folder.is_dir()).then(|| path_text(&source)),
    })
}

/// The units, and the work that did not come to its end.
fn contents(folder: &Path) -> Result<(Vec<PathBuf>, Vec<String>)> {
    let (mut paths, mut unfinished) = (Vec::new(), Vec::new());
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let entry = entry.map_err(|error| Error::walking(folder, error))?;
        if has_extension(entry.path(), &[UNFINISHED_EXTENSION]) {
            unfinished.extend(unfinished_work(entry.path())?);
        }
        paths.extend(is_unit(entry.path()).then(|| entry.into_path()));
    }
    if paths.is_empty() && unfinished.is_empty() {
        let cause = format!("is not a capture: a folder of .{UNIT_EXTENSION} files or .ll dumps is needed");
        return Err(Error::new(ErrorKind::WrongKind, cause)
            .in_file(folder)
            .with_advice("Make one with `profport capture`."));
    }
    Ok((paths, unfinished))
}

fn read_unit(path: &Path) -> Result<(Unit, Option<Origin>)> {
    let input = Input::open(path)?;
    let read = if has_extension(path, &[UNIT_EXTENSION]) { Unit::decode } else { Unit::parse };
    let with_origin = |mut unit: Unit| {
        let origin = Origin::of(&unit)?;
        unit.assign_roles(origin.as_ref());
        Ok((unit, origin))
    };
    read(input.bytes()).and_then(with_origin).map_err(|error| error.in_file(path))
}
