//! Recognises lines that an edit has moved into another function, by their calls and tests.
//!
//! Loads and stores say little here, since variables become parameters.

use foldhash::HashMap;

use crate::ir::align::Match;
use crate::ir::capture::{Anchor, AnchorKind, Body};
use crate::port::params::*;
use crate::symbol::digest;

/// Calls, tests and value sites, as (line, what it does, anchor), in the order of the lines.
pub struct Excerpt<'a>(Vec<(i64, u64, &'a Anchor)>);

impl<'a> Excerpt<'a> {
    pub fn of(body: Body<'a>, is_wanted: impl Fn(&Anchor) -> bool) -> Self {
        let item = |anchor: &'a Anchor| {
            let token = match anchor.kind {
                AnchorKind::Call { .. } | AnchorKind::Inlined { .. } => body.callee_key(anchor),
                AnchorKind::Branch(it) | AnchorKind::Select { condition: it, .. } => {
                    digest((it.relation, it.constant))
                }
                AnchorKind::Switch => 1,
                AnchorKind::IndirectCall => 2,
                AnchorKind::Site { kind, .. } => 3 + u64::from(kind),
                _ => return None,
            };
            (anchor.line != 0 && !anchor.unwinding && is_wanted(anchor)).then_some((
                anchor.line.into(),
                token,
                anchor,
            ))
        };
        let mut items: Vec<_> = body.anchors().iter().filter_map(item).collect();
        items.sort_by_key(|item| item.0);
        Self(items)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn has_tests(&self) -> bool {
        self.0.iter().any(|it| matches!(it.2.kind, AnchorKind::Branch(_) | AnchorKind::Switch))
    }

    /// The number of lines by which most of `new` has moved, if this is where it came from, and the matches.
    /// `size` is that of the side that must be matched for the most part.
    pub fn find(&self, new: &Self, size: usize) -> Option<(i64, Vec<Match<'a>>)> {
        let (mut lines, mut votes) = (HashMap::<_, Vec<_>>::default(), HashMap::<_, usize>::default());
        self.0.iter().for_each(|&(line, token, _)| lines.entry(token).or_default().push(line));
        for (line, token, _) in &new.0 {
            let candidates = lines.get(token).filter(|lines| lines.len() <= MAX_MOVE_CANDIDATES);
            candidates.into_iter().flatten().for_each(|old| *votes.entry(line - old).or_default() += 1);
        }
        let (shift, _) = votes.into_iter().max_by_key(|&(shift, votes)| (votes, shift))?;
        let matches = self.matches(new, shift);
        (matches.len() > 1 && 2 * matches.len() > size).then_some((shift, matches))
    }

    /// Gives each anchor of `new` the nearest like one, around the line that it had before it moved by `shift`.
    pub fn matches(&self, new: &Self, shift: i64) -> Vec<Match<'a>> {
        let mut is_taken = vec![false; self.0.len()];
        let nearest = |&(line, token, target): &(i64, u64, &'a Anchor)| {
            let first = self.0.partition_point(|it| it.0 < line - shift - MAX_LINE_DRIFT);
            let near = (first..self.0.len()).take_while(|&at| self.0[at].0 <= line - shift + MAX_LINE_DRIFT);
            let like = near.take(MAX_MOVE_CANDIDATES).filter(|&at| self.0[at].1 == token && !is_taken[at]);
            let at = like.min_by_key(|&at| self.0[at].0.abs_diff(line - shift))?;
            is_taken[at] = true;
            Some(Match { source: self.0[at].2, target, is_sure: true })
        };
        new.0.iter().filter_map(nearest).collect()
    }
}
