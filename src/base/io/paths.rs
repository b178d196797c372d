//! Where a job may write.

use std::path::{Component, Path, PathBuf};

use super::{FileKind, Input, has_extension};
use crate::base::error::{Error, ErrorKind, Result};

/// The files that are read from a folder of graphs or receipts. Others may be written beside them.
const UNIT_EXTENSIONS: [&str; 3] = ["profunit", "ll", "profreceipt"];

/// `<stem>.<what>.profdata` beside `input`, or `.proftext` for text.
pub fn output_beside(input: &Path, what: &str, text: bool) -> PathBuf {
    input.with_extension(format!("{what}.{}", if text { "proftext" } else { "profdata" }))
}

/// Never waits on a pipe or a device.
pub fn is_pack(path: &Path) -> bool {
    path.is_file() && Input::open(path).is_ok_and(|file| file.kind() == FileKind::Pack)
}

/// Fails if `output` is one of `inputs`, under whatever spelling or link, or a unit or receipt in a folder among them.
pub fn refuse_to_replace(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let Ok(existing) = output.canonicalize() else { return Ok(()) };
    let is_unit = has_extension(&existing, &UNIT_EXTENSIONS);
    let covers = |input: PathBuf| input == existing || (is_unit && existing.starts_with(input));
    if inputs.into_iter().any(|input| input.as_ref().canonicalize().is_ok_and(covers)) {
        let error = Error::new(ErrorKind::Incompatible, "is an input, so it cannot also be the output");
        return Err(error.in_file(output).with_advice("Pass a different output path."));
    }
    Ok(())
}

/// Fails if one output would overwrite another.
pub fn refuse_repeats(outputs: &[&PathBuf]) -> Result<()> {
    let mut seen = std::collections::BTreeSet::new();
    match outputs.iter().find(|output| !seen.insert(std::path::absolute(output).unwrap_or_default())) {
        Some(output) => Err(Error::new(ErrorKind::Incompatible, "is named for two outputs").in_file(output)),
        None => Ok(()),
    }
}

/// Returns the path that leads from the directory `base` to `path`, or `path` itself if it is on another drive.
pub fn get_relative_path(path: &Path, base: &Path) -> PathBuf {
    let has_same_root = path.components().next() == base.components().next();
    pathdiff::diff_paths(path, base).filter(|_| has_same_root).unwrap_or_else(|| path.into())
}

/// Joins `path` to `base`, and removes each `..` that does not follow a symbolic link.
pub fn join_normalized(base: &Path, path: &Path) -> PathBuf {
    let mut joined = base.to_owned();
    for component in path.components() {
        match component {
            Component::ParentDir if joined.file_name().is_some() && !joined.is_symlink() => {
                joined.pop();
            }
            _ => joined.push(component),
        }
    }
    joined
}
