//! Reads raw versions 4 to 11 into the records that an indexed profile would hold.

use super::NameCache;
use super::addresses::Addresses;
use super::names::Names;
use super::sections::{Machine, Sections};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Cursor, excerpt, limits};
use crate::profile::layout::{RawRecord, read_names};
use crate::profile::record::{Bitmaps, Body};
use crate::profile::{Flags, Format, HashRule, Profile, Record, Trace, ValueKind, binary_ids, values};
use crate::symbol::NameHash;

/// No program counts this far: such a counter was torn by threads, or overwritten.
pub const LARGEST_PLAUSIBLE_COUNT: u64 = 1 << 56;

/// The warning for sites that are declared and hold nothing by design.
pub const NO_VALUES_WRITTEN: &str =
    "no value profiles were written, as in continuous mode (%c); the counters are used";

/// As in llvm-profdata.
const LONGEST_TRACE: usize = 10_000;

/// How many left-out records are named.
const NAMED_RECORDS: usize = 5;

/// A profile that is being put together from the one or more in a file.
struct Reader<'a> {
    profile: Profile<'a>,
    cache: Option<&'a NameCache>,
    /// When each function was first called.
    first_calls: Vec<(u64, NameHash)>,
    implausible_records: usize,
}

/// One profile of a file: what one binary wrote.
struct Part<'s, 'a> {
    sections: &'s Sections<'a>,
    addresses: Addresses,
    /// False in continuous mode, where sites are declared and yet none are written.
    has_values: bool,
    /// How many bytes of counters and bitmaps the records have claimed so far.
    claimed_bytes: u64,
}

pub fn read<'a>(bytes: &'a [u8], cache: Option<&'a NameCache>) -> Result<Profile<'a>> {
    let profile = Profile::new(Format::Raw(0), Flags::default(), Vec::new());
    let mut reader = Reader { profile, cache, first_calls: Vec::new(), implausible_records: 0 };
    let mut file = Cursor::new(bytes, false);
    while !file.rest().is_empty() {
        reader.read_part(&mut file).map_err(|error| match error.kind() {
            ErrorKind::Malformed => error.with_advice(
                "This raw profile is truncated or corrupt: the program was killed or the disk was full while it \
                 wrote, or two processes shared the file (put %p or %m in LLVM_PROFILE_FILE).",
            ),
            _ => error,
        })?;
        file.take(leading_zeros(file.rest()) as u64, "padding")?;
    }
    Ok(reader.finish())
}

fn leading_zeros(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| byte == 0).count()
}

impl<'a> Reader<'a> {
    fn read_part(&mut self, file: &mut Cursor<'a>) -> Result<()> {
        let start = file.offset();
        let sections = Sections::take(file)?;
        self.adopt_kind(&sections).map_err(|error| error.at_offset(start))?;
        self.profile.binary_ids.extend(binary_ids::read(sections.binary_ids.clone())?);
        read_names(sections.vtable_names.rest(), |name| self.profile.vtable_names.push(name.to_vec()))
            .map_err(|error| error.at_offset(sections.vtable_names.offset()))?;
        let mut names = Names::of(sections.names.rest(), self.cache)
            .map_err(|error| error.at_offset(sections.names.offset()))?;

        let stride = sections.layout.stride();
        let mut records = Vec::with_capacity(sections.records.rest().len() / stride);
        for mut record in
            sections.records.rest().chunks(stride).filter_map(|bytes| sections.layout.read(bytes))
        {
            record.value_sites[sections.value_kinds..].fill(0);
            records.push(record);
        }
        let after_padding = &file.rest()[leading_zeros(file.rest())..];
        let has_values = !after_padding.is_empty() && Machine::of(after_padding).is_none();
        if !has_values && records.iter().any(|record| record.value_sites != [0; 3]) {
            self.warn(NO_VALUES_WRITTEN);
        }
        if sections.has_uniform_counters {
            self.warn("the uniformity counters of GPU code are dropped");
        }

        let addresses = Addresses::of(&sections, &records)?;
        let mut part = Part { sections: &sections, addresses, has_values, claimed_bytes: 0 };
        let mut name_bytes = 0;
        self.profile.records.reserve(records.len());
        // Incremental linkers leave gaps of zeros among the records.
        for (index, raw) in records.iter().enumerate().filter(|(_, raw)| **raw != RawRecord::default()) {
            let place = |error: Error| error.at_offset(sections.records.offset() + index * stride);
            let name = names.find(raw.name_hash).ok_or_else(|| {
                place(Error::malformed(format!("record {index}: no name has its hash {}", raw.name_hash)))
            })?;
            name_bytes += name.len();
            limits::REPEATED_NAME_BYTES.check(name_bytes.saturating_sub(names.bytes()) as u64)?;
            let (body, first_call) = part
                .body(raw, index * stride, file)
                .map_err(|error| place(error.within(format_args!("record {index} `{}`", excerpt(&name)))))?;
            self.keep(Record::from_parts(name, raw.name_hash, raw.cfg_hash, body), first_call);
        }
        Ok(())
    }

