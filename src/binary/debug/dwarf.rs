//! The DWARF of one binary: its sections, decompressed and relocated, and the split units that it points to.

use std::borrow::Cow;
use std::path::PathBuf;

use gimli::{Dwarf, DwarfPackageSections, DwarfSections, RunTimeEndian, SectionId, Unit};
use object::{Object, ObjectSection, RelocationMap};
use rayon::prelude::*;

use super::subprograms::{Reader, Subprograms};
use super::{base_name, recorded_path};
use crate::base::error::{Error, Result};
use crate::base::io::limits::DECOMPRESSED_BYTES;
use crate::base::io::{Input, some_of};
use crate::binary::parsed::{Binary, damaged};
use crate::binary::{Container, Target};

/// The sections that names are read from. Others can be far larger.
const NEEDED: [SectionId; 7] = [
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugInfo,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
];

impl From<gimli::Error> for Error {
    fn from(error: gimli::Error) -> Self {
        damaged("DWARF")(error)
    }
}

pub fn is_in(binary: &Binary<'_>) -> bool {
    binary.file.section_by_name(SectionId::DebugInfo.name()).is_some()
}

pub fn is_package(binary: &Binary<'_>) -> bool {
    binary.file.section_by_name(SectionId::DebugCuIndex.name()).is_some()
}

/// The functions of the DWARF in `holder`, which is `target`'s binary or a debug file of it.
pub fn read(holder: &Binary<'_>, target: &mut Target) -> Result<Subprograms> {
    let sections = DwarfSections::load(|id| section(holder, NEEDED.contains(&id).then(|| id.name())))?;
    let dwarf = sections.borrow(|bytes| reader(holder, bytes));
    let units = units(&dwarf)?;
    let whole = Subprograms::read(&dwarf, &units)?;
    let skeletons: Vec<&Unit<Reader<'_>>> = units.iter().filter(|unit| unit.dwo_id.is_some()).collect();
    if skeletons.is_empty() {
        return Ok(whole);
    }
    let mut package = target.path.clone().into_os_string();
    package.push(".dwp");
    let split = match PathBuf::from(package) {
        package if package.is_file() => read_package(package, &dwarf, &skeletons, target)?,
        _ => read_split_objects(&dwarf, &skeletons, target),
    };
    Ok(whole.merged(split))
}

