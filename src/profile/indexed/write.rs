//! Writes indexed versions 4 to 14. The bytes depend on the profile alone, not on the order of its records.

use std::io::{self, Write};

use rayon::prelude::*;

use super::since;
use crate::base::io::prefetch;
use crate::profile::layout::names_blob;
use crate::profile::{Flags, Profile, Record, Summary, binary_ids};

const MAGIC: u64 = 0x8169_666f_7270_6cff;

/// About this many records are encoded as one task.
const BATCH: usize = 1 << 10;

/// A record's place in the table.
#[derive(Clone, Copy)]
struct Slot {
    /// The name hash, rotated so that the bits which choose the bucket lead.
    order: u64,
    record: u32,
    name_bytes: u32,
    data_bytes: usize,
}

/// The records, in the order of the file.
struct Table<'p, 'a> {
    records: &'p [Record<'a>],
    slots: Vec<Slot>,
    bucket_bits: u32,
    version: u32,
}

/// Anything that `version` has no place for must have been removed from the records.
pub fn write(profile: &Profile<'_>, version: u32, keep_summary: bool, out: &mut dyn Write) -> io::Result<()> {
    let has_traces = profile.flags.has(Flags::TEMPORAL) && version >= since::TRACES;
    let flags =
        profile.flags.without(Flags::MEMPROF | if has_traces { Flags::default() } else { Flags::TEMPORAL });

    let mut summaries = Vec::new();
    let kept = profile.stored_summary.clone().filter(|_| keep_summary);
    push_summary(&mut summaries, &kept.unwrap_or_else(|| Summary::of(&profile.records, false)));
    if flags.has(Flags::CONTEXT_SENSITIVE) {
        push_summary(&mut summaries, &Summary::of(&profile.records, true));
    }
    let optional_fields = [since::MEMPROF, since::BINARY_IDS, since::TRACES, since::VTABLES];
    let header_words = 5 + optional_fields.iter().filter(|&&first| version >= first).count();

    let table = Table::new(&profile.records, version);
    let (mut tail, entries_end) = table.bucket_list(header_words * 8 + summaries.len())?;
    let table_start = entries_end.next_multiple_of(8);
    let mut append = |is_present: bool, section: Vec<u8>| {
        let start = table_start + tail.len();
        tail.extend(section.into_iter().filter(|_| is_present));
        if is_present { start as u64 } else { 0 }
    };
    let binary_ids = append(version >= since::BINARY_IDS, sized(binary_ids::encode(&profile.binary_ids)));
    let vtable_names = append(version >= since::VTABLES, sized(names_blob(&profile.vtable_names)));
    let traces = append(has_traces, encode_traces(profile));

    let mut head = Vec::new();
    let fields =
        [MAGIC, u64::from(version) | flags.0, 0, 0, table_start as u64, 0, binary_ids, traces, vtable_names];
    push_words(&mut head, fields.into_iter().take(header_words));
    out.write_all(&head)?;
    out.write_all(&summaries)?;
    table.write_entries(out)?;
    out.write_all(&[0; 8][..table_start - entries_end])?;
    out.write_all(&tail)
}

/// Returns how many low bits of a name hash select its bucket. As in LLVM, the load factor is at most three quarters.
pub fn count_bucket_bits(record_count: usize) -> u32 {
    if record_count <= 2 { 0 } else { (record_count * 4 / 3 + 1).next_power_of_two().ilog2() }
}

