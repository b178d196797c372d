//! Where the input's weight went and where the output's came from.

use super::builds::Builds;
use super::callgraph::{CallGraph, Scale};
use super::context::{Context, ContextKey, CountsFrom};
use crate::ir::capture::FuncId;
use crate::ir::graph::Loops;

/// What became of one input record, as shares of its weight. The rest is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fate {
    /// Carried onto a graph of the same shape.
    pub exact: f64,
    /// Carried onto another graph, or into callers that the target has inlined it into.
    pub inferred: f64,
}

impl Fate {
    /// A weight in whole parts that add up: exact, inferred and left out.
    pub fn split(self, weight: u64) -> [u64; 3] {
        let part = |share: f64| {
            if share >= 1.0 { weight } else { weight.min((weight as f64 * share).round() as u64) }
        };
        let (exact, carried) = (part(self.exact), part(self.exact + self.inferred));
        [exact, carried - exact, weight - carried]
    }
}

/// What one function of the target is expected to weigh, by provenance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Basis {
    pub measured: f64,
    pub inferred: f64,
    pub estimated: f64,
    /// Whether it has no trained counterpart, though code that ran can lead to it.
    pub is_new: bool,
    /// Whether it takes over the work of a kernel for another processor.
    pub is_other_version: bool,
}

impl Basis {
    pub fn total(self) -> f64 {
        self.measured + self.inferred + self.estimated
    }
}

/// For each record of the input.
pub fn fates(builds: &Builds<'_>, graph: &CallGraph, scales: &[Scale]) -> Vec<Fate> {
    let trained = builds.trained;
    // Per trained function, the share that is carried exactly, and for each block the share that arrives otherwise.
    let mut shares = vec![(0.0, Vec::new()); trained.records.len()];
    for ((key, context), scale) in graph.keys.iter().zip(&graph.contexts).zip(scales) {
        if let Some(function) = key.origin.whole_function().filter(|_| context.is_exact) {
            shares[function].0 += scale.total;
        }
        for &(function, block, share) in &context.arrivals {
            shares[function].1.resize(trained.capture.functions[function].graph.nodes(), 0.0);
            shares[function].1[block] += share * scale.total;
        }
    }
    let mut fates = vec![Fate::default(); trained.profile.records.len()];
    for (function, (exact, blocks)) in trained.capture.ids().zip(shares) {
        let (Some(record), exact) = (trained.records[function], exact.min(1.0)) else { continue };
        fates[record] = Fate { exact, inferred: arrived(builds, function, &blocks, 1.0 - exact) };
    }
    fates
}

/// The share of a function's weight that arrives, if `shares` of its blocks do, and none more than `most`. Unmatched
/// code arrives as far as its loop does: the same executions pass through whatever the target has there.
fn arrived(builds: &Builds<'_>, function: FuncId, shares: &[f64], most: f64) -> f64 {
    let Some(measured) = builds.trained.measured(function).filter(|_| !shares.is_empty()) else { return 0.0 };
    let graph = &builds.trained.capture.functions[function].graph;
    // Per loop, the arrivals of its busiest block or an outer one; and those of all its own, as the arms of a dispatch.
    let (loops, [mut peaks, mut sums]) = (Loops::of(graph), [(); 2].map(|()| vec![0.0; graph.nodes()]));
    for block in graph.blocks() {
        let (header, count) = (loops.header(block), measured.blocks[block] * shares[block]);
        (peaks[header], sums[header]) = (count.max(peaks[header]), count + sums[header]);
    }
    for block in graph.block_order() {
        peaks[block] = peaks[block].max(peaks[loops.outer(block)]);
    }
    let (most, mut total, mut arrived) = (most.min(shares.iter().copied().fold(0.0, f64::max)), 0.0, 0.0);
    for (edge, count) in graph.edges().iter().zip(&measured.counts.edges).filter(|it| it.0.counter.is_some())
    {
        total += count;
        arrived += f64::min(count * most, peaks[loops.header(edge.from)].max(sums[loops.header(edge.from)]));
    }
    if total > 0.0 { arrived / total } else { most }
}

/// For each function of the target.
pub fn bases(builds: &Builds<'_>, graph: &CallGraph, scales: &[Scale]) -> Vec<Basis> {
    let mut bases = vec![Basis::default(); builds.target.functions.len()];
    for ((key, context), &scale) in graph.keys.iter().zip(&graph.contexts).zip(scales) {
        let (basis, [measured, inferred, estimated]) = (&mut bases[key.target], context.weights);
        let founded = founded(key.origin, scale);
        basis.measured += if key.origin.is_estimate() { 0.0 } else { measured * founded };
        basis.inferred += (inferred + if key.origin.is_estimate() { measured } else { 0.0 }) * founded;
        basis.estimated += (measured + inferred) * (scale.total - founded) + estimated * scale.total;
        basis.is_other_version |= matches!(key.origin, CountsFrom::OtherVersion(_));
        basis.is_new |= key.origin.is_estimate() && scale.total > 0.0 && builds.sources[key.target].is_none();
    }
    // A call through a pointer that training did not see may lead to any new function whose address is taken.
    let blind_before =
        |it| Some(builds.trained.measured(it)?.counts.blind_calls(&builds.trained.capture.functions[it]));
    let newly_blind = |((key, context), scale): ((&ContextKey, &Context), &Scale)| {
        let before = key.origin.whole_function().and_then(blind_before).unwrap_or(0.0);
        (context.counts.blind_calls(&builds.target.functions[key.target]) - before).max(0.0) * scale.total
    };
    let blind_calls: f64 = graph.keys.iter().zip(&graph.contexts).zip(scales).map(newly_blind).sum();
    let is_candidate = |&it: &FuncId| {
        builds.sources[it].is_none() && builds.target.body(it).is_address_taken() == Some(true)
    };
    let candidates = Vec::from_iter(builds.target.ids().filter(|_| blind_calls >= 1.0).filter(is_candidate));
    for &function in &candidates {
        bases[function].is_new = true;
        bases[function].estimated = bases[function].estimated.max(blind_calls / candidates.len() as f64);
    }
    bases
}

/// The part of a scale that is no estimate. That a function does as much for each of many more calls is one.
fn founded(origin: CountsFrom, scale: Scale) -> f64 {
    if origin.is_estimate() { scale.certain } else { scale.total.min(1.0) }
}
