//! Finds code that training seldom reached, but that the target cannot go around.
//!
//! When the target lacks a fast path, all that took it goes through the slow one. The low counts of the slow path
//! then say nothing of how often it runs, and would make hot code cold.

use crate::ir::graph::{BlockId, EdgeId, EdgeKind, Graph, Loops, OUTSIDE};
use crate::port::inference::{Hint, Hints};
use crate::port::params::*;

/// Drops the hints that leave no room for what is known to flow in. Their branches keep their probabilities.
pub fn widen(graph: &Graph, hints: &mut Hints) {
    let (rooms, mut blocked) = (rooms(graph, hints), Vec::new());
    let is_blocked = |hints: &Hints, starts: &[BlockId], flow| {
        flow >= MIN_SIGNIFICANT_COUNT && !has_room(graph, hints, &rooms, starts, flow)
    };
    let is_misrouted = misrouted(graph, hints);
    for (index, edge) in graph.edge_ids().zip(graph.edges()).filter(|(_, edge)| !is_misrouted[edge.from]) {
        if let Some(hint) = hints.edges[index].filter(|hint| is_blocked(hints, &[edge.to], hint.count)) {
            hints.edges[index] = Some(Hint { weight: INFLOW_WEIGHT, ..hint });
            blocked.push((vec![edge.to], hint.count));
        }
    }
    for block in graph.blocks() {
        let is_divided =
            graph.leaving(block).any(|index| hints.edges[index].is_some_and(|it| it.count > 0.0));
        if let Some(hint) = hints.blocks[block].filter(|_| !is_divided) {
            let starts: Vec<BlockId> = ways_on(graph, hints, block).collect();
            blocked.extend(is_blocked(hints, &starts, hint.count).then_some((starts, hint.count)));
        }
    }
    let mut is_widened = vec![false; graph.nodes()];
    for (mut pending, flow) in blocked {
        while let Some(block) = pending.pop() {
            let is_narrow = rooms[block].is_none_or(|room| room * MAX_DUPLICATION < flow);
            if block != OUTSIDE && is_narrow && !std::mem::replace(&mut is_widened[block], true) {
                hints.blocks[block] = None;
                hints.edges[graph.leaving(block)].fill(None);
                let taken = graph.leaving(block).filter(|&index| hints.probabilities[index] > 0.0);
                pending.extend(taken.map(|index| graph.edges()[index].to));
            }
        }
    }
}

/// Per node, whether it is a switch with an arm that ran far more than its edges say, as when cases have other values
/// in the target. Then its edges are at fault, and not the arms that they lead to.
fn misrouted(graph: &Graph, hints: &Hints) -> Vec<bool> {
    let (entering, mut is_misrouted) = (graph.entering(), vec![false; graph.nodes()]);
    for arm in graph.blocks() {
        let edges = || entering.of(arm).iter().copied();
        let mut origins = edges().map(|index| graph.edges()[index].from);
        if let Some(origin) = origins.next().filter(|&first| origins.all(|other| other == first)) {
            let inflow: f64 = edges().filter_map(|index| hints.edges[index]).map(|hint| hint.count).sum();
            is_misrouted[origin] |= graph.leaving(origin).len() > 2
                && hints.blocks[arm].is_some_and(|hint| hint.count > inflow * MAX_DUPLICATION);
        }
    }
    is_misrouted
}

/// How much each hinted block can take. A loop's header takes as much as the busiest block in the loop: its own
/// hint may come from one of many copies, as when the source dispatches by computed goto.
fn rooms(graph: &Graph, hints: &Hints) -> Vec<Option<f64>> {
    let (loops, mut rooms) =
        (Loops::of(graph), hints.blocks.iter().map(|hint| hint.map(|it| it.count)).collect::<Vec<_>>());
    let mut busiest = vec![0.0; graph.nodes()];
    for block in graph.blocks().filter(|&block| loops.depth(block) > 0) {
        let header = loops.header(block);
        busiest[header] = f64::max(busiest[header], rooms[block].unwrap_or(0.0));
    }
    rooms.iter_mut().zip(busiest).for_each(|(room, busiest)| *room = room.map(|room| room.max(busiest)));
    rooms
}

/// The successors of a block, except for those that it is known or expected never to go to.
fn ways_on(graph: &Graph, hints: &Hints, block: BlockId) -> impl Iterator<Item = BlockId> {
    let is_open = |&index: &EdgeId| match hints.edges[index] {
        Some(hint) => hint.count > 0.0,
        None => graph.edges()[index].kind != EdgeKind::Unwind,
    };
    graph.leaving(block).filter(is_open).map(|index| graph.edges()[index].to)
}

/// Whether the first hinted blocks on the ways from `starts` can take about this much between them.
fn has_room(graph: &Graph, hints: &Hints, rooms: &[Option<f64>], starts: &[BlockId], flow: f64) -> bool {
    let (mut found, mut searched, mut room) = (starts.to_vec(), 0, 0.0);
    while let Some(&block) = found.get(searched) {
        searched += 1;
        match rooms[block] {
            _ if block == OUTSIDE || found.len() > MAX_SEARCHED_BLOCKS => return true,
            Some(count) => room += count,
            None => {
                for next in ways_on(graph, hints, block).take(MAX_SEARCHED_BLOCKS) {
                    if !found.contains(&next) {
                        found.push(next);
                    }
                }
            }
        }
        if room * MAX_DUPLICATION >= flow {
            return true;
        }
    }
    found.is_empty()
}
