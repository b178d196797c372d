//! Tells whether a stored unit is up to date: by contents, since checkouts and copies change timestamps.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use foldhash::HashMap;

use super::format::fingerprint_in;
use crate::base::io::Input;
use crate::base::io::limits::DECOMPRESSED_BYTES;

type Digest = [u8; 16];

/// What a unit was compiled from.
#[derive(Debug)]
pub struct Fingerprint {
    /// The source file first, then the project's other files, then the system's.
    inputs: Vec<PathBuf>,
    /// Of the compiler, its options and the inputs. `None` if the unit can never be taken for current.
    digest: Option<Digest>,
    /// Of each of the project's files. Format version 1 has none.
    own_digests: Vec<Option<Digest>>,
}

/// The digests of files, each read once however many units include it.
#[derive(Debug)]
pub struct Digests {
    known: Mutex<HashMap<PathBuf, Option<Digest>>>,
    started: SystemTime,
}

impl Default for Digests {
    fn default() -> Self {
        Self { known: Mutex::default(), started: SystemTime::now() }
    }
}

impl Digests {
    /// `None` for a file that is gone, or newer than this run: the compiler may have seen other contents.
    fn of_file(&self, path: &Path) -> Option<Digest> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&digest) = known().get(path) {
            return digest;
        }
        let is_settled = |file: std::fs::Metadata| {
            file.is_file() && file.modified().is_ok_and(|at| at <= self.started || at > SystemTime::now())
        };
        let contents = path.metadata().is_ok_and(is_settled).then(|| std::fs::read(path).ok()).flatten();
        let digest = contents.map(|contents| md5::compute(contents).0);
        known().insert(path.to_owned(), digest);
        digest
    }

    fn of_all(&self, recipe: &str, inputs: &[PathBuf]) -> Option<Digest> {
        let mut all = md5::Context::new();
        all.consume(recipe);
        for input in inputs {
            all.consume(self.of_file(input)?);
        }
        Some(all.finalize().0)
    }
}

impl Fingerprint {
    /// `recipe` is everything besides these files that decides the outcome, if that is known.
    pub fn new(recipe: Option<&str>, own: Vec<PathBuf>, system: Vec<PathBuf>, digests: &Digests) -> Self {
        let own_digests = own.iter().map(|path| digests.of_file(path)).collect();
        let inputs = [own, system].concat();
        Self { digest: recipe.and_then(|recipe| digests.of_all(recipe, &inputs)), inputs, own_digests }
    }

    pub fn is_current(&self, recipe: &str, digests: &Digests) -> bool {
        self.digest.is_some() && self.digest == digests.of_all(recipe, &self.inputs)
    }

    /// The project's files that are at hand, and have other contents now.
    pub fn changed_files<'a>(&'a self, digests: &'a Digests) -> impl Iterator<Item = &'a PathBuf> {
        let has_changed = |path, then| digests.of_file(path).zip(then).is_some_and(|(now, then)| now != then);
        let own = self.inputs.iter().zip(&self.own_digests);
        own.filter(move |&(path, &then)| has_changed(path, then)).map(|(path, _)| path)
    }

    pub fn source(&self) -> Option<&Path> {
        self.inputs.first().map(PathBuf::as_path)
    }

    /// Empty if it cannot be stored, which only means that the unit is captured again next time.
    pub fn to_bytes(&self) -> Vec<u8> {
        let plain = postcard::to_vec(&(&self.inputs, self.digest, &self.own_digests)).unwrap_or_default();
        read_all(ZlibEncoder::new(&plain[..], Compression::default())).unwrap_or_default()
    }

    /// What a unit was stored with, if it is there and has one.
    pub fn of_unit(path: &Path) -> Option<Self> {
        Self::from_bytes(fingerprint_in(Input::open(path).ok()?.bytes())?)
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let plain = read_all(ZlibDecoder::new(bytes))?;
        let ((inputs, digest), rest) = postcard::take_from_bytes(&plain).ok()?;
        Some(Self { inputs, digest, own_digests: postcard::from_bytes(rest).unwrap_or_default() })
    }
}

fn read_all(stream: impl std::io::Read) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut stream.take(DECOMPRESSED_BYTES.most), &mut bytes).ok().map(|_| bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_other_contents_or_options_make_a_unit_stale() {
        let folder = tempfile::tempdir().unwrap();
        let header = folder.path().join("a.h");
        std::fs::write(&header, "one").unwrap();
        let stored =
            Fingerprint::new(Some("-O2"), vec![header.clone()], Vec::new(), &Digests::default()).to_bytes();
        let is_current = |recipe, contents| {
            std::fs::write(&header, contents).unwrap();
            Fingerprint::from_bytes(&stored).unwrap().is_current(recipe, &Digests::default())
        };
        assert_eq!(
            [is_current("-O2", "one"), is_current("-O3", "one"), is_current("-O2", "two")],
            [true, false, false]
        );
    }
}
