//! Which trained function is which of the target's, and how well each record fits there.

pub mod fit;
pub mod matching;
pub mod rules;
