//! The raw form (`.profraw`), which an instrumented program writes: a copy of its profiling sections.

mod addresses;
mod names;
mod read;
mod sections;

pub use names::NameCache;
pub use read::{LARGEST_PLAUSIBLE_COUNT, NO_VALUES_WRITTEN, read};
