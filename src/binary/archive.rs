//! A static library (`.a`, `.lib`, `.rlib`, thin or not) as one target.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use object::Object;
use object::read::archive::{ArchiveFile, ArchiveMember};
use rayon::prelude::*;

use super::debug::GivenFiles;
use super::parsed::{Binary, damaged};
use super::{Evidence, Target};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::limits::ARCHIVE_DEPTH;
use crate::base::io::{FileKind, Input, printable, some_of};
use crate::base::text::path_text;
use crate::profile::{Flags, Instrumentation};

/// What a member turned out to be.
pub enum Member<T> {
    Object(Box<T>),
    Bitcode(String),
    Import,
}

type ReadObject<'r, T> = &'r (dyn Fn(&Binary<'_>) -> Result<T> + Sync);

pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(&object::archive::MAGIC) || bytes.starts_with(&object::archive::THIN_MAGIC)
}

/// The target, or the refusal that says why the archive holds no machine code.
pub fn read(path: &Path, bytes: &[u8]) -> Result<Target> {
    let (mut objects, mut bitcode, mut imports) = (Vec::new(), Vec::new(), false);
    for member in members(path, bytes, &[], &|binary| binary.target(&GivenFiles::default()))? {
        match member {
            Member::Object(object) if object.says_nothing() => {}
            Member::Object(object) => objects.push(*object),
            Member::Bitcode(name) => bitcode.push(name),
            Member::Import => imports = true,
        }
    }
    let Some(mut target) = union(path, objects) else {
        return Err(if !bitcode.is_empty() {
            bitcode_refusal("is an archive of LLVM bitcode (LTO objects)")
        } else if imports {
            Error::new(ErrorKind::WrongKind, "is an import library, which holds no code")
                .with_advice("Give the DLL that it belongs to, with its PDB or instrumented.")
        } else {
            Error::new(ErrorKind::WrongKind, "is an archive without functions")
        });
    };
    if !bitcode.is_empty() {
        target.warn(format_args!(
            "the functions of its LLVM bitcode members (LTO objects) cannot be read: {}. Give the linked image instead",
            some_of(&bitcode)
        ));
    }
    Ok(target)
}

pub fn bitcode_refusal(what: &str) -> Error {
    Error::new(ErrorKind::WrongKind, format!("{what}, without machine code or records to read"))
        .with_advice("Give the linked image, or a capture of the build (`profport capture`).")
}

/// `enclosing` are the archives that lead here, outermost first.
pub fn members<T: Send>(
    path: &Path,
    bytes: &[u8],
    enclosing: &[&Path],
    read_object: ReadObject<'_, T>,
) -> Result<Vec<Member<T>>> {
    ARCHIVE_DEPTH.check(enclosing.len() as u64 + 1)?;
    let archive = ArchiveFile::parse(bytes).map_err(damaged("archive"))?;
    let headers: Vec<_> = archive.members().collect::<Result<_, _>>().map_err(damaged("archive"))?;
    // Collected in order first, so that the same input always gives the same error.
    let read: Vec<_> =
        headers.par_iter().map(|header| member(path, bytes, header, enclosing, read_object)).collect();
    Ok(read.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn member<T: Send>(
    archive: &Path,
    bytes: &[u8],
    header: &ArchiveMember<'_>,
    enclosing: &[&Path],
    read_object: ReadObject<'_, T>,
) -> Result<Vec<Member<T>>> {
    let name = printable(header.name());
    let outside;
    let (path, bytes) = if header.is_thin() {
        let path = archive.with_file_name(&*String::from_utf8_lossy(header.name()));
        if !path.is_file() {
            return Err(Error::new(
                ErrorKind::Io,
                format!("its member {name} is not at {}", path_text(&path)),
            )
            .with_advice("A thin archive only names its members. Keep them where they were built."));
        }
        outside = Input::open(&path)?;
        if is_archive(outside.bytes()) {
            // Archivers flatten these, and one that named itself would never end.
            return Err(Error::malformed(format!("its thin member {name} is another archive")));
        }
        (path, outside.bytes())
    } else {
        (
            PathBuf::from(format!("{}({name})", path_text(archive))),
            header.data(bytes).map_err(damaged("archive"))?,
        )
    };
    let read = || match FileKind::of(bytes, &path) {
        FileKind::Bitcode => Ok(vec![Member::Bitcode(name.to_string())]),
        FileKind::Binary if is_archive(bytes) => {
            members(&path, bytes, &[enclosing, &[archive]].concat(), read_object)
        }
        FileKind::Binary if object::FileKind::parse(bytes) == Ok(object::FileKind::CoffImport) => {
            Ok(vec![Member::Import])
        }
        FileKind::Binary => {
            let binary = Binary::parse(&path, bytes)?;
            // GNU dlltool writes each import as a small object.
            let is_import = binary.file.section_by_name(".idata$5").is_some();
            Ok(vec![if is_import { Member::Import } else { Member::Object(Box::new(read_object(&binary)?)) }])
        }
        _ => Ok(Vec::new()),
    };
    read().map_err(|error| error.in_file(&path))
}

fn union(path: &Path, objects: Vec<Target>) -> Option<Target> {
    let first = objects.first()?;
    let mut union = Target::new(path, first.container, first.evidence, first.platform);
    union.evidence = objects.iter().map(|object| object.evidence).max()?;
    let abis: Vec<_> = objects.iter().filter_map(|object| object.platform.abi).collect();
    union.platform.abi = abis.first().copied().filter(|first| abis.iter().all(|abi| abi == first));
    union.flags = common_flags(&objects, &mut union);
    let mut plain = Vec::new();
    for object in objects {
        if union.evidence == Evidence::Instrumented && object.evidence != Evidence::Instrumented {
            plain.push(path_text(&object.path));
            union.uninstrumented.extend(object.functions);
        } else {
            union.functions.extend(object.functions);
        }
        union.uninstrumented.extend(object.uninstrumented);
        union.vtables.extend(object.vtables);
        union.companions.extend(object.companions);
        union.warnings.extend(object.warnings);
        union.raw_version = union.raw_version.or(object.raw_version);
        union.raw_versions.extend(object.raw_versions);
    }
    if !plain.is_empty() {
        union.warn(format_args!("some of its members are not instrumented: {}", some_of(&plain)));
    }
    Some(union.tidied())
}

fn common_flags(objects: &[Target], union: &mut Target) -> Option<Flags> {
    let flags = || objects.iter().filter_map(|object| object.flags);
    let uses = |kind| flags().any(|flags| flags.instrumentation() == kind);
    if uses(Instrumentation::Ir) && uses(Instrumentation::FrontEnd) {
        union.warn(
            "its members mix -fprofile-generate and -fprofile-instr-generate, which no one profile can serve",
        );
        return None;
    }
    flags().reduce(|all, one| Flags(all.0 | one.0))
}

/// Names the objects that write another raw version than the rest: linked together, they write no usable profile.
pub fn mixed_versions_warning(targets: &[Target]) -> Option<String> {
    let mut objects: BTreeMap<u32, Vec<&str>> = BTreeMap::new();
    for (version, name) in targets.iter().flat_map(|target| &target.raw_versions) {
        objects.entry(*version).or_default().push(name);
    }
    let groups: Vec<String> = objects
        .iter()
        .map(|(version, names)| format!("raw version {version} in {}", some_of(names)))
        .collect();
    (groups.len() > 1).then(|| {
        format!(
            "objects from different LLVM versions are mixed: {}. Linked together they write no usable profile; \
             build them all with one compiler",
            groups.join("; ")
        )
    })
}
