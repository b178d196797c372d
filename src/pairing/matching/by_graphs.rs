//! The third stage: what the captures of both builds show.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::captures;
use super::cause::Cause;
use super::fit::Fit;
use super::index::FunctionId;
use super::matcher::Matcher;
use super::model::{Confidence, Match, Method};
use super::trained::{refuse_rewritten, trained_function, verify};
use crate::base::error::Result;
use crate::ir::align::{counters_agree, likeness};
use crate::ir::capture::{Body, Capture, FuncId};
use crate::pairing::rules::Action;
use crate::profile::Flags;
use crate::symbol::{PgoName, Scheme, family};

impl Matcher<'_> {
    pub fn match_by_graphs(&mut self, from: &Capture) -> Result<()> {
        let (records, targets) = (&self.profile.records, self.index.targets);
        let trained: Vec<_> = records.par_iter().map(|record| trained_function(from, record)).collect();
        let mut heirs: Vec<Vec<(FunctionId, Method)>> = vec![Vec::new(); from.functions.len()];
        for (target, capture) in (0..).zip(targets.iter().map(|target| target.capture.as_ref())) {
            let capture = capture.filter(|_| self.index.is_in_use(target as usize));
            let pairs = capture.map(|it| captures::pair(from, it, &self.seeds(from, &trained, target, it)));
            let pairs = pairs.unwrap_or_default();
            for (index, pair) in (0..).zip(&pairs) {
                pair.iter()
                    .for_each(|&(source, method)| heirs[source].push((FunctionId { target, index }, method)));
            }
            self.found.sources.push(pairs.into_iter().map(|pair| Some(pair?.0)).collect());
        }
        refuse_rewritten(self.profile, from, &trained, &self.found)?;
        self.found.warnings.extend(verify(self.profile, from)?);
        self.found.warnings.extend(from.warnings.iter().map(|warning| format!("--from: {warning}")));
        if targets.iter().all(|target| target.capture.is_none()) {
            self.found.warnings.push("--from has no effect unless a target is a capture too".to_owned());
        }
        let sources = trained.iter().enumerate().filter_map(|(record, source)| Some((record, (*source)?)));
        let moved: Vec<_> = sources
            .filter_map(|(record, source)| Some((record, self.pair_again(record, &heirs[source])?)))
            .collect();
        let is_moved: HashSet<usize> = moved.iter().map(|&(record, _)| record).collect();
        let steps: Vec<_> =
            moved.iter().map(|&(record, slot)| self.step(Action::Rename, record, slot)).collect();
        self.found.renames.steps.retain(|step| !is_moved.contains(&step.record()));
        self.found.renames.steps.extend(steps);
        self.find_misread(from, &trained);
        Ok(())
    }

    /// The functions of `capture` whose source the names alone make certain, as (source, function, method).
    fn seeds(
        &self,
        from: &Capture,
        trained: &[Option<FuncId>],
        target: u32,
        capture: &Capture,
    ) -> Vec<(FuncId, FuncId, Method)> {
        let mut weights = vec![0; from.functions.len()];
        for (source, record) in trained.iter().zip(&self.profile.records) {
            source.iter().for_each(|&source| weights[source] = record.weight());
        }
        let respelled = trained.iter().zip(&self.found.matches).filter_map(|(source, found)| {
            let pair = found.pair().filter(|it| it.function.target == target)?;
            let name = &*pair.function.resolve(self.index.targets).name;
            (pair.method.confidence() == Confidence::Certain).then_some((name, (*source)?, pair.method))
        });
        let same_names = from.ids().zip(&from.functions).map(|(id, it)| (&*it.name, id, Method::Lookup));
        let mut namesakes: Vec<_> = respelled.chain(same_names).collect();
        namesakes.sort_by_key(|&(_, source, _)| Reverse(weights[source]));

        let keys: HashSet<_> = capture.functions.iter().map(|it| (&*it.name, it.cfg_hash)).collect();
        let (mut heaviest, mut fitting, mut displaced) =
            (HashMap::default(), HashMap::default(), HashMap::default());
        for (name, source, method) in namesakes {
            let key = (name, from.functions[source].cfg_hash);
            heaviest.entry(name).or_insert((source, method));
            fitting.entry(key).or_insert((source, method));
            if weights[source] > 0 && !keys.contains(&key) {
                displaced.entry(name).or_insert((source, method));
            }
        }
        let seed = |id: FuncId| {
            let (name, cfg_hash) = (&*capture.functions[id].name, capture.functions[id].cfg_hash);
            // Of the variants that share a name, those that the linker discarded have zeros that say nothing.
            let &(source, method) = match fitting.get(&(name, cfg_hash)) {
                Some(own) if weights[own.0] > 0 => own,
                Some(own) => displaced.get(name).unwrap_or(own),
                None => heaviest.get(name)?,
            };
            (!is_another_program(from.body(source), capture.body(id))).then_some((source, id, method))
        };
        capture.ids().filter_map(seed).collect()
    }

    /// Gives a record one of the functions that the captures pair it with, unless it has one already or the
    /// compiler finds its name. Returns the first slot of the new name.
    fn pair_again(&mut self, number: usize, heirs: &[(FunctionId, Method)]) -> Option<u32> {
        let (record, targets) = (&self.profile.records[number], self.index.targets);
        if let Some(pair) = self.found.matches[number].pair()
            && (pair.method == Method::Lookup || heirs.iter().any(|&(id, _)| id == pair.function))
        {
            return None;
        }
        let misfits =
            |id: FunctionId| id.resolve(targets).shape.is_none_or(|it| it.cfg_hash != record.cfg_hash());
        let &(heir, method) = heirs.iter().min_by_key(|&&(id, _)| misfits(id))?;
        let function = heir.resolve(targets);
        let cause = if method != Method::Definition && family(record.name()) != family(&function.name) {
            Cause::Refactored
        } else {
            renaming_cause(PgoName::split(record.name()), PgoName::split(&function.name))
        };
        let first = self.index.find(function.name_hash)?;
        self.found.matches[number] = self.pair(record, first, method, Some(cause));
        self.found.candidates.remove(&number);
        Some(first)
    }

    /// A record that fits under another name counts too: renaming it would do harm.
    fn find_misread(&mut self, from: &Capture, trained: &[Option<FuncId>]) {
        let (targets, records, flags) = (self.index.targets, &self.profile.records, self.profile.flags);
        self.found.matches.par_iter_mut().zip(trained).zip(records).for_each(|((found, source), record)| {
            if let Match::Paired(pair) = found
                && pair.fit <= Fit::OtherValueSites
                && let Some((source, capture)) =
                    source.zip(targets[pair.function.target as usize].capture.as_ref())
                && record.weight() > 0
                // The compiler follows the profile's flags, and then places no counter as the capture has it.
                && capture.raw_version.is_none_or(|word| !flags.places_counters_beyond(Flags(word)))
                && !counters_agree(from.body(source), capture.body(FuncId(pair.function.index)))
            {
                pair.fit = Fit::Misread;
            }
        });
    }
}

/// Every program has a `main`, and one project may build several.
fn is_another_program(trained: Body<'_>, target: Body<'_>) -> bool {
    matches!(&*target.function().name, b"main" | b"wmain" | b"WinMain" | b"wWinMain")
        && trained.origin_key() != target.origin_key()
        && likeness(trained, target) < 0.5
}

fn renaming_cause(old: PgoName<'_>, new: PgoName<'_>) -> Cause {
    match (old.scheme(), new.scheme()) {
        (old, new) if old != new => Cause::ManglingScheme,
        _ if old.symbol == new.symbol && old.file.is_some() != new.file.is_some() => Cause::Linkage,
        (Scheme::RustLegacy | Scheme::RustV0, _) if old.symbol == new.symbol => Cause::CodegenUnit,
        (Scheme::RustLegacy | Scheme::RustV0, _) => Cause::CrateHash,
        _ if old.symbol == new.symbol => Cause::SourcePath,
        _ => Cause::ManglingDetail,
    }
}
