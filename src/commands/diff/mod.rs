//! `diff`: how far two trainings agree, and what a compiler will do differently.

mod job;
mod pairs;
#[cfg(feature = "cli")]
mod report;
mod shifts;
mod trainings;

pub use job::{DiffLimits, DiffReport, overlap, run};
pub use shifts::{Change, Shift};
pub use trainings::Trainings;
