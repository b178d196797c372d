//! Reads a profile and a finished build, and weighs what became of the hot functions.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::PathBuf;

use foldhash::HashMap;
use serde::Serialize;

use super::inference::{BuiltWith, CountsStatus, Inference};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{FileKind, Input, Progress, refuse_to_replace};
use crate::base::text::{SCHEMA, name_text, path_text, share};
use crate::binary::{BuiltUnit, Finished, LoadOptions, UnitKind, load_finished};
use crate::commands::check::{Limits, Verdict};
use crate::commands::load::closest;
use crate::pack::Pack;
use crate::pairing::fit::{Inputs, files_read};
use crate::pairing::matching::{self, Match, MatchOptions};
use crate::pairing::rules::Rules;
use crate::profile::{Heat, Profile, Record, Thresholds};
use crate::symbol::{NameHash, readable};

/// Shares are of the weight of the hot functions that the targets have code for, or may have.
#[derive(Debug, Serialize)]
pub struct VerifyReport {
    pub schema: u32,
    pub verdict: Verdict,
    pub profile: String,
    pub targets: Vec<String>,
    pub max_loss: f64,
    pub strict: bool,
    pub lost_percent: f64,
    pub unknown_percent: f64,
    /// Of all the hot weight, what was left unjudged: inlined everywhere, or in files that were not given.
    pub elsewhere_percent: f64,
    pub warnings: Vec<String>,
    /// The units that hold a function of the profile, or whose functions cannot be listed. The worst come first.
    pub objects: Vec<Object>,
    /// Heaviest first.
    pub functions: Vec<HotFunction>,
    /// How many rows to list.
    #[serde(skip)]
    pub top: Option<usize>,
    /// The kinds of file that left something not known.
    #[serde(skip)]
    pub silent_kinds: BTreeSet<UnitKind>,
}

#[derive(Debug, Serialize)]
pub struct Object {
    pub name: String,
    pub built_with: BuiltWith,
}

#[derive(Debug, Serialize)]
pub struct HotFunction {
    pub name: String,
    pub readable: String,
    pub weight: u64,
    pub percent: f64,
    pub status: CountsStatus,
    /// The unit that decided the status; null if none lists the function.
    pub object: Option<String>,
}

