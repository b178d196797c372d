//! A build's functions, once its units are linked.

use std::path::PathBuf;

use super::{Function, Origin, Scope, Side};
use crate::base::io::some_of;
use crate::ir::graph::{Id, Ids, id_type};
use crate::symbol::{CfgHash, Platform};

id_type! {
    /// A function's position in its capture.
    FuncId
}

/// Every instrumented function of a build.
#[derive(Debug, Default)]
pub struct Capture {
    pub path: PathBuf,
    pub platform: Platform,
    /// The raw profile version that the build would write, with its variant flags.
    pub raw_version: Option<u64>,
    /// No two share both name and CFG hash. They are sorted by those.
    pub functions: Vec<Function>,
    pub warnings: Vec<String>,
    /// One for each compiler, target and side among its units. Empty if they do not say.
    pub origins: Vec<Origin>,
    /// What was being captured when a run failed or was stopped.
    pub unfinished: Vec<String>,
    /// How many units it was read from.
    pub units: usize,
    /// Whether it has operands, and shows whose address is taken.
    pub has_operands: bool,
    /// How many functions have the CFG hash that their graph gives: the self-check of the reader.
    pub hashes_recomputed: usize,
    /// That of most of its functions.
    pub triple: String,
    /// The text of each symbol without a function, by the digest of that text.
    pub(super) undefined: foldhash::HashMap<u64, Box<[u8]>>,
    pub(super) scopes: Vec<Scope>,
    pub(super) scope_keys: Vec<ScopeKeys>,
    pub(super) symbols: Vec<Symbol>,
    /// For each function.
    pub(super) is_address_taken: Vec<bool>,
}

#[derive(Debug)]
pub(super) struct ScopeKeys {
    pub name: u64,
    pub origin: u64,
}

/// A symbol as one unit sees it.
#[derive(Debug)]
pub(super) struct Symbol {
    /// Equal for calls that are to be taken for the same.
    pub key: u64,
    /// The digest of its text.
    pub text: u64,
    pub function: Option<FuncId>,
    pub is_allocator: bool,
}

impl Capture {
    /// Whether no run that wrote to it was stopped, and no unit failed.
    pub fn is_whole(&self) -> bool {
        self.unfinished.is_empty()
    }

    /// Why it is not whole, to follow its name.
    pub fn incompleteness(&self) -> Option<String> {
        (!self.is_whole()).then(|| {
            format!("is incomplete: the capturing of {} failed or was stopped", some_of(&self.unfinished))
        })
    }

    /// Whether any of it is of an instrumented build. `None` if it does not say.
    pub fn is_trained(&self) -> Option<bool> {
        (!self.origins.is_empty()).then(|| self.origins.iter().any(|origin| origin.side == Side::Trained))
    }

    /// The oldest LLVM among its compilers, which decides the profile version that all of them read.
    pub fn llvm(&self) -> Option<u32> {
        self.origins.iter().map(|origin| origin.llvm).min()
    }

    pub fn ids(&self) -> Ids<FuncId> {
        FuncId::below(self.functions.len())
    }

    /// The functions with this PGO name: more than one if units compile an inline function differently.
    pub fn named(&self, name: &[u8]) -> Ids<FuncId> {
        let start = self.functions.partition_point(|function| *function.name < *name);
        let length = self.functions[start..].partition_point(|function| *function.name == *name);
        Ids { start: FuncId::at(start), end: FuncId::at(start + length) }
    }

    /// The function that a record with this key belongs to.
    pub fn find(&self, name: &[u8], cfg_hash: CfgHash) -> Option<FuncId> {
        self.functions.binary_search_by_key(&(name, cfg_hash), Function::key).ok().map(FuncId::at)
    }
}
