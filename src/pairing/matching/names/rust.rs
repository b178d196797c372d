//! The rounds for Rust: the same path under other hashes, or in another codegen unit.
//!
//! A legacy name does not say which instance of a generic it is, and either mangling may have one instance
//! in several crates or units. So a path pairs only where some evidence leaves one name on each side.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::board::{Board, Entry, Group};
use super::crates::{CrateDigests, KeptCrates};
use super::model::{Link, Spelling};
use crate::pairing::matching::Cause;
use crate::symbol::{CodegenUnit, PgoName, RustName, Scheme, digest};

/// What can tell names with one path apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Clue {
    Symbol,
    /// The crate for which the instance was compiled.
    Home,
    /// Corresponding codegen units.
    Unit,
    Shape,
}

use Clue::{Home, Shape, Symbol, Unit};

/// A CFG is weak evidence, so it comes after what a v0 name states, and before what a legacy name only hints.
const V0_ROUNDS: &[&[Clue]] = &[&[Symbol], &[], &[Home], &[Home, Unit], &[Home, Shape], &[Shape], &[]];
const LEGACY_ROUNDS: &[&[Clue]] =
    &[&[Symbol], &[Symbol, Unit], &[], &[Shape], &[Shape, Home], &[Shape, Unit], &[Unit], &[Shape], &[]];
/// For several records of one function, which may all have one counterpart.
const MERGING_ROUNDS: &[&[Clue]] = &[&[Symbol], &[Home, Unit, Shape], &[Home, Shape], &[Shape], &[Home], &[]];

struct Facts {
    origin: CrateDigests,
    /// How many builds of its crate the profile holds.
    builds: usize,
}

/// The names of one mangling in the profile, and of one in the target, by their places on the board.
struct Pass {
    ours: Vec<Option<Facts>>,
    theirs: Vec<Option<Facts>>,
    paths_name_instances: bool,
}

struct Rounds<'r, 'b> {
    board: &'r mut Board<'b>,
    ours: Vec<Option<Facts>>,
    theirs: Vec<Option<Facts>>,
    /// Where a path and an absence do not prove a rename: which names cannot have changed.
    kept: Option<KeptCrates>,
    their_units: HashSet<&'b [u8]>,
    /// For a unit of the profile, the target's unit where most of its paired functions are.
    units: HashMap<&'b [u8], &'b [u8]>,
}

/// `trained_files` holds all file prefixes in the profile.
pub fn pair(board: &mut Board<'_>, trained_files: &[&[u8]]) {
    const SCHEMES: [Scheme; 2] = [Scheme::RustV0, Scheme::RustLegacy];
    let schemes = |entries: &[Entry<'_>]| {
        Vec::from_iter(SCHEMES.into_iter().filter(|&it| entries.iter().any(|entry| entry.scheme == it)))
    };
    let (ours, theirs) = (schemes(&board.sources), schemes(&board.targets));
    if ours.is_empty() {
        return;
    }
    let builds = builds_of_crates(trained_files);
    let mut pairs: Vec<_> = ours.iter().flat_map(|&from| theirs.iter().map(move |&to| (from, to))).collect();
    pairs.sort_by_key(|(from, to)| from != to);
    if board.targets.iter().any(|entry| entry.scheme.is_rust() && entry.name.shapes.is_empty()) {
        // A plain binary also shows the prebuilt standard library, which is v0 whatever the program uses.
        // So only the mangling that has more of the profile's paths is the program's.
        for from in ours {
            let passes = pairs.iter().rev().filter(|it| it.0 == from);
            let passes = passes.map(|&(from, to)| Pass::new(board, from, to, &builds));
            if let Some(pass) = passes.max_by_key(|pass| pass.shared_paths(board)) {
                pass.run(board, true);
            }
        }
    } else {
        pairs.into_iter().for_each(|(from, to)| Pass::new(board, from, to, &builds).run(board, false));
    }
}

fn origins(side: &[Option<Facts>]) -> impl Iterator<Item = (usize, CrateDigests)> {
    side.iter().enumerate().filter_map(|(at, facts)| Some((at, facts.as_ref()?.origin)))
}

