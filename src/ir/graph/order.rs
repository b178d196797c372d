//! Walks over a graph: block order and reachability.

use std::marker::PhantomData;

use super::{BlockId, Edge, EdgeId, EdgeKind, Graph, Id, OUTSIDE};

/// Ids sorted into groups, such as the edges that enter each node.
#[derive(Debug)]
pub struct Groups<G, M> {
    starts: Vec<u32>,
    members: Vec<M>,
    group: PhantomData<G>,
}

impl<G: Id, M: Id> Groups<G, M> {
    /// `items` are (group, member). Members keep their order.
    pub fn new(groups: usize, items: impl Iterator<Item = (G, M)> + Clone) -> Self {
        let mut starts = vec![0; groups + 2];
        items.clone().for_each(|(group, _)| starts[group.index() + 2] += 1);
        (2..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        let mut members = vec![M::at(0); starts[groups + 1] as usize];
        for (group, member) in items {
            let next = &mut starts[group.index() + 1];
            members[*next as usize] = member;
            *next += 1;
        }
        Self { starts, members, group: PhantomData }
    }

    pub fn of(&self, group: G) -> &[M] {
        &self.members[self.starts[group.index()] as usize..self.starts[group.index() + 1] as usize]
    }
}

/// The nodes that `roots` reach, each before its successors except along an edge that closes a cycle.
pub fn reverse_postorder<N: Id, S: Iterator<Item = N>>(
    nodes: usize,
    roots: impl IntoIterator<Item = N>,
    successors: impl Fn(N) -> S,
) -> Vec<N> {
    let (mut seen, mut order, mut path) = (vec![false; nodes], Vec::with_capacity(nodes), Vec::new());
    let mut is_new = |node: N| !std::mem::replace(&mut seen[node.index()], true);
    for root in roots {
        path.extend(is_new(root).then(|| (root, successors(root))));
        while let Some((node, rest)) = path.last_mut() {
            if let Some(next) = rest.find(|&next| is_new(next)) {
                path.push((next, successors(next)));
            } else {
                order.push(*node);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

impl Graph {
    /// The edges that enter each node.
    pub fn entering(&self) -> Groups<BlockId, EdgeId> {
        Groups::new(self.nodes(), self.edge_ids().zip(self.edges()).map(|(index, edge)| (edge.to, index)))
    }

    /// The reachable blocks in reverse postorder.
    pub fn block_order(&self) -> Vec<BlockId> {
        reverse_postorder(self.nodes(), [BlockId::ENTRY], |block| self.successors(block).rev())
    }

    /// Each node's position in `block_order`; the largest number for one that is not in it.
    pub fn ranks(&self) -> Vec<u32> {
        let mut ranks = vec![u32::MAX; self.nodes()];
        (0..).zip(self.block_order()).for_each(|(rank, block)| ranks[block] = rank);
        ranks
    }

    /// Which blocks run while no exception is in flight.
    pub fn reached_without_unwinding(&self) -> Vec<bool> {
        self.flags_of(reverse_postorder(self.nodes(), [BlockId::ENTRY], |block| {
            let edges = self.edges()[self.leaving(block)].iter();
            edges.filter(|edge| edge.kind != EdgeKind::Unwind).map(|edge| edge.to)
        }))
    }

    /// From which nodes `OUTSIDE` can be reached along edges that are `usable`.
    pub fn can_leave(&self, usable: impl Fn(&Edge) -> bool) -> Vec<bool> {
        let entering = self.entering();
        self.flags_of(reverse_postorder(self.nodes(), [OUTSIDE], |node| {
            let edges = entering.of(node).iter().map(|&index| &self.edges()[index]);
            edges.filter(|edge| usable(edge)).map(|edge| edge.from)
        }))
    }

    /// From which nodes the function can return normally.
    pub fn can_return(&self) -> Vec<bool> {
        self.can_leave(|edge| !matches!(edge.kind, EdgeKind::Abort | EdgeKind::Unwind))
    }

    fn flags_of(&self, nodes: Vec<BlockId>) -> Vec<bool> {
        let mut flags = vec![false; self.nodes()];
        nodes.into_iter().for_each(|node| flags[node] = true);
        flags
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_loop_cannot_be_left() {
        let graph = Graph::sketch(&[&[2, 3], &[2], &[]], &[]);
        assert_eq!(graph.can_leave(|_| true), [true, true, false, true]);
    }
}
