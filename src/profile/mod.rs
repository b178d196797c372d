//! What a training run measured: the model, and its indexed, raw and text forms.

mod binary_ids;
mod flags;
mod hash_rule;
mod heat;
mod indexed;
pub mod layout;
mod lost_values;
mod model;
mod portable;
mod raw;
mod read;
mod record;
mod releases;
mod rename;
mod rust_builds;
mod summary;
mod text;
mod total;
mod values;
mod write;

pub use flags::{Flags, Instrumentation};
pub use hash_rule::{HashRule, HashRules};
pub use heat::{Heat, Thresholds};
pub use indexed::count_bucket_bits;
pub use model::{Format, Profile, Trace};
pub use raw::{LARGEST_PLAUSIBLE_COUNT, NO_VALUES_WRITTEN, NameCache};
pub use record::Record;
pub use releases::{find_raw_version, newest_version_read_by, oldest_llvm_reading, separator_for};
pub use summary::Summary;
pub use total::{Clash, LARGEST_COUNT, Total};
pub use values::{Site, ValueKind, ValueSites};
pub use write::{WriteOptions, to_bytes, write};

#[cfg(test)]
pub mod tests;
