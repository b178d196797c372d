//! Makes one profile of what each training of a pack gives a target.

use super::read::Packed;
use crate::binary::Target;
use crate::ir::capture::{Capture, FuncId};
use crate::pairing::matching::Matching;
use crate::port::{self, Basis, PortedRecords};
use crate::profile::{Profile, Record};

/// A later training gives a function's counts only if this much more of them is measured.
const CLEARLY_BETTER: f64 = 0.05;
/// A training that differs from the chosen one by this factor, in a function's weight or in the share of one of its
/// counters, saw a use of the function which the other did not. That use must not be compiled as cold.
const OTHER_USE: f64 = 4.0;
/// A counter with less of its function's weight shows no use of its own.
const LEAST_SHARE: f64 = 1.0 / 256.0;

/// What one training gives a target.
#[derive(Debug)]
pub struct Offer {
    pub profile: Profile<'static>,
    /// For each function of the target.
    pub bases: Vec<Basis>,
    /// For each, whether the training has it.
    pub(super) is_trained: Vec<bool>,
    factor: u64,
}

impl Offer {
    /// `packed` is the training, if it is of a pack.
    pub fn new(
        ported: PortedRecords,
        trained: &Profile<'_>,
        target: &Target,
        matching: &Matching,
        packed: Option<&Packed<'_>>,
    ) -> Self {
        let factor = packed.map_or(1, |it| it.factor);
        let (bases, is_trained) =
            (ported.bases.clone(), matching.sources[0].iter().map(Option::is_some).collect());
        Self { profile: ported.into_profile(trained, target, matching), bases, is_trained, factor }
    }
}

/// `offers` are those of the closest training first. Also gives, for each function of
/// `target`, what its counts rest on and the place of the offer that most are from.
pub fn blend(target: &Capture, mut offers: Vec<Offer>) -> (Profile<'static>, Vec<(Basis, usize)>) {
    if let [_] = offers[..] {
        let Offer { profile, bases, .. } = offers.remove(0);
        return (profile, bases.into_iter().map(|basis| (basis, 0)).collect());
    }
    let records = Vec::from_iter(offers.iter().map(|offer| offer.profile.by_function(target)));
    let (mut profile, mut sums) = (offers[0].profile.with_records(Vec::new()), Vec::new());
    let choose = |function: FuncId| {
        let all = offers
            .iter()
            .zip(&records)
            .map(|(offer, records)| Counted::new(offer, records[function], function));
        let all = Vec::from_iter(all);
        let best = (1..all.len()).fold(0, |best, at| if all[at].beats(&all[best]) { at } else { best });
        let mut basis = Basis { is_new: all.iter().all(|it| it.basis.is_new), ..Basis::default() };
        let givers = Vec::from_iter((0..all.len()).filter(|&at| at == best || all[at].adds_to(&all[best])));
        for it in givers.iter().map(|&at| all[at].basis) {
            basis.measured += it.measured;
            basis.inferred += it.inferred;
            basis.estimated += it.estimated;
        }
        match Vec::from_iter(givers.iter().filter_map(|&at| Some(scaled(all[at].record?, offers[at].factor))))
        {
            several if several.len() > 1 => sums.push((function, several)),
            one => profile.records.extend(one),
        }
        let heaviest = givers.into_iter().rev().max_by(|&a, &b| all[a].total().total_cmp(&all[b].total()));
        (basis, heaviest.unwrap_or(best))
    };
    let chosen = target.ids().map(choose).collect();
    profile.records.extend(port::add_up(target, &sums));
    profile.vtable_names.extend(offers[1..].iter().flat_map(|offer| offer.profile.vtable_names.clone()));
    profile.tidy_lists();
    // Every unit must decide alike. With the lowest threshold, what is hot in any training stays hot.
    let summaries = offers.iter().filter_map(|it| Some(it.profile.stored_summary.clone()?.scaled(it.factor)));
    profile.stored_summary =
        summaries.min_by_key(|it| it.hot_threshold().filter(|&it| it > 0).unwrap_or(u64::MAX));
    (profile, chosen)
}

impl Profile<'static> {
    /// The record of each function of `target`.
    pub(super) fn by_function(&self, target: &Capture) -> Vec<Option<&Record<'static>>> {
        let mut records = vec![None; target.functions.len()];
        for record in &self.records {
            target
                .find(record.name(), record.cfg_hash())
                .into_iter()
                .for_each(|it| records[it] = Some(record));
        }
        records
    }
}

/// What a training knows of a function, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Knowledge {
    Nothing,
    /// Only what its callers suggest.
    Guess,
    /// It has the function, and nothing in the target leads it to think that that runs.
    Idle,
    Ran,
}

/// What one training gives one function, with the basis scaled.
struct Counted<'a> {
    record: Option<&'a Record<'static>>,
    basis: Basis,
    knowledge: Knowledge,
}

