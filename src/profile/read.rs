//! Reads a profile in any form, and calls any other file by its name.

use super::{Flags, Format, NameCache, Profile, indexed, raw, text};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{FileKind, Input};
use crate::base::text::path_text;

const HOW_TO_TRAIN: &str = "Build with clang's -fprofile-generate or rustc's -Cprofile-generate, run the \
                            program, and merge its .profraw files with `profport merge`.";

impl<'a> Profile<'a> {
    /// Why a training run may have left no data.
    pub const WHY_EMPTY: &'static str = "The program probably ended before the profile runtime could write: \
        it was killed, crashed, was sandboxed, or called _exit or exec. Let it exit normally, or call \
        __llvm_profile_write_file() first.";

    /// Returns the probable cause for a profile without counts.
    pub fn explain_missing_counts(&self) -> &'static str {
        match self.flags.has(Flags::MEMPROF) && self.records.is_empty() {
            true => {
                "It contains only MemProf heap data (-fmemory-profile), which profport does not analyze. For counters, \
                 build with -fprofile-generate."
            }
            false => Self::WHY_EMPTY,
        }
    }

    /// Reads an indexed, raw or text profile. Each warning names the file.
    pub fn read(input: &'a Input) -> Result<Self> {
        let mut profile = Self::read_for_summing(input, None)?;
        if !matches!(profile.format, Format::Indexed(_)) {
            profile.sum_repeats();
        }
        for warning in &mut profile.warnings {
            *warning = format!("{}: {warning}", path_text(input.path()));
        }
        Ok(profile)
    }

    /// Reads an indexed profile that is part of another file.
    pub fn from_indexed(bytes: &[u8]) -> Result<Profile<'static>> {
        let profile = indexed::read(bytes)?;
        Ok(profile.with_records(profile.records.iter().map(|record| record.to_static()).collect()))
    }

    /// Like `read`, for a caller that adds up records and names files itself: keys may repeat.
    pub fn read_for_summing(input: &'a Input, names: Option<&'a NameCache>) -> Result<Self> {
        let read = match input.kind() {
            FileKind::IndexedProfile => indexed::read(input.bytes()),
            FileKind::RawProfile => raw::read(input.bytes(), names),
            FileKind::Text => text::read(input.bytes()),
            other => Err(not_a_profile(other)),
        };
        let mut profile = read.map_err(|error| error.in_file(input.path()))?;
        profile.tidy_lists();
        Ok(profile)
    }
}

fn not_a_profile(kind: FileKind) -> Error {
    let what = kind.description();
    let (cause, advice) = match kind {
        FileKind::Empty => ("is empty (0 bytes), so it contains no profile".to_owned(), Profile::WHY_EMPTY),
        FileKind::Binary | FileKind::Bitcode | FileKind::Pdb => (
            format!("is {what}, but a profile is expected"),
            "Are the arguments swapped? The profile (.profdata, .profraw or .proftext) comes first, then targets.",
        ),
        _ => (format!("is {what}, not an LLVM instrumentation profile"), HOW_TO_TRAIN),
    };
    Error::new(ErrorKind::WrongKind, cause).with_advice(advice)
}
