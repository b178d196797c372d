//! The text form (`.proftext`): header lines, then each record with one item to a line.

mod keywords;
mod read;
mod write;

pub use read::read;
pub use write::Writer;
