//! Everything that is counted in one function, independent of where its counters are placed.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::inference::{Provenances, conserve};
use crate::ir::capture::{Anchor, AnchorKind, Function};
use crate::ir::graph::BlockId;
use crate::profile::{Record, ValueKind, ValueSites};

/// Counts are fractional while they are shared out, and rounded when they become a record.
#[derive(Clone, Debug, PartialEq)]
pub struct Counts {
    pub edges: Vec<f64>,
    /// How often each select's condition held.
    pub selects: Vec<f64>,
    /// By `ValueKind`, then by site: (value, count).
    pub sites: [Vec<Vec<(u64, f64)>>; 3],
}

impl Counts {
    pub fn zero(function: &Function) -> Self {
        Self {
            edges: vec![0.0; function.graph.edges().len()],
            selects: vec![0.0; function.select_counters().len()],
            sites: function.value_sites.map(|sites| vec![Vec::new(); sites.into()]),
        }
    }

    /// What a record says of the function that it fits, and by how much its counters fail to conserve flow.
    pub fn of_record(function: &Function, record: &Record<'_>) -> (Self, f64) {
        let counters: Vec<u64> = record.counters().collect();
        let mut counts = Self::zero(function);
        counts.edges = function.graph.edge_counts(&counters).into_iter().map(|count| count as f64).collect();
        let shortfall = -counts.edges.iter().copied().fold(0.0, f64::min);
        if shortfall > 0.0 {
            counts.edges =
                conserve(&function.graph, &counts.edges).into_iter().map(|count| count as f64).collect();
        }
        counts.selects =
            function.select_counters().map(|counter| counters[counter as usize] as f64).collect();
        for (sites, recorded) in counts.sites.iter_mut().zip(record.value_sites()) {
            if sites.len() == recorded.len() {
                let widen = |site: Vec<(u64, u64)>| {
                    site.into_iter().map(|(value, count)| (value, count as f64)).collect()
                };
                *sites = recorded.into_iter().map(widen).collect();
            }
        }
        (counts, shortfall)
    }

    pub fn entry(&self) -> f64 {
        self.edges[0]
    }

    pub fn block(&self, function: &Function, block: BlockId) -> f64 {
        self.edges[function.graph.leaving(block)].iter().sum()
    }

    /// The count of the block that ran most.
    pub fn busiest(&self, function: &Function) -> f64 {
        function.graph.blocks().map(|block| self.block(function, block)).fold(0.0, f64::max)
    }

    /// The indirect calls that it makes at sites without any known target.
    pub fn blind_calls(&self, function: &Function) -> f64 {
        const CALLS: usize = ValueKind::IndirectCall as usize;
        let is_blind = |anchor: &&Anchor| matches!(anchor.kind, AnchorKind::Site { kind, index } if usize::from(kind) == CALLS && self.sites[CALLS][index as usize].is_empty());
        function.anchors.iter().filter(is_blind).map(|anchor| self.block(function, anchor.block)).sum()
    }

    /// How often the condition of the select with this counter held.
    pub fn select(&self, function: &Function, counter: u32) -> f64 {
        self.selects[self.selects.len() - (function.counters - counter) as usize]
    }

    /// The sum of the function's counters, by `Provenance`.
    pub fn weights(&self, function: &Function, provenances: &Provenances) -> [f64; 3] {
        let mut weights = [0.0; 3];
        for edge in function.graph.edge_ids().filter(|&edge| function.graph.edges()[edge].counter.is_some()) {
            weights[provenances.edges[edge] as usize] += self.edges[edge];
        }
        for anchor in &function.anchors {
            if let AnchorKind::Select { counter, .. } = anchor.kind {
                weights[provenances.blocks[anchor.block] as usize] += self.select(function, counter);
            }
        }
        weights
    }

    pub fn add(&mut self, other: &Self, scale: f64) {
        for (sums, parts) in [(&mut self.edges, &other.edges), (&mut self.selects, &other.selects)] {
            sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part * scale);
        }
        for (site, part) in self.sites.iter_mut().flatten().zip(other.sites.iter().flatten()) {
            site.extend(part.iter().map(|&(value, count)| (value, count * scale)));
        }
    }

    /// These counts on other edge counts. Selects keep their proportions, and go either way if they never ran.
    pub fn with_edges(&self, function: &Function, edges: Vec<f64>) -> Self {
        let [before, after] = [&self.edges, &edges].map(|it| function.graph.node_counts(it));
        let (mut changed, first) = (Self { edges, ..self.clone() }, function.select_counters().start);
        for anchor in function.anchors.iter().filter(|it| before[it.block] != after[it.block]) {
            if let AnchorKind::Select { counter, .. } = anchor.kind {
                let (held, ran) = (&mut changed.selects[(counter - first) as usize], before[anchor.block]);
                *held = after[anchor.block] * if ran > 0.0 { *held / ran } else { 0.5 };
            }
        }
        changed
    }

    pub fn record(&self, function: &Function) -> Record<'static> {
        Record::new(function.name.to_vec(), function.cfg_hash, &self.counters(function), &self.value_sites())
    }

    /// The function's counters: whole numbers that conserve flow.
    pub fn counters(&self, function: &Function) -> Vec<u64> {
        let edges = conserve(&function.graph, &self.edges);
        let mut counters = vec![0; function.counters as usize];
        function.graph.read_counters(&edges, &mut counters);
        for anchor in &function.anchors {
            if let AnchorKind::Select { counter, .. } = anchor.kind {
                let most =
                    edges[function.graph.leaving(anchor.block)].iter().copied().fold(0, u64::saturating_add);
                counters[counter as usize] = most.min(self.select(function, counter).round() as u64);
            }
        }
        counters
    }

    /// The function's value sites, each with its most frequent values first.
    pub fn value_sites(&self) -> ValueSites {
        let whole = |site: &Vec<(u64, f64)>| {
            // Equally frequent values keep their order, by which the compiler chooses among them.
            let mut totals = IndexMap::<u64, f64, RandomState>::default();
            site.iter().for_each(|&(value, count)| *totals.entry(value).or_default() += count);
            let rounded = totals.into_iter().map(|(value, count)| (value, count.round() as u64));
            let mut site: Vec<_> = rounded.filter(|it| it.1 > 0).collect();
            site.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
            site.truncate(u8::MAX.into());
            site
        };
        self.sites.each_ref().map(|sites| sites.iter().map(whole).collect())
    }
}
