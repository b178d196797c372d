//! Diagnoses of Rust builds, read from the codegen-unit names that prefix their local functions.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::finding::Finding;
use crate::base::io::printable;
use crate::pairing::fit::{Comparison, Status, tally_by};
use crate::pairing::matching::Cause;
use crate::symbol::{CodegenUnit, STANDARD_CRATES, files_of, owner};

/// For each crate, the hash of each of its builds, with the least number of units that the build had.
type Builds = BTreeMap<String, BTreeMap<Vec<u8>, u32>>;

pub fn find(comparison: &Comparison<'_>) -> Vec<Finding> {
    let units = comparison.profile.list_codegen_units();
    let ours = builds(units.iter().copied());
    if ours.is_empty() && comparison.totals.of_cause(Cause::CrateHash).records == 0 {
        return Vec::new();
    }
    // Debug info names only some of the units, so it would give too low a number.
    let complete = comparison.targets.par_iter().filter(|target| target.evidence.is_complete());
    let files = files_of(complete.flat_map(|target| &target.functions).map(|function| &*function.name));
    let theirs = builds(files.into_iter().filter_map(CodegenUnit::parse));
    let findings = [
        several_builds(comparison.profile.count_repeated_rust_builds(&units), &ours, &theirs),
        other_units(&ours, &theirs),
        changed_crates(comparison, &ours, &theirs),
    ];
    findings.into_iter().flatten().collect()
}

fn builds<'n>(units: impl Iterator<Item = CodegenUnit<'n>>) -> Builds {
    let mut builds = Builds::new();
    for unit in units {
        let of_crate = builds.entry(printable(unit.crate_name).into_owned()).or_default();
        let units = of_crate.entry(unit.crate_hash.to_vec()).or_default();
        let number = str::from_utf8(unit.number).ok().and_then(|digits| digits.parse().ok());
        *units = number.unwrap_or(0_u32).saturating_add(1).max(*units);
    }
    builds
}

fn several_builds(build_counts: BTreeMap<&[u8], usize>, ours: &Builds, theirs: &Builds) -> Option<Finding> {
    // A program may rightly link two versions of a crate, and then the target has both.
    let is_in_excess = |name: &str| ours[name].len() > theirs.get(name).map_or(1, BTreeMap::len);
    let mut crates = Vec::from_iter(build_counts.into_iter().map(|(name, count)| (printable(name), count)));
    crates.retain(|(name, _)| is_in_excess(name));
    crates.sort_by_key(|&(_, build_count)| std::cmp::Reverse(build_count));
    let items = crates.into_iter().map(|(name, build_count)| format!("{build_count} builds of `{name}`"));
    let advice =
        "A compiler uses one at most. `profport remap` with the target keeps one set, and never sums them.";
    Finding::new("several-builds", "The profile contains records from several builds", advice).about(items)
}

fn other_units(ours: &Builds, theirs: &Builds) -> Option<Finding> {
    let most = |builds: &BTreeMap<Vec<u8>, u32>| builds.values().copied().max().unwrap_or(1);
    let mut shared: Vec<_> = ours
        .iter()
        .filter_map(|(name, builds)| Some((name, most(builds), most(theirs.get(name)?))))
        .collect();
    // rustc merges small units, so numbers vary a little under one setting. The largest shows the setting.
    let (our_most, their_most) = shared.iter().fold((0, 0), |(a, b), &(_, c, d)| (c.max(a), d.max(b)));
    if our_most.max(their_most) / 2 < our_most.min(their_most) {
        return None;
    }
    shared.retain(|(_, ours, theirs)| ours != theirs);
    shared.sort_by_key(|&(_, ours, theirs)| std::cmp::Reverse(ours.abs_diff(theirs)));
    let items = shared
        .iter()
        .map(|(name, ours, theirs)| format!("`{name}` has {ours} in the profile and {theirs} in the target"));
    let advice = "Train with the release build's `codegen-units`: the setting changes both names and CFGs.";
    Finding::new("codegen-units", "The builds' numbers of codegen units differ", advice).about(items)
}

fn changed_crates(comparison: &Comparison<'_>, ours: &Builds, theirs: &Builds) -> Option<Finding> {
    // A crate's units settle whether its hash changed.
    let by_units = |name: &str| {
        let (ours, theirs) = (ours.get(name)?, theirs.get(name)?);
        Some(!ours.keys().any(|hash| theirs.contains_key(hash)))
    };
    let is_rehashed = |cause| cause == Some(Cause::CrateHash);
    let owned: Vec<_> = (comparison.all_in_parallel())
        .filter(|it| {
            is_rehashed(it.judgement.cause) || matches!(it.status(), Status::Applies | Status::Unverified)
        })
        .filter_map(|it| Some((owner(it.record.name())?, is_rehashed(it.judgement.cause), it.tally())))
        .collect();
    // Without units, a crate that keeps some names has not changed: only instances of its generics have.
    let keeping: BTreeSet<&str> = owned.iter().filter(|it| !it.1).map(|it| it.0.as_str()).collect();
    let has_changed =
        |name: &str| by_units(name).unwrap_or(!keeping.contains(name) && !STANDARD_CRATES.contains(&name));

    let rehashed = owned.iter().filter(|it| it.1).map(|(name, _, tally)| (name.as_str(), *tally));
    let in_units =
        ours.keys().filter(|name| by_units(name).is_some()).map(|name| (name.as_str(), Default::default()));
    let changed = tally_by(rehashed.chain(in_units).filter(|(name, _)| has_changed(name)));
    let advice = "That renames their functions, and the generic ones that they use.";
    Finding::new("crate-hashes", "These crates changed hash", advice)
        .about(changed.iter().map(|(name, _)| format!("`{name}`")))
}
