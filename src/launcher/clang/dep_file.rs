//! Names the pack among what a compilation read, so that a new pack compiles it again.
//!
//! The compiler is not told of it: it would list it before the source, and could record its path in the object.

use std::path::PathBuf;

use bstr::ByteSlice;

use super::job::Job;
use crate::base::error::Result;
use crate::base::io::Input;
use crate::launcher::process::write_file;

pub fn add(jobs: &[Job], files: &[&PathBuf]) -> Result<()> {
    let files = || files.iter().map(|file| file.as_os_str().as_encoded_bytes());
    if jobs.iter().any(|job| job.has(&["--show-includes"])) {
        let lines = files().flat_map(|file| [b"Note: including file: ", file, b"\n"].concat());
        write_file("-".as_ref(), &Vec::from_iter(lines))?;
    }
    let mut lists = Vec::from_iter(
        jobs.iter().filter_map(|job| Some(job.full(job.values(&["-dependency-file *"]).last()?))),
    );
    lists.dedup();
    lists.into_iter().filter(|list| list.is_file() && !list.starts_with("/dev")).try_for_each(|list| {
        let text = with_prerequisites(Input::open(&list)?.bytes(), files());
        write_file(&list, &text)
    })
}

/// Each also gets an empty rule, so that make goes on if the file has gone.
fn with_prerequisites<'a>(text: &[u8], files: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let escaped =
        Vec::from_iter(files.map(|file| file.replace("$", "$$").replace("#", "\\#").replace(" ", "\\ ")));
    let ends = text.find_iter("\n").map(|at| at - usize::from(text[..at].ends_with(b"\r")));
    let (rule, rest) =
        text.split_at(ends.into_iter().find(|&at| !text[..at].ends_with(b"\\")).unwrap_or(text.len()));
    let added = escaped.iter().flat_map(|file| [b" ", &file[..]].concat());
    let rules = escaped.iter().flat_map(|file| [&file[..], b":\n"].concat());
    rule.iter().copied().chain(added).chain(rest.iter().copied()).chain(rules).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pack_ends_the_first_rule() {
        let text =
            with_prerequisites(b"a.o: a.c \\\r\n a.h\r\na.h:\r\n", [&b"my #1$.profpack"[..]].into_iter());
        assert_eq!(
            text.as_bstr(),
            "a.o: a.c \\\r\n a.h my\\ \\#1$$.profpack\r\na.h:\r\nmy\\ \\#1$$.profpack:\n"
        );
    }
}
