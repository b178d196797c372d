//! Renames a profile's records, and every reference to them. Counters and CFG hashes are never changed.

mod apply;
mod caution;
mod discovery;
mod job;
mod rules_text;
mod summary;

pub use apply::{Renamed, apply};
pub use job::run;
pub use rules_text::write_rules;
pub use summary::{BeforeAndAfter, RemapReport, remap_with_target};

#[cfg(feature = "cli")]
mod report;
#[cfg(test)]
mod tests;
