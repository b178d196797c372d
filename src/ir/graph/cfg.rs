//! The graph as the instrumenting pass sees it, before it splits any edge.

use super::{Id, Ids, id_type};

id_type! {
    /// `OUTSIDE`, or a block's position in its function, counted from 1.
    BlockId
}

id_type! {
    /// An edge's position in its graph.
    EdgeId
}

/// The virtual node that calls come from and returns go to, which closes the flow.
pub const OUTSIDE: BlockId = BlockId(0);

impl BlockId {
    pub const ENTRY: Self = Self(1);
}

/// Why control passes along an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeKind {
    Plain,
    /// A switch's edge for this value. Version 1 of the capture format cuts it to 32 bits.
    Case(i64),
    /// Into an exception handler or clean-up.
    Unwind,
    /// Out of a coroutine that suspends. The compiler never counts it.
    Suspend,
    /// Out of the function, normally.
    Return,
    /// Out of the function by an exception, or by a call that does not return.
    Abort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub from: BlockId,
    pub to: BlockId,
    pub kind: EdgeKind,
    /// Whether the source code says that it is rarely taken, as with `__builtin_expect`.
    pub unlikely: bool,
    /// The index of the counter that measures it.
    pub counter: Option<u32>,
}

impl Edge {
    pub fn new(from: BlockId, to: BlockId, kind: EdgeKind) -> Self {
        Self { from, to, kind, unlikely: false, counter: None }
    }
}

/// Edge 0 enters the function. Each block's edges follow in successor order, and every block has one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph {
    edges: Vec<Edge>,
    /// Where each node's edges start, and then where the last one's end.
    starts: Vec<EdgeId>,
}

impl TryFrom<Vec<Edge>> for Graph {
    type Error = &'static str;

    fn try_from(edges: Vec<Edge>) -> Result<Self, Self::Error> {
        if !matches!(
            edges[..],
            [Edge { from: OUTSIDE, to: BlockId::ENTRY, .. }, Edge { from: BlockId::ENTRY, .. }, ..]
        ) {
            return Err("the graph has no entry block");
        }
        let mut starts = vec![EdgeId(0)];
        for (index, edge) in EdgeId::all().zip(&edges) {
            match (edge.from.index() + 1).checked_sub(starts.len()) {
                Some(0) => {}
                Some(1) => starts.push(index),
                _ => return Err("the graph's edges are out of order"),
            }
        }
        if edges.iter().any(|edge| edge.to.index() >= starts.len()) {
            return Err("an edge leads to no block");
        }
        starts.push(EdgeId::at(edges.len()));
        Ok(Self { edges, starts })
    }
}

impl Graph {
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The number of blocks, plus one for `OUTSIDE`.
    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn blocks(&self) -> Ids<BlockId> {
        Ids { start: BlockId::ENTRY, end: BlockId::at(self.nodes()) }
    }

    pub fn edge_ids(&self) -> Ids<EdgeId> {
        EdgeId::below(self.edges.len())
    }

    /// The edges that leave `node`.
    pub fn leaving(&self, node: BlockId) -> Ids<EdgeId> {
        Ids { start: self.starts[node], end: self.starts[node.index() + 1] }
    }

    /// The blocks that follow `node`, once for each edge.
    pub fn successors(&self, node: BlockId) -> impl DoubleEndedIterator<Item = BlockId> + '_ {
        self.edges[self.leaving(node)].iter().map(|edge| edge.to).filter(|&to| to != OUTSIDE)
    }

    /// For tests: block `n` has the successors `successors[n - 1]`, and `counted` lists edges in counter order.
    #[cfg(test)]
    pub fn sketch(successors: &[&[u32]], counted: &[usize]) -> Self {
        let mut edges = vec![Edge::new(OUTSIDE, BlockId::ENTRY, EdgeKind::Plain)];
        for (from, successors) in (1..).map(BlockId).zip(successors) {
            edges.extend(successors.iter().map(|&to| Edge::new(from, BlockId(to), EdgeKind::Plain)));
            edges.extend(successors.is_empty().then(|| Edge::new(from, OUTSIDE, EdgeKind::Return)));
        }
        for (counter, &edge) in (0..).zip(counted) {
            edges[edge].counter = Some(counter);
        }
        edges.try_into().unwrap()
    }
}
