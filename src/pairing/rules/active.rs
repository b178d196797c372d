//! Chooses the rules that fit a pair of platforms, and the direction in which each applies.

use std::sync::atomic::Ordering;

use super::built_in::STANDARD_LIBRARIES;
use super::file::{Rule, RulesFile, Statement};
use super::set::Rules;
use super::side::PlatformPattern;
use crate::symbol::cxx::{Declared, Equivalences, Reason};
use crate::symbol::{Os, Platform};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Direction {
    RightToLeft,
    LeftToRight,
}

/// The rules for one comparison.
#[derive(Debug)]
pub struct ActiveRules<'r> {
    pub equivalences: Equivalences,
    /// Each file, and whether it counts as used even if no rule of it matches.
    files: Vec<(&'r RulesFile, bool)>,
}

impl ActiveRules<'_> {
    pub fn names(&self) -> Vec<String> {
        let has_matched =
            |file: &RulesFile| file.rules.iter().any(|rule| rule.was_used.load(Ordering::Relaxed));
        self.files
            .iter()
            .filter(|(file, is_sure)| *is_sure || has_matched(file))
            .map(|(file, _)| file.name.clone())
            .collect()
    }
}

impl Rules {
    pub fn between(&self, trained: Platform, targets: impl Iterator<Item = Platform>) -> ActiveRules<'_> {
        let targets: Vec<Platform> = targets.collect();
        let users = self.files.iter().map(|file| (file, true, true));
        let mut chosen = Vec::new();
        for (file, is_named, is_users) in
            users.chain(self.built_in.iter().map(|(set, is_named)| (set, *is_named, false)))
        {
            let direction = direction(file, trained, &targets)
                .or_else(|| is_named.then(|| forced_direction(file, trained, &targets)));
            chosen.extend(direction.map(|direction| (file, direction, is_named, is_users)));
        }

        let mut equivalences = Equivalences::new(&self.fragments);
        let data_model = |it: Platform| (it.os == Some(Os::Windows), it.pointer_bits.unwrap_or(64));
        equivalences.integers_keep_their_widths =
            targets.iter().all(|&it| data_model(it) == data_model(trained));
        // Built-in spellings go first, so that a user's rule can say `std::string` for every library's.
        for &(file, _, _, is_users) in chosen.iter().filter(|it| !it.3).chain(chosen.iter().filter(|it| it.3))
        {
            for rule in &file.rules {
                if let Statement::Same(left, right) = &rule.body {
                    equivalences.declare_same(left, right, &origin(file, rule, is_users));
                }
            }
        }
        // Going back to Linux and on from there also serves a pair such as macOS and MSVC.
        for wanted in [Direction::RightToLeft, Direction::LeftToRight] {
            for &(file, _, _, is_users) in chosen.iter().filter(|it| it.1 == wanted) {
                for rule in &file.rules {
                    if let Statement::May(left, right) = &rule.body {
                        let is_forward = wanted == Direction::LeftToRight;
                        let (from, to) = if is_forward { (left, right) } else { (right, left) };
                        equivalences.declare_may(from, to, &origin(file, rule, is_users), is_forward);
                    }
                }
            }
        }
        let files =
            chosen.into_iter().map(|(file, _, is_named, _)| (file, is_named || file.between.is_some()));
        ActiveRules { equivalences, files: files.collect() }
    }
}

fn direction(file: &RulesFile, trained: Platform, targets: &[Platform]) -> Option<Direction> {
    let Some((left, right)) = file.between else { return Some(Direction::LeftToRight) };
    // Linux is the hub: its sets also lead to and from any third platform.
    let goes = |from: Platform, to: Platform| {
        right.describes(to)
            && !right.describes(from)
            && (left == PlatformPattern::Linux || left.describes(from))
    };
    if targets.iter().any(|&target| goes(trained, target)) {
        Some(Direction::LeftToRight)
    } else {
        targets.iter().any(|&target| goes(target, trained)).then_some(Direction::RightToLeft)
    }
}

/// A set that is asked for by name leads to its left side only if the targets are known to be there.
fn forced_direction(file: &RulesFile, trained: Platform, targets: &[Platform]) -> Direction {
    let is_left = |platform: Platform| match file.between {
        Some((PlatformPattern::Bits(bits), _)) => platform.pointer_bits == Some(bits),
        Some((left, _)) => platform.os.is_some() && left.describes(platform),
        None => false,
    };
    let leads_left = !is_left(trained) && targets.iter().copied().all(is_left);
    if leads_left { Direction::RightToLeft } else { Direction::LeftToRight }
}

fn origin(file: &RulesFile, rule: &Rule, is_users: bool) -> Declared {
    let reason = match &rule.body {
        Statement::May(left, right) if left.is_builtin() && right.is_builtin() => Reason::IntegerWidth,
        _ if is_users => Reason::Rule,
        _ if file.name == STANDARD_LIBRARIES => Reason::StandardLibrary,
        _ => Reason::PlatformType,
    };
    Declared { reason, was_used: rule.was_used.clone() }
}
