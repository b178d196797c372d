//! The key of a record or of a function, and how two of them differ.

use std::ops::Range;

use serde::Serialize;

use crate::base::text::{Hex, name_text};
use crate::binary::{Naming, Shape, TargetFunction};
use crate::ir::graph::{Sizes, share_a_graph};
use crate::pairing::fit::changed_numbers;
use crate::profile::Record;
use crate::symbol::{CfgHash, PgoName, readable};

/// What the compiler looks up and compares. Null stands for "not known".
#[derive(Debug, Serialize)]
pub struct Key {
    pub name: String,
    pub readable: String,
    /// Null if the target shows only a part of the name that the compiler will ask for.
    pub name_hash: Option<Hex>,
    pub cfg_hash: Option<Hex>,
    pub counters: Option<u64>,
    pub indirect_calls: Option<u64>,
    pub memory_operations: Option<u64>,
    /// Recovered from the CFG hash, like `selects`.
    pub edges: Option<u64>,
    pub selects: Option<u64>,
}

impl Key {
    pub fn of_record(record: &Record<'_>, is_ir: bool) -> Self {
        let (cfg_hash, value_sites) = (record.cfg_hash(), record.value_site_counts());
        let shape = Shape { cfg_hash, counters: record.counters().len() as u32, value_sites };
        Self::new(record.name(), Some(Hex(record.name_hash().0)), Some(shape), is_ir)
    }

    pub fn of_function(function: &TargetFunction, is_ir: bool) -> Self {
        let name_hash = (function.naming == Naming::Exact).then_some(Hex(function.name_hash.0));
        Self::new(&function.name, name_hash, function.shape, is_ir)
    }

    fn new(name: &[u8], name_hash: Option<Hex>, shape: Option<Shape>, is_ir: bool) -> Self {
        let sizes = |shape: Shape| Sizes::behind(shape.cfg_hash, shape.counters.into(), shape.value_sites);
        let sizes = shape.filter(|_| is_ir).and_then(sizes);
        Self {
            name: name_text(name).into_owned(),
            readable: readable(name),
            name_hash,
            cfg_hash: shape.map(|shape| Hex(shape.cfg_hash.0)),
            counters: shape.map(|shape| shape.counters.into()),
            indirect_calls: shape.map(|shape| shape.value_sites[0].into()),
            memory_operations: shape.map(|shape| shape.value_sites[1].into()),
            edges: sizes.map(|sizes| sizes.edges),
            selects: sizes.map(|sizes| sizes.selects),
        }
    }

    fn sizes(&self) -> [(&'static str, Option<u64>); 5] {
        [
            ("counters", self.counters),
            ("edges", self.edges),
            ("selects", self.selects),
            ("indirect calls", self.indirect_calls),
            ("memory operations", self.memory_operations),
        ]
    }

    /// What the CFG hashes of a record and its counterpart reveal, if the target shows one.
    pub fn compare_cfg(&self, theirs: &Self, is_ir: bool) -> Option<String> {
        let (our_hash, their_hash) = (CfgHash(self.cfg_hash?.0), CfgHash(theirs.cfg_hash?.0));
        let pairs = self.sizes().into_iter().zip(theirs.sizes());
        let changes =
            changed_numbers(pairs.filter_map(|((what, ours), (_, theirs))| Some((what, [ours?, theirs?]))));
        let finding = if our_hash == their_hash {
            "The CFG hashes are equal."
        } else if !is_ir {
            "Front-end hashes follow the source text that was compiled, after `#if`s and macros, and these differ."
        } else if share_a_graph(our_hash, their_hash) {
            "The hashes are of the same graph, but with other selects or call sites."
        } else {
            "The hashes are of different graphs."
        };
        Some(
            changes.map_or(finding.into(), |changes| format!("{finding} From profile to target: {changes}.")),
        )
    }
}

/// The bytes of `name` that differ from `other`: one range in the file prefix, and one in the symbol.
pub fn differing_parts(name: &str, other: &str) -> [Range<usize>; 2] {
    let split = |name: &str| name.len() - PgoName::split(name.as_bytes()).symbol.len();
    let (at, other_at) = (split(name), split(other));
    let symbol = differing_part(&name[at..], &other[other_at..]);
    [differing_part(&name[..at], &other[..other_at]), at + symbol.start..at + symbol.end]
}

fn differing_part(text: &str, other: &str) -> Range<usize> {
    fn common(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    }
    let start = common(text.chars().zip(other.chars()));
    start..text.len() - common(text[start..].chars().rev().zip(other[start..].chars().rev()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefix_and_symbol_are_compared_apart() {
        let name = "a/x.c;_Z1fm";
        assert_eq!(differing_parts(name, "bb/x.c;_Z1fy").map(|part| &name[part]), ["a", "m"]);
        assert_eq!(differing_parts(name, "_Z1fm").map(|part| &name[part]), ["a/x.c;", ""]);
    }
}
