//! Pairs functions that were renamed or moved, by their contents.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::ir::align::{code_hash, likeness, line_hashes};
use crate::ir::capture::{Body, Capture, FuncId};
use crate::symbol::{family, owner};

/// The likeness that is enough beside another sign, such as a name or a caller.
const MIN_SUPPORTED_LIKENESS: f64 = 0.5;
/// The likeness that is enough alone. LLVM asks 80% of the callees.
const MIN_LIKENESS: f64 = 0.8;
/// Unrelated functions with fewer anchors than this are often alike.
const MIN_ANCHORS: usize = 8;
/// A line that more functions have says nothing, and would make the search quadratic.
const MAX_SHARERS: usize = 8;

/// The code that each of two builds has, as functions or inlined.
pub struct Origins([HashSet<u64>; 2]);

impl Origins {
    pub fn of(captures: [&Capture; 2]) -> Self {
        Self(captures.map(|capture| capture.bodies().map(Body::origin_key).collect()))
    }

    /// Whether the other build has nothing of this name in a file of this name.
    pub fn is_only_on(&self, side: usize, body: Body<'_>) -> bool {
        !self.0[1 - side].contains(&body.origin_key())
    }

    /// Whether two functions that are called at one place are one under two names.
    pub fn is_renamed(&self, from: Body<'_>, to: Body<'_>) -> bool {
        self.is_only_on(0, from) && self.is_only_on(1, to) && likeness(from, to) >= MIN_SUPPORTED_LIKENESS
    }
}

/// Whether more than a short name and a file's name says that two functions are one.
pub fn is_confirmed(from: Body<'_>, to: Body<'_>) -> bool {
    let is_alike = || likeness(from, to) >= MIN_SUPPORTED_LIKENESS;
    if has_one_family(from, to) {
        owner(&to.function().name).is_some() || is_alike()
    } else {
        is_large(to) && is_alike()
    }
}

/// Those of `open` that have more in common with each other than with any other, and enough.
pub fn pairs(captures: [&Capture; 2], open: &[Vec<FuncId>; 2]) -> Vec<(FuncId, FuncId)> {
    let mut sharers: HashMap<u64, [Vec<FuncId>; 2]> = HashMap::default();
    for (side, functions) in open.iter().enumerate() {
        let features: Vec<_> = functions.par_iter().map(|&it| features(captures[side].body(it))).collect();
        for (&function, features) in functions.iter().zip(features) {
            features.into_iter().for_each(|feature| sharers.entry(feature).or_default()[side].push(function));
        }
    }
    let mut in_common: HashMap<[FuncId; 2], u32> = HashMap::default();
    for [sources, targets] in sharers.values().filter(|sides| sides.iter().all(|it| it.len() <= MAX_SHARERS))
    {
        for pair in sources.iter().flat_map(|&from| targets.iter().map(move |&to| [from, to])) {
            *in_common.entry(pair).or_default() += 1;
        }
    }
    let [best_for_source, best_for_target] = [0, 1].map(|side| -> HashSet<[FuncId; 2]> {
        let mut ranked: Vec<_> =
            in_common.iter().map(|(&pair, &count)| (pair[side], Reverse(count), pair)).collect();
        ranked.sort_unstable();
        let rivals = ranked.chunk_by(|a, b| a.0 == b.0);
        rivals.filter(|it| it.get(1).is_none_or(|second| second.1 != it[0].1)).map(|it| it[0].2).collect()
    });
    let mut found: Vec<_> =
        best_for_source.intersection(&best_for_target).map(|&[from, to]| (from, to)).collect();
    found.sort_unstable();
    found
        .into_par_iter()
        .filter(|&(from, to)| is_enough(captures[0].body(from), captures[1].body(to)))
        .collect()
}

/// Its name; and its lines and its whole code, without and with operands.
fn features(body: Body<'_>) -> HashSet<u64> {
    let contents = |with_operands| line_hashes(body, with_operands).chain([code_hash(body, with_operands)]);
    contents(false).chain(contents(true)).chain([body.name_key()]).collect()
}

fn is_enough(from: Body<'_>, to: Body<'_>) -> bool {
    let are_callbacks = [from, to].iter().all(|it| it.is_address_taken() == Some(true));
    let is_supported =
        has_one_family(from, to) || (are_callbacks && from.scope().file_name() == to.scope().file_name());
    if is_large(to) {
        likeness(from, to) >= if is_supported { MIN_SUPPORTED_LIKENESS } else { MIN_LIKENESS }
    } else {
        let with_operands = from.capture.has_operands && to.capture.has_operands;
        is_supported && code_hash(from, with_operands) == code_hash(to, with_operands)
    }
}

fn is_large(body: Body<'_>) -> bool {
    body.anchors().len() >= MIN_ANCHORS
}

fn has_one_family(from: Body<'_>, to: Body<'_>) -> bool {
    family(&from.function().name) == family(&to.function().name)
}
