//! Sets each function's counts in one profile beside those in the other.

use rayon::prelude::*;
use serde::Serialize;

use super::pairs::RecordPairs;
use crate::profile::{Heat, Profile, Record, Thresholds};

/// What the compiler will do differently for a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Change {
    GoneCold,
    /// Hot in the reference, and without a record now, which is neutral.
    Absent,
    /// From hot to warm, or from warm to cold.
    Cooled,
    TurnedHot,
    Steady,
}

impl Change {
    pub const ALL: [Self; 5] = [Self::GoneCold, Self::Absent, Self::Cooled, Self::TurnedHot, Self::Steady];

    pub fn id(self) -> &'static str {
        ["gone-cold", "absent", "cooled", "turned-hot", "steady"][self as usize]
    }

    fn between(reference: Option<Heat>, profile: Option<Heat>) -> Self {
        match (reference, profile) {
            (Some(Heat::Hot), Some(Heat::Cold)) => Self::GoneCold,
            (Some(Heat::Hot), None) => Self::Absent,
            (Some(before), Some(after)) if after < before => Self::Cooled,
            (before, Some(Heat::Hot)) if before != Some(Heat::Hot) => Self::TurnedHot,
            _ => Self::Steady,
        }
    }
}

impl Serialize for Change {
    fn serialize<S: serde::Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        json.serialize_str(self.id())
    }
}

/// A function that ran in either training. Each pair is for the reference, then the profile.
#[derive(Clone, Copy, Debug)]
pub struct Shift<'p> {
    pub record: &'p Record<'p>,
    pub change: Change,
    /// `None` without a record.
    pub heats: [Option<Heat>; 2],
    pub weights: [u64; 2],
    /// Its share of each profile's weight, in percent.
    pub shares: [f64; 2],
    /// The share that both have in common.
    pub overlap: f64,
    /// Whether the CFGs differ, so that only the sums of the counters could be compared.
    pub is_rough: bool,
}

/// One profile's records, weighed. Context-sensitive ones are left out.
struct Side {
    weights: Vec<u64>,
    heats: Vec<Heat>,
    percent_per_count: f64,
}

impl Side {
    fn of(profile: &Profile<'_>) -> Self {
        let thresholds = Thresholds::of(profile);
        let weigh = |record: &Record<'_>| match thresholds {
            Some(thresholds) if !profile.is_context_sensitive(record) => {
                (record.weight(), thresholds.heat(record))
            }
            _ => (0, Heat::Cold),
        };
        let (weights, heats): (Vec<u64>, _) = profile.records.par_iter().map(weigh).unzip();
        let total = weights.iter().copied().map(u128::from).sum::<u128>().max(1);
        Self { weights, heats, percent_per_count: 100.0 / total as f64 }
    }
}

pub fn shifts<'p>(
    profiles: [&'p Profile<'p>; 2],
    RecordPairs { counterparts, owners, .. }: &RecordPairs,
) -> Vec<Shift<'p>> {
    let sides = profiles.map(Side::of);
    let count_alike = profiles[0].flags.counter_kind() == profiles[1].flags.counter_kind();
    let shift = |indices: [Option<usize>; 2], owns: bool| {
        let weights = [0, 1]
            .map(|side| indices[side].filter(|_| side == 0 || owns).map_or(0, |it| sides[side].weights[it]));
        if weights == [0, 0] {
            return None;
        }
        let records = [0, 1].map(|side| indices[side].map(|index| &profiles[side].records[index]));
        let heats = [0, 1].map(|side| indices[side].map(|index| sides[side].heats[index]));
        let percents =
            |counts: [u64; 2]| [0, 1].map(|side| counts[side] as f64 * sides[side].percent_per_count);
        let common = |counts: [u64; 2]| percents(counts).into_iter().fold(f64::MAX, f64::min);
        let (overlap, is_rough) = match records {
            _ if weights.contains(&0) => (0.0, false),
            [Some(a), Some(b)]
                if count_alike
                    && (a.cfg_hash(), a.counters().len()) == (b.cfg_hash(), b.counters().len()) =>
            {
                (a.counters().zip(b.counters()).map(|counts| common(counts.into())).sum(), false)
            }
            _ => (common(weights), true),
        };
        let (record, change) = (records[0].or(records[1])?, Change::between(heats[0], heats[1]));
        Some(Shift { record, change, heats, weights, shares: percents(weights), overlap, is_rough })
    };
    let of_reference = (0..counterparts.len()).into_par_iter().filter_map(|index| {
        let other = counterparts[index].map(|other| other as usize);
        shift([Some(index), other], other.is_some_and(|other| owners[other] == Some(index as u32)))
    });
    let unclaimed = (0..owners.len()).into_par_iter().filter(|&other| owners[other].is_none());
    of_reference.chain(unclaimed.filter_map(|other| shift([None, Some(other)], true))).collect()
}
