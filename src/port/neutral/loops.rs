//! What each loop of a function needs in order to be compiled as it would be without a profile.

use crate::ir::capture::{AnchorKind, Body};
use crate::ir::graph::{BlockId, EdgeId, EdgeKind, Graph, Loops, OUTSIDE};
use crate::port::counts::Counts;
use crate::port::effects::Effects;
use crate::port::estimate::probability::fixed_trips;
use crate::port::params::*;

/// What the number of trips can change for an innermost loop.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    /// It has one way out and no calls, so it may be vectorised.
    #[default]
    Simple,
    /// It may be unrolled, or become simple once its calls are inlined.
    Branching,
    /// It calls code that stays a call, or has another loop inside.
    Opaque,
}

#[derive(Clone, Copy, Default)]
struct Loop {
    shape: Shape,
    is_outer: bool,
    /// It becomes an innermost loop, since those inside it are fully unrolled.
    has_only_unrollable_loops: bool,
    /// From a test against a constant.
    fixed_trips: Option<f64>,
    exits: u32,
    /// How often it was entered, and how often it went round again.
    entries: f64,
    turns: f64,
}

pub struct LoopShapes<'a> {
    body: Body<'a>,
    graph: &'a Graph,
    nesting: Loops,
    ranks: Vec<u32>,
    /// Per node: its count, and the loop that it heads.
    blocks: Vec<f64>,
    loops: Vec<Loop>,
}

impl<'a> LoopShapes<'a> {
    pub fn of(body: Body<'a>, effects: &Effects, counts: &Counts) -> Self {
        let graph = &body.function().graph;
        let (nesting, ranks, can_return) = (Loops::of(graph), graph.ranks(), graph.can_return());
        let mut loops = vec![Loop::default(); graph.nodes()];
        for (edge, count) in graph.edges().iter().zip(&counts.edges) {
            // A failed bounds check is no way out: the optimiser removes many of them.
            let is_doomed = edge.kind == EdgeKind::Unwind || can_return[edge.from] && !can_return[edge.to];
            loops[nesting.header(edge.from)].exits += u32::from(nesting.is_exit(edge) && !is_doomed);
            let is_back = edge.from != OUTSIDE && ranks[edge.from] >= ranks[edge.to];
            *if is_back { &mut loops[edge.to].turns } else { &mut loops[edge.to].entries } += count;
        }
        for anchor in &body.function().anchors {
            let shape = match anchor.kind {
                AnchorKind::Call { .. }
                    if body.callee(anchor).is_some() && !effects.may_loop(body, anchor) =>
                {
                    Shape::Branching
                }
                AnchorKind::Call { .. } | AnchorKind::IndirectCall => Shape::Opaque,
                _ => Shape::Simple,
            };
            let around = &mut loops[nesting.header(anchor.block)];
            around.shape = shape.max(around.shape);
            if let AnchorKind::Branch(condition) = anchor.kind
                && let Some(exit) =
                    graph.edges()[graph.leaving(anchor.block)].iter().position(|it| nesting.is_exit(it))
            {
                around.fixed_trips = around.fixed_trips.or(fixed_trips(condition, exit == 0));
            }
        }
        for header in graph.blocks().filter(|&block| nesting.header(block) == block) {
            loops[nesting.outer(header)].is_outer = true;
            if loops[header].exits > 1 {
                loops[header].shape = loops[header].shape.max(Shape::Branching);
            }
        }
        let mut keeps_inner_loop = vec![false; graph.nodes()];
        for header in graph.blocks().filter(|&block| nesting.header(block) == block) {
            let Loop { shape, is_outer, fixed_trips, .. } = loops[header];
            let is_unrollable =
                shape == Shape::Simple && !is_outer && fixed_trips.is_some_and(|it| it <= NEUTRAL_TRIPS);
            keeps_inner_loop[nesting.outer(header)] |= !is_unrollable;
        }
        for header in graph.blocks() {
            let outer = &mut loops[header];
            outer.has_only_unrollable_loops =
                outer.is_outer && outer.shape == Shape::Simple && !keeps_inner_loop[header];
        }
        Self { body, graph, nesting, ranks, blocks: graph.node_counts(&counts.edges), loops }
    }

    /// Whether a block is in a loop that never went round, and that had too few chances for that to mean anything.
    fn is_in_idle_loop(&self, block: BlockId) -> bool {
        let Loop { entries, turns, .. } = self.loops[self.nesting.header(block)];
        self.nesting.depth(block) > 0 && turns == 0.0 && entries < MIN_SIGNIFICANT_COUNT
    }

