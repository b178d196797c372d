//! What one compile took from a pack. `Receipt` and its parts are version 2 of the format, and are frozen.
//!
//! A file is the signature, the 32-bit version, and the receipt as a sealed block.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::block::{damaged, seal, unseal};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Cursor, Input, write_atomically};
use crate::binary::code_digest;
use crate::ir::capture::unit_path;
use crate::symbol::PgoName;

pub(super) const SIGNATURE: &[u8] = b"\x89profport receipt\r\n";
const VERSION: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// The checksum of the pack.
    pub pack: [u8; 16],
    /// Without optimisation no pass reads counts. Such a receipt has only its source and its outputs.
    pub is_unoptimised: bool,
    /// As `target_name` spells it.
    pub target: String,
    /// The names, without folders, of the files that its functions are defined in.
    pub files: Vec<Vec<u8>>,
    pub functions: Vec<Compiled>,
    /// The functions that it uses and does not define, each with how often its counts say that it calls them.
    pub undefined: Vec<(Vec<u8>, u64)>,
    /// Whether code of a standard library got counts.
    pub has_library_counts: bool,
    pub carried: Vec<Carried>,
    pub outputs: Vec<Vouched>,
    /// Version 1 has the unit's graphs, in this version of the capture format, in place of what follows from them.
    #[serde(skip)]
    pub(super) graphs: Option<(u32, Vec<Vec<u8>>)>,
}

/// A function of the unit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Compiled {
    pub name: Vec<u8>,
    pub cfg_hash: u64,
    pub counters: u32,
    pub blocks: u32,
    pub has_record: bool,
    /// It has counts, and the compiler did not take them.
    pub is_refused: bool,
    /// Whether any training has it.
    pub is_trained: bool,
    /// Whether none has, though code of the unit that ran can lead to it.
    pub is_new: bool,
    /// The place in the pack of the training that gave its counts.
    pub training: u32,
    /// Its expected weight: measured, inferred and estimated.
    pub weights: [u64; 3],
}

/// A trained record whose counts fit the unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Carried {
    /// The place of its training in the pack.
    pub training: u32,
    pub name_hash: u64,
    pub cfg_hash: u64,
    /// How much of its weight, in millionths.
    pub share: u32,
    /// The place of its own function. `None` if it was only inlined into others.
    pub function: Option<u32>,
}

impl Carried {
    pub const WHOLE: u32 = 1_000_000;
}

/// A file that holds the unit's code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Vouched {
    /// From the real folder of the receipt, so that a build tree can be moved.
    pub path: String,
    digest: u64,
    /// Version 1 has a digest of all the bytes, and not of the code alone.
    is_of_bytes: bool,
}

impl Vouched {
    /// Whether the file at `path` still has the same code. `None` if there is no such file.
    pub fn is_intact(&self, path: &Path) -> Option<bool> {
        Some(digest_of(path, if self.is_of_bytes { xxh3_64 } else { code_digest })? == self.digest)
    }
}

#[derive(Deserialize)]
struct ReceiptV1 {
    pack: [u8; 16],
    /// The name, CFG hash and counters of each, whether it has a record, and whether that was refused.
    functions: Vec<(Vec<u8>, u64, u32, bool, bool)>,
    carried: Vec<(u64, u64, u32, Option<u32>)>,
    graphs: (u32, Vec<Vec<u8>>),
    objects: Vec<(String, u64)>,
}

impl From<ReceiptV1> for Receipt {
    fn from(old: ReceiptV1) -> Self {
        let compiled = |(name, cfg_hash, counters, has_record, is_refused)| Compiled {
            name,
            cfg_hash,
            counters,
            has_record,
            is_refused,
            ..Compiled::default()
        };
        let carried = |(name_hash, cfg_hash, share, function)| Carried {
            training: 0,
            name_hash,
            cfg_hash,
            share,
            function,
        };
        Self {
            pack: old.pack,
            functions: old.functions.into_iter().map(compiled).collect(),
            carried: old.carried.into_iter().map(carried).collect(),
            outputs: old
                .objects
                .into_iter()
                .map(|(path, digest)| Vouched { path, digest, is_of_bytes: true })
                .collect(),
            graphs: Some(old.graphs),
            ..Self::default()
        }
    }
}

