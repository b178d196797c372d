//! One compile or link, and its stored form. `Step` and `BuildRecord` are version 1 of the manifest format.
//!
//! A file is the signature, the 32-bit version, and the value as a sealed block.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::contents::CodeFile;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, get_relative_path, has_extension, join_normalized, write_atomically};
use crate::pack::{Receipt, seal, unseal};
use crate::symbol::digest;

const SIGNATURE: &[u8] = b"\x89profport manifest\r\n";
const VERSION: u32 = 1;
const EXTENSION: &str = "profstep";

/// Identifies one run of `train`, `use` or `capture`. A later run has a greater id.
pub type RunId = u64;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// It got the profile or the instrumentation, or was captured.
    Profiled,
    Unoptimized,
    /// It needs no profile, and shows that the build reaches profport: a configure test, assembly or `cargo check`.
    PassedThrough,
    /// It only combined other files.
    Linked,
    /// The compiler of this name, which profport does not support, ran without PGO.
    Unsupported(String),
    /// The file appeared during a run in which no shim compiled anything.
    #[default]
    Bypassed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The run that it belongs to, after the runs that enclose that one.
    pub runs: Vec<RunId>,
    pub outcome: Outcome,
    /// Its output is for the build's own use, and so is no artifact: a test, a build script or a linked object.
    pub is_internal: bool,
    pub is_link: bool,
    /// Its outputs were gone when its run ended, as after a build in a temporary directory.
    pub is_temporary: bool,
    pub is_instrumented: bool,
    /// With the copies that the build made of them.
    pub outputs: Vec<CodeFile>,
    pub inputs: Vec<CodeFile>,
    pub receipts: Vec<Receipt>,
    /// For `capture`: the name of the directory that holds its units.
    pub units_name: Option<String>,
    /// The file that it was loaded from.
    #[serde(skip)]
    pub record_path: PathBuf,
}

impl Step {
    pub fn get_latest_run(&self) -> RunId {
        self.runs.last().copied().unwrap_or_default()
    }

    pub fn has_existing_output(&self) -> bool {
        self.outputs.iter().any(|output| output.path.exists())
    }

    /// Stores it in the manifest in `directory`. Steps without outputs share one file for each run and outcome.
    pub fn save(&mut self, directory: &Path) -> Result<()> {
        let directory = directory.canonicalize().map_err(|error| Error::io("read", directory, &error))?;
        let mut stored = self.clone();
        stored.map_paths(|path| get_relative_path(path, &directory));
        if self.record_path.is_empty() {
            let name = digest((&stored.runs, &stored.outputs, format!("{:?}", stored.outcome), self.is_link));
            self.record_path = directory.join(format!("{name:016x}.{EXTENSION}"));
        }
        write_record(&self.record_path, &stored)
    }

    pub(super) fn load(path: &Path) -> Result<Self> {
        let mut step: Self = read_record(path)?;
        step.receipts.iter().try_for_each(Receipt::validate).map_err(|error| error.in_file(path))?;
        step.map_paths(|relative| join_normalized(path.parent().unwrap_or(path), relative));
        Ok(Self { record_path: path.into(), ..step })
    }

    pub(super) fn delete_record(&self) -> Result<()> {
        std::fs::remove_file(&self.record_path)
            .map_err(|error| Error::io("remove", &self.record_path, &error))
    }

    fn map_paths(&mut self, convert: impl Fn(&Path) -> PathBuf) {
        self.outputs.iter_mut().chain(&mut self.inputs).for_each(|file| file.path = convert(&file.path));
    }
}

pub(super) fn list_files(directory: &Path) -> Result<Vec<PathBuf>> {
    let entries = directory.read_dir().map_err(|error| Error::io("read", directory, &error))?;
    let mut paths = Vec::from_iter(entries.flatten().map(|entry| entry.path()));
    paths.retain(|path| has_extension(path, &[EXTENSION]));
    paths.sort();
    Ok(paths)
}

pub(super) fn write_record(path: &Path, value: &impl Serialize) -> Result<()> {
    let bytes = [SIGNATURE, &VERSION.to_le_bytes(), &seal(value)?].concat();
    write_atomically(path, |file| file.write_all(&bytes))
}

pub(super) fn read_record<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let file = Input::open(path)?;
    let header = file.bytes().strip_prefix(SIGNATURE).and_then(<[u8]>::split_first_chunk);
    let value = match header.map(|(version, block)| (u32::from_le_bytes(*version), block)) {
        Some((VERSION, block)) => unseal(block),
        Some((version, _)) => Err(Error::new(
            ErrorKind::Unsupported,
            format!("has manifest format version {version}, and this profport reads version {VERSION}"),
        )),
        None => Err(Error::malformed("is damaged: the manifest signature is missing")),
    };
    value.map_err(|error| error.in_file(path).with_advice("Remove its directory, and make a clean build."))
}
