//! The distinct file prefixes among PGO names.

use foldhash::HashMap;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::PgoName;

/// Each with its separator. They are told apart by hash, since comparing with a far part of a file waits for memory.
#[derive(Debug, Default)]
pub struct Prefixes<'a>(HashMap<u64, (&'a [u8], u8)>);

impl<'a> Prefixes<'a> {
    pub fn add(&mut self, name: &'a [u8]) {
        if let PgoName { file: Some(file), separator, .. } = PgoName::split(name) {
            self.0.insert(key(file, separator), (file, separator));
        }
    }

    pub fn joined(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn contains(&self, file: &[u8], separator: u8) -> bool {
        self.0.contains_key(&key(file, separator))
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (&'a [u8], u8)> {
        self.0.values().copied()
    }
}

fn key(file: &[u8], separator: u8) -> u64 {
    xxh3_64_with_seed(file, separator.into())
}

/// The files that PGO names start with, in order.
pub fn files_of<'a>(names: impl ParallelIterator<Item = &'a [u8]>) -> Vec<&'a [u8]> {
    let parts = names.fold(Prefixes::default, |mut prefixes, name| {
        prefixes.add(name);
        prefixes
    });
    let all = parts.reduce_with(Prefixes::joined).unwrap_or_default();
    let mut files = Vec::from_iter(all.iter().map(|(file, _)| file));
    files.sort_unstable();
    files.dedup();
    files
}
