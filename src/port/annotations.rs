//! Turns the branch weights that a front-end profile leaves in the IR into a record for the function's IR counters.
//!
//! Inlining and merged branches keep the ratios of weights and not their sums, so the weights count as probabilities.

use foldhash::HashSet;

use super::counts::Counts;
use super::inference::{Hint, Hints, infer};
use super::params::*;
use crate::ir::capture::{AnchorKind, Annotations, Function};
use crate::ir::graph::{BlockId, EdgeKind, Id, Loops};
use crate::profile::Record;

/// A loop with more iterations for each exit is too sensitive to rounding to be solved from its probabilities.
const MAX_SOLVED_TRIP_COUNT: f64 = 1e5;

/// `measured_sums` has the sum of each list of weights before optimisation. Any other sum is no count.
pub fn convert_annotations(
    function: &Function,
    annotations: &Annotations,
    measured_sums: &HashSet<u64>,
) -> Record<'static> {
    let (graph, loops) = (&function.graph, Loops::of(&function.graph));
    let get_counts = |block: BlockId| {
        let weights = annotations.branch_weights.get(block.index().wrapping_sub(1));
        weights
            .filter(|weights| weights.len() == graph.leaving(block).len())
            .and_then(|it| remove_smoothing(it))
    };
    let mut hints = Hints {
        blocks: vec![None; graph.nodes()],
        edges: vec![None; graph.edges().len()],
        probabilities: vec![1.0; graph.edges().len()],
    };
    hints.edges[0] = Some(Hint { count: annotations.entry_count as f64, weight: INFLOW_WEIGHT });
    let trust_sum = |block: BlockId| {
        let sum = annotations.branch_weights.get(block.index().wrapping_sub(1))?.iter().sum();
        let counts = get_counts(block).filter(|_| measured_sums.contains(&sum))?;
        Some(Hint { count: counts.iter().sum(), weight: CONTROL_WEIGHT })
    };
    for block in graph.blocks() {
        let edges = &graph.edges()[graph.leaving(block)];
        let Some(counts) = get_counts(block) else {
            for (index, edge) in graph.leaving(block).zip(edges) {
                hints.probabilities[index] =
                    f64::from(!matches!(edge.kind, EdgeKind::Unwind | EdgeKind::Suspend));
                // A computed goto has no weights, so the branch at each label says how often that label was reached.
                if edges.len() > 2 && edge.kind == EdgeKind::Plain {
                    hints.blocks[edge.to] = trust_sum(edge.to);
                }
            }
            continue;
        };
        let total: f64 = counts.iter().sum();
        graph
            .leaving(block)
            .zip(&counts)
            .for_each(|(index, count)| hints.probabilities[index] = count / total);
        let exit_count: f64 =
            edges.iter().zip(&counts).filter(|(edge, _)| loops.is_exit(edge)).map(|it| it.1).sum();
        if exit_count > 0.0 && total > exit_count * MAX_SOLVED_TRIP_COUNT && annotations.entry_count > 0 {
            hints.blocks[block] = trust_sum(block);
        }
    }
    let edges = Vec::from_iter(infer(graph, &hints).into_iter().map(|count| count as f64));
    let mut counts = Counts::zero(function).with_edges(function, edges);
    for anchor in &function.anchors {
        if let AnchorKind::Select { counter, .. } = anchor.kind
            && let Some((_, weights)) = annotations.select_weights.iter().find(|it| it.0 == counter)
            && let Some(&[on_true, on_false]) = remove_smoothing(weights).as_deref()
        {
            let index = (counter - function.select_counters().start) as usize;
            counts.selects[index] = counts.block(function, anchor.block) * on_true / (on_true + on_false);
        }
    }
    counts.record(function)
}

/// clang adds 1 to each count. Returns `None` if no count remains.
fn remove_smoothing(weights: &[u64]) -> Option<Vec<f64>> {
    let counts = Vec::from_iter(weights.iter().map(|weight| weight.saturating_sub(1) as f64));
    counts.iter().any(|&count| count > 0.0).then_some(counts)
}
