//! What the user, or a built-in set, declares equivalent. docs/reference/rules.md describes the format.

mod active;
mod built_in;
mod fields;
mod file;
mod pairs;
mod paths;
mod set;
mod side;

pub use active::ActiveRules;
pub use fields::quoted;
pub use file::HEADER;
pub use pairs::Action;
pub use set::{Renaming, Rules};
pub use side::PlatformPattern;

#[cfg(test)]
mod tests;
