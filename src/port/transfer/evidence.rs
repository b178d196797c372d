//! Collects what matched anchors say of one target function, and turns it into counts.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::{bottlenecks, rival_arms};
use crate::ir::align::same_cases;
use crate::ir::capture::{Anchor, AnchorKind, Body, Condition, Function};
use crate::ir::graph::{BlockId, EdgeId, Graph};
use crate::port::counts::Counts;
use crate::port::decode::Measured;
use crate::port::estimate::probability;
use crate::port::inference::{Hint, Hints, Provenances, infer};
use crate::port::params::*;

/// A source body's counts, as they bear on the target.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub body: Body<'a>,
    pub measured: &'a Measured,
    /// The share of its executions that the target's code stands for.
    pub factor: f64,
    /// 1 to 4.
    pub trust: u32,
}

impl Source<'_> {
    pub fn count(&self, block: BlockId) -> f64 {
        self.measured.blocks[block] * self.factor
    }

    fn edge(&self, index: EdgeId) -> f64 {
        self.measured.counts.edges[index] * self.factor
    }

    fn hint(&self, count: f64, weight: u32) -> Hint {
        Hint { count, weight: weight * self.trust }
    }
}

/// A two-way choice of the source, whose direction in the target can be told only when all votes are in.
struct Test<'a> {
    target: &'a Anchor,
    condition: Condition,
    /// How often the condition held, and how often it did not.
    outcomes: [f64; 2],
    /// For a branch, the counts of the blocks that it leads to.
    successors: Option<[f64; 2]>,
    trust: u32,
}

pub struct Observations<'a> {
    root: Body<'a>,
    function: &'a Function,
    votes: Vec<(BlockId, Hint)>,
    edges: Vec<Option<Hint>>,
    tests: Vec<Test<'a>>,
    /// The blocks whose test is the one that ends a loop in the source.
    pub loop_tests: Vec<BlockId>,
    /// Sites of the target, with their values for each execution. The last entry of a site holds.
    sites: VecDeque<(&'a Anchor, Vec<(u64, f64)>)>,
}

impl<'a> Observations<'a> {
    pub fn new(root: Body<'a>) -> Self {
        let function = root.function();
        let edges = vec![None; function.graph.edges().len()];
        Self {
            root,
            function,
            votes: Vec::new(),
            edges,
            tests: Vec::new(),
            loop_tests: Vec::new(),
            sites: VecDeque::new(),
        }
    }

    pub fn set_entry(&mut self, count: f64) {
        self.edges[0] = Some(Hint { count, weight: ENTRY_WEIGHT });
    }

    /// Asks for a block's count with the least weight, so that any measurement overrules it.
    pub fn hold(&mut self, block: BlockId, count: f64) {
        self.votes.push((block, Hint { count, weight: 1 }));
    }

    /// Notes that two anchors match.
    pub fn add(&mut self, trained: Source<'_>, source: &Anchor, target: &'a Anchor) {
        use AnchorKind::{Branch, Call, IndirectCall, Inlined, Select, Site, Store, Switch};
        let count = trained.count(source.block);
        let weight = match (source.kind, target.kind) {
            (Inlined { .. } | Select { .. }, _) => 1,
            (_, Call { .. } | IndirectCall | Branch(_) | Switch) => CONTROL_WEIGHT,
            (_, Store) => STORE_WEIGHT,
            _ => 1,
        };
        self.votes.push((target.block, trained.hint(count, weight)));
        if matches!(source.kind, Branch(_) | Switch) && trained.measured.trips.contains_key(&source.block) {
            self.loop_tests.push(target.block);
        }
        let (graph, counts) = (&trained.body.function().graph, &trained.measured.counts);

        let mut test = |condition, outcomes, successors| {
            self.tests.push(Test { target, condition, outcomes, successors, trust: trained.trust });
        };
        match (source.kind, target.kind) {
            (Branch(condition), _) => {
                let arms = [0, 1].map(|side| EdgeId(graph.leaving(source.block).start.0 + side));
                let successors = arms.map(|arm| trained.count(graph.edges()[arm].to));
                test(condition, arms.map(|arm| trained.edge(arm)), Some(successors));
            }
            (Select { counter, condition }, _) => {
                let held = (counts.select(trained.body.function(), counter) * trained.factor).min(count);
                test(condition, [held, count - held], None);
            }
            (Switch, _) => self.add_switch(trained, source.block, target.block),
            (Site { kind, index }, _) if count > 0.0 => {
                let values = counts.sites[kind as usize][index as usize].iter();
                let values = values.map(|&(value, seen)| (value, seen * trained.factor / count));
                self.sites.push_back((target, values.collect()));
            }
            _ => {}
        }
    }

