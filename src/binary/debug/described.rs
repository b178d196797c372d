//! Joins what debug info describes with what the symbols name.

use foldhash::HashSet;
use rayon::prelude::*;

use super::base_name;
use super::subprograms::Subprograms;
use crate::binary::symbols::{CodeSymbol, Symbols};
use crate::binary::{Evidence, Naming, TargetFunction};
use crate::symbol::PgoName;

/// The functions that debug info describes.
#[derive(Debug, Default)]
pub struct Described {
    pub(super) dwarf: Subprograms,
    /// Those of a PDB that have no symbol.
    pub(super) undecorated: Option<Vec<TargetFunction>>,
}

impl Described {
    /// One list from symbols and debug info, each function under the best name that either gives it.
    pub fn functions_with(self, symbols: &Symbols<'_>) -> (Evidence, Vec<TargetFunction>) {
        let Subprograms { external, mut local, unsure } = self.dwarf;
        if !unsure.is_empty() {
            let named = |local: bool| -> HashSet<&[u8]> {
                symbols
                    .code
                    .iter()
                    .filter(|symbol| symbol.may_be_local() == local)
                    .map(|symbol| &*symbol.name)
                    .collect()
            };
            let (globals, locals) = (named(false), named(true));
            let is_global = |symbol: &[u8]| globals.contains(symbol) && !locals.contains(symbol);
            local.extend(
                unsure.into_iter().filter(|function| !is_global(PgoName::split(&function.name).symbol)),
            );
        }
        let located: HashSet<(Option<&[u8]>, &[u8])> =
            (local.iter().map(|function| PgoName::split(&function.name)))
                .flat_map(|name| [(None, name.symbol), (name.file.map(base_name), name.symbol)])
                .collect();
        let is_described = |symbol: &CodeSymbol<'_>| {
            external.contains(&*symbol.name)
                || (symbol.may_be_local() && located.contains(&(symbol.file.as_deref(), &symbol.name)))
        };
        let mut functions: Vec<TargetFunction> = symbols
            .code
            .par_iter()
            .filter(|symbol| !is_described(symbol))
            .map(CodeSymbol::function)
            .collect();
        // Runtime libraries often bring their own DWARF, which says nothing about the program's.
        let dwarf_covers_most = external.len() + local.len() > functions.len();
        let evidence = if dwarf_covers_most || self.undecorated.is_some() {
            Evidence::DebugInfo
        } else {
            symbols.evidence
        };
        functions.extend(external.iter().map(|symbol| TargetFunction::named(None, symbol, Naming::Exact)));
        functions.extend(local.into_iter().chain(self.undecorated.into_iter().flatten()));
        (evidence, functions)
    }
}
