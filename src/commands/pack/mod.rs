//! `pack`: the file that `use` builds with.

mod import;
mod job;
#[cfg(feature = "cli")]
mod report;
mod sum;
mod train;

pub use import::import_profile;
pub use job::{PackJob, PackReport, TrainingEntry, run};
pub use sum::checked_name;
pub use train::{TrainJob, TrainOutcome, train};
