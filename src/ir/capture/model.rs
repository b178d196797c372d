//! What is kept of a compilation unit.

use serde::{Deserialize, Serialize};

use crate::ir::graph::{BlockId, Graph, id_type};
use crate::symbol::CfgHash;

/// The instrumented functions of one translation unit or codegen unit.
#[derive(Debug, Default, PartialEq)]
pub struct Unit {
    pub triple: String,
    /// The raw profile version that the build would write, with its variant flags.
    pub raw_version: Option<u64>,
    pub functions: Vec<Function>,
    pub scopes: Vec<Scope>,
    /// The symbols of functions, defined or called.
    pub symbols: Vec<Box<[u8]>>,
    /// (alias, the symbol it stands for), as indices of `symbols`.
    pub aliases: Vec<(u32, u32)>,
    /// The symbols of the functions whose address it takes, in order.
    pub address_taken: Vec<u32>,
    /// Whether `address_taken` and the anchors' operands are known. Version 1 of the format has neither.
    pub has_operands: bool,
    /// What compiled it and how, as JSON. Empty if that is not known.
    pub origin: Vec<u8>,
    /// What a front-end profile has put into the dump. It is not stored.
    pub annotations: Vec<Annotations>,
}

/// The `!prof` metadata of a function that has an entry count.
#[derive(Debug, Default, PartialEq)]
pub struct Annotations {
    /// An index of the unit's functions.
    pub function: usize,
    pub entry_count: u64,
    /// For each block, one weight for each successor, or none.
    pub branch_weights: Vec<Vec<u64>>,
    /// The counter of each select that has weights, with those weights.
    pub select_weights: Vec<(u32, Vec<u64>)>,
}

/// A function as the source code has it, from debug info.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    /// Unqualified, with the function's own template or generic arguments.
    pub name: Box<[u8]>,
    pub file: Box<[u8]>,
    /// 0 when not known.
    pub line: u32,
}

impl Scope {
    /// The name without template or generic arguments.
    pub fn base_name(&self) -> &[u8] {
        let mut depth = 0;
        for (at, &byte) in self.name.iter().enumerate().rev() {
            match byte {
                // Neither `operator->` nor the arrow of a Rust function type closes anything.
                b'>' if !self.name[..at].ends_with(b"-") => depth += 1,
                b'<' if depth == 1 && at > 0 && &self.name[..at] != b"operator" => return &self.name[..at],
                b'<' if depth > 0 => depth -= 1,
                _ if depth == 0 => break,
                _ => {}
            }
        }
        &self.name
    }

    /// The last part of the path, which is all that two machines can be expected to share.
    pub fn file_name(&self) -> &[u8] {
        &self.file[memchr::memrchr2(b'/', b'\\', &self.file).map_or(0, |at| at + 1)..]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// The whole PGO name.
    pub name: Box<[u8]>,
    /// An index of the symbol table.
    pub symbol: u32,
    pub cfg_hash: CfgHash,
    pub counters: u32,
    /// Indexed by `ValueKind`.
    pub value_sites: [u16; 3],
    pub graph: Graph,
    /// The function's own code, then each call that was inlined into it, after the frame that makes the call.
    pub frames: Vec<Frame>,
    /// Frame after frame, and in layout order within each.
    pub anchors: Vec<Anchor>,
    /// Whether it is known never to be inlined. A dump shows that, and a stored unit does not.
    pub is_noinline: bool,
    /// Assigned when a capture is loaded. A pack stores it, and a unit does not.
    pub role: Role,
}

impl Function {
    /// What the compiler finds its record by.
    pub fn key(&self) -> (&[u8], CfgHash) {
        (&self.name, self.cfg_hash)
    }

    /// The counters of the selects, in instruction order. They follow those of the edges.
    pub fn select_counters(&self) -> std::ops::Range<u32> {
        self.graph.edges().iter().filter(|edge| edge.counter.is_some()).count() as u32..self.counters
    }

