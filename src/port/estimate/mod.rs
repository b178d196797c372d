//! Branch probabilities for code that only the target has.

mod call_summary;
mod guards;
pub mod probability;
mod regions;

pub use regions::Regions;
