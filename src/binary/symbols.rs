//! The functions and vtables that a binary's symbol table and exports name.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashSet;
use object::{
    BinaryFormat, ExportTarget, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope,
};

use super::linker_names::{Decoration, Derivation, SymbolOwner, has_argument_size};
use super::parsed::{Binary, damaged};
use super::{Evidence, Naming, TargetFunction};
use crate::base::error::Result;

/// A function as a symbol shows it.
#[derive(Clone, Debug)]
pub struct CodeSymbol<'a> {
    /// Without what the platform and the linker added.
    pub name: Cow<'a, [u8]>,
    /// `Exact` unless the function is or may be local.
    pub naming: Naming,
    /// Its source file, or the base name of that, where known.
    pub file: Option<Cow<'a, [u8]>>,
    /// Section and address, which aliases share.
    pub place: (usize, u64),
    relation: Derivation,
}

impl<'a> CodeSymbol<'a> {
    fn new(origin: SymbolOwner<'a>, is_local: bool, place: (usize, u64)) -> Self {
        let SymbolOwner { symbol, relation } = origin;
        let naming =
            if is_local || relation != Derivation::Itself { Naming::SymbolOnly } else { Naming::Exact };
        Self { name: symbol.into(), naming, file: None, place, relation }
    }

    fn into_owned<'b>(self) -> CodeSymbol<'b> {
        let Self { name, naming, file, place, relation } = self;
        let owned = |bytes: Cow<'_, [u8]>| bytes.into_owned().into();
        CodeSymbol { name: owned(name), naming, file: file.map(owned), place, relation }
    }

    pub fn may_be_local(&self) -> bool {
        self.naming != Naming::Exact
    }

    pub fn function(&self) -> TargetFunction {
        TargetFunction::named(self.file.as_deref().filter(|_| self.may_be_local()), &self.name, self.naming)
    }
}

/// A symbol as a PDB or linker map has it.
#[derive(Clone, Copy, Debug)]
pub struct Listed<'a> {
    pub name: &'a [u8],
    pub is_code: bool,
    pub is_local: bool,
    /// Section and offset.
    pub place: (usize, u64),
}

/// What a binary's symbols say.
#[derive(Debug)]
pub struct Symbols<'a> {
    pub evidence: Evidence,
    pub code: Vec<CodeSymbol<'a>>,
    pub vtables: Vec<Box<[u8]>>,
    /// The raw version and flags that instrumented code declares.
    pub version_word: Option<u64>,
}

impl<'a> Symbols<'a> {
    pub fn none(evidence: Evidence) -> Self {
        Self { evidence, code: Vec::new(), vtables: Vec::new(), version_word: None }
    }

