//! Reads the header of one raw profile, and finds its sections.

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::Cursor;
use crate::profile::Flags;
use crate::profile::layout::{RAW_VERSIONS, RecordLayout};

const MAGIC_64: u64 = 0xff6c_7072_6f66_7281;
const MAGIC_32: u64 = 0xff6c_7072_6f66_5281;

/// The machine that wrote a profile.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub pointer_bytes: usize,
    pub big_endian: bool,
}

impl Machine {
    /// The machine whose profile begins at `bytes`, if one does.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let word = u64::from_le_bytes(*bytes.first_chunk()?);
        [(word, false), (word.swap_bytes(), true)].into_iter().find_map(|(magic, big_endian)| match magic {
            MAGIC_64 => Some(Self { pointer_bytes: 8, big_endian }),
            MAGIC_32 => Some(Self { pointer_bytes: 4, big_endian }),
            _ => None,
        })
    }

    /// A name hash, a pointer and a 32-bit size, padded.
    pub fn vtable_stride(self) -> usize {
        8 + 2 * self.pointer_bytes
    }
}

/// A section that records point into.
#[derive(Debug)]
pub struct Area<'a> {
    pub bytes: &'a [u8],
    /// Its address up to version 7; later, its distance from the first record.
    delta: u64,
    is_relative: bool,
}

impl<'a> Area<'a> {
    /// The bytes that `pointer` leads to, for the record at `record_offset` in its section.
    #[inline]
    pub fn get(&self, pointer: u64, record_offset: usize, length: u64) -> Option<&'a [u8]> {
        let from_first_record = pointer.wrapping_add(if self.is_relative { record_offset as u64 } else { 0 });
        // On Win64, as on 32-bit machines, only the low halves mean anything.
        let start = from_first_record.wrapping_sub(self.delta) as u32;
        self.bytes.get(start as usize..)?.get(..usize::try_from(length).ok()?)
    }

    /// Whether the counters of all `records` lie in the area, and reach its end.
    fn is_filled_by(&self, records: &[u8], layout: RecordLayout) -> bool {
        let end = |offset: usize| {
            let record = layout.read(&records[offset..])?;
            Some(self.get(record.counter_pointer, offset, u64::from(record.counters) * 8)?.as_ptr_range().end)
        };
        let ends: Option<Vec<_>> = (0..records.len()).step_by(layout.stride()).map(end).collect();
        ends.is_some_and(|ends| ends.contains(&self.bytes.as_ptr_range().end))
    }
}

/// Everything of one profile up to its value data.
#[derive(Debug)]
pub struct Sections<'a> {
    pub machine: Machine,
    pub version: u32,
    pub flags: Flags,
    pub layout: RecordLayout,
    /// How many of a record's site counts the compiler filled in.
    pub value_kinds: usize,
    pub has_uniform_counters: bool,
    pub binary_ids: Cursor<'a>,
    pub records: Cursor<'a>,
    pub counters: Area<'a>,
    pub bitmaps: Area<'a>,
    pub names: Cursor<'a>,
    /// Where the names were in the memory of the process that wrote the profile.
    pub names_address: u64,
    pub vtables: Cursor<'a>,
    pub vtable_names: Cursor<'a>,
}

impl<'a> Sections<'a> {
    /// Leaves `file` at the value data, in the profile's byte order.
    pub fn take(file: &mut Cursor<'a>) -> Result<Self> {
        let (start, machine) = (file.offset(), Machine::of(file.rest()));
        file.u64("the header")?;
        let machine = machine.ok_or_else(|| {
            Error::malformed("a profile is followed by bytes that are not one").at_offset(start)
        })?;
        file.set_big_endian(machine.big_endian);
        let (version, flags) = Flags::split_version(file.u64("the header")?);
        let layout = RecordLayout::new(version, machine.pointer_bytes, machine.big_endian)
            .ok_or_else(|| unknown_version(version))?;

        let mut field = |is_present: bool| if is_present { file.u64("the header") } else { Ok(0) };
        let early_id_bytes = field(version >= 7)?;
        let (records, before_counters) = (field(true)?, field(version >= 5)?);
        let (counters, after_counters) = (field(true)?, field(version >= 5)?);
        let (bitmap_bytes, after_bitmaps) = (field(version >= 9)?, field(version >= 9)?);
        let (uniform_counters, after_uniform) = (field(version >= 11)?, field(version >= 11)?);
        let _uniform_delta = field(version >= 11)?;
        let (name_bytes, counters_delta, bitmaps_delta) = (field(true)?, field(true)?, field(version >= 9)?);
        let names_address = field(true)?;
        let (vtables, vtable_name_bytes) = (field(version >= 10)?, field(version >= 10)?);
        let last_value_kind = field(true)?;
        let id_bytes = early_id_bytes | field(version == 6)?;
        if flags.has(Flags::CORRELATED) || (records == 0 && name_bytes == 0 && counters > 0) {
            return Err(correlated());
        }

        let counter_bytes = counters.saturating_mul(if flags.has(Flags::BYTE_COVERAGE) { 1 } else { 8 });
        let area =
            |section: Cursor<'a>, delta| Area { bytes: section.rest(), delta, is_relative: version >= 8 };
        let mut section = |length: u64, padding: u64, name: &str| {
            let section = file.split(length, name)?;
            file.take(padding, "the padding after a section").map(|_| section)
        };
        let to_word = |length: u64| length.wrapping_neg() % 8;
        let binary_ids = section(id_bytes, 0, "the list of binary ids")?;
        let record_bytes = records.saturating_mul(layout.stride() as u64);
        let records = section(record_bytes, before_counters, "the list of records")?;
        let mut counters =
            area(section(counter_bytes, after_counters, "the counter section")?, counters_delta);
        if version == 7 {
            // Snapshots of LLVM 14 made pointers relative before they raised the version.
            let relative = Area { is_relative: true, ..counters };
            counters.is_relative = relative.is_filled_by(records.rest(), layout);
        }
        let bitmaps = area(section(bitmap_bytes, after_bitmaps, "the bitmap section")?, bitmaps_delta);
        section(uniform_counters.saturating_mul(8), after_uniform, "the uniform counter section")?;
        Ok(Self {
            machine,
            version,
            flags,
            layout,
            value_kinds: last_value_kind.min(2) as usize + 1,
            has_uniform_counters: uniform_counters > 0,
            binary_ids,
            records,
            counters,
            bitmaps,
            names_address,
            names: section(name_bytes, to_word(name_bytes), "the list of names")?,
            vtables: section(
                vtables.saturating_mul(machine.vtable_stride() as u64),
                0,
                "the list of vtables",
            )?,
            vtable_names: section(vtable_name_bytes, to_word(vtable_name_bytes), "the list of vtable names")?,
        })
    }
}

fn unknown_version(version: u32) -> Error {
    let (oldest, newest) = RAW_VERSIONS.into_inner();
    let cause = format!(
        "is a raw LLVM profile of version {version}, and only versions {oldest} to {newest} are known"
    );
    Error::new(ErrorKind::Unsupported, cause)
        .with_advice("Merge it with the llvm-profdata that came with its compiler, or update profport.")
}

fn correlated() -> Error {
    let cause = "contains only counters: the build was correlated (-profile-correlate), so names and hashes stayed \
    in the binary";
    Error::new(ErrorKind::Unsupported, cause).with_advice(
        "Run `llvm-profdata merge` on it with --binary-file=PROGRAM or --debug-info=PROGRAM, and pass the result to \
         profport.",
    )
}
