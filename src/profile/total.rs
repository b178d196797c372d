//! Adds up records that share a name and CFG hash.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use foldhash::{HashMap, HashMapExt};

use super::record::Bitmaps;
use super::values::{MOST_VALUES, keep_heaviest};
use super::{Profile, Record, Site, ValueSites};
use crate::base::io::excerpt;

/// Where sums stop. The two numbers above it mark pseudo-counts.
pub const LARGEST_COUNT: u64 = u64::MAX - 2;

/// Why a record could not be added in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clash {
    Counters,
    Pseudo,
    ValueSites,
    Bitmap,
    Overflow,
}

impl fmt::Display for Clash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Counters => {
                "counter mismatch: skipped, because an earlier record with this name and CFG hash has another \
                 number of counters"
            }
            Self::Pseudo => "skipped, because real counts and a pseudo-count (hot or warm) cannot be added",
            Self::ValueSites => {
                "value site mismatch: counters are added, but an earlier record has another number of sites"
            }
            Self::Bitmap => {
                "bitmap mismatch: counters are added, but an earlier record's bitmap has another size"
            }
            Self::Overflow => "counter overflow: the sum is capped",
        })
    }
}

/// A running sum under one key.
#[derive(Debug)]
pub struct Total<'a> {
    record: Record<'a>,
    /// Supersedes the record's sites once they have been added to. Each is in the order of `sort_by_value`.
    sites: Option<Box<ValueSites>>,
    /// Cached so that adding a record that never ran does not load the body.
    kinds_of_sites: u8,
}

impl<'a> Total<'a> {
    pub fn new(record: Record<'a>) -> Self {
        let kinds_of_sites = record.value_groups().count() as u8;
        Self { record, sites: None, kinds_of_sites }
    }

    /// Starts from `weight` times `record`.
    pub fn weighted(record: &Record<'_>, weight: u64) -> (Total<'static>, Option<Clash>) {
        let mut total = Total::new(record.to_static());
        let clash = if weight > 1 { total.add(record, weight - 1) } else { None };
        (total, clash)
    }

    pub fn add(&mut self, other: &Record<'_>, weight: u64) -> Option<Clash> {
        if self.record.counters().len() != other.counters().len() {
            return Some(Clash::Counters);
        }
        match (self.record.is_pseudo(), other.is_pseudo()) {
            (false, false) => {
                let overflow = if other.ran() { self.add_counters(other, weight) } else { None };
                let bitmap = self.add_bitmaps(other.bitmaps());
                self.add_sites(other, weight).or(bitmap).or(overflow)
            }
            (true, true) => {
                // Hot, the larger mark, wins.
                let mark = self.record.counters().next().max(other.counters().next())?;
                self.record.update_counters(|words| words[0] = mark.to_le_bytes());
                None
            }
            _ => Some(Clash::Pseudo),
        }
    }

    pub fn finish(mut self) -> Record<'a> {
        if let Some(sites) = self.sites {
            self.record.set_value_sites(&sites);
        }
        self.record
    }

    fn add_counters(&mut self, other: &Record<'_>, weight: u64) -> Option<Clash> {
        let mut overflowed = false;
        self.record.update_counters(|words| {
            for (word, count) in words.iter_mut().zip(other.counters()) {
                let sum = u64::from_le_bytes(*word).saturating_add(count.saturating_mul(weight));
                overflowed |= sum > LARGEST_COUNT;
                *word = sum.min(LARGEST_COUNT).to_le_bytes();
            }
        });
        overflowed.then_some(Clash::Overflow)
    }

    fn add_bitmaps(&mut self, other: Bitmaps<'_>) -> Option<Clash> {
        let own = self.record.bitmaps();
        // Comparing two empty slices is slow on processors where `memcmp` uses masked loads.
        if (own.is_empty() && other.is_empty()) || own == other {
            return None;
        }
        if own.conditions.len() != other.conditions.len() {
            return Some(Clash::Bitmap);
        }
        // A combination ran if it did in any run, but a block is uniform only if it was in all.
        let conditions: Vec<u8> = own.conditions.iter().zip(other.conditions).map(|(a, b)| a | b).collect();
        let uniformity: Vec<u8> = own.uniformity.iter().zip(other.uniformity).map(|(a, b)| a & b).collect();
        self.record.set_bitmaps(Bitmaps { conditions: &conditions, uniformity: &uniformity });
        None
    }

    fn add_sites(&mut self, other: &Record<'_>, weight: u64) -> Option<Clash> {
        let (mut clash, mut incoming) = (None, Site::new());
        let mut kinds_unmatched = self.kinds_of_sites;
        for group in other.value_groups() {
            let sites = self.sites.get_or_insert_with(|| {
                let mut sites = self.record.value_sites();
                sites.iter_mut().flatten().for_each(sort_by_value);
                Box::new(sites)
            });
            let sites = &mut sites[group.kind as usize];
            if sites.len() != group.lengths.len() {
                clash = Some(Clash::ValueSites);
                continue;
            }
            kinds_unmatched = kinds_unmatched.saturating_sub(1);
            for (site, values) in sites.iter_mut().zip(group.sites()).filter(|(_, values)| values.len() > 0) {
                incoming.clear();
                incoming.extend(values.map(|(value, count)| (value, count.saturating_mul(weight))));
                sort_by_value(&mut incoming);
                add_site(site, &incoming);
            }
        }
        clash.or((kinds_unmatched > 0).then_some(Clash::ValueSites))
    }
}

fn sort_by_value(site: &mut Site) {
    site.sort_unstable_by_key(|&(value, count)| (value, Reverse(count)));
}

/// Unknown callees all have the value 0, yet stay apart: the n-th heaviest is added to the n-th heaviest.
fn add_site(site: &mut Site, incoming: &Site) {
    let mut at = 0;
    for &(value, count) in incoming {
        at += site[at..].partition_point(|&(own, _)| own < value);
        match site.get_mut(at) {
            Some((own, sum)) if *own == value => *sum = sum.saturating_add(count),
            _ => site.insert(at, (value, count)),
        }
        at += 1;
    }
    if site.len() > MOST_VALUES {
        keep_heaviest(site);
        sort_by_value(site);
    }
}

impl Profile<'_> {
    /// Adds each record to the first with its key, as LLVM does, with a warning for each kind of clash.
    pub fn sum_repeats(&mut self) {
        let mut first_with = HashMap::with_capacity(self.records.len());
        let mut totals = HashMap::new();
        let mut clashes = BTreeMap::new();
        let mut is_first = Vec::with_capacity(self.records.len());
        for (index, record) in self.records.iter().enumerate() {
            let first = *first_with.entry(record.key()).or_insert(index);
            is_first.push(first == index);
            if first != index {
                let total = totals.entry(first).or_insert_with(|| Total::new(self.records[first].clone()));
                if let Some(clash) = total.add(record, 1) {
                    clashes.entry(clash).or_insert((record, 0)).1 += 1;
                }
            }
        }
        self.warnings
            .extend(clashes.iter().map(|(clash, (first, count))| clash.warning(first.name(), *count)));
        for (index, total) in totals {
            self.records[index] = total.finish();
        }
        let mut is_first = is_first.into_iter();
        self.records.retain(|_| is_first.next() == Some(true));
    }
}

impl Clash {
    /// One line for `count` records that clashed in this way, of which the first has `name`.
    pub fn warning(self, name: &[u8], count: usize) -> String {
        let others = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        format!("`{}`{others}: {self}", excerpt(name))
    }
}
