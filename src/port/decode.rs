//! Decodes a profile's counters into edge and block counts, by the capture of the build that produced it.

use foldhash::HashMap;
use rayon::prelude::*;

use super::counts::Counts;
use super::params::*;
use crate::ir::capture::{AnchorKind, Body, Capture, FuncId};
use crate::ir::graph::{BlockId, Id, Loops};
use crate::profile::{Profile, Record, Summary};

/// What the training run says of one function.
#[derive(Debug)]
pub(super) struct Measured {
    pub counts: Counts,
    pub blocks: Vec<f64>,
    /// For each block that can leave a loop that ran: how often the header ran each time that it was entered.
    pub trips: HashMap<BlockId, f64>,
    recursive_calls: f64,
    busiest: f64,
    /// How far below zero the worst edge came out.
    pub shortfall: f64,
}

impl Measured {
    fn new(body: Body<'_>, record: &Record<'_>) -> Self {
        let function = body.function();
        let (graph, (counts, shortfall)) = (&function.graph, Counts::of_record(function, record));
        let (blocks, mut trips) = (graph.node_counts(&counts.edges), HashMap::default());
        if counts.entry() > 0.0 {
            let (loops, mut left) = (Loops::of(graph), vec![0.0; graph.nodes()]);
            let exits = || graph.edges().iter().zip(&counts.edges).filter(|(edge, _)| loops.is_exit(edge));
            exits().for_each(|(edge, count)| left[loops.header(edge.from)] += count);
            for (edge, _) in exits() {
                let header = loops.header(edge.from);
                trips.extend(
                    (left[header] > 0.0).then(|| (edge.from, f64::max(blocks[header] / left[header], 1.0))),
                );
            }
        }
        let recursive_calls = body.recursive_calls().map(|call| blocks[call.block]).sum();
        let busiest = counts.busiest(function);
        Self { counts, blocks, trips, recursive_calls, busiest, shortfall }
    }
}

/// How much of the target a port is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Program,
    /// Other units may call its functions. The profile is a part of the program's, with the summary of the whole.
    Unit,
    /// The whole program, to be set beside another training. No compiler reads it, so what never ran stays at zero.
    Comparison,
}

/// A profile with the graphs that give its counters their meaning.
#[derive(Debug)]
pub struct Trained<'a> {
    pub(super) summary: Summary,
    pub(super) scope: Scope,
    pub(super) profile: &'a Profile<'a>,
    pub(super) capture: &'a Capture,
    /// For each function of the capture, the index of its record.
    pub(super) records: Vec<Option<usize>>,
    /// `None` without a record, or with one that says only "hot" or "warm".
    measured: Vec<Option<Measured>>,
}

impl<'a> Trained<'a> {
    pub fn new(profile: &'a Profile<'a>, capture: &'a Capture, scope: Scope) -> Self {
        let mut records = vec![None; capture.functions.len()];
        for (number, record) in profile.records.iter().enumerate() {
            if let Some(index) = crate::pairing::matching::trained_function(capture, record) {
                records[index] = Some(number);
            }
        }
        let measure = |(index, record): (usize, &Option<usize>)| {
            let record = Some(&profile.records[(*record)?]).filter(|record| !record.is_pseudo())?;
            Some(Measured::new(capture.body(FuncId::at(index)), record))
        };
        let measured = records.par_iter().enumerate().map(measure).collect();
        let summary = match scope {
            Scope::Program | Scope::Comparison => Summary::of(&profile.records, false),
            Scope::Unit => profile.stored_summary.clone().unwrap_or_default(),
        };
        Self { summary, scope, profile, capture, records, measured }
    }

    /// Counters that were placed otherwise than the capture shows seldom conserve flow when read by it.
    pub fn imbalance_warning(&self) -> Option<String> {
        let weight = |index: FuncId| self.weight(index) as f64;
        let is_unbalanced = |&index: &FuncId| {
            self.measured[index].as_ref().is_some_and(|it| it.shortfall > weight(index) / 20.0)
        };
        let all = self.capture.ids();
        let share = all.clone().filter(is_unbalanced).map(weight).sum::<f64>() / all.map(weight).sum::<f64>();
        (share > 0.02).then(|| {
            format!(
                "in functions with {:.1}% of the weight, the counts do not add up along the graphs. That is harmless \
                 after a fork or a kill. Otherwise the capture is of another build, or threads raced on counters \
                 without -fprofile-update=atomic",
                100.0 * share
            )
        })
    }

    pub(super) fn record(&self, function: FuncId) -> Option<&'a Record<'a>> {
        Some(&self.profile.records[self.records[function]?])
    }

    pub(super) fn weight(&self, function: FuncId) -> u64 {
        self.record(function).map_or(0, Record::weight)
    }

    pub(super) fn measured(&self, function: FuncId) -> Option<&Measured> {
        self.measured[function].as_ref()
    }

    /// Whether a function ran often enough to show how it would behave if it ran much more.
    pub(super) fn is_well_sampled(&self, function: FuncId) -> bool {
        self.busiest(function) >= MIN_SIGNIFICANT_COUNT
    }

    /// The count of the block of a function that ran most.
    pub(super) fn busiest(&self, function: FuncId) -> f64 {
        self.measured(function).map_or(0.0, |it| it.busiest)
    }

    /// How often a function was called, other than by itself.
    pub(super) fn outer_calls(&self, function: Body<'_>) -> Option<f64> {
        self.measured(function.index).map(|measured| measured.counts.entry() - measured.recursive_calls)
    }

    /// How often a body was entered.
    pub(super) fn entry(&self, body: Body<'_>) -> Option<f64> {
        let measured = self.measured(body.index)?;
        if body.frame == 0 {
            return Some(measured.counts.entry());
        }
        // A body that opens with a loop may have no block of its own before it. Further trips are no entries.
        let (graph, header) = (&body.function().graph, body.entry());
        let ends =
            body.anchors().iter().filter(|it| matches!(it.kind, AnchorKind::Jump | AnchorKind::Branch(_)));
        let leaving =
            ends.flat_map(|it| graph.leaving(it.block)).filter(|&edge| graph.edges()[edge].to == header);
        let trips: f64 = leaving.map(|edge| measured.counts.edges[edge]).sum();
        Some(Some(measured.blocks[header] - trips).filter(|&it| it > 0.0).unwrap_or(measured.blocks[header]))
    }
}
