//! Collects the functions that a PDB describes and that have no symbol, each under the best name it can be given.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use memchr::memmem;
use pdb2::{IdIndex, ProcedureSymbol, SourceLanguage, SymbolData, TypeIndex};
use rayon::prelude::*;

use super::SourceFile;
use super::pdb_compilation::Compilation;
use super::pdb_declarations::{
    Reconstructor, has_anonymous_namespace, list_anonymous_namespaces, list_tags, split_template_arguments,
};
use super::pdb_ids::Names;
use super::pdb_sources::ListedSource;
use crate::binary::symbols::Symbols;
use crate::binary::{Naming, SourcePath, Target, TargetFunction, abi};
use crate::symbol::Abi;

/// What the modules of a PDB add to its public symbols.
#[derive(Debug, Default)]
pub struct PdbFunctions {
    pub functions: Vec<TargetFunction>,
    pub source_paths: Vec<SourcePath>,
}

impl PdbFunctions {
    /// Moves the source paths into `target`, and returns the functions.
    pub fn register_paths(self, target: &mut Target) -> Vec<TargetFunction> {
        target.source_paths = self.source_paths;
        self.functions
    }
}

/// A function's qualified name, without its own template arguments, and its type.
type FunctionKey = (Vec<u8>, TypeIndex);

/// A C++ function with code of its own, but no symbol.
struct Procedure {
    name: Vec<u8>,
    function_type: TypeIndex,
    module_index: usize,
    is_global: bool,
}

pub struct Collector<'c, 's, 't> {
    symbols: &'c mut Symbols<'s>,
    names: &'c Names<'t>,
    symbols_at: HashMap<(usize, u64), Vec<usize>>,
    anonymous_namespaces: HashSet<&'t [u8]>,
    modules: Vec<Compilation>,
    procedures: Vec<Procedure>,
    /// For each function with code of its own, whether it is global.
    emitted: HashMap<FunctionKey, bool>,
    /// For each inlined function, the modules that inline it and have no code of its own for it.
    inlined: HashMap<IdIndex, Vec<usize>>,
    called: HashSet<IdIndex>,
}

impl<'c, 's, 't> Collector<'c, 's, 't> {
    pub fn new(symbols: &'c mut Symbols<'s>, names: &'c Names<'t>) -> Self {
        Self {
            symbols_at: by_place(symbols),
            symbols,
            names,
            anonymous_namespaces: list_anonymous_namespaces(&names.types),
            modules: Vec::new(),
            procedures: Vec::new(),
            emitted: HashMap::default(),
            inlined: HashMap::default(),
            called: HashSet::default(),
        }
    }

    pub fn add_module(&mut self, records: &[SymbolData<'_>], listed_sources: Vec<Arc<ListedSource>>) {
        let compilation = Compilation {
            listed_sources,
            ..self.names.read_compilation(records, &self.anonymous_namespaces)
        };
        let (mut emitted_here, mut inlined_here) = (HashSet::default(), Vec::new());
        for record in records {
            match record {
                SymbolData::Procedure(procedure) => {
                    let name = split_template_arguments(procedure.name.as_bytes()).0;
                    let key = (name.to_vec(), procedure.type_index);
                    *self.emitted.entry(key.clone()).or_default() |= procedure.global;
                    emitted_here.insert(key);
                    self.add_procedure(procedure, &compilation);
                }
                SymbolData::InlineSite(site) => inlined_here.push(site.inlinee),
                SymbolData::Callees(list) => {
                    self.called.extend(list.functions.iter().map(|id| IdIndex(id.0)))
                }
                _ => {}
            }
        }
        inlined_here.sort_unstable();
        inlined_here.dedup();
        for (id, key) in inlined_here.into_iter().filter_map(|id| Some((id, self.names.get_function(id)?))) {
            let module_indices = self.inlined.entry(id).or_default();
            module_indices.extend((!emitted_here.contains(&key)).then_some(self.modules.len()));
        }
        self.modules.push(compilation);
    }

    /// A local symbol at the address of `procedure`, which comes from a linker map, gains its source file.
    fn add_procedure(&mut self, procedure: &ProcedureSymbol<'_>, compilation: &Compilation) {
        let address = (procedure.offset.section.into(), procedure.offset.offset.into());
        let code = &mut self.symbols.code;
        let indices = self.symbols_at.get(&address).into_iter().flatten().copied();
        let mut indices = indices.filter(|&index| code[index].may_be_local() != procedure.global);
        match (indices.next(), indices.next()) {
            (None, _) => self.procedures.push(Procedure {
                name: procedure.name.as_bytes().to_vec(),
                function_type: procedure.type_index,
                module_index: self.modules.len(),
                is_global: procedure.global,
            }),
            (Some(index), None) if !procedure.global => {
                let file = compilation.get_source_file();
                code[index].file = file.prefix.map(|prefix| prefix.to_vec().into());
                code[index].naming = file.naming;
            }
            _ => {}
        }
    }

    /// Returns `None` if no module describes a function. `all_ids` are the indices of the id stream.
    pub fn finish(self, all_ids: Vec<IdIndex>, is_64_bit: bool) -> Option<PdbFunctions> {
        if self.emitted.is_empty() {
            return None;
        }
        let code = &self.symbols.code;
        let has_msvc_types = || list_tags(&self.names.types).any(|(.., name)| name.starts_with(b".?A"));
        let abi = abi::of_names(code.iter().map(|symbol| &*symbol.name))
            .or_else(|| self.modules.iter().find_map(|module| module.abi))
            .or_else(|| has_msvc_types().then_some(Abi::Msvc));
        let namer = Namer {
            collector: &self,
            reconstructor: Reconstructor::new(&self.names.types, is_64_bit),
            abi,
            globals: code.iter().filter(|it| !it.may_be_local()).map(|symbol| &*symbol.name).collect(),
        };
        let procedures =
            self.procedures.par_iter().flat_map_iter(|procedure| namer.name_procedure(procedure));
        // Microsoft's compiler also makes ids for functions that it only calls.
        let ids =
            all_ids.into_par_iter().filter(|id| self.inlined.contains_key(id) || !self.called.contains(id));
        let functions = procedures.chain(ids.flat_map_iter(|id| namer.name_id(id))).collect();
        let source_paths = self.modules.iter().filter_map(|it| it.source.clone()).collect();
        Some(PdbFunctions { functions, source_paths })
    }
}

/// Names the functions, once all modules are read.
struct Namer<'n, 's, 't> {
    collector: &'n Collector<'n, 's, 't>,
    reconstructor: Reconstructor<'n>,
    /// Stands in for that of a module whose command line is not recorded.
    abi: Option<Abi>,
    globals: HashSet<&'n [u8]>,
}

