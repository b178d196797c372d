//! What two sequences have in common.

use std::hash::Hash;

use foldhash::HashMap;
use imara_diff::{Algorithm, Diff, InternedInput};

/// A diff of few distinct items takes quadratic time, so long sequences are compared this many at a time.
const WINDOW: usize = 2048;

/// The positions of a long common subsequence.
pub fn common<T: Copy + Eq + Hash + Default>(before: &[T], after: &[T]) -> Vec<(usize, usize)> {
    let (mut found, mut starts) = (Vec::new(), (0, 0));
    while starts.0 < before.len() && starts.1 < after.len() {
        let rests = [&before[starts.0..], &after[starts.1..]];
        let is_last = rests.iter().all(|rest| rest.len() <= WINDOW);
        let mut matches = in_one_diff(rests.map(|rest| &rest[..rest.len().min(WINDOW)]));
        // Near the end of a window, a better match may lie just outside it.
        matches.retain(|&(was, is)| is_last || was.max(is) < WINDOW * 3 / 4);
        found.extend(matches.iter().map(|&(was, is)| (starts.0 + was, starts.1 + is)));
        let step = match matches.last() {
            _ if is_last => break,
            Some(&(was, is)) if was.max(is) >= WINDOW / 4 => (was + 1, is + 1),
            _ => (WINDOW / 4, WINDOW / 4),
        };
        starts = (starts.0 + step.0, starts.1 + step.1);
    }
    found
}

/// The places, in order, of the keys that each side has once.
pub fn unique<P: Copy + Ord>(sides: [impl Iterator<Item = (u64, P)>; 2]) -> Vec<(P, P)> {
    let [before, after] = sides.map(|keys| {
        let mut places = HashMap::default();
        for (key, place) in keys {
            places.entry(key).and_modify(|only| *only = None).or_insert(Some(place));
        }
        places
    });
    let mut found: Vec<_> = before.into_iter().filter_map(|(key, was)| was.zip(*after.get(&key)?)).collect();
    found.sort_unstable();
    found
}

fn in_one_diff<T: Copy + Eq + Hash + Default>([before, after]: [&[T]; 2]) -> Vec<(usize, usize)> {
    let mut input = InternedInput::default();
    input.update_before(before.iter().copied());
    input.update_after(after.iter().copied());
    let diff = Diff::compute(Algorithm::Myers, &input);
    let kept = (0..before.len()).filter(|&at| !diff.is_removed(at as u32));
    kept.zip((0..after.len()).filter(|&at| !diff.is_added(at as u32))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_sequences_stay_in_step_across_windows() {
        let before: Vec<usize> = (0..5 * WINDOW).collect();
        let after: Vec<usize> = before.iter().copied().filter(|item| item % 3000 >= 500).collect();
        let expected: Vec<_> = after.iter().copied().zip(0..).collect();
        assert_eq!(common(&before, &after), expected);
    }
}
