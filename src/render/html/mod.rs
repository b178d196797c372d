//! What the web pages share. Each is one file that uses no network.

mod frame;
mod squarify;
pub mod treemap;

pub use frame::{listing, prose};
