//! A whole profile.

use rayon::prelude::*;
use serde::Serialize;

use super::{Flags, Record, Summary};
use crate::symbol::{CfgHash, NameHash};

/// The form that a profile was read from, with its version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "format", content = "version", rename_all = "lowercase")]
pub enum Format {
    Indexed(u32),
    Raw(u32),
    Text,
}

/// The order in which one run first called its functions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Trace {
    pub weight: u64,
    pub functions: Vec<NameHash>,
}

/// A profile, borrowing from the file that it was read from.
#[derive(Clone, Debug)]
pub struct Profile<'a> {
    pub format: Format,
    pub flags: Flags,
    /// False for text that names no kind. It counts as front-end, yet may be merged with any kind.
    pub states_its_kind: bool,
    /// In no particular order. No two share both name and CFG hash.
    pub records: Vec<Record<'a>>,
    pub binary_ids: Vec<Vec<u8>>,
    pub vtable_names: Vec<Vec<u8>>,
    /// Functions that a text profile names in a value site or a trace, and has no record for.
    pub mentioned_names: Vec<Vec<u8>>,
    pub traces: Vec<Trace>,
    /// How many traces `traces` was sampled from.
    pub traces_seen: u64,
    /// The file's own summary, which compilers take on trust. Writing computes a new one.
    pub stored_summary: Option<Summary>,
    /// What the user should know about how the file was read.
    pub warnings: Vec<String>,
}

impl<'a> Profile<'a> {
    /// A profile that holds nothing but `records`.
    pub fn new(format: Format, flags: Flags, records: Vec<Record<'a>>) -> Self {
        Self {
            format,
            flags,
            states_its_kind: true,
            records,
            binary_ids: Vec::new(),
            vtable_names: Vec::new(),
            mentioned_names: Vec::new(),
            traces: Vec::new(),
            traces_seen: 0,
            stored_summary: None,
            warnings: Vec::new(),
        }
    }

    /// A copy of all but the records.
    pub fn with_records<'b>(&self, records: Vec<Record<'b>>) -> Profile<'b> {
        Profile {
            states_its_kind: self.states_its_kind,
            binary_ids: self.binary_ids.clone(),
            vtable_names: self.vtable_names.clone(),
            mentioned_names: self.mentioned_names.clone(),
            traces: self.traces.clone(),
            traces_seen: self.traces_seen,
            stored_summary: self.stored_summary.clone(),
            ..Profile::new(self.format, self.flags, records)
        }
    }

    pub fn is_context_sensitive(&self, record: &Record<'_>) -> bool {
        self.flags.has(Flags::IR) && record.cfg_hash().has_context_sensitive_bit()
    }

    /// The saturating sum of the records' weights.
    pub fn weight(&self) -> u64 {
        self.records.par_iter().map(Record::weight).reduce(|| 0, u64::saturating_add)
    }

    /// Every name that a hash in a value site or a trace can stand for.
    pub fn known_names(&self) -> impl Iterator<Item = (NameHash, &[u8])> {
        let listed = self.vtable_names.iter().chain(&self.mentioned_names);
        let recorded = self.records.iter().map(|record| (record.name_hash(), record.name()));
        recorded.chain(listed.map(|name| (NameHash::of(name), &name[..])))
    }

    /// The same, each with its CFG hash if it is a record's.
    pub fn known_keys(&self) -> impl Iterator<Item = (NameHash, &[u8], Option<CfgHash>)> {
        let cfg_hashes =
            self.records.iter().map(|record| Some(record.cfg_hash())).chain(std::iter::repeat(None));
        self.known_names().zip(cfg_hashes).map(|((hash, name), cfg_hash)| (hash, name, cfg_hash))
    }

    /// Puts the lists that are sets in order, without repeats.
    pub fn tidy_lists(&mut self) {
        for list in [&mut self.binary_ids, &mut self.vtable_names, &mut self.mentioned_names] {
            list.sort_unstable();
            list.dedup();
        }
    }
}
