//! From the paths that a user gave to targets: recognises each by content and hands it to its reader.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;

use super::debug::GivenFiles;
use super::parsed::Binary;
use super::{Target, archive, capture, debug, folder, profile, universal};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{FileKind, Input, Progress, some_of};
use crate::base::text::path_text;
use crate::ir::capture::{Capture, UNIT_EXTENSION};

/// How targets are read.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// The slice to take from a universal Mach-O; all if `None`.
    pub arch: Option<String>,
}

/// Something that gives one target, or one for each slice.
enum Source {
    Named(Input),
    /// A file of a folder, which is passed over if it holds no code.
    Found(PathBuf),
    /// Read already, under a progress stage of its own.
    Capture(Box<Target>),
}

/// Reads every target, in the order given. Debug files and linker maps among `paths` join their images.
pub fn load(paths: &[PathBuf], options: &LoadOptions, progress: &Progress) -> Result<Vec<Target>> {
    let (sources, given) = sort_out(paths, progress)?;
    progress.begin("Reading targets", sources.len());
    let read_one = |source| {
        let outcome = match source {
            Source::Named(input) => (true, read(&input, options, &given)),
            Source::Capture(target) => (true, Ok(vec![*target])),
            Source::Found(path) => {
                (false, Input::open(&path).and_then(|input| read(&input, options, &given)))
            }
        };
        progress.advance();
        outcome
    };
    let outcomes: Vec<_> = sources.into_par_iter().map(read_one).collect();
    let (mut targets, mut passed_over) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        match outcome {
            (_, Ok(read)) => targets.extend(read),
            (false, Err(error)) if error.kind() == ErrorKind::WrongKind => passed_over.push(error),
            (_, Err(error)) => return Err(error),
        }
    }
    for input in given.without_image(&targets)? {
        targets.extend(read(input, options, &GivenFiles::default())?);
    }
    finish(targets, passed_over)
}

/// Opens what was named and lists what folders hold, each file once.
fn sort_out(paths: &[PathBuf], progress: &Progress) -> Result<(Vec<Source>, GivenFiles)> {
    let (mut sources, mut given) = (Vec::new(), GivenFiles::default());
    let mut seen = HashSet::default();
    let mut is_new = |path: &Path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
    for path in paths {
        if !is_new(path) {
            continue;
        }
        if !path.is_dir() {
            sources.extend(given.take_if_debug_file(Input::open(path)?)?.map(Source::Named));
        } else if let Some(files) = debug::dsym_files(path) {
            for file in files {
                sources.extend(given.take_if_debug_file(Input::open(&file)?)?.map(Source::Named));
            }
        } else if Capture::is_capture(path) {
            sources.push(Source::Capture(Box::new(capture::read(path, progress)?)));
        } else {
            sources
                .extend(folder::binaries(path)?.into_iter().filter(|file| is_new(file)).map(Source::Found));
        }
    }
    Ok((sources, given))
}

/// Reads one file, whatever its bytes are.
pub fn read(input: &Input, options: &LoadOptions, given: &GivenFiles) -> Result<Vec<Target>> {
    let targets = match input.kind() {
        FileKind::Binary => read_slices(input, options, given),
        FileKind::IndexedProfile | FileKind::RawProfile => profile::read(input).map(|target| vec![target]),
        FileKind::Text if input.path().extension().is_some_and(|ending| ending == "ll") => {
            Err(part_of_capture())
        }
        _ if input.path().extension().is_some_and(|ending| ending == UNIT_EXTENSION) => {
            Err(part_of_capture())
        }
        FileKind::Text => profile::read(input)
            .map(|target| vec![target])
            .map_err(|error| error.with_advice(WHAT_A_TARGET_IS)),
        FileKind::Pdb => debug::pdb_alone(input).map(|target| vec![target]),
        FileKind::Bitcode => Err(archive::bitcode_refusal("is LLVM bitcode (an LTO object)")),
        other => Err(Error::new(ErrorKind::WrongKind, format!("is {}", other.description()))
            .with_advice(WHAT_A_TARGET_IS)),
    };
    targets.map_err(|error| error.in_file(input.path()))
}

const WHAT_A_TARGET_IS: &str = "A target is a program, library, object file, capture or LLVM instrumentation profile, or a folder of binaries or of receipts.";

fn part_of_capture() -> Error {
    Error::new(ErrorKind::WrongKind, "is the IR of a single unit")
        .with_advice("Give the folder of the capture that it is in.")
}

fn read_slices(input: &Input, options: &LoadOptions, given: &GivenFiles) -> Result<Vec<Target>> {
    let read_slice = |slice: universal::Slice<'_>| {
        let target = if archive::is_archive(slice.bytes) {
            archive::read(input.path(), slice.bytes)?
        } else {
            Binary::parse(input.path(), slice.bytes)?.target(given)?
        };
        Ok(Target { slice: slice.arch, ..target })
    };
    universal::slices(input.bytes(), options.arch.as_deref())?.into_iter().map(read_slice).collect()
}

fn finish(mut targets: Vec<Target>, passed_over: Vec<Error>) -> Result<Vec<Target>> {
    if !targets.iter().all(Target::says_nothing) {
        targets.retain(|target| !target.says_nothing());
    }
    let mixed_versions = archive::mixed_versions_warning(&targets);
    let Some(first) = targets.first_mut() else {
        let none_given =
            || Error::new(ErrorKind::Incompatible, "no target was given").with_advice(WHAT_A_TARGET_IS);
        return Err(passed_over.into_iter().next().unwrap_or_else(none_given));
    };
    first.warnings.extend(mixed_versions);
    let unread: Vec<String> = passed_over.iter().filter_map(Error::path).map(path_text).collect();
    if !unread.is_empty() {
        first.warnings.push(format!(
            "left out as they hold no machine code (LTO bitcode, imports or only data): {}",
            some_of(&unread)
        ));
    }
    Ok(targets)
}
