//! Finds a raw record's name by its hash. Every run of one binary writes the same list of names, so a
//! cache spares a merge most of its decompressing and hashing.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use indexmap::IndexMap;

use crate::base::error::Result;
use crate::profile::layout::read_names;
use crate::symbol::NameHash;

const SLOTS: usize = 512;

/// Past this size, lists that were not used lately are dropped.
const CACHE_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, Default)]
pub(super) struct NameTable {
    text: Vec<u8>,
    /// Each distinct name in the order of the list, with where it lies in the text.
    names: IndexMap<NameHash, Range<usize>, foldhash::fast::RandomState>,
}

impl NameTable {
    fn decode(blob: &[u8]) -> Result<Self> {
        let mut table = Self::default();
        read_names(blob, |name| {
            table.names.entry(NameHash::of(name)).or_insert_with(|| {
                table.text.extend(name);
                table.text.len() - name.len()..table.text.len()
            });
        })?;
        Ok(table)
    }
}

/// The names of one raw profile.
pub(super) struct Names<'a> {
    table: Cow<'a, NameTable>,
    /// The place after the name that was last found. Records mostly come in the order of their names.
    next: usize,
}

impl<'a> Names<'a> {
    pub fn of(blob: &[u8], cache: Option<&'a NameCache>) -> Result<Self> {
        let table = match cache.and_then(|cache| cache.table(blob)) {
            Some(table) => Cow::Borrowed(table),
            None => Cow::Owned(NameTable::decode(blob)?),
        };
        Ok(Self { table, next: 0 })
    }

    pub fn find(&mut self, hash: NameHash) -> Option<Cow<'a, [u8]>> {
        let (place, span) = match self.table.names.get_index(self.next) {
            Some((&next, span)) if next == hash => (self.next, span.clone()),
            _ => self.table.names.get_full(&hash).map(|(place, _, span)| (place, span.clone()))?,
        };
        self.next = place + 1;
        Some(match &self.table {
            Cow::Borrowed(table) => Cow::Borrowed(&table.text[span]),
            Cow::Owned(table) => table.text[span].to_vec().into(),
        })
    }

    /// The length of all names together.
    pub fn bytes(&self) -> usize {
        self.table.text.len()
    }
}

/// Decoded lists of names, shared by threads. It never changes what is read.
#[derive(Debug)]
pub struct NameCache {
    /// Filled from the front.
    slots: Vec<OnceLock<Slot>>,
}

#[derive(Debug)]
struct Slot {
    blob: Vec<u8>,
    /// `None` for a damaged list.
    table: OnceLock<Option<NameTable>>,
    was_used: AtomicBool,
}

impl NameCache {
    pub fn new() -> Self {
        Self { slots: vec![(); SLOTS].into_iter().map(|()| OnceLock::new()).collect() }
    }

    /// Makes room if the cache is large, keeping the lists that were used since the last call.
    pub fn trim(&mut self) {
        let filled = self.slots.iter().map_while(OnceLock::get);
        let is_large =
            filled.clone().count() == SLOTS || filled.map(Slot::bytes).sum::<usize>() > CACHE_BYTES;
        self.slots.retain_mut(|slot| {
            slot.get_mut().is_some_and(|slot| std::mem::take(slot.was_used.get_mut()) || !is_large)
        });
        self.slots.resize_with(SLOTS, OnceLock::new);
    }

    fn table(&self, blob: &[u8]) -> Option<&NameTable> {
        let new_slot = || Slot { blob: blob.to_vec(), table: OnceLock::new(), was_used: false.into() };
        let slot = self.slots.iter().map(|slot| slot.get_or_init(new_slot)).find(|slot| slot.blob == blob)?;
        slot.was_used.store(true, Ordering::Relaxed);
        slot.table.get_or_init(|| NameTable::decode(blob).ok()).as_ref()
    }
}

impl Slot {
    fn bytes(&self) -> usize {
        let table = self.table.get().and_then(Option::as_ref);
        self.blob.len() + table.map_or(0, |table| table.text.len() + 48 * table.names.len())
    }
}
