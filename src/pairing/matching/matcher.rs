//! The state that the stages of matching share, with its first and last step.

use std::borrow::Cow;

use foldhash::HashSet;
use rayon::prelude::*;

use super::cause::Cause;
use super::fit::{Fit, Fitter};
use super::index::Index;
use super::model::{Match, MatchOptions, Matching, Method, Pair};
use super::renames::Step;
use crate::base::error::{Error, ErrorKind, Result};
use crate::binary::Target;
use crate::pairing::rules::{Action, Rules};
use crate::profile::{Flags, Instrumentation, Profile, Record, separator_for};

pub struct Matcher<'m> {
    pub profile: &'m Profile<'m>,
    pub rules: &'m Rules,
    pub index: Index<'m>,
    pub fitter: Fitter,
    /// Until `finish`, its renames are all that the names call for, whether or not the CFG fits.
    pub found: Matching,
    for_llvm: Option<u32>,
}

impl<'m> Matcher<'m> {
    pub fn new(
        profile: &'m Profile<'m>,
        targets: &'m [Target],
        rules: &'m Rules,
        options: MatchOptions<'m>,
    ) -> Result<Self> {
        refuse_incomparable(profile, targets)?;
        let (index, fitter) = (Index::new(targets, options.rivals), Fitter::new(profile, targets));
        Ok(Self { profile, rules, index, fitter, found: Matching::default(), for_llvm: options.for_llvm })
    }

    pub fn reader_asks_with(&self, separator: u8) -> bool {
        self.profile.flags.has(Flags::IR) && self.for_llvm.map_or(b';', separator_for) == separator
    }

    /// Pairs a record with the name at `first`; `renamed` says why that is not the record's own name.
    pub fn pair(&self, record: &Record<'_>, first: u32, method: Method, renamed: Option<Cause>) -> Match {
        let (fit, slot) = self.fitter.best(record, &self.index, first);
        let is_misspelled = self.reader_asks_with(b':') && record.name().contains(&b';');
        let renamed = renamed.or(is_misspelled.then_some(Cause::NameSeparator));
        Match::Paired(Pair { function: self.index.id(slot), method, renamed, fit })
    }

    /// Gives a record the name of the function in `slot`.
    pub fn step(&self, action: Action, record: usize, slot: u32) -> Step<'static> {
        let function = self.index.function(slot);
        Step::new(record, action, Cow::Owned(function.name.to_vec()), function.name_hash)
    }

    pub fn finish(mut self) -> Matching {
        self.set_aside_context_sensitive();
        self.heed_forced_placement();
        let (records, Matching { matches, renames, .. }) = (&self.profile.records, &mut self.found);
        let misfits = |step: &Step<'_>| matches[step.record()].pair().map(|pair| pair.fit.is_excluded());
        // A context-sensitive record that is set aside goes where its function's other record goes.
        let staying = renames.steps.iter().filter(|step| misfits(step) == Some(true));
        let staying: HashSet<_> = staying.map(|step| records[step.record()].name_hash()).collect();
        for step in renames.steps.iter_mut().filter(|step| step.action == Action::Rename) {
            if misfits(step).unwrap_or_else(|| staying.contains(&records[step.record()].name_hash())) {
                step.action = Action::Reference;
            }
        }
        // A record that the targets say nothing about follows the rules.
        let is_unpaired = |record: usize| matches!(matches[record], Match::NotFound | Match::NotParsed);
        renames.add_declared(self.profile, self.rules, is_unpaired);
        self.found
    }

    /// A build that is itself told where counters go reads them so, whatever the profile's flags say.
    fn heed_forced_placement(&mut self) {
        let forces = |target: &Target| {
            target.capture.as_ref().is_some_and(|capture| capture.is_trained() == Some(false))
                && target.flags.is_some_and(|flags| flags.places_counters_beyond(self.profile.flags))
        };
        let is_forced = Vec::from_iter(self.index.targets.iter().map(forces));
        for (record, found) in self.profile.records.iter().zip(&mut self.found.matches) {
            if let Match::Paired(pair) = found
                && is_forced[pair.function.target as usize]
                && pair.fit <= Fit::OtherValueSites
                && record.counters().len() > 1
                && record.weight() > 0
            {
                pair.fit = Fit::Misread;
            }
        }
    }

    fn set_aside_context_sensitive(&mut self) {
        let mut shapes = self.index.targets_in_use().flat_map(|it| &it.functions).filter_map(|it| it.shape);
        if self.profile.records.par_iter().any(|record| self.profile.is_context_sensitive(record))
            && !shapes.any(|shape| shape.cfg_hash.has_context_sensitive_bit())
        {
            let records = self.profile.records.iter().zip(&mut self.found.matches);
            let records = records.filter(|(record, _)| self.profile.is_context_sensitive(record));
            records.for_each(|(_, found)| *found = Match::SetAside);
        }
    }
}

fn refuse_incomparable(profile: &Profile<'_>, targets: &[Target]) -> Result<()> {
    if profile.flags.has(Flags::ENTRY_COVERAGE) {
        let cause =
            "the profile records only which functions ran, and compilers refuse to optimise with such a one";
        return Err(Error::new(ErrorKind::Unsupported, cause)
            .with_advice("Train without -pgo-function-entry-coverage."));
    }
    let describe = |flags: Flags| match flags.instrumentation() {
        Instrumentation::Ir => "IR instrumentation (-fprofile-generate)",
        Instrumentation::FrontEnd => "front-end instrumentation (-fprofile-instr-generate)",
    };
    let ours = describe(profile.flags);
    // An empty profile has no real kind, and gets its own verdict.
    for target in targets.iter().filter(|_| !profile.records.is_empty() && profile.states_its_kind) {
        if let Some(theirs) = target.flags.map(describe).filter(|&theirs| theirs != ours) {
            let cause = format!(
                "has {theirs}, but the profile comes from {ours}, so their hashes cannot be compared"
            );
            return Err(Error::new(ErrorKind::Incompatible, cause)
                .in_file(&target.path)
                .with_advice(profile.flags.get_target_advice()));
        }
    }
    Ok(())
}