    /// Whether most of the code is in simple loops that were skipped many times. Trips enough to outweigh that would
    /// swamp the profile, and the record has little else to say.
    pub fn is_mostly_a_skipped_loop(&self) -> bool {
        let is_skipped = |block: BlockId| {
            let around = self.loops[self.nesting.header(block)];
            self.nesting.depth(block) > 0
                && (around.shape, around.turns, self.blocks[block]) == (Shape::Simple, 0.0, 0.0)
                && !self.is_in_idle_loop(block)
        };
        let blocks = || self.body.function().anchors.iter().map(|anchor| anchor.block);
        let skipped = blocks().filter(|&block| is_skipped(block)).count();
        skipped > 0 && 2 * skipped >= blocks().filter(|&block| self.blocks[block] > 0.0).count()
    }

    /// Returns the least count that each edge needs. A call needs none: a callee that is small enough to be inlined
    /// into cold code was inlined before the counters were placed.
    pub fn get_minimum_counts(&self, guessed_loops: &[BlockId]) -> Vec<f64> {
        let Self { graph, ranks, blocks, .. } = self;
        let (is_ordinary, entering) = (graph.reached_without_unwinding(), graph.entering());
        let mut minimums = vec![0.0; graph.edges().len()];
        for block in graph.blocks() {
            let is_short_nest = self.loops[block].has_only_unrollable_loops
                && (blocks[block] < MIN_SIGNIFICANT_COUNT || guessed_loops.binary_search(&block).is_ok());
            let entering_edges =
                entering.of(block).iter().filter(|&&it| graph.edges()[it].kind != EdgeKind::Unwind);
            let get_rank = |index: &&EdgeId| ranks[graph.edges()[**index].from];
            // Without a count on an edge from before it, a loop could iterate without being entered.
            let is_unreached = blocks[block] == 0.0 && is_ordinary[block] && self.is_in_idle_loop(block);
            if let Some(&index) = entering_edges.clone().min_by_key(get_rank).filter(|_| is_unreached) {
                minimums[index] = 1.0;
            }
            if let Some(&back_edge) =
                entering_edges.max_by_key(get_rank).filter(|_| is_short_nest && is_ordinary[block])
            {
                minimums[back_edge] = self.loops[block].entries.max(1.0) * VECTOR_TRIPS;
            }
        }
        minimums
    }

    /// The least number of trips for each entry to an innermost loop.
    pub fn least_trips(&self, header: BlockId, is_guessed: bool) -> f64 {
        let Loop { shape, entries, turns, .. } = self.loops[header];
        let is_unknown = is_guessed || self.blocks[header] < MIN_SIGNIFICANT_COUNT;
        match shape {
            _ if self.loops[self.nesting.outer(header)].has_only_unrollable_loops => {
                self.loops[header].fixed_trips.unwrap_or(1.0)
            }
            Shape::Simple if is_unknown => VECTOR_TRIPS,
            Shape::Branching if is_unknown => NEUTRAL_TRIPS,
            _ if self.is_in_idle_loop(header) => NEUTRAL_TRIPS,
            // A visit to an idle block may have passed through, and must not make the loop look shorter.
            _ => f64::min(1.0 + turns / entries.max(1.0), VECTOR_TRIPS).floor(),
        }
    }

    /// The trips for each entry that this part of `whole` measured, if it is a fair part and the number can matter.
    pub fn trips_within(&self, whole: &Self, header: BlockId) -> f64 {
        let is_fair = self.blocks[header] * MAX_DUPLICATION >= whole.blocks[header];
        if is_fair && self.loops[header].shape != Shape::Opaque {
            self.least_trips(header, false)
        } else {
            0.0
        }
    }

    /// Sends more flow round the innermost loops, which leaves every count outside them as it is.
    pub fn add_trips(&self, edges: &mut [f64], least_trips: impl Fn(BlockId) -> f64) {
        let Self { graph, nesting, .. } = self;
        let (entering, mut added) = (graph.entering(), vec![0.0; graph.nodes()]);
        for block in graph.block_order() {
            let header = nesting.header(block);
            if header == OUTSIDE || self.loops[header].is_outer {
                continue;
            }
            if block == header {
                let is_forward = |&&edge: &&EdgeId| {
                    self.ranks[graph.edges()[edge].from] < self.ranks[header] || edge.0 == 0
                };
                let ways_in = || entering.of(header).iter();
                let entries: f64 = ways_in().filter(is_forward).map(|&edge| edges[edge]).sum();
                let wanted = entries * least_trips(header);
                added[header] = f64::max(wanted - ways_in().map(|&edge| edges[edge]).sum::<f64>(), 0.0);
            }
            let staying = || graph.leaving(block).filter(|&edge| !nesting.is_exit(&graph.edges()[edge]));
            let (total, ways) = (staying().map(|edge| edges[edge]).sum::<f64>(), staying().count() as f64);
            for edge in staying() {
                let more = added[block] * if total > 0.0 { edges[edge] / total } else { 1.0 / ways };
                edges[edge] += more;
                let to = graph.edges()[edge].to;
                added[to] += if to == header { 0.0 } else { more };
            }
        }
    }
}
