//! Holds a pack's trainings against the receipts of each target that was built, and picks what the report is about.

use std::collections::BTreeMap;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::artifacts::{ArtifactEntry, Evidence};
use super::read::{self, Filed, Standing};
use super::shares::{Shares, shares};
use crate::base::error::Result;
use crate::base::io::{Progress, printable};
use crate::base::text::percent;
use crate::binary::{self, Container, Naming, Shape, Target, TargetFunction};
use crate::pack::{Compiled, Pack, Packed};
use crate::pairing::fit::{Comparison, Inputs, Loaded, Totals};
use crate::pairing::matching::Cause;
use crate::pairing::rules::Rules;
use crate::port::{Basis, Estimates, Reach};
use crate::symbol::{CfgHash, NameHash, Platform};

/// A target counts as a build of the program, and not of a tool for it, from this share of the most functions on.
const LEAST_SHARE_OF_PROGRAM: f64 = 0.5;

/// What receipts show beyond the fate of each record.
#[derive(Debug)]
pub struct Built {
    /// Empty if no unit took the pack.
    pub target: String,
    /// Whether other targets were built too, which fare better.
    pub has_alternatives: bool,
    /// Empty for receipts that no manifest ties to a link.
    pub artifacts: Vec<ArtifactEntry>,
    pub estimates: Estimates,
    pub trainings: Vec<TrainingUse>,
    /// For each function of the build, the place in `trainings` of the one that gave its counts.
    pub givers: Vec<Option<usize>>,
}

/// What one training of a pack did for a build.
#[derive(Debug, Serialize, JsonSchema)]
pub struct TrainingUse {
    pub name: String,
    pub target: String,
    /// The share of the build's expected weight that is in functions with its counts.
    pub gave_percent: f64,
    /// The share of its own weight that is lost.
    pub lost_percent: f64,
}

impl TrainingUse {
    /// Which training gave what, if there are several. The report's shares are of the weight of `judged`.
    pub fn sentence(trainings: &[Self], judged: Option<&str>) -> Option<String> {
        let judged = judged.filter(|_| trainings.len() > 1)?;
        let each = trainings.iter().map(|it| {
            format!(
                "`{}` gave {} (and lost {} of its own)",
                it.name,
                percent(it.gave_percent),
                percent(it.lost_percent)
            )
        });
        let each = Vec::from_iter(each).join(", ");
        Some(format!("Of the target's weight, {each}. The rest of this report is about `{judged}`."))
    }
}

pub fn judge<'a>(
    pack: &Pack<'_>,
    Evidence { filed, artifacts }: Evidence,
    rules: Rules,
    inputs: &'a Inputs,
    max_loss: f64,
    progress: &Progress,
) -> Result<(Comparison<'a>, Built)> {
    let mut trainings = pack.trainings.iter().map(Packed::unpack).collect::<Result<Vec<_>>>()?;
    progress.begin("Adding up", 0);
    let builds = builds(&filed);
    let judged = builds.iter().map(|(target, filed)| {
        let all = trainings.iter().enumerate().map(|(place, training)| shares(training, place, filed));
        let all = Vec::from_iter(all.map(|shares| (Totals::of_parts(&shares.parts), shares)));
        let order = pack.closest_to(target).into_iter();
        let telling =
            order.min_by(|&a, &b| telling(&all[a].0, max_loss).total_cmp(&telling(&all[b].0, max_loss)));
        let mut place = telling.unwrap_or(0);
        if all[place].0.share(all[place].0.lost().weight) <= max_loss {
            place = Reach::telling(&Vec::from_iter(all.iter().map(|it| &it.1.reach)), place, max_loss);
        }
        let asked = pack.trainings.iter().position(|it| Some(&it.name) == inputs.training.as_ref());
        (target, filed, asked.unwrap_or(place), all)
    });
    let (target, filed, place, mut all) = judged
        .max_by_key(|(.., place, all)| all[*place].0.severity(max_loss))
        .expect("there is always a build");

    let functions = functions(filed);
    let weight = |it: &&Compiled| it.weights.iter().map(|&it| it as f64).sum::<f64>();
    let whole = functions.iter().map(weight).sum::<f64>().max(1.0);
    let giver = |it: &Compiled| {
        Some(it.training as usize).filter(|&at| it.has_record && !it.is_refused && at < all.len())
    };
    let uses = pack.trainings.iter().zip(&all).enumerate().map(|(at, (training, (totals, _)))| TrainingUse {
        name: training.name.clone(),
        target: training.target.clone(),
        gave_percent: functions.iter().filter(|it| giver(it) == Some(at)).map(weight).fold(0.0, |a, b| a + b)
            * 100.0
            / whole,
        lost_percent: totals.share(totals.lost().weight),
    });
    let built = Built {
        target: printable(target.as_bytes()).into_owned(),
        has_alternatives: builds.len() > 1,
        artifacts,
        estimates: estimates(&functions, filed),
        trainings: uses.collect(),
        givers: functions.iter().map(|it| giver(it)).collect(),
    };

    let (Shares { parts, heirs, .. }, training) = (all.swap_remove(place).1, trainings.swap_remove(place));
    let places: HashMap<_, u32> = functions.iter().map(|it| key(it)).zip(0..).collect();
    let heirs = heirs.into_iter().map(|heir| places.get(&key(heir?)).copied());
    let mut listed =
        Target::new(&inputs.targets[0], Container::Receipts, binary::Evidence::Receipts, Platform::default());
    listed.functions = functions.iter().map(|it| function(it)).collect();
    listed.warnings = read::warnings(filed);
    let loaded = Loaded {
        profile: training.profile,
        targets: vec![listed],
        rules,
        from: None,
        training: Some(training.name),
    };
    let without_record = built.givers.iter().filter(|it| it.is_none()).count();
    Ok((Comparison::of_parts(loaded, inputs, &parts, heirs, without_record), built))
}

