//! What the signs in a build's units prove. docs/guides/training.md gives the reason for each rule.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use crate::binary::{BuiltUnit, Code};
use crate::profile::{Heat, Record, Thresholds};
use crate::symbol::NameHash;

/// Counts of calls are estimates after optimisation, but not this many times too high.
const MOST_OVERSHOOT: u64 = 10;
/// One trip of an unrolled or vectorised loop stands for at most this many.
const MOST_UNROLLING: u64 = 64;
/// Smaller counts of calls say nothing of which profile gave them.
const LEAST_TELLING_CALLS: u64 = 1000;
/// Where nothing was inlined, they are right to one part in this many.
const CALLS_PRECISION: u64 = 50;
/// Attributes mark functions hot or cold too, but seldom this many just as the profile does.
const LEAST_AGREEING_MARKS: usize = 4;

/// What a unit was compiled with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum BuiltWith {
    /// Or with one that fits none of its functions.
    NoProfile,
    /// Its counts are far above the profile's. Another profile gives such counts, but so can inlining or porting.
    Doubtful,
    NotKnown,
    /// A profile, and nothing speaks against this one.
    Profile,
}

/// Whether a hot function got its counts. Of several copies, the first in this order decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CountsStatus {
    Lost,
    Applied,
    Unknown,
}

/// A build's units held against a profile.
#[derive(Debug)]
pub struct Inference<'a> {
    /// The heaviest record of each of the build's functions.
    records: HashMap<NameHash, &'a Record<'a>>,
    thresholds: Thresholds,
    /// Functions that one unit calls often enough to make them hot, whatever inlining has taken from their counts.
    still_called: HashSet<NameHash>,
    /// Functions with one definition, which training must have counted. The linker may have taken another copy of the rest.
    counted_in_full: HashSet<NameHash>,
    /// Whether the compiler got ported counts, in which code that never ran need not be cold.
    is_ported: bool,
}

impl<'a> Inference<'a> {
    pub fn new(
        units: &[BuiltUnit],
        records: HashMap<NameHash, &'a Record<'a>>,
        thresholds: Thresholds,
        is_ported: bool,
    ) -> Self {
        let still_called = units.iter().flat_map(|unit| hot_callees(unit, thresholds)).collect();
        let code = units.iter().flat_map(|unit| &unit.code).filter(|code| !code.is_weak);
        Self {
            records,
            thresholds,
            still_called,
            is_ported,
            counted_in_full: code.map(|it| it.function.name_hash).collect(),
        }
    }

    pub fn knows(&self, code: &Code) -> bool {
        self.records.contains_key(&code.function.name_hash)
    }

    pub fn is_hot(&self, code: &Code) -> bool {
        self.records.get(&code.function.name_hash).is_some_and(|it| self.thresholds.heat(it) == Heat::Hot)
    }

    /// Whether a compiler that takes its counts must mark it hot. Unrolling divides the counts of a loop.
    fn stays_hot(&self, code: &Code) -> bool {
        let Some(record) = self.records.get(&code.function.name_hash).filter(|_| self.is_hot(code)) else {
            return false;
        };
        record.counters().all(|count| count == 0 || count >= self.thresholds.hot)
            || record.counters().any(|count| count / MOST_UNROLLING >= self.thresholds.hot)
    }

    fn never_ran(&self, code: &Code) -> bool {
        self.records.get(&code.function.name_hash).is_some_and(|record| !record.ran())
    }

