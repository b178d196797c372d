//! What a compiler will call hot and cold.

use serde::Serialize;

use super::{Profile, Record, Summary};

/// How a compiler treats a function, going by its busiest code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Heat {
    Cold,
    Warm,
    Hot,
}

/// A count of at least `hot` is hot, and any other of at most `cold` is cold.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Thresholds {
    pub hot: u64,
    pub cold: u64,
}

impl Thresholds {
    /// Those that a compiler will use: the file's own, or else those of the file once it is merged.
    /// `None` if nothing ran.
    pub fn of(profile: &Profile<'_>) -> Option<Self> {
        let summary = profile.stored_summary.clone().unwrap_or_else(|| Summary::of(&profile.records, false));
        (summary.total > 0).then_some(Self { hot: summary.hot_threshold()?, cold: summary.cold_threshold()? })
    }

    /// The largest counter stands for the busiest block, which only the function's graph would give.
    pub fn heat(self, record: &Record<'_>) -> Heat {
        if !record.ran() {
            return Heat::Cold;
        }
        match record.counters().next() {
            Some(u64::MAX) => Heat::Hot,
            _ if record.is_pseudo() => Heat::Warm,
            _ => match record.counters().max().unwrap_or(0) {
                peak if peak >= self.hot.max(1) => Heat::Hot,
                peak if peak <= self.cold => Heat::Cold,
                _ => Heat::Warm,
            },
        }
    }
}
