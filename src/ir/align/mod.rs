//! Which block, branch and call of one graph is which of another.

mod anchors;
mod cases;
mod compare;
mod diff;
mod items;
mod likeness;
mod lines;
mod lookalikes;

pub use anchors::{Match, align};
pub use cases::same_cases;
pub use compare::{Difference, compare, counters_agree, same_shape};
pub use likeness::{code_hash, likeness, line_hashes};