impl Receipt {
    pub const EXTENSION: &str = "profreceipt";

    /// For a unit that was compiled without optimisation, and so without the pack of this checksum.
    pub fn unoptimised(pack_checksum: u128, source_name: &str) -> Self {
        let files = Vec::from_iter(source_name.rsplit(['/', '\\']).next().map(Into::into));
        Self { pack: pack_checksum.to_le_bytes(), is_unoptimised: true, files, ..Self::default() }
    }

    /// `has_counts` says whether the compiler gave the function with this symbol an entry count.
    pub fn confirm(&mut self, has_counts: impl Fn(&[u8]) -> bool) {
        for function in &mut self.functions {
            function.is_refused &= !has_counts(PgoName::split(&function.name).symbol);
        }
    }

    /// Ties it to the code that `file` holds now. `folder` is where it will be written. If there is no such file, as for
    /// a pipe, nothing will show that its code ships.
    pub fn vouch_for(&mut self, file: &Path, folder: &Path) {
        let vouched = || {
            let digest = digest_of(file, code_digest)?;
            std::fs::create_dir_all(folder).ok()?;
            // The system follows `..` from where a link leads, so only real paths can be compared.
            let path = pathdiff::diff_paths(file.canonicalize().ok()?, folder.canonicalize().ok()?)?;
            // Every host reads a relative path with `/`, so a build can be checked on another.
            let separator = if path.is_relative() { "/" } else { std::path::MAIN_SEPARATOR_STR };
            Some(Vouched {
                path: path.to_str()?.replace(std::path::MAIN_SEPARATOR, separator),
                digest,
                is_of_bytes: false,
            })
        };
        self.outputs.extend(vouched());
    }

    /// `key` identifies the unit, as the path of its object does.
    pub fn path(folder: &Path, key: &str) -> PathBuf {
        unit_path(folder, key).with_extension(Self::EXTENSION)
    }

    pub fn write(&self, folder: &Path, key: &str) -> Result<()> {
        let block = seal(self)?;
        std::fs::create_dir_all(folder).map_err(|error| Error::io("create", folder, &error))?;
        write_atomically(&Self::path(folder, key), |out| {
            out.write_all(&[SIGNATURE, &VERSION.to_le_bytes(), &block].concat())
        })
    }

    pub fn read(input: &Input) -> Result<Self> {
        let advice = "Remove the folder of receipts, and build again from clean.";
        Self::parse(input.bytes()).map_err(|error| error.in_file(input.path()).with_advice(advice))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let rest =
            bytes.strip_prefix(SIGNATURE).ok_or_else(|| damaged("it does not start as a receipt does"))?;
        let mut cursor = Cursor::new(rest, false);
        let receipt: Self = match cursor.u32("the version")? {
            1 => unseal::<ReceiptV1>(cursor.rest())?.into(),
            VERSION => unseal(cursor.rest())?,
            version => {
                let cause = format!(
                    "is a receipt of format version {version}, and this profport reads up to {VERSION}"
                );
                return Err(Error::new(ErrorKind::Unsupported, cause));
            }
        };
        receipt.validate().map(|()| receipt)
    }

    /// Checks the indices that readers trust.
    pub fn validate(&self) -> Result<()> {
        match self.carried.iter().filter_map(|it| it.function).any(|it| it as usize >= self.functions.len()) {
            true => Err(damaged("a record is said to be of a function that it does not list")),
            false => Ok(()),
        }
    }
}

fn digest_of(path: &Path, digest: fn(&[u8]) -> u64) -> Option<u64> {
    Some(digest(Input::open(path.is_file().then_some(path)?).ok()?.bytes()))
}
