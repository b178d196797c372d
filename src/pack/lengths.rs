//! Makes trainings of different lengths comparable.

use super::training::Training;
use crate::port::{Scope, Trained};

/// Code that ran less often than this says little about the length of a run.
const LEAST_TELLING_ENTRIES: f64 = 100.0;
/// Another library or vector code changes the weight of one workload, but not by more than this factor. Beyond it the
/// workloads differ, and what they share says nothing.
const MOST_WEIGHT_RATIO: f64 = 8.0;
/// Factors are whole numbers, which keep the flow through each graph exact. They are right to one part in this many.
const PRECISION: f64 = 8.0;
/// No training is scaled beyond this weight, so that compilers can still multiply its counts.
const MOST_WEIGHT: u64 = 1 << 56;

/// What to multiply each training's counts by, so that the code which they share runs about as often in each.
pub fn factors(trainings: &[Training]) -> Vec<u64> {
    if trainings.len() < 2 {
        return vec![1; trainings.len()];
    }
    let weight = |it: &Training| it.profile.weight().max(1);
    let entries = Vec::from_iter(
        trainings.iter().map(|it| Trained::new(&it.profile, &it.capture, Scope::Program).entries()),
    );
    let lengths = Vec::from_iter(trainings.iter().zip(&entries).map(|(training, own)| {
        let shared = own.iter().filter_map(|(origin, &own)| Some((own, *entries[0].get(origin)?)));
        let telling =
            shared.filter(|&(own, first)| own.min(first) > 0.0 && own.max(first) >= LEAST_TELLING_ENTRIES);
        let mut ratios = Vec::from_iter(telling.map(|(own, first)| own / first));
        ratios.sort_unstable_by(f64::total_cmp);
        let by_weight = weight(training) as f64 / weight(&trainings[0]) as f64;
        let median = ratios.get(ratios.len() / 2).unwrap_or(&by_weight);
        median.clamp(by_weight / MOST_WEIGHT_RATIO, by_weight * MOST_WEIGHT_RATIO)
    }));
    let whole = whole_factors(&lengths).into_iter().zip(trainings);
    whole.map(|(factor, training)| factor.min(MOST_WEIGHT / weight(training)).max(1)).collect()
}

fn whole_factors(lengths: &[f64]) -> Vec<u64> {
    let longest = lengths.iter().copied().fold(0.0, f64::max);
    let is_close =
        |goal: f64, length: f64| ((goal / length).round() * length - goal).abs() * PRECISION <= goal;
    let mut goals = (1..=PRECISION as u32).map(|times| longest * f64::from(times));
    let goal = goals.find(|&goal| lengths.iter().all(|&length| is_close(goal, length))).unwrap_or(longest);
    lengths.iter().map(|length| (goal / length).round() as u64).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn factors_are_the_smallest_that_come_close() {
        assert_eq!(super::whole_factors(&[1.0, 1.05]), [1, 1]);
        assert_eq!(super::whole_factors(&[1.0, 1.5, 0.001]), [3, 2, 3000]);
    }
}
