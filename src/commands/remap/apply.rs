//! Carries renames out, and accounts for every record.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::pairing::matching::Renames;
use crate::pairing::rules::{Action, Rules};
use crate::profile::Profile;
use crate::symbol::{CfgHash, NameHash};

/// A record that lost its new key to an exact or heavier one. Counts of different functions are never summed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dropped {
    pub name: Vec<u8>,
    pub cfg_hash: CfgHash,
    pub weight: u64,
    pub new_name: Vec<u8>,
}

/// What a remapping did. The input's weight is the output's, plus the dropped, less the copied.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Renamed {
    pub renamed_records: usize,
    pub renamed_weight: u64,
    pub copied_records: usize,
    pub copied_weight: u64,
    /// Functions and vtables that references now know by another name, though no record moved.
    pub renamed_references: usize,
    /// Heaviest first.
    pub dropped: Vec<Dropped>,
}

impl Renamed {
    pub fn changed_nothing(&self) -> bool {
        *self == Self::default()
    }
}

pub fn apply<'a>(profile: &mut Profile<'a>, renames: &'a Renames<'a>, rules: &Rules) -> Renamed {
    let mut outcome = Renamed::default();
    rename_references(profile, renames, rules, &mut outcome);

    let (mut copies, mut is_dropped) = (Vec::new(), vec![false; profile.records.len()]);
    for step in &renames.steps {
        let record = &mut profile.records[step.record()];
        match (step.action, !step.is_superseded) {
            (Action::Copy, true) => {
                outcome.copied_records += 1;
                outcome.copied_weight = outcome.copied_weight.saturating_add(record.weight());
                copies.push(record.renamed(&step.name));
            }
            (Action::Rename, true) => {
                outcome.renamed_records += 1;
                outcome.renamed_weight = outcome.renamed_weight.saturating_add(record.weight());
                record.set_name(&step.name, step.name_hash);
            }
            (Action::Rename, false) => {
                is_dropped[step.record()] = true;
                let (name, new_name) = (record.name().to_vec(), step.name.to_vec());
                outcome.dropped.push(Dropped {
                    name,
                    cfg_hash: record.cfg_hash(),
                    weight: record.weight(),
                    new_name,
                });
            }
            (Action::Copy, false) | (Action::Reference, _) => {}
        }
    }
    let mut is_dropped = is_dropped.into_iter();
    profile.records.retain(|_| is_dropped.next() == Some(false));
    profile.records.extend(copies);
    outcome.dropped.sort_by(|a, b| (b.weight, &a.name, a.cfg_hash).cmp(&(a.weight, &b.name, b.cfg_hash)));
    outcome
}

fn rename_references(profile: &mut Profile<'_>, renames: &Renames<'_>, rules: &Rules, outcome: &mut Renamed) {
    // Few functions are referred to, so these tables stay small.
    let referenced = profile.referenced_names();
    let steps = renames.steps.par_iter().filter(|step| step.action != Action::Copy);
    let moves = steps.map(|step| (profile.records[step.record()].name_hash(), step.name_hash));
    // A function that the renames leave alone keeps its name in references too, whatever the rules say.
    let recorded = profile.records.par_iter().map(|record| (record.name_hash(), record.name_hash()));
    let mut renamed: HashMap<NameHash, NameHash> =
        recorded.chain(moves).filter(|(old, _)| referenced.contains(old)).collect();
    renamed.extend(renames.listed.iter().map(|(old, new)| (NameHash::of(old), NameHash::of(new))));
    profile.rename_references(&|old| {
        renamed.get(&old).copied().or_else(|| rules.paired_name(old).map(NameHash::of))
    });
    profile.rename_listed(|name| renames.listed.get(name).cloned());

    let references = renames.steps.iter().filter(|step| step.action == Action::Reference);
    outcome.renamed_references = references.clone().count() + renames.listed.len();
    // No record has these names, and text can spell a reference only by name.
    profile.mentioned_names.extend(references.map(|step| step.name.to_vec()));
    profile.tidy_lists();
}
