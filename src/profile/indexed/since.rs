//! The version that brought each feature.

pub const SEVERAL_RECORDS: u32 = 2;
pub const VALUES: u32 = 3;
pub const SUMMARY: u32 = 4;
pub const MEMPROF: u32 = 8;
pub const BINARY_IDS: u32 = 9;
pub const TRACES: u32 = 10;
pub const BITMAPS: u32 = 11;
/// The bits of an MC/DC bitmap got another meaning.
pub const CONDITION_ORDER: u32 = 12;
pub const VTABLES: u32 = 12;
/// Bitmaps are packed, and uniformity bits follow them.
pub const PACKED_BITMAPS: u32 = 14;
