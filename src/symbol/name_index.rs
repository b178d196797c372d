//! Finds the items of a list by name, in little memory, since there may be millions.

use foldhash::HashMap;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::NameHash;

/// Items are known by their place in the list, and a name by the place of its first item.
#[derive(Debug, Default)]
pub struct NameIndex {
    /// A name hash is not hashed again. Like an indexed profile, the table then goes by its low bits, and
    /// looking up such a profile's records in turn reads memory in order.
    firsts: HashTable<First>,
    next_of_name: HashMap<u32, u32>,
    is_first: Vec<bool>,
}

#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
struct First {
    name: u64,
    place: u32,
}

impl NameIndex {
    /// `names` has the name of each item.
    pub fn new(names: &[NameHash]) -> Self {
        let (mut firsts, mut next_of_name) = (HashTable::with_capacity(names.len()), HashMap::default());
        let mut is_first = vec![true; names.len()];
        for (place, &NameHash(name)) in (0..names.len() as u32).zip(names).rev() {
            match firsts.entry(name, |it: &First| it.name == name, |it| it.name) {
                Entry::Vacant(entry) => _ = entry.insert(First { name, place }),
                Entry::Occupied(entry) => {
                    let next = std::mem::replace(entry.into_mut(), First { name, place }).place;
                    next_of_name.insert(place, next);
                    is_first[next as usize] = false;
                }
            }
        }
        Self { firsts, next_of_name, is_first }
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.is_first.len()
    }

    pub fn first(&self, NameHash(name): NameHash) -> Option<u32> {
        self.firsts.find(name, |it| it.name == name).map(|it| it.place)
    }

    /// Each name once, in no particular order.
    pub fn names(&self) -> impl Iterator<Item = NameHash> + '_ {
        self.firsts.iter().map(|first| NameHash(first.name))
    }

    pub fn is_first(&self, place: u32) -> bool {
        self.is_first[place as usize]
    }

    /// `place`, and every later one with its name.
    pub fn namesakes(&self, place: u32) -> impl Iterator<Item = u32> + '_ {
        std::iter::successors(Some(place), |place| self.next_of_name.get(place).copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn namesakes_come_in_order() {
        let index = NameIndex::new(&[7, 8, 7, 7].map(NameHash));
        assert_eq!([7, 8, 9].map(|name| index.first(NameHash(name))), [Some(0), Some(1), None]);
        assert_eq!(Vec::from_iter(index.namesakes(0)), [0, 2, 3]);
        assert_eq!([0, 1, 2, 3].map(|place| index.is_first(place)), [true, true, false, false]);
    }
}
