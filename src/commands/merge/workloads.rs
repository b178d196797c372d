//! Keeps a long workload from drowning a short one. A workload is one input as it was typed.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::InputFile;
use super::sum::Addend;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, Progress, some_of};
use crate::base::text::{path_text, share, shorten};
use crate::profile::{Heat, Profile, Record, Thresholds};
use crate::symbol::{CfgHash, NameHash, readable};

/// A function is among the hottest of a run from this share of its weight on, so a run has at most 100.
const HOTTEST_PERCENT: u64 = 1;
/// Below this weight a function has hardly run, whatever its share: a helper that starts and exits is no workload.
const LEAST_HOT_WEIGHT: u64 = 20;
const MOST_WARNINGS: usize = 10;

/// Factors are whole numbers, which keep the flow through each graph exact. All workloads are scaled up until
/// rounding costs at most one part in this many.
const BALANCE_PRECISION: u64 = 1000;
/// Scaling for precision stops far below the counts that look like damage.
const MOST_BALANCED_WEIGHT: u64 = 1 << 50;

/// What `--balance` made of one workload.
#[derive(Debug, Serialize)]
pub struct Balanced {
    pub input: String,
    pub weight: u64,
    /// What its counts were multiplied by, before any weight that the user gave.
    pub factor: u64,
}

fn same_workload(a: &InputFile, b: &InputFile) -> bool {
    Arc::ptr_eq(&a.workload, &b.workload)
}

/// Multiplies the weights of `sources` so that each workload counts as much as any other.
pub fn balance(sources: &mut [InputFile], progress: &Progress) -> Result<Vec<Balanced>> {
    if let Some(stream) = sources.iter().find(|it| Input::is_standard_input(&it.path) || !it.path.is_file()) {
        let error = Error::new(
            ErrorKind::Incompatible,
            "can be read only once, and --balance reads each input twice",
        );
        return Err(error.in_file(&stream.path).with_advice("Save it to a file first."));
    }
    progress.begin("Summing the workloads", sources.len());
    // The merge itself reports what cannot be read.
    let weigh = |source: &InputFile| {
        progress.advance();
        Some(
            crate::pack::read_profile(&Input::open(&source.path).ok()?, source.training.as_deref())
                .ok()?
                .weight(),
        )
    };
    let weight_of =
        |files: &[InputFile]| files.par_iter().filter_map(weigh).reduce(|| 0, u64::saturating_add);
    let weights: Vec<u64> = sources.chunk_by(same_workload).map(weight_of).collect();
    let workloads = sources.chunk_by_mut(same_workload).zip(factors(&weights)).zip(&weights);
    let scale = |((files, factor), &weight): ((&mut [InputFile], u64), &u64)| {
        files.iter_mut().for_each(|file| file.weight = file.weight.saturating_mul(factor));
        Balanced { input: path_text(&files[0].workload), weight, factor }
    };
    Ok(workloads.map(scale).collect())
}

fn factors(weights: &[u64]) -> Vec<u64> {
    let heaviest = weights.iter().copied().max().unwrap_or(0);
    let factor =
        |goal: u64, weight: u64| goal.saturating_add(weight / 2).checked_div(weight).unwrap_or(1).max(1);
    let is_close = |goal: u64, weight: u64| {
        weight == 0 || goal.abs_diff(weight.saturating_mul(factor(goal, weight))) <= goal / BALANCE_PRECISION
    };
    let mut goal = heaviest;
    while goal < MOST_BALANCED_WEIGHT && !weights.iter().all(|&weight| is_close(goal, weight)) {
        goal += heaviest;
    }
    weights.iter().map(|&weight| factor(goal, weight)).collect()
}

type Key = (NameHash, CfgHash);

#[derive(Debug)]
struct Workload {
    input: Arc<Path>,
    weight: u64,
    /// The weight of each function, from the runs in which it was among the hottest.
    hottest: BTreeMap<Key, u64>,
}

/// The hottest functions of each workload, if there are several.
#[derive(Debug)]
pub struct Workloads(Option<Vec<Workload>>);

