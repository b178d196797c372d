//! Aligns one function of the target with the source, frame by frame, and notes where its calls lead.

use foldhash::{HashMap, HashSet};

use super::evidence::{Observations, Source};
use super::moved::Excerpt;
use crate::ir::align::{Match, align};
use crate::ir::capture::{Anchor, AnchorId, Body, FuncId};
use crate::ir::graph::BlockId;
use crate::port::builds::Builds;
use crate::port::context::{BodyId, Call, ContextKey, CountsFrom};
use crate::port::inference::Provenance;
use crate::port::params::*;

pub struct Walk<'a, 'b> {
    pub builds: &'b Builds<'a>,
    pub root: Body<'a>,
    pub evidence: Observations<'a>,
    /// Whether what is being aligned is another use of the same code, whose executions stay where they are.
    pub is_borrowing: bool,
    /// Whether training had this function, but hardly ran it. Its calls are not new: its callees were idle because it was.
    pub is_revived: bool,
    pub found: Findings<'a>,
    pending: Vec<(Source<'a>, Body<'a>)>,
    /// What `is_same` has found.
    renamed: HashMap<(BodyId, FuncId), bool>,
}

#[derive(Default)]
pub struct Findings<'a> {
    /// Per frame of the target, whether the same code of the source is aligned with it.
    pub is_covered: Vec<bool>,
    /// Per frame of the target, the first body of the source that was aligned with it.
    pub models: Vec<Option<BodyId>>,
    /// The target's calls that the source makes too, and how often it does.
    pub explained: HashMap<AnchorId, f64>,
    /// The source's callee, where the target calls something else.
    pub replaced: HashMap<AnchorId, BodyId>,
    /// The blocks of matched anchors: the source's and the target's, with the target's frame.
    pub matches: Vec<(Source<'a>, BlockId, BlockId, u32)>,
    pub calls: Vec<Call<ContextKey>>,
    pub dropped: Vec<(FuncId, f64)>,
    pub inlined: Vec<(FuncId, f64)>,
}

impl<'a, 'b> Walk<'a, 'b> {
    pub fn new(builds: &'b Builds<'a>, root: Body<'a>) -> Self {
        let (evidence, frames) = (Observations::new(root), root.function().frames.len());
        let found =
            Findings { is_covered: vec![false; frames], models: vec![None; frames], ..Findings::default() };
        Self {
            builds,
            root,
            evidence,
            is_borrowing: false,
            is_revived: false,
            found,
            pending: Vec::new(),
            renamed: HashMap::default(),
        }
    }

