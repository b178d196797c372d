//! Runs a whole build with shims in place of its compilers, and keeps its manifest up to date.

mod cargo;
mod directory;
mod environment;
mod export;
mod processes;
mod search;
mod summary;
mod training;

pub use self::cargo::{SUBFOLDER as CARGO_SUBFOLDER, gather_units, require_building};
pub use self::directory::{Build, DEFAULT_FOLDER};
pub use self::environment::find_program;
pub use self::export::check_export_directory;
pub use self::processes::{DESCENDANT_TIMEOUT, wait_for_descendants};
pub use self::search::list_named_paths;
pub use self::summary::CallSummary;
pub use self::training::{TrainingBuild, WATCHDOG_COMMAND, watch_training};
