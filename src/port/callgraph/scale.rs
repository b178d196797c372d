//! Shares out each source function's executions among the contexts that stand for them.
//!
//! A call that both builds make takes its executions to wherever the target's call leads: into the caller
//! if it is inlined there, or to one of several copies. What no call takes stays with the paired function.
//! So nothing moves where the builds agree, and an error in one function cannot spread to its callees.
//! A function runs more than it did only if new calls, whose counts are no estimates, far outnumber the trained ones.

use super::build::{CallGraph, ContextId};
use crate::ir::capture::FuncId;
use crate::ir::graph::{Groups, Id, reverse_postorder};
use crate::port::builds::Builds;
use crate::port::context::CountsFrom;
use crate::port::decode::Scope;
use crate::port::inference::Provenance;
use crate::port::params::*;

/// The factor on a context's counts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scale {
    pub total: f64,
    /// The part that rests on no estimated call.
    pub certain: f64,
    /// Whether estimated calls ask for far more than it was given.
    pub is_held: bool,
}

/// The scale of each context of the call graph.
pub fn scales(builds: &Builds<'_>, graph: &CallGraph) -> Vec<Scale> {
    let paired = graph.ids().take(graph.paired.index());
    let paired = paired.filter_map(|id| Some((graph.keys[id].origin.whole_function()?, id)));
    let callees = |id: ContextId| graph.calls[id].iter().map(|call| call.callee);
    let this = Propagation {
        builds,
        graph,
        copies: Groups::new(builds.trained.capture.functions.len(), paired),
        order: reverse_postorder(graph.keys.len(), graph.ids(), callees),
    };
    let mut scales = this.propagate();
    if builds.trained.scope != Scope::Unit {
        this.subtract_dropped_calls(&mut scales);
    }
    scales
}

struct Propagation<'a> {
    builds: &'a Builds<'a>,
    graph: &'a CallGraph,
    /// For each source function, the contexts of the functions that are paired with it.
    copies: Groups<FuncId, ContextId>,
    /// Callers first.
    order: Vec<ContextId>,
}

