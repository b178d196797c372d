//! The parts of a target function that the source does not have, and what is expected of each.

use super::call_summary::CallSummary;
use super::guards::Guards;
use crate::ir::capture::{Anchor, AnchorKind, Body};
use crate::ir::graph::{BlockId, EdgeId, Loops};
use crate::port::builds::Builds;
use crate::port::context::{BodyId, Expectation};

/// An uncovered frame with the uncovered frames below it: typically one call into a standard library.
struct Region {
    entry: BlockId,
    /// The source's version of that call.
    model: Option<(BodyId, CallSummary)>,
    /// What its callers have done before.
    inherited: Expectation,
    /// The rank of the block where it first loops: a loop's header, or a call.
    first_loop: u32,
}

/// One way out of a branch that decides whether memory is allocated.
pub struct AllocatingArm<'a> {
    pub edge: EdgeId,
    pub summary: Option<&'a CallSummary>,
    /// Whether an earlier branch has made the real decision, so that this one only handles a corner case.
    pub is_committed: bool,
}

pub struct Regions {
    pub loops: Loops,
    ranks: Vec<u32>,
    regions: Vec<Region>,
    of_frames: Vec<Option<usize>>,
    /// Per node, the region of the branch that ends it.
    of_branches: Vec<Option<usize>>,
    allocations: Guards,
    /// Calls of code outside the capture, such as the compiled part of a library.
    pub external_calls: Guards,
}

impl Regions {
    /// `models` has, for each frame, the source body of the same name that it was aligned with.
    pub fn new(
        builds: &Builds<'_>,
        root: Body<'_>,
        is_covered: &[bool],
        models: &[Option<BodyId>],
        expected: Expectation,
    ) -> Self {
        let graph = &root.function().graph;
        let mut this = Self {
            loops: Loops::of(graph),
            ranks: graph.ranks(),
            regions: Vec::new(),
            of_frames: vec![None; is_covered.len()],
            of_branches: vec![None; graph.nodes()],
            allocations: Guards::default(),
            external_calls: Guards::default(),
        };
        let can_return = graph.can_return();
        let [mut allocations, mut external_calls] = [(); 2].map(|()| vec![None; graph.nodes()]);
        for body in root.frames().filter(|body| !is_covered[body.frame as usize]) {
            let region = *this.of_frames[body.frame as usize].get_or_insert_with(|| {
                let model = models[body.frame as usize];
                let model = model.and_then(|id| Some((id, CallSummary::of(builds, builds.source(id))?)));
                let inherited = if body.frame == 0 { expected } else { Expectation::default() };
                this.regions.push(Region { entry: body.entry(), model, inherited, first_loop: u32::MAX });
                this.regions.len() - 1
            });
            for anchor in body.anchors() {
                let entry_depth = this.loops.depth(this.regions[region].entry);
                let start = match this.loops.depth(anchor.block) > entry_depth {
                    true => Some(this.loops.header(anchor.block)),
                    false => builds.effects.may_loop(body, anchor).then_some(anchor.block),
                };
                if let Some(start) = start.filter(|_| !anchor.unwinding) {
                    let first_loop = &mut this.regions[region].first_loop;
                    *first_loop = this.ranks[start].min(*first_loop);
                }
                let may_allocate = builds.effects.may_allocate(body, anchor);
                if may_allocate {
                    allocations[anchor.block].get_or_insert(region);
                }
                match anchor.kind {
                    AnchorKind::Inlined { frame } if !is_covered[frame as usize] => {
                        this.of_frames[frame as usize] = Some(region);
                    }
                    AnchorKind::Branch(_) => this.of_branches[anchor.block] = Some(region),
                    AnchorKind::Call { .. }
                        if !may_allocate && body.callee(anchor).is_none() && can_return[anchor.block] =>
                    {
                        external_calls[anchor.block].get_or_insert(region);
                    }
                    _ => {}
                }
            }
        }
        [this.allocations, this.external_calls] = [allocations, external_calls]
            .map(|events| Guards::new(graph, &this.loops, &events, &this.of_branches));
        this
    }

    fn is_committed(&self, region: usize, block: BlockId) -> bool {
        self.regions[region].inherited.is_committed || self.allocations.is_passed(region, block)
    }

    pub fn allocating_arm(&self, block: BlockId) -> Option<AllocatingArm<'_>> {
        let (edge, region) = self.allocations.edge(block).zip(self.of_branches[block])?;
        let summary = self.regions[region].model.as_ref().map(|(_, summary)| summary);
        Some(AllocatingArm { edge, summary, is_committed: self.is_committed(region, block) })
    }

    /// The trips of the source's loop, if this block ends the first loop of a region. A later one does other
    /// work, as when a tree is searched and then balanced.
    pub fn trips(&self, block: BlockId) -> Option<f64> {
        let region = &self.regions[self.of_branches[block]?];
        let is_first = self.ranks[self.loops.header(block)] == region.first_loop;
        region.model.as_ref()?.1.trips.filter(|_| is_first && !region.inherited.has_looped)
    }

    /// Whether this block's branch is in another library's version of a call that training measured.
    pub fn has_model(&self, block: BlockId) -> bool {
        self.of_branches[block].is_some_and(|region| self.regions[region].model.is_some())
    }

    pub fn summary(&self, body: Body<'_>) -> Option<&CallSummary> {
        Some(&self.regions[self.of_frames[body.frame as usize]?].model.as_ref()?.1)
    }

    /// What is expected of a function that a region calls, and so continues in.
    pub fn expected(&self, body: Body<'_>, call: &Anchor) -> Expectation {
        let Some(index) = self.of_frames[body.frame as usize] else { return Expectation::default() };
        let region = &self.regions[index];
        Expectation {
            model: region.model.as_ref().map(|&(id, _)| id),
            is_committed: self.is_committed(index, call.block),
            has_looped: region.inherited.has_looped
                || self.ranks[call.block] > region.first_loop
                || self.loops.depth(call.block) > self.loops.depth(region.entry),
        }
    }
}
