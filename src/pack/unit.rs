//! Ports one unit from a pack, as it is compiled.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::blend::{Offer, blend};
use super::block::damaged;
use super::nearby::trained_near;
use super::read::Pack;
use super::receipt::{Carried, Compiled, Receipt};
use super::training::target_name;
use crate::base::error::Result;
use crate::base::io::Progress;
use crate::binary::Target;
use crate::ir::capture::{Capture, FuncId, Unit};
use crate::pairing::matching;
use crate::pairing::rules::Rules;
use crate::port::{self, Scope};
use crate::profile::{Profile, Record};

/// The profile for just these units, with the summary of the whole program. Each function in the receipt that has
/// counts is refused until it is confirmed.
pub fn port_unit(pack: &Pack<'_>, units: Vec<Unit>, rules: &Rules) -> Result<(Profile<'static>, Receipt)> {
    let mut unit = Capture::of(units);
    unit.key_calls_by_name();
    // What the unit only declares can still be the target of an indirect call, and needs its name then.
    let declared = Target::of_declarations(&unit);
    let targets = [Target::of_capture(unit), declared];
    let unit = targets[0].capture.as_ref().expect("it was made of one");
    let target = target_name(&unit.triple);
    let order = pack.closest_to(&target);

    let (mut offers, mut carried) = (Vec::new(), Vec::new());
    for &at in &order {
        let (profile, from) = trained_near(&pack.trainings[at], unit, rules)?;
        let (mut ported, matching) =
            port::between((&profile, &from), &targets, rules, Scope::Unit, &Progress::default())?;
        let heirs: HashMap<FuncId, u32> =
            (0..).zip(&matching.sources[0]).filter_map(|(at, source)| Some(((*source)?, at))).collect();
        for (record, fate) in profile.records.iter().zip(&ported.fates) {
            let function = matching::trained_function(&from, record).and_then(|it| heirs.get(&it).copied());
            // Counts that are all zero arrive with their function.
            let share =
                if record.weight() == 0 && function.is_some() { 1.0 } else { fate.exact + fate.inferred };
            let share = (share * f64::from(Carried::WHOLE)).round() as u32;
            let (name_hash, cfg_hash) = (record.name_hash().0, record.cfg_hash().0);
            carried.extend((share > 0).then_some(Carried {
                training: at as u32,
                name_hash,
                cfg_hash,
                share,
                function,
            }));
        }
        for step in &matching.renames.steps {
            ported.new_names.entry(profile.records[step.record()].name_hash()).or_insert(step.name_hash);
        }
        offers.push(Offer::new(ported, &profile, &targets[0], &matching, Some(&pack.trainings[at])));
    }

    let is_trained = Vec::from_iter(unit.ids().map(|id| offers.iter().any(|it| it.is_trained[id])));
    let (profile, chosen) = blend(unit, offers);
    let records = profile.by_function(unit);
    let compiled = |id: FuncId| {
        let (function, (basis, offer)) = (&unit.functions[id], chosen[id]);
        Compiled {
            name: function.name.to_vec(),
            cfg_hash: function.cfg_hash.0,
            counters: function.counters,
            blocks: function.graph.blocks().len() as u32,
            has_record: records[id].is_some(),
            is_refused: records[id].is_some_and(|it| !it.is_pseudo()),
            is_trained: is_trained[id],
            is_new: basis.is_new,
            training: order[offer] as u32,
            weights: [basis.measured, basis.inferred, basis.estimated].map(|it| it.round() as u64),
        }
    };
    let files = BTreeSet::from_iter(unit.ids().map(|id| unit.body(id).scope().file_name()));
    let receipt = Receipt {
        pack: pack.checksum.to_le_bytes(),
        target,
        files: files.into_iter().map(Into::into).collect(),
        functions: unit.ids().map(compiled).collect(),
        undefined: undefined(unit, &records),
        has_library_counts: port::has_library_counts(unit, &profile),
        carried,
        ..Receipt::default()
    };
    Ok((profile, receipt))
}

fn undefined(unit: &Capture, records: &[Option<&Record<'_>>]) -> Vec<(Vec<u8>, u64)> {
    let mut calls = BTreeMap::from_iter(unit.undefined().map(|symbol| (symbol, 0.0)));
    for body in unit.ids().map(|id| unit.body(id)) {
        let Some(record) = records[body.index].filter(|it| it.weight() > 0) else { continue };
        let graph = &body.function().graph;
        let edges = graph.edge_counts(&Vec::from_iter(record.counters()));
        let blocks = graph.node_counts(&Vec::from_iter(edges.into_iter().map(|it| it as f64)));
        for anchor in &body.function().anchors {
            if let Some(symbol) = body.undefined_callee(anchor) {
                *calls.entry(symbol).or_default() += blocks[anchor.block];
            }
        }
    }
    calls.into_iter().map(|(symbol, calls)| (symbol.to_vec(), calls as u64)).collect()
}

impl Receipt {
    /// Works out from its graphs what a receipt of version 1 does not state.
    pub fn completed(mut self, pack: &Pack<'_>, rules: &Rules) -> Result<Self> {
        let Some((version, graphs)) = self.graphs.take() else { return Ok(self) };
        let units = graphs.iter().map(|plain| Unit::from_plain(version, plain)).collect::<Result<_>>()?;
        let (_, mut again) = port_unit(pack, units, rules)?;
        if again.functions.len() != self.functions.len() {
            return Err(damaged("its graphs are not those of its functions"));
        }
        for (now, then) in again.functions.iter_mut().zip(self.functions) {
            (now.has_record, now.is_refused) = (then.has_record, then.is_refused);
        }
        Ok(Self { pack: self.pack, carried: self.carried, outputs: self.outputs, ..again })
    }
}
