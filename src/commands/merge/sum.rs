//! The running sum of the records. Totals are split into stripes, and each stripe takes the inputs in order,
//! so threads need no locks and cannot change the result.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashSet;
use indexmap::IndexSet;
use rayon::prelude::*;

use super::InputFile;
use crate::base::error::Result;
use crate::base::io::{FileKind, Input};
use crate::pack::read_profile;
use crate::profile::{Clash, Flags, Format, NameCache, Profile, Record, Total, Trace};
use crate::symbol::{CfgHash, NameHash};

/// This many consecutive totals are added to as one task.
const STRIPE: usize = 512;

/// As in llvm-profdata.
const MOST_TRACES: usize = 100;

/// An input that has been read.
#[derive(Debug)]
pub struct Addend<'a> {
    pub source: &'a InputFile,
    pub profile: Profile<'a>,
}

impl<'a> Addend<'a> {
    pub fn read(input: &'a Input, source: &'a InputFile, names: &'a NameCache) -> Result<Self> {
        let profile = match input.kind() {
            FileKind::Empty => Profile::new(Format::Text, Flags::default(), Vec::new()),
            FileKind::Pack => read_profile(input, source.training.as_deref())?,
            _ => Profile::read_for_summing(input, Some(names))?,
        };
        Ok(Self { source, profile })
    }
}

/// One record of one input, and the total of a stripe that it goes to.
#[derive(Clone, Copy, Debug)]
struct Term {
    addend: u32,
    record: u32,
    total: u32,
}

/// What has been added so far.
#[derive(Debug, Default)]
pub struct Sum {
    /// In the order in which they first occurred.
    keys: IndexSet<(NameHash, CfgHash), foldhash::fast::RandomState>,
    /// One for each key; `None` only until its first record is added.
    totals: Vec<Option<Total<'static>>>,
    binary_ids: HashSet<Vec<u8>>,
    vtable_names: HashSet<Vec<u8>>,
    mentioned_names: HashSet<Vec<u8>>,
    /// A sample of the traces, each with its number in the order of arrival.
    traces: Vec<(u64, Trace)>,
    traces_added: u64,
    traces_seen: u64,
}

impl Sum {
    /// Adds `addends` in order, and returns a warning for each kind of clash in each of them.
    pub fn add<'a>(&mut self, addends: &[Addend<'a>]) -> Vec<(&'a Path, String)> {
        let terms = self.terms_by_stripe(addends);
        self.totals.resize_with(self.keys.len(), || None);
        let stripes = self.totals.par_chunks_mut(STRIPE).zip(terms);
        let found: Vec<_> =
            stripes.flat_map_iter(|(totals, terms)| add_terms(totals, terms, addends)).collect();
        addends.iter().for_each(|addend| self.add_lists(addend));

        let mut clashes = BTreeMap::new();
        for (Term { addend, record, .. }, clash) in found {
            let (first, count) = clashes.entry((addend, clash)).or_insert((record, 0));
            (*first, *count) = (record.min(*first), *count + 1);
        }
        let warning = |((addend, clash), (first, count)): ((u32, Clash), (u32, usize))| {
            let Addend { source, profile } = &addends[addend as usize];
            (&*source.path, clash.warning(profile.records[first as usize].name(), count))
        };
        clashes.into_iter().map(warning).collect()
    }

    /// A profile whose format and flags are still to be set.
    pub fn finish(self) -> Profile<'static> {
        drop(self.keys);
        let records = self.totals.into_iter().filter_map(|total| total.map(Total::finish)).collect();
        let mut profile = Profile {
            binary_ids: self.binary_ids.into_iter().collect(),
            vtable_names: self.vtable_names.into_iter().collect(),
            mentioned_names: self.mentioned_names.into_iter().collect(),
            traces: self.traces.into_iter().map(|(_, trace)| trace).collect(),
            traces_seen: self.traces_seen,
            ..Profile::new(Format::Text, Flags::default(), records)
        };
        profile.tidy_lists();
        profile
    }

    /// Gives each new key its place.
    fn terms_by_stripe(&mut self, addends: &[Addend<'_>]) -> Vec<Vec<Term>> {
        let mut stripes = vec![Vec::new(); self.keys.len().div_ceil(STRIPE)];
        for (addend, Addend { profile, .. }) in (0..).zip(addends) {
            self.keys.reserve(profile.records.len().saturating_sub(self.keys.len()));
            let mut place = 0;
            for (record, key) in (0..).zip(profile.records.iter().map(Record::key)) {
                // Runs of one binary list their records in one order.
                if self.keys.get_index(place) != Some(&key) {
                    place = self.keys.insert_full(key).0;
                }
                if place / STRIPE == stripes.len() {
                    stripes.push(Vec::new());
                }
                stripes[place / STRIPE].push(Term { addend, record, total: (place % STRIPE) as u32 });
                place += 1;
            }
        }
        stripes
    }

    fn add_lists(&mut self, Addend { profile, source: InputFile { weight, .. } }: &Addend<'_>) {
        self.binary_ids.extend(profile.binary_ids.iter().cloned());
        self.vtable_names.extend(profile.vtable_names.iter().cloned());
        self.mentioned_names.extend(profile.mentioned_names.iter().cloned());

        self.traces_seen = self.traces_seen.saturating_add(profile.traces_seen);
        for trace in &profile.traces {
            // As in llvm-profdata, a trace that has been merged before keeps the weight it got then.
            let weight = if matches!(profile.format, Format::Raw(_)) { *weight } else { trace.weight };
            self.traces_added += 1;
            self.traces.push((self.traces_added, Trace { weight, ..trace.clone() }));
            if self.traces.len() > MOST_TRACES {
                // Multiples of the golden ratio spread evenly, which gives a fair sample without chance.
                let rank = |&index: &usize| self.traces[index].0.wrapping_mul(0x9e37_79b9_7f4a_7c15);
                self.traces.remove((0..self.traces.len()).max_by_key(rank).unwrap_or(0));
            }
        }
    }
}

/// Returns each term that clashed.
fn add_terms(
    totals: &mut [Option<Total<'static>>],
    terms: Vec<Term>,
    addends: &[Addend<'_>],
) -> Vec<(Term, Clash)> {
    let add = |term: Term| {
        let Addend { profile, source: InputFile { weight, .. } } = &addends[term.addend as usize];
        let record = &profile.records[term.record as usize];
        let clash = match &mut totals[term.total as usize] {
            Some(total) => total.add(record, *weight),
            vacant => {
                let (total, clash) = Total::weighted(record, *weight);
                *vacant = Some(total);
                clash
            }
        };
        Some((term, clash?))
    };
    terms.into_iter().filter_map(add).collect()
}
