//! The stored types of a pack. Frozen: postcard writes no names, so the order of fields is the format.
//!
//! A pack is the signature, the 32-bit version, the 32-bit length of the head, a 128-bit XXH3 of the head and indexes,
//! the head, each training's index, and then each block that the head lists. Integers are little-endian.

use serde::{Deserialize, Serialize};

use crate::profile::ValueSites;

pub const VERSION: u32 = 4;
/// An entry of an index has 64 bits: the high ones of a key, and then this many for the number of a function.
pub const NUMBER_BITS: u32 = 24;

#[derive(Debug, Serialize, Deserialize)]
pub struct Head {
    /// The capture format version of the graphs.
    pub unit_version: u32,
    /// In the order of their names.
    pub trainings: Vec<TrainingHead>,
    /// No two are equal, so trainings share those with the graphs that they have in common.
    pub blocks: Vec<BlockHead>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TrainingHead {
    pub name: String,
    pub target: String,
    /// What its counts are multiplied by, to be comparable with those of the other trainings.
    pub factor: u64,
    /// An indexed profile without records, which has the version, flags and summary of the whole.
    pub outline: Vec<u8>,
    /// A JSON list of what the trained build was compiled with.
    pub origins: Vec<u8>,
    pub index_entries: u32,
    /// Functions are numbered through all of them.
    pub chunks: Vec<ChunkHead>,
    /// The block with an indexed profile of all that the chunks do not hold.
    pub rest: u32,
}

/// Functions that are defined near each other.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ChunkHead {
    pub functions: u32,
    /// The block with a part of the capture, as a plain unit.
    pub graphs: u32,
    /// The block with an optional `StoredRecord` for each function, the part's `Ties`, and from version 4 the
    /// `Role` of each function. Before version 3 a part keeps its ties, and in version 1 the records follow it in its block.
    pub records: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct BlockHead {
    pub bytes: u32,
    /// A copy of the block's own, so that the head's checksum stands for the whole pack.
    pub checksum: [u8; 8],
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredRecord {
    /// Empty if it is the function's.
    pub name: Vec<u8>,
    pub counters: Vec<u64>,
    pub value_sites: ValueSites,
}

/// The head of version 1, which has one training without a name.
#[derive(Debug, Serialize, Deserialize)]
pub struct HeadV1 {
    unit_version: u32,
    outline: Vec<u8>,
    origins: Vec<u8>,
    index_entries: u32,
    /// The bytes, functions and checksum of each chunk, and last of the rest.
    blocks: Vec<(u32, u32, [u8; 8])>,
}

impl From<HeadV1> for Head {
    fn from(HeadV1 { unit_version, outline, origins, index_entries, blocks }: HeadV1) -> Self {
        let rest = blocks.len().saturating_sub(1) as u32;
        let chunks =
            (0..rest).zip(&blocks).map(|(at, it)| ChunkHead { functions: it.1, graphs: at, records: at });
        let (name, target, chunks) = (String::new(), String::new(), chunks.collect());
        Self {
            unit_version,
            trainings: vec![TrainingHead {
                name,
                target,
                factor: 1,
                outline,
                origins,
                index_entries,
                chunks,
                rest,
            }],
            blocks: blocks.into_iter().map(|(bytes, _, checksum)| BlockHead { bytes, checksum }).collect(),
        }
    }
}