    fn adopt_kind(&mut self, sections: &Sections<'_>) -> Result<()> {
        let (profile, format) = (&mut self.profile, Format::Raw(sections.version));
        let (earlier, later) = (profile.flags, sections.flags);
        let rules = HashRule::common(&HashRule::of_format(profile.format), &HashRule::of_format(format));
        let cause = if profile.records.is_empty() {
            (profile.format, profile.flags) = (format, later);
            return Ok(());
        } else if sections.records.rest().is_empty() {
            return Ok(());
        } else if earlier.counter_kind() != later.counter_kind() {
            format!(
                "{} counters are followed by {} ones",
                earlier.describe_counters(),
                later.describe_counters()
            )
        } else if !later.has(Flags::IR) && rules.is_empty() {
            "front-end profiles from LLVM releases with different hash rules follow each other".to_owned()
        } else {
            profile.flags = earlier | later;
            if matches!(profile.format, Format::Raw(version) if version < sections.version) {
                profile.format = format;
            }
            return Ok(());
        };
        let advice = "Build all binaries with the same compiler and flags, or give each its own file with %m in \
        LLVM_PROFILE_FILE.";
        Err(Error::new(ErrorKind::Incompatible, cause).with_advice(advice))
    }

    fn keep(&mut self, record: Record<'a>, first_call: Option<u64>) {
        self.first_calls.extend(first_call.map(|time| (time, record.name_hash())));
        let Some(count) = record.counters().find(|&count| count > LARGEST_PLAUSIBLE_COUNT) else {
            return self.profile.records.push(record);
        };
        self.implausible_records += 1;
        if self.implausible_records <= NAMED_RECORDS {
            self.warn(&format!(
                "`{}` is skipped: its count of {count} is impossible. Threads probably raced on it; build with \
                 -fprofile-update=atomic (rustc: -Cllvm-args=-instrprof-atomic-counter-update-all)",
                excerpt(record.name())
            ));
        }
    }

    fn warn(&mut self, warning: &str) {
        if !self.profile.warnings.iter().any(|earlier| earlier == warning) {
            self.profile.warnings.push(warning.to_owned());
        }
    }

    fn finish(mut self) -> Profile<'a> {
        if let Some(more @ 1..) = self.implausible_records.checked_sub(NAMED_RECORDS) {
            self.warn(&format!("more records skipped for impossible counts: {more}"));
        }
        if !self.first_calls.is_empty() {
            self.first_calls.sort_unstable();
            let functions = self.first_calls.iter().take(LONGEST_TRACE).map(|&(_, name)| name).collect();
            (self.profile.traces, self.profile.traces_seen) = (vec![Trace { weight: 1, functions }], 1);
        }
        self.profile
    }
}

