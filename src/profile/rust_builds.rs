//! Detects records from several builds of one Rust crate.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::{Format, Profile, Record};
use crate::symbol::{CodegenUnit, PgoName, RustName, digest, files_of, sample};

/// Each crate hash is compared with every earlier one, so only this many are compared for one crate name.
const MAX_COMPARED_HASHES: usize = 256;

impl Profile<'_> {
    /// Returns the codegen units that prefix the names of local Rust functions.
    pub fn list_codegen_units(&self) -> Vec<CodegenUnit<'_>> {
        // The sample avoids reading every name of a large profile without Rust code.
        if !sample(self.records.iter().map(Record::name))
            .any(|name| name.file.and_then(CodegenUnit::parse).is_some())
        {
            return Vec::new();
        }
        files_of(self.records.par_iter().map(Record::name))
            .into_iter()
            .filter_map(CodegenUnit::parse)
            .collect()
    }

    /// Returns the number of builds of each crate that has more than one. `units` is from `list_codegen_units`.
    ///
    /// One name with two crate hashes is not enough: a package's library and binary share a name, as do all build
    /// scripts. Builds of one crate also have mostly the same functions.
    pub fn count_repeated_rust_builds<'f>(&self, units: &[CodegenUnit<'f>]) -> BTreeMap<&'f [u8], usize> {
        // One process writes a raw profile.
        if matches!(self.format, Format::Raw(_)) {
            return BTreeMap::new();
        }
        let mut hashes_by_crate = BTreeMap::<_, BTreeSet<_>>::new();
        for unit in units {
            hashes_by_crate.entry(unit.crate_name).or_default().insert(unit.crate_hash);
        }
        hashes_by_crate.retain(|_, hashes| hashes.len() > 1);
        if hashes_by_crate.is_empty() {
            return BTreeMap::new();
        }
        let functions = Vec::from_par_iter(self.records.par_iter().filter_map(|record| {
            let name = PgoName::split(record.name());
            let unit = CodegenUnit::parse(name.file?)?;
            let (&crate_name, _) = hashes_by_crate.get_key_value(unit.crate_name)?;
            let path =
                RustName::parse(record.name()).map_or_else(|| digest(name.symbol), |it| digest(it.path));
            Some((crate_name, unit.crate_hash, path))
        }));
        let mut paths_by_crate = BTreeMap::<_, BTreeMap<_, BTreeSet<_>>>::new();
        for (crate_name, crate_hash, path) in functions {
            paths_by_crate.entry(crate_name).or_default().entry(crate_hash).or_default().insert(path);
        }
        let build_counts = paths_by_crate.into_iter().map(|(crate_name, paths_by_hash)| {
            (
                crate_name,
                count_similar_sets(&Vec::from_iter(paths_by_hash.values().take(MAX_COMPARED_HASHES))),
            )
        });
        build_counts.filter(|&(_, build_count)| build_count > 1).collect()
    }
}

/// Returns the size of the largest group, in which each set shares more than half of the smaller set with an earlier one.
fn count_similar_sets(sets: &[&BTreeSet<u64>]) -> usize {
    let (mut groups, mut group_sizes) = (Vec::new(), vec![0; sets.len()]);
    for (index, set) in sets.iter().enumerate() {
        let is_similar =
            |other: &&BTreeSet<u64>| 2 * set.intersection(other).count() > set.len().min(other.len());
        let group = sets[..index].iter().position(is_similar).map_or(index, |earlier| groups[earlier]);
        groups.push(group);
        group_sizes[group] += 1;
    }
    group_sizes.into_iter().max().unwrap_or(0)
}
