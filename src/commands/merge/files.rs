//! Names a set of inputs in a message, however many there are.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::base::text::path_text;

const MOST_NAMED: usize = 10;

/// The first few of some files, and how many there are.
#[derive(Debug, Default)]
pub struct Files {
    first: Vec<PathBuf>,
    pub count: usize,
}

impl Files {
    pub fn push(&mut self, path: &Path) {
        self.count += 1;
        if self.first.len() < MOST_NAMED {
            self.first.push(path.to_owned());
        }
    }
}

impl fmt::Display for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.first.iter().map(|path| path_text(path)).collect();
        f.write_str(&names.join(", "))?;
        match self.count - self.first.len() {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}

/// Inputs sorted by something about them, in the order in which each kind first occurred.
#[derive(Debug)]
pub struct FilesBy<K>(pub indexmap::IndexMap<K, Files, foldhash::fast::RandomState>);

impl<K> Default for FilesBy<K> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<K: Eq + std::hash::Hash> FilesBy<K> {
    pub fn push(&mut self, key: K, path: &Path) {
        self.0.entry(key).or_default().push(path);
    }

    /// An indented line for each kind, each after a line break.
    pub fn lines(&self, describe: impl Fn(&K) -> String) -> String {
        self.0.iter().map(|(key, files)| format!("\n  {}: {files}", describe(key))).collect()
    }
}
