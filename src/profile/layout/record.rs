//! The record that the compiler emits for each instrumented function, in every raw version.

use std::ops::RangeInclusive;

use crate::symbol::{CfgHash, NameHash};

/// The raw versions whose layout is known.
pub const RAW_VERSIONS: RangeInclusive<u32> = 4..=11;

/// One function's record. Pointers are as stored: zero-extended, and not relocated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RawRecord {
    pub name_hash: NameHash,
    pub cfg_hash: CfgHash,
    pub counters: u32,
    /// Indirect calls, memory-operation sizes and vtables.
    pub value_sites: [u16; 3],
    pub bitmap_bytes: u32,
    pub counter_pointer: u64,
    pub bitmap_pointer: u64,
    pub function_address: u64,
}

/// Where a record's fields lie, for one raw version and one kind of machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordLayout {
    big_endian: bool,
    pointer_bytes: usize,
    value_kinds: usize,
    bitmap_pointer: Option<usize>,
    function_address: usize,
    counters: usize,
    bitmap_bytes: Option<usize>,
    size: usize,
}

/// The two hashes come first, then all the pointers.
const COUNTER_POINTER: usize = 16;

impl RecordLayout {
    /// `None` for an unknown version, or for pointers of other than 4 or 8 bytes.
    pub fn new(raw_version: u32, pointer_bytes: usize, big_endian: bool) -> Option<Self> {
        if !RAW_VERSIONS.contains(&raw_version) || !matches!(pointer_bytes, 4 | 8) {
            return None;
        }
        let has_bitmap = raw_version >= 9;
        // GPU support added a pointer to uniform counters, and a wave size after the site counts.
        let gpu_fields = usize::from(raw_version >= 11);
        let value_kinds = if raw_version >= 10 { 3 } else { 2 };

        let after_counter_pointers = COUNTER_POINTER + (1 + gpu_fields) * pointer_bytes;
        let function_address = after_counter_pointers + usize::from(has_bitmap) * pointer_bytes;
        let counters = function_address + 2 * pointer_bytes;
        let after_sites = counters + 4 + 2 * (value_kinds + gpu_fields);
        let bitmap_bytes = has_bitmap.then(|| after_sites.next_multiple_of(4));
        Some(Self {
            big_endian,
            pointer_bytes,
            value_kinds,
            bitmap_pointer: has_bitmap.then_some(after_counter_pointers),
            function_address,
            counters,
            bitmap_bytes,
            size: bitmap_bytes.map_or(after_sites, |at| at + 4),
        })
    }

    /// The distance from one record to the next.
    pub fn stride(&self) -> usize {
        self.size.next_multiple_of(8)
    }

    /// The record at the start of `bytes`, if it fits. Its final padding may be absent, as in i386 objects.
    #[inline]
    pub fn read(&self, bytes: &[u8]) -> Option<RawRecord> {
        let bytes = bytes.get(..self.size)?;
        let word = |at| u64::from_le_bytes(self.field(bytes, at));
        let half = |at| u32::from_le_bytes(self.field(bytes, at));
        let pointer = |at| if self.pointer_bytes == 8 { word(at) } else { half(at).into() };
        let sites = |kind: usize| u16::from_le_bytes(self.field(bytes, self.counters + 4 + 2 * kind));
        Some(RawRecord {
            name_hash: NameHash(word(0)),
            cfg_hash: CfgHash(word(8)),
            counters: half(self.counters),
            value_sites: [sites(0), sites(1), if self.value_kinds > 2 { sites(2) } else { 0 }],
            bitmap_bytes: self.bitmap_bytes.map_or(0, half),
            counter_pointer: pointer(COUNTER_POINTER),
            bitmap_pointer: self.bitmap_pointer.map_or(0, pointer),
            function_address: pointer(self.function_address),
        })
    }

    /// A field's bytes, least significant first.
    #[inline]
    fn field<const N: usize>(&self, record: &[u8], at: usize) -> [u8; N] {
        let mut field = [0; N];
        field.copy_from_slice(&record[at..at + N]);
        if self.big_endian {
            field.reverse();
        }
        field
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strides_are_the_compilers() {
        for (version, wide, narrow) in [(4, 48, 40), (8, 48, 40), (9, 64, 48), (10, 64, 48), (11, 72, 56)] {
            let stride = |pointer_bytes| RecordLayout::new(version, pointer_bytes, false).unwrap().stride();
            assert_eq!((stride(8), stride(4)), (wide, narrow), "version {version}");
        }
        assert_eq!(RecordLayout::new(12, 8, false), None);
    }

    #[test]
    fn reads_a_big_endian_32_bit_record_without_its_padding() {
        let words: [u32; 13] = [0, 1, 0, 2, 3, 99, 4, 5, 99, 6, 7 << 16 | 8, 9 << 16 | 99, 10];
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
        let layout = RecordLayout::new(11, 4, true).unwrap();
        let expected = RawRecord {
            name_hash: NameHash(1),
            cfg_hash: CfgHash(2),
            counter_pointer: 3,
            bitmap_pointer: 4,
            function_address: 5,
            counters: 6,
            value_sites: [7, 8, 9],
            bitmap_bytes: 10,
        };
        assert_eq!(layout.read(&bytes), Some(expected));
        assert_eq!(layout.read(&bytes[..51]), None);
    }
}
