//! The tables that the functions of a module share.

use foldhash::{HashMap, HashSet};

use super::metadata::Metadata;
use super::syntax::{callee, global, globals, integer, items, name, unescape};
use crate::base::error::Result;
use crate::ir::capture::{Scope, Unit};

/// What a function's reader needs of its module.
pub struct Module<'a, 'u> {
    pub metadata: Metadata<'a>,
    /// The PGO name in each `__profn_` variable, as it is spelled.
    pub pgo_names: HashMap<&'a [u8], &'a [u8]>,
    /// A hash of the text in each variable that holds a string.
    pub literals: HashMap<&'a [u8], u32>,
    pub unit: &'u mut Unit,
    /// The globals that are mentioned, and not just called.
    mentioned: Vec<&'a [u8]>,
    /// Those that are defined, declared or aliases.
    functions: HashSet<&'a [u8]>,
    symbols: HashMap<&'a [u8], u32>,
    scopes: HashMap<u32, u32>,
}

impl<'a, 'u> Module<'a, 'u> {
    pub fn new(unit: &'u mut Unit) -> Self {
        Self {
            metadata: Metadata::default(),
            pgo_names: HashMap::default(),
            literals: HashMap::default(),
            mentioned: Vec::new(),
            functions: HashSet::default(),
            unit,
            symbols: HashMap::default(),
            scopes: HashMap::default(),
        }
    }

    pub fn add_function(&mut self, header: &'a [u8]) {
        self.functions.extend(callee(header).and_then(|callee| callee.symbol));
    }

    /// Notes the globals whose address an instruction or an initial value takes.
    pub fn note_addresses(&mut self, text: &'a [u8]) {
        let taken = globals(text).filter(|(before, name, after)| {
            !(after.starts_with(b"(") || before.ends_with(b"blockaddress(") || name.starts_with(b"__profn_"))
        });
        self.mentioned.extend(taken.map(|(_, name, _)| name));
    }

    /// Only now is it known which of those globals are functions.
    pub fn finish(mut self) {
        for mentioned in std::mem::take(&mut self.mentioned) {
            if self.functions.remove(mentioned) {
                let symbol = self.symbol(mentioned);
                self.unit.address_taken.push(symbol);
            }
        }
    }

    pub fn read_global(&mut self, line: &'a [u8]) {
        let (variable, definition) = name(line);
        let after = |marker: &[u8]| {
            memchr::memmem::find(definition, marker).map(|at| &definition[at + marker.len()..])
        };
        if variable.starts_with(b"__profn_") {
            self.pgo_names
                .extend(memchr::memchr(b'"', definition).map(|at| (variable, name(&definition[at..]).0)));
        } else if variable == b"__llvm_profile_raw_version" {
            let version = after(b"i64").and_then(|rest| integer(rest.trim_ascii_start()));
            self.unit.raw_version = self.unit.raw_version.or(version.map(|version| version as u64));
        } else if definition.split(u8::is_ascii_whitespace).take(9).any(|word| word == b"alias")
            && let Some(original) = items(definition).nth(1).and_then(global)
        {
            let pair = (self.symbol(variable), self.symbol(original));
            self.unit.aliases.push(pair);
            self.functions.insert(variable);
        } else if !variable.ends_with(b".used") {
            let string = after(b" c\"").and_then(|text| text.split(|&byte| byte == b'"').next());
            self.literals.extend(string.map(|string| (variable, crc32fast::hash(string))));
            self.note_addresses(definition);
        }
    }

    /// The index of a symbol, given as it is spelled.
    pub fn symbol(&mut self, spelled: &'a [u8]) -> u32 {
        *self.symbols.entry(spelled).or_insert_with(|| {
            let symbol = unescape(spelled);
            // A leading 1 only tells the compiler not to decorate the name.
            self.unit.symbols.push(symbol.trim_prefix(b"\x01").into());
            self.unit.symbols.len() as u32 - 1
        })
    }

    /// The index of a subprogram's scope.
    pub fn scope(&mut self, subprogram: u32) -> Result<u32> {
        if let Some(&index) = self.scopes.get(&subprogram) {
            return Ok(index);
        }
        let index = self.add_scope(self.metadata.scope(subprogram)?);
        self.scopes.insert(subprogram, index);
        Ok(index)
    }

    /// A scope for a function without debug info.
    pub fn scope_named_after(&mut self, symbol: u32) -> u32 {
        self.add_scope(Scope { name: self.unit.symbols[symbol as usize].clone(), ..Scope::default() })
    }

    fn add_scope(&mut self, scope: Scope) -> u32 {
        self.unit.scopes.push(scope);
        self.unit.scopes.len() as u32 - 1
    }
}
