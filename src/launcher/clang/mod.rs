//! Serves clang and clang-cl: asks what a command does, and chooses a route for it.

mod abilities;
mod aside;
mod capture;
mod dep_file;
mod import;
mod job;
mod loops;
mod optimise;
mod options;
mod pipe;
mod plan;
mod route;
mod session;
#[cfg(test)]
mod tests;
mod wrap;

pub use import::ImportedUnit;
pub use plan::{Plan, not_clang};
pub use session::{Refresh, Session};
pub use wrap::{probe_compiler, wrap_call};
