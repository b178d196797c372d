//! Which Rust names cannot have changed, because their crates kept their hashes.
//!
//! A name may be absent because it was inlined, or because the program no longer uses that instance of a
//! generic. Without this, it would be paired with another instance.

use foldhash::HashSet;

use super::board::{Board, Entry};
use crate::symbol::{CodegenUnit, RustName, STANDARD_CRATES, Scheme, digest};

/// Digests of a function's path, and of the names of the crates whose hashes go into its symbol.
#[derive(Clone, Copy)]
pub struct CrateDigests {
    pub path: u64,
    defining: u64,
    /// The crate for which the instance was compiled, which depends on every other that it involves.
    pub home: Option<u64>,
}

impl CrateDigests {
    pub fn new(name: &RustName<'_>, path: u64) -> Self {
        Self { path, defining: digest(name.crate_name().as_bytes()), home: name.home.map(digest) }
    }

    fn crates(self) -> impl Iterator<Item = u64> {
        [Some(self.defining), self.home].into_iter().flatten()
    }
}

pub struct KeptCrates {
    kept: HashSet<u64>,
    has_any_changed: bool,
}

impl KeptCrates {
    /// Each side lists its names by their place on the board. One symbol on both sides vouches for its crates.
    pub fn new(board: &Board<'_>, ours: &[(usize, CrateDigests)], theirs: &[(usize, CrateDigests)]) -> Self {
        let symbol = |entry: &Entry<'_>| digest(entry.parts.bare_symbol());
        let [our_symbols, their_symbols] =
            [&board.sources, &board.targets].map(|side| side.iter().map(symbol).collect::<HashSet<_>>());
        let in_profile = |entry: &Entry<'_>| entry.name.is_taken || our_symbols.contains(&symbol(entry));
        let ours_shared = ours.iter().map(|&(source, origin)| (&board.sources[source], origin));
        let ours_shared = ours_shared.filter(|(entry, _)| their_symbols.contains(&symbol(entry)));
        let theirs_shared = theirs.iter().map(|&(target, origin)| (&board.targets[target], origin));
        let mut kept = HashSet::default();
        for (entry, origin) in theirs_shared.filter(|(entry, _)| in_profile(entry)).chain(ours_shared) {
            // A legacy symbol may be the same in each crate that has a copy, so only its prefix tells of its home.
            let tells_of_home =
                entry.name.is_taken || entry.scheme == Scheme::RustV0 && entry.parts.file.is_none();
            kept.extend(origin.home.filter(|_| tells_of_home).into_iter().chain([origin.defining]));
        }
        let [our_builds, their_builds] = [&board.sources, &board.targets].map(|side| {
            let units = side.iter().filter_map(|entry| CodegenUnit::parse(entry.parts.file?));
            units.map(|unit| (unit.crate_name, unit.crate_hash)).collect::<HashSet<_>>()
        });
        kept.extend(our_builds.intersection(&their_builds).map(|&(name, _)| digest(name)));

        // A crate has changed if both sides have a path of it, and no symbol.
        let standard = STANDARD_CRATES.map(|name| digest(name.as_bytes()));
        let paths =
            |&(_, origin): &(usize, CrateDigests)| origin.crates().map(move |name| (name, origin.path));
        let shown: HashSet<(u64, u64)> = theirs.iter().flat_map(paths).collect();
        let has_changed = |(name, path): (u64, u64)| {
            shown.contains(&(name, path)) && !kept.contains(&name) && !standard.contains(&name)
        };
        Self { has_any_changed: kept.is_empty() || ours.iter().flat_map(paths).any(has_changed), kept }
    }

    pub fn may_have_changed(&self, origin: CrateDigests) -> bool {
        self.has_any_changed && origin.home.is_none_or(|home| !self.kept.contains(&home))
    }
}
