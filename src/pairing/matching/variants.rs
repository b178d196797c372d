//! Finds the constructor and destructor variants that can share another variant's record.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::fit::Fit;
use super::matcher::Matcher;
use super::model::Match;
use super::names;
use crate::pairing::rules::Action;
use crate::symbol::NameHash;

impl Matcher<'_> {
    /// Linux makes one variant of a constructor an alias of the other, where macOS instruments both.
    pub fn copy_to_variants(&mut self, is_reached: &[bool]) {
        let siblings: Vec<(u32, u32)> = (self.first_slots().filter(|&slot| !is_reached[slot as usize]))
            .filter(|&slot| self.index.function(slot).shape.is_some())
            .filter_map(|slot| {
                let mut names = names::other_variants(&self.index.function(slot).name);
                Some((names.find_map(|name| self.index.find(NameHash::of(&name)))?, slot))
            })
            .collect();
        if siblings.is_empty() {
            return;
        }
        let first_of =
            |found: &Match| self.index.find(found.pair()?.function.resolve(self.index.targets).name_hash);
        let matches = self.found.matches.iter().enumerate();
        let paired: Vec<(usize, u32)> =
            matches.filter_map(|(record, it)| Some((record, first_of(it)?))).collect();
        let has_record: HashSet<u32> = paired.iter().map(|&(_, first)| first).collect();
        let sibling_of: HashMap<u32, u32> =
            siblings.into_iter().filter(|(_, bare)| !has_record.contains(bare)).collect();
        let copy = |(record, first): (usize, u32)| {
            let &sibling = sibling_of.get(&first)?;
            let fits =
                |slot| self.fitter.best(&self.profile.records[record], &self.index, slot).0 == Fit::Equal;
            (fits(sibling) && fits(first)).then(|| self.step(Action::Copy, record, sibling))
        };
        let copies: Vec<_> = paired.into_iter().filter_map(copy).collect();
        self.found.renames.steps.extend(copies);
    }
}