    fn source(&self, body: Body<'a>, factor: f64, trust: u32) -> Option<Source<'a>> {
        Some(Source { body, measured: self.builds.trained.measured(body.index)?, factor, trust })
    }

    /// Aligns two bodies, and below them every call that the target has inlined.
    pub fn align(&mut self, source: Body<'a>, factor: f64, trust: u32, target: Body<'a>) {
        self.pending.extend(self.source(source, factor, trust).map(|source| (source, target)));
        self.align_pending();
    }

    /// Aligns the whole function with the lines of `source` that it was made of, which have moved by `shift`.
    pub fn align_extracted(&mut self, source: Body<'a>, shift: i64) {
        let matches = Excerpt::of(source, |_| true).matches(&Excerpt::of(self.root, |_| true), shift);
        self.found.is_covered[0] = true;
        if let Some(source) = self.source(source, 1.0, FULL_TRUST) {
            self.add_matches(source, self.root, &matches);
        }
        self.align_pending();
    }

    /// Covers inlined code of which each build has just one copy, however it is reached.
    pub fn align_inlinees(&mut self) {
        for target in self.root.frames().skip(1) {
            if !self.found.is_covered[target.frame as usize]
                && let Some(body) = self.builds.unique_source(target)
            {
                self.found.inlined.extend((body.frame == 0).then_some((body.index, 1.0)));
                self.align(body, 1.0, FULL_TRUST, target);
            }
        }
    }

    fn align_pending(&mut self) {
        while let Some((source @ Source { body, .. }, target)) = self.pending.pop() {
            let is_same_code = body.is_same_code(target);
            self.found.is_covered[target.frame as usize] |= is_same_code;
            self.found.models[target.frame as usize].get_or_insert(body.into());
            match (self.wrapping_call([body, target], 0), self.wrapping_call([body, target], 1)) {
                (Some(call), None) => {
                    let inner = body.callee(call).filter(|inner| inner.forwarding_call().is_none());
                    let inner = inner.and_then(|inner| self.enter(source, call, inner, target));
                    self.pending.extend(inner.map(|inner| (inner, target)));
                }
                (None, Some(call)) => match target.callee(call) {
                    Some(inner) if inner.frame > 0 => self.pending.push((source, inner)),
                    Some(inner) => {
                        let (origin, count) = (CountsFrom::Source(body.into()), source.count(body.entry()));
                        self.add_call(call, inner, origin, source.factor, count);
                        // It gives back the executions that it took, since it only passes them on.
                        let is_taken = body.frame == 0 && !self.is_borrowing;
                        self.found.inlined.extend(is_taken.then_some((body.index, -source.factor)));
                    }
                    None => {}
                },
                _ => {
                    let mut settled = self.add_matches(source, target, &align(body, target));
                    if !self.is_borrowing {
                        if is_same_code {
                            self.follow_moves(source, target, &mut settled);
                        }
                        self.add_dropped_calls(source, &settled[0]);
                    }
                }
            }
        }
    }

    /// The call by which one side hands on the work that the other does itself, as after a function has gained a parameter
    /// and left its old name to a wrapper.
    fn wrapping_call(&self, bodies: [Body<'a>; 2], side: usize) -> Option<&'a Anchor> {
        let (wrapper, size) = (bodies[side], bodies[1 - side].anchors().len());
        let has_the_work = |call: &&Anchor| {
            let Some(callee) = wrapper.callee(call).filter(|&it| !self.builds.is_shared(it)) else {
                return false;
            };
            let mut inner = bodies;
            inner[side] = callee;
            2 * align(inner[0], inner[1]).len() > size.max(callee.anchors().len())
        };
        let has_shrunk =
            bodies[0].origin_key() == bodies[1].origin_key() && 2 * wrapper.anchors().len() < size;
        let calls = wrapper.anchors().iter().take(if has_shrunk { MAX_MOVE_CANDIDATES } else { 0 });
        let mut unconditional = calls.filter(|call| call.block == wrapper.entry());
        wrapper.forwarding_call().or_else(|| unconditional.find(has_the_work))
    }

    /// Gives the anchors that need nothing more: those of the source, and those of the target.
    fn add_matches(
        &mut self,
        source: Source<'a>,
        target: Body<'a>,
        matches: &[Match<'a>],
    ) -> [HashSet<AnchorId>; 2] {
        let (body, mut settled) = (source.body, <[HashSet<_>; 2]>::default());
        for &Match { source: old, target: new, is_sure } in matches {
            let source = Source { trust: if is_sure { source.trust } else { MIN_TRUST }, ..source };
            self.evidence.add(source, old, new);
            self.found.matches.extend((!self.is_borrowing).then_some((
                source,
                old.block,
                new.block,
                target.frame,
            )));
            if let Some((from, to)) = body.callee(old).zip(target.callee(new)) {
                if to.frame > 0 {
                    let inner = self.enter(source, old, from, to);
                    self.pending.extend(inner.map(|inner| (inner, to)));
                } else if self.is_same(from, to)
                    && let Some(share) = self.share(source, old, from)
                {
                    self.add_call(new, to, CountsFrom::Source(from.into()), share, source.count(old.block));
                } else {
                    self.found.replaced.insert(target.id_of(new), from.into());
                    continue;
                }
            }
            settled[0].insert(body.id_of(old));
            settled[1].insert(target.id_of(new));
        }
        settled
    }

    /// Looks for the source's leftover lines in the new functions that the target calls, and for the target's in the
    /// functions that it no longer calls.
    fn follow_moves(&mut self, source: Source<'a>, target: Body<'a>, settled: &mut [HashSet<AnchorId>; 2]) {
        let (builds, bodies) = (self.builds, [source.body, target]);
        let open_calls = |side: usize, settled: &[HashSet<AnchorId>; 2]| -> Vec<_> {
            let open =
                bodies[side].anchors().iter().filter(|it| !settled[side].contains(&bodies[side].id_of(it)));
            let calls = open.filter_map(|call| Some((call, bodies[side].callee(call)?)));
            let calls = calls.filter(|&(_, callee)| side == 0 || builds.executions(callee).is_infinite());
            let calls = calls.map(|(call, callee)| (call, callee, Excerpt::of(callee, |_| true)));
            calls.filter(|it| it.2.has_tests()).take(MAX_MOVE_CANDIDATES).collect()
        };
        let leftovers = |side: usize, settled: &[HashSet<AnchorId>; 2]| {
            Excerpt::of(bodies[side], |it| !settled[side].contains(&bodies[side].id_of(it)))
        };
        if leftovers(0, settled).has_tests() {
            for (call, callee, whole) in open_calls(1, settled) {
                let Some((shift, matches)) = leftovers(0, settled).find(&whole, whole.len()) else {
                    continue;
                };
                settled[0].extend(matches.iter().map(|it| source.body.id_of(it.source)));
                if callee.frame > 0 {
                    self.found.is_covered[callee.frame as usize] = true;
                    self.add_matches(source, callee, &matches);
                } else {
                    self.add_call(
                        call,
                        callee,
                        CountsFrom::Extracted(source.body.into(), shift),
                        source.factor,
                        f64::INFINITY,
                    );
                }
            }
        }
        if leftovers(1, settled).has_tests() {
            for (call, callee, whole) in open_calls(0, settled) {
                let Some((_, matches)) = whole.find(&leftovers(1, settled), whole.len()) else { continue };
                let Some(inner) = self.enter(source, call, callee, callee) else { continue };
                settled[0].insert(source.body.id_of(call));
                settled[1].extend(&self.add_matches(inner, target, &matches)[1]);
            }
        }
    }

    fn add_dropped_calls(&mut self, source: Source<'a>, settled: &HashSet<AnchorId>) {
        for call in source.body.anchors().iter().filter(|&call| source.count(call.block) > 0.0) {
            let callee = source
                .body
                .callee(call)
                .filter(|it| it.frame == 0 && !settled.contains(&source.body.id_of(call)));
            self.found.dropped.extend(callee.and_then(|it| Some((it.index, self.share(source, call, it)?))));
        }
    }

    /// Whether two functions that are called at one place have one name, are paired, or hold code that no other does.
    fn is_same(&mut self, from: Body<'_>, to: Body<'_>) -> bool {
        let builds = self.builds;
        from.name_key() == to.name_key()
            || (from.frame, Some(from.index)) == (0, builds.sources[to.index])
            || *self.renamed.entry((from.into(), to.index)).or_insert_with(|| {
                !builds.is_shared(from)
                    && !builds.is_shared(to)
                    && 2 * align(from, to).len() > to.anchors().len()
            })
    }

    /// The share of a callee's counts that one call stands for, if the callee was measured.
    fn share(&self, caller: Source<'_>, call: &Anchor, callee: Body<'_>) -> Option<f64> {
        let entry = self.builds.trained.entry(callee)?;
        Some(match callee.frame {
            0 if entry == 0.0 => 0.0,
            0 => caller.count(call.block) / entry,
            _ => caller.factor,
        })
    }

    /// Follows a call of the source to code that the target has in the function at hand.
    fn enter(
        &mut self,
        caller: Source<'_>,
        call: &Anchor,
        from: Body<'a>,
        to: Body<'_>,
    ) -> Option<Source<'a>> {
        let factor = self.share(caller, call, from)?;
        if from.frame == 0 && from.name_key() == to.name_key() && !self.is_borrowing {
            self.found.inlined.push((from.index, factor));
        }
        self.source(from, factor, caller.trust)
    }

    /// `scale` is the share of the executions of `origin` that the call stands for, and `count` how often it was made.
    fn add_call(&mut self, call: &Anchor, callee: Body<'_>, origin: CountsFrom, scale: f64, count: f64) {
        if !self.is_borrowing {
            *self.found.explained.entry(self.root.id_of(call)).or_default() += count;
            let callee = ContextKey { target: callee.index, origin };
            self.found.calls.push(Call { callee, scale, provenance: Provenance::Measured });
        }
    }
}
