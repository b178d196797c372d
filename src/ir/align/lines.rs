//! Follows lines that an edit has shifted or moved within a function.

use foldhash::{HashMap, HashSet};

use super::diff;

/// One instruction: its line, and a hash of what it does.
pub type Located = (i64, u64);

/// Moves the lines of the edited version to where they were. `None` if more instructions match as they are.
pub fn shift(old: &[Located], new: &[Located]) -> Option<LineShift> {
    let known: HashSet<_> = old.iter().copied().collect();
    let unmoved = new.iter().filter(|it| known.contains(it)).count();
    let (old_lines, new_lines) = (signatures(old), signatures(new));
    let hashes = |lines: &[(i64, u64)]| lines.iter().map(|&(_, hash)| hash).collect::<Vec<_>>();
    let common = diff::common(&hashes(&old_lines), &hashes(&new_lines));
    let shift = LineShift(common.iter().map(|&(was, is)| (new_lines[is].0, old_lines[was].0)).collect());
    let moved = new.iter().filter_map(|&(line, hash)| Some((shift.old_line(line)?, hash)));
    (moved.filter(|it| known.contains(it)).count() > unmoved).then_some(shift)
}

/// The lines that are recognised, as (new, old), in order.
pub struct LineShift(Vec<(i64, i64)>);

impl LineShift {
    /// A line that changed moves with the one before it. `None` for a line that was inserted.
    pub fn old_line(&self, line: i64) -> Option<i64> {
        let after = self.0.partition_point(|&(new, _)| new <= line);
        let moved = after.checked_sub(1).map_or(line, |before| line - self.0[before].0 + self.0[before].1);
        self.0.get(after).is_none_or(|&(_, next)| moved < next).then_some(moved)
    }
}

/// The old line of each new one that an edit has moved past others: what it holds is gone from one place, and has
/// appeared in one other. `shifted` gives the old line of a line that did not move.
pub fn moves(old: &[Located], new: &[Located], shifted: impl Fn(i64) -> Option<i64>) -> HashMap<i64, i64> {
    // One instruction alone is too easily taken for another.
    let [mut gone, mut appeared] = [old, new].map(|it| HashMap::from_iter(signatures_from(2, it)));
    appeared.retain(|&line, signature| {
        shifted(line)
            .filter(|line| gone.get(line) == Some(signature))
            .and_then(|line| gone.remove(&line))
            .is_none()
    });
    let lines = [gone, appeared].map(|lines| lines.into_iter().map(|(line, signature)| (signature, line)));
    diff::unique(lines).into_iter().map(|(was, is)| (is, was)).collect()
}

/// Adds to `moves` the lines that follow a moved line in both versions, such as the rest of an arm.
pub fn take_along(old: &[Located], new: &[Located], moves: &mut HashMap<i64, i64>) {
    if moves.is_empty() {
        return;
    }
    let old: HashMap<i64, u64> = signatures(old).into_iter().collect();
    let mut taken: HashSet<i64> = moves.values().copied().collect();
    let mut distance = None;
    for (line, signature) in signatures(new) {
        distance = moves.get(&line).map(|was| was - line).or_else(|| {
            distance.filter(|distance| {
                old.get(&(line + distance)) == Some(&signature) && taken.insert(line + distance)
            })
        });
        moves.extend(distance.map(|distance| (line, line + distance)));
    }
}

/// One hash for each line, in line order.
pub fn signatures(instructions: &[Located]) -> Vec<(i64, u64)> {
    signatures_from(1, instructions)
}

/// Those of the lines that have at least so many different instructions.
fn signatures_from(least: usize, instructions: &[Located]) -> Vec<(i64, u64)> {
    let mut distinct = instructions.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    let lines = distinct.chunk_by(|a, b| a.0 == b.0).filter(|line| line.len() >= least);
    lines.map(|line| (line[0].0, line.iter().fold(0, |sum, &(_, hash)| hash.wrapping_add(sum)))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(hashes: &[u64]) -> Vec<Located> {
        (1..).zip(hashes).map(|(line, &hash)| (line, hash)).collect()
    }

    #[test]
    fn lines_after_an_insertion_move_back() {
        let shift = shift(&lines(&[10, 20, 30, 40]), &lines(&[10, 77, 78, 20, 31, 40])).unwrap();
        assert_eq!(
            [1, 2, 3, 4, 5, 6].map(|line| shift.old_line(line)),
            [Some(1), None, None, Some(2), Some(3), Some(4)]
        );
    }

    #[test]
    fn only_lines_that_are_like_no_other_are_seen_to_move() {
        let with_load =
            |hashes: &[u64]| Vec::from_iter(lines(hashes).into_iter().flat_map(|it| [it, (it.0, 1)]));
        let found = moves(&with_load(&[10, 20, 30, 40, 40]), &with_load(&[30, 20, 40, 10, 50]), Some);
        assert_eq!(found, HashMap::from_iter([(1, 3), (4, 1)]));
    }

    #[test]
    fn a_changed_line_shifts_nothing() {
        assert!(shift(&lines(&[10, 20, 30]), &lines(&[10, 21, 30])).is_none());
    }
}
