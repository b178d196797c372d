//! A target and its functions.

use std::path::{Path, PathBuf};

use rayon::slice::ParallelSliceMut;

use crate::base::text::path_text;
use crate::ir::capture::Capture;
use crate::profile::Flags;
use crate::symbol::{CfgHash, NameHash, PgoName, Platform};

/// Where the knowledge of a target's functions comes from, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    Exports,
    Symbols,
    DebugInfo,
    Instrumented,
    Capture,
    Profile,
    Receipts,
}

impl Evidence {
    /// Whether it lists every function that the build asks for, each with its CFG hash.
    pub fn is_complete(self) -> bool {
        self >= Self::Instrumented
    }
}

/// The file format of a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Elf,
    Coff,
    MachO,
    Capture,
    Profile,
    Receipts,
}

/// How much of a function's PGO name the target shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    /// The whole PGO name, exactly as the compiler will ask for it.
    Exact,
    /// A local function, with the path that debug info gives its file. That is the command line's path,
    /// though perhaps less a leading `./` or with other separators.
    Located,
    /// The symbol is exact, but the function is or may be local, and its file prefix is absent or only
    /// approximate (a base name, or a path that debug info may have rewritten).
    SymbolOnly,
    /// An MSVC symbol that was built from the types in a PDB, perhaps after `file;`. Neither the presence nor the
    /// absence of that prefix shows the function's linkage.
    Reconstructed,
    /// An undecorated name as a PDB has it, such as `Luau::Parser::parse`, perhaps after `file;`.
    Readable,
}

/// The path of a translation unit, as debug info records it.
#[derive(Clone, Debug)]
pub struct SourcePath {
    pub path: Box<[u8]>,
    pub certainty: PathCertainty,
}

/// How surely a recorded path is the prefix of the unit's local functions, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PathCertainty {
    /// An option may have rewritten it.
    Unverified,
    /// It is the command line's path, though perhaps less a leading `./` or with another last separator.
    Verified,
    /// The name of an anonymous namespace holds its hash.
    Exact,
}

/// What the compiler compares with a record once the name is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    pub cfg_hash: CfgHash,
    pub counters: u32,
    /// Indexed by `ValueKind`.
    pub value_sites: [u16; 3],
}

/// A function that the build has. One name may occur with several shapes.
#[derive(Clone, Debug)]
pub struct TargetFunction {
    pub name: Box<[u8]>,
    pub name_hash: NameHash,
    pub naming: Naming,
    pub shape: Option<Shape>,
}

impl TargetFunction {
    /// A function that a symbol table or debug info names, so without a shape.
    pub(super) fn named(file: Option<&[u8]>, symbol: &[u8], naming: Naming) -> Self {
        let name = PgoName { file, separator: b';', symbol }.join();
        Self { name_hash: NameHash::of(&name), name: name.into(), naming, shape: None }
    }
}

/// The functions of one image, object, archive, capture or profile, or those that a build has compiled.
#[derive(Debug)]
pub struct Target {
    pub path: PathBuf,
    /// Which slice of a universal Mach-O this is.
    pub slice: Option<&'static str>,
    pub container: Container,
    /// Whether it is one object file, and so as a rule only a part of a program.
    pub is_object: bool,
    pub evidence: Evidence,
    pub platform: Platform,
    /// The instrumentation that the build used, where the target shows it.
    pub flags: Option<Flags>,
    /// The raw profile version of its instrumentation, which dates its compiler.
    pub raw_version: Option<u32>,
    /// Without repeats, in an order that depends on the input alone.
    pub functions: Vec<TargetFunction>,
    /// What an instrumented binary defines without a record: code that was built without instrumentation.
    /// A profile's record for one of these is not missing, though its CFG hash cannot be compared.
    pub uninstrumented: Vec<TargetFunction>,
    /// The translation units that its PDB lists.
    pub source_paths: Vec<SourcePath>,
    /// The names of its vtables, as far as it shows them.
    pub vtables: Vec<Box<[u8]>>,
    /// For a capture, whose functions have the same indices as `functions`.
    pub capture: Option<Capture>,
    /// Further files that were read for it: a PDB, a debug file, a linker map.
    pub companions: Vec<PathBuf>,
    /// Each is a whole sentence that names its file.
    pub warnings: Vec<String>,
    /// The raw profile versions that its instrumented objects write, each with the object's name.
    /// Empty for an image, which has been linked with its own runtime already.
    pub(super) raw_versions: Vec<(u32, String)>,
}

impl Target {
    pub fn new(path: &Path, container: Container, evidence: Evidence, platform: Platform) -> Self {
        Self {
            path: path.to_owned(),
            slice: None,
            is_object: false,
            container,
            evidence,
            platform,
            flags: None,
            raw_version: None,
            functions: Vec::new(),
            uninstrumented: Vec::new(),
            source_paths: Vec::new(),
            vtables: Vec::new(),
            capture: None,
            companions: Vec::new(),
            warnings: Vec::new(),
            raw_versions: Vec::new(),
        }
    }

    pub(super) fn warn(&mut self, about_it: impl std::fmt::Display) {
        self.warnings.push(format!("{}: {about_it}", path_text(&self.path)));
    }

    /// Whether it is a plain object without functions, which would only weaken a union.
    pub(super) fn says_nothing(&self) -> bool {
        self.functions.is_empty() && self.evidence == Evidence::Symbols
    }

    /// Drops repeats, of which the most exactly named stays.
    pub(super) fn tidied(mut self) -> Self {
        for functions in [&mut self.functions, &mut self.uninstrumented] {
            functions
                .par_sort_unstable_by_key(|function| (function.name_hash, function.shape, function.naming));
            functions.dedup_by_key(|function| (function.name_hash, function.shape));
        }
        self.vtables.par_sort_unstable();
        self.vtables.dedup();
        self
    }
}
