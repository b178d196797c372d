//! One image or object, parsed.

use std::path::Path;

use object::read::macho::MachHeader;
use object::{Architecture, BinaryFormat, File, Object, ObjectKind, ObjectSection, ObjectSymbol};

use super::Container;
use super::linker_names::Decoration;
use crate::base::error::{Error, ErrorKind, Result};

/// A parsed ELF, COFF or Mach-O file.
#[derive(Debug)]
pub struct Binary<'a> {
    pub path: &'a Path,
    pub bytes: &'a [u8],
    pub file: File<'a>,
    pub container: Container,
}

impl<'a> Binary<'a> {
    pub fn parse(path: &'a Path, bytes: &'a [u8]) -> Result<Self> {
        let file = File::parse(bytes).map_err(damaged("binary"))?;
        let container = match file.format() {
            _ if file.kind() == ObjectKind::Core => {
                return Err(Error::new(ErrorKind::WrongKind, "is a core dump")
                    .with_advice("Give the program itself."));
            }
            BinaryFormat::Elf => Container::Elf,
            BinaryFormat::Coff | BinaryFormat::Pe => Container::Coff,
            BinaryFormat::MachO => Container::MachO,
            other => {
                return Err(Error::new(ErrorKind::Unsupported, format!("is a binary in {other:?} format"))
                    .with_advice(
                        "ELF, PE/COFF and Mach-O can be read. For any other, give a capture of the build.",
                    ));
            }
        };
        let binary = Self { path, bytes, file, container };
        let end = binary
            .file
            .sections()
            .filter_map(|section| section.file_range())
            .map(|(at, size)| at.saturating_add(size))
            .max();
        match end {
            Some(end) if end > bytes.len() as u64 && !binary.holds_only_debug_info() => {
                Err(Error::malformed(format!(
                    "truncated or damaged binary: its sections need {end} bytes, and it has {}",
                    bytes.len()
                )))
            }
            _ => Ok(binary),
        }
    }

    pub fn is_image(&self) -> bool {
        self.file.kind() != ObjectKind::Relocatable
    }

    /// Whether this is the inside of a dSYM, or what `objcopy --only-keep-debug` writes.
    pub fn holds_only_debug_info(&self) -> bool {
        match &self.file {
            File::MachO32(file) => file.macho_header().filetype(file.endian()) == object::macho::MH_DSYM,
            File::MachO64(file) => file.macho_header().filetype(file.endian()) == object::macho::MH_DSYM,
            file => file.section_by_name(".text").is_some_and(|text| {
                text.size() > 0 && text.file_range().is_none_or(|(_, stored)| stored == 0)
            }),
        }
    }

    pub fn decoration(&self) -> Decoration {
        match self.container {
            Container::MachO => Decoration::MachO,
            Container::Coff if self.file.architecture() == Architecture::I386 => Decoration::CoffI386,
            Container::Coff => Decoration::Coff,
            _ => Decoration::Elf,
        }
    }

    pub fn pointer_bytes(&self) -> u8 {
        let by_class = if self.file.is_64() { 8 } else { 4 };
        self.file.architecture().address_size().map_or(by_class, |size| size.bytes())
    }

    /// The 64-bit constant that a symbol names.
    pub fn word_at(&self, symbol: &object::Symbol<'a, '_>) -> Option<u64> {
        let section = self.file.section_by_index(symbol.section_index()?).ok()?;
        let word = *section.data_range(symbol.address(), 8).ok()??.first_chunk()?;
        Some(if self.file.is_little_endian() { u64::from_le_bytes(word) } else { u64::from_be_bytes(word) })
    }
}

/// Turns a parsing crate's complaint into an error that says which part of the file it is about.
pub fn damaged<E: std::fmt::Display>(part: &'static str) -> impl Fn(E) -> Error {
    move |error| Error::malformed(format!("truncated or damaged {part}: {error}"))
}
