//! Which anchor of one body is which anchor of another.
//!
//! A call is a call whether or not it was inlined, so two functions are aligned one frame at a time, and
//! it does not matter which side inlined what.

use foldhash::{HashMap, HashSet};

use super::items::{Class, Item, NO_LINE, Token, items};
use super::{diff, lines, lookalikes};
use crate::ir::capture::{Anchor, AnchorKind, Body};
use crate::symbol::digest;

const INSERTED_LINE: i64 = i64::MAX;
/// Fewer anchors than this can match by chance in unrelated functions.
const MIN_DISTINCTIVE_ANCHORS: usize = 4;
/// The same where only their order is compared.
const MIN_REFORMATTED_ANCHORS: usize = 16;

/// Two anchors that stand for the same piece of source code.
#[derive(Clone, Copy, Debug)]
pub struct Match<'a> {
    pub source: &'a Anchor,
    pub target: &'a Anchor,
    /// False where one side has more such anchors at that place than the other, so that only order decided.
    pub is_sure: bool,
}

/// Matches the anchors of two bodies, each at most once. Inlined calls are matched, but not entered.
pub fn align<'a>(source: Body<'a>, target: Body<'a>) -> Vec<Match<'a>> {
    let has_lines = source.scope().line != 0 && target.scope().line != 0;
    let mut sides = [source, target].map(|body| items(body, has_lines));
    let is_same_code = !has_lines || source.is_same_code(target);
    let is_enough = |matches: usize| is_same_code || matches >= MIN_DISTINCTIVE_ANCHORS;
    let is_in_place = |[sources, targets]: &[Vec<Item<'_>>; 2]| {
        sources.iter().map(Item::all).eq(targets.iter().map(Item::all))
    };
    // Under the same branches, other operands in the same places were renumbered, and the same code in other places
    // was reformatted.
    let has_operands = source.capture.has_operands && target.capture.has_operands;
    let code =
        |item: &Item<'_>| (item.exact(), item.anchor.block, has_operands.then_some(item.anchor.operands));
    let is_unchanged = (is_in_place(&sides) || sides[0].iter().map(code).eq(sides[1].iter().map(code)))
        && branching(source).eq(branching(target));
    if !is_unchanged {
        lookalikes::tag([source, target], &mut sides);
    }
    if is_enough(sides[0].len()) && (is_unchanged || is_in_place(&sides)) {
        let pairs = sides[0].iter().zip(&sides[1]);
        return pairs
            .map(|(was, is)| Match { source: was.anchor, target: is.anchor, is_sure: true })
            .collect();
    }
    let [sources, targets] = sides;
    let mut aligner = Aligner { sources, targets, matches: Vec::new() };
    let pinned = aligner.match_tags();
    aligner.follow_edits(pinned);
    aligner.pass(|item| Some(item.line), Item::exact, true);
    aligner.follow_reformatting();
    let matches = aligner.matches.len();
    // A function that was renamed, or moved to another file, is known by most of its anchors.
    if is_same_code || (is_enough(matches) && 2 * matches > aligner.targets.len()) {
        // A call that has moved is not the call that now stands in its place.
        aligner.pass(|item| (item.class == Class::Call).then_some(0), Item::exact, false);
        aligner.pass(|item| (item.line != NO_LINE).then_some(item.line), Item::rough, true);
    } else {
        aligner.clear();
    }
    // Code that has moved, lost its location, or is another library's version of the same function.
    let is_distinctive =
        |item: &Item<'_>| matches!(item.class, Class::Call | Class::IndirectCall | Class::Site(_));
    aligner.pass(|item| is_distinctive(item).then_some(0), Item::exact, false);
    aligner.matches
}

/// Each way out of a body's branches and switches, with how far it leads.
fn branching(body: Body<'_>) -> impl Iterator<Item = impl Eq> {
    let graph = &body.function().graph;
    let branches =
        body.anchors().iter().filter(|it| matches!(it.kind, AnchorKind::Branch(_) | AnchorKind::Switch));
    branches.flat_map(|anchor| {
        let edges = graph.edges()[graph.leaving(anchor.block)].iter();
        edges.map(|edge| (anchor.kind, edge.kind, edge.to.0.wrapping_sub(edge.from.0)))
    })
}

struct Aligner<'a> {
    sources: Vec<Item<'a>>,
    targets: Vec<Item<'a>>,
    matches: Vec<Match<'a>>,
}

impl<'a> Aligner<'a> {
    fn add(&mut self, source: usize, target: usize, is_sure: bool) {
        let (source, target) = (&mut self.sources[source], &mut self.targets[target]);
        (source.is_matched, target.is_matched) = (true, true);
        self.matches.push(Match { source: source.anchor, target: target.anchor, is_sure });
    }

    fn clear(&mut self) {
        self.matches.clear();
        self.sources.iter_mut().chain(&mut self.targets).for_each(|item| item.is_matched = false);
    }

