//! What raw profiles and instrumented binaries share: function records and lists of names.

mod names;
mod record;

pub use names::{names_blob, read_names};
pub use record::{RAW_VERSIONS, RawRecord, RecordLayout};
