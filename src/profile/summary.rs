//! The totals and percentiles from which compilers decide what is hot and what is cold.

use rayon::prelude::*;

use super::Record;

/// The shares of all counts that a summary describes, per million.
const SHARES: [u64; 16] = [
    10_000, 100_000, 200_000, 300_000, 400_000, 500_000, 600_000, 700_000, 800_000, 900_000, 950_000,
    990_000, 999_000, 999_900, 999_990, 999_999,
];
const HOT_SHARE: u64 = 990_000;
const COLD_SHARE: u64 = 999_999;

/// The `counters` largest counters, none below `smallest_count`, hold at least `per_million` of all counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cutoff {
    pub per_million: u64,
    pub smallest_count: u64,
    pub counters: u64,
}

/// A summary of either the ordinary or the context-sensitive records.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub records: u64,
    pub counters: u64,
    pub largest_first_count: u64,
    pub largest_count: u64,
    pub largest_later_count: u64,
    /// Wraps around, as LLVM's does.
    pub total: u64,
    pub cutoffs: Vec<Cutoff>,
}

impl Summary {
    /// Like LLVM, this goes by the CFG hash's bit alone, even in a front-end profile, and skips pseudo-counts.
    pub fn of(records: &[Record<'_>], context_sensitive: bool) -> Self {
        let counted = records.par_iter().with_min_len(1 << 14).filter(|record| {
            record.cfg_hash().has_context_sensitive_bit() == context_sensitive && !record.is_pseudo()
        });
        counted.fold(Tally::new, Tally::with_record).reduce(Tally::new, Tally::joined).finish()
    }

    /// Code that ran at least this often is hot.
    pub fn hot_threshold(&self) -> Option<u64> {
        self.cutoff(HOT_SHARE).map(|cutoff| cutoff.smallest_count)
    }

    /// Code that ran at most this often is cold.
    pub fn cold_threshold(&self) -> Option<u64> {
        self.cutoff(COLD_SHARE).map(|cutoff| cutoff.smallest_count)
    }

    /// That of the same records with every count multiplied.
    pub fn scaled(mut self, factor: u64) -> Self {
        let Self { largest_first_count, largest_count, largest_later_count, total, cutoffs, .. } = &mut self;
        let cutoffs = cutoffs.iter_mut().map(|cutoff| &mut cutoff.smallest_count);
        for count in cutoffs.chain([largest_first_count, largest_count, largest_later_count, total]) {
            *count = count.saturating_mul(factor);
        }
        self
    }

    pub fn cutoff(&self, per_million: u64) -> Option<Cutoff> {
        self.cutoffs.iter().copied().find(|cutoff| cutoff.per_million >= per_million)
    }
}

/// Counts below this are tallied, and the others listed.
const SMALL_COUNTS: usize = 1 << 12;

/// How often each count occurs.
struct Tally {
    summary: Summary,
    small: Vec<u64>,
    large: Vec<u64>,
}

impl Tally {
    fn new() -> Self {
        Self { summary: Summary::default(), small: vec![0; SMALL_COUNTS], large: Vec::new() }
    }

    fn with_record(mut self, record: &Record<'_>) -> Self {
        self.summary.records += 1;
        if !record.ran() {
            self.small[0] += record.counters().len() as u64;
            return self;
        }
        for (index, count) in record.counters().enumerate() {
            let Summary { largest_first_count, largest_later_count, .. } = &mut self.summary;
            let largest = if index == 0 { largest_first_count } else { largest_later_count };
            *largest = count.max(*largest);
            if count < SMALL_COUNTS as u64 {
                self.small[count as usize] += 1;
            } else {
                self.large.push(count);
            }
        }
        self
    }

    fn joined(mut self, other: Self) -> Self {
        let summary = &mut self.summary;
        summary.records += other.summary.records;
        summary.largest_first_count = summary.largest_first_count.max(other.summary.largest_first_count);
        summary.largest_later_count = summary.largest_later_count.max(other.summary.largest_later_count);
        self.small.iter_mut().zip(other.small).for_each(|(own, times)| *own += times);
        self.large.extend(other.large);
        self
    }

    fn finish(mut self) -> Summary {
        self.large.par_sort_unstable();
        let large = self.large.chunk_by(u64::eq).map(|run| (run[0], run.len() as u64));
        let small = self.small.iter().enumerate().map(|(count, &times)| (count as u64, times));
        let mut groups = small.filter(|&(_, times)| times > 0).chain(large).rev();

        let mut summary = self.summary;
        summary.largest_count = summary.largest_first_count.max(summary.largest_later_count);
        for (count, times) in groups.clone() {
            summary.counters += times;
            summary.total = summary.total.wrapping_add(count.wrapping_mul(times));
        }
        let (mut covered, mut smallest_count, mut counters) = (0u64, 0, 0);
        for per_million in SHARES {
            let goal = (u128::from(summary.total) * u128::from(per_million) / 1_000_000) as u64;
            while covered < goal
                && let Some((count, times)) = groups.next()
            {
                covered = covered.wrapping_add(count.wrapping_mul(times));
                (smallest_count, counters) = (count, counters + times);
            }
            summary.cutoffs.push(Cutoff { per_million, smallest_count, counters });
        }
        summary
    }
}
