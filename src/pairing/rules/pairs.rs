//! Rules that name both functions outright. There may be a million, so the old name is kept only as a hash.

use std::ops::Range;

use foldhash::HashSet;
use rayon::prelude::*;

use crate::profile::count_bucket_bits;
use crate::symbol::{CfgHash, NameHash, NameIndex};

/// What a pair does to a profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Moves the record, and references follow.
    Rename,
    /// Adds the record under the new name too.
    Copy,
    /// Leaves the record, and renames only references to the function.
    Reference,
}

#[derive(Clone, Debug)]
pub struct NamePair {
    pub action: Action,
    pub line: u32,
    pub new_hash: NameHash,
    old_hash: NameHash,
    /// The index of the batch that has the new name, and the range of that name in its buffer.
    batch: u32,
    new_name: Range<u32>,
    /// An `Option` would make each pair a quarter larger.
    is_for_one_record: bool,
    record: CfgHash,
}

impl NamePair {
    /// Whether the rule covers the record of its old name that has this hash.
    pub fn covers(&self, record: CfgHash) -> bool {
        !self.is_for_one_record || self.record == record
    }
}

/// The pairs of one stretch of a file.
#[derive(Debug, Default)]
pub struct Batch {
    pairs: Vec<NamePair>,
    new_names: Vec<u8>,
}

/// The pairs of one file.
#[derive(Debug, Default)]
pub struct Pairs {
    /// In the order of an indexed profile of the same size, so that looking up its records reads memory sequentially.
    pairs: Vec<NamePair>,
    /// The buffer of each batch.
    new_names: Vec<Vec<u8>>,
    by_old_name: NameIndex,
}

impl Batch {
    pub fn push(&mut self, action: Action, old: &[u8], new: &[u8], only: Option<CfgHash>, line: usize) {
        let start = self.new_names.len() as u32;
        self.new_names.extend_from_slice(new);
        self.pairs.push(NamePair {
            action,
            line: line as u32,
            new_hash: NameHash::of(new),
            old_hash: NameHash::of(old),
            batch: 0,
            new_name: start..start + new.len() as u32,
            is_for_one_record: only.is_some(),
            record: only.unwrap_or_default(),
        });
    }

    /// Gives back the room that was reserved for more pairs.
    pub fn shrink(&mut self) {
        self.new_names.shrink_to_fit();
    }
}

impl Pairs {
    pub fn new(batches: Vec<Batch>) -> Self {
        let mut pairs = Vec::with_capacity(batches.iter().map(|batch| batch.pairs.len()).sum());
        let mut new_names = Vec::new();
        for (index, batch) in (0..).zip(batches) {
            pairs.extend(batch.pairs.into_iter().map(|pair| NamePair { batch: index, ..pair }));
            new_names.push(batch.new_names);
        }
        let bucket_bits = count_bucket_bits(pairs.len());
        pairs.par_sort_unstable_by_key(|pair| (pair.old_hash.0.rotate_right(bucket_bits), pair.line));
        let by_old_name = NameIndex::new(&Vec::from_iter(pairs.iter().map(|pair| pair.old_hash)));
        Self { pairs, new_names, by_old_name }
    }

    /// The pairs for one name, each with its new name, in the order of the file.
    pub fn of(&self, old: NameHash) -> impl Iterator<Item = (&NamePair, &[u8])> {
        let first = self.by_old_name.first(old);
        first.into_iter().flat_map(|first| self.by_old_name.namesakes(first)).map(|number| self.get(number))
    }

    /// The old names of the pairs that lead to one of `new`, in no particular order.
    pub fn leading_to(&self, new: &HashSet<NameHash>) -> impl Iterator<Item = NameHash> {
        self.by_old_name.names().filter(|&old| self.of(old).any(|(pair, _)| new.contains(&pair.new_hash)))
    }

    /// The pairs that apply to none of `keys`: those for other names or CFGs, and those that an earlier one hides.
    pub fn for_none_of(
        &self,
        keys: impl ParallelIterator<Item = (NameHash, Option<CfgHash>)>,
    ) -> impl Iterator<Item = (&NamePair, &[u8])> {
        let index = &self.by_old_name;
        let names_records = self.pairs.par_iter().any(|it| it.is_for_one_record);
        let applying = keys.flat_map_iter(|(name, cfg_hash)| {
            let numbers = move || index.first(name).into_iter().flat_map(|first| index.namesakes(first));
            // Then the pair need not be fetched, which is most of the cost.
            let is_sure = !names_records && numbers().nth(1).is_none();
            let mut is_renamed = false;
            numbers().filter(move |&number| {
                is_sure || {
                    let (pair, _) = self.get(number);
                    cfg_hash.is_none_or(|cfg_hash| pair.covers(cfg_hash))
                        && (pair.action == Action::Copy || !std::mem::replace(&mut is_renamed, true))
                }
            })
        });
        let mut is_used = vec![false; index.len()];
        Vec::from_par_iter(applying).into_iter().for_each(|number| is_used[number as usize] = true);
        (0..index.len() as u32)
            .filter(move |&number| !is_used[number as usize])
            .map(|number| self.get(number))
    }

    fn get(&self, number: u32) -> (&NamePair, &[u8]) {
        let pair = &self.pairs[number as usize];
        (pair, &self.new_names[pair.batch as usize][pair.new_name.start as usize..pair.new_name.end as usize])
    }
}
