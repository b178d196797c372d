//! Finds the PDB and the linker map of a Windows image, and checks that they are from the same link.

use std::path::PathBuf;

use object::{File, Object, ObjectSection, SectionIndex};

use super::given::Form;
use super::map::Map;
use super::pdb::Pdb;
use super::pdb_functions::PdbFunctions;
use super::{Described, Search, Wanted, base_name, map, pdb, recorded_path};
use crate::base::error::Result;
use crate::base::io::{Input, decode_text};
use crate::base::text::path_text;
use crate::binary::parsed::Binary;
use crate::binary::symbols::Symbols;
use crate::binary::{BuiltUnit, Container, Evidence, Target, UnitKind, abi};
use crate::symbol::{Os, Platform};

/// The functions that have no symbol, or `None` without a PDB that describes functions.
pub(super) fn read(search: &mut Search<'_, '_>) -> Result<Option<PdbFunctions>> {
    let image = search.binary;
    // The map comes first, so that the PDB can tell which of its functions have symbols.
    find(search, Form::Map, [image.path.with_extension("map")], read_map)?;
    let Ok(Some(link)) = image.file.pdb_info() else { return Ok(None) };
    let beside = image.path.with_file_name(recorded_path(base_name(link.path())));
    let places = [beside, image.path.with_extension("pdb"), recorded_path(link.path())];
    let read_pdb = |search: &mut Search<'_, '_>, input: &Input| {
        if pdb::identity(input.bytes())? != (link.guid(), link.age()) {
            return Ok(None);
        }
        let mut pdb = Pdb::open(input.bytes())?;
        search.symbols.absorb(pdb.publics()?);
        if search.wanted == Wanted::Everything {
            pdb.undecorated(search.symbols).map(Some)
        } else {
            Ok(Some(None))
        }
    };
    Ok(find(search, Form::Pdb, places, read_pdb)?.flatten())
}

/// Tries the given files, then `places`. `read` returns `None` for a file of another link.
fn find<T>(
    search: &mut Search<'_, '_>,
    form: Form,
    places: impl IntoIterator<Item = PathBuf>,
    read: impl Fn(&mut Search<'_, '_>, &Input) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let attempt = |search: &mut Search<'_, '_>, input: &Input| {
        let found = read(search, input).map_err(|error| error.in_file(input.path()))?;
        search.target.companions.extend(found.is_some().then(|| input.path().to_owned()));
        Ok(found)
    };
    for input in search.given.of(form) {
        if let Some(found) = attempt(search, input)? {
            return Ok(Some(found));
        }
    }
    let mut first_refusal = None;
    for path in places.into_iter().filter(|path| path.is_file()) {
        let refusal = match Input::open(&path).and_then(|input| attempt(search, &input)) {
            Ok(Some(found)) => return Ok(Some(found)),
            Ok(None) => format!("{} is not from the same link, and was refused", path_text(&path)),
            Err(error) => format!("its debug info was not used: {error}"),
        };
        first_refusal.get_or_insert(refusal);
    }
    if let Some(refusal) = first_refusal {
        search.target.warn(refusal);
    }
    Ok(None)
}

fn read_map(search: &mut Search<'_, '_>, input: &Input) -> Result<Option<()>> {
    if !map::is_map(input.bytes())? {
        return Ok(None);
    }
    let text = decode_text(input.bytes());
    let map = Map::parse(&text)?;
    let decoration = search.binary.decoration();
    Ok(is_map_of(&map, search.binary)
        .then(|| search.symbols.absorb(Symbols::listed(&map.symbols, decoration))))
}

/// A map has no id, and a timestamp is shared by links in the same second and absent from reproducible ones.
fn is_map_of(map: &Map<'_>, image: &Binary<'_>) -> bool {
    let header = match &image.file {
        File::Pe32(image) => &image.nt_headers().file_header,
        File::Pe64(image) => &image.nt_headers().file_header,
        _ => return false,
    };
    let same_time = map.timestamp == header.time_date_stamp.get(object::LittleEndian);
    // Microsoft's linker may pad a section beyond what its map lists.
    let may_be_padded = same_time && abi::is_from_microsofts_linker(&image.file);
    let same_code = map.code.iter().all(|(section, code)| {
        let size = image.file.section_by_index(SectionIndex(*section)).map(|section| section.size());
        size.is_ok_and(|size| size == code.end || (may_be_padded && size > code.end))
    });
    same_code && (same_time || map.timestamp == 0)
}

/// A PDB that came without its image, and stands for it.
pub fn pdb_alone(input: &Input) -> Result<Target> {
    let mut pdb = Pdb::open(input.bytes())?;
    let mut symbols = pdb.publics()?;
    let found = pdb.undecorated(&mut symbols)?;
    let platform = Platform { os: Some(Os::Windows), abi: None, pointer_bits: pdb.pointer_bits() };
    let mut target = Target::new(input.path(), Container::Coff, Evidence::Symbols, platform);
    let undecorated = found.map(|found| found.register_paths(&mut target));
    (target.evidence, target.functions) =
        Described { undecorated, ..Described::default() }.functions_with(&symbols);
    target.platform.abi = abi::of_names(target.functions.iter().map(|function| &*function.name));
    target.vtables = symbols.vtables;
    Ok(target.tidied())
}

/// The modules of a PDB. One of public symbols alone stands for a stripped image.
pub fn pdb_units(input: &Input) -> Result<Vec<BuiltUnit>> {
    let mut units = Pdb::open(input.bytes())?.units()?;
    if units.iter().all(|unit| unit.code.is_empty()) {
        units = vec![BuiltUnit {
            is_stripped: true,
            ..BuiltUnit::new(path_text(input.path()), UnitKind::CoffImage)
        }];
    }
    Ok(units)
}
