//! Recovers a function's numbers of edges and selects from its CFG hash.

use super::hash::{SUCCESSOR_BITS, sizes_digest};
use crate::symbol::CfgHash;

/// The search tries many pairs against 28 bits. Past these bounds, too many would fit by chance.
const MAX_COUNTERS: u64 = 4096;
const MAX_SELECTS: u64 = 512;

/// What an IR hash says of a function's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    pub edges: u64,
    pub selects: u64,
}

impl Sizes {
    /// `None` unless exactly one plausible pair gives the hash.
    pub fn behind(hash: CfgHash, counters: u64, [calls, memory_operations, _]: [u16; 3]) -> Option<Self> {
        let calls = if hash.has_context_sensitive_bit() { 0 } else { calls };
        let plausible = (0..counters.min(MAX_SELECTS)).flat_map(|selects| {
            let counted_edges = counters - selects;
            (counted_edges..4 * counted_edges + 64).map(move |edges| Self { edges, selects })
        });
        let mut fitting = plausible.take_while(|_| counters <= MAX_COUNTERS).filter(|sizes| {
            let digest = sizes_digest([sizes.selects, calls.into(), memory_operations.into(), sizes.edges]);
            // The digest of the successors is added below this one, and overlaps it by four bits.
            ((hash.0 >> SUCCESSOR_BITS) as u32).wrapping_sub(digest as u32) < 16
        });
        fitting.next().filter(|_| fitting.next().is_none())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::graph::{Graph, share_a_graph};

    #[test]
    fn sizes_come_back_out_of_a_hash() {
        let diamond = Graph::sketch(&[&[2, 3], &[4], &[4], &[]], &[]);
        let hash = diamond.cfg_hash(3, 1, 2);
        assert_eq!(Sizes::behind(hash, 5, [1, 2, 0]), Some(Sizes { edges: 6, selects: 3 }));
        assert_eq!(Sizes::behind(hash, 5, [0, 0, 0]), None);
        assert!(share_a_graph(hash, diamond.cfg_hash(0, 0, 0)));
    }
}