impl<'a> Counted<'a> {
    fn new(offer: &Offer, record: Option<&'a Record<'static>>, function: FuncId) -> Self {
        let mut basis = offer.bases[function];
        for weight in [&mut basis.measured, &mut basis.inferred, &mut basis.estimated] {
            *weight *= offer.factor as f64;
        }
        let is_trained = offer.is_trained[function];
        let knowledge = match record {
            Some(_) if basis.measured > 0.0 || is_trained && basis.inferred > 0.0 => Knowledge::Ran,
            _ if basis.is_new || basis.total() > 0.0 => Knowledge::Guess,
            _ if is_trained => Knowledge::Idle,
            _ => Knowledge::Nothing,
        };
        Self { record, basis, knowledge }
    }

    fn total(&self) -> f64 {
        self.basis.total()
    }

    /// What follows from measurements counts half.
    fn evidence(&self) -> f64 {
        self.record.map_or(0.0, |_| self.basis.measured + self.basis.inferred / 2.0)
    }

    fn quality(&self) -> f64 {
        self.evidence() / self.total().max(f64::MIN_POSITIVE)
    }

    fn beats(&self, other: &Self) -> bool {
        (self.knowledge, self.quality()) > (other.knowledge, other.quality() + CLEARLY_BETTER)
    }

    fn adds_to(&self, best: &Self) -> bool {
        let is_its_equal = !best.beats(self) && self.total() * OTHER_USE >= best.total();
        let differs = |(ours, theirs): (&Record<'_>, &Record<'_>)| {
            shares(ours).zip(shares(theirs)).any(|(a, b)| a.max(b) > (a.min(b) + LEAST_SHARE) * OTHER_USE)
        };
        self.knowledge == Knowledge::Ran
            && (self.evidence() > best.total() * OTHER_USE
                || is_its_equal && self.record.zip(best.record).is_some_and(differs))
    }
}

fn shares(record: &Record<'_>) -> impl Iterator<Item = f64> {
    let weight = record.weight().max(1) as f64;
    record.counters().map(move |count| count as f64 / weight)
}

fn scaled(record: &Record<'static>, factor: u64) -> Record<'static> {
    if factor == 1 || record.is_pseudo() {
        return record.clone();
    }
    let mut sites = record.value_sites();
    sites.iter_mut().flatten().flatten().for_each(|(_, count)| *count = count.saturating_mul(factor));
    let counters = Vec::from_iter(record.counters().map(|count| count.saturating_mul(factor)));
    Record::new(record.name().to_vec(), record.cfg_hash(), &counters, &sites)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::capture::Unit;
    use crate::pack::exercise::WINDOWS;
    use crate::profile::{Flags, Format, Summary};

    /// Each training gives the first function this count, on this basis, and has the function or not.
    fn blended(trainings: &[(u64, [f64; 3], bool)]) -> (Option<u64>, Option<u64>) {
        let target = Capture::of([Unit::decode(WINDOWS).unwrap()]);
        let (function, all) = (&target.functions[0], target.functions.len());
        let offer = |&(count, [measured, inferred, estimated], is_trained): &(u64, [f64; 3], bool)| {
            let record =
                Record::new(function.name.to_vec(), function.cfg_hash, &[count], &Default::default());
            let mut profile =
                Profile::new(Format::Text, Flags::IR, Vec::from_iter((count > 0).then_some(record)));
            profile.stored_summary = Some(Summary::of(&profile.records, false));
            let bases = vec![Basis { measured, inferred, estimated, ..Basis::default() }; all];
            Offer { profile, bases, is_trained: vec![is_trained; all], factor: 1 }
        };
        let (profile, _) = blend(&target, trainings.iter().map(offer).collect());
        (
            profile.records.first().map(Record::weight),
            profile.stored_summary.and_then(|it| it.hot_threshold()),
        )
    }

    #[test]
    fn a_measurement_beats_idleness_which_beats_a_guess() {
        let (guess, idle) = ((900, [0.0, 500.0, 400.0], false), (0, [0.0; 3], true));
        let (exact, in_part) = ((100, [100.0, 0.0, 0.0], true), (150, [90.0, 0.0, 60.0], true));
        for (worse, better) in [(guess, idle), (guess, in_part), (idle, in_part), (in_part, exact)] {
            let expected = Some(better.0).filter(|&count| count > 0);
            assert_eq!([blended(&[worse, better]).0, blended(&[better, worse]).0], [expected; 2]);
        }
    }

    #[test]
    fn what_is_hot_in_one_training_stays_hot() {
        let exact = |count: u64| (count, [count as f64, 0.0, 0.0], true);
        assert_eq!(blended(&[exact(300), exact(100)]), (Some(300), Some(100)));
        assert_eq!(blended(&[exact(100), exact(900)]), (Some(1000), Some(100)));
    }
}
