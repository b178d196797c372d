//! Adds up how much of each trained record the compiles took, and gives the rest its cause.

use foldhash::HashMap;

use super::causes::{Arrival, Causes};
use super::read::{Filed, Standing};
use crate::pack::{Carried, Compiled, Training};
use crate::pairing::fit::{Judgement, Status};
use crate::pairing::matching::Cause;
use crate::port::{Reach, Usage};
use crate::symbol::{CfgHash, NameHash};

/// How much of a record's weight went into units of one kind.
#[derive(Clone, Copy, Default)]
struct Taken {
    /// The linker keeps one copy of a function, so this is the most in any.
    own: f64,
    /// In all the units that have only inlined it, together.
    inlined: f64,
}

/// The kinds of unit.
const CURRENT: usize = 0;
const GONE: usize = 1;
const REBUILT: usize = 2;
const REFUSED: usize = 3;

/// What became of one training's records.
#[derive(Debug)]
pub struct Shares<'f> {
    /// For each record, its weight in parts that add up, without that of a test harness.
    pub parts: Vec<Vec<(Judgement, u64)>>,
    /// For each record, the function that it was ported to.
    pub heirs: Vec<Option<&'f Compiled>>,
    pub reach: Reach,
}

/// `place` is that of `training` in the pack.
pub fn shares<'f>(training: &Training, place: usize, filed: &[&'f Filed]) -> Shares<'f> {
    let records = &training.profile.records;
    let indices: HashMap<_, _> = records.iter().enumerate().map(|(at, record)| (record.key(), at)).collect();
    let (mut taken, mut heirs) = (vec![[Taken::default(); 4]; records.len()], vec![None; records.len()]);
    for Filed { receipt, standing, .. } in filed {
        // Inlined counts cannot be followed to one function, so they are refused as far as the unit's weight is.
        let weight = |it: &Compiled| it.weights.iter().map(|&it| it as f64).sum::<f64>();
        let refused: f64 = receipt.functions.iter().filter(|it| it.is_refused).map(weight).sum();
        let refused = refused / receipt.functions.iter().map(weight).sum::<f64>().max(1.0);
        let kind = match standing {
            Standing::Current => CURRENT,
            Standing::Gone => GONE,
            Standing::Rebuilt => REBUILT,
            Standing::Unoptimised | Standing::Instrumented | Standing::OtherPack => continue,
        };
        for it in receipt.carried.iter().filter(|it| it.training as usize == place) {
            let Some(&at) = indices.get(&(NameHash(it.name_hash), CfgHash(it.cfg_hash))) else { continue };
            let share = f64::from(it.share) / f64::from(Carried::WHOLE);
            if let Some(function) = it.function.map(|at| &receipt.functions[at as usize]) {
                let taken = &mut taken[at][if function.is_refused { REFUSED } else { kind }];
                taken.own = taken.own.max(share);
                heirs[at] = heirs[at].or(Some(function));
            } else {
                taken[at][kind].inlined += share * (1.0 - refused);
                taken[at][REFUSED].inlined += share * refused;
            }
        }
    }
    let taken = Vec::from_iter(taken.iter().map(|kinds| kinds.map(|it| it.own.max(it.inlined).min(1.0))));

    let usage = Usage::new(&training.profile, &training.capture);
    let arrived = Vec::from_iter(taken.iter().map(|it| it[CURRENT].max(it[GONE])));
    let has_library_counts = filed.iter().any(|it| it.receipt.has_library_counts);
    let mut replaced = if has_library_counts { usage.replaced(&arrived) } else { vec![0.0; records.len()] };
    let arrivals = taken.iter().map(|it| match () {
        () if it[REBUILT] > 0.0 => Arrival::Rebuilt,
        () if it.iter().any(|&share| share >= 0.5) => Arrival::Compiled,
        () => Arrival::Absent,
    });
    let causes = Causes::new(training, &usage, filed, &Vec::from_iter(arrivals));
    let busy =
        filed.iter().flat_map(|it| &it.receipt.functions).filter(|it| it.weights != [0; 3] && !it.is_refused);
    for at in usage.superseded(busy.map(|it| &*it.name)) {
        if causes.of_rest[at] == Cause::NotInBuild {
            replaced[at] = 1.0;
        }
    }

    let is_compiled =
        heirs.iter().zip(&causes.is_surely_outside).map(|(heir, &is_outside)| heir.is_some() || is_outside);
    let harness_shares = usage.get_harness_shares(&Vec::from_iter(is_compiled), &arrived);

    let parts = records.iter().enumerate().map(|(at, record)| {
        let ([current, gone, rebuilt, refused], copy) = (taken[at], causes.copies[at]);
        let (outside, doubted) = copy.map_or((0.0, 0.0), |it| (it.lost * current, it.doubted * current));
        // Where a copy was rebuilt, the linker may have kept that one. So the first of these take from the later.
        // What the build lacks of a test harness is left out of the record's weight.
        let judged_share = 1.0 - harness_shares[at] * (1.0 - taken[at].into_iter().fold(0.0, f64::max));
        let judged_share = judged_share.max(f64::MIN_POSITIVE);
        split(
            scale_weight(record.weight(), judged_share),
            [
                (Status::Missing, Some(Cause::Rebuilt), rebuilt),
                (Status::Missing, copy.map(|it| it.cause), outside),
                (Status::Unverified, Some(Cause::InlineCopy), doubted),
                (Status::Applies, None, current - outside - doubted),
                (Status::Unverified, Some(Cause::OutputGone), gone - current),
                (Status::CfgDiffers, Some(Cause::Refused), refused - current.max(gone)),
                (Status::Replaced, None, replaced[at]),
                (Status::Missing, Some(causes.of_rest[at]), 1.0),
            ]
            .map(|(status, cause, share)| (status, cause, share / judged_share)),
        )
    });
    let parts = Vec::from_iter(parts);
    let lost = parts.iter().map(|parts| parts.iter().filter(|it| it.0.status.is_lost()).map(|it| it.1).sum());
    Shares { reach: usage.reach(&Vec::from_iter(lost)), parts, heirs }
}

fn scale_weight(weight: u64, share: f64) -> u64 {
    if share >= 1.0 { weight } else { weight.min((weight as f64 * share).round() as u64) }
}

/// Gives each claim its share of `weight`, as far as any is left. The largest share comes first.
fn split(weight: u64, claims: [(Status, Option<Cause>, f64); 8]) -> Vec<(Judgement, u64)> {
    let (mut parts, mut given) = (Vec::new(), 0.0);
    let upto = |share: f64| scale_weight(weight, share);
    for (status, cause, share) in claims {
        let (before, share) = (given, share.min(1.0 - given));
        if share > 0.0 {
            given = if share == 1.0 - before { 1.0 } else { before + share };
            parts.push((share, Judgement { status, cause }, upto(given) - upto(before)));
        }
    }
    parts.sort_by(|a, b| b.0.total_cmp(&a.0));
    parts.into_iter().map(|(_, judgement, weight)| (judgement, weight)).collect()
}
