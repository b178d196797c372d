//! Carries a profile's counts from the graphs of the trained build onto those of another.
//!
//! `decode` turns counters into edge counts. `transfer` takes them over an alignment to one function of the target,
//! `estimate` gives branch probabilities for what only the target has, and `inference` makes a conserved flow of both.
//! The result is a *context*: a function's counts for one way of being called. `callgraph` finds the contexts and scales
//! them, and `encode` sums each function's into counters. Most functions have one context, at full scale. Last, `neutral` sees to it
//! that the compiler does no harm to what training did not measure.

mod account;
mod annotations;
mod branches;
mod builds;
mod callgraph;
mod context;
mod copies;
mod counts;
mod decode;
mod effects;
mod encode;
mod entry;
mod estimate;
mod estimates;
mod inference;
mod kernels;
mod neutral;
mod params;
mod reach;
#[cfg(test)]
pub mod tests;
mod transfer;
mod usage;

pub use account::{Basis, Fate};
pub use annotations::convert_annotations;
pub use branches::{BranchCounts, branch_counts};
pub use copies::list_shareable_bodies;
pub use decode::{Scope, Trained};
pub use encode::{PortedRecords, onto};
pub use entry::between;
pub use estimates::{EstimatedFunction, Estimates};
pub use neutral::add_up;
pub use reach::Reach;
pub use usage::{Usage, has_library_counts};