    pub fn built_with(&self, unit: &BuiltUnit) -> BuiltWith {
        // A function is entered no more often than its counters add up to.
        let overshoots = |(callee, calls): (NameHash, u64)| {
            let record = self.records.get(&callee).filter(|record| !record.is_pseudo());
            let record = record.filter(|_| self.counted_in_full.contains(&callee));
            calls >= LEAST_TELLING_CALLS && record.is_some_and(|it| calls / MOST_OVERSHOOT > it.weight())
        };
        let expected_mark = |code: &Code| match (self.is_hot(code), self.never_ran(code)) {
            (true, _) => {
                code.is_marked_hot.filter(|&is_marked| is_marked || !code.is_weak && self.stays_hot(code))
            }
            // Units compile an inline function differently, and a record fits only one way.
            (_, true) => {
                code.is_marked_cold.filter(|&is_marked| is_marked || !(self.is_ported || code.is_weak))
            }
            _ => None,
        };
        let marks =
            |are_there| unit.code.iter().filter(|code| expected_mark(code) == Some(are_there)).count();
        let has_marks =
            unit.code.iter().any(|code| [code.is_marked_hot, code.is_marked_cold].contains(&Some(true)));
        match unit.was_given_profile {
            Some(false) => BuiltWith::NoProfile,
            _ if calls_into(unit, |caller| self.counted_in_full.contains(&caller))
                .into_iter()
                .any(overshoots) =>
            {
                BuiltWith::Doubtful
            }
            Some(true) => BuiltWith::Profile,
            None if !unit.calls.is_empty() || marks(true) >= LEAST_AGREEING_MARKS.max(marks(false)) => {
                BuiltWith::Profile
            }
            None if !has_marks && marks(false) > 0 => BuiltWith::NoProfile,
            None => BuiltWith::NotKnown,
        }
    }

    /// The outcome for each hot function of a unit. Hot marks count only if some unit surely had a profile.
    pub fn outcomes(
        &self,
        unit: &BuiltUnit,
        built_with: BuiltWith,
        trusts_marks: bool,
    ) -> Vec<(NameHash, CountsStatus)> {
        let callers: HashSet<NameHash> = unit.calls.iter().filter_map(|call| call.caller).collect();
        let own_callees: HashSet<NameHash> = hot_callees(unit, self.thresholds).collect();
        // Inlining moves a function's counts to its callers, which are then hot themselves.
        let has_no_hot_code = unit.code.iter().all(|code| code.is_marked_hot == Some(false));
        let outcome = |code: &Code| {
            let (name, is_cold) = (code.function.name_hash, code.is_marked_cold == Some(true));
            let is_not_hot = is_cold || code.is_marked_hot == Some(false);
            let outcome = match code.has_counts {
                _ if built_with == BuiltWith::NoProfile => CountsStatus::Lost,
                Some(false) => CountsStatus::Lost,
                _ if built_with == BuiltWith::Doubtful => CountsStatus::Unknown,
                Some(true) => CountsStatus::Applied,
                // One compilation made it cold and counted those calls, so inlining has taken more than its share.
                None if is_cold && own_callees.contains(&name) => CountsStatus::Unknown,
                None if (has_no_hot_code && self.stays_hot(code))
                    || (is_not_hot && self.still_called.contains(&name)) =>
                {
                    CountsStatus::Lost
                }
                None if callers.contains(&name) => CountsStatus::Applied,
                None if trusts_marks && (is_cold || code.is_marked_hot == Some(true)) => {
                    CountsStatus::Applied
                }
                None => CountsStatus::Unknown,
            };
            (name, outcome)
        };
        unit.code.iter().filter(|code| self.is_hot(code)).map(outcome).collect()
    }
}

fn hot_callees(unit: &BuiltUnit, Thresholds { hot, .. }: Thresholds) -> impl Iterator<Item = NameHash> {
    calls_into(unit, |_| true)
        .into_iter()
        .filter(move |it| it.1 >= hot - hot / CALLS_PRECISION)
        .map(|it| it.0)
}

/// How often a unit calls each function, leaving out the known callers that are not wanted.
fn calls_into(unit: &BuiltUnit, is_wanted: impl Fn(NameHash) -> bool) -> HashMap<NameHash, u64> {
    let mut sums = HashMap::<_, u64>::default();
    let calls = unit.calls.iter().filter(|call| call.caller.is_none_or(&is_wanted));
    for (callee, count) in calls.filter_map(|call| Some((call.callee.as_ref()?, call.count))) {
        let sum = sums.entry(callee.name_hash).or_default();
        *sum = sum.saturating_add(count);
    }
    sums
}
