//! One function's measurements, kept as the bytes of the file wherever that is possible.

use std::borrow::Cow;

use super::values::Group;
use super::{ValueKind, ValueSites, values};
use crate::base::io::Cursor;
use crate::symbol::{CfgHash, NameHash};

/// The counters and value sites kept under one name and CFG hash.
#[derive(Clone, Debug)]
pub struct Record<'a> {
    name: Cow<'a, [u8]>,
    name_hash: NameHash,
    cfg_hash: CfgHash,
    body: Body<'a>,
}

/// Little-endian counters, then `Bitmaps`, then a block of value data. The last two may be absent.
#[derive(Clone, Debug)]
pub(super) struct Body<'a> {
    bytes: Cow<'a, [u8]>,
    counters_end: u32,
    values_start: u32,
    /// The saturating sum of the counters, computed while they are in the cache. Most passes need nothing else of them.
    counter_sum: u64,
}

/// The bit sets of a record, which nearly all records lack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Bitmaps<'a> {
    /// Which combinations of conditions ran, for MC/DC coverage.
    pub conditions: &'a [u8],
    /// Which blocks of GPU code ran in step.
    pub uniformity: &'a [u8],
}

impl Bitmaps<'_> {
    pub fn is_empty(self) -> bool {
        self.conditions.is_empty() && self.uniformity.is_empty()
    }

    /// Appends each as a length and padded bytes, which is also how indexed version 14 stores them.
    pub fn push(self, out: &mut Vec<u8>) {
        for bitmap in [self.conditions, self.uniformity] {
            out.extend((bitmap.len() as u64).to_le_bytes());
            out.extend(bitmap);
            out.resize(out.len() + bitmap.len().wrapping_neg() % 8, 0);
        }
    }
}

impl<'a> Body<'a> {
    /// Borrows a body. The bytes between the two offsets must be zeros, or what `Bitmaps::push` writes.
    #[inline]
    pub fn borrowed(bytes: &'a [u8], counters_end: usize, values_start: usize) -> Self {
        Self::new(bytes.into(), counters_end as u32, values_start as u32)
    }

    #[inline]
    fn new(bytes: Cow<'a, [u8]>, counters_end: u32, values_start: u32) -> Self {
        let counter_sum = sum_counters(bytes[..counters_end as usize].as_chunks().0);
        Self { bytes, counters_end, values_start, counter_sum }
    }

    pub fn build(
        counters: impl ExactSizeIterator<Item = u64>,
        bitmaps: Bitmaps<'_>,
        values_size_hint: usize,
        push_values: impl FnOnce(&mut Vec<u8>),
    ) -> Self {
        let mut bytes = Vec::with_capacity(counters.len() * 8 + values_size_hint);
        bytes.extend(counters.flat_map(u64::to_le_bytes));
        let counters_end = bytes.len() as u32;
        if !bitmaps.is_empty() {
            bitmaps.push(&mut bytes);
        }
        let values_start = bytes.len() as u32;
        push_values(&mut bytes);
        Self::new(bytes.into(), counters_end, values_start)
    }

    pub fn with_sites(
        counters: impl ExactSizeIterator<Item = u64>,
        bitmaps: Bitmaps<'_>,
        sites: &ValueSites,
    ) -> Self {
        Self::build(counters, bitmaps, 8, |out| values::push_sites(out, sites))
    }
}

#[inline]
fn sum_counters(words: &[[u8; 8]]) -> u64 {
    words.iter().fold(0, |sum, &word| sum.saturating_add(u64::from_le_bytes(word)))
}

impl<'a> Record<'a> {
    /// Sites are put in order of count, and cut to the 255 values that a file can hold.
    pub fn new(name: Vec<u8>, cfg_hash: CfgHash, counters: &[u64], value_sites: &ValueSites) -> Self {
        let body = Body::with_sites(counters.iter().copied(), Bitmaps::default(), value_sites);
        Self { name_hash: NameHash::of(&name), name: name.into(), cfg_hash, body }
    }

    pub(super) fn from_parts(
        name: Cow<'a, [u8]>,
        name_hash: NameHash,
        cfg_hash: CfgHash,
        body: Body<'a>,
    ) -> Self {
        Self { name, name_hash, cfg_hash, body }
    }

    pub fn name(&self) -> &[u8] {
        &self.name
    }

    pub fn name_hash(&self) -> NameHash {
        self.name_hash
    }

    pub fn cfg_hash(&self) -> CfgHash {
        self.cfg_hash
    }

    /// What no two records of a profile share.
    pub fn key(&self) -> (NameHash, CfgHash) {
        (self.name_hash, self.cfg_hash)
    }

