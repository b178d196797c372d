//! Finds the code files that a build wrote without a shim: copies, archives, and the outputs of other compilers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::contents::{is_code, open_file};
use crate::base::io::Input;
use crate::binary::is_cargo_directory;

/// Where and since when a build may have written files.
#[derive(Clone, Debug)]
pub struct Search {
    /// From the file system's clock, which may lag behind the system's.
    pub start_time: SystemTime,
    /// Canonical paths, each with the depth to search to.
    pub directories: BTreeSet<(PathBuf, usize)>,
}

impl Search {
    pub fn is_new(&self, path: &Path) -> bool {
        path.metadata().and_then(|metadata| metadata.modified()).is_ok_and(|time| time >= self.start_time)
    }

    /// Also searches beside each of `outputs`, and throughout a Cargo target directory that holds one.
    pub fn add_outputs<'a>(&mut self, outputs: impl IntoIterator<Item = &'a Path>) {
        for directory in BTreeSet::from_iter(outputs.into_iter().filter_map(Path::parent)) {
            let cargo_directory = directory.ancestors().find(|ancestor| is_cargo_directory(ancestor));
            self.directories
                .insert(cargo_directory.map_or((directory.into(), 1), |it| (it.into(), usize::MAX)));
        }
    }

    /// Returns the objects, archives and images that were modified since `start_time`. Follows no symbolic link.
    pub fn find_new_code(&self) -> impl Iterator<Item = Input> {
        let is_covered = |entry: &&(PathBuf, usize)| {
            let mut ancestors = entry.0.ancestors().map(|ancestor| (ancestor.to_owned(), usize::MAX));
            ancestors.any(|ancestor| ancestor != **entry && self.directories.contains(&ancestor))
        };
        let walks =
            self.directories.iter().filter(move |entry| !is_covered(entry)).flat_map(|(directory, depth)| {
                let walk = WalkDir::new(directory).max_depth(*depth).into_iter();
                walk.filter_entry(|entry| entry.file_name() != ".git").flatten()
            });
        let new_files = walks.filter(|entry| entry.file_type().is_file() && self.is_new(entry.path()));
        new_files.filter_map(|entry| open_file(entry.path())).filter(is_code)
    }
}
