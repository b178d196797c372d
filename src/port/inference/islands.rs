//! Joins counted loops that no counted edge leads to with the rest of their function.

use crate::ir::graph::{BlockId, EdgeId, Graph, Groups, OUTSIDE};

/// A loop with counts that nothing enters conserves flow, but the compiler takes it for cold. This leads
/// one execution from the entry through each such loop and out.
pub fn connect(graph: &Graph, counts: &mut [u64]) {
    let edges = graph.edges();
    let mut is_reached = vec![false; graph.nodes()];
    let spread = |from: BlockId, is_reached: &mut [bool], counts: &[u64]| {
        let mut pending = vec![from];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_reached[node], true) {
                pending.extend(
                    graph.leaving(node).filter(|&index| counts[index] > 0).map(|index| edges[index].to),
                );
            }
        }
    };
    spread(OUTSIDE, &mut is_reached, counts);
    let is_island = |block: BlockId, is_reached: &[bool], counts: &[u64]| {
        !is_reached[block] && graph.leaving(block).any(|index| counts[index] > 0)
    };
    if !graph.blocks().any(|block| is_island(block, &is_reached, counts)) {
        return;
    }
    let leaving =
        Groups::new(graph.nodes(), graph.edge_ids().zip(edges).map(|(index, edge)| (edge.from, index)));
    let (mut from_entry, mut to_exit) =
        (Routes::new(graph, &leaving, counts, true), Routes::new(graph, &graph.entering(), counts, false));
    for block in graph.block_order() {
        if is_island(block, &is_reached, counts) {
            from_entry.load[block] += 1;
            to_exit.load[block] += 1;
            spread(block, &mut is_reached, counts);
        }
    }
    from_entry.add_to(counts);
    to_exit.add_to(counts);
}

/// A tree of routes between `OUTSIDE` and every block, which use as few edges without a count as they can.
struct Routes {
    /// (node, the edge towards `OUTSIDE`, the node at its other end), parents first.
    steps: Vec<(BlockId, EdgeId, BlockId)>,
    /// How many executions start or end at each node.
    load: Vec<u64>,
}

impl Routes {
    fn new(graph: &Graph, adjacent: &Groups<BlockId, EdgeId>, counts: &[u64], forwards: bool) -> Self {
        let mut is_reached = vec![false; graph.nodes()];
        let (mut steps, mut queue) =
            (Vec::new(), std::collections::VecDeque::from([(OUTSIDE, EdgeId(0), OUTSIDE)]));
        while let Some(step @ (node, ..)) = queue.pop_front() {
            if std::mem::replace(&mut is_reached[node], true) {
                continue;
            }
            steps.extend((node != OUTSIDE).then_some(step));
            for index in adjacent.of(node).iter().copied() {
                let edge = graph.edges()[index];
                let next = (if forwards { edge.to } else { edge.from }, index, node);
                if counts[index] > 0 { queue.push_front(next) } else { queue.push_back(next) }
            }
        }
        Self { steps, load: vec![0; graph.nodes()] }
    }

    fn add_to(mut self, counts: &mut [u64]) {
        for (node, edge, parent) in self.steps.into_iter().rev() {
            counts[edge] = counts[edge].saturating_add(self.load[node]);
            self.load[parent] += self.load[node];
        }
    }
}
