//! A profile paired with its targets: what the reports of `check` and `explain` are drawn from.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::alternatives;
use super::inputs::Inputs;
use super::judge::{Judgement, judge};
use super::loaded::Loaded;
use super::status::Status;
use super::tie_break::{Entry, sort_entries};
use super::totals::{Tally, Totals};
use crate::base::error::Result;
use crate::base::io::Progress;
use crate::base::text::{count, path_text};
use crate::binary::{Target, TargetFunction};
use crate::ir::capture::Capture;
use crate::pairing::matching::{
    self, Cause, Fit, FunctionId, Match, MatchOptions, Matching, Method, Pair, Step,
};
use crate::pairing::rules::{Action, Rules};
use crate::profile::{Format, Profile, Record};

/// Pairs that were written for an older profile can be stale by the thousand.
const UNUSED_RULES_SHOWN: usize = 10;

#[derive(Debug)]
pub struct Comparison<'a> {
    pub inputs: &'a Inputs,
    pub profile: Profile<'a>,
    pub targets: Vec<Target>,
    /// The capture of the build that was trained.
    pub from: Option<Capture>,
    /// The name of the training, if the profile is of a pack.
    pub training: Option<String>,
    pub rules: Rules,
    /// The targets that are left out of all but `by_target`, since they are alternatives to one that fares worse.
    pub rivals: Vec<usize>,
    pub by_target: Vec<TargetOutcome>,
    pub matching: Matching,
    judgements: Vec<Option<Judgement>>,
    pub totals: Totals,
    pub warnings: Vec<String>,
    /// For each record, its weight without that of a test harness. Empty where all of it is judged.
    judged_weights: Vec<u64>,
    /// For each record, the weight that is lost and that is not known. Empty where a status covers all of it.
    shortfalls: Vec<[u64; 2]>,
}

/// How one target fares.
#[derive(Clone, Debug, Default)]
pub struct TargetOutcome {
    /// The lost records whose counterpart is in it.
    pub lost: Tally,
    /// How many of its functions no record reaches as the profile stands.
    pub without_record: usize,
    /// If other targets are alternatives to it: the totals without those.
    pub own_totals: Option<Totals>,
}

impl TargetOutcome {
    /// All that an alternative loses, or else the target's part of the program's loss.
    pub fn loss(&self) -> Tally {
        self.own_totals.as_ref().map_or(self.lost, Totals::lost)
    }
}

/// A record that has a status.
#[derive(Clone, Copy, Debug)]
pub struct Judged<'c> {
    /// Its place in the profile.
    pub index: usize,
    pub record: &'c Record<'c>,
    pub weight: u64,
    /// The parts of that. Receipts can show that only some of a record is lost, whatever the status of most.
    pub lost: u64,
    pub not_known: u64,
    pub judgement: Judgement,
    pub pair: Option<Pair>,
    pub counterpart: Option<&'c TargetFunction>,
}

impl Judged<'_> {
    pub fn status(&self) -> Status {
        self.judgement.status
    }

    pub fn tally(&self) -> Tally {
        Tally::of_record(self.weight)
    }

    pub fn cause_id(&self) -> Option<&'static str> {
        self.judgement.cause.map(|cause| cause.id())
    }
}

impl<'a> Comparison<'a> {
    /// Where targets are alternatives, this is about the one that fares worst under a limit of `max_loss` percent.
    pub fn new(loaded: Loaded<'a>, inputs: &'a Inputs, max_loss: f64, progress: &Progress) -> Result<Self> {
        progress.begin("Pairing functions", 0);
        let Loaded { profile, targets, rules, from, training } = loaded;
        let all_rivals = alternatives::rivals(&profile, &targets);
        let mut builds = Vec::from_iter(all_rivals.iter().filter(|rivals| !rivals.is_empty()).cloned());
        builds.sort_unstable();
        builds.dedup();
        let mut by_target = vec![TargetOutcome::default(); targets.len()];
        let for_llvm = inputs.reader(&targets, profile.default_version());
        let mut evaluate = |rivals: Vec<usize>| -> Result<_> {
            let options = MatchOptions { from: from.as_ref(), for_llvm, rivals: &rivals };
            let mut matching = matching::run(&profile, &targets, &rules, options)?;
            // A pack has no absolute paths, and nothing that reads it minds.
            for found in matching.matches.iter_mut().filter(|_| training.is_some()) {
                if let Match::Paired(pair) = found {
                    pair.renamed = pair.renamed.filter(|&cause| cause != Cause::SourcePath);
                }
            }
            let judgements = judge(&profile, &targets, &matching, options);
            let totals = Totals::new(&judgements, &profile.records);
            let mut lost = vec![Tally::default(); targets.len()];
            for ((found, judgement), record) in matching.matches.iter().zip(&judgements).zip(&profile.records)
            {
                if let Some(pair) = found.pair().filter(|_| judgement.is_some_and(|it| it.status.is_lost())) {
                    lost[pair.function.target as usize] += Tally::of_record(record.weight());
                }
            }
            for (at, own) in
                all_rivals.iter().enumerate().filter(|(_, own)| own.is_empty() || **own == rivals)
            {
                let (without_record, own_totals) =
                    (matching.without_record[at], own.first().map(|_| totals.clone()));
                by_target[at] = TargetOutcome { lost: lost[at], without_record, own_totals };
            }
            Ok((totals, rivals, matching, judgements))
        };
        let mut worst = evaluate(builds.pop().unwrap_or_default())?;
        for rivals in builds {
            worst = std::cmp::max_by_key(evaluate(rivals)?, worst, |it| it.0.severity(max_loss));
        }
        let (totals, rivals, matching, judgements) = worst;
        let warnings = warnings_of(inputs, &profile, &targets, &matching.warnings, &matching.unused_rules);
        Ok(Self {
            inputs,
            profile,
            targets,
            from,
            training,
            rules,
            rivals,
            by_target,
            matching,
            judgements,
            totals,
            warnings,
            judged_weights: Vec::new(),
            shortfalls: Vec::new(),
        })
    }

