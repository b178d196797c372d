//! The outcome of a check under its limits.

use schemars::JsonSchema;
use serde::Serialize;

use super::baseline::Changes;
use super::finding::Finding;
use crate::base::verdict::Verdict;
use crate::commands::receipts::Built;
use crate::pairing::fit::Comparison;
use crate::port::Estimates;

/// How much loss a check lets pass, in percent of the profile's weight.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Limits {
    /// The most that may be lost.
    pub max_loss: f64,
    /// Whether an inconclusive check has the exit status of a failed one.
    pub strict: bool,
    /// The most that may be newly lost since a baseline report, where one is given.
    pub max_new_loss: f64,
    /// The most of a baseline's weight that may have gone cold; no limit if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_gone_cold: Option<f64>,
    /// The most of the target's weight that a port may estimate; no limit if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_estimated: Option<f64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_loss: 10.0, strict: false, max_new_loss: 1.0, max_gone_cold: None, max_estimated: None }
    }
}

#[derive(Debug)]
pub struct CheckReport<'a> {
    pub comparison: Comparison<'a>,
    pub limits: Limits,
    /// How many records to list; each format has its own default.
    pub top: Option<usize>,
    pub findings: Vec<Finding>,
    pub changes: Option<Changes>,
    /// For receipts.
    pub built: Option<Built>,
    /// For captures of both builds: what a port would estimate.
    pub(super) foreseen: Option<Estimates>,
}

impl CheckReport<'_> {
    pub fn lost_percent(&self) -> f64 {
        self.comparison.totals.share(self.comparison.totals.lost().weight)
    }

    pub fn unknown_percent(&self) -> f64 {
        self.comparison.totals.share(self.comparison.totals.not_known().weight)
    }

    pub fn estimates(&self) -> Option<&Estimates> {
        self.built.as_ref().map(|it| &it.estimates).or(self.foreseen.as_ref())
    }

    pub fn verdict(&self) -> Verdict {
        let fails = self.missed_gone_cold_limit().or(self.missed_estimated_limit()).is_some()
            || self.comparison.incomplete_capture().is_some();
        let since =
            |it: &Changes| Verdict::of(it.newly_lost.percent, it.unknown_percent, self.limits.max_new_loss);
        let others = self.changes.iter().map(since).chain(fails.then_some(Verdict::Fail));
        others.fold(self.comparison.totals.verdict(self.limits.max_loss), Verdict::max)
    }

    pub fn misses_loss_limit(&self) -> bool {
        self.comparison.totals.verdict(self.limits.max_loss) == Verdict::Fail
    }

    pub fn missed_gone_cold_limit(&self) -> Option<f64> {
        missed(self.changes.as_ref()?.gone_cold.percent, self.limits.max_gone_cold)
    }

    pub fn missed_estimated_limit(&self) -> Option<f64> {
        missed(self.estimates()?.estimated_percent, self.limits.max_estimated)
    }
}

fn missed(share: f64, limit: Option<f64>) -> Option<f64> {
    limit.filter(|_| Verdict::of(share, 0.0, limit) == Verdict::Fail)
}
