//! Static branch probabilities, after LLVM's `BranchProbabilityInfo`, for where no training run says.

use super::regions::{AllocatingArm, Regions};
use crate::ir::capture::{AnchorKind, Condition, Function, Relation};
use crate::ir::graph::{BlockId, EdgeId, EdgeKind, Graph, Id, Loops};
use crate::port::params::*;

/// The optimiser makes selects of tests that have no rare side to skip, so equality says nothing there.
pub fn of_select(condition: Condition) -> f64 {
    if condition.relation == Relation::Equal && condition.constant != Some(-1) {
        0.5
    } else {
        of_condition(condition)
    }
}

/// How often a condition holds.
fn of_condition(condition: Condition) -> f64 {
    let probability = match (condition.relation, condition.constant) {
        (Relation::Equal, Some(-1)) => LIMIT_PROBABILITY,
        (Relation::Equal, _) => EQUAL_PROBABILITY,
        (Relation::Less, Some(MIN_CAP..)) => 1.0 - LIMIT_PROBABILITY,
        (Relation::Constant, _) => 0.0,
        _ => 0.5,
    };
    if condition.negated { 1.0 - probability } else { probability }
}

/// Each edge's share of its block's count.
pub fn of_edges(function: &Function, regions: &Regions) -> Vec<f64> {
    let (graph, loops) = (&function.graph, &regions.loops);
    let mut conditions = vec![None; graph.nodes()];
    for anchor in &function.anchors {
        if let AnchorKind::Branch(condition) = anchor.kind {
            conditions[anchor.block] = Some(condition);
        }
    }
    let mut weights = declared_weights(graph);
    let is_exit = |index: EdgeId| loops.is_exit(&graph.edges()[index]);
    let is_open = |&block: &BlockId| graph.leaving(block).filter(|&index| weights[index] == 1.0).count() > 1;
    let (loop_tests, others): (Vec<BlockId>, Vec<BlockId>) =
        graph.blocks().filter(is_open).partition(|&block| graph.leaving(block).any(is_exit));
    for block in others {
        let Some(condition) = conditions[block] else { continue };
        let leaving = graph.leaving(block);
        let compares_sizes = matches!(condition.relation, Relation::Less | Relation::Greater);
        let (edge, share) = match (regions.allocating_arm(block), regions.external_calls.edge(block)) {
            (Some(arm), _) => (arm.edge, of_allocating(&arm)),
            // This is how a container looks whose growth is in the compiled part of its library.
            (None, Some(edge)) if compares_sizes => (edge, ALLOCATION_PROBABILITY),
            _ => (leaving.start, of_condition(condition)),
        };
        favour(&mut weights[leaving.clone()], |side| EdgeId::at(leaving.start.index() + side) == edge, share);
    }
    let tests_per_trip = passes_per_trip(graph, loops, &weights, &loop_tests);
    for block in loop_tests.into_iter().filter(|&block| !graph.leaving(block).all(is_exit)) {
        let (leaving, tests) = (graph.leaving(block), tests_per_trip[loops.header(block)]);
        let condition = conditions[block].filter(|_| tests == 1.0);
        let fixed = condition.and_then(|it| fixed_trips(it, is_exit(leaving.start)));
        let trips = fixed.or_else(|| regions.trips(block)).unwrap_or(0.0).max(DEFAULT_TRIPS);
        // Spread over the tests, without a `powf`, whose last digit differs from host to host.
        let share = 1.0 / (1.0 + (trips - 1.0) * tests + (tests - 1.0) / 2.0);
        favour(
            &mut weights[leaving.clone()],
            |side| is_exit(EdgeId::at(leaving.start.index() + side)),
            share,
        );
    }
    for node in BlockId::below(graph.nodes()) {
        let weights = &mut weights[graph.leaving(node)];
        let (total, even) = (weights.iter().sum::<f64>(), 1.0 / weights.len() as f64);
        weights.iter_mut().for_each(|weights| *weights = if total > 0.0 { *weights / total } else { even });
    }
    weights
}

/// Per header, how many of the `tests` that can end its loop a trip passes, when some are on different paths.
fn passes_per_trip(graph: &Graph, loops: &Loops, weights: &[f64], tests: &[BlockId]) -> Vec<f64> {
    // Per block, the share of its loop's trips that reach it; per header, that of the trips of the loop around it.
    let (mut reach, mut entered) = (vec![0.0; graph.nodes()], vec![0.0; graph.nodes()]);
    for block in graph.block_order() {
        let header = loops.header(block);
        if header == block {
            entered[block] = std::mem::replace(&mut reach[block], 1.0);
        }
        let stays = |&index: &EdgeId| !loops.is_exit(&graph.edges()[index]);
        let total: f64 = graph.leaving(block).filter(stays).map(|index| weights[index]).sum();
        for index in graph.leaving(block).filter(|&index| weights[index] > 0.0) {
            let to = graph.edges()[index].to;
            if !stays(&index) {
                reach[to] = f64::max(reach[to], entered[header]);
            } else if to != header {
                reach[to] += reach[block] * weights[index] / total;
            }
        }
    }
    let mut passes = vec![0.0; graph.nodes()];
    tests.iter().for_each(|&block| passes[loops.header(block)] += reach[block].min(1.0));
    passes.into_iter().map(|passes: f64| passes.max(1.0)).collect()
}

/// 1 for an ordinary edge, and less for one that the code itself shows to be rare.
fn declared_weights(graph: &Graph) -> Vec<f64> {
    let can_return = graph.can_return();
    let can_leave = graph.can_leave(|edge| edge.kind != EdgeKind::Unwind);
    let is_doomed = |node: BlockId| can_leave[node] && !can_return[node];
    let weights = graph.edges().iter().map(|edge| match edge.kind {
        EdgeKind::Unwind | EdgeKind::Suspend => 0.0,
        _ if is_doomed(edge.to) && !is_doomed(edge.from) => 0.0,
        _ if edge.unlikely => UNLIKELY_PROBABILITY,
        _ => 1.0,
    });
    weights.collect()
}

/// Scales a block's weights so that the chosen edges together have `share`.
fn favour(weights: &mut [f64], is_chosen: impl Fn(usize) -> bool, share: f64) {
    let mut totals = [f64::MIN_POSITIVE; 2];
    weights.iter().enumerate().for_each(|(side, weights)| totals[usize::from(is_chosen(side))] += weights);
    for (side, weights) in weights.iter_mut().enumerate() {
        *weights =
            if is_chosen(side) { *weights / totals[1] * share } else { *weights / totals[0] * (1.0 - share) };
    }
}

/// The trips of a loop that goes on while a number is below a constant.
pub fn fixed_trips(condition: Condition, leaves_if_it_holds: bool) -> Option<f64> {
    let bound = condition.constant.filter(|bound| (1..=MAX_FIXED_TRIPS).contains(bound))?;
    (condition.relation == Relation::Less && condition.negated == leaves_if_it_holds)
        .then(|| f64::from(bound + 1))
}

fn of_allocating(arm: &AllocatingArm<'_>) -> f64 {
    match arm.summary {
        _ if arm.is_committed => COMMITTED_PROBABILITY,
        Some(summary) if summary.allocations > 0.0 => summary.allocations.min(1.0),
        // The source may allocate in the compiled part of its library.
        Some(summary) => summary.external_calls.min(ALLOCATION_PROBABILITY),
        None => ALLOCATION_PROBABILITY,
    }
}
