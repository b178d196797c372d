//! The contexts of the target's functions, the calls between them, and how often each runs.

mod build;
mod scale;

pub use build::{CallGraph, ContextId};
pub use scale::{Scale, scales};