impl Pass {
    fn new(board: &Board<'_>, from: Scheme, to: Scheme, builds: &HashMap<&[u8], usize>) -> Self {
        let facts = |entry: &Entry<'_>, scheme: Scheme| {
            let name = RustName::parse((entry.scheme == scheme).then_some(&entry.name.text)?)?;
            let crates = [Some(name.crate_name().as_bytes()), name.home].into_iter().flatten();
            let path = if from == to { digest(&name.path) } else { digest(name.outline()) };
            let builds = crates.filter_map(|name| builds.get(name).copied()).max().unwrap_or(1);
            Some(Facts { origin: CrateDigests::new(&name, path), builds })
        };
        let sources = board.sources.par_iter().enumerate();
        Self {
            ours: sources
                .map(|(at, it)| (*board.link_of(at) == Link::None).then(|| facts(it, from))?)
                .collect(),
            theirs: board.targets.par_iter().map(|entry| facts(entry, to)).collect(),
            paths_name_instances: from == Scheme::RustV0 && to == from,
        }
    }

    fn shared_paths(&self, board: &Board<'_>) -> usize {
        let ours: HashSet<u64> = origins(&self.ours).map(|(_, origin)| origin.path).collect();
        let shared = origins(&self.theirs)
            .filter(|(target, origin)| board.targets[*target].name.is_taken || ours.contains(&origin.path));
        shared.map(|(_, origin)| origin.path).collect::<HashSet<_>>().len()
    }

    fn run(self, board: &mut Board<'_>, is_plain: bool) {
        let Self { ours, theirs, paths_name_instances } = self;
        let kept = (is_plain || !paths_name_instances).then(|| {
            KeptCrates::new(board, &Vec::from_iter(origins(&ours)), &Vec::from_iter(origins(&theirs)))
        });
        let their_units = board.targets.iter().filter_map(|entry| entry.parts.file).collect();
        Rounds { board, ours, theirs, kept, their_units, units: HashMap::default() }
            .run(paths_name_instances, is_plain);
    }
}

fn builds_of_crates<'f>(files: &[&'f [u8]]) -> HashMap<&'f [u8], usize> {
    let units = files.iter().filter_map(|file| CodegenUnit::parse(file));
    let mut builds = HashMap::default();
    for (name, _) in units.map(|unit| (unit.crate_name, unit.crate_hash)).collect::<HashSet<_>>() {
        *builds.entry(name).or_default() += 1;
    }
    builds
}

impl Rounds<'_, '_> {
    fn run(mut self, paths_name_instances: bool, is_plain: bool) {
        for clues in if paths_name_instances { V0_ROUNDS } else { LEGACY_ROUNDS } {
            for group in self.groups(clues, false) {
                if let (&[source], &[target]) = (&group.sources[..], &group.targets[..]) {
                    self.board.set(source, self.link(source, target));
                }
            }
        }
        for clues in MERGING_ROUNDS {
            for group in self.groups(clues, true).into_iter().filter(|group| group.targets.len() == 1) {
                let builds = self.ours[group.sources[0]].as_ref().map_or(1, |facts| facts.builds);
                if paths_name_instances
                    || clues.contains(&Symbol)
                    || (builds > 1 && group.sources.len() <= builds)
                {
                    for source in group.sources {
                        self.board.set(source, self.link(source, group.targets[0]));
                    }
                }
            }
        }
        // A crate can look unchanged after `remap`, so an instance without a record stays a candidate in any crate.
        self.kept.take_if(|_| !is_plain);
        for group in self.groups(&[], true) {
            let free: Vec<usize> =
                group.targets.iter().copied().filter(|&target| self.board.is_free(target)).collect();
            // Where every legacy instance has found its record, what is left is an instance that the target lacks.
            // So is one that `remap` would have renamed, had its crate changed.
            let is_alike = |ours: usize, theirs: usize| {
                self.board.sources[ours].name.shares_a_shape(self.board.targets[theirs].name)
            };
            let is_replaced =
                matches!((&group.sources[..], &free[..]), (&[ours], &[theirs]) if is_alike(ours, theirs));
            if paths_name_instances || !free.is_empty() && !is_replaced {
                let link = Board::several(if free.is_empty() { &group.targets } else { &free });
                group.sources.into_iter().for_each(|source| self.board.set(source, link.clone()));
            }
        }
    }

