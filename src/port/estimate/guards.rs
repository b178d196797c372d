//! Control dependence: the branches that decide whether something happens, such as an allocation.

use crate::ir::graph::{BlockId, EdgeId, EdgeKind, Graph, Id, Loops};

/// The branches of one function that decide on one kind of event. Regions are known by their numbers.
#[derive(Default)]
pub struct Guards {
    /// Per node, the edge of its branch that alone leads to an event in the same region.
    edges: Vec<Option<EdgeId>>,
    /// Per node, the region of a guard that every way to the node has passed.
    passed: Vec<Option<usize>>,
}

impl Guards {
    /// Per node, `events` has the region in which the event may happen there, and `branches` that of its branch.
    pub fn new(graph: &Graph, loops: &Loops, events: &[Option<usize>], branches: &[Option<usize>]) -> Self {
        if events.iter().all(Option::is_none) {
            return Self::default();
        }
        let (order, ranks, entering, edges) =
            (graph.block_order(), graph.ranks(), graph.entering(), graph.edges());
        let is_forward = |&index: &EdgeId| {
            let edge = edges[index];
            ranks[edge.from] < ranks[edge.to] && edge.kind != EdgeKind::Unwind
        };
        let mut guards = Self { edges: vec![None; graph.nodes()], passed: vec![None; graph.nodes()] };
        // Per node, the rank and region of the first event that can follow.
        let mut next: Vec<Option<(u32, usize)>> = vec![None; graph.nodes()];
        for &block in order.iter().rev() {
            let (at, leaving) = (block, graph.leaving(block));
            let after = |index: EdgeId| next[edges[index].to].filter(|_| is_forward(&index));
            if let Some(region) = branches[at]
                && !edges[leaving.clone()].iter().any(|edge| loops.is_exit(edge))
            {
                let mut arms = leaving.clone().filter(|&index| after(index).is_some_and(|it| it.1 == region));
                guards.edges[at] = arms.next().filter(|_| arms.next().is_none());
            }
            next[at] = events[at].map(|region| (ranks[at], region)).or(leaving.filter_map(after).min());
        }
        for block in order {
            let ways_in = entering.of(block).iter().copied().filter(is_forward);
            let passed = ways_in.map(|index| {
                let from = edges[index].from;
                if guards.edges[from] == Some(index) { branches[from] } else { guards.passed[from] }
            });
            guards.passed[block] = passed.reduce(|a, b| a.filter(|_| a == b)).flatten();
        }
        guards
    }

    /// The edge that leads to the event, if this block ends in a guard.
    pub fn edge(&self, block: BlockId) -> Option<EdgeId> {
        *self.edges.get(block.index())?
    }

    /// Whether every way to a block has passed a guard of this region.
    pub fn is_passed(&self, region: usize, block: BlockId) -> bool {
        self.passed.get(block.index()) == Some(&Some(region))
    }
}
