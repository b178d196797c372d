//! The indexed form (`.profdata`), which compilers read: a header, a summary and an on-disk hash table.

mod read;
pub mod since;
mod table;
mod write;

pub use read::read;
pub use write::{count_bucket_bits, write};
