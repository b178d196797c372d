//! Pairs two profiles, and holds the result to the limits.

use std::path::Path;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::pairs::pair;
use super::shifts::{Change, Shift, shifts};
use super::trainings::{Trainings, on_build_of};
use crate::base::error::Result;
use crate::base::io::Progress;
use crate::base::text::share;
use crate::commands::check::{Owner, Verdict};
use crate::pack::Training;
use crate::pairing::rules::Rules;
use crate::profile::Profile;

/// Finding an owner means parsing a name, so only this many of the heaviest changes are added up.
const MOST_GROUPED: usize = 10_000;

/// In percent. A limit that is not given is never missed.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct DiffLimits {
    pub min_overlap: Option<f64>,
    pub max_gone_cold: Option<f64>,
}

/// Each pair is for the reference, then the profile.
#[derive(Debug)]
pub struct DiffReport<'p> {
    pub paths: [&'p Path; 2],
    pub names: &'p [Option<String>; 2],
    /// The name and overlap of each other training that both packs have, which fare no worse.
    pub others: Vec<(String, f64)>,
    pub profiles: [&'p Profile<'p>; 2],
    pub limits: DiffLimits,
    pub top: Option<usize>,
    pub overlap_percent: f64,
    /// The part of the overlap that compares whole functions, as their CFGs differ.
    pub rough_percent: f64,
    /// The overlap if each function is taken as a whole.
    pub function_overlap_percent: f64,
    /// Whether names or CFGs show two builds, whose counters may sit on other edges even under one CFG hash.
    pub builds_differ: bool,
    /// By the larger of their two shares.
    pub shifts: Vec<Shift<'p>>,
    pub warnings: Vec<String>,
    /// For each change, its functions and their weight in each profile.
    tallies: [(usize, [u128; 2]); Change::ALL.len()],
}

/// The report on the pair that fares worst. `all` is not empty.
pub fn run<'p>(all: &'p [Trainings<'p>], limits: DiffLimits, progress: &Progress) -> Result<DiffReport<'p>> {
    let mut reports = all.iter().map(|it| compare(it, limits, progress)).collect::<Result<Vec<_>>>()?;
    reports
        .sort_by(|a, b| b.verdict().cmp(&a.verdict()).then(a.overlap_percent.total_cmp(&b.overlap_percent)));
    let others =
        reports.drain(1..).filter_map(|it| Some((it.names[1].clone()?, it.overlap_percent))).collect();
    Ok(DiffReport { others, ..reports.remove(0) })
}

/// How far a training overlaps the one that it replaces, in percent. `new` is as it was afterwards.
pub fn overlap(old: Training, new: &mut Training, progress: &Progress) -> Result<f64> {
    let (rules, path) = (Rules::load(&[] as &[&str])?, old.capture.path.clone());
    let profiles = [on_build_of(old, &mut new.capture, &rules, progress)?, new.profile.clone()];
    let trainings = Trainings { paths: [&path; 2], names: [None, None], profiles, rules };
    Ok(compare(&trainings, DiffLimits { min_overlap: None, max_gone_cold: None }, progress)?.overlap_percent)
}

fn compare<'p>(
    trainings: &'p Trainings<'p>,
    limits: DiffLimits,
    progress: &Progress,
) -> Result<DiffReport<'p>> {
    let (paths, profiles) = (trainings.paths, trainings.profiles.each_ref());
    progress.begin("Pairing functions", 0);
    let pairs = pair(trainings)?;
    progress.begin("Comparing counts", 0);
    let mut shifts = shifts(profiles, &pairs);
    let larger = |shift: &Shift<'_>| shift.shares[0].max(shift.shares[1]);
    shifts.par_sort_unstable_by(|a, b| {
        larger(b).total_cmp(&larger(a)).then_with(|| a.record.key().cmp(&b.record.key()))
    });
    // Rounding takes out the error of adding many shares, so that equal profiles overlap by 100.
    let total =
        |part: fn(&Shift<'_>) -> f64| (shifts.iter().fold(0.0, |sum, it| sum + part(it)) * 1e6).round() / 1e6;
    let mut tallies = [(0, [0; 2]); Change::ALL.len()];
    for shift in &shifts {
        let (functions, weights) = &mut tallies[shift.change as usize];
        *functions += 1;
        *weights = [0, 1].map(|side| weights[side] + u128::from(shift.weights[side]));
    }
    Ok(DiffReport {
        tallies,
        paths,
        names: &trainings.names,
        others: Vec::new(),
        profiles,
        limits,
        top: None,
        overlap_percent: total(|it| it.overlap),
        rough_percent: total(|it| if it.is_rough { it.overlap } else { 0.0 }),
        function_overlap_percent: total(|it| it.shares[0].min(it.shares[1])),
        builds_differ: pairs.builds_differ,
        shifts,
        warnings: [&profiles[0].warnings[..], &profiles[1].warnings, &pairs.warnings].concat(),
    })
}

impl<'p> DiffReport<'p> {
    /// The share of each profile's weight that is in functions with this change.
    pub fn shares(&self, change: Change) -> [f64; 2] {
        let whole = |side: usize| self.tallies.iter().map(|(_, weights)| weights[side]).sum::<u128>();
        [0, 1].map(|side| share(self.tallies[change as usize].1[side], whole(side)))
    }

    pub fn functions(&self, change: Change) -> usize {
        self.tallies[change as usize].0
    }

    /// A hot function that has no record any more counts too: its process may have written no counts.
    pub fn gone_cold_percent(&self) -> f64 {
        self.shares(Change::GoneCold)[0] + self.shares(Change::Absent)[0]
    }

    /// `None` without a limit.
    pub fn verdict(&self) -> Option<Verdict> {
        let DiffLimits { min_overlap, max_gone_cold } = self.limits;
        let of_overlap = min_overlap.map(|least| Verdict::of(-self.overlap_percent, 0.0, -least));
        of_overlap.max(max_gone_cold.map(|most| Verdict::of(self.gone_cold_percent(), 0.0, most)))
    }

    pub fn changed(&self) -> impl Iterator<Item = &Shift<'p>> {
        self.shifts.iter().filter(|shift| shift.change != Change::Steady)
    }

    /// The shares of the changed functions, added up by owner and change. The largest come first.
    pub fn by_owner(&self) -> Vec<((Owner, Change), [f64; 2])> {
        let changed: Vec<_> = self.changed().take(MOST_GROUPED).collect();
        let owners: Vec<Owner> = changed.par_iter().map(|shift| Owner::of(shift.record.name())).collect();
        let mut sums = HashMap::<_, [f64; 2]>::default();
        for (owner, shift) in owners.into_iter().zip(changed) {
            let sum = sums.entry((owner, shift.change)).or_default();
            *sum = [0, 1].map(|side| sum[side] + shift.shares[side]);
        }
        let mut sums = Vec::from_iter(sums);
        sums.sort_unstable_by(|(a, [a0, a1]), (b, [b0, b1])| {
            b0.max(*b1).total_cmp(&a0.max(*a1)).then_with(|| a.cmp(b))
        });
        sums
    }
}
