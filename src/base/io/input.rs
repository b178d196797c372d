//! A file's bytes, mapped where that pays.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use memmap2::Mmap;

use super::FileKind;
use crate::base::error::{Error, ErrorKind, Result};

/// Below this, reading is as quick as mapping.
const SMALLEST_MAPPED_FILE: u64 = 1 << 16;

/// An open file that parsers borrow from.
#[derive(Debug)]
pub struct Input {
    path: PathBuf,
    contents: Contents,
}

#[derive(Debug)]
enum Contents {
    Mapped(Mmap),
    Read(Vec<u8>),
}

impl Input {
    /// Whether `path` is `-`, which `open` takes for standard input.
    pub fn is_standard_input(path: &Path) -> bool {
        path.as_os_str() == "-"
    }

    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            let advice = "The profile comes before the targets. `profport merge` makes one from a directory of raw \
            profiles.";
            let error = Error::new(ErrorKind::WrongKind, "is a directory, but a file is expected");
            return Err(error.in_file(path).with_advice(advice));
        }
        let contents = Contents::open(path).map_err(|error| Error::io("read", path, &error))?;
        Ok(Self { path: path.to_owned(), contents })
    }

    /// Bytes that are already in memory, with the path to name in errors.
    #[cfg(any(test, fuzzing))]
    pub fn from_bytes(path: impl Into<PathBuf>, bytes: Vec<u8>) -> Self {
        Self { path: path.into(), contents: Contents::Read(bytes) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.contents {
            Contents::Mapped(map) => map,
            Contents::Read(bytes) => bytes,
        }
    }

    pub fn kind(&self) -> FileKind {
        FileKind::of(self.bytes(), &self.path)
    }
}

impl Contents {
    fn open(path: &Path) -> std::io::Result<Self> {
        if Input::is_standard_input(path) {
            return Self::read(std::io::stdin().lock());
        }
        let file = File::open(path)?;
        if file.metadata()?.len() >= SMALLEST_MAPPED_FILE {
            // SAFETY: the map is read-only, and our own writes replace files rather than change them.
            // Like LLVM's tools, we rely on no other process truncating an input while it is read.
            if let Ok(map) = unsafe { Mmap::map(&file) } {
                return Ok(Self::Mapped(map));
            }
        }
        Self::read(file)
    }

    fn read(mut stream: impl Read) -> std::io::Result<Self> {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes)?;
        Ok(Self::Read(bytes))
    }
}
