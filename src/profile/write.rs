//! Writes a profile, after fitting it to the form and the compiler that will read it.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::path::Path;

use rayon::prelude::*;

use super::indexed::since;
use super::record::Bitmaps;
use super::{Flags, Format, Profile, ValueKind, indexed, separator_for, text};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::write_atomically;
use crate::symbol::PgoName;

/// How to write a profile.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions {
    /// Write the text form, not the indexed one.
    pub text: bool,
    /// Leave out MemProf data, which cannot be carried over, rather than refuse.
    pub drop_memprof: bool,
    /// The major release of LLVM that will read the file.
    pub for_llvm: Option<u32>,
    /// Write the stored summary, as the records are only a part of those that it describes.
    pub keep_summary: bool,
}

impl WriteOptions {
    /// Fails if writing `profile` would lose MemProf data without leave.
    pub fn check_memprof(&self, profile: &Profile<'_>) -> Result<()> {
        if profile.flags.has(Flags::MEMPROF) && !self.drop_memprof {
            let cause = "the profile contains MemProf (heap profile) data, which profport cannot write";
            let advice = "Pass --drop-memprof to write the rest without it.";
            return Err(Error::new(ErrorKind::Unsupported, cause).with_advice(advice));
        }
        Ok(())
    }
}

/// What was written.
#[derive(Clone, Debug)]
pub struct Written {
    /// The indexed version; `None` for text.
    pub version: Option<u32>,
    /// Fewer than were given, if respelling names for an older LLVM has joined some.
    pub records: usize,
    /// What the file could not hold.
    pub warnings: Vec<String>,
}

/// Replaces `path` with `profile`, whole or not at all.
pub fn write(profile: &Profile<'_>, path: &Path, options: &WriteOptions) -> Result<Written> {
    let mut warnings = Vec::new();
    let (mut profile, version) = fit_to_compiler(profile, options, &mut warnings)?;
    if options.text {
        let text = text::Writer::new(&profile, &mut warnings)?;
        write_atomically(path, |out| text.write(out))?;
        return Ok(Written { version: None, records: profile.records.len(), warnings });
    }
    fit_to_version(&mut profile, version, &mut warnings);
    write_atomically(path, |out| indexed::write(&profile, version, options.keep_summary, out))?;
    Ok(Written { version: Some(version), records: profile.records.len(), warnings })
}

/// The indexed form, in the profile's own version.
pub fn to_bytes(profile: &Profile<'_>, options: &WriteOptions) -> Result<Vec<u8>> {
    let (mut profile, version) = fit_to_compiler(profile, options, &mut Vec::new())?;
    fit_to_version(&mut profile, version, &mut Vec::new());
    let mut bytes = Vec::new();
    let written = indexed::write(&profile, version, options.keep_summary, &mut bytes);
    written.map(|()| bytes).map_err(|error| Error::new(ErrorKind::Unsupported, error.to_string()))
}

fn fit_to_compiler<'p, 'a>(
    original: &'p Profile<'a>,
    options: &WriteOptions,
    warnings: &mut Vec<String>,
) -> Result<(Cow<'p, Profile<'a>>, u32)> {
    options.check_memprof(original)?;
    if original.flags.has(Flags::MEMPROF) {
        warnings.push("the MemProf data is dropped".to_owned());
    }
    let mut profile = Cow::Borrowed(original);
    let Some(llvm) = options.for_llvm else { return Ok((profile, original.default_version())) };

    let oldest = original.flags.oldest_llvm();
    if llvm < oldest {
        let cause =
            format!("LLVM {llvm} cannot use this kind of profile, which needs LLVM {oldest} or later");
        let advice = format!("Train with the options that LLVM {llvm} has.");
        return Err(Error::new(ErrorKind::Incompatible, cause).with_advice(advice));
    }
    let version = original.version_for(llvm)?;
    if original.needs_conversion(version) {
        profile.to_mut().convert_hashes(version);
    }
    let respell = |name: &[u8]| with_separator(name, separator_for(llvm));
    if original.flags.has(Flags::IR) && original.known_names().any(|(_, name)| respell(name).is_some()) {
        profile.to_mut().rename_and_sum(|name, _| respell(name));
    }
    warnings.extend_from_slice(&profile.warnings[original.warnings.len()..]);
    Ok((profile, version))
}

/// The name of a local function with another separator, if it has the wrong one.
fn with_separator(name: &[u8], separator: u8) -> Option<Vec<u8>> {
    let parts = PgoName::split(name);
    // An assembler label may hold a colon too. Leaving one is harmless, as every release looks for `:`.
    let is_file = parts.separator == b';' || parts.file?.iter().any(|byte| b"./\\<".contains(byte));
    (parts.file.is_some() && is_file && parts.separator != separator)
        .then(|| PgoName { separator, ..parts }.join())
}

/// Removes what `version` cannot express. Binary ids and uniformity bits are simply not written.
fn fit_to_version(profile: &mut Cow<'_, Profile<'_>>, version: u32, warnings: &mut Vec<String>) {
    let mut leave_out =
        |what| warnings.push(format!("{what} are dropped: version {version} cannot store them"));
    if version < since::TRACES && !profile.traces.is_empty() {
        leave_out("temporal traces");
    }
    if version < since::VTABLES
        && profile.records.par_iter().any(|record| record.has_sites_of(ValueKind::Vtable))
    {
        leave_out("vtable profiles");
        for record in
            profile.to_mut().records.iter_mut().filter(|record| record.has_sites_of(ValueKind::Vtable))
        {
            let [calls, sizes, _] = record.value_sites();
            record.set_value_sites(&[calls, sizes, Vec::new()]);
        }
    }
    if profile.bitmap_versions().is_some_and(|versions| !versions.contains(&version)) {
        leave_out("MC/DC bitmaps");
        profile.to_mut().drop_bitmaps();
    }
}

impl Profile<'_> {
    /// The indexed versions in which its MC/DC bitmaps keep their meaning, if it has any.
    pub fn bitmap_versions(&self) -> Option<RangeInclusive<u32>> {
        let has_bitmaps = self.records.iter().any(|record| !record.bitmaps().conditions.is_empty());
        has_bitmaps.then_some(match self.format {
            Format::Indexed(since::BITMAPS) | Format::Raw(9) => since::BITMAPS..=since::BITMAPS,
            _ => since::CONDITION_ORDER..=u32::MAX,
        })
    }

    pub fn drop_bitmaps(&mut self) {
        for record in self.records.iter_mut().filter(|record| !record.bitmaps().is_empty()) {
            record.set_bitmaps(Bitmaps::default());
        }
    }
}
