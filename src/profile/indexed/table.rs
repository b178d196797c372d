//! Reads the records of the hash table, which borrow names and counters from the file. It insists that a
//! compiler's lookup would find just what is read.

use rayon::prelude::*;

use super::since;
use crate::base::error::{Error, Result};
use crate::base::io::{Cursor, excerpt, limits, prefetch};
use crate::profile::record::{Bitmaps, Body};
use crate::profile::{Record, values};
use crate::symbol::{CfgHash, NameHash};

/// This many buckets are read as one task.
const STRETCH_BUCKETS: usize = 1 << 11;

/// So few stretches are read at a time that their records are still in the cache when they are joined.
const STRETCHES_PER_THREAD: usize = 8;

/// Hash, two lengths, CFG hash and one counter.
const SMALLEST_ENTRY: usize = 40;

/// Consecutive buckets, with the bytes of their entries.
struct Stretch<'a> {
    first_bucket: u64,
    /// Where each bucket begins; 0 for an empty one.
    offsets: &'a [[u8; 8]],
    entries: Cursor<'a>,
}

#[derive(Default)]
struct Contents<'a> {
    records: Vec<Record<'a>>,
    names: u64,
    /// What it would take to repeat each name for all of its records.
    repeated_name_bytes: u64,
}

/// `table` is at the list of buckets, and `entries` holds all that they lead to.
pub fn read<'a>(mut table: Cursor<'a>, entries: Cursor<'a>, version: u32) -> Result<Vec<Record<'a>>> {
    let table_start = table.offset();
    let (buckets, stated_names) = (table.u64("the hash table")?, table.u64("the hash table")?);
    if !buckets.is_power_of_two() {
        return Err(damaged("its size is not a power of two", table_start));
    }
    let offsets = table.take(buckets.saturating_mul(8), "the hash table")?.as_chunks().0;
    // The margin is for names with several records.
    let expected = (entries.rest().len() / SMALLEST_ENTRY).min((stated_names as usize).saturating_mul(2));
    let mut all = Contents { records: Vec::with_capacity(expected), ..Contents::default() };
    // One round is read on all threads while the last is joined.
    let (mut stretches, mut ready) = (stretches(offsets, entries)?, Vec::new());
    for round in stretches.chunks_mut(STRETCHES_PER_THREAD * rayon::current_num_threads()) {
        let read = || Vec::from_par_iter(round.par_iter_mut().map(|stretch| stretch.read(buckets, version)));
        let (joined, next) = rayon::join(|| all.append(std::mem::take(&mut ready)), read);
        joined?;
        ready = next;
    }
    all.append(ready)?;
    if all.names == stated_names {
        Ok(all.records)
    } else {
        Err(damaged("its entry count is wrong", table_start))
    }
}

impl Contents<'_> {
    fn append(&mut self, parts: Vec<Result<Self>>) -> Result<()> {
        for part in parts {
            let mut part = part?;
            self.records.append(&mut part.records);
            self.names += part.names;
            self.repeated_name_bytes += part.repeated_name_bytes;
            limits::REPEATED_NAME_BYTES.check(self.repeated_name_bytes)?;
        }
        Ok(())
    }
}

/// Divides the entries, so that no byte is read twice whatever the offsets say.
fn stretches<'a>(offsets: &'a [[u8; 8]], mut entries: Cursor<'a>) -> Result<Vec<Stretch<'a>>> {
    let mut stretches: Vec<Stretch<'a>> = Vec::new();
    for (first_bucket, offsets) in (0..).step_by(STRETCH_BUCKETS).zip(offsets.chunks(STRETCH_BUCKETS)) {
        let Some((_, start)) = occupied(first_bucket, offsets).next() else { continue };
        if let Some(previous) = stretches.last_mut() {
            let length = start.checked_sub(entries.offset() as u64).ok_or_else(|| misplaced(&entries))?;
            previous.entries = entries.split(length, "a bucket")?;
        }
        stretches.push(Stretch { first_bucket, offsets, entries: entries.clone() });
    }
    Ok(stretches)
}

/// The number and offset of each bucket that has entries.
fn occupied(first_bucket: u64, offsets: &[[u8; 8]]) -> impl Iterator<Item = (u64, u64)> {
    (first_bucket..).zip(offsets.iter().copied().map(u64::from_le_bytes)).filter(|&(_, offset)| offset != 0)
}

