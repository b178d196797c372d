//! The loops of a graph, and how they nest.

use super::{BlockId, Edge, Graph, Id, OUTSIDE};

/// Which loop each block is in. A loop is known by its header.
#[derive(Debug)]
pub struct Loops {
    /// Per node, the header of the innermost loop around it that it does not head itself, or `OUTSIDE`.
    outer: Vec<BlockId>,
    is_header: Vec<bool>,
    depths: Vec<u32>,
}

impl Loops {
    pub fn of(graph: &Graph) -> Self {
        let (order, ranks, entering) = (graph.block_order(), graph.ranks(), graph.entering());
        let before = |node: BlockId| {
            let nodes = entering.of(node).iter().map(|&index| graph.edges()[index].from);
            nodes.filter(|&from| ranks[from] != u32::MAX)
        };
        let mut is_header = vec![false; graph.nodes()];
        let mut outer = vec![OUTSIDE; graph.nodes()];
        // Inner loops come first, and then stand for all their blocks, so that each block is visited once.
        let mut outermost: Vec<BlockId> = BlockId::below(graph.nodes()).collect();
        for &header in order.iter().rev() {
            let is_inside = |node: &BlockId| ranks[*node] >= ranks[header];
            let mut pending: Vec<BlockId> = before(header).filter(is_inside).collect();
            is_header[header] = !pending.is_empty();
            while let Some(mut node) = pending.pop() {
                while outermost[node] != node {
                    outermost[node] = outermost[outermost[node]];
                    node = outermost[node];
                }
                if node != header {
                    (outermost[node], outer[node]) = (header, header);
                    pending.extend(before(node).filter(is_inside));
                }
            }
        }
        let mut depths = vec![0; graph.nodes()];
        for block in order {
            depths[block] = depths[outer[block]] + u32::from(is_header[block]);
        }
        Self { outer, is_header, depths }
    }

    /// The header of the innermost loop around a node, or `OUTSIDE`.
    pub fn header(&self, node: BlockId) -> BlockId {
        if self.is_header[node] { node } else { self.outer(node) }
    }

    /// As `header`, except that a header gives that of the loop around its own.
    pub fn outer(&self, node: BlockId) -> BlockId {
        self.outer[node]
    }

    /// How many loops surround a node.
    pub fn depth(&self, node: BlockId) -> u32 {
        self.depths[node]
    }

    /// Whether an edge leaves the innermost loop around its start.
    pub fn is_exit(&self, &Edge { from, to, .. }: &Edge) -> bool {
        self.depth(to) <= self.depth(from) && self.header(to) != self.header(from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_loops_have_their_depths_and_exits() {
        let graph = Graph::sketch(&[&[2], &[3, 6], &[4, 5], &[3], &[2], &[]], &[]);
        let loops = Loops::of(&graph);
        assert_eq!(loops.depths, [0, 0, 1, 2, 2, 1, 0]);
        let exits = graph.edges().iter().filter(|edge| loops.is_exit(edge));
        assert_eq!(exits.map(|edge| (edge.from.0, edge.to.0)).collect::<Vec<_>>(), [(2, 6), (3, 5)]);
    }
}