    /// For a build that has been judged already: the `parts` of each record's weight, the largest first, and which function
    /// of the one target it went to.
    pub fn of_parts(
        Loaded { profile, targets, rules, from, training }: Loaded<'a>,
        inputs: &'a Inputs,
        parts: &[Vec<(Judgement, u64)>],
        heirs: impl Iterator<Item = Option<u32>>,
        without_record: usize,
    ) -> Self {
        let pair = |index| Pair {
            function: FunctionId { target: 0, index },
            method: Method::Receipt,
            renamed: None,
            fit: Fit::Equal,
        };
        let matches = heirs.map(|heir| heir.map(pair).map_or(Match::NotFound, Match::Paired)).collect();
        let shortfall = |parts: &Vec<(Judgement, u64)>| {
            [Status::is_lost, Status::is_not_known]
                .map(|is| parts.iter().filter(|it| is(it.0.status)).map(|it| it.1).sum())
        };
        let totals = Totals::of_parts(parts);
        Self {
            by_target: vec![TargetOutcome { lost: totals.lost(), without_record, own_totals: None }],
            matching: Matching { matches, without_record: vec![without_record], ..Matching::default() },
            judgements: parts.iter().map(|parts| Some(parts.first()?.0)).collect(),
            warnings: targets.iter().flat_map(|target| target.warnings.clone()).collect(),
            judged_weights: parts.iter().map(|parts| parts.iter().map(|part| part.1).sum()).collect(),
            shortfalls: parts.iter().map(shortfall).collect(),
            rivals: Vec::new(),
            inputs,
            profile,
            targets,
            from,
            training,
            rules,
            totals,
        }
    }

    /// The targets that the records were judged against.
    pub fn targets_in_use(&self) -> impl Iterator<Item = &Target> + Clone {
        self.targets.iter().enumerate().filter(|(at, _)| !self.rivals.contains(at)).map(|(_, target)| target)
    }

    /// How many functions those have, and how many of them no record reaches.
    pub fn functions_in_use(&self) -> (usize, usize) {
        let functions = self.targets_in_use().map(|target| target.functions.len());
        (functions.sum(), self.matching.without_record.iter().sum())
    }

    /// What `remap` does about a record's name.
    pub fn steps_of(&self, it: &Judged<'_>) -> &[Step<'_>] {
        self.matching.renames.of_record(it.index)
    }

    /// What the status alone does not say.
    pub fn note(&self, it: &Judged<'_>) -> Option<&'static str> {
        if self.steps_of(it).iter().any(|step| step.action == Action::Rename && step.is_superseded) {
            Some("An exact or heavier record has the same counterpart, so `remap` drops this one.")
        } else if it.pair.is_some_and(|pair| pair.fit == Fit::OtherValueSites) {
            Some(
                "The counters fit, but the number of value sites differs, so the compiler skips those sites.",
            )
        } else {
            None
        }
    }

    pub fn weight(&self, index: usize) -> u64 {
        self.judged_weights.get(index).copied().unwrap_or_else(|| self.profile.records[index].weight())
    }

    #[inline]
    pub fn judged(&self, index: usize) -> Option<Judged<'_>> {
        let judgement = self.judgements[index]?;
        let pair = self.matching.matches[index].pair();
        let counterpart = pair.map(|pair| pair.function.resolve(&self.targets));
        let (record, weight) = (&self.profile.records[index], self.weight(index));
        let whole = || {
            [Status::is_lost, Status::is_not_known].map(|is| if is(judgement.status) { weight } else { 0 })
        };
        let [lost, not_known] = self.shortfalls.get(index).copied().unwrap_or_else(whole);
        Some(Judged { index, record, weight, lost, not_known, judgement, pair, counterpart })
    }

