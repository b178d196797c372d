//! Which LLVM release writes and reads what, and so which indexed version a profile gets.

use std::fmt;
use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::indexed::since;
use super::{Flags, Format, Profile, Record, ValueKind};
use crate::symbol::PgoName;

/// The indexed versions that can be written, each with the first major release that reads it.
const FIRST_READERS: [(u32, u32); 11] =
    [(4, 4), (5, 6), (6, 11), (7, 12), (8, 15), (9, 16), (10, 17), (11, 18), (12, 19), (13, 22), (14, 23)];

/// The first release that understands each flag which changes the meaning of counters.
const FLAG_RELEASES: [(Flags, u32); 5] = [
    (Flags::CONTEXT_SENSITIVE, 9),
    (Flags::ENTRY_FIRST, 12),
    (Flags::BYTE_COVERAGE, 14),
    (Flags::ENTRY_COVERAGE, 14),
    (Flags::LOOP_ENTRIES, 20),
];

/// The first release that puts `;` after the file in IR profiles' names.
const SEMICOLON_RELEASE: u32 = 18;

/// The oldest major release of LLVM that accepts this indexed version.
pub fn oldest_llvm_reading(version: u32) -> u32 {
    let known = FIRST_READERS.iter().rfind(|&&(known, _)| known <= version);
    known.unwrap_or(&FIRST_READERS[0]).1
}

/// The newest indexed version that this major release accepts, among those that can be written.
pub fn newest_version_read_by(llvm: u32) -> u32 {
    FIRST_READERS.iter().rfind(|&&(_, release)| release <= llvm).unwrap_or(&FIRST_READERS[0]).0
}

/// Returns the raw format version that the major release `llvm` writes.
pub fn find_raw_version(llvm: u32) -> Option<u32> {
    (4..100).find(|&version| Format::Raw(version).releases().contains(&llvm))
}

/// What this release puts between the file and the symbol of a local function in an IR profile.
pub fn separator_for(llvm: u32) -> u8 {
    if llvm >= SEMICOLON_RELEASE { b';' } else { b':' }
}

impl Flags {
    /// The oldest major release that knows what such counters mean.
    pub fn oldest_llvm(self) -> u32 {
        let releases = FLAG_RELEASES.iter().filter(|&&(flag, _)| self.has(flag)).map(|&(_, release)| release);
        releases.fold(FIRST_READERS[0].1, u32::max)
    }
}

impl Format {
    /// The major releases that write this form. The range of the newest form has no end.
    pub fn releases(self) -> RangeInclusive<u32> {
        match self {
            Self::Indexed(version) if version < since::SUMMARY => 3..=3,
            Self::Indexed(version) => {
                let next = FIRST_READERS.iter().find(|&&(known, _)| known > version);
                oldest_llvm_reading(version)..=next.map_or(u32::MAX, |&(_, release)| release - 1)
            }
            Self::Raw(..=4) => 4..=9,
            Self::Raw(5) => 10..=12,
            Self::Raw(6 | 7) => 13..=13,
            Self::Raw(8) => 14..=17,
            Self::Raw(9) => 18..=18,
            Self::Raw(10) => 19..=22,
            Self::Raw(_) => 23..=u32::MAX,
            Self::Text => 0..=u32::MAX,
        }
    }

    /// As in "raw version 8 (LLVM 14 to 17)".
    pub fn with_releases(self) -> String {
        if self == Self::Text {
            self.to_string()
        } else {
            format!("{self} ({})", describe_releases(self.releases()))
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Indexed(version) => write!(f, "indexed version {version}"),
            Self::Raw(version) => write!(f, "raw version {version}"),
            Self::Text => f.write_str("text"),
        }
    }
}

pub(super) fn describe_releases(releases: RangeInclusive<u32>) -> String {
    match releases.into_inner() {
        (first, u32::MAX) => format!("LLVM {first} and later"),
        (first, last) if first == last => format!("LLVM {first}"),
        (first, last) => format!("LLVM {first} to {last}"),
    }
}

impl Profile<'_> {
    /// The oldest major release that can use the file. None can before it is indexed.
    pub fn oldest_llvm(&self) -> Option<u32> {
        let Format::Indexed(version) = self.format else { return None };
        Some(oldest_llvm_reading(version).max(self.flags.oldest_llvm()))
    }
    /// The indexed version to write when no compiler is named: the input's own, or else that of the oldest
    /// LLVM which writes such input.
    pub fn default_version(&self) -> u32 {
        let by_form = match self.format {
            Format::Indexed(version) => return version.max(since::SUMMARY),
            Format::Raw(_) => newest_version_read_by(*self.format.releases().start()),
            Format::Text => self.version_for_text(),
        };
        let by_traces = if self.flags.has(Flags::TEMPORAL) { since::TRACES } else { 0 };
        let by_hashes = self.likely_hash_rule().map_or(0, |rule| *rule.versions().start());
        by_form.max(by_traces).max(by_hashes)
    }

    fn version_for_text(&self) -> u32 {
        let by_record = |record: &Record<'_>| {
            let has_semicolon =
                || PgoName::split(record.name()).file.is_some() && record.name().contains(&b';');
            if record.has_sites_of(ValueKind::Vtable) {
                since::VTABLES
            } else if !record.bitmaps().is_empty() {
                since::CONDITION_ORDER
            } else if self.flags.has(Flags::IR) && has_semicolon() {
                newest_version_read_by(SEMICOLON_RELEASE)
            } else {
                0
            }
        };
        let by_records = self.records.par_iter().map(by_record).max().unwrap_or(0);
        by_records.max(newest_version_read_by(self.flags.oldest_llvm()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_and_versions_agree() {
        assert_eq!([3, 14, 19, 21, 22, 23, 40].map(newest_version_read_by), [4, 7, 12, 12, 13, 14, 14]);
        assert_eq!([1, 7, 12, 13, 14].map(oldest_llvm_reading), [4, 12, 19, 22, 23]);
    }
}
