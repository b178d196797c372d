//! The summary under which only a count of zero is cold.

use crate::profile::Summary;

/// With more hot counters than this, LLVM optimises for size all that is not hot, even functions without a record.
const MAX_HOT_COUNTERS: u64 = 12_500;

/// What ran once in training may run all the time in the target. The hot threshold stays as it is.
pub fn without_cold_threshold(mut summary: Summary) -> Summary {
    for cutoff in &mut summary.cutoffs {
        cutoff.counters = cutoff.counters.min(MAX_HOT_COUNTERS);
    }
    if let Some(coldest) = summary.cutoffs.last_mut() {
        coldest.smallest_count = 0;
    }
    summary
}
