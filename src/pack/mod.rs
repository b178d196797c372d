//! Packs and receipts: their stored forms, and porting from a pack's trainings.

mod blend;
mod block;
#[cfg(any(test, fuzzing))]
pub mod exercise;
#[cfg(test)]
mod heuristics;
mod lengths;
mod nearby;
mod paths;
mod read;
mod receipt;
mod stored;
#[cfg(any(test, fuzzing))]
pub mod tampering;
#[cfg(test)]
mod tests;
mod training;
mod unit;
mod write;

pub use blend::{Offer, blend};
pub use block::{seal, unseal};
pub use paths::RelativePaths;
pub use read::{IMPORT_ADVICE, Pack, Packed, read_profile};
pub use receipt::{Carried, Compiled, Receipt, Vouched};
pub use training::{Training, system_name, target_name};
pub use unit::port_unit;
pub use write::write;
