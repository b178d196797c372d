//! Whether two captured functions have one shape and one meaning for each counter, and if not, what differs.

use foldhash::HashSet;

use super::{Match, align, same_cases};
use crate::ir::capture::{AnchorKind, Body, Function};
use crate::ir::graph::{BlockId, EdgeId, EdgeKind};
use crate::symbol::digest;

/// How a function differs between two builds. Each pair of numbers is (trained build, target).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub blocks: [usize; 2],
    pub unwind_edges: [usize; 2],
    pub selects: [usize; 2],
    pub indirect_calls: [usize; 2],
    pub memory_operations: [usize; 2],
    /// Whether the graphs are the same, with the same code in the same places.
    pub same_shape: bool,
    /// The branches and selects that only one build has, in line order.
    pub branches: Vec<LoneBranch>,
}

/// A branch, switch or select that has no counterpart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoneBranch {
    /// Its line in the function itself; for inlined code, that of the call.
    pub line: u32,
    /// Whether it is the target that has it.
    pub in_target: bool,
    /// The innermost inlined function that it is in, if any.
    pub inlined_from: Option<Box<[u8]>>,
}

pub fn compare(source: Body<'_>, target: Body<'_>) -> Difference {
    let both = |measure: fn(&Function) -> usize| [source, target].map(|body| measure(body.function()));
    let matches = align_frames(source, target);
    let matched: HashSet<_> = matches
        .iter()
        .flat_map(|found| [(false, source.id_of(found.source)), (true, target.id_of(found.target))])
        .collect();
    let mut branches = Vec::new();
    for (body, in_target) in [(source, false), (target, true)] {
        let lone = body
            .decisions()
            .into_iter()
            .filter(|decision| !matched.contains(&(in_target, body.id_of(decision.anchor))));
        branches.extend(lone.map(|decision| LoneBranch {
            line: decision.outermost.line,
            in_target,
            inlined_from: decision.inlined_from.map(Box::from),
        }));
    }
    branches.sort_unstable();
    Difference {
        blocks: both(|function| function.graph.blocks().len()),
        unwind_edges: both(|it| it.graph.edges().iter().filter(|edge| edge.kind == EdgeKind::Unwind).count()),
        selects: both(|function| function.select_counters().len()),
        indirect_calls: both(|function| function.value_sites[0].into()),
        memory_operations: both(|function| function.value_sites[1].into()),
        same_shape: same_shape(source, target).is_some(),
        branches,
    }
}

/// If two functions have the same graph and selects, and nothing shows that their code is arranged
/// otherwise on it: for each edge of the target, the source's.
pub fn same_shape(source: Body<'_>, target: Body<'_>) -> Option<Vec<EdgeId>> {
    let (from, to) = (source.function(), target.function());
    let nodes = to
        .graph
        .nodes_in(&from.graph)
        .filter(|_| from.select_counters().len() == to.select_counters().len())?;
    let edges: Vec<EdgeId> = nodes.iter().flat_map(|&node| from.graph.leaving(node)).collect();
    // Other values may be another platform's constants, but the same value on another edge is a reordering.
    let has_moved_case = |block: BlockId| {
        same_cases((&from.graph, nodes[block]), (&to.graph, block))
            .into_iter()
            .any(|(was, is)| edges[is] != was)
    };
    let is_rearranged = to.graph.blocks().any(has_moved_case)
        || is_contradicted(&align_frames(source, target), from, to, &nodes);
    (!is_rearranged).then_some(edges)
}

/// Whether the source's counters, read as the target's, give the right count for every edge and select.
pub fn counters_agree(source: Body<'_>, target: Body<'_>) -> bool {
    let (from, to) = (source.function(), target.function());
    let Some(edges) = same_shape(source, target).filter(|_| from.counters == to.counters) else {
        return false;
    };
    // Each count is a sum of counters with signs, so one arbitrary set of counters tells two such sums apart.
    let counters: Vec<u64> = (0..from.counters).map(digest).collect();
    let counts = from.graph.edge_counts(&counters);
    let mut pairs = to.graph.edges().iter().zip(edges);
    pairs.all(|(edge, index)| {
        edge.counter.is_none_or(|counter| counts[index] == counters[counter as usize].into())
    })
}

/// The matches of two functions and of the calls that both have inlined.
fn align_frames<'a>(source: Body<'a>, target: Body<'a>) -> Vec<Match<'a>> {
    let (mut matches, mut pending) = (Vec::new(), vec![(source, target)]);
    while let Some((source, target)) = pending.pop() {
        for found in align(source, target) {
            if let (AnchorKind::Inlined { frame: from }, AnchorKind::Inlined { frame: to }) =
                (found.source.kind, found.target.kind)
            {
                pending.push((Body { frame: from, ..source }, Body { frame: to, ..target }));
            }
            matches.push(found);
        }
    }
    matches
}

/// Whether the matches show that equal graphs mean different things, as when a condition is inverted and its
/// arms are exchanged. `nodes` leads from the target's nodes to the source's.
fn is_contradicted(matches: &[Match<'_>], from: &Function, to: &Function, nodes: &[BlockId]) -> bool {
    let mut is_confirmed = vec![false; nodes.len()];
    let mut inverted = Vec::new();
    for &Match { source, target, .. } in
        matches.iter().filter(|found| found.is_sure && !found.target.unwinding)
    {
        let is_in_place = nodes[target.block] == source.block;
        match (source.kind, target.kind) {
            // These are free to move.
            (AnchorKind::Inlined { .. }, _)
            | (
                _,
                AnchorKind::Inlined { .. } | AnchorKind::Load | AnchorKind::Arithmetic | AnchorKind::Jump,
            ) => {
                continue;
            }
            (
                AnchorKind::Select { counter: was, condition },
                AnchorKind::Select { counter: is, condition: other },
            ) => {
                let is_in_order = was - from.select_counters().start == is - to.select_counters().start;
                if !is_in_order || condition.is_inverse_of(other) == Some(true) {
                    return true;
                }
            }
            _ if !is_in_place => return true,
            (AnchorKind::Branch(condition), AnchorKind::Branch(other))
                if condition.is_inverse_of(other) == Some(true) =>
            {
                if condition.is_same_test(other) {
                    return true;
                }
                inverted.push(target.block);
            }
            _ => {}
        }
        is_confirmed[target.block] |= is_in_place;
    }
    inverted.into_iter().any(|block| !to.graph.successors(block).any(|next| is_confirmed[next]))
}
