//! Adds up many profiles. The result depends on their order, never on the threads.

mod builds;
mod files;
mod job;
mod ledger;
#[cfg(feature = "cli")]
mod report;
mod rounds;
mod sources;
mod sum;
mod summary;
#[cfg(test)]
mod tests;
mod workloads;

pub use job::{MergeJob, run, sources, sum_up};
pub use ledger::{FailureMode, InputCounts};
pub use rounds::merge;
pub use sources::{InputFile, WeightedPath, list_sources};
pub use summary::{MergeReport, Output};
pub use workloads::{Balanced, balance};
