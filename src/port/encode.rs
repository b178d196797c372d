//! Runs the porter's stages, and sums each target function's contexts into a record.

use foldhash::HashMap;
use rayon::prelude::*;

use super::account::{self, Basis, Fate};
use super::builds::Builds;
use super::callgraph::{CallGraph, ContextId, Scale, scales};
use super::context::CountsFrom;
use super::counts::Counts;
use super::decode::{Scope, Trained};
use super::params::*;
use crate::base::io::Progress;
use crate::ir::align::counters_agree;
use crate::ir::capture::{Capture, FuncId};
use crate::ir::graph::{BlockId, Groups, Id, reverse_postorder};
use crate::profile::{Record, Summary};
use crate::symbol::NameHash;

/// The records for the target, and where they came from.
#[derive(Debug)]
pub struct PortedRecords {
    /// For each function of the target.
    pub records: Vec<Option<Record<'static>>>,
    pub bases: Vec<Basis>,
    /// For each function of the target, the headers of the loops whose trips rest on no measurement, in order.
    pub(super) guessed_loops: Vec<Vec<BlockId>>,
    /// What the compiler is to judge the counts against: the training's, so that no estimate moves a threshold.
    pub(super) summary: Summary,
    /// For each record of the input.
    pub fates: Vec<Fate>,
    /// The target's name for each function that has one.
    pub new_names: HashMap<NameHash, NameHash>,
    /// A warning, if the counts do not seem to be of the trained graphs.
    pub imbalance: Option<String>,
}

/// `sources` has the trained function of each target function, as matching found it. References to other
/// functions still have the source's names.
pub fn onto(
    trained: &Trained<'_>,
    target: &Capture,
    sources: &[Option<FuncId>],
    progress: &Progress,
) -> PortedRecords {
    let builds = &Builds::new(trained, target, sources);
    let graph = &CallGraph::new(builds, progress);
    let scales = scales(builds, graph);
    let (fates, bases) = (account::fates(builds, graph, &scales), account::bases(builds, graph, &scales));
    let may_be_hot = may_be_hot(builds, graph, &scales);
    let encoder =
        Encoder { builds, graph, may_be_hot, scales: scales.iter().map(|scale| scale.total).collect() };
    let contexts = Groups::new(sources.len(), graph.keys.iter().map(|key| key.target).zip(graph.ids()));
    let records =
        (0..sources.len()).into_par_iter().map(FuncId::at).map(|it| encoder.record(it, contexts.of(it)));
    PortedRecords {
        records: records.collect(),
        bases,
        guessed_loops: target.ids().map(|it| encoder.guessed_loops(contexts.of(it))).collect(),
        summary: trained.summary.clone(),
        fates,
        new_names: encoder.new_names(),
        imbalance: trained.imbalance_warning(),
    }
}

/// A new function may be called from another unit or through a pointer, and a trained one as often as estimates say,
/// with all that it calls.
fn may_be_hot(builds: &Builds<'_>, graph: &CallGraph, scales: &[Scale]) -> Vec<bool> {
    let is_open =
        |it| builds.trained.scope == Scope::Unit || builds.target.body(it).is_address_taken() != Some(false);
    let mut flags: Vec<_> =
        builds.target.ids().map(|it| builds.paired_context(it).is_none() && is_open(it)).collect();
    let callees =
        |id: ContextId| graph.calls[id].iter().filter(|call| call.scale > 0.0).map(|call| call.callee);
    for id in reverse_postorder(scales.len(), graph.ids().filter(|&id| scales[id].is_held), callees) {
        flags[graph.keys[id].target] = true;
    }
    flags
}

struct Encoder<'a> {
    builds: &'a Builds<'a>,
    graph: &'a CallGraph,
    scales: Vec<f64>,
    /// Per function of the target, whether it may be hot, whatever its counts.
    may_be_hot: Vec<bool>,
}

