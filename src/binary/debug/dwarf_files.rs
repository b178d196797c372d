//! Finds a binary's DWARF: inside it, in a debug file or dSYM, or in the objects of a Mach-O debug map.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use object::Object;
use object::read::archive::ArchiveFile;

use super::given::Form;
use super::subprograms::Subprograms;
use super::{Search, Wanted, base_name, dwarf, recorded_path};
use crate::base::error::{Error, Result};
use crate::base::io::{Input, some_of};
use crate::base::text::path_text;
use crate::binary::parsed::{Binary, damaged};
use crate::binary::symbols::Symbols;
use crate::binary::{Container, Evidence, Target, universal};

const SYSTEM_DEBUG_FOLDER: &str = "/usr/lib/debug";

/// The debug files in `folder`, if it is a dSYM bundle.
pub fn dsym_files(folder: &Path) -> Option<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder.join("Contents/Resources/DWARF")).ok()?;
    let mut files: Vec<PathBuf> =
        entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    files.sort();
    Some(files)
}

/// A file that the user named must be sound. Trouble with any other costs only what it would have added.
pub(super) fn read(search: &mut Search<'_, '_>) -> Result<Subprograms> {
    for input in search.given.of(Form::Dwarf(search.binary.container)) {
        if let Some(found) = read_debug_file(search, input).map_err(|error| error.in_file(input.path()))? {
            return Ok(found);
        }
    }
    if search.wanted == Wanted::Symbols && search.symbols.evidence != Evidence::Exports {
        return Ok(Subprograms::default());
    }
    Ok(look_for_dwarf(search).unwrap_or_else(|error| {
        search.target.warn(format_args!("its debug info was not used: {error}"));
        Subprograms::default()
    }))
}

fn look_for_dwarf(search: &mut Search<'_, '_>) -> Result<Subprograms> {
    if search.wanted == Wanted::Everything && dwarf::is_in(search.binary) {
        return dwarf::read(search.binary, search.target);
    }
    let mut mismatched = None;
    for path in usual_places(search.binary) {
        match read_debug_file(search, &Input::open(&path)?).map_err(|error| error.in_file(&path))? {
            Some(found) => return Ok(found),
            None => mismatched = mismatched.or(Some(path)),
        }
    }
    if let Some(path) = mismatched {
        search.target.warn(format_args!("{} is from another build, and was refused", path_text(&path)));
    }
    Ok(if search.wanted == Wanted::Everything {
        read_debug_map(search.binary, search.target)
    } else {
        Subprograms::default()
    })
}

/// The files that debuggers would try, as far as they exist.
fn usual_places(image: &Binary<'_>) -> Vec<PathBuf> {
    let mut places = Vec::new();
    if image.container == Container::MachO {
        // The dSYM of an application or framework lies beside the bundle, not beside the image.
        for owner in
            image.path.ancestors().take(4).filter(|owner| *owner == image.path || owner.extension().is_some())
        {
            let mut bundle = owner.as_os_str().to_owned();
            bundle.push(".dSYM");
            places.extend(dsym_files(Path::new(&bundle)).into_iter().flatten());
        }
    }
    if let Ok(Some((name, _))) = image.file.gnu_debuglink() {
        let name = recorded_path(base_name(name));
        places.extend([image.path.with_file_name(&name), image.path.with_file_name(".debug").join(&name)]);
    }
    if let Ok(Some([first, rest @ ..])) = image.file.build_id() {
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        places.push(Path::new(SYSTEM_DEBUG_FOLDER).join(format!(".build-id/{first:02x}/{rest}.debug")));
    }
    places.retain(|path| path.is_file() && path != image.path);
    places
}

/// `None` if `input` is of another image.
fn read_debug_file(search: &mut Search<'_, '_>, input: &Input) -> Result<Option<Subprograms>> {
    for slice in universal::slices(input.bytes(), None)? {
        let holder = Binary::parse(input.path(), slice.bytes)?;
        if describes(&holder, search.binary) {
            search.symbols.absorb(Symbols::read(&holder)?);
            search.target.companions.push(input.path().to_owned());
            return match search.wanted {
                Wanted::Everything => dwarf::read(&holder, search.target).map(Some),
                Wanted::Symbols => Ok(Some(Subprograms::default())),
            };
        }
    }
    Ok(None)
}

fn describes(holder: &Binary<'_>, image: &Binary<'_>) -> bool {
    let id = |binary: &Binary<'_>| match (binary.file.mach_uuid(), binary.file.build_id()) {
        (Ok(Some(uuid)), _) => Some(uuid.to_vec()),
        (_, Ok(Some(id))) => Some(id.to_vec()),
        _ => None,
    };
    match (id(holder), id(image), image.file.gnu_debuglink()) {
        (Some(theirs), Some(ours), _) => theirs == ours,
        (_, _, Ok(Some((_, checksum)))) => crc32fast::hash(holder.bytes) == checksum,
        _ => false,
    }
}

/// Apple's linkers leave DWARF in the objects, and list those in the image.
fn read_debug_map(image: &Binary<'_>, target: &mut Target) -> Subprograms {
    let map = image.file.object_map();
    let mut files: BTreeMap<&[u8], HashSet<&[u8]>> = BTreeMap::new();
    for object in map.objects() {
        files.entry(object.path()).or_default().extend(object.member());
    }
    let modified = |path: &Path| path.metadata().ok().filter(|file| file.is_file())?.modified().ok();
    let (mut found, mut unread) = (Subprograms::default(), Vec::new());
    for (path, members) in files {
        let path = recorded_path(path);
        // An image that has left its build machine names objects that nobody expects to find.
        let Some(built) = modified(&path) else { continue };
        match read_mapped_file(&path, &members, target) {
            Ok(more) if Some(built) <= modified(image.path) => found = found.merged(more),
            _ => unread.push(path_text(&path)),
        }
    }
    if !unread.is_empty() {
        target.warn(format_args!(
            "the DWARF of objects that are damaged or newer than it was not used: {}",
            some_of(&unread)
        ));
    }
    found
}

/// The DWARF of an object, or of these members of an archive.
fn read_mapped_file(path: &Path, members: &HashSet<&[u8]>, target: &mut Target) -> Result<Subprograms> {
    let input = Input::open(path)?;
    if members.is_empty() {
        return dwarf::read(&Binary::parse(path, input.bytes())?, target);
    }
    let archive = ArchiveFile::parse(input.bytes()).map_err(damaged("archive"))?;
    archive.members().try_fold(Subprograms::default(), |found, member| {
        let member = member.map_err(damaged("archive"))?;
        if !members.contains(member.name()) {
            return Ok::<_, Error>(found);
        }
        let bytes = member.data(input.bytes()).map_err(damaged("archive"))?;
        Ok(found.merged(dwarf::read(&Binary::parse(path, bytes)?, target)?))
    })
}
