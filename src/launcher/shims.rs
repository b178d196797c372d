//! A folder of stand-ins for compilers. Each is this program under a compiler's name, and finds its task beside it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder;
use super::names::{get_family, is_relay};
use super::process::{absolute, program_name, write_file};
use super::task::{Place, Settings, Task};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::join_normalized;

const FILE: &str = "profport-shims.json";
/// Names the directory of shims, in a build that profport runs.
pub const FOLDER_VARIABLE: &str = "PROFPORT_SHIMS";
const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Shims {
    version: u32,
    /// Relative paths in the file start from its folder, so that a checkout can move.
    pub settings: Settings,
    /// The words that each stands for, by its path in the folder.
    commands: BTreeMap<String, Vec<PathBuf>>,
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Shims {
    /// Those that `folder` has already are kept, and get the new settings when these are saved.
    pub fn new(folder: &Path, settings: Settings) -> Result<Self> {
        let commands = Self::read(folder)?.map(|old| old.commands).unwrap_or_default();
        Ok(Self { version: VERSION, settings, commands, folder: folder.into() })
    }

    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE);
        let Ok(bytes) = std::fs::read(&path) else { return Ok(None) };
        let read =
            serde_json::from_slice(&crate::base::io::decode_text(&bytes)).map_err(|error| error.to_string());
        let shims = read
            .and_then(|it: Self| if it.version == VERSION { Ok(it) } else { Err("a later version".into()) });
        let advice = "Remove the folder, and make the shims again.";
        let mut shims = shims.map_err(|cause| Error::malformed(cause).in_file(&path).with_advice(advice))?;
        if let Task::Use(using) = &mut shims.settings.task {
            *using = using.respelled(|path| Ok(join_normalized(folder, path)))?;
        }
        Ok(Some(Self { folder: folder.into(), ..shims }))
    }

    /// The words that the shim at `program` stands for, and its folder. `None` if that is no shim.
    pub fn at(program: &Path) -> Result<Option<(Vec<OsString>, Self)>> {
        let (mut name, mut folders) = (program_name(program), program.ancestors().skip(1).take(2));
        while let Some(folder) = folders.next().filter(|it| !it.is_empty()) {
            if let Some(shims) = Self::read(folder)? {
                let command =
                    shims.commands.get(&name).map(|words| words.iter().map(OsString::from).collect());
                return Ok(command.map(|command| (command, shims)));
            }
            name = format!("{}/{name}", program_name(folder));
        }
        Ok(None)
    }

    /// `name` may have one folder before it. Gives the path that the shim will have.
    pub fn add(&mut self, name: &str, command: &[impl AsRef<OsStr>]) -> Result<PathBuf> {
        let path = self.path_of(name);
        if path.symlink_metadata().is_ok()
            && Self::read(&self.folder)?.is_none_or(|old| !old.commands.contains_key(name))
        {
            let error =
                Error::new(ErrorKind::Incompatible, "is not a shim of profport's, so it is not replaced");
            return Err(error.in_file(&path).with_advice("Give the shims a folder of their own."));
        }
        self.commands.insert(name.into(), command.iter().map(|word| word.as_ref().into()).collect());
        Ok(path)
    }

    fn path_of(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}{}", std::env::consts::EXE_SUFFIX))
    }

    /// Writes the settings, and makes each shim this very program.
    pub fn save(&self) -> Result<()> {
        folder::create(&self.folder)?;
        let text = serde_json::to_vec_pretty(self)
            .map_err(|error| Error::malformed(error.to_string()).in_file(&self.folder))?;
        if std::fs::read(self.folder.join(FILE)).ok().as_ref() != Some(&text) {
            write_file(&self.folder.join(FILE), &text)?;
        }
        let mut program =
            std::env::current_exe().map_err(|error| Error::io("find", "profport".as_ref(), &error))?;
        // A hard link shares its permissions, and a user's checkout must not affect the installed program.
        let mut may_link = matches!(self.settings.place, Place::BehindRelay(_));
        for path in self.commands.keys().map(|name| self.path_of(name)) {
            install_shim(&program, &path, may_link).map_err(|error| Error::io("create", &path, &error))?;
            (program, may_link) = (path, true);
        }
        Ok(())
    }
}

/// Hard links need no privilege on Windows, and no tool resolves them to profport's own name.
fn install_shim(program: &Path, shim: &Path, may_link: bool) -> std::io::Result<()> {
    let get_stamp =
        |path: &Path| path.metadata().and_then(|it| Ok((it.len(), it.modified()?, it.permissions())));
    let (expected, directory) = (get_stamp(program)?, shim.with_file_name(""));
    let is_current = || get_stamp(shim).is_ok_and(|actual| actual == expected);
    if is_current() {
        return Ok(());
    }
    std::fs::create_dir_all(&directory)?;
    let temporary_directory = tempfile::TempDir::with_prefix_in(".profport-", directory)?;
    let temporary = temporary_directory.path().join("shim");
    if !may_link || std::fs::hard_link(program, &temporary).is_err() {
        std::fs::copy(program, &temporary)?;
        std::fs::set_times(&temporary, std::fs::FileTimes::new().set_modified(expected.1))?;
    }
    // Another call may have been quicker, and Windows does not replace a program that is running.
    std::fs::rename(&temporary, shim).or_else(|error| if is_current() { Ok(()) } else { Err(error) })
}

fn holds_shims(folder: &Path) -> bool {
    folder.ancestors().take(2).any(|it| it.join(FILE).exists())
}

/// Returns the directories of `PATH`, without those of the shims of the enclosing build.
pub fn list_user_path() -> Vec<PathBuf> {
    let (path, shims) = (std::env::var_os("PATH").unwrap_or_default(), std::env::var_os(FOLDER_VARIABLE));
    std::env::split_paths(&path)
        .filter(|it| shims.as_ref().is_none_or(|shims| !it.starts_with(shims)))
        .collect()
}

/// Returns where to look for a real compiler. The user's own shims come last, as other programs may be beside them.
pub fn search_path() -> Vec<PathBuf> {
    let mut directories = list_user_path();
    directories.sort_by_cached_key(|directory| holds_shims(directory));
    directories
}

/// Switches off a ccache that a build calls by its full path, and so before a shim.
pub const NO_OUTER_CACHE: (&str, &str) = ("CCACHE_DISABLE", "profport");

/// Gives this process, and the compilers that it runs, the setting that they would have without shims.
pub fn leave_shims() {
    if std::env::var_os(NO_OUTER_CACHE.0).is_some_and(|value| value == NO_OUTER_CACHE.1) {
        // SAFETY: a call starts with this, before it has any other thread.
        unsafe { std::env::remove_var(NO_OUTER_CACHE.0) };
    }
    let all = std::env::var_os("PATH").unwrap_or_default();
    if let Ok(path) = std::env::join_paths(search_path())
        && std::env::split_paths(&all).any(|folder| holds_shims(&folder))
    {
        // SAFETY: a call starts with this, before it has any other thread.
        unsafe { std::env::set_var("PATH", path) };
    }
}

/// `words`, with each shim that is named by its path replaced by what it stands for.
pub fn without_shims(words: &[OsString]) -> Result<Vec<OsString>> {
    let real = |word: &OsString| {
        let is_program = get_family(word).is_some() || is_relay(word);
        let is_path = is_program && Path::new(word).components().count() > 1;
        let shim = if is_path { Shims::at(&absolute(word.as_ref())?)? } else { None };
        Ok(shim.map_or_else(|| vec![word.clone()], |(command, _)| command))
    };
    Ok(words.iter().map(real).collect::<Result<Vec<_>>>()?.concat())
}