impl<'a> Part<'_, 'a> {
    /// A record's measurements and the time of its first call. Its value data, if any, is next in `file`.
    fn body(
        &mut self,
        raw: &RawRecord,
        offset: usize,
        file: &mut Cursor<'a>,
    ) -> Result<(Body<'a>, Option<u64>)> {
        let Sections { flags, machine: Machine { big_endian, .. }, .. } = *self.sections;
        let (mut counters, conditions) = self.claim(raw, offset)?;
        let time = if flags.has(Flags::TEMPORAL) { counters.split_off(..8) } else { None };
        let first_call = time.and_then(|time| Cursor::new(time, big_endian).u64("a timestamp").ok());
        let first_call = first_call.filter(|&time| time != 0 && time != u64::MAX);
        if counters.is_empty() {
            return Err(Error::malformed("it has no counters"));
        }

        let has_sites = raw.value_sites != [0; 3];
        let is_coverage = flags.has(Flags::BYTE_COVERAGE);
        if !has_sites && !is_coverage && !big_endian && conditions.is_empty() {
            return Ok((Body::borrowed(counters, counters.len(), counters.len()), first_call));
        }
        let block = if has_sites && self.has_values { Some(values::take_block(file)?) } else { None };
        let push_values = |out: &mut Vec<u8>| self.push_values(out, raw, block);
        let (bitmaps, size) = (Bitmaps { conditions, uniformity: &[] }, block.map_or(8, <[u8]>::len));
        let body = if is_coverage {
            // A byte starts as 0xff, and is cleared when its code runs.
            Body::build(counters.iter().map(|&byte| u64::from(byte == 0)), bitmaps, size, push_values)
        } else {
            let words = Cursor::new(counters, big_endian).words(counters.len() as u64 / 8, "the counters")?;
            Body::build(words, bitmaps, size, push_values)
        };
        Ok((body, first_call))
    }

    /// The bytes of a record's counters and bitmap.
    fn claim(&mut self, raw: &RawRecord, offset: usize) -> Result<(&'a [u8], &'a [u8])> {
        let Sections { flags, counters, bitmaps, .. } = self.sections;
        let counter_bytes = u64::from(raw.counters) * if flags.has(Flags::BYTE_COVERAGE) { 1 } else { 8 };
        let outside = |what| Error::malformed(format!("its {what} outside the section for them"));
        let own_counters = counters
            .get(raw.counter_pointer, offset, counter_bytes)
            .ok_or_else(|| outside("counters lie"))?;
        let own_bitmap = match raw.bitmap_bytes {
            0 => &[],
            length => bitmaps
                .get(raw.bitmap_pointer, offset, length.into())
                .ok_or_else(|| outside("bitmap bytes lie"))?,
        };
        limits::COUNTERS.check(raw.counters.into())?;
        limits::BITMAP_BYTES.check(raw.bitmap_bytes.into())?;
        // Copies of a weak function do share counters, but not without bound. Nor do sites that are
        // declared and never written take any room in the file.
        let unwritten_sites =
            if self.has_values { 0 } else { raw.value_sites.iter().copied().map(u64::from).sum() };
        self.claimed_bytes += counter_bytes + u64::from(raw.bitmap_bytes) + unwritten_sites;
        let stored_bytes = (counters.bytes.len() + bitmaps.bytes.len()) as u64;
        limits::SHARED_COUNTER_BYTES.check(self.claimed_bytes.saturating_sub(stored_bytes))?;
        Ok((own_counters, own_bitmap))
    }

    fn push_values(&self, out: &mut Vec<u8>, raw: &RawRecord, block: Option<&[u8]>) {
        let Some(block) = block else {
            let empty_sites = |kind| (kind, (0..raw.value_sites[kind as usize]).map(|_| std::iter::empty()));
            return values::push_block(out, ValueKind::ALL.into_iter().map(empty_sites));
        };
        let groups = values::groups(block, self.sections.machine.big_endian).map(|group| {
            let resolve = move |(value, count)| (self.addresses.resolve(group.kind, value), count);
            (group.kind, group.sites().map(move |site| site.map(resolve)))
        });
        values::push_block(out, groups);
    }
}