/// `outputs` are where the caller will write reports.
pub fn inspect_targets(
    inputs: &Inputs,
    limits: Limits,
    outputs: &[PathBuf],
    progress: &Progress,
) -> Result<VerifyReport> {
    progress.begin("Reading the profile", 0);
    let file = Input::open(&inputs.profile)?;
    let pack = (file.kind() == FileKind::Pack).then(|| Pack::open(&file)).transpose()?;
    let (plain, rules) =
        (pack.is_none().then(|| Profile::read(&file)).transpose()?, Rules::load(&inputs.rules)?);
    let Finished { units, target } =
        load_finished(&inputs.targets, &LoadOptions { arch: inputs.arch.clone() }, progress)?;
    let targets = [target];
    let packed = pack.as_ref().map(|pack| closest(pack, &targets)?.profile()).transpose()?;
    let profile = plain.or(packed).expect("it is a pack or it is not");
    let thresholds = Thresholds::of(&profile).ok_or_else(|| {
        Error::new(ErrorKind::Incompatible, "holds no counts, so there is nothing to look for")
            .in_file(&inputs.profile)
    })?;
    outputs.iter().try_for_each(|output| refuse_to_replace(output, files_read(inputs, &targets)))?;

    progress.begin("Pairing functions", 0);
    let matching = matching::run(&profile, &targets, &rules, MatchOptions::default())?;
    let function_of = |found: Match| Some(found.pair()?.function.resolve(&targets).name_hash);
    let mut matched: Vec<_> =
        profile.records.iter().zip(matching.matches).filter(|it| it.1 != Match::SetAside).collect();
    matched.sort_by_cached_key(|&(record, _)| (Reverse(record.weight()), record.key()));
    let records = matched.iter().rev().filter_map(|&(record, found)| Some((function_of(found)?, record)));
    let inference = Inference::new(&units, records.collect(), thresholds, pack.is_some());
    let built_with: Vec<BuiltWith> = units.iter().map(|unit| inference.built_with(unit)).collect();
    let outcomes = decide(&inference, &units, &built_with);

    let unlisted = unlisted(&units);
    let mut silent_kinds = BTreeSet::new();
    matched.retain(|(record, _)| thresholds.heat(record) == Heat::Hot);
    let judge = |&(record, found): &(&Record<'_>, Match)| {
        let decided = function_of(found).and_then(|name| outcomes.get(&name)).copied();
        match decided {
            Some((CountsStatus::Unknown, unit)) => silent_kinds.extend([units[unit].kind]),
            None if unlisted.is_empty() && found != Match::Ambiguous => return None,
            None => silent_kinds.extend(&unlisted),
            Some(_) => {}
        }
        Some(HotFunction {
            name: name_text(record.name()).into_owned(),
            readable: readable(record.name()),
            weight: record.weight(),
            percent: 0.0,
            status: decided.map_or(CountsStatus::Unknown, |(outcome, _)| outcome),
            object: decided.map(|(_, unit)| units[unit].name.clone()),
        })
    };
    let mut functions: Vec<HotFunction> = matched.iter().filter_map(judge).collect();
    let weight_of =
        |status| functions.iter().filter(|it| it.status == status).map(|it| u128::from(it.weight)).sum();
    let [lost, applied, unknown]: [u128; 3] =
        [CountsStatus::Lost, CountsStatus::Applied, CountsStatus::Unknown].map(weight_of);
    let (judged, hot) =
        (lost + applied + unknown, matched.iter().map(|it| u128::from(it.0.weight())).sum::<u128>());
    functions.iter_mut().for_each(|function| function.percent = share(function.weight, judged));

    let is_listed = |(unit, _): &(&BuiltUnit, BuiltWith)| {
        unlisted.contains(&unit.kind) || unit.code.iter().any(|it| inference.knows(it))
    };
    let objects = units.iter().zip(built_with).filter(is_listed);
    let mut objects =
        Vec::from_iter(objects.map(|(unit, built_with)| Object { name: unit.name.clone(), built_with }));
    objects.sort_by_key(|object| object.built_with);
    Ok(VerifyReport {
        schema: SCHEMA,
        verdict: match judged {
            0 => Verdict::Inconclusive,
            _ => Verdict::of(share(lost, judged), share(unknown, judged), limits.max_loss),
        },
        profile: path_text(&inputs.profile),
        targets: inputs.targets.iter().map(|path| path_text(path)).collect(),
        max_loss: limits.max_loss,
        strict: limits.strict,
        lost_percent: share(lost, judged),
        unknown_percent: if judged == 0 { 100.0 } else { share(unknown, judged) },
        elsewhere_percent: share(hot - judged, hot),
        warnings: [&profile.warnings[..], &targets[0].warnings].concat(),
        objects,
        functions,
        top: None,
        silent_kinds,
    })
}

/// For each hot function with code: its outcome, and the unit that shows it.
fn decide(
    inference: &Inference<'_>,
    units: &[BuiltUnit],
    built_with: &[BuiltWith],
) -> HashMap<NameHash, (CountsStatus, usize)> {
    let trusts_marks = built_with.contains(&BuiltWith::Profile);
    let mut outcomes = HashMap::default();
    for (index, (unit, &built_with)) in units.iter().zip(built_with).enumerate() {
        for (name, outcome) in inference.outcomes(unit, built_with, trusts_marks) {
            let first = outcomes.entry(name).or_insert((outcome, index));
            *first = (outcome, index).min(*first);
        }
    }
    outcomes
}

/// The kinds of unit that may hold functions which none lists.
fn unlisted(units: &[BuiltUnit]) -> BTreeSet<UnitKind> {
    let is_image = |kind| matches!(kind, UnitKind::ElfImage | UnitKind::CoffImage | UnitKind::MachImage);
    let hides =
        |unit: &&BuiltUnit| unit.kind == UnitKind::Bitcode || (is_image(unit.kind) && unit.is_stripped);
    units.iter().filter(hides).map(|unit| unit.kind).collect()
}
