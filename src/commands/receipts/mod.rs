//! The verdict on a finished build, from the receipts that its compiles left.

mod artifacts;
mod causes;
mod judge;
mod read;
mod shares;

pub use artifacts::{ArtifactEntry, Evidence, export_receipts};
pub use judge::{Built, TrainingUse, judge};
pub use read::{default_folder, has_receipts};
