//! Makes a context: the counts of one function of the target, from what the alignment shows and estimates for the rest.

use super::evidence::Source;
use super::walk::{Findings, Walk};
use crate::ir::align::same_shape;
use crate::ir::capture::{AnchorKind, FuncId};
use crate::ir::graph::BlockId;
use crate::port::builds::Builds;
use crate::port::context::{Call, Context, ContextKey, CountsFrom, Expectation};
use crate::port::counts::Counts;
use crate::port::estimate::{Regions, probability};
use crate::port::inference::{Provenance, Provenances};
use crate::port::params::*;

/// A context at full scale, and its calls. `scale` is roughly what it will be given.
pub fn transfer(builds: &Builds<'_>, key: ContextKey, scale: f64) -> (Context, Vec<Call<ContextKey>>) {
    let root = builds.target.body(key.target);
    let (function, mut walk) = (root.function(), Walk::new(builds, root));
    let mut expected = Expectation::default();
    match key.origin {
        CountsFrom::Source(id) => {
            walk.evidence.set_entry(builds.trained.entry(builds.source(id)).unwrap_or(0.0));
            walk.align(builds.source(id), 1.0, FULL_TRUST, root);
            walk.align_inlinees();
        }
        CountsFrom::OtherVersion(index) => {
            let version = builds.trained.capture.body(index);
            walk.evidence.set_entry(builds.trained.entry(version).unwrap_or(0.0));
            walk.is_revived = true;
            // Versions that were written apart look alike only by chance.
            if version.is_same_code(root) {
                walk.align(version, 1.0, FULL_TRUST, root);
            }
        }
        CountsFrom::Extracted(id, shift) => walk.align_extracted(builds.source(id), shift),
        CountsFrom::Inlinees => walk.align_inlinees(),
        CountsFrom::Estimate(expectation) => {
            walk.evidence.set_entry(NOMINAL_ENTRY);
            walk.is_revived = builds.paired_context(key.target).is_some();
            (walk.found.models[0], expected) = (expectation.model, expectation);
        }
    }
    let exact = key.origin.whole_function().and_then(|source| {
        let edges = same_shape(builds.trained.capture.body(source), root)?;
        let counts = &builds.trained.measured(source)?.counts;
        Some(Counts { edges: edges.iter().map(|&edge| counts.edges[edge]).collect(), ..counts.clone() })
    });
    let (regions, is_exact) =
        (Regions::new(builds, root, &walk.found.is_covered, &walk.found.models, expected), exact.is_some());
    let (mut counts, provenances) = match exact {
        Some(mut exact) => {
            if exact.sites.each_ref().map(Vec::len) != function.value_sites.map(usize::from) {
                exact.sites = infer(&mut walk, &regions, scale).0.sites;
            }
            (exact, Provenances::all(&function.graph, Provenance::Measured))
        }
        None => infer(&mut walk, &regions, scale),
    };
    // Probabilities say little of how deep a recursion goes, or of how long a kernel runs. But each does the same work as
    // the source's version.
    let busiest = counts.busiest(function).max(1.0);
    let work = match key.origin {
        CountsFrom::Estimate(_) if root.recursive_calls().next().is_some() && !expected.has_looped => {
            regions.summary(root).map(|summary| summary.work * NOMINAL_ENTRY)
        }
        CountsFrom::OtherVersion(version) => Some(builds.trained.busiest(version)).filter(|&it| it > busiest),
        _ => None,
    };
    if let Some(work) = work {
        let guessed = std::mem::replace(&mut counts, Counts::zero(function));
        counts.add(&guessed, work / busiest);
    }
    let blocks = function.graph.node_counts(&counts.edges);
    add_new_calls(&mut walk, &blocks, &provenances, &regions);
    let weights = counts.weights(function, &provenances);
    let arrivals = arrivals(&walk, &blocks, key.origin.whole_function().filter(|_| is_exact));
    let guessed_loops =
        if is_exact { Vec::new() } else { guessed_loops(&walk, &regions, &counts, &provenances) };
    let Findings { inlined, dropped, calls, .. } = walk.found;
    (Context { counts, is_exact, guessed_loops, weights, arrivals, dropped, inlined }, calls)
}

/// Infers counts, and holds estimates to what was measured. Then code that is still not covered borrows the
/// behaviour of another use of the same definition, scaled to how often it is entered here.
fn infer(walk: &mut Walk<'_, '_>, regions: &Regions, scale: f64) -> (Counts, Provenances) {
    for (body, summary) in walk.root.frames().filter_map(|body| Some((body, regions.summary(body)?))) {
        for anchor in body.anchors() {
            if let AnchorKind::Site { kind, .. } = anchor.kind {
                walk.evidence.suggest_values(anchor, &summary.values[kind as usize]);
            }
        }
    }
    let probabilities = probability::of_edges(walk.root.function(), regions);
    let (mut counts, provenances) = walk.evidence.counts(&probabilities);
    if hold_estimates(walk, &counts, &provenances, scale) {
        counts = walk.evidence.counts(&probabilities).0;
    }
    let blocks = walk.root.function().graph.node_counts(&counts.edges);
    for target in walk.root.frames() {
        let entry = if target.frame == 0 { counts.entry() } else { blocks[target.entry()] };
        if entry > 0.0
            && !walk.found.is_covered[target.frame as usize]
            && let Some((model_entry, body)) = walk.builds.model_for(target)
            && walk.builds.trained.is_well_sampled(body.index)
        {
            walk.is_borrowing = true;
            walk.align(body, entry / model_entry, MIN_TRUST, target);
        }
    }
    (if walk.is_borrowing { walk.evidence.counts(&probabilities).0 } else { counts }, provenances)
}

