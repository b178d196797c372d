//! The counts of calls that a compiler with a profile leaves in an object, for the linker to order code by.

use foldhash::HashMap;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolIndex, SymbolKind};

use crate::base::error::Result;
use crate::base::io::Cursor;
use crate::binary::parsed::{Binary, damaged};
use crate::binary::symbols::CodeSymbol;
use crate::binary::unit::CountedCall;
use crate::binary::{Container, Naming, TargetFunction};

const FIELD: &str = "the call graph";

pub fn read(binary: &Binary<'_>, code: &[CodeSymbol<'_>]) -> Result<Vec<CountedCall>> {
    let file = &binary.file;
    let section =
        [".llvm.call-graph-profile", "__cg_profile"].into_iter().find_map(|it| file.section_by_name(it));
    let Some(section) = section else { return Ok(Vec::new()) };
    let by_place: HashMap<_, _> = code.iter().map(|symbol| (symbol.place, symbol)).collect();
    let function = |index: Option<SymbolIndex>| {
        let symbol = file.symbol_by_index(index?).ok()?;
        match symbol.section_index() {
            Some(section) if symbol.kind() != SymbolKind::Section => {
                by_place.get(&(section.0, symbol.address())).map(|symbol| symbol.function())
            }
            Some(_) => None,
            None => Some(TargetFunction::named(
                None,
                binary.decoration().origin(symbol.name_bytes().ok()?)?.symbol,
                Naming::Exact,
            )),
        }
    };
    // ELF names the two ends by relocations.
    let mut relocated = section.relocations().map(|(_, relocation)| match relocation.target() {
        RelocationTarget::Symbol(index) => Some(index),
        _ => None,
    });
    let mut bytes = Cursor::new(section.data().map_err(damaged("call graph"))?, !file.is_little_endian());
    let mut calls = Vec::new();
    while !bytes.rest().is_empty() {
        let mut end = || match binary.container {
            Container::Elf => Ok(relocated.next().flatten()),
            _ => bytes.u32(FIELD).map(|index| Some(SymbolIndex(index as usize))),
        };
        let (caller, callee) = (function(end()?).map(|it| it.name_hash), function(end()?));
        calls.push(CountedCall { caller, callee, count: bytes.u64(FIELD)? });
    }
    Ok(calls)
}
