//! Writes a pack. The bytes depend on the trainings' names, profiles and graphs, and on nothing else.

use std::cmp::Reverse;
use std::path::Path;

use indexmap::IndexSet;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use super::block::seal;
use super::lengths::factors;
use super::stored::{BlockHead, ChunkHead, Head, NUMBER_BITS, StoredRecord, TrainingHead, VERSION};
use super::training::{Training, target_name};
use crate::base::error::Result;
use crate::base::io::{PACK_SIGNATURE, Progress, limits, thread_pool, write_atomically};
use crate::ir::capture::{Capture, FuncId, UNIT_VERSION};
use crate::ir::graph::Id;
use crate::pairing::matching::{index_keys, trained_function};
use crate::port::list_shareable_bodies;
use crate::profile::{self, Profile, Record, Summary, WriteOptions};
use crate::symbol::NameHash;

/// A chunk has about this many anchors and edges: enough to compress well, and read in a millisecond or two.
const CHUNK_SIZE: u64 = 6000;
/// Each takes about 3 MB, and memory should not grow with the number of cores.
const MAX_ENCODERS: usize = 8;
/// A key leads to at most this many functions, the heaviest, so that a template's thousand instances are not all read.
const MAX_FUNCTIONS_PER_KEY: usize = 24;

/// Puts the trainings in the order of their names, and writes them. Returns the size.
pub fn write(path: &Path, trainings: &mut [Training], progress: &Progress) -> Result<u64> {
    limits::TRAININGS.check(trainings.len() as u64)?;
    trainings.sort_by(|a, b| a.name.cmp(&b.name));
    let (mut heads, mut indexes, mut blocks) = (Vec::new(), Vec::new(), IndexSet::new());
    for (training, factor) in trainings.iter().zip(factors(trainings)) {
        let (head, index) = store(training, &mut blocks, progress)?;
        heads.push(TrainingHead { factor, ..head });
        indexes.extend(index.into_iter().flat_map(u64::to_le_bytes));
    }
    let head = Head {
        unit_version: UNIT_VERSION,
        trainings: heads,
        blocks: blocks.iter().map(|it| listed(it)).collect(),
    };
    let front = front(&seal(&head)?, &indexes);
    let mut parts = [&front].into_iter().chain(&blocks);
    let size = parts.clone().map(|part| part.len() as u64).sum();
    write_atomically(path, |out| parts.try_for_each(|part| out.write_all(part))).map(|()| size)
}

/// Adds a training's blocks to those that there are, and gives its head and index.
fn store(
    Training { name, profile, capture }: &Training,
    blocks: &mut IndexSet<Vec<u8>>,
    progress: &Progress,
) -> Result<(TrainingHead, Vec<u64>)> {
    limits::PACKED_FUNCTIONS.check(capture.functions.len() as u64)?;
    let functions: Vec<_> =
        profile.records.par_iter().map(|record| trained_function(capture, record)).collect();
    let (mut records, mut rest) = (vec![None; capture.functions.len()], Vec::new());
    for (record, function) in profile.records.iter().zip(functions) {
        match function.filter(|&it| records[it].is_none() && record.is_plain()) {
            Some(function) => records[function] = Some(record),
            None => rest.push(record.clone()),
        }
    }
    let mut order = Vec::from_iter(capture.ids());
    order.par_sort_by_key(|&id| (&capture.body(id).scope().file, capture.body(id).scope().line));
    let mut numbers = vec![0; order.len()];
    (0..).zip(&order).for_each(|(number, &id)| numbers[id] = number);

    // Names decide where a chunk ends, so that the chunks of two builds agree again after a difference.
    let mut size = 0;
    let chunks = Vec::from_iter(order.split_inclusive(|&id| {
        let function = &capture.functions[id];
        let own = (function.anchors.len() + function.graph.edges().len()) as u64;
        let is_end = size + own >= CHUNK_SIZE / 2 && NameHash::of(&function.name).0 % (CHUNK_SIZE / 2) < own;
        size = if is_end || size >= 4 * CHUNK_SIZE { 0 } else { size + own };
        size == 0
    }));
    progress.begin("Packing", chunks.len());
    let seal_chunk = |ids: &&[FuncId]| {
        let records =
            Vec::from_iter(ids.iter().map(|&id| Some(stored(records[id]?, &capture.functions[id].name))));
        progress.advance();
        let mut part = capture.part(ids, &numbers);
        let (ties, roles) = (part.untie(), Vec::from_iter(ids.iter().map(|&id| &capture.functions[id].role)));
        Ok((ids.len() as u32, seal(&part.to_plain()?)?, seal(&(records, ties, roles))?))
    };
    let encoders = thread_pool(rayon::current_num_threads().min(MAX_ENCODERS))?;
    let sealed: Vec<_> = encoders.install(|| chunks.par_iter().map(seal_chunk).collect::<Result<_>>())?;
    let mut place = |block| blocks.insert_full(block).0 as u32;
    let chunks = sealed.into_iter().map(|(functions, graphs, records)| ChunkHead {
        functions,
        graphs: place(graphs),
        records: place(records),
    });
    let chunks = chunks.collect();

    let summary = Some(Summary::of(&profile.records, false));
    let rest =
        Profile { stored_summary: summary.clone(), binary_ids: Vec::new(), ..profile.with_records(rest) };
    let outline =
        Profile { stored_summary: summary, ..Profile::new(profile.format, profile.flags, Vec::new()) };
    let options = WriteOptions { keep_summary: true, ..WriteOptions::default() };
    let index = index(capture, &records, &numbers);
    let head = TrainingHead {
        name: name.clone(),
        target: target_name(&capture.triple),
        factor: 1,
        outline: profile::to_bytes(&outline, &options)?,
        origins: serde_json::to_vec(&capture.origins).unwrap_or_default(),
        index_entries: index.len() as u32,
        chunks,
        rest: place(seal(&profile::to_bytes(&rest, &options)?)?),
    };
    Ok((head, index))
}

