//! The records of a PDB's id stream: the names of functions, and how each module was built.

use foldhash::HashSet;
use pdb2::{FallibleIterator, IdData, IdFinder, IdIndex, IdInformation, SymbolData, TypeIndex};

use super::pdb_compilation::{BuildInfo, Compilation};
use super::pdb_types::TypeTable;

/// Looks up the names that records refer to by index.
pub struct Names<'t> {
    pub types: TypeTable<'t>,
    ids: IdFinder<'t>,
}

impl<'t> Names<'t> {
    /// Also returns every id.
    pub fn new(type_stream: &'t [u8], ids: &'t IdInformation<'_>) -> pdb2::Result<(Self, Vec<IdIndex>)> {
        let mut names = Names { types: TypeTable::new(type_stream), ids: ids.finder() };
        let (mut records, mut all_ids) = (ids.iter(), Vec::new());
        while let Some(record) = records.next()? {
            names.ids.update(&records);
            all_ids.push(record.index());
        }
        Ok((names, all_ids))
    }

    fn id(&self, index: IdIndex) -> Option<IdData<'t>> {
        self.ids.find(index).ok()?.parse().ok()
    }

    fn string(&self, index: IdIndex) -> Option<&'t [u8]> {
        let IdData::String(string) = self.id(index)? else { return None };
        Some(string.name.as_bytes())
    }

    fn get_build_info(&self, index: IdIndex) -> Option<BuildInfo<'t>> {
        let IdData::BuildInfo(info) = self.id(index)? else { return None };
        let get_string = |position: usize| info.arguments.get(position).and_then(|&id| self.string(id));
        let [working_directory, source, command_line] =
            [0, 2, 4].map(|it| get_string(it).unwrap_or_default());
        Some(BuildInfo { working_directory, source, command_line })
    }

    /// `records` are those of one module. See `Compilation::new` for `anonymous_namespaces`.
    pub fn read_compilation(
        &self,
        records: &[SymbolData<'_>],
        anonymous_namespaces: &HashSet<&[u8]>,
    ) -> Compilation {
        let compiler = records.iter().find_map(|record| match record {
            SymbolData::CompileFlags(compiler) => Some(compiler),
            _ => None,
        });
        let info = records.iter().find_map(|record| match record {
            SymbolData::BuildInfo(info) => self.get_build_info(info.id),
            _ => None,
        });
        Compilation::new(compiler, info.unwrap_or_default(), anonymous_namespaces)
    }

    /// A function's qualified name, which lacks its own template arguments, and its type.
    pub fn get_function(&self, index: IdIndex) -> Option<(Vec<u8>, TypeIndex)> {
        let (scope, name, signature) = match self.id(index)? {
            IdData::Function(id) => {
                (id.scope.and_then(|scope| self.string(scope)), id.name, id.function_type)
            }
            IdData::MemberFunction(id) => {
                (Some(self.types.get_tag(id.parent)?.name), id.name, id.function_type)
            }
            _ => return None,
        };
        let name = name.as_bytes();
        Some((scope.map_or_else(|| name.to_vec(), |scope| [scope, b"::", name].concat()), signature))
    }
}
