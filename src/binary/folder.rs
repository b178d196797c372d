//! Which files of a folder count as targets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::archive::{bitcode_refusal, is_archive};
use super::parsed::Binary;
use super::universal;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{FileKind, Input};

/// The kinds of file that a folder may contribute, best last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Bitcode,
    Unlinked,
    Image,
}

/// The images beneath `folder`, or else its objects and archives, in path order.
pub fn binaries(folder: &Path) -> Result<Vec<PathBuf>> {
    let files = ranked(folder)?;
    let lowest_used = match files.iter().map(|&(_, rank)| rank).max() {
        Some(Rank::Image) => Rank::Image,
        // Bitcode among objects is passed on, so that it draws a warning.
        Some(Rank::Unlinked) => Rank::Bitcode,
        _ => return Err(bitcode_refusal("holds only LLVM bitcode (LTO objects)").in_file(folder)),
    };
    Ok(files.into_iter().filter(|&(_, rank)| rank >= lowest_used).map(|(path, _)| path).collect())
}

/// Images, objects, archives and bitcode alike.
pub fn all_code(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(ranked(folder)?.into_iter().map(|(path, _)| path).collect())
}

/// Never empty.
fn ranked(folder: &Path) -> Result<Vec<(PathBuf, Rank)>> {
    let mut paths = Vec::new();
    for entry in
        WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| !is_scaffolding(entry))
    {
        let entry = entry.map_err(|error| Error::walking(folder, error))?;
        if entry.path().is_file() {
            paths.push(entry.into_path());
        }
    }
    let ranks: Vec<_> =
        paths.par_iter().map(|path| rank(path).map_err(|error| error.in_file(path))).collect();
    let ranks = ranks.into_iter().collect::<Result<Vec<_>>>()?;
    let mut files: Vec<_> =
        paths.into_iter().zip(ranks).filter_map(|(path, rank)| Some((path, rank?))).collect();
    remove_cargo_intermediates(&mut files, folder);
    if files.is_empty() {
        return Err(Error::new(
            ErrorKind::WrongKind,
            "holds no program, library or object file",
        )
        .with_advice("Give a folder with a finished build. Only `check`, `explain`, `remap` and `port` take a capture, and another profile must be named.")
        .in_file(folder));
    }
    Ok(files)
}

/// Cargo marks its target and build directories with a cache directory tag, whatever their layout.
pub fn is_cargo_directory(directory: &Path) -> bool {
    std::fs::read_to_string(directory.join("CACHEDIR.TAG")).is_ok_and(|text| text.contains("cargo"))
}

/// Cargo documents only that artifacts are in `[TRIPLE/]PROFILE[/examples]`. Code that is deeper in a target directory,
/// or beneath a directory with artifacts, is intermediate, unless `directory` names it.
fn remove_cargo_intermediates(files: &mut Vec<(PathBuf, Rank)>, directory: &Path) {
    const MAX_ARTIFACT_DEPTH: usize = 3;
    let resolve = |path: &Path| std::path::absolute(path).unwrap_or_default();
    let code_directories =
        BTreeSet::from_iter(files.iter().map(|(path, _)| resolve(path).with_file_name("")));
    let directory = resolve(directory);
    let is_intermediate = |parent: &&PathBuf| {
        let Some(depth) = parent.ancestors().position(is_cargo_directory) else { return false };
        let is_named = directory
            .ancestors()
            .position(is_cargo_directory)
            .is_some_and(|depth| depth >= MAX_ARTIFACT_DEPTH);
        let is_nested = parent.ancestors().take(depth).skip(1).any(|it| code_directories.contains(it));
        !is_named && (depth >= MAX_ARTIFACT_DEPTH || is_nested) && !parent.ends_with("examples")
    };
    let intermediate = BTreeSet::from_iter(code_directories.iter().filter(is_intermediate));
    files.retain(|(path, _)| !intermediate.contains(&resolve(path).with_file_name("")));
}

/// Directories in which CMake keeps compiler probes, and hidden ones.
fn is_scaffolding(entry: &DirEntry) -> bool {
    if entry.depth() == 0 || !entry.file_type().is_dir() {
        return false;
    }
    let name = entry.file_name().to_string_lossy();
    let is_cmakes =
        entry.path().parent().is_some_and(|parent| parent.ends_with("CMakeFiles")) && !name.ends_with(".dir");
    // libtool keeps the real libraries in `.libs`.
    let is_hidden = name.starts_with('.') && name != ".libs";
    is_cmakes || is_hidden
}

fn rank(path: &Path) -> Result<Option<Rank>> {
    let input = Input::open(path)?;
    match input.kind() {
        FileKind::Bitcode => return Ok(Some(Rank::Bitcode)),
        FileKind::Binary => {}
        _ => return Ok(None),
    }
    let rank = universal::slices(input.bytes(), None).and_then(|slices| {
        if is_archive(slices[0].bytes) {
            return Ok(Some(Rank::Unlinked));
        }
        let binary = Binary::parse(path, slices[0].bytes)?;
        let rank = if binary.is_image() { Rank::Image } else { Rank::Unlinked };
        Ok((!binary.holds_only_debug_info()).then_some(rank))
    });
    match rank {
        // Leaving out a damaged binary would make its functions look absent.
        Err(error) if error.kind() == ErrorKind::Malformed && is_surely_binary(input.bytes()) => Err(error),
        other => Ok(other.ok().flatten()),
    }
}

/// COFF objects have no signature and Java shares that of universal binaries, so data files can pass for those.
fn is_surely_binary(bytes: &[u8]) -> bool {
    use object::FileKind::{Elf32, Elf64, MachO32, MachO64, Pe32, Pe64};
    matches!(object::FileKind::parse(bytes), Ok(Elf32 | Elf64 | MachO32 | MachO64 | Pe32 | Pe64))
}