impl Propagation<'_> {
    fn propagate(&self) -> Vec<Scale> {
        let Self { builds, graph, copies, order } = self;
        let (contexts, functions) = (graph.keys.len(), builds.trained.capture.functions.len());
        let whole = |id: ContextId| graph.keys[id].origin.whole_function();
        let target = |id: ContextId| builds.target.body(graph.keys[id].target);
        // The linker keeps one of the variants that share a name, and it may be any of them.
        let share_a_name =
            |two: &[ContextId]| target(two[0]).function().name == target(two[1]).function().name;
        let is_undivided: Vec<_> =
            FuncId::below(functions).map(|it| copies.of(it).windows(2).all(share_a_name)).collect();
        let is_sole_copy = |id: ContextId| id < graph.paired && whole(id).is_some_and(|it| is_undivided[it]);
        let mut ranks = vec![0; contexts];
        order.iter().enumerate().for_each(|(rank, &id)| ranks[id] = rank);

        // Per context, the scale that new and matched calls give it; per source function, the share that is taken.
        let [mut scales, mut called] = [(); 2].map(|()| vec![Scale::default(); contexts]);
        let (mut matched, mut taken) = (vec![0.0; contexts], vec![0.0; functions]);
        for _ in 0..MAX_CALL_GRAPH_SWEEPS {
            let mut has_changed = false;
            for &id in order {
                let (origin, new) = (graph.keys[id].origin, called[id]);
                let total = without_rounding_error(match (origin, whole(id).filter(|_| id < graph.paired)) {
                    (CountsFrom::Estimate(_), _) => {
                        let is_measured =
                            builds.paired_context(target(id).index).is_some() && builds.is_shared(target(id));
                        let limit = if is_measured { builds.executions(target(id)) } else { f64::INFINITY };
                        new.total.min(new.certain.max(limit / NOMINAL_ENTRY))
                    }
                    _ if (graph.paired..graph.pinned).contains(&id) => 1.0,
                    (_, None) => self.with_recursion(matched[id], id),
                    _ if new.certain > MAX_DUPLICATION => new.certain,
                    (_, Some(function)) => {
                        let sharers = if is_sole_copy(id) { 1 } else { copies.of(function).len() };
                        let left = f64::max(1.0 - taken[function], 0.0) / sharers as f64;
                        f64::min(left + matched[id] + new.total, 1.0)
                    }
                });
                let certain = if origin.is_estimate() { total.min(new.certain) } else { total };
                let entry = graph.contexts[id].counts.entry();
                let is_held = (new.total - total * MAX_DUPLICATION) * entry >= MIN_SIGNIFICANT_COUNT;
                let before = std::mem::replace(&mut scales[id], Scale { total, certain, is_held });
                let (change, surplus) = (total - before.total, total.max(1.0) - before.total.max(1.0));
                has_changed |= scales[id] != before;
                for call in &graph.calls[id] {
                    let callee = call.callee;
                    let (total, certain) = match call.provenance {
                        Provenance::Measured if !is_sole_copy(callee) => {
                            matched[callee] +=
                                if callee == id && id >= graph.paired { 0.0 } else { change * call.scale };
                            whole(callee).into_iter().for_each(|it| taken[it] += change * call.scale);
                            continue;
                        }
                        // Estimates of recursion could feed on themselves.
                        _ if ranks[callee] <= ranks[id] => continue,
                        Provenance::Measured => (surplus, surplus),
                        Provenance::Inferred => (change, certain - before.certain),
                        Provenance::Estimated => (change, 0.0),
                    };
                    called[callee].total += total * call.scale;
                    called[callee].certain += certain * call.scale;
                }
                graph.contexts[id].inlined.iter().for_each(|&(it, share)| taken[it] += change * share);
            }
            if !has_changed {
                break;
            }
        }
        scales
    }

    /// The share of a function's executions that follows from those that other functions call for. Sweeps would need
    /// as many rounds as the recursion is deep.
    fn with_recursion(&self, matched: f64, id: ContextId) -> f64 {
        let calls = self.graph.calls[id].iter().filter(|call| call.is_matched() && call.callee == id);
        let own_share: f64 = calls.map(|call| call.scale).sum();
        if own_share > 0.0 {
            f64::min(matched / f64::max(1.0 - own_share, f64::EPSILON), 1.0)
        } else {
            matched
        }
    }

    /// A function that has lost most of its calls runs that much less, unless there is any new way to it.
    fn subtract_dropped_calls(&self, scales: &mut [Scale]) {
        let (graph, target) = (self.graph, self.builds.target);
        let mut has_new_way: Vec<_> =
            target.ids().map(|it| target.body(it).is_address_taken() != Some(false)).collect();
        for call in graph.calls.iter().flatten().filter(|call| !call.is_matched()) {
            has_new_way[graph.keys[call.callee].target] = true;
        }
        for body in
            target.ids().filter(|&it| self.builds.paired_context(it).is_none()).map(|it| target.body(it))
        {
            let callees = body.function().anchors.iter().filter_map(|anchor| body.called_function(anchor));
            callees.for_each(|callee| has_new_way[callee] = true);
        }
        let mut dropped = vec![0.0; scales.len()];
        for (context, scale) in graph.contexts.iter().zip(&*scales) {
            for &(callee, share) in &context.dropped {
                self.copies.of(callee).iter().take(1).for_each(|&id| dropped[id] += share * scale.total);
            }
        }
        for &id in &self.order {
            let (before, lost) = (scales[id].total, scales[id].total.min(dropped[id]));
            if 2.0 * lost > before && !has_new_way[graph.keys[id].target] {
                let total = without_rounding_error(before - lost);
                scales[id] = Scale { total, certain: total, is_held: false };
                let calls = graph.calls[id].iter().filter(|call| call.is_matched());
                calls.for_each(|call| dropped[call.callee] += lost * call.scale);
            }
        }
    }
}

fn without_rounding_error(scale: f64) -> f64 {
    const ERROR: f64 = 1e-12;
    match scale {
        _ if scale < ERROR => 0.0,
        _ if (scale - 1.0).abs() < ERROR => 1.0,
        _ => scale,
    }
}
