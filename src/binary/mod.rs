//! What a build will ask a profile for, and how sure that is. Never looks at counts.

mod abi;
mod archive;
mod capture;
mod code_digest;
mod debug;
mod folder;
mod instrumented;
mod inventory;
mod linker_names;
mod load;
mod model;
mod parsed;
mod profile;
mod signs;
mod symbols;
#[cfg(test)]
mod tests;
mod unit;
mod universal;

pub use code_digest::{code_digest, digest_member, get_machine, list_unique_functions, visit_members};
pub use folder::{all_code, is_cargo_directory};
pub use instrumented::has_counters;
pub use load::{LoadOptions, load};
pub use model::{Container, Evidence, Naming, PathCertainty, Shape, SourcePath, Target, TargetFunction};
pub use signs::{Finished, load_finished};
pub use unit::{BuiltUnit, Code, UnitKind};
