//! What "this profport and this compiler" means to every cache, and the answers that are kept under it.

use std::ffi::OsString;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use etcetera::{BaseStrategy, choose_base_strategy};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::process::{program_name, write_file};
use super::scratch::own_folder;
use crate::base::error::Result;
use crate::base::io::Input;
use crate::symbol::digest;

/// This much is all of a script, and holds the build id of a program.
const STAMPED_BYTES: usize = 16 << 20;

/// Changes with a program's contents, and not with its place or date.
pub fn stamp(program: &Path) -> Option<u64> {
    let file = Input::open(&which::which(program).ok()?).ok()?;
    let bytes = file.bytes();
    Some(xxh3_64_with_seed(&bytes[..bytes.len().min(STAMPED_BYTES)], bytes.len() as u64))
}

pub fn own_stamp() -> u64 {
    static STAMP: LazyLock<u64> = LazyLock::new(|| {
        digest((env!("CARGO_PKG_VERSION"), std::env::current_exe().ok().and_then(|it| stamp(&it))))
    });
    *STAMP
}

/// Of this profport with the compiler that `words` run, which `says` this of itself.
pub fn identity(words: &[OsString], says: impl Hash) -> u64 {
    let words = words.iter().map(|word| stamp(word.as_ref()).map(|it| (program_name(word), it)).ok_or(word));
    digest((own_stamp(), Vec::from_iter(words), says))
}

/// A folder of this user's for what can be made again, if there is any.
pub fn cache_folder() -> Option<PathBuf> {
    #[cfg(unix)]
    let name = format!("profport-cache-{}", rustix::process::geteuid().as_raw());
    #[cfg(windows)]
    let name = "profport-cache";
    let usual = choose_base_strategy()
        .ok()
        .map(|it| it.cache_dir())
        .filter(|it| std::fs::create_dir_all(it).is_ok())
        .map(|it| it.join("profport"));
    let temporary = Some(std::env::temp_dir().join(name)).filter(|it| it.is_absolute());
    usual.into_iter().chain(temporary).find(|it| own_folder(it).is_ok() && tempfile::tempfile_in(it).is_ok())
}

/// What `ask` gave when it was first called for `key`. It is kept in `folder`, or else among the user's caches.
pub fn remembered<T: Serialize + DeserializeOwned>(
    folder: Option<&Path>,
    key: u64,
    ask: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let Some(folder) = folder.map(Path::to_owned).or_else(cache_folder) else { return ask() };
    let file = folder.join(format!("profport-{key:016x}.json"));
    if let Some(known) = std::fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
        return Ok(known);
    }
    let answer = ask()?;
    // An answer that cannot be kept is asked for again.
    let _ = write_file(&file, &serde_json::to_vec(&answer).unwrap_or_default());
    Ok(answer)
}
