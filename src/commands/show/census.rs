//! Everything that `show` counts, gathered in one pass over the records.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::Serialize;

use crate::profile::{Profile, Record};

/// How many of the largest counters are remembered.
const LARGEST_KEPT: usize = 10;

/// The totals that are reported as they are.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Sums {
    pub never_ran: usize,
    pub context_sensitive: usize,
    /// Records that say only "hot" or "warm".
    pub pseudo: usize,
    pub counters: usize,
    pub largest_count: u64,
    pub indirect_call_sites: usize,
    pub memory_size_sites: usize,
    pub vtable_sites: usize,
    pub binary_ids: usize,
    pub temporal_traces: usize,
}

#[derive(Debug, Default)]
pub struct Census {
    pub totals: Sums,
    pub weight: u64,
    pub context_sensitive_weight: u64,
    /// In descending order.
    pub largest_counts: [u64; LARGEST_KEPT],
}

impl Census {
    pub fn of(profile: &Profile<'_>) -> Self {
        let parts = profile.records.par_chunks(1 << 14).fold(Self::default, |mut census, records| {
            records.iter().for_each(|it| census.count(it, it.weight(), profile.is_context_sensitive(it)));
            census
        });
        let mut census = parts.reduce(Self::default, Self::joined);
        census.totals.largest_count = census.largest_counts[0];
        census.totals.binary_ids = profile.binary_ids.len();
        census.totals.temporal_traces = profile.traces.len();
        census
    }

    /// The `top` heaviest records, then by name and CFG hash.
    pub fn heaviest<'p, 'a>(profile: &'p Profile<'a>, top: usize) -> Vec<&'p Record<'a>> {
        let order = |&index: &u32| {
            let record = &profile.records[index as usize];
            (Reverse(record.weight()), record.name(), record.cfg_hash())
        };
        let (mut chosen, mut lightest) = (Vec::new(), 0);
        for (index, record) in (0..).zip(&profile.records) {
            if record.weight() >= lightest {
                chosen.push(index);
            }
            if chosen.len() > top.saturating_mul(2) {
                lightest =
                    profile.records[*chosen.select_nth_unstable_by_key(top, order).1 as usize].weight();
                chosen.truncate(top);
            }
        }
        chosen.par_sort_unstable_by_key(order);
        chosen.into_iter().take(top).map(|index| &profile.records[index as usize]).collect()
    }

    fn count(&mut self, record: &Record<'_>, weight: u64, is_context_sensitive: bool) {
        let totals = &mut self.totals;
        totals.pseudo += usize::from(record.is_pseudo());
        totals.never_ran += usize::from(weight == 0 && !record.is_pseudo());
        totals.counters += record.counters().len();
        let [calls, sizes, vtables] = record.value_site_counts().map(usize::from);
        totals.indirect_call_sites += calls;
        totals.memory_size_sites += sizes;
        totals.vtable_sites += vtables;
        if is_context_sensitive {
            totals.context_sensitive += 1;
            self.context_sensitive_weight = self.context_sensitive_weight.saturating_add(weight);
        }
        self.weight = self.weight.saturating_add(weight);
        if weight > self.largest_counts[LARGEST_KEPT - 1] {
            record.counters().for_each(|count| self.keep_if_large(count));
        }
    }

    fn keep_if_large(&mut self, count: u64) {
        if count > self.largest_counts[LARGEST_KEPT - 1] {
            self.largest_counts[LARGEST_KEPT - 1] = count;
            self.largest_counts.sort_unstable_by_key(|&count| Reverse(count));
        }
    }

    fn joined(mut self, other: Self) -> Self {
        let (totals, more) = (&mut self.totals, other.totals);
        totals.pseudo += more.pseudo;
        totals.never_ran += more.never_ran;
        totals.context_sensitive += more.context_sensitive;
        totals.counters += more.counters;
        totals.indirect_call_sites += more.indirect_call_sites;
        totals.memory_size_sites += more.memory_size_sites;
        totals.vtable_sites += more.vtable_sites;
        self.weight = self.weight.saturating_add(other.weight);
        self.context_sensitive_weight =
            self.context_sensitive_weight.saturating_add(other.context_sensitive_weight);
        other.largest_counts.into_iter().for_each(|count| self.keep_if_large(count));
        self
    }
}
