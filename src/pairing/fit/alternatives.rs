//! Which targets are alternatives to each other, and not parts of one program.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::binary::{Target, TargetFunction};
use crate::profile::{Profile, Record};
use crate::symbol::{PgoName, RustName, digest};

/// Two files are variants of one program if each has more than this share of its functions from the other.
const MIN_SHARED_BY_VARIANTS: f64 = 0.5;
/// The same for objects, since those of one C++ program can consist mostly of the same inline functions.
const MIN_SHARED_BY_OBJECTS: f64 = 0.9;

/// For each target, those that must not stand in for it: other slices, and other variants of it.
pub fn rivals(profile: &Profile<'_>, targets: &[Target]) -> Vec<Vec<usize>> {
    let families = families(targets);
    let keys: HashSet<_> = match families.iter().enumerate().any(|(at, &family)| at != family) {
        true => profile.records.iter().map(Record::key).collect(),
        false => HashSet::default(),
    };
    let has_record =
        |it: &TargetFunction| it.shape.is_some_and(|shape| keys.contains(&(it.name_hash, shape.cfg_hash)));
    // Programs that share a library and were all trained, such as tests, each use their own part of the profile.
    let is_trained: Vec<bool> =
        targets.iter().map(|target| target.functions.iter().all(has_record)).collect();
    let are_rivals = |one: usize, other: usize| {
        let is_other_slice = targets[one].slice.zip(targets[other].slice).is_some_and(|(a, b)| a != b);
        one != other
            && (is_other_slice || families[one] == families[other])
            && !(is_trained[one] && is_trained[other])
    };
    let all = 0..targets.len();
    all.clone().map(|one| all.clone().filter(|&other| are_rivals(one, other)).collect()).collect()
}

/// For each target, the first that it is a variant of, or else itself.
fn families(targets: &[Target]) -> Vec<usize> {
    if targets.len() < 2 {
        return vec![0; targets.len()];
    }
    let (mut families, mut sizes) = (Vec::new(), Vec::new());
    // Only the last few holders of a name are kept, or a name that every object has would cost quadratic time.
    let mut holders: HashMap<u64, [Option<u32>; 4]> = HashMap::default();
    for (at, target) in targets.iter().enumerate() {
        let names: HashSet<u64> = target.functions.par_iter().map(lasting_name).collect();
        let mut shared: BTreeMap<usize, usize> = BTreeMap::new();
        for &name in &names {
            let holders = holders.entry(name).or_default();
            holders.iter().flatten().for_each(|&holder| *shared.entry(holder as usize).or_default() += 1);
            holders[1..].rotate_right(1);
            let place = usize::from(holders[0].is_some());
            holders[place] = Some(at as u32);
        }
        sizes.push(names.len());
        let least = if target.is_object { MIN_SHARED_BY_OBJECTS } else { MIN_SHARED_BY_VARIANTS };
        let variant =
            shared.iter().find(|&(&other, &both)| both as f64 > least * sizes[other].max(sizes[at]) as f64);
        families.push(variant.map_or(at, |(&other, _)| families[other]));
    }
    families
}

/// What is left of a name without the paths and hashes that differ between builds.
fn lasting_name(function: &TargetFunction) -> u64 {
    match RustName::parse(&function.name) {
        Some(rust) => digest(rust.path),
        None => digest(PgoName::split(&function.name).bare_symbol()),
    }
}
