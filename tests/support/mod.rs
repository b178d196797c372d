//! Helpers for the three test crates. Each declares this module `pub`, as none uses all of it.

mod asked;
mod corpus;
mod library;
mod llvm;
mod outcome;
pub mod raw;
mod reports;
mod sccache;
mod scratch;

pub use corpus::{corpus, public};
pub use library::Library;
pub use llvm::{clang, installed};
pub use outcome::Outcome;
pub use reports::{names_with, records_with, share_of, text_profile};
pub use sccache::Sccache;
pub use scratch::{Scratch, fixture};
