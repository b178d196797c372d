//! Which case of one switch is which of another.

use super::diff;
use crate::ir::graph::{BlockId, EdgeId, EdgeKind, Graph};

/// The edges out of a block that are cases, with their values.
pub fn cases(graph: &Graph, block: BlockId) -> impl Iterator<Item = (i64, EdgeId)> + Clone {
    graph.leaving(block).filter_map(|index| match graph.edges()[index].kind {
        EdgeKind::Case(value) => Some((value, index)),
        _ => None,
    })
}

/// The edges of two switches that have the same value, as (source, target). The low half of a value is enough
/// where it tells the cases apart, since the other build's type may be narrower.
pub fn same_cases(source: (&Graph, BlockId), target: (&Graph, BlockId)) -> Vec<(EdgeId, EdgeId)> {
    let sides = [source, target].map(|(graph, block)| cases(graph, block));
    let by = |mask: u64| {
        diff::unique(sides.clone().map(|it| it.map(move |(value, edge)| (value as u64 & mask, edge))))
    };
    std::cmp::max_by_key(by(u32::MAX.into()), by(u64::MAX), Vec::len)
}
