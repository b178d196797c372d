//! The functions that DWARF units define, whether or not a copy of each survived inlining.

use foldhash::HashSet;
use gimli::{
    AttributeValue, DebuggingInformationEntry, Dwarf, EndianSlice, RunTimeEndian, Unit, constants as dw,
};
use rayon::prelude::*;

use super::SourceFile;
use crate::binary::TargetFunction;

pub type Reader<'a> = EndianSlice<'a, RunTimeEndian>;
type Entry<'a> = DebuggingInformationEntry<Reader<'a>>;

/// Languages whose functions have their symbols as names. The last is C23, which gimli has no name for.
const UNMANGLED_LANGUAGES: [gimli::DwLang; 7] = [
    dw::DW_LANG_C89,
    dw::DW_LANG_C,
    dw::DW_LANG_C99,
    dw::DW_LANG_C11,
    dw::DW_LANG_C17,
    dw::DW_LANG_ObjC,
    gimli::DwLang(0x3e),
];

/// Functions by what DWARF says of their linkage.
#[derive(Debug, Default)]
pub struct Subprograms {
    /// A set, as every unit repeats the inline functions that it uses.
    pub external: HashSet<Box<[u8]>>,
    pub local: Vec<TargetFunction>,
    /// Line tables alone state no linkage, and rustc settles it after it writes debug info.
    pub unsure: Vec<TargetFunction>,
}

impl Subprograms {
    /// `units` are all those of `dwarf`, in order.
    pub fn read<'a>(dwarf: &Dwarf<Reader<'a>>, units: &[Unit<Reader<'a>>]) -> gimli::Result<Self> {
        let add = |mut found: Self, unit| found.add_unit(dwarf, units, unit).map(|()| found);
        units.par_iter().try_fold(Self::default, add).try_reduce(Self::default, |a, b| Ok(a.merged(b)))
    }

    pub fn merged(mut self, mut other: Self) -> Self {
        if self.external.len() < other.external.len() {
            std::mem::swap(&mut self.external, &mut other.external);
        }
        self.external.extend(other.external);
        self.local.extend(other.local);
        self.unsure.extend(other.unsure);
        self
    }

    fn add_unit<'a>(
        &mut self,
        dwarf: &Dwarf<Reader<'a>>,
        units: &[Unit<Reader<'a>>],
        unit: &Unit<Reader<'a>>,
    ) -> gimli::Result<()> {
        let mut entries = unit.entries_raw(None)?;
        let mut entry = Entry::null();
        entries.read_entry(&mut entry)?;
        let language = match entry.attr_value(dw::DW_AT_language) {
            Some(AttributeValue::Language(language)) => Some(language),
            _ => None,
        };
        let mut definitions = Vec::new();
        let mut has_types = false;
        while !entries.is_empty() {
            let offset = entries.next_offset();
            let Some(abbreviation) = entries.read_abbreviation()? else { continue };
            let has = |name| abbreviation.attributes().iter().any(|attribute| attribute.name() == name);
            has_types = has_types || has(dw::DW_AT_type) || has(dw::DW_AT_external);
            // A copy of an inlined function points to its origin, which is met in its own right.
            if abbreviation.tag() == dw::DW_TAG_subprogram
                && !has(dw::DW_AT_declaration)
                && !has(dw::DW_AT_abstract_origin)
            {
                definitions.push(Definition::read(dwarf, units, unit, &unit.entry(offset)?)?);
            }
            entries.skip_attributes(abbreviation.attributes())?;
        }
        let is_unmangled = language.is_some_and(|language| UNMANGLED_LANGUAGES.contains(&language));
        let states_linkage = has_types && language != Some(dw::DW_LANG_Rust);
        let folder = unit.comp_dir.map_or(&[][..], |folder| folder.slice());
        let file = unit.name.map_or(SourceFile::NOT_KNOWN, |name| SourceFile::of_unit(name.slice(), folder));
        for Definition { linkage_name, name, is_external } in definitions {
            // Where all linkage names are given, a function without one is `extern "C"`.
            let name_is_symbol = is_unmangled || is_external || states_linkage;
            let Some(symbol) = linkage_name.or(name.filter(|_| name_is_symbol)) else { continue };
            if !is_external {
                let list = if states_linkage { &mut self.local } else { &mut self.unsure };
                list.push(file.function(symbol));
            } else if !self.external.contains(symbol) {
                self.external.insert(symbol.into());
            }
        }
        Ok(())
    }
}

struct Definition<'a> {
    linkage_name: Option<&'a [u8]>,
    name: Option<&'a [u8]>,
    is_external: bool,
}

impl<'a> Definition<'a> {
    fn read(
        dwarf: &Dwarf<Reader<'a>>,
        units: &[Unit<Reader<'a>>],
        unit: &Unit<Reader<'a>>,
        entry: &Entry<'a>,
    ) -> gimli::Result<Self> {
        let own = Self::stated_by(dwarf, unit, entry);
        // A member function leaves these to its declaration, which LTO and dsymutil move to other units.
        let declaration = match entry.attr_value(dw::DW_AT_specification) {
            Some(AttributeValue::UnitRef(offset)) => Some((unit, offset)),
            Some(AttributeValue::DebugInfoRef(offset)) => {
                let after = units.partition_point(|unit| unit.header.debug_info_offset() <= Some(offset));
                units[..after].last().and_then(|unit| Some((unit, offset.to_unit_offset(&unit.header)?)))
            }
            _ => None,
        };
        let Some((unit, offset)) = declaration else { return Ok(own) };
        let declared = Self::stated_by(dwarf, unit, &unit.entry(offset)?);
        Ok(Self {
            linkage_name: own.linkage_name.or(declared.linkage_name),
            name: None,
            is_external: own.is_external || declared.is_external,
        })
    }

    fn stated_by(dwarf: &Dwarf<Reader<'a>>, unit: &Unit<Reader<'a>>, entry: &Entry<'a>) -> Self {
        let text = |name| {
            Some(dwarf.attr_string(unit, entry.attr_value(name)?).ok()?.slice())
                .filter(|text| !text.is_empty())
        };
        Self {
            linkage_name: text(dw::DW_AT_linkage_name).or_else(|| text(dw::DW_AT_MIPS_linkage_name)),
            name: text(dw::DW_AT_name),
            is_external: entry.attr_value(dw::DW_AT_external) == Some(AttributeValue::Flag(true)),
        }
    }
}
