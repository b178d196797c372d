//! The records that instrumentation leaves in a binary, one for each function that the build asks for.
//!
//! Records are found by their name hashes, not by position. That reads every layout and a mixture of
//! them, skips linker padding, and works in MSVC images, whose records lie somewhere inside `.data`.

use foldhash::HashMap;
use object::{Object, ObjectSection};

use super::parsed::{Binary, damaged};
use super::{Naming, Shape, Target, TargetFunction};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::limits::COUNTERS;
use crate::profile::Flags;
use crate::profile::layout::{RAW_VERSIONS, RawRecord, RecordLayout, read_names};
use crate::symbol::NameHash;

// Section names on ELF and Mach-O, then on COFF. The last two are those of `-profile-correlate=binary`.
const RECORDS: &[&str] = &["__llvm_prf_data", ".lprfd", "__llvm_covdata", ".lcovd"];
const NAMES: &[&str] = &["__llvm_prf_names", ".lprfn", "__llvm_covnames", ".lcovn"];
const CORRELATED_RECORDS: &[&str] = RECORDS.split_at(2).1;
const COUNTER_SECTIONS: &[&str] = &["__llvm_prf_cnts", ".lprfc"];

/// Whether a linked image holds any instrumented code.
pub fn has_counters(image: &[u8]) -> bool {
    use object::Object;
    object::File::parse(image)
        .is_ok_and(|file| COUNTER_SECTIONS.iter().any(|name| file.section_by_name(name).is_some()))
}
const VTABLE_NAMES: &[&str] = &["__llvm_prf_vns", ".lprfvn"];

/// The newest raw version of each record size, for a binary that does not state its own.
const DISTINCT_VERSIONS: [u32; 3] = [10, 11, 8];
const RECORD_ALIGNMENT: usize = 8;

/// What an instrumented binary will ask for.
#[derive(Debug)]
pub struct Records {
    pub functions: Vec<TargetFunction>,
    pub flags: Option<Flags>,
    pub raw_version: Option<u32>,
}

/// `None` for a binary without records. `version_word` is the value of `__llvm_profile_raw_version`.
pub fn read(binary: &Binary<'_>, version_word: Option<u64>, target: &mut Target) -> Result<Option<Records>> {
    let mut names = HashMap::default();
    for blob in contents(binary, NAMES)? {
        read_names(blob, |name| {
            names.entry(NameHash::of(name)).or_insert_with(|| Box::<[u8]>::from(name));
        })?;
    }
    for blob in contents(binary, VTABLE_NAMES)? {
        read_names(blob, |name| target.vtables.push(name.into()))?;
    }
    let stated_version = version_word.map(|word| word as u32);
    let found = find_records(binary, &names, stated_version)?;
    let mut versions: Vec<u32> = found.iter().map(|&(version, _)| version).collect();
    versions.sort_unstable();
    versions.dedup();
    warn_of_oddities(binary, &versions, target)?;
    // An instrumented source file that defines no function still declares its version.
    let is_empty_unit =
        version_word.is_some() && !binary.is_image() && contents(binary, COUNTER_SECTIONS)?.is_empty();
    if found.is_empty() && !is_empty_unit {
        return Ok(None);
    }
    let flags = match version_word {
        Some(word) => Some(Flags(word & !u64::from(u32::MAX))),
        None => flags_suggested_by(&found),
    };
    // A timestamp takes the room of eight bytes of counters, and indexed profiles leave it out.
    let timestamp = match flags.filter(|flags| flags.has(Flags::TEMPORAL)) {
        Some(flags) if flags.has(Flags::BYTE_COVERAGE) => 8,
        temporal => u32::from(temporal.is_some()),
    };
    let function = |(_, record): (u32, RawRecord)| TargetFunction {
        name: names[&record.name_hash].clone(),
        name_hash: record.name_hash,
        naming: Naming::Exact,
        shape: Some(Shape {
            cfg_hash: record.cfg_hash,
            counters: record.counters.saturating_sub(timestamp),
            value_sites: record.value_sites,
        }),
    };
    let functions = found.into_iter().map(function).collect();
    Ok(Some(Records { functions, flags, raw_version: stated_version.or(versions.first().copied()) }))
}

/// The bytes of every section with one of these names. A COFF object adds `$M` to them.
fn contents<'a>(binary: &Binary<'a>, wanted: &[&str]) -> Result<Vec<&'a [u8]>> {
    let is_wanted = |name: &[u8]| {
        wanted.iter().any(|wanted| name.split(|&byte| byte == b'$').next() == Some(wanted.as_bytes()))
    };
    let sections = binary.file.sections().filter(|section| section.name_bytes().is_ok_and(is_wanted));
    let has_contents = !binary.holds_only_debug_info();
    sections.filter(|_| has_contents).map(|section| section.data().map_err(damaged("section"))).collect()
}

