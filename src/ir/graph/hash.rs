//! The CFG hash of IR instrumentation (LLVM 12 and later), and the numbering of blocks that it rests on.

use super::{BlockId, Graph, OUTSIDE};
use crate::symbol::CfgHash;

/// The bits of a CFG hash that depend on the successor lists alone.
pub(super) const SUCCESSOR_BITS: u32 = 28;

fn digest(bytes: &[u8]) -> u64 {
    u64::from(!crc32fast::hash(bytes))
}

/// The part of a hash that covers the numbers of selects, indirect calls, memory operations and edges.
pub(super) fn sizes_digest(sizes: [u64; 4]) -> u64 {
    digest(sizes.map(u64::to_le_bytes).as_flattened())
}

/// Whether two hashes are of one graph, whatever their numbers of selects and value sites.
pub fn share_a_graph(a: CfgHash, b: CfgHash) -> bool {
    (a.0 ^ b.0).trailing_zeros() >= SUCCESSOR_BITS
}

impl Graph {
    pub fn cfg_hash(&self, selects: u32, indirect_calls: u16, memory_operations: u16) -> CfgHash {
        let numbers = self.numbers();
        let successors = self.blocks().flat_map(|block| self.successors(block));
        let successors: Vec<u8> = successors.flat_map(|to| numbers[to].to_le_bytes()).collect();
        let sizes =
            [selects.into(), indirect_calls.into(), memory_operations.into(), self.edges().len() as u64];
        let high = sizes_digest(sizes) << SUCCESSOR_BITS;
        CfgHash((high + digest(&successors)) & (u64::MAX >> 4))
    }

    /// Whether `hash` is of this graph, whatever the numbers of selects and value sites.
    pub fn is_hashed_as(&self, hash: CfgHash) -> bool {
        share_a_graph(self.cfg_hash(0, 0, 0), hash)
    }

    /// Each node's number in the order that a walk through the blocks first mentions it.
    fn numbers(&self) -> Vec<u32> {
        let (mut numbers, mut last) = (vec![0; self.nodes()], 0);
        for node in self.edges().iter().flat_map(|edge| [edge.from, edge.to]) {
            if node != OUTSIDE && numbers[node] == 0 {
                last += 1;
                numbers[node] = last;
            }
        }
        numbers
    }

    /// If `other` is the same graph, however its blocks are laid out: its node for each of this one's.
    pub fn nodes_in(&self, other: &Self) -> Option<Vec<BlockId>> {
        if self.nodes() != other.nodes() || self.edges().len() != other.edges().len() {
            return None;
        }
        let (mut images, mut taken) = (vec![None; self.nodes()], vec![false; self.nodes()]);
        (images[OUTSIDE], taken[OUTSIDE]) = (Some(OUTSIDE), true);
        let mut pending = vec![(OUTSIDE, OUTSIDE)];
        // Blocks that nothing reaches can only be told apart by their position.
        let mut unreached = self.blocks();
        loop {
            while let Some((mine, theirs)) = pending.pop() {
                let (mine, theirs) =
                    (&self.edges()[self.leaving(mine)], &other.edges()[other.leaving(theirs)]);
                if mine.len() != theirs.len() {
                    return None;
                }
                for (mine, theirs) in mine.iter().zip(theirs).map(|(mine, theirs)| (mine.to, theirs.to)) {
                    match images[mine] {
                        Some(image) if image == theirs => {}
                        None if !std::mem::replace(&mut taken[theirs], true) => {
                            images[mine] = Some(theirs);
                            pending.push((mine, theirs));
                        }
                        _ => return None,
                    }
                }
            }
            let Some(block) = unreached.find(|&block| images[block].is_none()) else {
                return images.into_iter().collect();
            };
            if std::mem::replace(&mut taken[block], true) {
                return None;
            }
            images[block] = Some(block);
            pending.push((block, block));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_are_the_compilers() {
        let hash = |successors: &[&[u32]]| Graph::sketch(successors, &[]).cfg_hash(0, 0, 0).0;
        assert_eq!(hash(&[&[]]), 0x0a4d_0ad3_efff_ffff);
        assert_eq!(hash(&[&[2, 3], &[3], &[]]), 0x0ae1_5a44_542b_0f02);
        assert_eq!(hash(&[&[3, 2], &[3], &[]]), 0x0ae1_5a43_ac97_6867);
        assert_eq!(hash(&[&[2, 3], &[4], &[4], &[]]), 0x0209_aa3e_3852_da94);
    }

    #[test]
    fn layout_does_not_change_the_graph_but_successor_order_does() {
        let graph = Graph::sketch(&[&[2, 3], &[3], &[]], &[]);
        assert_eq!(
            graph.nodes_in(&Graph::sketch(&[&[3, 2], &[], &[2]], &[])),
            Some([0, 1, 3, 2].map(BlockId).to_vec())
        );
        assert_eq!(graph.nodes_in(&Graph::sketch(&[&[3, 2], &[3], &[]], &[])), None);
    }
}
