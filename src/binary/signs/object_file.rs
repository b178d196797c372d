//! The signs in one object, or in an image without a PDB.

use foldhash::{HashMap, HashSet};
use memchr::memmem;
use object::{ComdatKind, Object, ObjectComdat, ObjectSection, ObjectSymbol, SectionFlags, SymbolFlags};

use super::{call_graph, codeview};
use crate::base::error::Result;
use crate::base::text::path_text;
use crate::binary::parsed::Binary;
use crate::binary::symbols::{CodeSymbol, Symbols};
use crate::binary::unit::{BuiltUnit, Code, UnitKind};
use crate::binary::{Container, Evidence};

pub fn read(binary: &Binary<'_>) -> Result<BuiltUnit> {
    let kind = match (binary.container, binary.is_image()) {
        (Container::Coff, false) => UnitKind::CoffObject,
        (Container::Coff, true) => UnitKind::CoffImage,
        (Container::MachO, false) => UnitKind::MachObject,
        (Container::MachO, true) => UnitKind::MachImage,
        (_, false) => UnitKind::ElfObject,
        (_, true) => UnitKind::ElfImage,
    };
    let (symbols, flags) = (Symbols::read(binary)?, codeview::read(binary)?);
    let (sections, cold) = (marks_of_sections(binary, kind), cold_symbols(binary));
    let shared = weak_places(binary);
    let code = |symbol: &CodeSymbol<'_>| {
        let marks = sections.get(&symbol.place.0);
        Code {
            function: symbol.function(),
            is_weak: shared.contains(&symbol.place),
            has_counts: flags.has_counts.get(&symbol.place).copied(),
            is_marked_hot: marks.map(|&(hot, _)| hot),
            is_marked_cold: match kind {
                UnitKind::MachObject => Some(cold.contains(&symbol.place)),
                _ => marks.map(|&(_, cold)| cold),
            },
        }
    };
    Ok(BuiltUnit {
        was_given_profile: flags.was_given_profile.or_else(|| by_recorded_commands(binary)),
        is_stripped: symbols.evidence == Evidence::Exports,
        code: symbols.code.iter().map(code).collect(),
        calls: call_graph::read(binary, &symbols.code)?,
        ..BuiltUnit::new(path_text(binary.path), kind)
    })
}

/// For each section whose name would tell: whether it is for hot code, and whether for cold code.
fn marks_of_sections(binary: &Binary<'_>, kind: UnitKind) -> HashMap<usize, (bool, bool)> {
    let keeps_prefixes =
        [".text.hot", ".text.unlikely"].iter().any(|it| binary.file.section_by_name(it).is_some());
    let marks = |section: object::Section<'_, '_>| {
        let rest = section.name().ok()?.strip_prefix(".text")?;
        let prefix = match (kind, section.flags()) {
            // With no dot after it, this is the name of a function.
            (UnitKind::ElfObject, _) => rest.get(1..).and_then(|it| it.split_once('.')).map(|it| it.0),
            (UnitKind::ElfImage, _) if keeps_prefixes => rest.get(1..),
            (UnitKind::CoffObject, SectionFlags::Coff { characteristics })
                if characteristics.contains(object::pe::IMAGE_SCN_LNK_COMDAT) =>
            {
                rest.split('$').nth(1)
            }
            _ => return None,
        };
        let is_chosen_otherwise = rest.starts_with(".startup") || rest.starts_with(".split");
        (!is_chosen_otherwise)
            .then(|| (section.index().0, (prefix == Some("hot"), prefix == Some("unlikely"))))
    };
    binary.file.sections().filter_map(marks).collect()
}

/// COFF has no weak symbols for inline functions, but sections of which the linker keeps any one.
fn weak_places(binary: &Binary<'_>) -> HashSet<(usize, u64)> {
    let groups = binary.file.comdats().filter(|group| group.kind() != ComdatKind::NoDuplicates);
    let grouped: HashSet<_> = groups.flat_map(|group| group.sections()).collect();
    let place = |symbol: object::Symbol<'_, '_>| {
        let section = symbol.section_index().filter(|it| symbol.is_weak() || grouped.contains(it))?;
        Some((section.0, symbol.address()))
    };
    binary.file.symbols().filter_map(place).collect()
}

fn cold_symbols(binary: &Binary<'_>) -> HashSet<(usize, u64)> {
    let is_cold = |flags| matches!(flags, SymbolFlags::MachO { n_desc, .. } if n_desc.contains(object::macho::N_COLD_FUNC));
    let cold = binary.file.symbols().filter(|symbol| is_cold(symbol.flags()));
    cold.filter_map(|symbol| Some((symbol.section_index()?.0, symbol.address()))).collect()
}

/// Under `-frecord-command-line`. One command with a profile says nothing of an image's other parts.
fn by_recorded_commands(binary: &Binary<'_>) -> Option<bool> {
    let commands = binary.file.section_by_name(".GCC.command.line")?.data().ok()?;
    let holds = |word: &str| memmem::find(commands, word.as_bytes()).is_some();
    (holds("clang") && !holds("profile")).then_some(false)
}
