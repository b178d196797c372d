//! Reads the modules of a PDB. Their functions have readable names there, and no decorated ones.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use pdb2::{FallibleIterator, PDB, StreamIndex, StringTable, SymbolData};

use super::SourceFile;
use super::pdb_checksums::{list_line_data, list_md5_checksums};
use super::pdb_functions::{Collector, PdbFunctions, by_place, without_symbol};
use super::pdb_ids::Names;
use super::pdb_sources::ListedSource;
use crate::base::io::printable;
use crate::binary::symbols::Symbols;
use crate::binary::{BuiltUnit, Code, UnitKind};

const TYPE_STREAM: StreamIndex = StreamIndex(2);
const DBI_STREAM: StreamIndex = StreamIndex(3);

/// The kinds of symbol record that are read: procedures, inline sites, callee lists, compiler and build info.
const WANTED_KINDS: [u16; 9] = [0x110f, 0x1110, 0x1146, 0x1147, 0x114d, 0x115d, 0x115a, 0x113c, 0x114c];

/// The functions that `symbols` lacks, or `None` if no module describes any.
pub fn read<'a>(
    file: &mut PDB<'a, Cursor<&'a [u8]>>,
    symbols: &mut Symbols<'_>,
    is_64_bit: bool,
) -> pdb2::Result<Option<PdbFunctions>> {
    let (types, ids) = (file.raw_stream(TYPE_STREAM)?, file.id_information()?);
    let (names, all_ids) = Names::new(types.as_deref().unwrap_or_default(), &ids)?;
    let mut collector = Collector::new(symbols, &names);
    let (strings, mut all_sources) = (file.string_table().ok(), HashMap::default());
    let information = file.debug_information()?;
    let mut modules = information.modules()?;
    let dbi_stream = file.raw_stream(DBI_STREAM)?;
    for (stream_index, line_range) in list_line_data(dbi_stream.as_deref().unwrap_or_default()) {
        let Some(module) = modules.next()? else { break };
        if let Some(stream) = file.module_info(&module)? {
            let records = stream.symbols()?.filter(|record| Ok(WANTED_KINDS.contains(&record.raw_kind())));
            let records = records.filter_map(|record| Ok(record.parse().ok())).collect::<Vec<_>>()?;
            let raw_stream = file.raw_stream(stream_index)?;
            let line_data = raw_stream.as_deref().and_then(|it| it.get(line_range)).unwrap_or_default();
            let sources = strings.as_ref().map(|strings| list_sources(line_data, strings, &mut all_sources));
            collector.add_module(&records, sources.unwrap_or_default());
        }
    }
    Ok(collector.finish(all_ids, is_64_bit))
}

/// Returns the files in a module's `line_data` that have an MD5 digest. `all_sources` lets modules share them.
fn list_sources(
    line_data: &[u8],
    strings: &StringTable<'_>,
    all_sources: &mut HashMap<[u8; 16], Arc<ListedSource>>,
) -> Vec<Arc<ListedSource>> {
    let share = |(name, md5)| {
        let path = strings.get(name).ok()?.as_bytes();
        Some(all_sources.entry(md5).or_insert_with(|| ListedSource::new(path, md5).into()).clone())
    };
    list_md5_checksums(line_data).filter_map(share).collect()
}

/// Each module, with the functions that it has code for and whether they got counts.
pub fn units<'a>(
    file: &mut PDB<'a, Cursor<&'a [u8]>>,
    publics: &Symbols<'_>,
) -> pdb2::Result<Vec<BuiltUnit>> {
    const FRAME_KIND: u16 = 0x1012;
    let (types, ids) = (file.raw_stream(TYPE_STREAM)?, file.id_information()?);
    let (names, symbols_at) = (Names::new(types.as_deref().unwrap_or_default(), &ids)?.0, by_place(publics));
    let (information, mut units) = (file.debug_information()?, Vec::new());
    let code = |function, has_counts| Code {
        function,
        is_weak: true,
        has_counts,
        is_marked_hot: None,
        is_marked_cold: None,
    };
    let mut modules = information.modules()?;
    while let Some(module) = modules.next()? {
        units.push(BuiltUnit::new(
            printable(module.module_name().as_bytes()).into_owned(),
            UnitKind::CoffObject,
        ));
        let (Some(stream), Some(unit)) = (file.module_info(&module)?, units.last_mut()) else { continue };
        let records = stream
            .symbols()?
            .filter(|it| Ok(it.raw_kind() == FRAME_KIND || WANTED_KINDS.contains(&it.raw_kind())));
        let records = records.filter_map(|record| Ok(record.parse().ok())).collect::<Vec<_>>()?;
        let compilation = names.read_compilation(&records, &HashSet::default());
        let (source, is_c) = (compilation.get_source_file(), compilation.is_c());
        let mut functions = Vec::new();
        for record in &records {
            match record {
                SymbolData::CompileFlags(compiler) => unit.was_given_profile = Some(compiler.flags.pgo),
                SymbolData::Procedure(it) => {
                    let here = symbols_at
                        .get(&(it.offset.section.into(), it.offset.offset.into()))
                        .filter(|_| it.global);
                    let source = if it.global { SourceFile::NOT_KNOWN } else { source };
                    functions = match here {
                        Some(here) => here.iter().map(|&index| publics.code[index].function()).collect(),
                        None => vec![without_symbol(it.name.as_bytes(), source, is_c)],
                    };
                }
                SymbolData::FrameProcedure(frame) => unit.code.extend(
                    functions.drain(..).map(|function| code(function, Some(frame.flags.valid_counts))),
                ),
                _ => {}
            }
        }
    }
    // A module without debug info lists no functions, but the linker says which public symbols lie in it.
    let described: HashSet<_> =
        units.iter().flat_map(|unit| &unit.code).map(|it| it.function.name_hash).collect();
    let parts = information.section_contributions()?.filter(|part| Ok(part.size > 0));
    let starts: BTreeMap<(usize, u64), usize> = parts
        .map(|part| Ok(((part.offset.section.into(), part.offset.offset.into()), part.module)))
        .collect()?;
    for symbol in &publics.code {
        let (function, part) = (symbol.function(), starts.range(..=symbol.place).next_back());
        if let Some(unit) = part.and_then(|(_, &module)| units.get_mut(module))
            && !described.contains(&function.name_hash)
        {
            unit.code.push(code(function, None));
        }
    }
    Ok(units)
}
