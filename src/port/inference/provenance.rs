//! Which counts rest on a measurement, and which on a branch probability.

use super::solve::Hints;
use crate::ir::graph::{Graph, Groups, Id};
use crate::symbol::digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Provenance {
    /// Training counted the same code.
    Measured,
    /// It follows from measured counts, by conservation of flow.
    Inferred,
    /// Another count would fit the measurements as well.
    Estimated,
}

/// The provenance of each count of a graph.
pub struct Provenances {
    pub edges: Vec<Provenance>,
    pub blocks: Vec<Provenance>,
}

impl Provenances {
    pub fn all(graph: &Graph, provenance: Provenance) -> Self {
        Self { edges: vec![provenance; graph.edges().len()], blocks: vec![provenance; graph.nodes()] }
    }

    /// A count is open if flow can be moved around a cycle through it, on which nothing is measured.
    pub fn of(graph: &Graph, hints: &Hints, counts: &[f64]) -> Self {
        // As in the solver, each node is an arc from its way in to its way out.
        let edges = graph.edges().iter().map(|edge| [2 * edge.from.0 + 1, 2 * edge.to.0]);
        let arcs: Vec<_> = edges.chain(u32::below(graph.nodes()).map(|it| [2 * it, 2 * it + 1])).collect();
        let hints = hints.edges.iter().chain(&hints.blocks);
        let mut edges: Vec<_> =
            hints.map(|hint| hint.map_or(Provenance::Inferred, |_| Provenance::Measured)).collect();
        let counts = [counts, &graph.node_counts(counts)].concat();
        let is_open = |&arc: &usize| edges[arc] == Provenance::Inferred && counts[arc] > 0.0;
        let open: Vec<usize> = (0..arcs.len()).filter(is_open).collect();
        let ends: Vec<_> = open.iter().map(|&arc| arcs[arc]).collect();
        for (arc, _) in open.into_iter().zip(on_cycles(2 * graph.nodes(), &ends)).filter(|it| it.1) {
            edges[arc] = Provenance::Estimated;
        }
        let blocks = edges.split_off(graph.edges().len());
        for block in graph.blocks().filter(|&block| graph.leaving(block).len() == 1) {
            edges[graph.leaving(block)][0] = blocks[block].min(edges[graph.leaving(block)][0]);
        }
        Self { blocks, edges }
    }
}

/// Whether each arc of an undirected graph lies on a cycle.
fn on_cycles(nodes: usize, arcs: &[[u32; 2]]) -> Vec<bool> {
    let touching = Groups::new(nodes, (0u32..).zip(arcs).flat_map(|(arc, ends)| ends.map(|end| (end, arc))));
    // A spanning forest, as (node, the arc to its parent, its parent), parents first.
    let (mut is_seen, mut is_cyclic, mut forest) = (vec![false; nodes], vec![true; arcs.len()], Vec::new());
    for root in 0..nodes {
        let mut pending = Vec::from_iter((!std::mem::replace(&mut is_seen[root], true)).then_some(root));
        while let Some(node) = pending.pop() {
            for arc in touching.of(node as u32).iter().map(|&arc| arc as usize) {
                let next = (arcs[arc][0] ^ arcs[arc][1]) as usize ^ node;
                if !std::mem::replace(&mut is_seen[next], true) {
                    is_cyclic[arc] = false;
                    forest.push((next, arc, node));
                    pending.push(next);
                }
            }
        }
    }
    // Every other arc tags both its ends. The tags in a subtree cancel unless such an arc leaves it.
    let mut tags = vec![0; nodes];
    for (arc, ends) in (0u32..).zip(arcs).filter(|&(arc, _)| is_cyclic[arc as usize]) {
        ends.iter().for_each(|&end| tags[end as usize] ^= digest(arc));
    }
    for (node, arc, parent) in forest.into_iter().rev() {
        is_cyclic[arc] = tags[node] != 0;
        tags[parent] ^= tags[node];
    }
    is_cyclic
}

#[cfg(test)]
mod tests {
    use super::Provenance::{Estimated, Inferred, Measured};
    use super::*;
    use crate::port::inference::Hint;

    #[test]
    fn the_arms_of_a_new_branch_are_estimated_and_what_follows_them_is_inferred() {
        let graph = Graph::sketch(&[&[2, 3], &[4], &[4], &[]], &[]);
        let mut hints = Hints { blocks: vec![None; 5], edges: vec![None; 6], probabilities: Vec::new() };
        hints.blocks[1] = Some(Hint { count: 8.0, weight: 1 });
        let counts = [8.0, 4.0, 4.0, 4.0, 4.0, 8.0];
        assert_eq!(
            Provenances::of(&graph, &hints, &counts).blocks[1..],
            [Measured, Estimated, Estimated, Inferred]
        );
        hints.blocks[2] = Some(Hint { count: 4.0, weight: 1 });
        assert_eq!(
            Provenances::of(&graph, &hints, &counts).blocks[1..],
            [Measured, Measured, Inferred, Inferred]
        );
    }
}
