//! An earlier JSON report, and what has changed since.

mod changes;
mod read;

pub use changes::Changes;
pub use read::Baseline;
