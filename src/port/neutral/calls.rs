//! Finds the functions whose own copy the compiler would leave cold.
//!
//! Inlining a call takes its count from the callee. If that happens to all the trained calls, the copy that remains
//! for other units and for pointers has a count of zero.

use crate::ir::capture::{Capture, FuncId, Function};
use crate::ir::graph::reverse_postorder;
use crate::port::counts::Counts;
use crate::port::decode::Scope;
use crate::port::effects::Effects;
use crate::port::params::*;
use crate::symbol::PgoName;

/// For each function, how many more calls it needs for some to be left over.
pub fn spare_calls(target: &Capture, scope: Scope, effects: &Effects, counts: &[Option<Counts>]) -> Vec<f64> {
    let is_exported = |it: &Function| PgoName::split(&it.name).file.is_none();
    let mut has_other_callers =
        Vec::from_iter(target.functions.iter().map(|it| scope == Scope::Unit && is_exported(it)));
    let mut from_own_file = vec![0.0; counts.len()];
    for caller in target.ids().map(|it| target.body(it)) {
        let blocks = counts[caller.index].as_ref().map(|it| caller.function().graph.node_counts(&it.edges));
        for call in &caller.function().anchors {
            let Some(callee) = caller.called_function(call).filter(|&it| it != caller.index) else {
                continue;
            };
            if target.body(callee).scope().file == caller.scope().file {
                from_own_file[callee] += blocks.as_ref().map_or(0.0, |blocks| blocks[call.block]);
            } else {
                has_other_callers[callee] = true;
            }
        }
    }
    let needed = |index| {
        let (body, entry) = (target.body(index), counts[index].as_ref()?.entry());
        let is_at_risk = (has_other_callers[index] || body.is_address_taken() == Some(true))
            && !body.function().is_noinline
            && effects.loops(index);
        // The compiler's arithmetic on counts is not exact.
        let spare = (entry * COUNT_TOLERANCE).ceil();
        (is_at_risk && from_own_file[index] > entry - spare).then_some(spare)
    };
    target.ids().map(|index| needed(index).unwrap_or(0.0)).collect()
}

/// Scales up each function without loops that is called more often than it is entered, as from a loop with guessed trips.
/// Some executions must be left for other callers: as many as it lacked, and at most as many as it had.
pub fn cover_calls(target: &Capture, effects: &Effects, counts: &mut [Option<Counts>]) {
    let callees = |id: FuncId| {
        let body = target.body(id);
        let calls =
            body.function().anchors.iter().filter_map(move |it| Some((body.called_function(it)?, it.block)));
        calls.filter(move |&(callee, _)| callee != id && !effects.loops(callee))
    };
    let mut calls = vec![0.0; counts.len()];
    for id in reverse_postorder(counts.len(), target.ids(), |id| callees(id).map(|it| it.0)) {
        let (Some(own), function) = (&mut counts[id], &target.functions[id]) else { continue };
        let (entry, excess) = (own.entry(), calls[id] - own.entry());
        if entry > 0.0 && excess > MIN_SIGNIFICANT_COUNT && !function.is_noinline {
            own.add(&own.clone(), (excess + excess.min(entry)) / entry);
        }
        let blocks = function.graph.node_counts(&own.edges);
        callees(id).for_each(|(callee, block)| calls[callee] += blocks[block]);
    }
}
