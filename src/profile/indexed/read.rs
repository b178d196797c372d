//! Reads indexed versions 1 to 14: the header, and the sections around the hash table.

use super::{since, table};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::Cursor;
use crate::profile::layout::read_names;
use crate::profile::summary::Cutoff;
use crate::profile::{Flags, Format, Profile, Summary, Trace, binary_ids};
use crate::symbol::NameHash;

const NEWEST_VERSION: u32 = 14;

/// Where the parts of a file begin; 0 for a part that it lacks.
struct Header {
    version: u32,
    flags: Flags,
    table: u64,
    memprof: u64,
    binary_ids: u64,
    traces: u64,
    vtable_names: u64,
}

pub fn read(bytes: &[u8]) -> Result<Profile<'_>> {
    read_parts(Cursor::new(bytes, false)).map_err(|error| match error.kind() {
        ErrorKind::Malformed => error.with_advice(
            "This indexed profile is truncated or corrupt. Copy it again in binary mode, or merge it again.",
        ),
        _ => error,
    })
}

fn read_parts(mut file: Cursor<'_>) -> Result<Profile<'_>> {
    let header = Header::read(&mut file)?;
    let mut profile = Profile::new(Format::Indexed(header.version), header.flags, Vec::new());
    if header.version >= since::SUMMARY {
        profile.stored_summary = Some(read_summary(&mut file)?);
        if header.flags.has(Flags::CONTEXT_SENSITIVE) {
            read_summary(&mut file)?;
        }
    }
    let buckets = file.at(header.table, "the hash table")?;
    let entries = file.split(header.table.saturating_sub(file.offset() as u64), "the records")?;
    profile.records = table::read(buckets, entries, header.version)?;

    if header.flags.has(Flags::MEMPROF) {
        file.at(header.memprof, "the MemProf data")?.u64("the MemProf data")?;
        // The flags of a profile with only MemProf data look like those of a front-end profile.
        profile.states_its_kind = !profile.records.is_empty();
    }
    if header.binary_ids != 0 {
        let mut section = file.at(header.binary_ids, "the binary ids")?;
        let size = section.u64("the binary ids")?;
        profile.binary_ids = binary_ids::read(section.split(size, "the binary ids")?)?;
    }
    if header.vtable_names != 0 {
        let blob = file.at(header.vtable_names, "the vtable names")?.take_sized("the vtable names")?;
        read_names(blob, |name| profile.vtable_names.push(name.to_vec()))?;
    }
    if header.flags.has(Flags::TEMPORAL) && header.traces != 0 {
        read_traces(file.at(header.traces, "the temporal traces")?, &mut profile)?;
    }
    Ok(profile)
}

impl Header {
    fn read(file: &mut Cursor<'_>) -> Result<Self> {
        file.u64("the header")?;
        let (version, flags) = Flags::split_version(file.u64("the header")?);
        if !(1..=NEWEST_VERSION).contains(&version) {
            let cause = format!(
                "is an indexed LLVM profile of version {version}, and only versions 1 to {NEWEST_VERSION} are known"
            );
            let advice = "Update profport, or have the newer llvm-profdata write it with `merge --text`.";
            return Err(Error::new(ErrorKind::Unsupported, cause).with_advice(advice));
        }
        let mut field = |first_version| if version >= first_version { file.u64("the header") } else { Ok(0) };
        let (_largest_entry_count, hash_kind) = (field(1)?, field(1)?);
        if hash_kind != 0 {
            return Err(Error::malformed(format!("{hash_kind} is not a known name hash type")).at_offset(24));
        }
        Ok(Self {
            version,
            flags,
            table: field(1)?,
            memprof: field(since::MEMPROF)?,
            binary_ids: field(since::BINARY_IDS)?,
            traces: field(since::TRACES)?,
            vtable_names: field(since::VTABLES)?,
        })
    }
}

fn read_summary(file: &mut Cursor<'_>) -> Result<Summary> {
    let (fields, cutoffs) = (file.u64("the summary")?, file.u64("the summary")?);
    let mut fields = file.words(fields, "the summary")?;
    let mut field = || fields.next().unwrap_or(0);
    let words: Vec<u64> = file.words(cutoffs.saturating_mul(3), "the summary")?.collect();
    let cutoff = |&[per_million, smallest_count, counters]: &[u64; 3]| Cutoff {
        per_million,
        smallest_count,
        counters,
    };
    Ok(Summary {
        records: field(),
        counters: field(),
        largest_first_count: field(),
        largest_count: field(),
        largest_later_count: field(),
        total: field(),
        cutoffs: words.as_chunks().0.iter().map(cutoff).collect(),
    })
}

fn read_traces(mut section: Cursor<'_>, profile: &mut Profile<'_>) -> Result<()> {
    let count = section.u64("the temporal traces")?;
    profile.traces_seen = section.u64("the temporal traces")?;
    for _ in 0..count {
        let (weight, length) = (section.u64("a temporal trace")?, section.u64("a temporal trace")?);
        let functions = section.words(length, "a temporal trace")?.map(NameHash).collect();
        profile.traces.push(Trace { weight, functions });
    }
    Ok(())
}