/// Each record, with the raw version whose layout it has.
fn find_records(
    binary: &Binary<'_>,
    names: &HashMap<NameHash, Box<[u8]>>,
    stated_version: Option<u32>,
) -> Result<Vec<(u32, RawRecord)>> {
    let big_endian = !binary.file.is_little_endian();
    let mut layouts: Vec<(u32, RecordLayout)> = Vec::new();
    for version in stated_version.into_iter().chain(DISTINCT_VERSIONS) {
        let layout = RecordLayout::new(version, binary.pointer_bytes().into(), big_endian);
        layouts.extend(
            layout
                .filter(|new| layouts.iter().all(|(_, old)| old.stride() != new.stride()))
                .map(|layout| (version, layout)),
        );
    }
    let mut sections = contents(binary, RECORDS)?;
    let holds_records = sections.iter().any(|section| section.iter().any(|&byte| byte != 0));
    if sections.is_empty() && !names.is_empty() {
        sections = contents(binary, &[".data"])?;
    }
    let is_name = |word: [u8; 8]| {
        let hash = if big_endian { u64::from_be_bytes(word) } else { u64::from_le_bytes(word) };
        names.contains_key(&NameHash(hash))
    };
    let found: Vec<_> = sections.iter().flat_map(|section| scan(section, &layouts, is_name)).collect();
    match stated_version {
        Some(version) if !RAW_VERSIONS.contains(&version) && !names.is_empty() => Err(Error::new(
            ErrorKind::Unsupported,
            format!(
                "is instrumented for raw profile version {version}; the newest that is known is {}",
                RAW_VERSIONS.end()
            ),
        )
        .with_advice("Give a capture of the build, or update profport.")),
        _ if holds_records && found.is_empty() => Err(Error::malformed(
            "its instrumentation records are damaged, have lost their names, or are of an unknown layout",
        )),
        _ => Ok(found),
    }
}

/// `layouts` are in order of preference.
fn scan(
    section: &[u8],
    layouts: &[(u32, RecordLayout)],
    is_name: impl Fn([u8; 8]) -> bool,
) -> Vec<(u32, RawRecord)> {
    let words = section.as_chunks::<RECORD_ALIGNMENT>().0.iter().enumerate();
    let starts: Vec<usize> =
        words.filter(|(_, word)| is_name(**word)).map(|(index, _)| index * RECORD_ALIGNMENT).collect();
    let mut found: Vec<(u32, RawRecord)> = Vec::with_capacity(starts.len());
    for (index, &start) in starts.iter().enumerate() {
        let room = &section[start..starts.get(index + 1).copied().unwrap_or(section.len())];
        let previous = found.last().map(|&(version, _)| version);
        let readings = layouts.iter().filter_map(|&(version, layout)| {
            let record =
                layout.read(room).filter(|record| (1..=COUNTERS.most).contains(&record.counters.into()))?;
            // A record that fills its room is surely right. Before a gap, the layout of the last one is likeliest.
            let doubt =
                (layout.stride() != room.len().next_multiple_of(RECORD_ALIGNMENT), Some(version) != previous);
            Some((doubt, (version, record)))
        });
        found.extend(readings.min_by_key(|&(doubt, _)| doubt).map(|(_, reading)| reading));
    }
    found
}

fn warn_of_oddities(binary: &Binary<'_>, versions: &[u32], target: &mut Target) -> Result<()> {
    // The Windows runtime brackets the counters with a byte at each end.
    let has_counters = contents(binary, COUNTER_SECTIONS)?.iter().any(|section| section.len() > 2);
    match versions {
        [] if has_counters => target.warn(
            "it has counters but no records, as a -profile-correlate build does, so it is read as a plain \
             binary. To compare CFG hashes, give a capture or a build without that option",
        ),
        [_, _, ..] => target.warn(format_args!(
            "it was linked from objects of different LLVM versions (raw versions {versions:?}), so it writes no \
             usable profile. Give the objects as targets to see which differ"
        )),
        [_] if !contents(binary, CORRELATED_RECORDS)?.is_empty() => target.warn(
            "it is a -profile-correlate=binary build. Its records were read, but a build without that option \
             may have more value sites",
        ),
        _ => {}
    }
    Ok(())
}

/// Stripping removes the version word, and front-end objects never have one; the hashes often tell instead.
fn flags_suggested_by(found: &[(u32, RawRecord)]) -> Option<Flags> {
    /// The low bits of an IR hash are a CRC of the edges, and these for a function of one block.
    const NO_EDGES: u64 = (1 << 28) - 1;
    let hashes = || found.iter().map(|(_, record)| record.cfg_hash);
    // The front end packs six bits for each branch, where the IR pass shifts a second CRC in above.
    let has_front_end = hashes().any(|hash| hash.0 < 1 << 36);
    let has_ir = hashes().any(|hash| hash.0 & NO_EDGES == NO_EDGES);
    match (has_front_end, has_ir) {
        (true, false) => Some(Flags::default()),
        (false, true) if hashes().any(|hash| hash.has_context_sensitive_bit()) => {
            Some(Flags(Flags::IR.0 | Flags::CONTEXT_SENSITIVE.0))
        }
        (false, true) => Some(Flags::IR),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAME: u64 = 0xdb95_6436_e78d_d5fa;

    /// A 64-bit record of the given size with three counters, and pointers that could pass for counts.
    fn record(stride: usize) -> Vec<u8> {
        let mut words = vec![0x1000; stride / 8];
        words[0] = NAME;
        match stride {
            48 => words[5] = 3,
            _ => words[stride / 8 - 2..].copy_from_slice(&[3, 0]),
        }
        words.into_iter().flat_map(u64::to_le_bytes).collect()
    }

    fn versions_and_counters(section: &[u8]) -> Vec<(u32, u32)> {
        let layouts =
            DISTINCT_VERSIONS.map(|version| (version, RecordLayout::new(version, 8, false).unwrap()));
        let found = scan(section, &layouts, |word| word == NAME.to_le_bytes());
        found.into_iter().map(|(version, record)| (version, record.counters)).collect()
    }

    #[test]
    fn each_record_is_read_in_its_own_layout() {
        let section = [record(48), record(64), record(72), record(48)].concat();
        assert_eq!(versions_and_counters(&section), [(8, 3), (10, 3), (11, 3), (8, 3)]);
    }

    #[test]
    fn records_are_found_among_other_data() {
        let section = [vec![7; 40], record(72), record(72), vec![7; 200]].concat();
        assert_eq!(versions_and_counters(&section), [(11, 3), (11, 3)]);
    }
}
