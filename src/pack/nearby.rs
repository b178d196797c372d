//! Reads from a pack what one unit may need, and no more.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::read::{Chunk, Packed};
use crate::base::error::Result;
use crate::ir::capture::{Capture, call_key};
use crate::pairing::matching::{copy_key, generic_key, inlined_key, kernel_key, own_keys};
use crate::pairing::rules::Rules;
use crate::profile::{Profile, ValueKind};
use crate::symbol::NameHash;

/// How many calls deep trained code is followed where the unit lacks it, as it lacks another library's internals.
const MAX_CALL_DEPTH: usize = 6;
/// Compilers promote no more of an indirect call's targets than this.
const MAX_CALL_TARGETS: usize = 3;

struct Selection<'a> {
    pack: &'a Packed<'a>,
    chunks: BTreeMap<usize, Chunk>,
    numbers: BTreeSet<u32>,
}

/// The trained functions that those of `unit` may be, with their records.
pub fn trained_near(pack: &Packed<'_>, unit: &Capture, rules: &Rules) -> Result<(Profile<'static>, Capture)> {
    let mut wanted = Vec::new();
    for body in unit.bodies() {
        let found = |key: u64| Some(Vec::from_iter(pack.find(key))).filter(|numbers| !numbers.is_empty());
        let keys = if body.frame == 0 { own_keys(body).to_vec() } else { vec![inlined_key(body)] };
        wanted.extend(keys.into_iter().find_map(found).unwrap_or_default());
    }
    let copy_keys =
        unit.ids().flat_map(|id| generic_key(unit.body(id)).into_iter().chain([copy_key(unit.body(id))]));
    wanted.extend(copy_keys.flat_map(|key| pack.find(key)));
    let names = unit.functions.iter().map(|function| NameHash::of(&function.name)).collect();
    wanted.extend(rules.names_paired_with(&names).flat_map(|old| pack.find(old.0)));
    let one_of_each_name = BTreeMap::from_iter(unit.bodies().map(|body| (body.name_key(), body)));
    wanted.extend(one_of_each_name.into_values().flat_map(|body| pack.find(kernel_key(body))));

    let elsewhere: HashSet<u64> = unit.undefined().map(call_key).collect();
    let (mut selection, mut called) =
        (Selection { pack, chunks: BTreeMap::new(), numbers: BTreeSet::new() }, Vec::new());
    for depth in 0..=MAX_CALL_DEPTH {
        for number in std::mem::take(&mut wanted) {
            let Some((chunk, place)) = selection.add(number)? else { continue };
            let Some(record) = chunk.records[place].as_ref().filter(|it| depth == 0 || it.ran()) else {
                continue;
            };
            let callees = chunk.unit.callees(chunk.first, place).filter(|(_, key)| !elsewhere.contains(key));
            wanted.extend(callees.map(|(number, _)| number));
            let sites = &record.value_sites()[ValueKind::IndirectCall as usize];
            let targets = sites.iter().flat_map(|site| site.iter().take(MAX_CALL_TARGETS));
            called.extend(targets.flat_map(|&(name, _)| pack.find(name)));
        }
    }
    called.into_iter().try_for_each(|number| selection.add(number).map(drop))?;
    Ok(selection.link())
}

impl Selection<'_> {
    /// The function's chunk and its place there, unless it was selected before.
    fn add(&mut self, number: u32) -> Result<Option<(&Chunk, usize)>> {
        let Some(at) = self.pack.chunk_of(number).filter(|_| self.numbers.insert(number)) else {
            return Ok(None);
        };
        if !self.chunks.contains_key(&at) {
            self.chunks.insert(at, self.pack.chunk(at)?);
        }
        let chunk = &self.chunks[&at];
        Ok(Some((chunk, (number - chunk.first) as usize)))
    }

    fn link(self) -> (Profile<'static>, Capture) {
        let mut profile = self.pack.outline.clone();
        let units = self.chunks.into_values().map(|Chunk { first, unit, mut records }| {
            let places =
                self.numbers.range(first..first + records.len() as u32).map(|&it| (it - first) as usize);
            profile.records.extend(places.clone().filter_map(|place| records[place].take()));
            unit.select(first, places)
        });
        let mut capture = Capture::of(units);
        capture.path = self.pack.path.to_owned();
        capture.key_calls_by_name();
        (profile, capture)
    }
}