    /// Where lines were broken anew, the order of the instructions says much more than their places.
    fn follow_reformatting(&mut self) {
        let longer = self.sources.len().max(self.targets.len());
        let is_better = |common: usize| 5 * common > 4 * longer && 4 * common > 5 * self.matches.len();
        if longer < MIN_REFORMATTED_ANCHORS || !is_better(self.sources.len().min(self.targets.len())) {
            return;
        }
        let [before, after] = [&self.sources, &self.targets]
            .map(|it| it.iter().map(|item| (item.exact(), item.tag)).collect::<Vec<_>>());
        let common = diff::common(&before, &after);
        if is_better(common.len()) {
            self.clear();
            common.into_iter().for_each(|(source, target)| self.add(source, target, false));
        }
    }

    /// Matches the anchors whose tag each side has once, wherever they are. Gives the old line of each new one.
    fn match_tags(&mut self) -> HashMap<i64, i64> {
        let tags = [&self.sources, &self.targets].map(|items| {
            items.iter().enumerate().filter(|(_, item)| item.tag != 0).map(|(at, item)| (item.tag, at))
        });
        let mut lines = HashMap::default();
        for (source, target) in diff::unique(tags) {
            self.add(source, target, true);
            let (was, is) = (&self.sources[source], &self.targets[target]);
            if was.line != NO_LINE && is.class != Class::Jump && !is.anchor.unwinding {
                lines.insert(is.line, was.line);
            }
        }
        lines
    }

    fn follow_edits(&mut self, pinned: HashMap<i64, i64>) {
        let contents = |is_wanted: fn(&Item<'_>) -> bool| {
            [&self.sources, &self.targets].map(|items| -> Vec<lines::Located> {
                let located = items.iter().filter(|item| item.line != NO_LINE && !item.anchor.unwinding);
                let wanted = located.filter(|item| is_wanted(item));
                wanted.map(|item| (item.line, digest((item.exact(), item.tag)))).collect()
            })
        };
        let [old, new] = contents(|_| true);
        let shift = lines::shift(&old, &new);
        let shifted = |line| shift.as_ref().map_or(Some(line), |shift| shift.old_line(line));
        // A jump belongs to the statement around a line, and stays behind when the line moves.
        let [old_work, new_work] = contents(|item| item.class != Class::Jump);
        let mut moves = lines::moves(&old_work, &new_work, shifted);
        moves.extend(pinned);
        lines::take_along(&old, &new, &mut moves);
        let vacated: HashSet<i64> = moves.values().copied().collect();
        for item in self.targets.iter_mut().filter(|item| item.line != NO_LINE) {
            let stayed = shifted(item.line).filter(|line| !vacated.contains(line));
            item.line = moves.get(&item.line).copied().or(stayed).unwrap_or(INSERTED_LINE);
        }
    }

    /// Matches what is left, among anchors of one place and token. Where a place has several,
    /// order decides; `may_guess` lets it do so even where their numbers differ.
    fn pass(
        &mut self,
        place: impl Fn(&Item<'a>) -> Option<i64>,
        token: impl Fn(&Item<'a>) -> Token,
        may_guess: bool,
    ) {
        let [sources, targets] = [&self.sources, &self.targets].map(|items| {
            let open = items.iter().enumerate().filter(|(_, item)| !item.is_matched);
            let mut placed: Vec<_> = open.filter_map(|(index, item)| Some((place(item)?, index))).collect();
            placed.sort_unstable();
            placed
        });
        let mut target_groups = targets.chunk_by(|a, b| a.0 == b.0).peekable();
        for sources in sources.chunk_by(|a, b| a.0 == b.0) {
            while target_groups.next_if(|targets| targets[0].0 < sources[0].0).is_some() {}
            let Some(targets) = target_groups.next_if(|targets| targets[0].0 == sources[0].0) else {
                continue;
            };
            let before: Vec<Token> = sources.iter().map(|&(_, index)| token(&self.sources[index])).collect();
            let after: Vec<Token> = targets.iter().map(|&(_, index)| token(&self.targets[index])).collect();
            for (source, target, is_sure) in match_tokens(&before, &after, may_guess) {
                self.add(sources[source].1, targets[target].1, is_sure);
            }
        }
    }
}

/// (position before, position after, whether the token is equally common on both sides)
fn match_tokens(before: &[Token], after: &[Token], may_guess: bool) -> Vec<(usize, usize, bool)> {
    if before == after {
        return (0..before.len()).map(|at| (at, at, true)).collect();
    }
    let mut positions: HashMap<Token, [Vec<usize>; 2]> = HashMap::default();
    for (side, tokens) in [before, after].into_iter().enumerate() {
        tokens.iter().enumerate().for_each(|(at, token)| positions.entry(*token).or_default()[side].push(at));
    }
    let is_balanced = |[before, after]: &[Vec<usize>; 2]| before.len() == after.len();
    let balanced = positions.values().filter(|sides| is_balanced(sides));
    let mut matches: Vec<_> = balanced
        .flat_map(|[before, after]| before.iter().zip(after).map(|(&was, &is)| (was, is, true)))
        .collect();
    if may_guess
        && positions.values().any(|sides| !is_balanced(sides) && sides.iter().all(|side| !side.is_empty()))
    {
        let guesses = diff::common(before, after)
            .into_iter()
            .filter(|&(was, _)| !is_balanced(&positions[&before[was]]));
        matches.extend(guesses.map(|(was, is)| (was, is, false)));
    }
    matches.sort_unstable();
    matches
}
