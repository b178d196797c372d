//! Stands before one call of a compiler, to capture its graphs or to give it a profile.
//!
//! The object is always made by the user's own command, with options added. What else is run only prints IR.

mod call;
mod caveat;
mod clang;
mod database;
mod dumps;
pub mod folder;
mod hook;
mod instrument;
mod link;
mod locks;
mod log;
mod memory;
mod names;
mod other_tools;
mod policy;
mod porter;
pub mod process;
mod raw_formats;
mod recognize;
mod record;
mod relay;
pub mod rust;
mod scratch;
mod serve;
mod shims;
mod signals;
mod task;
mod words;

pub use call::Call;
pub use caveat::Caveat;
pub use clang::ImportedUnit;
pub use database::from_database;
pub use folder::{Summary, prune};
pub use hook::list_hook_failures;
pub use locks::{Lock, is_training_running};
pub use memory::own_stamp;
pub use names::{get_compiler_family, get_family, is_relay, is_source};
pub use record::{MANIFEST_DIRECTORY, RUNS_FILE, RUNS_VARIABLE};
pub use serve::{acquaint, find_enclosing_shims, serve, serve_as_shim};
pub use shims::{FOLDER_VARIABLE, NO_OUTER_CACHE, Shims, list_user_path, search_path};
pub use signals::{catch_interrupts, end_if_interrupted, end_like, interrupt};
pub use task::{Place, Settings, Task, Use};
pub use words::{Quoting, expand as expand_response_files};
