//! From the paths that a user gave to the units of a finished build.

use std::path::{Path, PathBuf};

use object::FileKind::{Pe32, Pe64};
use rayon::prelude::*;

use super::object_file;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{FileKind, Input, Progress};
use crate::base::text::path_text;
use crate::binary::archive::{self, Member};
use crate::binary::debug::pdb_units;
use crate::binary::parsed::Binary;
use crate::binary::unit::{BuiltUnit, UnitKind};
use crate::binary::{Container, Evidence, LoadOptions, Target, folder, load, universal};
use crate::symbol::Platform;

/// A finished build.
#[derive(Debug)]
pub struct Finished {
    pub units: Vec<BuiltUnit>,
    /// Every function that a unit has or calls, for the matcher. Its companions are the files that were read.
    pub target: Target,
}

/// A folder stands for all of its images, objects and archives, since each may show what the others do not.
pub fn load_finished(paths: &[PathBuf], options: &LoadOptions, progress: &Progress) -> Result<Finished> {
    let mut files = Vec::new();
    for path in paths {
        files.extend(if path.is_dir() { folder::all_code(path)? } else { vec![path.clone()] });
    }
    progress.begin("Reading the build", files.len());
    let read_file = |path: &PathBuf| {
        progress.advance();
        let input = Input::open(path)?;
        let is_windows_link = matches!(object::FileKind::parse(input.bytes()), Ok(Pe32 | Pe64))
            || input.kind() == FileKind::Pdb;
        (!is_windows_link).then(|| read(&input, options)).transpose()
    };
    let (mut units, mut windows, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for (path, read) in files.iter().zip(files.par_iter().map(read_file).collect::<Vec<_>>()) {
        match read? {
            Some(read) => units.extend(read),
            None => windows.push(path.clone()),
        }
    }
    // Loading them as targets finds each image's PDB, and refuses one from another link.
    for image in if windows.is_empty() { Vec::new() } else { load(&windows, options, progress)? } {
        let inputs = image.companions.iter().chain([&image.path]).map(|path| Input::open(path));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let best = inputs.iter().find(|input| input.kind() == FileKind::Pdb).or(inputs.last());
        units.extend(best.map(|input| read(input, options)).transpose()?.into_iter().flatten());
        files.extend(image.companions);
        warnings.extend(image.warnings);
    }

    let functions = |unit: &BuiltUnit| {
        let called = unit.calls.iter().filter_map(|call| call.callee.clone());
        unit.code.iter().map(|code| code.function.clone()).chain(called).collect::<Vec<_>>()
    };
    let functions: Vec<_> = units.iter().flat_map(functions).collect();
    let platform = Platform::suggested_by(functions.iter().map(|function| &*function.name));
    let path = paths.first().map_or(Path::new(""), PathBuf::as_path);
    let target = Target::new(path, Container::Elf, Evidence::Symbols, platform);
    Ok(Finished { units, target: Target { functions, companions: files, warnings, ..target }.tidied() })
}

fn read(input: &Input, options: &LoadOptions) -> Result<Vec<BuiltUnit>> {
    let path = input.path();
    let read_slice = |slice: universal::Slice<'_>| {
        if !archive::is_archive(slice.bytes) {
            return Ok(vec![object_file::read(&Binary::parse(path, slice.bytes)?)?]);
        }
        let members = archive::members(path, slice.bytes, &[], &object_file::read)?.into_iter();
        let units = members.filter_map(|member| match member {
            Member::Object(unit) => Some(*unit),
            Member::Bitcode(name) => {
                Some(BuiltUnit::new(format!("{}({name})", path_text(path)), UnitKind::Bitcode))
            }
            Member::Import => None,
        });
        Ok(units.collect())
    };
    let units = match input.kind() {
        FileKind::Bitcode => Ok(vec![BuiltUnit::new(path_text(path), UnitKind::Bitcode)]),
        FileKind::Pdb => pdb_units(input),
        FileKind::Binary => universal::slices(input.bytes(), options.arch.as_deref()).and_then(|slices| {
            Ok(slices
                .into_iter()
                .map(read_slice)
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .flatten()
                .collect())
        }),
        other => Err(Error::new(ErrorKind::WrongKind, format!("is {}", other.description()))
            .with_advice("Give the optimised build: its objects, its archives, or its image with the PDB.")),
    };
    units.map_err(|error| error.in_file(path))
}
