//! Finds new branches between two versions of the same work, as behind a feature flag.
//!
//! Alignment gives the trained counts to one version. Nothing says that it is the one that runs, so the other must not
//! be made cold.

use crate::ir::capture::{AnchorKind, Body};
use crate::ir::graph::{BlockId, EdgeId, Graph, reverse_postorder};
use crate::port::inference::{Hint, Hints};
use crate::port::params::*;

/// The hints that hold whichever versions run, and those for the versions that `counts` leaves idle.
pub fn of(root: Body<'_>, hints: &Hints, counts: &[f64]) -> Option<[Hints; 2]> {
    let graph = &root.function().graph;
    let forks = root.frames().flat_map(|body| {
        let branches = body.anchors().iter().filter(|it| matches!(it.kind, AnchorKind::Branch(_)));
        branches.filter_map(move |it| Some((body, one_sided(graph, hints, counts, it.block)?)))
    });
    let (blocks, mut common, mut copied) = (graph.node_counts(counts), None, Vec::new());
    let mut taken = Vec::new();
    for (body, [busy, idle]) in forks.take(MAX_FORKS) {
        let arms = [busy, idle].map(|edge| only_through(graph, edge));
        let Some(copies) = copied_calls(body, &arms, &blocks) else { continue };
        let common: &mut Hints = common.get_or_insert_with(|| hints.clone());
        for block in graph.blocks().filter(|&block| arms[0][block] || arms[1][block]) {
            common.blocks[block] = None;
            common.edges[graph.leaving(block)].fill(None);
        }
        copied.extend(copies);
        taken.extend([(busy, counts[idle]), (idle, counts[busy])]);
    }
    let (mut other, hint) = (common.clone()?, |count| Some(Hint { count, weight: MAX_BLOCK_WEIGHT }));
    copied.into_iter().for_each(|(block, count)| other.blocks[block] = hint(count));
    taken.into_iter().for_each(|(edge, count)| other.edges[edge] = hint(count));
    Some([common?, other])
}

/// The busy and the idle edge of a branch that training did not have, unless the code itself says that one is rare.
fn one_sided(graph: &Graph, hints: &Hints, counts: &[f64], block: BlockId) -> Option<[EdgeId; 2]> {
    let mut edges: [EdgeId; 2] = Vec::from_iter(graph.leaving(block)).try_into().ok()?;
    edges.sort_by(|&a, &b| counts[b].total_cmp(&counts[a]));
    let [busy, idle] = edges;
    let is_open = hints.edges[idle].is_none() && hints.probabilities[idle] > LIMIT_PROBABILITY;
    (is_open && counts[busy] >= MIN_SIGNIFICANT_COUNT.max(counts[idle] * MAX_DUPLICATION)).then_some(edges)
}

/// Per node, whether every way to it takes `edge`.
fn only_through(graph: &Graph, edge: EdgeId) -> Vec<bool> {
    let others = |node| graph.leaving(node).filter(move |&it| it != edge).map(|it| graph.edges()[it].to);
    let mut flags = vec![true; graph.nodes()];
    reverse_postorder(graph.nodes(), [BlockId::ENTRY], others).into_iter().for_each(|it| flags[it] = false);
    flags
}

/// If the idle arm has the calls that the busy one makes most: their blocks, with the counts of the originals.
fn copied_calls(body: Body<'_>, arms: &[Vec<bool>; 2], blocks: &[f64]) -> Option<Vec<(BlockId, f64)>> {
    let [originals, mut copies] = arms.each_ref().map(|is_in_arm| {
        let calls = body.anchors().iter().filter(|it| is_in_arm[it.block] && body.callee(it).is_some());
        Vec::from_iter(calls.map(|it| (body.callee_key(it), it.block)).take(MAX_SEARCHED_BLOCKS))
    });
    let copy = |&(callee, block): &(u64, BlockId)| {
        Some((callee, (copies.remove(copies.iter().position(|it| it.0 == callee)?).1, blocks[block])))
    };
    let (callees, copied): (Vec<_>, Vec<_>) = originals.iter().filter_map(copy).unzip();
    // One callee in common may well be chance.
    callees.iter().find(|&&it| it != callees[0])?;
    let all: f64 = originals.iter().map(|&(_, block)| blocks[block]).sum();
    (2.0 * copied.iter().map(|it| it.1).sum::<f64>() > all).then_some(copied)
}
