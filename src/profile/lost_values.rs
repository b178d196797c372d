//! Notices that the profile runtime ran out of slots for call targets and sizes, which it says only on the
//! training run's standard error.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::{Heat, Profile, Record, Thresholds};
use crate::base::io::some_of;
use crate::base::text::{count, plural, shorten};
use crate::symbol::readable;

/// The compiler makes a slot for each site, and at least 10. The runtime adds 1,024, unless the linker drops them as unused.
const SMALLEST_POOL: usize = 10;
const RUNTIME_POOL: usize = 1024;

/// A site with this many values may be at the runtime's limit for one site, where rare values evict counts.
const FULL_SITE: usize = 16;

impl Profile<'_> {
    /// A warning that names the hottest functions whose sites ran and were not recorded.
    pub fn lost_values(&self) -> Option<String> {
        let mut losses: Vec<_> = self
            .records
            .par_iter()
            .filter_map(|record| Some((Reverse(unrecorded_runs(record)?), record)))
            .collect();
        let values = |record: &Record<'_>| -> usize {
            record.value_groups().flat_map(|group| group.lengths).map(|&length| usize::from(length)).sum()
        };
        let sites =
            |record: &Record<'_>| -> usize { record.value_site_counts().map(usize::from).iter().sum() };
        let pool = || self.records.par_iter().map(sites).sum::<usize>().clamp(SMALLEST_POOL, RUNTIME_POOL);
        if losses.is_empty() || self.records.par_iter().map(values).sum::<usize>() < pool() {
            return None;
        }
        // A function that calls `exit` before its site looks the same, and is cold.
        let thresholds = Thresholds::of(self)?;
        losses.retain(|(_, record)| thresholds.heat(record) != Heat::Cold);
        losses.sort_unstable_by_key(|&(runs, record)| (runs, record.key()));
        let named = losses.iter().map(|(runs, record)| {
            format!("`{}` ({} runs)", shorten(&readable(record.name()), 80), count(runs.0))
        });
        (!losses.is_empty()).then(|| {
            format!(
                "The runtime ran out of value slots in training: call targets or sizes are lost in at least {}, and \
                 the compiler cannot specialise for them: {}. Build with `-mllvm -vp-counters-per-site=32` (rustc: \
                 `-Cllvm-args=-vp-counters-per-site=32`), and train again.",
                plural(losses.len(), "function"),
                some_of(&Vec::from_iter(named))
            )
        })
    }
}

/// The most runs that one site lacks. Only in a function without branches is it certain how often a site ran.
fn unrecorded_runs(record: &Record<'_>) -> Option<u64> {
    let runs = (record.counters().len() == 1).then(|| record.weight()).filter(|&runs| runs > 0)?;
    let sites = record.value_groups().flat_map(|group| group.sites()).filter(|site| site.len() < FULL_SITE);
    let recorded = sites.map(|site| site.fold(0, |sum: u64, (_, count)| sum.saturating_add(count))).min()?;
    // Threads that race on a site lose some of its counts, but not nearly all.
    (recorded < runs.div_ceil(10)).then(|| runs - recorded)
}
