//! Notices raw files that two builds of one program wrote.

use std::cmp::Ordering;
use std::time::SystemTime;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::files::Files;
use super::sum::Addend;
use crate::base::text::{plural, shorten};
use crate::profile::{Flags, Format, Profile, Record};
use crate::symbol::{CfgHash, NameHash, readable};

/// Each binary is compared with every other, so only the first are looked at.
const MOST_BINARIES: usize = 64;
const MOST_KEYS: usize = 1 << 22;

/// The runs of one binary.
#[derive(Debug)]
struct Binary {
    keys: Vec<(NameHash, CfgHash)>,
    files: Files,
    last_run: Option<SystemTime>,
}

/// The binaries that wrote the raw inputs, by a sum of their records' keys.
#[derive(Debug, Default)]
pub struct Writers(IndexMap<u64, Binary, foldhash::fast::RandomState>);

impl Writers {
    pub fn add(&mut self, addends: &[Addend<'_>]) {
        let mixed = |record: &Record<'_>| {
            (record.name_hash().0 ^ record.cfg_hash().0).wrapping_mul(record.name_hash().0 | 1)
        };
        let raw = addends.par_iter().filter(|it| matches!(it.profile.format, Format::Raw(_)));
        // A context-sensitive stage is a second build by design.
        let raw = raw.filter(|it| !it.profile.flags.has(Flags::CONTEXT_SENSITIVE));
        let runs = raw.map(|it| (it, it.profile.records.iter().map(mixed).fold(0, u64::wrapping_add)));
        for (Addend { source, profile }, id) in runs.collect::<Vec<_>>() {
            let kept: usize = self.0.values().map(|binary| binary.keys.len()).sum();
            if self.0.contains_key(&id) || (self.0.len() < MOST_BINARIES && kept < MOST_KEYS) {
                let keys = || profile.records.iter().map(Record::key).collect();
                let new = || Binary { keys: keys(), files: Files::default(), last_run: None };
                let binary = self.0.entry(id).or_insert_with(new);
                binary.files.push(&source.path);
                binary.last_run =
                    binary.last_run.max(source.path.metadata().and_then(|it| it.modified()).ok());
            }
        }
    }

    /// A warning for each binary of which a newer build also ran.
    pub fn mixed_in(self, sum: &Profile<'_>) -> Vec<String> {
        let mut binaries: Vec<Binary> = self.0.into_values().collect();
        if binaries.len() < 2 {
            return Vec::new();
        }
        binaries.par_iter_mut().for_each(|binary| binary.keys.sort_unstable());
        binaries.sort_by_key(|binary| binary.last_run);
        let warning = |(index, old): (usize, &Binary)| {
            let (new, changed) =
                binaries[index + 1..].iter().rev().find_map(|new| Some((new, edits_between(old, new)?)))?;
            let example = sum.records.iter().find(|record| record.name_hash() == changed[0])?;
            let (which, others) = match old.last_run < new.last_run {
                true => ("The old build's files, by modification time", "The newer build's"),
                false => ("The modification times are equal. One build's files", "The other's"),
            };
            Some(format!(
                "runs of two builds of one program seem to be mixed: they differ in the control flow of {}, such as \
                 `{}`.\n  {which}: {}\n  {others}: {}\nDelete the old files, and merge again.",
                plural(changed.len(), "function"),
                shorten(&readable(example.name()), 80),
                old.files,
                new.files
            ))
        };
        binaries.par_iter().enumerate().filter_map(warning).collect()
    }
}

/// The functions that changed, if these are two builds of one program. Two programs that share code also differ in
/// `main` and in the odd inline function, but each has more functions of its own than that.
fn edits_between(a: &Binary, b: &Binary) -> Option<Vec<NameHash>> {
    let [mut left, mut right] = [a, b].map(|it| it.keys.chunk_by(|x, y| x.0 == y.0).peekable());
    let (main, mut changed, mut shared, mut own) = (NameHash::of(b"main"), Vec::new(), 0, [0, 0]);
    while let (Some(ours), Some(theirs)) = (left.peek().copied(), right.peek().copied()) {
        let order = ours[0].0.cmp(&theirs[0].0);
        match order {
            Ordering::Less => own[0] += 1,
            Ordering::Greater => own[1] += 1,
            Ordering::Equal => shared += 1,
        }
        if order.is_eq() && ours[0].0 != main && ours.iter().all(|key| theirs.binary_search(key).is_err()) {
            changed.push(ours[0].0);
        }
        left.next_if(|_| order.is_le());
        right.next_if(|_| order.is_ge());
    }
    let own = [own[0] + left.count(), own[1] + right.count()];
    (shared > own[0].max(own[1]) && changed.len() > own[0].min(own[1])).then_some(changed)
}