    /// In the profile's order.
    pub fn all(&self) -> impl Iterator<Item = Judged<'_>> {
        (0..self.judgements.len()).filter_map(|index| self.judged(index))
    }

    pub fn all_in_parallel(&self) -> impl ParallelIterator<Item = Judged<'_>> {
        (0..self.judgements.len()).into_par_iter().filter_map(|index| self.judged(index))
    }

    /// Up to `most` of the records that `weigh` gives a weight: heaviest first, then by name and hash.
    pub fn heaviest(
        &self,
        most: usize,
        weigh: impl Fn(&Judged<'_>) -> Option<u64> + Sync + Send,
    ) -> impl Iterator<Item = Judged<'_>> {
        let mut order: Vec<Entry> =
            self.all_in_parallel().filter_map(|it| Some((u64::MAX - weigh(&it)?, it.index))).collect();
        let compare = |a: &Entry, b: &Entry| a.0.cmp(&b.0).then_with(|| self.by_key(a.1, b.1));
        if most < order.len() {
            order.select_nth_unstable_by(most, compare);
            order.truncate(most);
        }
        sort_entries(&mut order, &self.profile.records, 0);
        order.into_iter().filter_map(|(_, index)| self.judged(index))
    }

    /// The release that will read the profile, if it was given or a capture shows that it matters.
    pub fn reader(&self) -> Option<u32> {
        self.inputs.reader(&self.targets, self.profile.default_version())
    }

    /// What is wrong with the first capture that is not whole. No verdict can rest on such a one.
    pub fn incomplete_capture(&self) -> Option<String> {
        let mut captures = self.targets.iter().filter_map(|target| target.capture.as_ref()).chain(&self.from);
        captures
            .find_map(|capture| Some(format!("{} {}", path_text(&capture.path), capture.incompleteness()?)))
    }

    /// Orders two records by name, then by hash.
    pub fn by_key(&self, a: usize, b: usize) -> Ordering {
        let key = |index: usize| (self.profile.records[index].name(), self.profile.records[index].cfg_hash());
        key(a).cmp(&key(b))
    }
}

/// All that reading and pairing had to say.
pub fn warnings_of(
    inputs: &Inputs,
    profile: &Profile<'_>,
    targets: &[Target],
    of_pairing: &[String],
    unused_rules: &[String],
) -> Vec<String> {
    let of_targets = targets.iter().flat_map(|target| &target.warnings);
    let mut warnings: Vec<String> =
        profile.warnings.iter().chain(of_targets).chain(of_pairing).cloned().collect();
    warnings.extend(mixed_platforms(targets));
    if inputs.reader(targets, profile.default_version()).is_none() {
        warnings.extend(targets.iter().find_map(|target| too_new_for(target, profile)));
    }
    warnings.extend(
        unused_rules.iter().take(UNUSED_RULES_SHOWN).map(|rule| format!("this rule matched nothing: {rule}")),
    );
    if unused_rules.len() > UNUSED_RULES_SHOWN {
        warnings.push(format!(
            "{} more rules matched nothing; --format json lists all",
            count(unused_rules.len() - UNUSED_RULES_SHOWN)
        ));
    }
    warnings
}

/// No one build has both, and the usual reason is a forgotten `--from`.
fn mixed_platforms(targets: &[Target]) -> Option<String> {
    let mut placed = targets.iter().filter(|target| target.platform.os.is_some());
    let first = placed.next()?;
    let other = placed.find(|target| target.platform.os != first.platform.os)?;
    Some(format!(
        "{} and {} are for different systems, yet a record counts as used if either has it. Pass one build's files \
         as targets; the trained build's capture goes after --from",
        target_label(first),
        target_label(other)
    ))
}

/// The oldest release that may have built a target, if even the newest that may have cannot read the profile.
pub fn llvm_too_old(target: &Target, profile: &Profile<'_>) -> Option<u32> {
    let releases = Format::Raw(target.raw_version?).releases();
    (releases.end() < profile.format.releases().start()).then_some(*releases.start())
}

/// Verdicts assume the newest LLVM, which an instrumented target may show to be wrong.
fn too_new_for(target: &Target, profile: &Profile<'_>) -> Option<String> {
    let written = Format::Raw(target.raw_version?);
    llvm_too_old(target, profile).map(|_| {
        format!(
            "{} has {}, so its compiler cannot read a profile of {}. Pass its LLVM version as --for-llvm N",
            target_label(target),
            written.with_releases(),
            profile.format.with_releases()
        )
    })
}

/// A target's path, with its slice if it is part of a universal binary.
pub fn target_label(target: &Target) -> String {
    let path = path_text(&target.path);
    target.slice.map_or_else(|| path.clone(), |slice| format!("{path} ({slice})"))
}
