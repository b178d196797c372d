//! Sorts records by name without loading two names for every comparison. Most records of a large profile have weight 0,
//! so they are all ties.

use rayon::prelude::*;

use crate::profile::Record;

/// Groups up to this size fit in the cache, and are compared directly.
const MAX_DIRECT_GROUP_SIZE: usize = 64;
/// Bounds the recursion depth.
const MAX_PREFIX_BYTES: usize = 512;

/// A sort key and a record index.
pub type Entry = (u64, usize);

/// Sorts `entries` by key, then by name and CFG hash, and overwrites the keys. The names of entries with equal keys must
/// be equal before `name_offset`.
pub fn sort_entries(entries: &mut [Entry], records: &[Record<'_>], name_offset: usize) {
    entries.par_sort_unstable_by_key(|&(key, _)| key);
    entries.par_chunk_by_mut(|a, b| a.0 == b.0).for_each(|ties| {
        if ties.len() <= MAX_DIRECT_GROUP_SIZE || name_offset >= MAX_PREFIX_BYTES {
            ties.sort_unstable_by_key(|&(_, index)| (records[index].name(), records[index].cfg_hash()));
            return;
        }
        ties.par_iter_mut().with_min_len(1 << 12).for_each(|(key, index)| {
            let suffix = records[*index].name().get(name_offset..).unwrap_or_default();
            let pad_suffix = || std::array::from_fn(|offset| suffix.get(offset).copied().unwrap_or(0));
            *key = u64::from_be_bytes(suffix.first_chunk().copied().unwrap_or_else(pad_suffix));
        });
        sort_entries(ties, records, name_offset + size_of::<u64>());
    });
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_set, vec};
    use proptest::prelude::*;

    use super::*;
    use crate::profile::tests::seeded;
    use crate::symbol::CfgHash;

    /// Shared prefixes of several lengths, and zero bytes, which equal the padding of a key.
    fn generate_name() -> impl Strategy<Value = Vec<u8>> {
        let prefix_length = prop_oneof![Just(0), Just(13), Just(MAX_PREFIX_BYTES + 8)];
        (prefix_length, vec(0..3u8, 0..10)).prop_map(|(length, suffix)| [vec![b'x'; length], suffix].concat())
    }

    proptest! {
        #![proptest_config(seeded(4))]

        #[test]
        fn order_equals_that_of_direct_comparison(
            keys in btree_set((0..2u64, generate_name(), 0..3u64), 500..700),
        ) {
            let create_record = |(weight, name, hash): &(u64, Vec<u8>, u64)| {
                Record::new(name.clone(), CfgHash(*hash), &[*weight], &Default::default())
            };
            let records = Vec::from_iter(keys.iter().map(create_record));
            let mut entries = Vec::from_iter((0..records.len()).rev().map(|index| (records[index].weight(), index)));
            sort_entries(&mut entries, &records, 0);
            prop_assert!(entries.iter().map(|entry| entry.1).eq(0..records.len()));
        }
    }
}
