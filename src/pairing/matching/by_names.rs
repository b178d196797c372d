//! The second stage: the records that the lookup does not find, under other names.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt, HashSet};
use rayon::prelude::*;

use super::cause::Cause;
use super::fit::Fit;
use super::matcher::Matcher;
use super::model::{Match, Method, Pair};
use super::names::{self, Link, Name, Spelling};
use super::platforms::Platforms;
use super::renames::Step;
use crate::binary::Naming;
use crate::pairing::rules::{Action, ActiveRules};
use crate::profile::Record;
use crate::symbol::{NameHash, PgoName, files_of};

/// The distinct names that are left over in the profile, as the rules rename them.
#[derive(Default)]
struct Sources<'m> {
    names: Vec<Name<'m>>,
    /// Each leftover record, with the place of its name.
    members: Vec<(usize, usize)>,
    /// How many records a rule would rename, though the target asks for them as they are.
    overruled: usize,
}

impl<'m> Matcher<'m> {
    /// `found` has, for each record, the first slot of its own name. Returns, for each first slot, whether a
    /// record reaches it as the profile stands.
    pub fn match_by_names(&mut self, found: &[Option<u32>]) -> Vec<bool> {
        let targets = &Vec::from_iter(self.index.targets_in_use());
        let platforms = Platforms::of(self.profile, targets);
        let rules = self.rules.between(platforms.trained, platforms.targets.iter().copied());
        let mut is_reached = vec![false; self.index.slots()];
        found.iter().flatten().for_each(|&first| is_reached[first as usize] = true);

        let sources = self.sources(found);
        if sources.overruled > 0 {
            self.found.warnings.push(format!(
                "records that the rules would rename, but that the target uses as they are: {}. They keep their \
                 names; `profport remap` without a target follows the rules alone",
                sources.overruled
            ));
        }
        if !sources.names.is_empty() {
            self.link(&sources, found, &rules, &mut is_reached);
        }
        self.found.has_other_library = platforms.have_other_library;
        self.found.without_record = self.count_unreached(&is_reached);
        self.found.renames.listed = names::link_vtables(&self.profile.vtable_names, targets, &rules);
        self.found.rules_used = rules.names();
        self.found.unused_rules = self.rules.unused(self.profile.known_keys(), true);
        is_reached
    }

