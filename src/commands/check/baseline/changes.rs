//! Finds each record's earlier self, and weighs what became of it.

use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::read::{Baseline, OldRecord};
use crate::base::text::{Hex, name_text, path_text, share};
use crate::pairing::fit::{Comparison, Judged, Status};
use crate::profile::{Heat, Record, Thresholds};
use crate::symbol::{PgoName, RustName};

/// How many times its share a function must have lost to have gone cold.
const COLLAPSE: f64 = 100.0;

/// What differs from an earlier report.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Changes {
    /// The earlier report.
    path: String,
    /// Lost now, and then either not lost or not in the profile.
    pub newly_lost: ChangeKind,
    /// Lost then, and applying now.
    pub newly_cured: ChangeKind,
    /// Counted then, and now without a record, or cold with under a hundredth of its earlier share. Weights are the earlier report's.
    pub gone_cold: ChangeKind,
    /// The share that was not lost then, and of which the target shows too little to tell whether it is now.
    pub unknown_percent: f64,
    #[serde(skip)]
    unknown: u128,
    #[serde(skip)]
    thresholds: Option<Thresholds>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct ChangeKind {
    pub weight: u128,
    pub percent: f64,
    /// Heaviest first.
    pub functions: Vec<ChangedRecord>,
    #[serde(skip)]
    whole: u128,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Change")]
pub struct ChangedRecord {
    pub name: String,
    pub name_hash: Hex,
    pub weight: u128,
    /// The earlier status; null if there was no record.
    pub before: Option<&'static str>,
    /// The present status; null if there is no record.
    pub now: Option<&'static str>,
}

impl ChangeKind {
    fn of(whole: u128) -> Self {
        Self { whole, ..Self::default() }
    }

    pub fn share(&self, change: &ChangedRecord) -> f64 {
        share(change.weight, self.whole)
    }

    fn finish(&mut self) {
        self.functions.par_sort_by(|a, b| (Reverse(a.weight), &a.name).cmp(&(Reverse(b.weight), &b.name)));
        self.weight = self.functions.iter().map(|change| change.weight).sum();
        self.percent = share(self.weight, self.whole);
    }
}

/// The records of both reports that have not found their other self yet.
struct Unmatched<'r> {
    old: Vec<&'r OldRecord>,
    new: Vec<Judged<'r>>,
}

impl Changes {
    pub fn since(baseline: Baseline, comparison: &Comparison<'_>) -> Self {
        let mut changes = Self {
            path: path_text(&baseline.path),
            newly_lost: ChangeKind::of(comparison.totals.judged.weight),
            newly_cured: ChangeKind::of(comparison.totals.judged.weight),
            gone_cold: ChangeKind::of(baseline.records.iter().map(|old| u128::from(old.weight)).sum()),
            unknown_percent: 0.0,
            unknown: 0,
            thresholds: Thresholds::of(&comparison.profile),
        };
        let mut left = Unmatched { old: baseline.records.iter().collect(), new: comparison.all().collect() };
        changes.match_by(
            &mut left,
            |old| Some((old.name_hash, old.cfg_hash)),
            |new| (new.name_hash(), new.cfg_hash()),
        );
        changes.match_by(&mut left, |old| Some(old.name_hash), |new| new.name_hash());
        // The profile may have been trained again, or remapped to the names that were its counterparts.
        let names: [fn(&OldRecord) -> Option<&str>; 2] =
            [|old| Some(&old.name), |old| Some(&old.counterpart.as_ref()?.name)];
        for name in names {
            let old_key = |old: &OldRecord| Some(lasting_name(name(old)?.as_bytes()));
            let new_key = |name: &[u8]| lasting_name(name_text(name).as_bytes());
            changes.match_by(
                &mut left,
                |old| Some((old_key(old)?, old.cfg_hash)),
                |new| (new_key(new.name()), new.cfg_hash()),
            );
            changes.match_by(&mut left, old_key, |new| new_key(new.name()));
        }
        if !left.old.is_empty() && !left.new.is_empty() {
            let earlier = baseline.earlier_names(&comparison.profile);
            let earlier = |new: &Record<'_>| earlier.get(&new.key()).copied().unwrap_or(new.name_hash());
            changes.match_by(&mut left, |old| Some(old.name_hash), earlier);
        }
        left.old.iter().for_each(|&old| changes.weigh(&[old], &[]));
        left.new.iter().for_each(|&new| changes.weigh(&[], &[new]));
        [&mut changes.newly_lost, &mut changes.newly_cured, &mut changes.gone_cold]
            .into_iter()
            .for_each(ChangeKind::finish);
        changes.unknown_percent = comparison.totals.share(changes.unknown);
        changes
    }

