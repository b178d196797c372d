//! Finds the functions that a user means.

use std::cmp::Reverse;

use foldhash::HashSet;

use rayon::prelude::*;

use crate::pairing::fit::Comparison;
use crate::pairing::matching::FunctionId;
use crate::symbol::{CfgHash, NameHash, Reading, strictest_matches};

/// A record, by its index, or a function of the target that has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Record(usize),
    Function(FunctionId),
}

impl Subject {
    pub fn name<'c>(self, comparison: &'c Comparison<'_>) -> &'c [u8] {
        match self {
            Self::Record(index) => comparison.profile.records[index].name(),
            Self::Function(id) => &id.resolve(&comparison.targets).name,
        }
    }

    pub fn name_hash(self, comparison: &Comparison<'_>) -> NameHash {
        match self {
            Self::Record(index) => comparison.profile.records[index].name_hash(),
            Self::Function(id) => id.resolve(&comparison.targets).name_hash,
        }
    }

    pub fn cfg_hash(self, comparison: &Comparison<'_>) -> Option<CfgHash> {
        match self {
            Self::Record(index) => Some(comparison.profile.records[index].cfg_hash()),
            Self::Function(id) => Some(id.resolve(&comparison.targets).shape?.cfg_hash),
        }
    }

    pub fn weight(self, comparison: &Comparison<'_>) -> u64 {
        if let Self::Record(index) = self { comparison.weight(index) } else { 0 }
    }

    pub fn status(self, comparison: &Comparison<'_>) -> &'static str {
        match self {
            Self::Record(index) => comparison.judged(index).map_or("not-judged", |it| it.status().id()),
            Self::Function(_) => "no-record",
        }
    }
}

/// The matches of the strictest reading of `query` that has any, heaviest first.
pub fn find(comparison: &Comparison<'_>, query: &str) -> Vec<Subject> {
    let mut found = strictest_matches(query, |fits| matching(comparison, fits));
    found.par_sort_by_key(|subject| (Reverse(subject.weight(comparison)), subject.name(comparison)));
    found
}

/// Records that fit by their own name or their counterpart's, and fitting functions that have no record.
fn matching(comparison: &Comparison<'_>, fits: Reading<'_>) -> Vec<Subject> {
    let functions: Vec<_> = all_functions(comparison)
        .filter(|&id| {
            let function = id.resolve(&comparison.targets);
            fits(&function.name, function.name_hash)
        })
        .collect();
    let mut unpaired: HashSet<_> =
        functions.iter().map(|id| id.resolve(&comparison.targets).name_hash).collect();
    let counterpart = |index| comparison.judged(index).and_then(|it| Some(it.counterpart?.name_hash));
    let records: Vec<usize> = (comparison.profile.records.par_iter().enumerate())
        .filter(|&(index, record)| {
            counterpart(index).is_some_and(|name| unpaired.contains(&name))
                || fits(record.name(), record.name_hash())
        })
        .map(|(index, _)| index)
        .collect();
    for name in records.iter().filter_map(|&index| counterpart(index)) {
        unpaired.remove(&name);
    }
    let functions =
        functions.into_iter().filter(|id| unpaired.remove(&id.resolve(&comparison.targets).name_hash));
    records.into_iter().map(Subject::Record).chain(functions.map(Subject::Function)).collect()
}

pub fn all_functions<'c>(comparison: &'c Comparison<'_>) -> impl ParallelIterator<Item = FunctionId> + 'c {
    comparison.targets.par_iter().enumerate().filter(|(at, _)| !comparison.rivals.contains(at)).flat_map(
        |(target, it)| {
            (0..it.functions.len() as u32)
                .into_par_iter()
                .map(move |index| FunctionId { target: target as u32, index })
        },
    )
}