impl Namer<'_, '_, '_> {
    /// `module` is `None` for a function that no module mentions, such as one that the linker folded.
    fn reconstruct_name(
        &self,
        name: &[u8],
        function_type: TypeIndex,
        module: Option<&Compilation>,
    ) -> Option<Vec<u8>> {
        let is_supported = module.and_then(|module| module.abi).or(self.abi) == Some(Abi::Msvc)
            && module.is_none_or(|it| it.language == Some(SourceLanguage::Cpp) && !it.has_unique_local_names);
        let anonymous = module.and_then(|module| module.anonymous_namespace.as_ref());
        let sources = module.map_or(&[][..], |module| &module.listed_sources);
        is_supported.then(|| self.reconstructor.reconstruct_name(name, function_type, anonymous, sources))?
    }

    fn is_method(&self, function_type: TypeIndex) -> bool {
        self.collector.names.types.get_function(function_type).is_some_and(|it| it.class.is_some())
    }

    fn name_procedure(&self, procedure: &Procedure) -> impl Iterator<Item = TargetFunction> + use<> {
        let Procedure { ref name, function_type, module_index, is_global } = *procedure;
        let compilation = &self.collector.modules[module_index];
        let file = if is_global { SourceFile::NOT_KNOWN } else { compilation.get_source_file() };
        let symbol = self.reconstruct_name(name, function_type, Some(compilation));
        // LTO records no command line, and makes `extern "C"` functions local too.
        let may_have_c_linkage = (is_global || compilation.abi.is_none()) && !self.is_method(function_type);
        let undecorated =
            (symbol.is_none() || may_have_c_linkage).then(|| without_symbol(name, file, compilation.is_c()));
        let decorated =
            symbol.map(|symbol| TargetFunction::named(file.prefix, &symbol, Naming::Reconstructed));
        decorated.into_iter().chain(undecorated)
    }

    /// Names a function that has no code of its own in some module: it is inlined there, folded, or unused.
    fn name_id(&self, id: IdIndex) -> Vec<TargetFunction> {
        let Collector { names, modules, emitted, inlined, .. } = self.collector;
        let Some(key) = names.get_function(id).filter(|(name, _)| !self.globals.contains(&name[..])) else {
            return Vec::new();
        };
        let (name, function_type) = (&key.0[..], key.1);
        let inliners = inlined.get(&id).into_iter().flatten().map(|&index| &modules[index]);
        let (c_modules, inliners): (Vec<_>, Vec<_>) = inliners.partition(|module| module.is_c());
        // In C the name is the symbol.
        let mut functions = Vec::from_iter(c_modules.iter().map(|it| it.get_source_file().function(name)));
        let is_emitted = emitted.contains_key(&key);
        if emitted.get(&key) == Some(&true) || inliners.is_empty() && (is_emitted || !functions.is_empty()) {
            return functions;
        }
        // An id has no linkage, so the profile's name decides whether the function gets a file prefix.
        let is_method = self.is_method(function_type);
        let reconstruct = |module: Option<&Compilation>| {
            let symbol = self.reconstruct_name(name, function_type, module)?;
            let is_in_one_file = has_anonymous_namespace(&symbol) || inliners.len() == 1 && !is_method;
            let file = module.filter(|_| is_in_one_file).and_then(|it| it.get_source_file().prefix);
            Some(TargetFunction::named(file, &symbol, Naming::Reconstructed))
        };
        let first_index = functions.len();
        if memmem::find(name, b"`anonymous namespace'").is_some() {
            functions.extend(inliners.iter().filter_map(|&module| reconstruct(Some(module))));
        } else {
            functions.extend(reconstruct(inliners.first().copied()));
        }
        // An id has no template arguments either, so a free function may be a template instance, or `extern "C"`.
        if !is_emitted && !(is_method && functions.len() > first_index) {
            functions.push(TargetFunction::named(None, name, Naming::Readable));
        }
        functions
    }
}

/// Indices into `symbols.code`. Functions that the linker folded share a place.
pub fn by_place(symbols: &Symbols<'_>) -> HashMap<(usize, u64), Vec<usize>> {
    let mut symbols_at: HashMap<_, Vec<usize>> = HashMap::default();
    for (index, symbol) in symbols.code.iter().enumerate() {
        symbols_at.entry(symbol.place).or_default().push(index);
    }
    symbols_at
}

/// In C a function's name is its symbol.
pub fn without_symbol(name: &[u8], file: SourceFile<'_>, is_c: bool) -> TargetFunction {
    if is_c { file.function(name) } else { TargetFunction::named(file.prefix, name, Naming::Readable) }
}
