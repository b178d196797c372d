//! Value profiles, and the block of bytes that holds a function's in raw and indexed files alike.

use std::cmp::Reverse;

use crate::base::error::{Error, Result};
use crate::base::io::{Cursor, limits};

/// What a value site observes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueKind {
    IndirectCall = 0,
    MemorySize = 1,
    Vtable = 2,
}

impl ValueKind {
    pub const ALL: [Self; 3] = [Self::IndirectCall, Self::MemorySize, Self::Vtable];

    pub(super) fn from_number(number: u64) -> Result<Self> {
        let kind = Self::ALL.into_iter().find(|&kind| kind as u64 == number);
        kind.ok_or_else(|| Error::malformed(format!("{number} is not a known value kind")))
    }

    /// Whether its values are name hashes, with 0 for "not known".
    pub fn holds_names(self) -> bool {
        self != Self::MemorySize
    }
}

/// The values seen at one site, as (value, count).
pub type Site = Vec<(u64, u64)>;

/// A function's sites, indexed by `ValueKind`.
pub type ValueSites = [Vec<Site>; 3];

/// A site's length is stored in one byte.
pub(super) const MOST_VALUES: usize = u8::MAX as usize;

/// The block of a function without sites.
pub(super) const EMPTY_BLOCK: &[u8] = &[8, 0, 0, 0, 0, 0, 0, 0];

/// Orders a site as compilers expect, and keeps as many values as a file can hold.
pub(super) fn keep_heaviest(site: &mut Site) {
    site.sort_by_key(|&(_, count)| Reverse(count));
    site.truncate(MOST_VALUES);
}

/// The sites of one kind, as they lie in a block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Group<'a> {
    pub kind: ValueKind,
    /// The number of values at each site.
    pub lengths: &'a [u8],
    pairs: &'a [[u8; 16]],
    big_endian: bool,
}

impl<'a> Group<'a> {
    fn take(cursor: &mut Cursor<'a>) -> Result<Self> {
        let start = cursor.offset();
        let kind = ValueKind::from_number(cursor.u32("a value kind")?.into());
        let kind = kind.map_err(|error| error.at_offset(start))?;
        let sites = cursor.u32("a number of value sites")?;
        let lengths = cursor.take_padded(sites.into(), "a list of value sites")?;
        limits::VALUE_SITES.check(sites.into())?;
        let values: u64 = lengths.iter().copied().map(u64::from).sum();
        let pairs = cursor.take(values * 16, "a list of values")?.as_chunks().0;
        Ok(Self { kind, lengths, pairs, big_endian: cursor.is_big_endian() })
    }

    pub fn sites(self) -> impl ExactSizeIterator<Item = impl ExactSizeIterator<Item = (u64, u64)>> {
        let mut rest = self.pairs;
        self.lengths.iter().map(move |&length| {
            let pairs = rest.split_off(..usize::from(length)).unwrap_or_default();
            pairs.iter().map(move |&pair| {
                let both = u128::from_le_bytes(pair);
                let (value, count) = (both as u64, (both >> 64) as u64);
                if self.big_endian { (value.swap_bytes(), count.swap_bytes()) } else { (value, count) }
            })
        })
    }
}

/// Takes one block, having checked all of its structure.
#[inline]
pub(super) fn take_block<'a>(cursor: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let (start, from_start) = (cursor.offset(), cursor.rest());
    let damaged = |cause| Err(Error::malformed(format!("damaged value data: {cause}")).at_offset(start));
    let (size, kinds) = (cursor.u32("value data")?, cursor.u32("value data")?);
    if size < 8 || !size.is_multiple_of(8) {
        return damaged("its size is impossible");
    }
    let mut groups = cursor.split(u64::from(size - 8), "value data")?;
    let mut previous = None;
    for _ in 0..kinds {
        let kind = Some(Group::take(&mut groups)?.kind);
        if std::mem::replace(&mut previous, kind) >= kind {
            return damaged("its kinds repeat or are out of order");
        }
    }
    if groups.rest().is_empty() { Ok(&from_start[..size as usize]) } else { damaged("its sizes disagree") }
}

/// The groups of a block that `take_block` has passed or this module has made.
pub(super) fn groups(block: &[u8], big_endian: bool) -> impl Iterator<Item = Group<'_>> {
    let mut cursor = Cursor::new(block.get(8..).unwrap_or_default(), big_endian);
    std::iter::from_fn(move || if cursor.rest().is_empty() { None } else { Group::take(&mut cursor).ok() })
}

/// Appends a little-endian block of the given sites, which must come by ascending kind.
pub(super) fn push_block<Sites, Values>(out: &mut Vec<u8>, groups: impl Iterator<Item = (ValueKind, Sites)>)
where
    Sites: ExactSizeIterator<Item = Values>,
    Values: Iterator<Item = (u64, u64)>,
{
    let (start, mut kinds, mut site) = (out.len(), 0u32, Site::new());
    out.extend(EMPTY_BLOCK);
    for (kind, sites) in groups.filter(|(_, sites)| sites.len() > 0) {
        kinds += 1;
        out.extend([kind as u32, sites.len() as u32].map(u32::to_le_bytes).as_flattened());
        let lengths = out.len();
        out.resize(lengths + sites.len().next_multiple_of(8), 0);
        for (index, values) in sites.enumerate() {
            site.clear();
            site.extend(values);
            keep_heaviest(&mut site);
            out[lengths + index] = site.len() as u8;
            for &(value, count) in &site {
                out.extend([value, count].map(u64::to_le_bytes).as_flattened());
            }
        }
    }
    let header = [(out.len() - start) as u32, kinds].map(u32::to_le_bytes);
    out[start..start + 8].copy_from_slice(header.as_flattened());
}

pub(super) fn push_sites(out: &mut Vec<u8>, sites: &ValueSites) {
    let of_kind = |kind| (kind, sites[kind as usize].iter().map(|site| site.iter().copied()));
    push_block(out, ValueKind::ALL.into_iter().map(of_kind));
}
