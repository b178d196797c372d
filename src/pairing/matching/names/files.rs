//! Which source file of the profile is which of the target, for the names of static functions.

use foldhash::{HashMap, HashMapExt, HashSet};

use crate::symbol::digest;

/// The parts of a path in either notation, in lower case, last first, with `.` and `..` resolved.
fn components(path: &[u8]) -> Vec<Vec<u8>> {
    let mut components = Vec::new();
    for component in path.split(|byte| matches!(byte, b'/' | b'\\')) {
        match component {
            b"" | b"." => {}
            b".." => drop(components.pop()),
            _ => components.push(component.to_ascii_lowercase()),
        }
    }
    components.reverse();
    components
}

/// Whether `whole` is surely another path than `trained`, from which options may have cut leading folders.
pub fn is_elsewhere(trained: &[u8], whole: &[u8]) -> bool {
    !components(whole).starts_with(&components(trained))
}

/// How many components two paths share at their ends.
pub fn count_shared_components(one: &[u8], other: &[u8]) -> usize {
    components(one).into_iter().zip(components(other)).take_while(|(one, other)| one == other).count()
}

pub fn base_name_digest(path: &[u8]) -> u64 {
    digest(path.rsplit(|byte| matches!(byte, b'/' | b'\\')).next().map(<[u8]>::to_ascii_lowercase))
}

pub fn numberless_digest(path: &[u8]) -> u64 {
    base_name_digest(&Vec::from_iter(path.iter().copied().filter(|byte| !byte.is_ascii_digit())))
}

/// FileClasses that end in the same path share a class, and the longest shared ending wins.
#[derive(Debug)]
pub struct FileClasses([HashMap<u64, u64>; 2]);

impl FileClasses {
    pub fn new(trained: &[&[u8]], target: &[&[u8]]) -> Self {
        // For each file, a digest of each of its endings, shortest first, and last of its exact spelling.
        let endings = |file: &&[u8]| {
            let mut ending = 0;
            let lengthen = |component: &Vec<u8>| {
                ending = digest((ending, component));
                ending
            };
            let mut endings: Vec<u64> = components(file).iter().take(64).map(lengthen).collect();
            endings.push(digest(file));
            endings
        };
        let mut open = [trained, target]
            .map(|files| files.iter().map(endings).map(|it| (it[it.len() - 1], it)).collect::<Vec<_>>());
        let mut classes = [HashMap::new(), HashMap::new()];
        let longest = open.iter().flatten().map(|(_, endings)| endings.len() - 1).max().unwrap_or(0);
        for length in [None].into_iter().chain((0..longest).rev().map(Some)) {
            let key = |(file, endings): &(u64, Vec<u64>)| {
                length.map_or(Some(*file), |at| endings[..endings.len() - 1].get(at).copied())
            };
            let keys: [HashSet<u64>; 2] = open.each_ref().map(|files| files.iter().filter_map(key).collect());
            for side in 0..2 {
                open[side].retain(|file| {
                    let shared = key(file).filter(|key| keys[1 - side].contains(key));
                    shared.map(|class| classes[side].insert(file.0, class)).is_none()
                });
            }
        }
        Self(classes)
    }

    pub fn trained_class(&self, file: &[u8]) -> Option<u64> {
        self.0[0].get(&digest(file)).copied()
    }

    pub fn target_class(&self, file: &[u8]) -> Option<u64> {
        self.0[1].get(&digest(file)).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn partners(trained: &[&str], target: &[&str]) -> Vec<Vec<usize>> {
        let bytes = |files: &[&str]| files.iter().map(|file| file.as_bytes().to_vec()).collect::<Vec<_>>();
        let (trained, target) = (bytes(trained), bytes(target));
        let files = FileClasses::new(
            &trained.iter().map(|it| &it[..]).collect::<Vec<_>>(),
            &target.iter().map(|it| &it[..]).collect::<Vec<_>>(),
        );
        let partners_of = |file: &Vec<u8>| {
            let class = files.trained_class(file);
            (0..target.len())
                .filter(|&at| class.is_some() && files.target_class(&target[at]) == class)
                .collect()
        };
        trained.iter().map(partners_of).collect()
    }

    #[test]
    fn the_longest_shared_ending_wins() {
        let target = [r"C:\w\net\Util.c", r"C:\w\gfx\util.c"];
        assert_eq!(partners(&["/b/gfx/util.c", "./x/../net/util.c"], &target), [[1], [0]]);
    }

    #[test]
    fn a_file_that_both_sides_have_is_nobody_elses() {
        assert_eq!(partners(&["a/x.c", "b/x.c"], &["b/x.c"]), [vec![], vec![0]]);
    }

    #[test]
    fn another_base_name_is_another_file() {
        assert_eq!(partners(&["os/unix.c"], &["os/win.c"]), [[0; 0]]);
    }
}