pub(super) fn listed(block: &[u8]) -> BlockHead {
    BlockHead { bytes: block.len() as u32, checksum: block.first_chunk().copied().unwrap_or_default() }
}

/// All that comes before the blocks.
pub(super) fn front(head: &[u8], indexes: &[u8]) -> Vec<u8> {
    let (guarded, head_length) = ([head, indexes].concat(), (head.len() as u32).to_le_bytes());
    [PACK_SIGNATURE, &VERSION.to_le_bytes(), &head_length, &xxh3_128(&guarded).to_le_bytes(), &guarded]
        .concat()
}

fn stored(record: &Record<'_>, function: &[u8]) -> StoredRecord {
    StoredRecord {
        name: if record.name() == function { Vec::new() } else { record.name().to_vec() },
        counters: record.counters().collect(),
        value_sites: record.value_sites(),
    }
}

fn index(capture: &Capture, records: &[Option<&Record<'_>>], numbers: &[u32]) -> Vec<u64> {
    let entries = (0..numbers.len()).into_par_iter().map(FuncId::at).flat_map_iter(|id| {
        let weight = Reverse(records[id].map(Record::weight));
        index_keys(capture.body(id)).map(move |key| (key >> NUMBER_BITS, weight, numbers[id]))
    });
    let mut entries: Vec<_> = entries.collect();
    entries.extend(
        list_copy_keys(capture, records)
            .into_iter()
            .map(|(key, id)| (key >> NUMBER_BITS, Reverse(records[id].map(Record::weight)), numbers[id])),
    );
    entries.par_sort_unstable();
    entries.dedup();
    let kept = entries.chunk_by(|a, b| a.0 == b.0).flat_map(|run| run.iter().take(MAX_FUNCTIONS_PER_KEY));
    kept.map(|&(key, _, number)| key << NUMBER_BITS | u64::from(number)).collect()
}

/// Returns the keys by which a unit finds the copies of its functions that ran in other programs.
fn list_copy_keys(capture: &Capture, records: &[Option<&Record<'_>>]) -> Vec<(u64, FuncId)> {
    let bodies = capture.ids().flat_map(|id| list_shareable_bodies(capture, id));
    let mut keys = Vec::from_iter(bodies.map(|(key, body)| (key, body.index)));
    keys.sort_unstable();
    // A function's own keys already find its only copy.
    let groups = keys
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|group| group.len() > 1 || capture.functions[group[0].1].role.is_test_only);
    groups.flatten().copied().filter(|&(_, id)| records[id].is_some_and(Record::ran)).collect()
}
