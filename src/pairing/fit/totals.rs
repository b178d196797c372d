//! Records and weight, added up by status and cause.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::{Add, AddAssign};

use schemars::JsonSchema;
use serde::Serialize;

use super::judge::Judgement;
use super::status::Status;
use crate::base::text::{percent, share};
use crate::base::verdict::Verdict;
use crate::pairing::matching::Cause;
use crate::profile::Record;

/// A number of records and their weight, which is the sum of their counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Tally {
    pub records: usize,
    // Wider than a record's weight, so that totals add up even over saturated counters.
    pub weight: u128,
}

impl Tally {
    pub fn of_record(weight: u64) -> Self {
        Self { records: 1, weight: weight.into() }
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { records: self.records + other.records, weight: self.weight + other.weight }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), Add::add)
    }
}

/// Adds up weights by key, heaviest first and then in key order.
pub fn tally_by<K: Ord>(items: impl IntoIterator<Item = (K, Tally)>) -> Vec<(K, Tally)> {
    let mut sums = BTreeMap::<K, Tally>::new();
    for (key, tally) in items {
        *sums.entry(key).or_default() += tally;
    }
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.sort_by_key(|(_, tally)| std::cmp::Reverse((tally.weight, tally.records)));
    sums
}

/// Every record and all its weight land in the parts, or in `not_judged`.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    parts: Vec<((Status, Option<Cause>), Tally)>,
    pub judged: Tally,
    pub not_judged: Tally,
}

impl Totals {
    pub fn new(judgements: &[Option<Judgement>], records: &[Record<'_>]) -> Self {
        let (mut sums, mut not_judged) = (Vec::<(Judgement, Tally)>::new(), Tally::default());
        for (judgement, record) in judgements.iter().zip(records) {
            let tally = Tally::of_record(record.weight());
            // There are few distinct judgements, so a linear search is the fastest.
            match judgement.map(|judgement| (judgement, sums.iter_mut().find(|sum| sum.0 == judgement))) {
                None => not_judged += tally,
                Some((_, Some(sum))) => sum.1 += tally,
                Some((judgement, None)) => sums.push((judgement, tally)),
            }
        }
        let parts = tally_by(sums.into_iter().map(|(it, tally)| ((it.status, it.cause), tally)));
        Self { judged: parts.iter().map(|&(_, tally)| tally).sum(), not_judged, parts }
    }

    /// For records whose weight is in parts. Each counts as a record in its first.
    pub fn of_parts(records: &[Vec<(Judgement, u64)>]) -> Self {
        let parts = records.iter().flat_map(|parts| parts.iter().enumerate());
        let parts = tally_by(parts.map(|(at, &(it, weight))| {
            ((it.status, it.cause), Tally { records: usize::from(at == 0), weight: weight.into() })
        }));
        Self { judged: parts.iter().map(|&(_, tally)| tally).sum(), not_judged: Tally::default(), parts }
    }

    /// The outcome under a limit on the percentage that is lost.
    pub fn verdict(&self, max_loss: f64) -> Verdict {
        match self.judged.weight {
            0 => Verdict::Fail,
            _ => Verdict::of(self.share(self.lost().weight), self.share(self.not_known().weight), max_loss),
        }
    }

    /// Greatest for the one of several builds that fares worst.
    pub fn severity(&self, max_loss: f64) -> impl Ord + use<> {
        let doubtful = self.share((self.lost() + self.not_known()).weight);
        // Positive numbers are ordered as their bits are.
        (self.verdict(max_loss), doubtful.to_bits())
    }

    pub fn matching(&self, wanted: impl Fn(Status, Option<Cause>) -> bool) -> Tally {
        self.parts
            .iter()
            .filter(|((status, cause), _)| wanted(*status, *cause))
            .map(|&(_, tally)| tally)
            .sum()
    }

    pub fn of(&self, wanted: Status) -> Tally {
        self.matching(|status, _| status == wanted)
    }

    pub fn of_cause(&self, wanted: Cause) -> Tally {
        self.matching(|_, cause| cause == Some(wanted))
    }

    pub fn lost(&self) -> Tally {
        self.matching(|status, _| status.is_lost())
    }

    pub fn not_known(&self) -> Tally {
        self.matching(|status, _| status.is_not_known())
    }

    /// The causes behind the wanted statuses, heaviest first.
    pub fn causes(&self, wanted: impl Fn(Status) -> bool) -> Vec<(Cause, Tally)> {
        let parts = self.parts.iter().filter(|((status, _), _)| wanted(*status));
        tally_by(parts.filter_map(|&((_, cause), tally)| Some((cause?, tally))))
    }

    /// A weight as a percentage of all that was judged.
    pub fn share(&self, weight: impl Into<u128>) -> f64 {
        share(weight, self.judged.weight)
    }

    pub fn percent(&self, weight: impl Into<u128>) -> String {
        percent(self.share(weight))
    }

    /// Every status, by id.
    pub fn summary(&self) -> BTreeMap<&'static str, Tally> {
        Status::ALL.into_iter().map(|status| (status.id(), self.of(status))).collect()
    }
}
