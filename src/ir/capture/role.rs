//! Classifies the functions of a trained build as product, test or third-party code.
//!
//! A test suite compiles its own copies of the product's functions. The porter adds their counts to the product's, and the
//! verdict ignores test code that the release does not contain. No counts are removed, so a misclassified function still gets its own.

use bstr::ByteSlice;

use super::{Function, Origin, Role, Scope, SourceKind, Unit};
use crate::symbol::{CodegenUnit, PgoName, digest};

/// A file or directory name that contains one of these words belongs to tests, benchmarks or their frameworks.
const TEST_WORDS: [&str; 14] = [
    "test",
    "tests",
    "testing",
    "testsuite",
    "unittest",
    "unittests",
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "examples",
    "googletest",
    "catch2",
    "doctest",
];
/// Parts of the paths of Rust's library and of the crates that Cargo downloads or vendors.
const RUST_DEPENDENCY_DIRECTORIES: [&str; 5] =
    ["/rustc/", "/lib/rustlib/", "/registry/src/", "/git/checkouts/", "/vendor/"];
/// Extensions of C-family files that are compiled, and not included.
const TRANSLATION_UNIT_EXTENSIONS: [&str; 7] = ["c", "cc", "cpp", "cxx", "c++", "m", "mm"];

impl Role {
    /// Returns the role of a function that two units define.
    pub(super) fn merge(&self, other: &Self) -> Self {
        let is_test_only = self.is_test_only && other.is_test_only;
        Self {
            source_kind: self.source_kind,
            is_test_only,
            executable_id: self.executable_id.filter(|_| self.executable_id == other.executable_id),
            project_frames: if is_test_only { self.project_frames.clone() } else { Vec::new() },
        }
    }
}

impl Scope {
    /// Returns true if the function is defined in a C-family file that is not a header.
    pub fn is_in_translation_unit(&self) -> bool {
        self.file_name().rsplit_once_str(".").is_some_and(|(_, extension)| {
            TRANSLATION_UNIT_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known.as_bytes()))
        })
    }
}

fn is_absolute(path: &[u8]) -> bool {
    matches!(path, [b'/' | b'\\', ..] | [_, b':', ..])
}

fn is_in_rust_dependency(path: &[u8]) -> bool {
    let path = path.replace("\\", "/");
    RUST_DEPENDENCY_DIRECTORIES.iter().any(|directory| path.contains_str(directory))
}

/// Returns the path of the source file `name`, with its `directory` if only that shows that it belongs to a Rust dependency.
pub(super) fn join_dependency_directory(directory: &[u8], name: Box<[u8]>) -> Box<[u8]> {
    match name.ends_with(b".rs") && !is_absolute(&name) && is_in_rust_dependency(directory) {
        true => [directory, b"/", &name].concat().into(),
        false => name,
    }
}

/// `path` is as debug info has it: the compiler makes paths relative if they are near its working directory.
fn classify_path(path: &[u8]) -> SourceKind {
    let is_absolute = is_absolute(path);
    let is_separator = |byte: &u8| matches!(byte, b'/' | b'\\');
    // The upper directories of an absolute path describe the machine, not the project.
    let mut components = path.rsplit(is_separator).take(if is_absolute { 2 } else { usize::MAX });
    let is_test_word = |word: &[u8]| {
        TEST_WORDS.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
            || word.ends_with(b"Test")
            || word.ends_with(b"Tests")
    };
    match components.any(|component| component.split(|byte| !byte.is_ascii_alphanumeric()).any(is_test_word))
    {
        true => SourceKind::Test,
        false
            if is_absolute
                && (is_in_rust_dependency(path)
                    || path.split(is_separator).any(|name| name == b"include")) =>
        {
            SourceKind::External
        }
        false => SourceKind::Project,
    }
}

impl Unit {
    /// Sets the role of each function. Linking removes the directories that this needs.
    pub(super) fn assign_roles(&mut self, origin: Option<&Origin>) {
        let has_option = |option: &str| origin.is_some_and(|origin| origin.options.contains(option));
        let kinds = Vec::from_iter(self.scopes.iter().map(|scope| classify_path(&scope.file)));
        let is_in_test_source = |function: &Function| {
            let scope_index = function.frames[0].scope as usize;
            kinds[scope_index] == SourceKind::Test && self.scopes[scope_index].is_in_translation_unit()
        };
        let is_test_only =
            has_option("--test") || has_option("--cfg=test") || self.functions.iter().any(is_in_test_source);
        let mut codegen_units =
            self.functions.iter().filter_map(|it| CodegenUnit::parse(PgoName::split(&it.name).file?));
        let executable_id = (has_option("--crate-type=bin").then(|| codegen_units.next()).flatten())
            .map(|unit| digest((unit.crate_name, unit.crate_hash)) as u32);
        for function in &mut self.functions {
            let get_kind = |frame_index: u32| kinds[function.frames[frame_index as usize].scope as usize];
            let project_frames = (1..function.frames.len() as u32)
                .filter(|&frame_index| is_test_only && get_kind(frame_index) == SourceKind::Project)
                .collect();
            function.role = Role { source_kind: get_kind(0), is_test_only, executable_id, project_frames };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_classified_by_complete_words() {
        for (path, expected) in [
            ("src/lib.rs", SourceKind::Project),
            ("/src/app/parser.c", SourceKind::Project),
            ("src/latest/attestation.c", SourceKind::Project),
            ("tests/unit/parser.c", SourceKind::Test),
            ("src\\ParserTest.cpp", SourceKind::Test),
            ("crates/test-support/src/lib.rs", SourceKind::Test),
            ("/work/app/tests/parser.c", SourceKind::Test),
            ("/home/test/.cargo/registry/src/memchr/src/lib.rs", SourceKind::External),
            ("C:\\sdk\\include\\vector", SourceKind::External),
        ] {
            assert_eq!(classify_path(path.as_bytes()), expected, "{path}");
        }
    }
}