    fn groups(&mut self, clues: &[Clue], with_claimed: bool) -> Vec<Group> {
        if clues.contains(&Unit) {
            self.learn_units();
        }
        let key = |entry: &Entry<'_>, facts: &Facts, unit: Option<&[u8]>| {
            clues.iter().try_fold(facts.origin.path, |key, clue| match clue {
                Symbol => Some(digest((key, entry.parts.bare_symbol()))),
                Home => Some(digest((key, facts.origin.home))),
                Unit => Some(digest((key, unit?))),
                Shape => Some(digest((key, entry.name.shapes.first()?))),
            })
        };
        let may_pair = |facts: &&Facts| {
            clues.contains(&Symbol)
                || facts.builds > 1
                || self.kept.as_ref().is_none_or(|kept| kept.may_have_changed(facts.origin))
        };
        let board = &*self.board;
        board.groups(
            |source| {
                let entry = &board.sources[source];
                key(
                    entry,
                    self.ours[source].as_ref().filter(may_pair)?,
                    entry.parts.file.and_then(|file| self.units.get(file).copied()),
                )
            },
            |target| {
                let facts = self.theirs[target].as_ref().filter(|_| with_claimed || board.is_free(target))?;
                key(&board.targets[target], facts, board.targets[target].parts.file)
            },
        )
    }

    /// Units are numbered by size, so a number means little on another platform. Their functions say more.
    fn learn_units(&mut self) {
        let mut votes = Vec::new();
        for (source, entry) in
            self.board.sources.iter().enumerate().filter(|&(source, _)| self.ours[source].is_some())
        {
            if let Link::To { target, .. } = self.board.link_of(source) {
                votes.extend(entry.parts.file.zip(self.board.targets[*target].parts.file));
            }
        }
        votes.sort_unstable();
        let winners = votes.chunk_by(|a, b| a.0 == b.0).filter_map(|cast| {
            cast.chunk_by(|a, b| a == b).find(|same| same.len() * 2 > cast.len()).map(|same| same[0])
        });
        self.units = winners.collect();
    }

    fn link(&self, source: usize, target: usize) -> Link {
        let (ours, theirs) = (&self.board.sources[source], &self.board.targets[target]);
        let [our_unit, their_unit] =
            [ours, theirs].map(|entry| entry.parts.file.and_then(CodegenUnit::parse));
        let is_same_symbol = ours.parts.bare_symbol() == theirs.parts.bare_symbol();
        let cause = match (our_unit, their_unit) {
            _ if ours.scheme != theirs.scheme => Cause::ManglingScheme,
            _ if !is_same_symbol => Cause::CrateHash,
            (Some(a), Some(b)) if a.crate_name == b.crate_name && a.crate_hash != b.crate_hash => {
                Cause::CrateHash
            }
            _ => Cause::CodegenUnit,
        };
        if theirs.is_exact() {
            return Link::To { target, cause: Some(cause), spelling: Spelling::Target };
        }
        // Linking makes many symbols local that were not when instrumented, so the profile's linkage is kept.
        let file = ours.parts.file.and(theirs.parts.file.filter(|_| their_unit.is_some()));
        let spelling = match (ours.parts.file, file) {
            (Some(_), None) => Spelling::NotKnown,
            _ => {
                Spelling::Composed(PgoName { file, symbol: theirs.parts.symbol, ..ours.parts }.join().into())
            }
        };
        // One instance may be in several units, of which the linker keeps or shows only some.
        let is_same_crate = our_unit.zip(their_unit).is_some_and(|(a, b)| a.crate_name == b.crate_name);
        let has_moved = is_same_crate && ours.parts.file.is_some_and(|unit| !self.their_units.contains(unit));
        let differs = !is_same_symbol || has_moved;
        Link::To { target, cause: differs.then_some(cause), spelling }
    }
}