    /// The symbols that a PDB or linker map lists, less the stubs of imported functions.
    pub fn listed(listed: &[Listed<'_>], decoration: Decoration) -> Self {
        let imported: HashSet<&[u8]> =
            listed.iter().filter_map(|symbol| symbol.name.strip_prefix(b"__imp_")).collect();
        let mut symbols = Self::none(Evidence::Symbols);
        for symbol in listed.iter().filter(|symbol| !imported.contains(symbol.name)) {
            match decoration.origin(symbol.name) {
                Some(origin) if is_vtable(origin.symbol) => symbols.vtables.push(origin.symbol.into()),
                Some(origin) if symbol.is_code => {
                    symbols.code.push(CodeSymbol::new(origin, symbol.is_local, symbol.place).into_owned())
                }
                _ => {}
            }
        }
        symbols.drop_derived();
        symbols
    }

    /// Adds what another file says of the same image.
    pub fn absorb(&mut self, other: Symbols<'_>) {
        self.evidence = self.evidence.max(other.evidence);
        self.vtables.extend(other.vtables);
        self.code.extend(other.code.into_iter().map(CodeSymbol::into_owned));
    }

    pub fn read(binary: &Binary<'a>) -> Result<Self> {
        let evidence = if binary.is_image() { Evidence::Exports } else { Evidence::Symbols };
        let mut symbols = Self::none(evidence);
        symbols.read_table(binary)?;
        // Elsewhere a symbol table includes the exports.
        if symbols.evidence == Evidence::Exports || binary.file.format() == BinaryFormat::Pe {
            symbols.read_exports(binary)?;
        }
        symbols.drop_derived();
        Ok(symbols)
    }

    /// Drops the fragments and clones of global functions, which would pass for local ones of the same name.
    fn drop_derived(&mut self) {
        let is_derived = |symbol: &CodeSymbol<'_>| symbol.relation == Derivation::Derived;
        let mut orphans: HashSet<Cow<'a, [u8]>> =
            self.code.iter().filter(|symbol| is_derived(symbol)).map(|symbol| symbol.name.clone()).collect();
        for global in self.code.iter().filter(|symbol| !symbol.may_be_local()) {
            orphans.remove(&global.name);
        }
        self.code.retain(|symbol| !is_derived(symbol) || orphans.contains(&symbol.name));
    }

    fn read_table(&mut self, binary: &Binary<'a>) -> Result<()> {
        let decoration = binary.decoration();
        let is_elf = decoration == Decoration::Elf;
        let mut source_file = None;
        let mut imported = HashSet::default();
        for symbol in binary.file.symbols() {
            let name = symbol.name_bytes().map_err(damaged("symbol table"))?;
            match (symbol.kind(), symbol.section_index()) {
                (SymbolKind::File, _) => source_file = Some(name).filter(|name| is_source_name(name)),
                (_, None) => {}
                (SymbolKind::Text, Some(section)) => {
                    let Some(origin) = decoration.origin(name) else { continue };
                    if symbol.scope() != SymbolScope::Dynamic {
                        self.evidence = Evidence::Symbols;
                    }
                    let is_local = symbol.is_local() && !was_hidden(&symbol);
                    self.code.push(CodeSymbol {
                        file: source_file.filter(|_| is_elf && symbol.is_local()).map(Cow::from),
                        ..CodeSymbol::new(origin, is_local, (section.0, symbol.address()))
                    });
                }
                _ => match decoration.undo(name) {
                    b"__llvm_profile_raw_version" => self.version_word = binary.word_at(&symbol),
                    name if is_vtable(name) => self.vtables.push(name.into()),
                    _ => imported.extend(name.strip_prefix(b"__imp_").map(|name| decoration.undo(name))),
                },
            }
        }
        if binary.file.format() == BinaryFormat::Coff {
            // Its one file symbol may come last.
            self.code.iter_mut().for_each(|symbol| symbol.file = source_file.map(Cow::from));
        }
        // A jump stub bears the name of the function that another DLL defines.
        self.code.retain(|symbol| !imported.contains(&*symbol.name));
        Ok(())
    }

    fn read_exports(&mut self, binary: &Binary<'a>) -> Result<()> {
        let code_sections: Vec<(usize, Range<u64>)> = (binary.file.sections())
            // On big-endian PowerPC64 a function's address is that of its descriptor.
            .filter(|section| section.kind() == SectionKind::Text || section.name() == Ok(".opd"))
            .map(|section| {
                (section.index().0, section.address()..section.address().saturating_add(section.size()))
            })
            .collect();
        for export in binary.file.exports().map_err(damaged("export table"))? {
            let export = export.map_err(damaged("export table"))?;
            let (ExportTarget::Address { address }, Some(name)) =
                (export.target(), export.name().into_name())
            else {
                continue;
            };
            let Some(name) = exported_function_name(binary.decoration(), name) else { continue };
            match code_sections.iter().find(|(_, range)| range.contains(&address)) {
                _ if is_vtable(&name) => self.vtables.push(name.into()),
                Some(&(section, _)) => self.code.push(CodeSymbol {
                    name: name.into(),
                    naming: Naming::Exact,
                    file: None,
                    place: (section, address),
                    relation: Derivation::Itself,
                }),
                None => {}
            }
        }
        Ok(())
    }
}

/// An i386 export table has already lost the underscore, and MinGW's linkers drop that of stdcall names too.
fn exported_function_name(decoration: Decoration, name: &[u8]) -> Option<Vec<u8>> {
    if decoration != Decoration::CoffI386 {
        return decoration.origin(name).map(|origin| origin.symbol.to_vec());
    }
    let is_stdcall = has_argument_size(name) && memchr::memchr_iter(b'@', name).count() == 1;
    let lost_underscore = is_stdcall && (!name.starts_with(b"_") || name.starts_with(b"_Z"));
    Some(if lost_underscore { [b"_", name].concat() } else { name.to_vec() })
}

fn is_vtable(symbol: &[u8]) -> bool {
    symbol.starts_with(b"_ZTV") || symbol.starts_with(b"??_7")
}

/// Linkers also name the objects that they made themselves, such as `ld-temp.o`.
fn is_source_name(name: &[u8]) -> bool {
    !(name.is_empty() || name.ends_with(b".o") || name.ends_with(b".obj") || name.starts_with(b"<"))
}

/// Whether a local symbol was a global one of hidden visibility before the link.
fn was_hidden(symbol: &object::Symbol<'_, '_>) -> bool {
    match symbol.flags() {
        SymbolFlags::Elf { st_other, .. } => st_other.visibility() == object::elf::STV_HIDDEN,
        SymbolFlags::MachO { n_type, .. } => n_type.is_pext(),
        _ => false,
    }
}
