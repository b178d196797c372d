//! Bounds on input, each well above real use. docs/reference/limits.md lists them for users.

use crate::base::error::{Error, ErrorKind, Result};

/// The largest amount of something that an input may hold.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub what: &'static str,
    pub most: u64,
}

pub const NAME_BYTES: Limit = Limit { what: "bytes in a name", most: 1 << 20 };
pub const NAME_NESTING: Limit = Limit { what: "levels of nesting in a name", most: 192 };
pub const LISTED_NAMES: Limit = Limit { what: "names in one list", most: 1 << 24 };
pub const COUNTERS: Limit = Limit { what: "counters in a function", most: 1 << 24 };
pub const BITMAP_BYTES: Limit = Limit { what: "bytes of bitmaps in a function", most: 1 << 28 };
pub const REPEATED_NAME_BYTES: Limit = Limit { what: "bytes of names that records repeat", most: 1 << 28 };
pub const SHARED_COUNTER_BYTES: Limit = Limit { what: "bytes of counters that records share", most: 1 << 26 };
pub const BLOCKS: Limit = Limit { what: "blocks in a function", most: 1 << 20 };
pub const VALUE_SITES: Limit = Limit { what: "value sites of one kind in a function", most: 0xffff };
pub const SCOPE_DEPTH: Limit = Limit { what: "levels of inlined calls or nested scopes", most: 4096 };
pub const UNIT_BYTES: Limit = Limit { what: "decompressed bytes in a captured unit", most: 1 << 30 };
pub const UNIT_ENTRIES: Limit =
    Limit { what: "functions, scopes or symbols in a captured unit", most: 1 << 22 };
pub const PACKED_FUNCTIONS: Limit = Limit { what: "functions in a training", most: (1 << 24) - 1 };
pub const TRAININGS: Limit = Limit { what: "trainings in a pack", most: 64 };
pub const DECOMPRESSED_BYTES: Limit = Limit { what: "bytes of decompressed data", most: 1 << 29 };
pub const RESPONSE_FILE_DEPTH: Limit = Limit { what: "levels of response files", most: 16 };
pub const RESPONSE_FILES: Limit = Limit { what: "response files in a command", most: 1024 };
pub const ARCHIVE_DEPTH: Limit = Limit { what: "levels of archives within archives", most: 8 };

impl Limit {
    /// Passes `amount` through as a size, or refuses it.
    #[inline]
    pub fn check(self, amount: u64) -> Result<usize> {
        usize::try_from(amount).ok().filter(|_| amount <= self.most).ok_or_else(|| {
            Error::new(ErrorKind::Limit, format!("{amount} {} is past the limit of {}", self.what, self.most))
        })
    }
}
