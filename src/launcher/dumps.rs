//! Has LLVM print modules beside a pass, and collects them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use memchr::memmem;
use rayon::prelude::*;

use super::folder::files_in;
use super::process::{failure, joined};
use crate::base::error::Result;
use crate::base::io::Input;

/// The pass that places counters answers to the first name up to LLVM 19, and to the second later.
pub const AFTER_INSTRUMENTING: &str = "-print-after=pgo-instr-gen,ctx-instr-gen";
pub const BEFORE_READING: &str = "-print-before=pgo-instr-use";
pub const AFTER_READING: &str = "-print-after=pgo-instr-use";
/// The subfolder of a scratch folder that holds them.
pub const FOLDER: &str = "dumps";

/// The options of LLVM that print each module at these `points`: into `folder`, or else among the messages.
pub fn printing(points: &[&str], folder: Option<PathBuf>) -> Vec<OsString> {
    points.iter().map(OsString::from).chain(folder.map(|it| joined("-ir-dump-directory=", it))).collect()
}

/// The modules in `scratch` that were printed `before` or `after` a pass.
pub fn files(scratch: &Path, when: &str) -> Vec<PathBuf> {
    let mut files = files_in(&scratch.join(FOLDER)).unwrap_or_default();
    files.retain(|path| path.to_string_lossy().ends_with(&format!("-{when}.ll")));
    files
}

/// Whether a dump of the state before some pass has begun. `messages` is the latest of standard error.
pub fn has_later_dump(scratch: &Path, messages: &[u8]) -> bool {
    !files(scratch, "before").is_empty()
        || banners(messages).any(|at| messages[at..].starts_with(b"*** IR Dump Before"))
}

/// What `read` makes of each module that was printed, into `scratch` or among `messages`. There is at least one.
pub fn each<T: Send>(
    scratch: &Path,
    messages: &[u8],
    read: impl Fn(&[u8]) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let read = |dump: &[u8]| read(dump).map_err(|error| error.within("the compiler's dump"));
    let modules: Vec<T> = match &files(scratch, "after")[..] {
        [] => printed(messages).map(read).collect::<Result<_>>()?,
        // A compiler call should not start a thread for each core.
        [only] => vec![read(Input::open(only)?.bytes())?],
        files => files.par_iter().map(|path| read(Input::open(path)?.bytes())).collect::<Result<_>>()?,
    };
    if modules.is_empty() {
        return Err(failure("the compiler succeeded, but printed no IR", messages)
            .with_advice("profport needs clang or rustc with LLVM 14 or later, and their own optimiser."));
    }
    Ok(modules)
}

/// A banner counts only at the start of a line, where no string of the program can stand.
fn banners(messages: &[u8]) -> impl Iterator<Item = usize> {
    memmem::find_iter(messages, b"*** IR Dump ").filter(|&at| {
        let before = messages[..at].trim_suffix(b"; ");
        before.last().is_none_or(|&byte| byte == b'\n')
    })
}

fn printed(messages: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = banners(messages).skip(1).chain([messages.len()]);
    let dumps = banners(messages).zip(ends).map(|(start, end)| &messages[start..end]);
    dumps.filter(|dump| dump.starts_with(b"*** IR Dump After"))
}
