//! The source lines at which two captures of a function differ, with their counts before and after porting.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::base::io::{Progress, printable};
use crate::ir::align::compare;
use crate::pairing::fit::{Comparison, Judged, Status};
use crate::port::{self, BranchCounts, PortedRecords, Scope, Trained, branch_counts};

/// Each list holds the line's branches, and each branch its counts: true then false, or default then cases.
#[derive(Debug, Serialize)]
pub struct Line {
    /// In the function itself; for inlined code, that of the call.
    pub line: u32,
    pub inlined_from: Option<String>,
    /// `only trained`, `only target`, `differs` or `misread`.
    pub change: &'static str,
    /// What training measured or, for `misread`, what the compiler would make of the record as it is.
    pub before: Vec<Vec<u64>>,
    pub after: Vec<Vec<u64>>,
}

type Place = (u32, Option<Box<[u8]>>);
type Lines = BTreeMap<Place, Vec<Vec<u64>>>;

/// Ports the profile to a target at most once, and only if a function of that target needs it.
pub struct Porter<'c> {
    comparison: &'c Comparison<'c>,
    progress: &'c Progress,
    ported: Vec<OnceCell<PortedRecords>>,
}

impl<'c> Porter<'c> {
    pub fn new(comparison: &'c Comparison<'c>, progress: &'c Progress) -> Self {
        Self { comparison, progress, ported: comparison.targets.iter().map(|_| OnceCell::new()).collect() }
    }

    /// `None` unless both builds are captured and the record needs porting.
    pub fn differing_lines(&self, it: &Judged<'_>) -> Option<Vec<Line>> {
        let Comparison { profile, matching, .. } = self.comparison;
        let [trained, target] =
            self.comparison.differing_bodies(it).filter(|_| profile.flags.can_be_ported())?;
        let id = it.pair?.function;
        let ported = self.ported[id.target as usize].get_or_init(|| {
            let sources = &matching.sources[id.target as usize];
            port::onto(
                &Trained::new(profile, trained.capture, Scope::Program),
                target.capture,
                sources,
                self.progress,
            )
        });
        let after = by_line(branch_counts(target, ported.records[id.index as usize].as_ref()?));
        if it.status() == Status::Misapplied {
            let as_is = by_line(branch_counts(target, it.record));
            let misread = after.keys().filter(|&place| as_is.get(place) != after.get(place));
            return Some(misread.map(|place| line(place, "misread", Some(&as_is), Some(&after))).collect());
        }

        let before = by_line(branch_counts(trained, it.record));
        let lone: BTreeSet<(Place, bool)> = compare(trained, target)
            .branches
            .into_iter()
            .map(|it| ((it.line, it.inlined_from), it.in_target))
            .collect();
        // After an edit that moves code, one number is two different lines, and they must not share a row.
        let is_in_place = |place: &Place| after.contains_key(place) || lone.contains(&(place.clone(), false));
        let share_lines = before.keys().all(is_in_place);
        let rows = lone.iter().filter_map(|(place, in_target)| match in_target {
            true if share_lines && lone.contains(&(place.clone(), false)) => None,
            _ if share_lines && before.contains_key(place) && after.contains_key(place) => {
                Some(line(place, "differs", Some(&before), Some(&after)))
            }
            true => Some(line(place, "only target", None, Some(&after))),
            false => Some(line(place, "only trained", Some(&before), None)),
        });
        Some(rows.collect())
    }
}

fn by_line(branches: Vec<BranchCounts>) -> Lines {
    let mut lines = Lines::new();
    for branch in branches {
        lines.entry((branch.line, branch.inlined_from)).or_default().push(branch.counts);
    }
    lines
}

fn line(place: &Place, change: &'static str, before: Option<&Lines>, after: Option<&Lines>) -> Line {
    let [before, after] =
        [before, after].map(|lines| lines.and_then(|it| it.get(place).cloned()).unwrap_or_default());
    Line {
        line: place.0,
        inlined_from: place.1.as_ref().map(|name| printable(name).into_owned()),
        change,
        before,
        after,
    }
}
