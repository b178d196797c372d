//! The file in which rustc lists what it read, and by which Cargo tells whether a crate is fresh.

use std::path::{Path, PathBuf};

use super::command::RustcCommand;
use crate::base::error::Result;
use crate::base::io::write_atomically;

impl RustcCommand {
    /// Where the list is, and its text, if the command wrote one.
    fn dep_info(&self) -> Option<(PathBuf, String)> {
        let mut kinds = self.values("--emit=").flat_map(|list| list.split(','));
        let path = match kinds.find_map(|kind| kind.strip_prefix("dep-info"))?.strip_prefix('=') {
            Some(named) => named.into(),
            None => self.output_stem().with_added_extension("d"),
        };
        std::fs::read_to_string(&path).ok().map(|text| (path, text))
    }

    /// The crate's root, and any other files that were listed.
    pub(super) fn sources(&self) -> Vec<PathBuf> {
        let text = self.dep_info().unwrap_or_default().1;
        let listed =
            text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.strip_suffix(':'));
        let paths = self.source().into_iter().chain(listed).map(|path| path.replace("\\ ", " "));
        paths.filter_map(|path| std::path::absolute(path).ok()).collect()
    }

    /// Takes a file that is about to be removed off the list.
    pub(super) fn forget_dependency(&self, file: &Path) -> Result<()> {
        let Some((path, text)) = self.dep_info() else { return Ok(()) };
        let (file, mut kept) = (escaped(file), String::new());
        for line in text
            .lines()
            .filter(|line| !(line.starts_with(&file) || line.starts_with('#') && line.ends_with(&file)))
        {
            kept.extend([&line.replace(&format!(" {file}"), ""), "\n"]);
        }
        write_atomically(&path, |out| out.write_all(kept.as_bytes()))
    }

    /// Makes the outputs depend on `files` too, and on the value that each of `variables` has now.
    pub(super) fn add_dependencies(&self, files: &[&PathBuf], variables: &[&str]) -> Result<()> {
        let Some((path, text)) = self.dep_info() else { return Ok(()) };
        let added = String::from_iter(files.iter().map(|file| format!(" {}", escaped(file))));
        let is_rule = |line: &str| line.contains(": ") && !line.starts_with('#');
        write_atomically(&path, |out| {
            text.lines()
                .try_for_each(|line| writeln!(out, "{line}{}", if is_rule(line) { &added } else { "" }))?;
            let value = |name| std::env::var(name).unwrap_or_default().replace('\\', "\\\\");
            variables.iter().try_for_each(|name| writeln!(out, "# env-dep:{name}={}", value(name)))
        })
    }
}

fn escaped(path: &Path) -> String {
    path.display().to_string().replace(' ', "\\ ")
}
