//! A digest of a file's machine code, which stripping, signing and setting a library path leave as it is.

use std::path::Path;

use bstr::ByteSlice;
use object::read::archive::ArchiveFile;
use object::{
    Architecture, BinaryFormat, ComdatKind, Object, ObjectComdat, ObjectSection, ObjectSymbol, SectionKind,
    SymbolKind,
};
use xxhash_rust::xxh3::Xxh3;

use super::universal;
use crate::base::io::Input;

/// Where the code cannot be told from the rest, as in bitcode, every byte counts.
pub fn code_digest(bytes: &[u8]) -> u64 {
    let mut digest = Xxh3::new();
    for slice in list_slices(bytes) {
        for object in members(slice).unwrap_or_else(|| vec![slice]) {
            code(object).unwrap_or_else(|| vec![object]).into_iter().for_each(|part| digest.update(part));
        }
    }
    digest.digest()
}

/// Calls `visit` with each object or image in `file`: the members of an archive, thin ones included, the slices of a
/// universal binary, or else the file itself. A member comes with its name.
pub fn visit_members(file: &Input, mut visit: impl FnMut(Option<&Path>, &[u8])) {
    for slice in list_slices(file.bytes()) {
        let Ok(archive) = ArchiveFile::parse(slice) else {
            visit(None, slice);
            continue;
        };
        for member in archive.members().map_while(Result::ok) {
            let name = member.name().to_path_lossy();
            let external_path = file.path().with_file_name("").join(&name);
            if !member.is_thin() {
                visit(Some(&name), member.data(slice).unwrap_or_default());
            } else if let Some(Ok(external)) = external_path.is_file().then(|| Input::open(&external_path)) {
                visit(Some(&name), external.bytes());
            }
        }
    }
}

/// Returns the digest of one object or image, and whether it is an image. Without machine code, every byte counts.
pub fn digest_member(bytes: &[u8]) -> (u64, bool) {
    let mut digest = Xxh3::new();
    let parts = code(bytes).filter(|parts| !parts.is_empty());
    parts.unwrap_or_else(|| vec![bytes]).into_iter().for_each(|part| digest.update(part));
    (digest.digest(), object::File::parse(bytes).is_ok_and(|it| it.kind() != object::ObjectKind::Relocatable))
}

/// Returns the format and the architecture of an object or image.
pub fn get_machine(bytes: &[u8]) -> Option<(BinaryFormat, Architecture)> {
    let file = object::File::parse(bytes).ok()?;
    Some((
        if file.format() == BinaryFormat::Pe { BinaryFormat::Coff } else { file.format() },
        file.architecture(),
    ))
}

/// Returns the global functions of an object or image that a program may define only once.
pub fn list_unique_functions(bytes: &[u8]) -> Vec<Vec<u8>> {
    let Ok(file) = object::File::parse(bytes) else { return Vec::new() };
    let inline = foldhash::HashSet::from_iter(
        file.comdats().filter(|it| it.kind() == ComdatKind::Any).map(|it| it.symbol()),
    );
    let symbols = file
        .symbols()
        .filter(|it| it.is_definition() && it.is_global() && !it.is_weak() && it.kind() == SymbolKind::Text);
    let prefix: &[u8] = if file.format() == BinaryFormat::MachO { b"_" } else { b"" };
    symbols
        .filter(|it| !inline.contains(&it.index()))
        .filter_map(|it| Some(it.name_bytes().ok()?.trim_prefix(prefix).into()))
        .collect()
}

/// Returns the slices of a universal binary, or else `bytes`.
fn list_slices(bytes: &[u8]) -> Vec<&[u8]> {
    universal::slices(bytes, None).map_or_else(|_| vec![bytes], |all| all.iter().map(|it| it.bytes).collect())
}

fn members(bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let archive = ArchiveFile::parse(bytes).ok().filter(|archive| !archive.is_thin())?;
    archive.members().map(|member| member.ok()?.data(bytes).ok()).collect()
}

/// The names count too: a profile may change nothing but the section that a function is in.
fn code(bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let (file, mut parts) = (object::File::parse(bytes).ok()?, Vec::new());
    for section in file.sections().filter(|it| it.kind() == SectionKind::Text && it.size() > 0) {
        // Stripping a PE image may cut a long name short.
        let is_image = file.kind() != object::ObjectKind::Relocatable;
        parts.extend([if is_image { &[] } else { section.name_bytes().ok()? }, section.data().ok()?]);
    }
    Some(parts)
}
