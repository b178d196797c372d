//! What else a function might have been paired with, and what the pairing made of each.

use foldhash::HashSet;
use rayon::prelude::*;
use serde::Serialize;

use super::search::{Subject, all_functions};
use crate::base::text::name_text;
use crate::binary::TargetFunction;
use crate::pairing::fit::{Comparison, Judged};
use crate::pairing::matching::FunctionId;
use crate::symbol::{NameHash, PgoName, family};

const SHOWN: usize = 6;

/// A CFG hash that more unpaired functions than this share says nothing.
const MOST_LOOKALIKES: usize = 2;

#[derive(Debug, Serialize)]
pub struct Candidate {
    pub name: String,
    pub taken: bool,
    pub reason: &'static str,
}

/// What became of a candidate, nearest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    SameName,
    SameFunction,
    OneOfSeveral,
    OtherCopy,
    OtherFile,
    NotShownEqual,
    HasItsOwn,
    OnlySameCfg,
}

impl Fate {
    fn reason(self) -> &'static str {
        match self {
            Self::SameName => "has the record's name",
            Self::SameFunction => "is the same function under another name",
            Self::OneOfSeveral => "fits no better than the other candidates",
            Self::OtherCopy => "is another copy under the same name, and fits no better",
            Self::OtherFile => "is local to another file",
            Self::NotShownEqual => "is not shown to be the same overload or instance",
            Self::HasItsOwn => "is paired with another",
            Self::OnlySameCfg => "has only the CFG hash in common",
        }
    }

    fn candidate(self, name: &[u8]) -> Candidate {
        Candidate {
            name: name_text(name).into_owned(),
            taken: self <= Self::SameFunction,
            reason: self.reason(),
        }
    }
}

pub fn of(comparison: &Comparison<'_>, subject: Subject) -> Vec<Candidate> {
    let name = subject.name(comparison);
    let own_family = family(name);
    let is_near = |other: &[u8]| family(other) == own_family;
    let mut fates = match subject {
        Subject::Record(index) => {
            comparison.judged(index).map(|it| functions_near(comparison, it, &is_near)).unwrap_or_default()
        }
        Subject::Function(_) => (comparison.all_in_parallel().filter(|it| is_near(it.record.name())))
            .map(|it| (unpaired_fate(name, it.record.name(), it.counterpart.is_some()), it.record.name()))
            .collect(),
    };
    fates.par_sort_unstable();
    fates.dedup();
    fates.into_iter().take(SHOWN).map(|(fate, name)| fate.candidate(name)).collect()
}

fn functions_near<'c>(
    comparison: &'c Comparison<'_>,
    it: Judged<'_>,
    is_near: &(impl Fn(&[u8]) -> bool + Sync),
) -> Vec<(Fate, &'c [u8])> {
    let paired: HashSet<NameHash> =
        comparison.all().filter_map(|it| Some(it.counterpart?.name_hash)).collect();
    let rivals = comparison.matching.candidates.get(&it.index).map_or(&[][..], Vec::as_slice);
    let has_same_cfg = |function: &TargetFunction| {
        function.shape.is_some_and(|shape| shape.cfg_hash == it.record.cfg_hash())
    };
    let fate = |id: FunctionId| {
        let function = id.resolve(&comparison.targets);
        let is_own = it.pair.is_some_and(|pair| pair.function == id);
        let is_paired = paired.contains(&function.name_hash);
        let fate = match it.counterpart {
            Some(_) if is_own && *function.name == *it.record.name() => Fate::SameName,
            Some(_) if is_own => Fate::SameFunction,
            Some(counterpart) if counterpart.name_hash == function.name_hash => Fate::OtherCopy,
            _ if rivals.contains(&id) => Fate::OneOfSeveral,
            _ if is_near(&function.name) => unpaired_fate(it.record.name(), &function.name, is_paired),
            None if !is_paired && has_same_cfg(function) => Fate::OnlySameCfg,
            _ => return None,
        };
        Some((fate, &*function.name))
    };
    let mut fates: Vec<_> = all_functions(comparison).filter_map(fate).collect();
    if fates.iter().filter(|(fate, _)| *fate == Fate::OnlySameCfg).count() > MOST_LOOKALIKES {
        fates.retain(|(fate, _)| *fate != Fate::OnlySameCfg);
    }
    fates
}

fn unpaired_fate(name: &[u8], candidate: &[u8], is_paired: bool) -> Fate {
    let (name, candidate) = (PgoName::split(name), PgoName::split(candidate));
    if is_paired {
        Fate::HasItsOwn
    } else if name.symbol == candidate.symbol && name.file != candidate.file {
        Fate::OtherFile
    } else {
        Fate::NotShownEqual
    }
}