    /// The self-check of the reader: whether the graph that it found gives the compiler's hash.
    pub fn hash_is_reproduced(&self) -> bool {
        let [calls, sizes, _] = self.value_sites;
        self.graph.cfg_hash(self.select_counters().len() as u32, calls, sizes) == self.cfg_hash
    }
}

/// The kind of file that defines a function. Packs store this, so the order of variants is frozen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SourceKind {
    #[default]
    Project,
    Test,
    /// A standard library, a system header or a downloaded dependency.
    External,
}

/// What a function was compiled for. Packs store this, so the order of fields is frozen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Role {
    pub source_kind: SourceKind,
    /// True if only units of test programs define the function.
    pub is_test_only: bool,
    /// Identifies the Rust executable crate that defines the function.
    pub executable_id: Option<u32>,
    /// If `is_test_only`, the indices of the inlined frames whose source kind is `Project`.
    pub project_frames: Vec<u32>,
}

/// One copy of a source function's code within a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// An index of the scope table.
    pub scope: u32,
    /// The block where control enters it.
    pub entry: BlockId,
    /// Where its anchors end, and the next frame's start.
    pub anchors_end: u32,
}

id_type! {
    /// An anchor's position in its function. A call site is known by that of its call.
    AnchorId
}

/// An instruction by which a place in the source can be recognised in another build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Anchor {
    pub block: BlockId,
    /// 0 when not known, like `column`.
    pub line: u32,
    pub column: u16,
    /// Whether it runs only after an exception.
    pub unwinding: bool,
    pub kind: AnchorKind,
    /// A fingerprint of the constants, variables and fields that it works on, or 0. Another platform, compiler or
    /// layout can change it, so a difference proves nothing.
    pub operands: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AnchorKind {
    /// `symbol` is an index of the symbol table.
    Call {
        symbol: u32,
    },
    /// A call that was inlined as this frame.
    Inlined {
        frame: u32,
    },
    IndirectCall,
    /// The block's first edge is taken when the condition holds.
    Branch(Condition),
    /// `counter` counts how often the condition holds.
    Select {
        counter: u32,
        condition: Condition,
    },
    Switch,
    /// The value site with this index among those of its `ValueKind`.
    Site {
        kind: u8,
        index: u16,
    },
    Store,
    Load,
    Arithmetic,
    /// An unconditional branch or a return.
    Jump,
}

/// What a branch or select tests, in a form that shows when another build has inverted it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Condition {
    pub relation: Relation,
    pub negated: bool,
    /// The right operand, if it is a constant; cut to 32 bits.
    pub constant: Option<i32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Relation {
    #[default]
    Unknown,
    Equal,
    Less,
    Greater,
    /// Two conditions both hold. An `or` is this, negated.
    Both,
    /// A truth value from elsewhere, such as a call, is set.
    Flag,
    /// `__builtin_constant_p` holds, which it hardly ever does once the counters are placed.
    Constant,
}

impl Condition {
    /// Whether `other` is this condition's opposite; `None` if the two cannot be compared.
    pub fn is_inverse_of(self, other: Self) -> Option<bool> {
        (self.relation == other.relation && self.relation != Relation::Unknown)
            .then_some(self.negated != other.negated)
    }

    /// Whether both compare with one constant, and that is too particular for one side to be testing something else.
    pub fn is_same_test(self, other: Self) -> bool {
        (self.relation, self.constant) == (other.relation, other.constant)
            && self.constant.is_some_and(|constant| !(-1..=1).contains(&constant))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn base_names_lose_their_arguments_and_keep_their_operators() {
        for (name, base) in [
            ("find", "find"),
            ("sort<Pair<int, int> *>", "sort"),
            ("call<fn(u8) -> u8>", "call"),
            ("operator->", "operator->"),
            ("operator>>", "operator>>"),
            ("operator<=>", "operator<=>"),
            ("operator<<<char>", "operator<<"),
            ("<lambda_1>", "<lambda_1>"),
        ] {
            let scope = Scope { name: name.as_bytes().into(), ..Scope::default() };
            assert_eq!(scope.base_name(), base.as_bytes(), "{name}");
        }
    }
}
