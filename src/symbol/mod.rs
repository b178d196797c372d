//! PGO names, and what stays the same about a function when its name changes.

pub mod cxx;
mod hash;
mod name_index;
mod pgo_name;
mod platform;
mod prefixes;
mod query;
mod readable;
mod rust;

pub use hash::{CfgHash, NameHash, digest};
pub use name_index::NameIndex;
pub use pgo_name::{PgoName, Scheme};
pub use platform::{Abi, Os, Platform, StandardLibrary, sample};
pub use prefixes::{Prefixes, files_of};
pub use query::{Reading, strictest_matches};
pub use readable::{family, own_name, owner, qualified_name, readable};
pub use rust::{CodegenUnit, RustName, STANDARD_CRATES};