fn read_package(
    path: PathBuf,
    parent: &Dwarf<Reader<'_>>,
    skeletons: &[&Unit<Reader<'_>>],
    target: &mut Target,
) -> Result<Subprograms> {
    let input = Input::open(&path)?;
    let read = || {
        let holder = Binary::parse(&path, input.bytes())?;
        // Its index holds ranges of every section, which must be there even if they are not read.
        let sections = DwarfPackageSections::load(|id| section(&holder, id.dwo_name()))?;
        let package = sections.borrow(|bytes| reader(&holder, bytes), reader(&holder, &[]))?;
        let read_unit = |id| match package.find_cu(id, parent)? {
            Some(dwarf) => Ok(Subprograms::read(&dwarf, &units(&dwarf)?)?),
            None => Err(Error::malformed("it is from another build: a unit is not in it")),
        };
        skeletons
            .par_iter()
            .filter_map(|skeleton| skeleton.dwo_id)
            .map(read_unit)
            .try_reduce(Subprograms::default, |a, b| Ok(a.merged(b)))
    };
    let found = read().map_err(|error| error.in_file(&path))?;
    target.companions.push(path);
    Ok(found)
}

fn read_split_objects(
    parent: &Dwarf<Reader<'_>>,
    skeletons: &[&Unit<Reader<'_>>],
    target: &mut Target,
) -> Subprograms {
    let read = |skeleton: &&Unit<Reader<'_>>| {
        let name =
            skeleton.dwo_name().ok().flatten().and_then(|name| parent.attr_string(skeleton, name).ok());
        let name = name.map_or(&[][..], |name| name.slice());
        let built_in = recorded_path(skeleton.comp_dir.map_or(&[], |folder| folder.slice()));
        let beside = |name| target.path.with_file_name(recorded_path(name));
        let candidates = [built_in.join(recorded_path(name)), beside(name), beside(base_name(name))];
        let found = candidates
            .into_iter()
            .filter(|path| path.is_file())
            .find_map(|path| read_split_object(&Input::open(&path).ok()?, parent, skeleton));
        found.ok_or_else(|| String::from_utf8_lossy(name).into_owned())
    };
    let (found, absent): (Vec<Subprograms>, Vec<String>) =
        skeletons.par_iter().map(read).partition_map(|read| match read {
            Ok(found) => rayon::iter::Either::Left(found),
            Err(name) => rayon::iter::Either::Right(name),
        });
    if !absent.is_empty() {
        target.warn(format_args!("its split DWARF is absent or from another build: {}", some_of(&absent)));
    }
    found.into_iter().fold(Subprograms::default(), Subprograms::merged)
}

/// `None` unless `input` is a sound `.dwo` with the unit of `skeleton`.
fn read_split_object(
    input: &Input,
    parent: &Dwarf<Reader<'_>>,
    skeleton: &Unit<Reader<'_>>,
) -> Option<Subprograms> {
    let holder = Binary::parse(input.path(), input.bytes()).ok()?;
    let sections =
        DwarfSections::load(|id| section(&holder, id.dwo_name().filter(|_| NEEDED.contains(&id)))).ok()?;
    let mut dwarf = sections.borrow(|bytes| reader(&holder, bytes));
    dwarf.make_dwo(parent);
    let units = units(&dwarf).ok().filter(|units| units.iter().any(|unit| unit.dwo_id == skeleton.dwo_id))?;
    Subprograms::read(&dwarf, &units).ok()
}

fn units<'a>(dwarf: &Dwarf<Reader<'a>>) -> gimli::Result<Vec<Unit<Reader<'a>>>> {
    let headers: Vec<_> = dwarf.units().collect::<gimli::Result<_>>()?;
    // A unit's line table holds its list of files, which would stay in memory to no purpose.
    let unit = |header| dwarf.unit(header).map(|unit| Unit { line_program: None, ..unit });
    headers.into_par_iter().map(unit).collect()
}

fn reader<'a>(holder: &Binary<'_>, bytes: &'a [u8]) -> Reader<'a> {
    Reader::new(
        bytes,
        if holder.file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big },
    )
}

fn section<'a>(holder: &Binary<'a>, name: Option<&str>) -> Result<Cow<'a, [u8]>> {
    let Some(name) = name else { return Ok(Cow::default()) };
    // An object has a section of the same name for each type unit, ahead of the one for its code.
    let last = holder.file.sections().filter(|section| section.name() == Ok(name)).last();
    let Some(section) = last.or_else(|| holder.file.section_by_name(name)) else { return Ok(Cow::default()) };
    let stored = section.compressed_data().map_err(damaged("DWARF"))?;
    if stored.format != object::CompressionFormat::None {
        DECOMPRESSED_BYTES.check(stored.uncompressed_size)?;
    }
    let mut bytes = stored.decompress().map_err(damaged("DWARF"))?;
    if !holder.is_image() && holder.container == Container::Elf {
        relocate(holder, &section, bytes.to_mut());
    }
    Ok(bytes)
}

/// An ELF object keeps the offsets between its DWARF sections in relocations. Others store them in place.
fn relocate(holder: &Binary<'_>, section: &object::Section<'_, '_>, bytes: &mut [u8]) {
    // Between the file's byte order and little-endian, in either direction.
    let order = |field: &mut [u8]| {
        if !holder.file.is_little_endian() {
            field.reverse();
        }
    };
    for (offset, relocation) in section.relocations() {
        let width = usize::from(relocation.size() / 8);
        let field = usize::try_from(offset).ok().and_then(|offset| bytes.get_mut(offset..)?.get_mut(..width));
        let mut map = RelocationMap::default();
        if let (Some(field), 4 | 8, Ok(())) = (field, width, map.add(&holder.file, offset, relocation)) {
            let mut stored = [0; 8];
            order(field);
            stored[..width].copy_from_slice(field);
            field.copy_from_slice(&map.relocate(offset, u64::from_le_bytes(stored)).to_le_bytes()[..width]);
            order(field);
        }
    }
}
