//! Single records, as `show` lists and describes them.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde::Serialize;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::printable;
use crate::base::text::name_text;
use crate::ir::capture::Capture;
use crate::pairing::matching::trained_function;
use crate::port::{BranchCounts, branch_counts};
use crate::profile::{Profile, Record, Site, ValueKind, ValueSites};
use crate::symbol::{NameHash, readable, strictest_matches};

#[derive(Debug, Serialize)]
pub struct FunctionEntry {
    pub name: String,
    pub readable: String,
    pub name_hash: String,
    pub cfg_hash: String,
    pub context_sensitive: bool,
    pub weight: u64,
}

#[derive(Debug, Serialize)]
pub struct FunctionDetails {
    #[serde(flatten)]
    pub entry: FunctionEntry,
    /// `hot` or `warm` for a record that says no more than that.
    pub pseudo: Option<&'static str>,
    pub counters: Vec<u64>,
    pub indirect_calls: Vec<Vec<NamedValue>>,
    pub memory_sizes: Vec<Vec<SizeValue>>,
    pub vtables: Vec<Vec<NamedValue>>,
    /// Only a pack shows where its counters are.
    pub branches: Vec<Branch>,
}

#[derive(Debug, Serialize)]
pub struct Branch {
    /// In the function itself; for inlined code, that of the call.
    pub line: u32,
    pub inlined_from: Option<String>,
    /// True then false, or the default and then each case.
    pub counts: Vec<u64>,
}

/// A callee or vtable. The names are null if the profile holds none for the hash.
#[derive(Debug, Serialize)]
pub struct NamedValue {
    pub name: Option<String>,
    pub readable: Option<String>,
    pub name_hash: String,
    pub count: u64,
}

#[derive(Debug, Serialize)]
pub struct SizeValue {
    pub size: u64,
    pub count: u64,
}

impl FunctionEntry {
    pub fn of(profile: &Profile<'_>, record: &Record<'_>) -> Self {
        Self {
            name: name_text(record.name()).into_owned(),
            readable: readable(record.name()),
            name_hash: record.name_hash().to_string(),
            cfg_hash: record.cfg_hash().to_string(),
            context_sensitive: profile.is_context_sensitive(record),
            weight: record.weight(),
        }
    }
}

/// The records that `query` names, heaviest first.
pub fn find<'p, 'a>(profile: &'p Profile<'a>, query: &str) -> Result<Vec<&'p Record<'a>>> {
    let mut found = strictest_matches(query, |fits| {
        profile.records.par_iter().filter(|record| fits(record.name(), record.name_hash())).collect()
    });
    if found.is_empty() {
        let cause = format!("has no record that matches `{}`", printable(query.as_bytes()));
        return Err(Error::new(ErrorKind::Incompatible, cause)
            .with_advice("Pass a mangled or demangled name, a part of one, or a name hash."));
    }
    found.par_sort_by_cached_key(|&record| (Reverse(record.weight()), record.name(), record.cfg_hash()));
    Ok(found)
}

fn branches(capture: &Capture, record: &Record<'_>) -> Option<Vec<Branch>> {
    let branch = |BranchCounts { line, inlined_from, counts, .. }| Branch {
        line,
        inlined_from: inlined_from.map(|name| name_text(&name).into_owned()),
        counts,
    };
    Some(
        branch_counts(capture.body(trained_function(capture, record)?), record)
            .into_iter()
            .map(branch)
            .collect(),
    )
}

pub fn details(
    profile: &Profile<'_>,
    capture: Option<&Capture>,
    records: &[&Record<'_>],
) -> Vec<FunctionDetails> {
    let sites: Vec<_> = records.iter().map(|record| record.value_sites()).collect();
    let values: HashSet<_> =
        sites.iter().flatten().flatten().flatten().map(|&(value, _)| NameHash(value)).collect();
    let names: HashMap<_, _> = match values.len() {
        0 => HashMap::default(),
        _ => profile.known_names().filter(|(hash, _)| values.contains(hash)).collect(),
    };
    let named = |(value, count)| {
        let name = names.get(&NameHash(value));
        NamedValue {
            name: name.map(|name| name_text(name).into_owned()),
            readable: name.map(|name| readable(name)),
            name_hash: NameHash(value).to_string(),
            count,
        }
    };
    let describe = |(record, sites): (&&Record<'_>, &ValueSites)| FunctionDetails {
        entry: FunctionEntry::of(profile, record),
        pseudo: record
            .is_pseudo()
            .then(|| if record.counters().next() == Some(u64::MAX) { "hot" } else { "warm" }),
        counters: record.counters().collect(),
        indirect_calls: each_value(&sites[ValueKind::IndirectCall as usize], named),
        memory_sizes: each_value(&sites[ValueKind::MemorySize as usize], |(size, count)| SizeValue {
            size,
            count,
        }),
        vtables: each_value(&sites[ValueKind::Vtable as usize], named),
        branches: capture.and_then(|capture| branches(capture, record)).unwrap_or_default(),
    };
    records.iter().zip(&sites).map(describe).collect()
}

fn each_value<T>(sites: &[Site], describe: impl Fn((u64, u64)) -> T) -> Vec<Vec<T>> {
    sites.iter().map(|site| site.iter().copied().map(&describe).collect()).collect()
}