impl Workloads {
    pub fn new(sources: &[InputFile]) -> Self {
        Self(sources.chunk_by(same_workload).nth(1).map(|_| Vec::new()))
    }

    pub fn add(&mut self, addends: &[Addend<'_>]) {
        let Some(workloads) = &mut self.0 else { return };
        let runs: Vec<_> = addends.par_iter().map(|addend| hottest_of(&addend.profile)).collect();
        for (Addend { source, .. }, (weight, hottest)) in addends.iter().zip(runs) {
            if workloads.last().is_none_or(|last| !Arc::ptr_eq(&last.input, &source.workload)) {
                workloads.push(Workload {
                    input: source.workload.clone(),
                    weight: 0,
                    hottest: BTreeMap::new(),
                });
            }
            let Some(workload) = workloads.last_mut() else { continue };
            workload.weight = workload.weight.saturating_add(weight);
            for (key, weight) in hottest {
                let sum = workload.hottest.entry(key).or_default();
                *sum = sum.saturating_add(weight);
            }
        }
    }

    /// A warning for each workload whose hottest functions are cold in `sum`.
    pub fn drowned_in(self, sum: &Profile<'_>) -> Vec<String> {
        let Some((workloads, thresholds)) = self.0.and_then(|it| Some((it, Thresholds::of(sum)?))) else {
            return Vec::new();
        };
        let is_cold = |record: &&Record<'_>| {
            record.weight() >= LEAST_HOT_WEIGHT
                && !sum.is_context_sensitive(record)
                && thresholds.heat(record) == Heat::Cold
        };
        let cold: HashMap<Key, &[u8]> =
            sum.records.par_iter().filter(is_cold).map(|it| (it.key(), it.name())).collect();
        let warning = |workload: &Workload| {
            let hottest = workload
                .hottest
                .iter()
                .filter(|&(_, &it)| share(it, workload.weight) >= HOTTEST_PERCENT as f64);
            let mut drowned =
                Vec::from_iter(hottest.filter_map(|(key, &it)| Some((Reverse(it), *cold.get(key)?))));
            drowned.sort_unstable();
            let names =
                Vec::from_iter(drowned.iter().map(|it| format!("`{}`", shorten(&readable(it.1), 80))));
            (!names.is_empty()).then(|| {
                format!(
                    "{}: other inputs outweigh this workload. Its hottest functions are cold in the merged profile, \
                     and will be \
                     optimised for size: {}. --balance gives each input the same weight",
                    path_text(&workload.input),
                    some_of(&names)
                )
            })
        };
        let mut warnings: Vec<String> = workloads.iter().filter_map(warning).collect();
        if let Some(more @ 1..) = warnings.len().checked_sub(MOST_WARNINGS) {
            warnings.splice(MOST_WARNINGS.., [format!("more workloads are outweighed: {more}")]);
        }
        warnings
    }
}

/// The weight of one run, and its hottest functions with theirs.
fn hottest_of(run: &Profile<'_>) -> (u64, Vec<(Key, u64)>) {
    let (mut total, mut hottest) = (0u64, Vec::new());
    let is_hot = |weight: u64, total: u64| weight >= LEAST_HOT_WEIGHT.max(total / 100 * HOTTEST_PERCENT);
    for record in &run.records {
        let weight = record.weight();
        total = total.saturating_add(weight);
        hottest.extend(is_hot(weight, total).then(|| (record.key(), weight)));
    }
    hottest.retain(|&(_, weight)| is_hot(weight, total));
    (total, hottest)
}

#[cfg(test)]
mod tests {
    use super::factors;

    #[test]
    fn factors_are_the_smallest_whole_numbers_that_even_out_the_weights() {
        assert_eq!(factors(&[1_000_000, 300, 0]), [1, 3333, 1]);
        assert_eq!(factors(&[140, 100]), [5, 7]);
        assert_eq!(factors(&[u64::MAX, u64::MAX / 4]), [1, 4]);
    }
}