    fn add_switch(&mut self, trained: Source<'_>, source: BlockId, target: BlockId) {
        let (from, to) = (&trained.body.function().graph, &self.function.graph);
        let cases = same_cases((from, source), (to, target));
        for &(original, index) in &cases {
            self.edges[index] = Some(trained.hint(trained.edge(original), 1));
        }
        if [from.leaving(source).len(), to.leaving(target).len()] == [cases.len() + 1; 2] {
            let default = trained.edge(trained.body.function().graph.leaving(source).start);
            self.edges[self.function.graph.leaving(target).start] = Some(trained.hint(default, 1));
        }
    }

    /// Gives a site these values, each with its share, unless a matched site says better.
    pub fn suggest_values(&mut self, site: &'a Anchor, values: &[(u64, f64)]) {
        self.sites.push_front((site, values.to_vec()));
    }

    /// The counts that fit the evidence best, and `probabilities` where there is none.
    pub fn counts(&self, probabilities: &[f64]) -> (Counts, Provenances) {
        let graph = &self.function.graph;
        let (blocks, edges) = (self.count_votes(), self.edges.clone());
        let mut hints = Hints { blocks, edges, probabilities: probabilities.to_vec() };
        follow_known_arms(graph, &mut hints);
        self.forget_exchanged_arms(&mut hints.blocks);
        let mut selects = HashMap::default();
        for test in &self.tests {
            let Some(outcomes) = self.oriented(test, &hints.blocks) else { continue };
            let total = outcomes[0] + outcomes[1];
            if let AnchorKind::Select { counter, .. } = test.target.kind {
                selects.extend((total > 0.0).then(|| (counter, outcomes[0] / total)));
                continue;
            }
            // Where the block has another count than the branch had, the branch still gives the probabilities.
            let block = hints.blocks[test.target.block].map_or(total, |hint| hint.count);
            for (index, count) in graph.leaving(test.target.block).zip(outcomes).filter(|_| total > 0.0) {
                hints.probabilities[index] = count / total;
                hints.edges[index] =
                    Some(Hint { count: block * hints.probabilities[index], weight: test.trust });
            }
        }
        bottlenecks::widen(graph, &mut hints);
        let mut counts = Counts::zero(self.function);
        counts.edges = infer(graph, &hints).into_iter().map(|count| count as f64).collect();
        if let Some([common, other]) = rival_arms::of(self.root, &hints, &counts.edges) {
            let both = counts.edges.iter_mut().zip(infer(graph, &other));
            both.for_each(|(count, other)| *count = count.midpoint(other as f64));
            hints = common;
        }
        let blocks = graph.node_counts(&counts.edges);
        let first_select = self.function.select_counters().start;
        for anchor in &self.function.anchors {
            if let AnchorKind::Select { counter, condition } = anchor.kind {
                let probability = selects.get(&counter).copied().unwrap_or(probability::of_select(condition));
                counts.selects[(counter - first_select) as usize] = blocks[anchor.block] * probability;
            }
        }
        for (anchor, values) in &self.sites {
            if let AnchorKind::Site { kind, index } = anchor.kind {
                let scaled = values.iter().map(|&(value, share)| (value, share * blocks[anchor.block]));
                counts.sites[kind as usize][index as usize] = scaled.collect();
            }
        }
        let provenances = Provenances::of(graph, &hints, &counts.edges);
        (counts, provenances)
    }

