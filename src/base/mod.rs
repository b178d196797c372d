//! What every other module stands on: errors, files, text and verdicts.

pub mod error;
pub mod io;
pub mod text;
pub mod verdict;
