//! Identifies a file by its machine code, which stripping, signing and renaming leave unchanged.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::io::{FileKind, Input};
use crate::binary::{digest_member, visit_members};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// An executable or a shared library.
    Image,
    Archive,
    /// Machine code or LLVM bitcode.
    Object,
    /// Assembly, crate metadata, WebAssembly or data.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Contents {
    pub kind: Kind,
    /// One for each archive member or architecture, or else one for the file.
    pub digests: Vec<u64>,
}

impl Contents {
    /// Returns `None` unless `path` is a readable regular file.
    pub fn read(path: &Path) -> Option<Self> {
        open_file(path).map(|file| Self::of(&file))
    }

    pub fn of(file: &Input) -> Self {
        let mut kind = if is_code(file) { Kind::Object } else { Kind::Other };
        let mut digests = Vec::new();
        visit_members(file, |name, bytes| {
            let (digest, is_image) = digest_member(bytes);
            digests.push(digest);
            match name {
                Some(_) => kind = Kind::Archive,
                None if is_image => kind = Kind::Image,
                None => {}
            }
        });
        Self { kind, digests }
    }
}

/// Returns `None` for a device or a pipe, where a read could block.
pub fn open_file(path: &Path) -> Option<Input> {
    Input::open(path.is_file().then_some(path)?).ok()
}

pub fn is_code(file: &Input) -> bool {
    matches!(file.kind(), FileKind::Binary | FileKind::Bitcode)
}

/// A file with the contents that it had when a step read or wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CodeFile {
    /// Canonical in memory, and relative to the manifest when stored.
    #[serde(with = "path_bytes")]
    pub path: PathBuf,
    pub contents: Contents,
}

impl CodeFile {
    pub fn read(path: &Path) -> Option<Self> {
        Some(Self { contents: Contents::read(path)?, path: path.canonicalize().ok()? })
    }

    pub fn is_unchanged(&self) -> bool {
        Contents::read(&self.path).as_ref() == Some(&self.contents)
    }
}

/// serde rejects a path that is not UTF-8. Every host reads `/`, so a build can be checked on another.
mod path_bytes {
    use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

    use bstr::{ByteSlice, ByteVec};
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        let separator = if path.is_relative() { "/" } else { MAIN_SEPARATOR_STR };
        serializer.serialize_bytes(&Vec::from_path_lossy(path).replace(MAIN_SEPARATOR_STR, separator))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        Vec::<u8>::deserialize(deserializer).map(ByteVec::into_path_buf_lossy)
    }
}