impl<'p, 'a> Table<'p, 'a> {
    fn new(records: &'p [Record<'a>], version: u32) -> Self {
        let bucket_bits = count_bucket_bits(records.len());
        let slot = |(index, record): (usize, &Record<'_>)| Slot {
            order: record.name_hash().0.rotate_right(bucket_bits),
            record: index as u32,
            name_bytes: record.name().len() as u32,
            data_bytes: data_bytes(record, version),
        };
        let mut slots: Vec<Slot> = records.par_iter().enumerate().map(slot).collect();
        let tie_break =
            |slot: &Slot| (records[slot.record as usize].name(), records[slot.record as usize].cfg_hash());
        slots
            .par_sort_unstable_by(|a, b| a.order.cmp(&b.order).then_with(|| tie_break(a).cmp(&tie_break(b))));
        Self { records, slots, bucket_bits, version }
    }

    fn record(&self, slot: &Slot) -> &'p Record<'a> {
        &self.records[slot.record as usize]
    }

    fn bucket(&self, slot: &Slot) -> usize {
        slot.order.unbounded_shr(u64::BITS - self.bucket_bits) as usize
    }

    /// Splits `slots` by bucket.
    fn chains<'s>(&self, slots: &'s [Slot]) -> impl Iterator<Item = &'s [Slot]> {
        slots.chunk_by(|a, b| self.bucket(a) == self.bucket(b))
    }

    /// Splits a chain by name.
    fn entries<'s>(&self, chain: &'s [Slot]) -> impl Iterator<Item = &'s [Slot]> {
        chain.chunk_by(|a, b| a.order == b.order && self.record(a).name() == self.record(b).name())
    }

    /// The encoded list of where each bucket lies, and where the last one ends.
    fn bucket_list(&self, entries_start: usize) -> io::Result<(Vec<u8>, usize)> {
        let mut list = vec![[0; 8]; 2 + (1 << self.bucket_bits)];
        let (mut offset, mut names) = (entries_start, 0u64);
        for chain in self.chains(&self.slots) {
            list[2 + self.bucket(&chain[0])] = (offset as u64).to_le_bytes();
            offset += 2 + chain.iter().map(|slot| slot.data_bytes).sum::<usize>();
            for (index, entry) in self.entries(chain).enumerate() {
                if index >= u16::MAX.into() {
                    return Err(io::Error::other("too many names share one bucket of the hash table"));
                }
                names += 1;
                offset += 24 + entry[0].name_bytes as usize;
            }
        }
        list[..2].copy_from_slice(&[1 << self.bucket_bits, names].map(u64::to_le_bytes));
        Ok((list.into_flattened(), offset))
    }

    /// Encodes one round of batches on all threads while the last round is being written.
    fn write_entries(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut rest = &self.slots[..];
        let batches: Vec<&[Slot]> = std::iter::from_fn(|| {
            let last = rest.get(BATCH).or(rest.last())?;
            rest.split_off(..rest.partition_point(|slot| self.bucket(slot) <= self.bucket(last)))
        })
        .collect();
        let round = 4 * rayon::current_num_threads();
        let (mut ready, mut next) = (vec![Vec::new(); round], vec![Vec::new(); round]);
        for batches in batches.chunks(round).chain([&[][..]]) {
            next.iter_mut().for_each(Vec::clear);
            rayon::in_place_scope(|scope| {
                for (batch, buffer) in batches.iter().zip(&mut next) {
                    scope.spawn(|_| self.push_chains(batch, buffer));
                }
                ready.iter().try_for_each(|buffer| out.write_all(buffer))
            })?;
            std::mem::swap(&mut ready, &mut next);
        }
        Ok(())
    }

    fn push_chains(&self, slots: &[Slot], out: &mut Vec<u8>) {
        // Renamed or merged records lie in another order than the table's.
        let parts = Vec::from_iter(slots.iter().map(|slot| self.record(slot).parts()));
        prefetch(parts.into_flattened());
        for chain in self.chains(slots) {
            out.extend((self.entries(chain).count() as u16).to_le_bytes());
            for entry in self.entries(chain) {
                let first = self.record(&entry[0]);
                let data_bytes = entry.iter().map(|slot| slot.data_bytes as u64).sum();
                push_words(out, [first.name_hash().0, first.name().len() as u64, data_bytes]);
                out.extend(first.name());
                entry.iter().for_each(|slot| push_data(out, self.record(slot), self.version));
            }
        }
    }
}

/// The number of bytes that `push_data` appends.
fn data_bytes(record: &Record<'_>, version: u32) -> usize {
    let bitmaps = record.bitmaps();
    let bitmap_bytes = match version {
        since::PACKED_BITMAPS.. => {
            16 + bitmaps.conditions.len().next_multiple_of(8) + bitmaps.uniformity.len().next_multiple_of(8)
        }
        since::BITMAPS.. => 8 + 8 * bitmaps.conditions.len(),
        _ => 0,
    };
    16 + record.counter_bytes().len() + bitmap_bytes + record.value_block().len()
}

fn push_data(out: &mut Vec<u8>, record: &Record<'_>, version: u32) {
    push_words(out, [record.cfg_hash().0, record.counters().len() as u64]);
    out.extend(record.counter_bytes());
    let bitmaps = record.bitmaps();
    if version >= since::PACKED_BITMAPS {
        bitmaps.push(out);
    } else if version >= since::BITMAPS {
        push_words(out, [bitmaps.conditions.len() as u64]);
        push_words(out, bitmaps.conditions.iter().copied().map(u64::from));
    }
    out.extend(record.value_block());
}

fn push_summary(out: &mut Vec<u8>, summary: &Summary) {
    let Summary { records, counters, largest_first_count, largest_count, largest_later_count, total, .. } =
        *summary;
    let fields = [records, counters, largest_first_count, largest_count, largest_later_count, total];
    push_words(out, [fields.len() as u64, summary.cutoffs.len() as u64]);
    push_words(out, fields);
    for cutoff in &summary.cutoffs {
        push_words(out, [cutoff.per_million, cutoff.smallest_count, cutoff.counters]);
    }
}

fn encode_traces(profile: &Profile<'_>) -> Vec<u8> {
    let mut section = Vec::new();
    push_words(&mut section, [profile.traces.len() as u64, profile.traces_seen]);
    for trace in &profile.traces {
        push_words(&mut section, [trace.weight, trace.functions.len() as u64]);
        push_words(&mut section, trace.functions.iter().map(|hash| hash.0));
    }
    section
}

/// `contents` after its length, padded to whole words.
fn sized(contents: Vec<u8>) -> Vec<u8> {
    let mut section = [&(contents.len() as u64).to_le_bytes()[..], &contents].concat();
    section.resize(section.len().next_multiple_of(8), 0);
    section
}

fn push_words(out: &mut Vec<u8>, words: impl IntoIterator<Item = u64>) {
    words.into_iter().for_each(|word| out.extend(word.to_le_bytes()));
}
