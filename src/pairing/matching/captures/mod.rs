//! Pairs the functions of two captures by where they are defined, their template arguments, their callers and
//! their contents.

mod alike;
pub mod spelling;

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use self::alike::Origins;
use self::spelling::{sorted_bounds, types_named, words};
use super::model::Method;
use crate::ir::align::align;
use crate::ir::capture::{Body, Capture, FuncId};
use crate::symbol::{PgoName, readable};

/// For each function of `target`, the function of `source` that it is. `seeds` are (source, target) pairs
/// known by name. Several functions share a source only where they are copies of one instance.
pub fn pair(
    source: &Capture,
    target: &Capture,
    seeds: &[(FuncId, FuncId, Method)],
) -> Vec<Option<(FuncId, Method)>> {
    let mut pairs = Pairs {
        captures: [source, target],
        sources: vec![None; target.functions.len()],
        is_taken: vec![false; source.functions.len()],
        unfollowed: Vec::new(),
        origins: Origins::of([source, target]),
    };
    seeds.iter().for_each(|&(from, to, method)| pairs.add(from, to, method));
    for spelling in [sorted_bounds, types_named] {
        // An edit deals copies out to other codegen units, so callers know better than the units' numbers.
        let (single, several): (Vec<_>, _) = pairs
            .rust_instances(spelling)
            .into_iter()
            .partition(|copies| copies.iter().all(|it| it.len() == 1));
        for instances in [single, several] {
            instances.iter().for_each(|copies| pairs.pair_copies(copies));
            pairs.follow_calls();
        }
    }
    pairs.pair_instances(Body::definition);
    pairs.follow_calls();
    // An edit may have moved the definition to another line.
    pairs.pair_instances(Body::origin_key);
    pairs.pair_alike();
    pairs.follow_calls();
    pairs.sources
}

struct Pairs<'a> {
    captures: [&'a Capture; 2],
    sources: Vec<Option<(FuncId, Method)>>,
    is_taken: Vec<bool>,
    /// Pairs whose calls have not been compared yet.
    unfollowed: Vec<(FuncId, FuncId)>,
    origins: Origins,
}

/// The members of one class: those of the source, and those of the target.
type Class = [Vec<FuncId>; 2];

impl<'a> Pairs<'a> {
    fn add(&mut self, from: FuncId, to: FuncId, method: Method) {
        if self.sources[to].is_none() {
            self.sources[to] = Some((from, method));
            self.is_taken[from] = true;
            self.unfollowed.push((from, to));
        }
    }

    fn is_open(&self, side: usize, index: FuncId) -> bool {
        if side == 0 { !self.is_taken[index] } else { self.sources[index].is_none() }
    }

    fn everything(&self) -> Class {
        self.captures.map(|capture| capture.ids().collect())
    }

    /// Splits a class by a key, and keeps the parts that have a source and an open target.
    fn split<K: Hash + Eq + Send>(
        &self,
        class: &Class,
        key: impl Fn(Body<'a>) -> Option<K> + Sync,
    ) -> Vec<Class> {
        let mut parts: HashMap<K, Class> = HashMap::default();
        for (side, members) in class.iter().enumerate() {
            let keyed = |&index: &FuncId| Some((key(self.captures[side].body(index))?, index));
            for (key, index) in members.par_iter().with_min_len(64).filter_map(keyed).collect::<Vec<_>>() {
                parts.entry(key).or_default()[side].push(index);
            }
        }
        let is_useful =
            |[from, to]: &Class| !from.is_empty() && to.iter().any(|&index| self.is_open(1, index));
        let mut parts: Vec<Class> = parts.into_values().filter(is_useful).collect();
        parts.sort_unstable();
        parts
    }

    /// Rust's debug info spells out every generic argument, so it identifies an instance, of which each
    /// crate and codegen unit may have a copy.
    fn rust_instances(&self, spelling: fn(&[u8]) -> Vec<u8>) -> Vec<Class> {
        let mut instances = Vec::new();
        let instance = |body: Body<'a>| {
            let is_rust = PgoName::split(&body.function().name).scheme().is_rust();
            (is_rust && body.scope().line != 0).then(|| (body.origin_key(), spelling(&body.scope().name)))
        };
        for alike in self.split(&self.everything(), instance) {
            let paths = |body: Body<'_>| Some(sorted_bounds(readable(&body.function().name).as_bytes()));
            let lines = |body: Body<'_>| Some(body.scope().line);
            for same_path in self.split(&alike, paths) {
                // The source may have been edited, so that the one definition has another line.
                if self.has_one_definition(&same_path) {
                    instances.push(same_path);
                } else {
                    instances.extend(self.split(&same_path, lines));
                }
            }
        }
        instances
    }

    fn has_one_definition(&self, class: &Class) -> bool {
        self.captures.iter().zip(class).all(|(capture, members)| {
            members
                .iter()
                .all(|&index| capture.body(index).definition() == capture.body(members[0]).definition())
        })
    }