    pub fn counters(&self) -> impl ExactSizeIterator<Item = u64> + '_ {
        self.counter_bytes().as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
    }

    /// Whether the record says only "hot" or "warm", which fits any number of counters.
    pub fn is_pseudo(&self) -> bool {
        const MIN_MARK: u64 = u64::MAX - 1;
        self.body.counter_sum >= MIN_MARK && self.counters().next().is_some_and(|first| first >= MIN_MARK)
    }

    /// The saturating sum of the counters.
    pub fn weight(&self) -> u64 {
        if self.is_pseudo() { 0 } else { self.body.counter_sum }
    }

    /// Whether its counters and value sites are all that it has.
    pub fn is_plain(&self) -> bool {
        self.bitmaps().is_empty()
    }

    /// Whether any counter is above 0.
    pub fn ran(&self) -> bool {
        self.body.counter_sum > 0
    }

    pub fn value_site_counts(&self) -> [u16; 3] {
        let mut counts = [0; 3];
        for group in self.value_groups() {
            counts[group.kind as usize] = group.lengths.len().try_into().unwrap_or(u16::MAX);
        }
        counts
    }

    pub fn value_sites(&self) -> ValueSites {
        let mut sites = ValueSites::default();
        for group in self.value_groups() {
            sites[group.kind as usize] = group.sites().map(Iterator::collect).collect();
        }
        sites
    }

    /// The same measurements under another name.
    pub fn renamed(&self, name: &[u8]) -> Self {
        let (name_hash, body) = (NameHash::of(name), self.body.clone());
        Self { name: name.to_vec().into(), name_hash, cfg_hash: self.cfg_hash, body }
    }

    /// `name_hash` must be the hash of `name`; the caller has it at hand.
    pub fn set_name(&mut self, name: &'a [u8], name_hash: NameHash) {
        (self.name, self.name_hash) = (name.into(), name_hash);
    }

    /// A copy that outlives the file.
    pub fn to_static(&self) -> Record<'static> {
        let body = Body { bytes: self.body.bytes.to_vec().into(), ..self.body };
        Record { name: self.name.to_vec().into(), name_hash: self.name_hash, cfg_hash: self.cfg_hash, body }
    }

    pub(super) fn set_cfg_hash(&mut self, cfg_hash: CfgHash) {
        self.cfg_hash = cfg_hash;
    }

    pub(super) fn set_value_sites(&mut self, sites: &ValueSites) {
        self.body = Body::with_sites(self.counters(), self.bitmaps(), sites);
    }

    pub(super) fn set_bitmaps(&mut self, bitmaps: Bitmaps<'_>) {
        let block = self.value_block();
        self.body = Body::build(self.counters(), bitmaps, block.len(), |out| out.extend(block));
    }

    /// All the bytes that the record points to.
    pub(super) fn parts(&self) -> [&[u8]; 2] {
        [&self.name, &self.body.bytes]
    }

    pub(super) fn counter_bytes(&self) -> &[u8] {
        &self.body.bytes[..self.body.counters_end as usize]
    }

    /// Passes the little-endian counters to `update`.
    pub(super) fn update_counters(&mut self, update: impl FnOnce(&mut [[u8; 8]])) {
        let words = self.body.bytes.to_mut()[..self.body.counters_end as usize].as_chunks_mut().0;
        update(words);
        self.body.counter_sum = sum_counters(words);
    }

    pub(super) fn bitmaps(&self) -> Bitmaps<'_> {
        let Body { bytes, counters_end, values_start, .. } = &self.body;
        // Two lengths alone leave no room for bits.
        if values_start - counters_end <= 16 {
            return Bitmaps::default();
        }
        let mut cursor = Cursor::new(&bytes[*counters_end as usize..], false);
        let mut next = || cursor.take_sized("a bitmap").unwrap_or_default();
        Bitmaps { conditions: next(), uniformity: next() }
    }

    pub(super) fn value_block(&self) -> &[u8] {
        match &self.body.bytes[self.body.values_start as usize..] {
            [] => values::EMPTY_BLOCK,
            block => block,
        }
    }

    pub(super) fn value_groups(&self) -> impl Iterator<Item = Group<'_>> {
        values::groups(&self.body.bytes[self.body.values_start as usize..], false)
    }

    pub fn has_sites_of(&self, kind: ValueKind) -> bool {
        self.value_groups().any(|group| group.kind == kind)
    }
}

impl PartialEq for Record<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.key(), self.name(), self.counter_bytes(), self.bitmaps(), self.value_block())
            == (other.key(), other.name(), other.counter_bytes(), other.bitmaps(), other.value_block())
    }
}
