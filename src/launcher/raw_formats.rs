//! Finds the instrumented inputs of a link, and rejects a link whose inputs need different profile runtimes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use object::{Object, ObjectKind, ObjectSection, ObjectSymbol};

use super::folder;
use super::process::write_file;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{FileKind, Input};
use crate::base::text::path_text;
use crate::binary::{has_counters, visit_members};
use crate::profile::{Flags, Format, find_raw_version};

/// A sibling of the directory for raw profiles.
const RUNTIME_DIRECTORY: &str = "runtimes";
/// Another sibling, with the name and the LLVM release of the clang that has instrumented bitcode.
const BITCODE_COMPILER_FILE: &str = "bitcode-compiler.json";

/// For each raw format version in a link, a description of one input that has it.
#[derive(Debug, Default)]
pub struct RawFormats(BTreeMap<u32, String>);

impl RawFormats {
    /// Reads the objects and archives among `inputs`. A shared library has its own runtime.
    pub fn read(inputs: &[PathBuf]) -> Self {
        let mut formats = Self::default();
        for file in inputs.iter().filter_map(|path| Input::open(path).ok()) {
            visit_members(&file, |member_name, bytes| {
                if let Some(version) = has_counters(bytes).then(|| read_raw_version(bytes)).flatten() {
                    let is_rust = member_name.unwrap_or(file.path()).to_string_lossy().ends_with(".rcgu.o");
                    let compiler = if is_rust { "rustc" } else { "clang" };
                    formats
                        .0
                        .entry(version)
                        .or_insert_with(|| format!("{}, from {compiler}", path_text(file.path())));
                }
            });
        }
        formats
    }

    /// Adds the code that the linking call compiles itself, with the LLVM release `llvm`.
    pub fn add_compiler(&mut self, name: &str, llvm: u32) {
        if let Some(version) = find_raw_version(llvm) {
            self.0.insert(version, format!("the code that {name} compiles with LLVM {llvm}"));
        }
    }

    /// Bitcode is not parsed, so its compiler leaves a note for the link.
    pub fn save_bitcode_compiler(name: &str, llvm: u32, raw_directory: &Path) -> Result<()> {
        write_file(
            &raw_directory.with_file_name(BITCODE_COMPILER_FILE),
            &serde_json::to_vec(&(name, llvm)).unwrap_or_default(),
        )
    }

    /// Adds the compiler of that note, if any of `inputs` has instrumented bitcode.
    pub fn add_bitcode(&mut self, inputs: &[PathBuf], raw_directory: &Path) {
        let note = std::fs::read(raw_directory.with_file_name(BITCODE_COMPILER_FILE)).unwrap_or_default();
        let Ok((name, llvm)) = serde_json::from_slice::<(String, u32)>(&note) else { return };
        for file in inputs.iter().filter_map(|path| Input::open(path).ok()) {
            visit_members(&file, |_, bytes| {
                let is_bitcode = FileKind::of(bytes, file.path()) == FileKind::Bitcode;
                if is_bitcode && memchr::memmem::find(bytes, b"__llvm_profile_raw_version").is_some() {
                    self.add_compiler(&name, llvm);
                }
            });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Keeps rustc's runtime for the link of a static library, which does not contain it from Rust 1.100 on.
    pub fn save_runtime(&self, runtime_path: &Path, raw_directory: &Path) -> Result<()> {
        let Some(path) = self.get_runtime_path(raw_directory).filter(|path| !path.exists()) else {
            return Ok(());
        };
        folder::create(&path.with_file_name(""))?;
        write_file(&path, Input::open(runtime_path)?.bytes())
    }

    /// Returns the runtime that `save_runtime` has kept for this format.
    pub fn find_runtime(&self, raw_directory: &Path) -> Option<PathBuf> {
        self.get_runtime_path(raw_directory).filter(|path| path.exists())
    }

    fn get_runtime_path(&self, raw_directory: &Path) -> Option<PathBuf> {
        let version = self.0.keys().next()?;
        Some(raw_directory.with_file_name(RUNTIME_DIRECTORY).join(format!("profile-{version}.lib")))
    }

    /// A runtime reads all records by its own layout, so a mixed program would crash.
    pub fn reject_mixed(&self) -> Result<()> {
        if self.0.len() <= 1 {
            return Ok(());
        }
        let describe = |(&version, input): (&u32, &String)| {
            format!("\n  {}: {input}", Format::Raw(version).with_releases())
        };
        let cause = format!(
            "one program cannot hold counters in different formats:{}",
            String::from_iter(self.0.iter().map(describe))
        );
        Err(Error::new(ErrorKind::Incompatible, cause).with_advice(
            "Train with compilers of one format, or build one side as a shared library, such as with `--crate-type cdylib`. \
             `profport use` takes the pack with any compilers.",
        ))
    }
}

fn read_raw_version(object_bytes: &[u8]) -> Option<u32> {
    let file =
        object::File::parse(object_bytes).ok().filter(|file| file.kind() == ObjectKind::Relocatable)?;
    let symbol =
        file.symbols().find(|it| it.name().is_ok_and(|name| name.ends_with("__llvm_profile_raw_version")))?;
    let section = file.section_by_index(symbol.section_index()?).ok()?;
    let bytes = *section.data_range(symbol.address(), 8).ok()??.first_chunk()?;
    let word = if file.is_little_endian() { u64::from_le_bytes(bytes) } else { u64::from_be_bytes(bytes) };
    Some(Flags::split_version(word).0)
}
