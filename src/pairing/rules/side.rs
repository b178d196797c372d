//! The platforms that a set of rules lies between.

use crate::base::error::{Error, Result};
use crate::base::io::excerpt;
use crate::symbol::{Abi, Os, Platform};

/// A platform, as a `between` line names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlatformPattern {
    Linux,
    Msvc,
    Mingw,
    MacOs,
    Bits(u8),
}

impl PlatformPattern {
    const NAMES: [(&str, Self); 6] = [
        ("linux", Self::Linux),
        ("msvc", Self::Msvc),
        ("mingw", Self::Mingw),
        ("macos", Self::MacOs),
        ("64-bit", Self::Bits(64)),
        ("32-bit", Self::Bits(32)),
    ];

    pub fn parse(word: &[u8]) -> Result<Self> {
        let found = Self::NAMES.into_iter().find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(word));
        found.map(|(_, side)| side).ok_or_else(|| {
            let names = Self::NAMES.map(|(name, _)| name).join(", ");
            Error::malformed(format!("`{}` is not one of the platforms {names}", excerpt(word)))
        })
    }

    pub fn get_name(self) -> &'static str {
        Self::NAMES.into_iter().find(|&(_, pattern)| pattern == self).map_or("", |(name, _)| name)
    }

    /// A platform that is not known counts as 64-bit Linux, where most profiles come from.
    pub fn describes(self, platform: Platform) -> bool {
        match self {
            Self::Linux => platform.os.unwrap_or(Os::Linux) == Os::Linux,
            Self::MacOs => platform.os == Some(Os::Darwin),
            Self::Msvc => platform.os == Some(Os::Windows) && platform.abi != Some(Abi::Itanium),
            Self::Mingw => platform.os == Some(Os::Windows) && platform.abi != Some(Abi::Msvc),
            Self::Bits(bits) => platform.pointer_bits.unwrap_or(64) == bits,
        }
    }
}
