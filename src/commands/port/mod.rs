//! `port`: one plain profile for a whole build.

mod job;
#[cfg(feature = "cli")]
mod report;
mod summary;

pub use job::run;
pub use summary::{PortReport, Weights};