/// The receipts for each target that the program was built for, as a universal binary is for two. Never empty.
fn builds(filed: &[Filed]) -> Vec<(&str, Vec<&Filed>)> {
    let mut sizes = BTreeMap::<&str, (bool, usize)>::new();
    for it in filed.iter().filter(|it| !it.receipt.carried.is_empty() && it.standing != Standing::OtherPack) {
        let (is_there, size) = sizes.entry(&it.receipt.target).or_default();
        (*is_there, *size) = (*is_there || it.standing != Standing::Gone, *size + it.receipt.carried.len());
    }
    let Some((any_is_there, most)) = sizes.values().copied().max() else {
        return vec![("", filed.iter().collect())];
    };
    sizes.retain(|_, &mut (is_there, size)| {
        is_there == any_is_there && size as f64 >= most as f64 * LEAST_SHARE_OF_PROGRAM
    });
    let of = |target: &str| {
        Vec::from_iter(filed.iter().filter(|it| it.receipt.is_unoptimised || it.receipt.target == target))
    };
    sizes.into_keys().map(|target| (target, of(target))).collect()
}

/// Least for the training that the verdict rests on. The build misses only what none has, so that is the one that fits
/// best. But a fault of the build counts even if only one training knows the code that it hits.
fn telling(totals: &Totals, max_loss: f64) -> f64 {
    let faults =
        totals.share(totals.matching(|_, cause| cause.is_some_and(|it| it != Cause::NotInBuild)).weight);
    if faults > max_loss { -faults } else { totals.share((totals.lost() + totals.not_known()).weight) }
}

fn key(function: &Compiled) -> (&[u8], u64) {
    (&function.name, function.cfg_hash)
}

/// Each function of the build once, as its heaviest copy.
fn functions<'f>(filed: &[&'f Filed]) -> Vec<&'f Compiled> {
    let mut functions = Vec::from_iter(served(filed).flat_map(|it| &it.receipt.functions));
    let weight = |it: &Compiled| std::cmp::Reverse(it.weights.into_iter().fold(0, u64::saturating_add));
    functions.sort_by_key(|it| (key(it), weight(it)));
    functions.dedup_by_key(|it| key(it));
    functions
}

fn served<'f>(filed: &[&'f Filed]) -> impl Iterator<Item = &'f Filed> {
    filed.iter().copied().filter(|it| matches!(it.standing, Standing::Current | Standing::Gone))
}

/// A unit cannot know how often others call a function that no training has. It weighs at least as much as those calls.
fn estimates(functions: &[&Compiled], filed: &[&Filed]) -> Estimates {
    let mut calls = HashMap::<&[u8], f64>::default();
    for (symbol, count) in served(filed).flat_map(|it| &it.receipt.undefined) {
        *calls.entry(symbol).or_default() += *count as f64;
    }
    Estimates::of(functions.iter().map(|it| {
        let calls = calls.get(&*it.name).copied().filter(|_| !it.is_trained).unwrap_or(0.0);
        let mut basis = Basis { is_new: it.is_new || calls > 0.0, ..Basis::default() };
        [basis.measured, basis.inferred, basis.estimated] = it.weights.map(|it| it as f64);
        basis.estimated = basis.estimated.max(calls - basis.measured - basis.inferred);
        (&*it.name, it.blocks as usize, basis)
    }))
}

fn function(compiled: &Compiled) -> TargetFunction {
    let shape =
        Shape { cfg_hash: CfgHash(compiled.cfg_hash), counters: compiled.counters, value_sites: [0; 3] };
    let (name, name_hash) = (compiled.name.as_slice().into(), NameHash::of(&compiled.name));
    TargetFunction { name, name_hash, naming: Naming::Exact, shape: Some(shape) }
}
