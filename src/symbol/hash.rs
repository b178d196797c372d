//! The two hashes that make up a record's key, and one for keys of our own.

use std::fmt;
use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A hash for keys of our own, which is the same on every host, so results may be ordered by it.
///
/// `value` must hold no slice of integers wider than a byte: `Hash` gives those in the host's byte order.
pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = Chain(0);
    value.hash(&mut hasher);
    hasher.0
}

/// XXH3 of each field, seeded by that of the one before. Integers count as eight little-endian bytes.
struct Chain(u64);

impl Hasher for Chain {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64_with_seed(bytes, self.0);
    }

    fn write_u64(&mut self, number: u64) {
        self.write(&number.to_le_bytes());
    }

    fn write_u16(&mut self, number: u16) {
        self.write_u64(number.into());
    }

    fn write_u32(&mut self, number: u32) {
        self.write_u64(number.into());
    }

    fn write_usize(&mut self, number: usize) {
        self.write_u64(number as u64);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// The first eight bytes of the MD5 digest of a whole PGO name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameHash(pub u64);

impl NameHash {
    pub fn of(name: &[u8]) -> Self {
        Self(u128::from_le_bytes(md5::compute(name).0) as u64)
    }
}

/// The compiler's digest of a function's control flow.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct CfgHash(pub u64);

impl CfgHash {
    /// Meaningful in IR profiles only: an old front-end hash may have this bit by chance.
    pub fn has_context_sensitive_bit(self) -> bool {
        self.0 & (1 << 60) != 0
    }

    /// The low 60 bits: what a front-end hash is from indexed version 13 on.
    pub fn cut(self) -> Self {
        Self(self.0 & ((1 << 60) - 1))
    }

    pub fn is_cut(self) -> bool {
        self == self.cut()
    }
}

impl fmt::Display for NameHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#018x}", self.0)
    }
}

impl fmt::Display for CfgHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#018x}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Also fails if a release of Rust changes what `Hash` gives for these types.
    #[test]
    fn a_digest_is_a_chain_over_fields_of_fixed_size() {
        let [seven, one, two] = [7, 1, 2].map(u64::to_le_bytes);
        let fields: [&[u8]; 6] = [&seven, &one, &two, b"ab", b"c", &[0xff]];
        let chained = fields.iter().fold(0, |seed, field| xxh3_64_with_seed(field, seed));
        assert_eq!(digest((7u32, Some(&b"ab"[..]), "c")), chained);
    }

    #[test]
    fn name_hash_is_llvms() {
        assert_eq!(NameHash::of(b"main"), NameHash(0xdb95_6436_e78d_d5fa));
    }
}
