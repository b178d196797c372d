//! What debug info and linker maps add to a binary's symbols: functions that were stripped or only inlined,
//! and the source files of local ones.

mod described;
mod dwarf;
mod dwarf_files;
mod given;
mod map;
mod pdb;
mod pdb_checksums;
mod pdb_compilation;
mod pdb_declarations;
mod pdb_files;
mod pdb_functions;
mod pdb_ids;
mod pdb_modules;
mod pdb_sources;
mod pdb_types;
mod search;
mod source_file;
mod subprograms;

use described::Described;
pub use dwarf_files::dsym_files;
pub use given::GivenFiles;
pub use pdb_files::{pdb_alone, pdb_units};
use search::Search;
pub use search::Wanted;
use source_file::{SourceFile, base_name, recorded_path};

use super::parsed::Binary;
use super::symbols::Symbols;
use super::{Container, Target};
use crate::base::error::Result;

/// Finds the debug files of `binary`, and adds their symbol tables to `symbols`.
pub fn read(
    binary: &Binary<'_>,
    given: &GivenFiles,
    wanted: Wanted,
    symbols: &mut Symbols<'_>,
    target: &mut Target,
) -> Result<Described> {
    let mut search = Search { binary, given, wanted, symbols, target };
    let dwarf = dwarf_files::read(&mut search)?;
    let has_pdb_or_map = binary.container == Container::Coff && binary.is_image();
    let undecorated = if has_pdb_or_map { pdb_files::read(&mut search)? } else { None };
    Ok(Described { dwarf, undecorated: undecorated.map(|found| found.register_paths(target)) })
}
