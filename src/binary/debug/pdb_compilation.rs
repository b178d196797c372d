//! What a PDB's module records of how it was compiled: language, source path, ABI and compiler.

use std::sync::Arc;

use foldhash::HashSet;
use memchr::memmem;
use pdb2::{CompileFlagsSymbol, SourceLanguage};
use xxhash_rust::xxh3::xxh3_64;
use xxhash_rust::xxh64::xxh64;

use super::SourceFile;
use super::pdb_declarations::{ANONYMOUS_PREFIX, AnonymousNamespace};
use super::pdb_sources::ListedSource;
use crate::binary::{Naming, PathCertainty, SourcePath};
use crate::symbol::Abi;
use crate::symbol::cxx::declaration::AnonymousNamespaceStyle;

/// With one of these options, the path in debug info is not the one in the names of local functions.
const PATH_OPTIONS: [&str; 3] = ["-fdebug-prefix-map=", "-static-func-", "-funique-internal-linkage-names"];

/// The strings of an `LF_BUILDINFO` record. Each is empty if it was not recorded.
#[derive(Clone, Copy, Debug, Default)]
pub struct BuildInfo<'t> {
    pub working_directory: &'t [u8],
    pub source: &'t [u8],
    /// clang quotes each argument. LTO records none.
    pub command_line: &'t [u8],
}

#[derive(Debug)]
pub struct Compilation {
    pub language: Option<SourceLanguage>,
    /// The ABI of the target triple, if the command line has one.
    pub abi: Option<Abi>,
    pub source: Option<SourcePath>,
    /// `None` unless the compiler is clang.
    pub anonymous_namespace: Option<AnonymousNamespace>,
    /// Whether the compiler adds a hash of the path to the symbol of a local function.
    pub has_unique_local_names: bool,
    /// The source file, and the headers that contribute code.
    pub listed_sources: Vec<Arc<ListedSource>>,
}

impl Compilation {
    /// `anonymous_namespaces` holds the decorated names of those that declare types anywhere in the PDB.
    pub fn new(
        compiler: Option<&CompileFlagsSymbol<'_>>,
        info: BuildInfo<'_>,
        anonymous_namespaces: &HashSet<&[u8]>,
    ) -> Self {
        let has_option = |option: &str| memmem::find(info.command_line, option.as_bytes()).is_some();
        let triple = info.command_line.split(|&byte| b"\" ".contains(&byte)).filter(|it| !it.is_empty());
        let triple = triple.skip_while(|&argument| argument != b"-triple").nth(1);
        let is_clang =
            |it: &&CompileFlagsSymbol<'_>| memmem::find(it.version_string.as_bytes(), b"clang").is_some();
        let clang_version = compiler.filter(is_clang).map(|compiler| compiler.frontend_version.major);

        let file = SourceFile::of_unit(info.source, info.working_directory);
        let source = file.prefix.filter(|path| !path.is_empty()).map(|path| {
            let spellings = list_spellings(path);
            let is_confirmed = |spelling: &&Vec<u8>| {
                clang_version.is_some_and(|version| {
                    anonymous_namespaces.contains(name_anonymous_namespace(spelling, version).as_bytes())
                })
            };
            let confirmed = spellings.iter().find(is_confirmed);
            let certainty = match confirmed {
                _ if PATH_OPTIONS.into_iter().any(has_option) => PathCertainty::Unverified,
                Some(_) => PathCertainty::Exact,
                None if triple.is_some() || file.naming == Naming::Located => PathCertainty::Verified,
                None => PathCertainty::Unverified,
            };
            SourcePath { path: confirmed.unwrap_or(&spellings[0])[..].into(), certainty }
        });
        let anonymous_namespace = clang_version.map(|version| AnonymousNamespace {
            style: match version {
                ..23 => AnonymousNamespaceStyle::Repeated,
                _ => AnonymousNamespaceStyle::BackReferenced,
            },
            name: (source.as_ref().filter(|source| source.certainty >= PathCertainty::Verified))
                .map(|source| name_anonymous_namespace(&source.path, version)),
        });
        Self {
            language: compiler.map(|compiler| compiler.language),
            abi: triple.map(|it| if memmem::find(it, b"-msvc").is_some() { Abi::Msvc } else { Abi::Itanium }),
            source,
            anonymous_namespace,
            listed_sources: Vec::new(),
            has_unique_local_names: has_option("-funique-internal-linkage-names"),
        }
    }

    pub fn is_c(&self) -> bool {
        self.language == Some(SourceLanguage::C)
    }

    pub fn get_source_file(&self) -> SourceFile<'_> {
        self.source.as_ref().map_or(SourceFile::NOT_KNOWN, |source| SourceFile {
            prefix: Some(&source.path),
            naming: if source.certainty >= PathCertainty::Verified {
                Naming::Located
            } else {
                Naming::SymbolOnly
            },
        })
    }
}

/// The paths on a command line for which debug info records `path`, the most probable first.
/// clang drops a leading `./`, and on Windows it writes the last separator as a backslash.
fn list_spellings(path: &[u8]) -> Vec<Vec<u8>> {
    let mut spellings = vec![path.to_vec()];
    if let Some(last) = memchr::memrchr2(b'/', b'\\', path).filter(|&last| path[last] == b'\\') {
        let has_only_slashes = path[..last].contains(&b'/') && !path[..last].contains(&b'\\');
        spellings.insert(usize::from(!has_only_slashes), [&path[..last], b"/", &path[last + 1..]].concat());
    }
    let prefixes: [&[u8]; 3] = [b"", b"./", b".\\"];
    prefixes
        .iter()
        .flat_map(|prefix| spellings.iter().map(|spelling| [prefix, &spelling[..]].concat()))
        .collect()
}

fn name_anonymous_namespace(source_path: &[u8], clang_version: u16) -> String {
    let hash = if clang_version < 17 { xxh64(source_path, 0) } else { xxh3_64(source_path) };
    format!("{ANONYMOUS_PREFIX}{:X}", hash as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_separator_follows_the_others() {
        for (recorded, expected) in [
            (r"C:/work/src\a.cpp", "C:/work/src/a.cpp"),
            (r"C:\work\src\a.cpp", r"C:\work\src\a.cpp"),
            (r"src\a.cpp", r"src\a.cpp"),
            ("src/a.cpp", "src/a.cpp"),
        ] {
            assert_eq!(list_spellings(recorded.as_bytes())[0], expected.as_bytes());
        }
    }
}