/// An estimated block runs no more often than training ran any function that it calls. Says whether one had to be held back.
fn hold_estimates(walk: &mut Walk<'_, '_>, counts: &Counts, provenances: &Provenances, scale: f64) -> bool {
    let Walk { builds, root, .. } = *walk;
    let graph = &root.function().graph;
    let mut limits = vec![f64::INFINITY; graph.nodes()];
    let calls = root.function().anchors.iter().filter_map(|it| Some((it, root.called_function(it)?)));
    for (call, callee) in calls.filter(|_| !walk.is_revived) {
        limits[call.block] = limits[call.block].min(builds.executions(builds.target.body(callee)).max(1.0));
    }
    let blocks = graph.node_counts(&counts.edges);
    let held = graph
        .blocks()
        .filter(|&it| provenances.blocks[it] == Provenance::Estimated && blocks[it] * scale > limits[it]);
    held.map(|block| walk.evidence.hold(block, limits[block] / scale)).count() > 0
}

/// The loops that have no test in common with a trained loop, no model and no constant bound. Other matches may hold a
/// loop's counts down by chance, as when it is new around an old statement.
fn guessed_loops(
    walk: &Walk<'_, '_>,
    regions: &Regions,
    counts: &Counts,
    provenances: &Provenances,
) -> Vec<BlockId> {
    let (function, loops) = (walk.root.function(), &regions.loops);
    let (graph, blocks) = (&function.graph, function.graph.node_counts(&counts.edges));
    let (mut is_known, mut left) = (vec![false; graph.nodes()], vec![0.0; graph.nodes()]);
    let exits = |block| graph.leaving(block).filter(|&edge| loops.is_exit(&graph.edges()[edge]));
    graph
        .blocks()
        .for_each(|it| left[loops.header(it)] += exits(it).map(|edge| counts.edges[edge]).sum::<f64>());
    for anchor in &function.anchors {
        if let (AnchorKind::Branch(condition), Some(exit)) = (anchor.kind, exits(anchor.block).next()) {
            let header = loops.header(anchor.block);
            let bound = probability::fixed_trips(condition, exit == graph.leaving(anchor.block).start);
            let keeps_to_it = bound.is_some_and(|trips| 2.0 * blocks[header] > left[header] * trips);
            is_known[header] |= keeps_to_it || regions.has_model(anchor.block);
        }
    }
    for &test in walk.evidence.loop_tests.iter().filter(|&&test| exits(test).next().is_some()) {
        is_known[loops.header(test)] = true;
    }
    let is_unfounded = |header: BlockId| {
        provenances.blocks[header] == Provenance::Estimated || blocks[header] <= left[header] * DEFAULT_TRIPS
    };
    graph.blocks().filter(|&it| loops.header(it) == it && !is_known[it] && is_unfounded(it)).collect()
}

/// The share of each matched block of the source that the target's counts make room for.
fn arrivals(walk: &Walk<'_, '_>, blocks: &[f64], exact: Option<FuncId>) -> Vec<(FuncId, BlockId, f64)> {
    let matches =
        walk.found.matches.iter().filter(|it| Some(it.0.body.index) != exact && it.0.count(it.1) > 0.0);
    let share = |&(source, from, to, copy): &(Source<'_>, BlockId, BlockId, u32)| {
        let share = f64::min(blocks[to] * MAX_DUPLICATION / source.count(from), 1.0);
        (source.body.index, from, copy, source.factor * share)
    };
    let mut shares: Vec<_> = matches.map(share).collect();
    shares.sort_unstable_by(|a, b| (a.0, a.1, a.2).cmp(&(b.0, b.1, b.2)).then(b.3.total_cmp(&a.3)));
    shares.dedup_by_key(|it| (it.0, it.1, it.2));
    shares.into_iter().map(|(function, block, _, share)| (function, block, share)).collect()
}

/// Adds the calls for which the source has no counterpart, or one that ran far less.
fn add_new_calls(walk: &mut Walk<'_, '_>, blocks: &[f64], provenances: &Provenances, regions: &Regions) {
    let Walk { builds, root, .. } = *walk;
    for (body, call) in root.frames().flat_map(|body| body.anchors().iter().map(move |it| (body, it))) {
        let Some(target) = body.called_function(call).filter(|&it| it != root.index) else { continue };
        let explained = walk.found.explained.get(&body.id_of(call)).copied().unwrap_or(0.0);
        if blocks[call.block] > explained * MAX_DUPLICATION {
            let mut expected = regions.expected(body, call);
            expected.model = expected.model.or(walk.found.replaced.get(&body.id_of(call)).copied());
            let estimate = (ContextKey { target, origin: CountsFrom::Estimate(expected) }, NOMINAL_ENTRY);
            let (callee, entry) = builds.sampled_context(target).unwrap_or(estimate);
            let provenance = provenances.blocks[call.block].max(Provenance::Inferred);
            walk.found.calls.push(Call {
                callee,
                scale: (blocks[call.block] - explained) / entry,
                provenance,
            });
        }
    }
}