impl Encoder<'_> {
    fn record(&self, index: FuncId, contexts: &[ContextId]) -> Option<Record<'static>> {
        let Builds { trained, target, sources, .. } = self.builds;
        let function = &target.functions[index];
        let sum = |contexts: &[ContextId]| {
            let mut counts = Counts::zero(function);
            contexts.iter().for_each(|&id| counts.add(&self.graph.contexts[id].counts, self.scales[id]));
            counts
        };
        let (estimates, measured): (Vec<_>, Vec<_>) =
            contexts.iter().partition(|&&id| self.graph.keys[id].origin.is_estimate());
        let is_negligible = sum(&estimates).busiest(function) < MIN_SIGNIFICANT_COUNT;
        let contexts = if is_negligible { &measured } else { contexts };
        let counts = sum(contexts);
        let (source, busiest) =
            (sources[index].and_then(|source| trained.record(source)), counts.busiest(function).round());
        let counters = match source {
            // A record that says only "hot" or "warm" says so of any graph.
            Some(record) if record.is_pseudo() => record
                .counters()
                .take(1)
                .chain(std::iter::repeat(0))
                .take(function.counters as usize)
                .collect(),
            // Only training can show that a function is cold.
            None if busiest == 0.0 => return None,
            _ if self.may_be_hot[index]
                && busiest <= trained.summary.cold_threshold().unwrap_or(0) as f64 =>
            {
                return None;
            }
            _ => self.unchanged_counters(index, contexts).unwrap_or_else(|| counts.counters(function)),
        };
        Some(Record::new(function.name.to_vec(), function.cfg_hash, &counters, &counts.value_sites()))
    }

    fn guessed_loops(&self, contexts: &[ContextId]) -> Vec<BlockId> {
        let weight = |id: ContextId| self.graph.contexts[id].weights.iter().sum::<f64>() * self.scales[id];
        let heaviest = contexts.iter().max_by(|&&a, &&b| weight(a).total_cmp(&weight(b)));
        heaviest.map(|&id| self.graph.contexts[id].guessed_loops.clone()).unwrap_or_default()
    }

    /// The source's own counters, if they are right as they stand. They may be too large to survive
    /// floating point, or not conserve flow.
    fn unchanged_counters(&self, index: FuncId, contexts: &[ContextId]) -> Option<Vec<u64>> {
        let mut used = contexts.iter().copied().filter(|&id| self.scales[id] > 0.0);
        let only = used.next().filter(|&id| self.scales[id] == 1.0 && self.graph.contexts[id].is_exact)?;
        let function = self.graph.keys[only].origin.whole_function()?;
        let Builds { trained, target, .. } = self.builds;
        let is_unchanged =
            used.next().is_none() && counters_agree(trained.capture.body(function), target.body(index));
        Some(trained.record(function).filter(|_| is_unchanged)?.counters().collect())
    }

    fn new_names(&self) -> HashMap<NameHash, NameHash> {
        let &Builds { trained, target, sources, .. } = self.builds;
        let paired = target.ids().zip(sources).filter_map(|(index, source)| Some(((*source)?, index)));
        let inlinees =
            self.graph.keys.iter().filter(|key| key.origin == CountsFrom::Inlinees).filter_map(|key| {
                let mut frames = target.body(key.target).frames().skip(1);
                Some((frames.find_map(|body| self.builds.unique_source(body))?.index, key.target))
            });
        let pinned = &self.graph.keys[self.graph.paired.index()..self.graph.pinned.index()];
        let copies = pinned.iter().filter_map(|key| Some((key.origin.whole_function()?, key.target)));
        let mut names = HashMap::default();
        for (from, to) in paired.chain(inlinees).chain(copies) {
            let [old, new] =
                [&trained.capture.functions[from], &target.functions[to]].map(|it| NameHash::of(&it.name));
            let name = names.entry(old).or_insert(new);
            if old == new {
                *name = new;
            }
        }
        names
    }
}
