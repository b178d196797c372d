//! A profile held against its targets: the first half of `check`, `explain`, `remap` and `port`.

mod absence;
mod alternatives;
mod comparison;
mod cures;
mod difference;
mod inputs;
mod judge;
mod loaded;
mod status;
mod tie_break;
mod totals;

pub use comparison::{Comparison, Judged, target_label, warnings_of};
pub use difference::{CfgDifference, changed_numbers};
pub use inputs::{Inputs, PLACEHOLDERS};
pub use judge::{Judgement, judge};
pub use loaded::{Loaded, files_read};
pub use status::Status;
pub use totals::{Tally, Totals, tally_by};
