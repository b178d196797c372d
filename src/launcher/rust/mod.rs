//! Serves rustc, with one unit for each codegen unit. It cannot read IR, so a run aside always comes before `use`.

mod aside;
mod capture;
mod cargo;
mod command;
mod dep_info;
mod files;
mod optimise;
mod toolchain;
mod wrap;

pub use cargo::{
    IN_BUILD_SCRIPT, KEY_VARIABLE, QUERIED_DIRECTORY_VARIABLE, find_configured_wrapper, is_for_build_tool,
    is_in_build_script, objection_to_instrumenting, query_rustc_wrapper,
};
pub use toolchain::Toolchain;
pub use wrap::{UNITS_DIRECTORY, wrap_call};