impl<'a> Stretch<'a> {
    fn read(&mut self, buckets: u64, version: u32) -> Result<Contents<'a>> {
        let entries = &mut self.entries;
        prefetch([entries.rest()]);
        let mut contents =
            Contents { records: Vec::with_capacity(self.offsets.len()), ..Contents::default() };
        for (bucket, offset) in occupied(self.first_bucket, self.offsets) {
            let (start, first) = (entries.offset(), contents.records.len());
            if offset != start as u64 {
                return Err(misplaced(entries));
            }
            for _ in 0..entries.u16("a bucket")? {
                contents.names += 1;
                contents.repeated_name_bytes += read_entry(entries, version, &mut contents.records)?;
            }
            let chain = &mut contents.records[first..];
            chain.sort_unstable_by_key(Record::key);
            if chain.iter().any(|record| record.name_hash().0 & (buckets - 1) != bucket) {
                return Err(damaged("a name is in the wrong bucket", start));
            }
            if chain.windows(2).any(|pair| pair[0].key() == pair[1].key()) {
                return Err(damaged("two records share a name and CFG hash", start));
            }
        }
        // Only the padding before the list of buckets may be left.
        if entries.rest().len() < 8 { Ok(contents) } else { Err(misplaced(entries)) }
    }
}

fn misplaced(entries: &Cursor<'_>) -> Error {
    damaged("a bucket does not begin where the last one ends", entries.offset())
}

fn damaged(cause: &str, offset: usize) -> Error {
    Error::malformed(format!("the hash table is damaged: {cause}")).at_offset(offset)
}

/// Reads the records of one name, and returns the bytes that repeating the name for each would take.
#[inline]
fn read_entry<'a>(entries: &mut Cursor<'a>, version: u32, records: &mut Vec<Record<'a>>) -> Result<u64> {
    // The stored hash is what compilers look for, so there is no need to compute it.
    let name_hash = NameHash(entries.u64("a name hash")?);
    let (name_length, data_length) = (entries.u64("a name's length")?, entries.u64("a record's length")?);
    let name = entries.take(name_length, "a name")?;
    limits::NAME_BYTES.check(name_length)?;
    let within = |error: Error| error.within(format_args!("record `{}`", excerpt(name)));
    let mut data = entries.split(data_length, "its data").map_err(within)?;
    let mut repeated = 0;
    loop {
        let cfg_hash = CfgHash(data.u64("the CFG hash").map_err(within)?);
        let body = read_body(&mut data, version).map_err(within)?;
        records.push(Record::from_parts(name.into(), name_hash, cfg_hash, body));
        if data.rest().is_empty() {
            return Ok(repeated);
        }
        repeated += name_length;
    }
}

#[inline]
fn read_body<'a>(data: &mut Cursor<'a>, version: u32) -> Result<Body<'a>> {
    let count = match version {
        since::SEVERAL_RECORDS.. => data.u64("the number of counters")?,
        _ => data.rest().len() as u64 / 8,
    };
    let (start, from_start) = (data.offset(), data.rest());
    let counters = data.words(count, "the list of counters")?;
    if limits::COUNTERS.check(count)? == 0 {
        return Err(Error::malformed("it has no counters").at_offset(start));
    }
    let counters_end = data.offset() - start;

    let mut unpacked = Vec::new();
    if version >= since::PACKED_BITMAPS {
        data.take_sized("the bitmap")?;
        data.take_sized("the uniformity bits")?;
    } else if version >= since::BITMAPS {
        let length = data.u64("the bitmap")?;
        unpacked.extend(data.words(length, "the bitmap")?.map(|word| word as u8));
    }
    let values_start = data.offset() - start;
    limits::BITMAP_BYTES.check((values_start - counters_end) as u64)?;

    let block = if version >= since::VALUES { values::take_block(data)? } else { &[] };
    Ok(if unpacked.is_empty() {
        Body::borrowed(&from_start[..values_start + block.len()], counters_end, values_start)
    } else {
        let bitmaps = Bitmaps { conditions: &unpacked, uniformity: &[] };
        Body::build(counters, bitmaps, block.len(), |out| out.extend(block))
    })
}
