//! Turns paths, folders, wildcards and list files into the files to merge.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use walkdir::WalkDir;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, Lines, decode_text, printable};
use crate::base::text::path_text;

/// A file, folder or wildcard pattern, and how many times its counts count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WeightedPath {
    /// At least 1.
    pub weight: u64,
    /// `-` is standard input.
    pub path: PathBuf,
}

/// One file to merge.
#[derive(Clone, Debug)]
pub struct InputFile {
    pub path: PathBuf,
    pub weight: u64,
    pub bytes: u64,
    /// For a pack, the training to take.
    pub training: Option<String>,
    /// The input that brought it in, as it was typed. The files of one workload share the allocation.
    pub workload: Arc<Path>,
}

impl FromStr for WeightedPath {
    type Err = Error;

    /// Parses `WEIGHT,PATH`.
    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text.as_bytes())
    }
}

impl WeightedPath {
    /// A path that counts once.
    pub fn once(path: PathBuf) -> Self {
        Self { weight: 1, path }
    }

    fn parse(text: &[u8]) -> Result<Self> {
        let (weight, path) = text.split_at(memchr::memchr(b',', text).unwrap_or(0));
        let weight = str::from_utf8(weight).ok().and_then(|weight| weight.trim().parse().ok());
        match (weight, path.get(1..).map(<[u8]>::trim_ascii)) {
            (Some(weight @ 1..), Some(path @ [_, ..])) => Ok(Self { weight, path: path_from(path)? }),
            _ => Err(Error::malformed(format!(
                "`{}` is not WEIGHT,FILE: the weight must be a positive integer",
                printable(text)
            ))
            .with_advice("A path that holds a comma needs a weight before it: 1,a,b.profraw")),
        }
    }
}

/// The files among `paths`, then those in each of `lists`. One that does not exist is an error.
pub fn list_sources(
    paths: &[WeightedPath],
    lists: &[PathBuf],
    warnings: &mut Vec<String>,
) -> Result<Vec<InputFile>> {
    let mut sources = Vec::new();
    paths.iter().try_for_each(|path| expand(path, &mut sources, warnings))?;
    for list in lists {
        let input = Input::open(list)?;
        for (number, line) in Lines::new(&decode_text(input.bytes()), 1) {
            let path = match line {
                line if line.contains(&0) => Err(Error::new(ErrorKind::WrongKind, "is not a list of files")),
                line if line.contains(&b',') => WeightedPath::parse(line),
                line => path_from(line).map(WeightedPath::once),
            };
            let path = path.map_err(|error| error.in_file(list).at_line(number))?;
            expand(&path, &mut sources, warnings)
                .map_err(|error| error.with_note(format!("It is listed at {}:{number}.", path_text(list))))?;
        }
    }
    Ok(sources)
}

fn expand(
    WeightedPath { weight, path }: &WeightedPath,
    sources: &mut Vec<InputFile>,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let workload = Arc::<Path>::from(&**path);
    if Input::is_standard_input(path) {
        sources.push(InputFile { path: path.clone(), weight: *weight, bytes: 0, training: None, workload });
        return Ok(());
    }
    for root in matches_of(path)? {
        let before = sources.len();
        for entry in WalkDir::new(&root).follow_links(true).sort_by_file_name() {
            let (entry, bytes) =
                match entry.and_then(|entry| entry.metadata().map(|data| (entry, data.len()))) {
                    Ok(found) => found,
                    Err(error) => match error.io_error() {
                        // A link that leads nowhere is no file of the folder.
                        Some(cause) if error.depth() > 0 && cause.kind() == std::io::ErrorKind::NotFound => {
                            continue;
                        }
                        Some(cause) => return Err(Error::io("read", error.path().unwrap_or(&root), cause)),
                        // A link back to a folder above, whose files are counted already.
                        None => continue,
                    },
                };
            // A pipe is read when it is named, but one that lies in a folder would block for ever.
            if entry.file_type().is_file() || (entry.depth() == 0 && !entry.file_type().is_dir()) {
                sources.push(InputFile {
                    path: entry.into_path(),
                    weight: *weight,
                    bytes,
                    training: None,
                    workload: workload.clone(),
                });
            }
        }
        if sources.len() == before {
            warnings.push(format!(
                "{}: this folder holds no file, so its workload wrote no counts",
                path_text(&root)
            ));
        }
    }
    Ok(())
}

/// Expands `*` and `?`, which Windows shells leave to the program.
fn matches_of(path: &Path) -> Result<Vec<PathBuf>> {
    let pattern = path.to_str().filter(|text| text.trim_start_matches(r"\\?\").contains(['*', '?']));
    let Some(pattern) = pattern.filter(|_| !path.exists()) else { return Ok(vec![path.to_owned()]) };
    let failure = |cause: String| Error::new(ErrorKind::Io, cause).in_file(path);
    let options = glob::MatchOptions { case_sensitive: !cfg!(windows), ..glob::MatchOptions::new() };
    let matches =
        glob::glob_with(&pattern.replace('[', "[[]"), options).map_err(|error| failure(error.to_string()))?;
    match matches.collect::<Result<Vec<_>, _>>() {
        Ok(matches) if matches.is_empty() => Err(failure("no file matches this pattern".to_owned())),
        Ok(matches) => Ok(matches),
        Err(error) => Err(Error::io("read", error.path(), error.error())),
    }
}

#[cfg(unix)]
fn path_from(bytes: &[u8]) -> Result<PathBuf> {
    Ok(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into())
}

#[cfg(not(unix))]
fn path_from(bytes: &[u8]) -> Result<PathBuf> {
    let advice = "Save the list as UTF-8 or UTF-16.";
    let text =
        str::from_utf8(bytes).map_err(|_| Error::malformed("the path is not Unicode").with_advice(advice))?;
    Ok(text.into())
}