    pub fn kinds(&self) -> [(&'static str, &ChangeKind); 3] {
        [("newly lost", &self.newly_lost), ("newly fixed", &self.newly_cured), ("gone cold", &self.gone_cold)]
    }

    /// Weighs the records whose key occurs in both reports, and leaves the others.
    fn match_by<K: Eq + Hash + Send>(
        &mut self,
        left: &mut Unmatched<'_>,
        old_key: impl Fn(&OldRecord) -> Option<K> + Sync,
        new_key: impl Fn(&Record<'_>) -> K + Sync,
    ) {
        if left.old.is_empty() || left.new.is_empty() {
            return;
        }
        let old_keys: Vec<_> = left.old.par_iter().map(|old| old_key(old)).collect();
        let new_keys: Vec<_> = left.new.par_iter().map(|new| new_key(new.record)).collect();
        let mut groups = HashMap::<K, (Vec<_>, Vec<_>)>::with_capacity(old_keys.len());
        for (key, old) in old_keys.into_iter().zip(std::mem::take(&mut left.old)) {
            match key {
                Some(key) => groups.entry(key).or_default().0.push(old),
                None => left.old.push(old),
            }
        }
        for (key, new) in new_keys.into_iter().zip(std::mem::take(&mut left.new)) {
            groups.get_mut(&key).map_or(&mut left.new, |group| &mut group.1).push(new);
        }
        for (old, new) in groups.into_values() {
            if new.is_empty() { left.old.extend(old) } else { self.weigh(&old, &new) }
        }
    }

    /// Compares records that cannot be told apart, such as the instances of a generic function, by the
    /// fraction of their weight that is lost.
    fn weigh(&mut self, old: &[&OldRecord], new: &[Judged<'_>]) {
        let old_sum = |wanted: &dyn Fn(Status) -> bool, amount: fn(&OldRecord) -> u128| {
            old.iter().filter(|old| wanted(old.status)).map(|old| amount(old)).sum::<u128>()
        };
        let new_weight = |wanted: &dyn Fn(Status) -> bool| {
            new.iter().filter(|new| wanted(new.status())).map(|new| u128::from(new.weight)).sum::<u128>()
        };
        let (then, now) = (old_sum(&|_| true, |old| old.weight.into()), new_weight(&|_| true));
        // What each status would weigh now, had nothing but the amount of training changed.
        let expected = |wanted: &dyn Fn(Status) -> bool| {
            let amount: fn(&OldRecord) -> u128 = if then > 0 { |old| old.weight.into() } else { |_| 1 };
            scale(now, old_sum(wanted, amount), old_sum(&|_| true, amount))
        };
        let applies = |status| status == Status::Applies;
        let lost_then =
            |old: &&OldRecord| old.lost_weight.unwrap_or(if old.status.is_lost() { old.weight } else { 0 });
        let was_lost = match then {
            0 => expected(&Status::is_lost),
            _ => scale(now, old.iter().map(lost_then).map(u128::from).sum(), then),
        };
        let lost: u128 = new.iter().map(|new| u128::from(new.lost)).sum();
        let not_known: u128 = new.iter().map(|new| u128::from(new.not_known)).sum();
        self.unknown += not_known.saturating_sub(was_lost.saturating_sub(lost));
        let cured =
            was_lost.saturating_sub(lost).min(new_weight(&applies).saturating_sub(expected(&applies)));

        let heaviest_old = |wanted: &dyn Fn(Status) -> bool| {
            old.iter().filter(|old| wanted(old.status)).max_by_key(|old| (old.weight, old.name_hash))
        };
        let change = |weight, before: &dyn Fn(Status) -> bool, now: &dyn Fn(&Judged<'_>) -> bool| {
            let new = new.iter().filter(|new| now(new)).max_by_key(|new| (new.weight, new.record.name()))?;
            Some(ChangedRecord {
                name: name_text(new.record.name()).into_owned(),
                name_hash: Hex(new.record.name_hash().0),
                weight,
                before: heaviest_old(before).map(|old| old.status.id()),
                now: Some(new.status().id()),
            })
        };
        if lost > was_lost {
            self.newly_lost.functions.extend(change(lost - was_lost, &|it| !it.is_lost(), &|it| it.lost > 0));
        } else if cured > 0 {
            self.newly_cured.functions.extend(change(cured, &Status::is_lost, &|it| applies(it.status())));
        }
        // A report has no thresholds. What was cold then too is ruled out by its share, which must have collapsed.
        let is_cold = |new: &Judged<'_>| self.thresholds.is_none_or(|it| it.heat(new.record) == Heat::Cold);
        if share(then, self.gone_cold.whole) > COLLAPSE * share(now, self.newly_lost.whole)
            && (now == 0 || new.iter().all(is_cold))
        {
            self.gone_cold.functions.extend(heaviest_old(&|_| true).map(|old| ChangedRecord {
                name: old.name.to_string(),
                name_hash: Hex(old.name_hash.0),
                weight: then,
                before: Some(old.status.id()),
                now: new.first().map(|new| new.status().id()),
            }));
        }
    }
}

/// `amount * part / whole`, or 0 when there is no whole.
fn scale(amount: u128, part: u128, whole: u128) -> u128 {
    match amount.checked_mul(part) {
        Some(product) => product.checked_div(whole).unwrap_or(0),
        None if amount == whole => part,
        None => amount / whole * part,
    }
}

/// A name without the hashes and the codegen unit that rustc changes from build to build.
fn lasting_name(name: &[u8]) -> Vec<u8> {
    match RustName::parse(name) {
        Some(rust) => rust.path.into_bytes(),
        None => PgoName { separator: b';', ..PgoName::split(name) }.join(),
    }
}
