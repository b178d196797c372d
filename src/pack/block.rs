//! Stored values, compressed and checksummed.

use std::io::{Read, Write};

use lzma_rust2::{Lzma2Options, Lzma2Reader, Lzma2Writer};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use crate::base::error::{Error, Result};
use crate::base::io::limits::{self, Limit};

/// Part of the format. It is about the size of a chunk, since each reader allocates this much.
const DICTIONARY_BYTES: u32 = 1 << 17;
/// A small block must not be able to claim the memory that a very large one may.
const MAX_EXPANSION: u64 = 1 << 10;
const ALWAYS_EXPANDED: u64 = 1 << 25;

/// A 64-bit XXH3 of the rest, then the value in postcard encoding as a raw LZMA2 stream. That encoder uses no
/// instruction of a particular processor, so the bytes are the same on every host.
pub fn seal(value: &impl Serialize) -> Result<Vec<u8>> {
    seal_plain(&postcard::to_vec(value).map_err(|error| Error::malformed(error.to_string()))?)
}

pub fn seal_plain(plain: &[u8]) -> Result<Vec<u8>> {
    let mut options = Lzma2Options::with_preset(6);
    (options.lzma_options.dict_size, options.lzma_options.pb) = (DICTIONARY_BYTES, 0);
    let mut stream = Lzma2Writer::new(Vec::new(), options);
    let packed = stream.write_all(plain).and_then(|()| stream.finish());
    let packed = packed.map_err(|error| Error::malformed(error.to_string()))?;
    limit_for(&packed).check(plain.len() as u64)?;
    Ok([&xxh3_64(&packed).to_le_bytes(), &packed[..]].concat())
}

pub fn unseal<T: DeserializeOwned>(block: &[u8]) -> Result<T> {
    postcard::from_bytes(&unseal_plain(block)?).map_err(damaged)
}

pub fn unseal_plain(block: &[u8]) -> Result<Vec<u8>> {
    let packed =
        block.split_first_chunk().filter(|(sum, packed)| u64::from_le_bytes(**sum) == xxh3_64(packed));
    let (_, packed) = packed.ok_or_else(|| damaged("its checksum does not match"))?;
    let (mut plain, limit) = (Vec::new(), limit_for(packed));
    Lzma2Reader::new(packed, DICTIONARY_BYTES, None)
        .take(limit.most + 1)
        .read_to_end(&mut plain)
        .map_err(damaged)?;
    limit.check(plain.len() as u64).map(|_| plain)
}

fn limit_for(packed: &[u8]) -> Limit {
    let most = (packed.len() as u64 * MAX_EXPANSION).clamp(ALWAYS_EXPANDED, limits::UNIT_BYTES.most);
    Limit { most, ..limits::UNIT_BYTES }
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::malformed(format!("is damaged: {cause}"))
}
