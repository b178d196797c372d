//! Which record of the profile each record of the reference is.

use std::cmp::Reverse;

use hashbrown::HashTable;
use rayon::prelude::*;

use super::trainings::Trainings;
use crate::base::error::Result;
use crate::binary::Target;
use crate::pairing::matching::{self, MatchOptions, Method};
use crate::symbol::{CfgHash, NameHash};

/// Records are named by their indices.
#[derive(Debug)]
pub struct RecordPairs {
    /// For each record of the reference.
    pub counterparts: Vec<Option<u32>>,
    /// For each record of the profile, the one of the reference that fits it best, so that no count is compared twice.
    pub owners: Vec<Option<u32>>,
    /// Whether some function has another name or CFG.
    pub builds_differ: bool,
    pub warnings: Vec<String>,
}

pub fn pair(trainings: &Trainings<'_>) -> Result<RecordPairs> {
    let [reference, profile] = trainings.profiles.each_ref().map(|it| &it.records[..]);
    // Most records have one key in both, and the matcher would copy each one's name only to find that out.
    let hash = |&index: &u32| key_hash(profile[index as usize].key());
    let mut by_key = HashTable::with_capacity(profile.len());
    for index in 0..profile.len() as u32 {
        by_key.insert_unique(hash(&index), index, hash);
    }
    let same_key = |key| by_key.find(key_hash(key), |&index| profile[index as usize].key() == key).copied();
    let mut counterparts: Vec<_> = reference.par_iter().map(|record| same_key(record.key())).collect();
    let mut owners = vec![None; profile.len()];
    for (index, other) in (0..).zip(&counterparts).filter_map(|(index, other)| Some((index, (*other)?))) {
        owners[other as usize] = Some(index);
    }

    let left_over =
        |pairs: &[Option<u32>]| Vec::from_iter((0..pairs.len()).filter(|&index| pairs[index].is_none()));
    let left = [left_over(&counterparts), left_over(&owners)];
    let [ours, theirs] = [0, 1].map(|side| {
        let whole = &trainings.profiles[side];
        whole.with_records(left[side].iter().map(|&index| whole.records[index].clone()).collect())
    });
    let targets = [Target::of_profile(trainings.paths[1], &theirs)];
    let matching = matching::run(&ours, &targets, &trainings.rules, MatchOptions::default())?;
    let mut found = Vec::from_iter(
        left[0].iter().zip(matching.matches).filter_map(|(&index, it)| Some((index, it.pair()?))),
    );
    found.sort_by_key(|&(index, pair)| {
        (pair.fit, pair.method != Method::Lookup, Reverse(reference[index].weight()))
    });
    for &(index, pair) in &found {
        let other = left[1][pair.function.index as usize];
        counterparts[index] = Some(other as u32);
        owners[other].get_or_insert(index as u32);
    }
    Ok(RecordPairs { counterparts, owners, builds_differ: !found.is_empty(), warnings: matching.warnings })
}

fn key_hash((name, cfg): (NameHash, CfgHash)) -> u64 {
    name.0 ^ cfg.0.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32)
}