    fn sources(&self, found: &[Option<u32>]) -> Sources<'m> {
        let (mut sources, mut places) = (Sources::default(), HashMap::new());
        let records = self.profile.records.iter().enumerate();
        for (number, record) in records.filter(|&(at, _)| found[at].is_none() || self.rules.has_files()) {
            let declared = self.rules.function_name(record.name(), record.name_hash(), record.cfg_hash());
            let is_used = |pair: Pair| {
                pair.fit <= Fit::OtherValueSites || pair.renamed.is_some() && !pair.fit.is_excluded()
            };
            if self.found.matches[number].pair().is_some_and(is_used) {
                sources.overruled += usize::from(declared.is_some());
                continue;
            }
            if found[number].is_some() && declared.is_none() {
                continue;
            }
            let names = &mut sources.names;
            let place = *places.entry((record.name_hash(), declared.is_some())).or_insert(names.len());
            if place == names.len() {
                let is_declared = declared.is_some();
                names.push(Name {
                    is_declared,
                    ..Name::new(declared.unwrap_or(Cow::Borrowed(record.name())))
                });
            }
            names[place].shapes.push(self.fitter.fingerprint(record.cfg_hash(), record.counters().len()));
            names[place].has_branches |= record.counters().len() > 1;
            sources.members.push((number, place));
        }
        sources
    }

    fn link(
        &mut self,
        sources: &Sources<'m>,
        found: &[Option<u32>],
        rules: &ActiveRules<'_>,
        is_reached: &mut [bool],
    ) {
        let records = &self.profile.records;
        let slots = self.candidate_slots(sources, is_reached);
        let names: Vec<_> =
            slots.par_iter().map(|&slot| self.target_name(slot, is_reached[slot as usize])).collect();
        let [trained_files, target_files] = self.files_for(sources);
        let source_paths =
            Vec::from_iter(self.index.targets_in_use().flat_map(|target| &target.source_paths));
        let links =
            names::link(&sources.names, &names, (&trained_files, &target_files), &source_paths, rules);

        for &(record, source) in &sources.members {
            self.found.matches[record] = match &links[source] {
                Link::To { target, cause, spelling } => {
                    let first = slots[*target];
                    let (method, cause) = match PgoName::split(records[record].name()).scheme() {
                        _ if sources.names[source].is_declared => (Method::Rule, Some(Cause::Rule)),
                        scheme if scheme.is_rust() => (Method::RustPath, *cause),
                        _ if matches!(spelling, Spelling::Assumed(_)) => (Method::AssumedPath, *cause),
                        _ if names[*target].naming == Naming::Reconstructed => {
                            (Method::Reconstructed, *cause)
                        }
                        _ => (Method::Spelling, *cause),
                    };
                    let step = match spelling {
                        Spelling::Target => Some(self.step(Action::Rename, record, first)),
                        Spelling::Composed(name) | Spelling::Assumed(name) => {
                            Some(Step::new(record, Action::Rename, name.to_vec().into(), NameHash::of(name)))
                        }
                        Spelling::NotKnown => None,
                    };
                    is_reached[first as usize] |= cause.is_none();
                    self.found.renames.steps.extend(cause.and(step));
                    self.pair(&records[record], first, method, cause)
                }
                // A rule that leads nowhere takes nothing from what the compiler's own lookup found.
                _ if found[record].is_some() => continue,
                Link::Several(targets) => {
                    let candidates = targets.iter().map(|&target| self.index.id(slots[target])).collect();
                    self.found.candidates.insert(record, candidates);
                    Match::Ambiguous
                }
                Link::None => Match::NotFound,
                Link::NotParsed => Match::NotParsed,
            };
        }
    }

    /// The file prefixes of each side. That takes a pass over all names, which global C++ names do without.
    fn files_for(&self, sources: &Sources<'_>) -> [Vec<&'m [u8]>; 2] {
        let mut parts = sources.names.iter().map(|name| PgoName::split(&name.text));
        if !parts.any(|name| name.file.is_some() || name.scheme().is_rust()) {
            return Default::default();
        }
        let functions =
            Vec::from_iter(self.index.targets_in_use()).into_par_iter().flat_map(|it| &it.functions);
        let exact = functions.filter(|it| it.naming == Naming::Exact).map(|function| &*function.name);
        rayon::join(|| files_of(self.profile.records.par_iter().map(Record::name)), || files_of(exact)).into()
    }

    pub fn first_slots(&self) -> impl ParallelIterator<Item = u32> {
        (0..self.index.slots() as u32).into_par_iter().filter(|&slot| self.index.is_first(slot))
    }

    /// A function that has its record is no candidate, unless it can have several: one whose file is not
    /// known, one that a rule leads to, or a Rust function, which a profile may hold from several builds.
    fn candidate_slots(&self, sources: &Sources<'_>, is_reached: &[bool]) -> Vec<u32> {
        let declared = sources.names.par_iter().filter(|name| name.is_declared);
        let led_to: HashSet<u32> =
            declared.filter_map(|name| self.index.find(NameHash::of(&name.text))).collect();
        let is_rust = |name: &[u8]| PgoName::split(name).scheme().is_rust();
        let has_rust = sources.names.par_iter().any(|name| is_rust(&name.text));
        let may_be_shared = |slot: u32| {
            let function = self.index.function(slot);
            function.naming != Naming::Exact || led_to.contains(&slot) || has_rust && is_rust(&function.name)
        };
        self.first_slots().filter(|&slot| !is_reached[slot as usize] || may_be_shared(slot)).collect()
    }

    fn target_name(&self, first: u32, is_taken: bool) -> Name<'m> {
        let namesakes = || self.index.namesakes(first).map(|slot| self.index.function(slot));
        let shapes = namesakes().filter_map(|function| function.shape);
        Name {
            shapes: shapes
                .map(|shape| self.fitter.fingerprint(shape.cfg_hash, shape.counters as usize))
                .collect(),
            naming: namesakes().map(|function| function.naming).min().unwrap_or(Naming::Exact),
            is_taken,
            abi: self.index.targets[self.index.id(first).target as usize].platform.abi,
            ..Name::new(Cow::Borrowed(&self.index.function(first).name))
        }
    }

    fn count_unreached(&self, is_reached: &[bool]) -> Vec<usize> {
        let mut counts = vec![0; self.index.targets.len()];
        let firsts = (0..self.index.slots() as u32)
            .filter(|&slot| !is_reached[slot as usize] && self.index.is_first(slot));
        for slot in firsts.flat_map(|first| self.index.namesakes(first)) {
            counts[self.index.id(slot).target as usize] += 1;
        }
        counts
    }
}