    /// Copies prefer one of the same codegen unit, then of the same crate, then any that is free.
    fn pair_copies(&mut self, copies: &Class) {
        let unit = |body: Body<'a>| {
            PgoName::split(&body.function().name).file.unwrap_or_default().split(|&byte| byte == b'.')
        };
        let by_unit = self.split(copies, |body| Some((unit(body).next(), unit(body).next_back())));
        let by_crate = self.split(copies, |body| Some(unit(body).next()));
        for class in by_unit.iter().chain(&by_crate).chain([copies]) {
            let [from, to] = self.open_members(class);
            from.into_iter().zip(to).for_each(|(from, to)| self.add(from, to, Method::Definition));
        }
        copies[1].iter().for_each(|&to| self.add(copies[0][0], to, Method::Definition));
    }

    fn open_members(&self, class: &Class) -> Class {
        [0, 1].map(|side| class[side].iter().copied().filter(|&index| self.is_open(side, index)).collect())
    }

    /// Paired callers call paired callees at the same place, which settles instances that look alike.
    fn follow_calls(&mut self) {
        while !self.unfollowed.is_empty() && self.sources.contains(&None) {
            let callers = std::mem::take(&mut self.unfollowed);
            let [source, target] = self.captures;
            let mut votes: Vec<(FuncId, FuncId)> = (callers.par_iter())
                .flat_map_iter(|&(from, to)| matched_callees(source.body(from), target.body(to)))
                .filter(|&(from, to)| self.is_open(0, from) && self.is_open(1, to))
                .collect();
            votes.sort_unstable();
            votes.dedup();
            votes.retain(|&(from, to)| {
                let (from, to) = (source.body(from), target.body(to));
                from.name_key() == to.name_key() || self.origins.is_renamed(from, to)
            });
            let mut partners: [HashMap<FuncId, u32>; 2] = Default::default();
            for &(from, to) in &votes {
                *partners[0].entry(from).or_default() += 1;
                *partners[1].entry(to).or_default() += 1;
            }
            for (from, to) in
                votes.into_iter().filter(|(from, to)| partners[0][from] == 1 && partners[1][to] == 1)
            {
                self.add(from, to, Method::Callers);
            }
        }
    }

    fn pair_alike(&mut self) {
        let mut open = self.open_members(&self.everything());
        for (side, functions) in open.iter_mut().enumerate() {
            functions.retain(|&function| self.origins.is_only_on(side, self.captures[side].body(function)));
        }
        alike::pairs(self.captures, &open)
            .into_iter()
            .for_each(|(from, to)| self.add(from, to, Method::Contents));
    }

    /// Among the functions of one place: the only one, or the only one with these template arguments and parameters.
    fn pair_instances<K: Hash + Eq + Send>(&mut self, place: fn(Body<'a>) -> K) {
        let definition = |body: Body<'a>| (body.scope().line != 0).then(|| place(body));
        for instances in self.split(&self.everything(), definition) {
            let words = |body: Body<'_>| HashSet::from_iter(words_of(body));
            let [ours, theirs] = [0, 1].map(|side| -> HashSet<Vec<u8>> {
                instances[side].iter().flat_map(|&index| words(self.captures[side].body(index))).collect()
            });
            // A word that one build never uses is a matter of spelling, such as `class` or `__cxx11`.
            let shared_words = |body: Body<'_>| {
                let mut shared: Vec<_> = words(body)
                    .into_iter()
                    .filter(|word| ours.contains(word) && theirs.contains(word))
                    .collect();
                shared.sort_unstable();
                Some(shared)
            };
            for class in self.split(&instances, shared_words) {
                if let [&[from], &[to]] = class.each_ref().map(Vec::as_slice)
                    && self.is_open(0, from)
                    && alike::is_confirmed(self.captures[0].body(from), self.captures[1].body(to))
                {
                    self.add(from, to, Method::Definition);
                }
            }
        }
    }
}

/// The functions that two bodies call at the same places, through inlining on either side.
fn matched_callees(source: Body<'_>, target: Body<'_>) -> Vec<(FuncId, FuncId)> {
    let (mut callees, mut pending) = (Vec::new(), vec![(source, target)]);
    let mut seen = HashSet::default();
    while let Some((source, target)) = pending.pop() {
        for found in align(source, target).into_iter().filter(|found| found.is_sure) {
            let Some((from, to)) = source.callee(found.source).zip(target.callee(found.target)) else {
                continue;
            };
            match (from.frame, to.frame) {
                (0, 0) => callees.push((from.index, to.index)),
                _ if from.name_key() != to.name_key() => {}
                _ if seen.insert((from.index, from.frame, to.index, to.frame)) => pending.push((from, to)),
                _ => {}
            }
        }
    }
    callees
}

/// The identifiers and numbers in a function's name, with its template arguments and parameters.
fn words_of(body: Body<'_>) -> Vec<Vec<u8>> {
    let name = readable(&body.function().name);
    words(name.as_bytes()).chain(words(&body.scope().name)).map(<[u8]>::to_vec).collect()
}
