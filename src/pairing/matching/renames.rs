//! Which record goes under which name. Records that would meet under one key are settled here.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::pairing::rules::{Action, Renaming, Rules};
use crate::profile::{Profile, Record};
use crate::symbol::NameHash;

/// The steps of this many records are gathered at a time, since gathering holds them twice.
const RECORDS_PER_ROUND: usize = 1 << 16;

/// One thing to do about a record's name.
#[derive(Debug)]
pub struct Step<'r> {
    record: u32,
    pub action: Action,
    /// Another record has the new key, or a better claim to it.
    pub is_superseded: bool,
    pub name: Cow<'r, [u8]>,
    pub name_hash: NameHash,
}

impl<'r> Step<'r> {
    pub(super) fn new(record: usize, action: Action, name: Cow<'r, [u8]>, name_hash: NameHash) -> Self {
        Self { record: record as u32, action, is_superseded: false, name, name_hash }
    }

    /// The record's place in the profile.
    pub fn record(&self) -> usize {
        self.record as usize
    }

    /// Whether the record itself ends up under the new name.
    pub fn moves_record(&self) -> bool {
        self.action == Action::Rename && !self.is_superseded
    }
}

/// All that `remap` does to a profile, and so all that `check` promises of it.
#[derive(Debug, Default)]
pub struct Renames<'r> {
    /// In record order.
    pub steps: Vec<Step<'r>>,
    /// New names for what has no record: vtables, and functions that are only mentioned.
    pub listed: BTreeMap<Vec<u8>, Vec<u8>>,
}

impl<'r> Renames<'r> {
    /// What the rules' pairs and paths say. Nothing checks that the CFGs fit.
    pub fn by_rules(profile: &Profile<'_>, rules: &'r Rules) -> Self {
        let mut renames = Self::default();
        for (first, records) in
            (0..).step_by(RECORDS_PER_ROUND).zip(profile.records.chunks(RECORDS_PER_ROUND))
        {
            let records = records.par_iter().enumerate();
            renames.steps.par_extend(records.flat_map_iter(|(at, it)| declared_steps(first + at, it, rules)));
        }
        renames.complete(profile, rules);
        renames
    }

    /// Adds the copies that the rules declare, and their names for the records that are `is_open`.
    pub(super) fn add_declared(
        &mut self,
        profile: &Profile<'_>,
        rules: &Rules,
        is_open: impl Fn(usize) -> bool,
    ) {
        if rules.has_files() {
            for (number, record) in profile.records.iter().enumerate() {
                let declared = declared_steps(number, record, rules);
                let wanted = declared.filter(|step| step.action == Action::Copy || is_open(number));
                self.steps.extend(wanted.map(|step| Step { name: step.name.into_owned().into(), ..step }));
            }
        }
        self.steps.sort_by_key(|step| step.record);
        self.complete(profile, rules);
    }

    pub fn of_record(&self, record: usize) -> &[Step<'r>] {
        let rest = &self.steps[self.steps.partition_point(|step| step.record() < record)..];
        &rest[..rest.partition_point(|step| step.record() == record)]
    }

    fn complete(&mut self, profile: &Profile<'_>, rules: &Rules) {
        for name in profile.vtable_names.iter().chain(&profile.mentioned_names) {
            let paired = rules.paired_name(NameHash::of(name)).map(<[u8]>::to_vec);
            if let Some(new) = paired.or_else(|| rules.moved_name(name)) {
                self.listed.entry(name.clone()).or_insert(new);
            }
        }
        if !self.steps.is_empty() {
            self.settle_collisions(&profile.records);
        }
    }

    /// A record that has the key already keeps it. Otherwise the heaviest gets it, and copies come last.
    fn settle_collisions(&mut self, records: &[Record<'_>]) {
        let steps = &mut self.steps;
        let mut stays = vec![true; records.len()];
        steps
            .iter()
            .filter(|step| step.action == Action::Rename)
            .for_each(|step| stays[step.record()] = false);
        let staying = records.iter().zip(stays).filter(|&(_, stays)| stays).map(|(it, _)| (it.key(), None));
        let claims = (0u32..).zip(&*steps).filter(|(_, step)| step.action != Action::Reference);
        let claims = claims.map(|(at, step)| ((step.name_hash, records[step.record()].cfg_hash()), Some(at)));
        let mut claims: Vec<_> = staying.chain(claims).collect();
        claims.par_sort_unstable();
        for rivals in claims.chunk_by(|a, b| a.0 == b.0).filter(|rivals| rivals.len() > 1) {
            let rank = |claim: &Option<u32>| {
                let step = &steps[(*claim)? as usize];
                let record = &records[step.record()];
                Some((step.action == Action::Copy, Reverse(record.weight()), record.name()))
            };
            let winner = rivals.iter().map(|&(_, claim)| claim).min_by_key(rank).flatten();
            for at in rivals.iter().filter_map(|&(_, claim)| claim) {
                steps[at as usize].is_superseded = Some(at) != winner;
            }
        }
    }
}

fn declared_steps<'r>(
    number: usize,
    record: &Record<'_>,
    rules: &'r Rules,
) -> impl Iterator<Item = Step<'r>> + use<'r> {
    let (hash, cfg_hash) = record.key();
    let copies = rules.for_record(hash, cfg_hash).filter(|renaming| renaming.action == Action::Copy);
    let own = rules.renaming(record.name(), hash, cfg_hash);
    own.into_iter()
        .chain(copies)
        .map(move |Renaming { action, name, hash }| Step::new(number, action, name, hash))
}
