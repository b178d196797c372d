//! Renames functions together with everything that refers to them.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{Profile, Record, Site, ValueKind};
use crate::symbol::NameHash;

impl Record<'_> {
    /// The callees and vtables in the value sites, with 0 for one that is not known.
    pub fn references(&self) -> impl Iterator<Item = NameHash> {
        let groups = self.value_groups().filter(|group| group.kind.holds_names());
        groups.flat_map(|group| group.sites().flatten()).map(|(value, _)| NameHash(value))
    }

    /// Renames call targets and vtables. Those of a site that end up with one name are summed.
    pub fn rename_references(&mut self, new_hash: &impl Fn(NameHash) -> Option<NameHash>) {
        let new_value = |value| new_hash(NameHash(value)).map(|hash| hash.0).filter(|&new| new != value);
        if self.references().all(|name| new_value(name.0).is_none()) {
            return;
        }
        let mut sites = self.value_sites();
        for kind in ValueKind::ALL.into_iter().filter(|kind| kind.holds_names()) {
            for site in &mut sites[kind as usize] {
                *site = renamed_site(site, new_value);
            }
        }
        self.set_value_sites(&sites);
    }
}

fn renamed_site(site: &Site, new_value: impl Fn(u64) -> Option<u64>) -> Site {
    let mut renamed = Site::with_capacity(site.len());
    for &(value, count) in site {
        let value = new_value(value).unwrap_or(value);
        match renamed.iter_mut().find(|(earlier, _)| *earlier == value && value != 0) {
            Some((_, sum)) => *sum = sum.saturating_add(count),
            None => renamed.push((value, count)),
        }
    }
    renamed
}

impl Profile<'_> {
    /// The functions and vtables that value sites and traces refer to.
    pub fn referenced_names(&self) -> HashSet<NameHash> {
        let in_traces = self.traces.par_iter().flat_map_iter(|trace| trace.functions.iter().copied());
        self.records.par_iter().flat_map_iter(Record::references).chain(in_traces).collect()
    }

    /// Renames the hashes in every record's value sites, and in the traces.
    pub fn rename_references(&mut self, new_hash: &(impl Fn(NameHash) -> Option<NameHash> + Sync)) {
        self.records.par_iter_mut().for_each(|record| record.rename_references(new_hash));
        for function in self.traces.iter_mut().flat_map(|trace| &mut trace.functions) {
            *function = new_hash(*function).unwrap_or(*function);
        }
    }

    /// Renames the names that have no record: those of vtables, and of functions that are only mentioned.
    pub fn rename_listed(&mut self, mut new_name: impl FnMut(&[u8]) -> Option<Vec<u8>>) {
        for name in self.vtable_names.iter_mut().chain(&mut self.mentioned_names) {
            if let Some(new) = new_name(name) {
                *name = new;
            }
        }
        self.tidy_lists();
    }

    /// Renames every known name wherever it occurs. Records that end up with one key are summed.
    pub fn rename_and_sum(&mut self, new_name: impl Fn(&[u8], NameHash) -> Option<Vec<u8>> + Sync) {
        let rename = |record: &mut Record<'_>| {
            let old = record.name_hash();
            *record = record.renamed(&new_name(record.name(), old)?);
            Some((old, record.name_hash()))
        };
        let mut new_hashes: HashMap<_, _> = self.records.par_iter_mut().filter_map(rename).collect();
        self.rename_listed(|name| {
            let old = NameHash::of(name);
            new_name(name, old).inspect(|new| new_hashes.extend([(old, NameHash::of(new))]))
        });
        if !new_hashes.is_empty() {
            self.rename_references(&|hash| new_hashes.get(&hash).copied());
            self.sum_repeats();
        }
    }
}