    /// For each block, the median of its votes, weighted by how far they agree.
    fn count_votes(&self) -> Vec<Option<Hint>> {
        let mut votes = self.votes.clone();
        votes.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.count.total_cmp(&b.1.count)));
        let mut hints = vec![None; self.function.graph.nodes()];
        for votes in votes.chunk_by(|a, b| a.0 == b.0) {
            let total: u32 = votes.iter().map(|(_, vote)| vote.weight).fold(0, u32::saturating_add);
            let mut passed = 0u64;
            let median = votes.iter().find(|(_, vote)| {
                passed += u64::from(vote.weight);
                2 * passed > total.into()
            });
            let count = median.map_or(0.0, |(_, vote)| vote.count);
            let against: u32 =
                votes.iter().filter(|it| !is_close(it.1.count, count)).map(|it| it.1.weight).sum();
            let weight = total.saturating_sub(2 * against).clamp(1, MAX_BLOCK_WEIGHT);
            hints[votes[0].0] = Some(Hint { count, weight });
        }
        hints
    }

    /// The arms of a branch, each with 1 if its votes show it in the source's order, and -1 if in the other.
    fn straightness(&self, test: &Test<'_>, blocks: &[Option<Hint>]) -> Vec<(BlockId, i32)> {
        let (AnchorKind::Branch(_), Some(successors)) = (test.target.kind, test.successors) else {
            return Vec::new();
        };
        let agreement = |(side, arm): (usize, BlockId)| {
            let is_like = |side: usize| blocks[arm].is_some_and(|it| is_close(it.count, successors[side]));
            (arm, i32::from(is_like(side)) - i32::from(is_like(1 - side)))
        };
        self.function.graph.successors(test.target.block).enumerate().map(agreement).collect()
    }

    /// Arms that look alike are matched by their place, even if an edit has exchanged them. A condition that is
    /// plainly the same knows better.
    fn forget_exchanged_arms(&self, blocks: &mut [Option<Hint>]) {
        for test in self.tests.iter().filter(|test| test.trust > MIN_TRUST) {
            if let AnchorKind::Branch(condition) = test.target.kind
                && condition.is_same_test(test.condition)
            {
                let wrong = if condition == test.condition { -1 } else { 1 };
                for (arm, _) in self.straightness(test, blocks).into_iter().filter(|arm| arm.1 == wrong) {
                    blocks[arm] = None;
                }
            }
        }
    }

    /// A test's outcomes in the order of the target's edges, which may have the condition inverted.
    fn oriented(&self, test: &Test<'_>, blocks: &[Option<Hint>]) -> Option<[f64; 2]> {
        let (AnchorKind::Branch(condition) | AnchorKind::Select { condition, .. }) = test.target.kind else {
            return None;
        };
        let straightness: i32 = self.straightness(test, blocks).iter().map(|&(_, sign)| sign).sum();
        let is_inverted = match test.condition.is_inverse_of(condition) {
            _ if straightness != 0 => straightness < 0,
            Some(is_inverse) => is_inverse,
            None if test.condition == condition || matches!(test.target.kind, AnchorKind::Select { .. }) => {
                false
            }
            None => return None,
        };
        let [held, failed] = test.outcomes;
        Some(if is_inverted { [failed, held] } else { [held, failed] })
    }
}

/// Where most arms of a switch or computed goto are known, they give its probabilities. The rest are taken to be cold:
/// in a dispatch loop, nothing else would limit them.
fn follow_known_arms(graph: &Graph, hints: &mut Hints) {
    for leaving in graph.blocks().map(|block| graph.leaving(block)).filter(|leaving| leaving.len() > 2) {
        let arm = |index: EdgeId| hints.blocks[graph.edges()[index].to].map(|hint| hint.count);
        let total: f64 = leaving.clone().filter_map(arm).sum();
        if total > 0.0 && 2 * leaving.clone().filter_map(arm).count() > leaving.len() {
            leaving
                .for_each(|index| hints.probabilities[index] = arm(index).map_or(0.0, |count| count / total));
        }
    }
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= a.max(b) * COUNT_TOLERANCE
}
