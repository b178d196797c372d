//! The state of pairing by name: who is still free, and the groups that a key brings together.

use foldhash::HashSet;
use rayon::prelude::*;

use super::files::{FileClasses, base_name_digest, count_shared_components, numberless_digest};
use super::model::{Link, Name, Spelling};
use super::prefixes::{Prefix, TargetPaths};
use crate::binary::Naming;
use crate::pairing::matching::Cause;
use crate::symbol::cxx::declaration::AnonymousNamespaceStyle;
use crate::symbol::{PgoName, Scheme, digest};

/// How many candidates an ambiguous name keeps for reports.
const LISTED_CANDIDATES: usize = 8;

/// CFGs are compared only among this many pairs, which keeps the cost linear.
const MOST_CHOICES: usize = 4096;

/// A name, taken apart once.
#[derive(Debug)]
pub struct Entry<'b> {
    pub name: &'b Name<'b>,
    pub parts: PgoName<'b>,
    pub scheme: Scheme,
    /// `parts.bare_symbol()` and its digest, which every round would otherwise load the name again for.
    pub bare_symbol: &'b [u8],
    pub bare_digest: u64,
    pub style: AnonymousNamespaceStyle,
}

impl<'b> Entry<'b> {
    fn new(name: &'b Name<'b>) -> Self {
        let parts = PgoName::split(&name.text);
        let bare_symbol = parts.bare_symbol();
        Self {
            name,
            parts,
            bare_symbol,
            bare_digest: digest(bare_symbol),
            scheme: parts.scheme(),
            style: AnonymousNamespaceStyle::default(),
        }
    }

    pub fn is_exact(&self) -> bool {
        self.name.naming == Naming::Exact
    }
}

/// The names that share a key; neither list is empty.
#[derive(Debug)]
pub struct Group {
    pub sources: Vec<usize>,
    pub targets: Vec<usize>,
}

/// Ways in which two functions can be in the same place, surest first.
#[derive(Clone, Copy)]
enum Place {
    /// Both are global, or local to corresponding files.
    SameFile,
    /// The target shows only roughly which file.
    SameBaseName,
    TargetHasNoFile,
    SourceHasNoFile,
    /// Local to files whose names differ only in a number, as those of a unity build do.
    NumberedFile,
    AnyFile,
}

impl Place {
    const ALL: [Self; 6] = [
        Self::SameFile,
        Self::SameBaseName,
        Self::TargetHasNoFile,
        Self::SourceHasNoFile,
        Self::NumberedFile,
        Self::AnyFile,
    ];
}

#[derive(Debug)]
pub struct Board<'b> {
    pub sources: Vec<Entry<'b>>,
    pub targets: Vec<Entry<'b>>,
    files: FileClasses,
    paths: TargetPaths<'b>,
    links: Vec<Link>,
    is_claimed: Vec<bool>,
}

impl<'b> Board<'b> {
    pub fn new(
        sources: &'b [Name<'b>],
        targets: &'b [Name<'b>],
        files: FileClasses,
        paths: TargetPaths<'b>,
    ) -> Self {
        Self {
            sources: sources.par_iter().map(Entry::new).collect(),
            targets: targets.par_iter().map(Entry::new).collect(),
            files,
            paths,
            links: vec![Link::None; sources.len()],
            is_claimed: targets.iter().map(|target| target.is_taken).collect(),
        }
    }

    pub fn into_links(self) -> Vec<Link> {
        self.links
    }

    pub fn link_of(&self, source: usize) -> &Link {
        &self.links[source]
    }

    pub fn is_open(&self, source: usize) -> bool {
        !matches!(self.links[source], Link::To { .. })
    }

    pub fn is_free(&self, target: usize) -> bool {
        !self.is_claimed[target]
    }

    pub fn set(&mut self, source: usize, mut link: Link) {
        match &mut link {
            Link::To { target, .. } => self.is_claimed[*target] = true,
            Link::Several(targets) => targets.truncate(LISTED_CANDIDATES),
            Link::None | Link::NotParsed => {}
        }
        self.links[source] = link;
    }

    /// Switches the unpaired names of one side that have an anonymous namespace to the other style, and returns
    /// their indices.
    pub fn switch_anonymous_namespace_style(&mut self, is_target: bool) -> Vec<usize> {
        let is_unpaired =
            |index: usize| if is_target { !self.is_claimed[index] } else { self.links[index] == Link::None };
        let entries = if is_target { &mut self.targets } else { &mut self.sources };
        let switch = |(index, entry): (usize, &mut Entry<'_>)| {
            let is_affected = entry.scheme == Scheme::Msvc
                && is_unpaired(index)
                && entry.parts.find_anonymous_namespace().is_some();
            is_affected.then(|| entry.style = AnonymousNamespaceStyle::Repeated).map(|()| index)
        };
        entries.par_iter_mut().enumerate().filter_map(switch).collect()
    }

    pub fn several(targets: &[usize]) -> Link {
        Link::Several(targets.iter().copied().take(LISTED_CANDIDATES).collect())
    }

    /// Groups the open sources, and all targets, by a key. A name without a key stays out.
    pub fn groups(
        &self,
        source_key: impl Fn(usize) -> Option<u64> + Sync,
        target_key: impl Fn(usize) -> Option<u64> + Sync,
    ) -> Vec<Group> {
        let open = (0..self.sources.len()).into_par_iter().filter(|&source| self.is_open(source));
        let mut keyed: Vec<_> =
            open.filter_map(|source| Some((source_key(source)?, false, source))).collect();
        if keyed.is_empty() {
            return Vec::new();
        }
        let targets = (0..self.targets.len()).into_par_iter();
        keyed.par_extend(targets.filter_map(|target| Some((target_key(target)?, true, target))));
        Self::group_by_key(keyed)
    }

    /// Each item of `keyed` is a key, whether it is of a target, and the index of that source or target.
    fn group_by_key(mut keyed: Vec<(u64, bool, usize)>) -> Vec<Group> {
        keyed.par_sort_unstable();
        let group = |run: &[(u64, bool, usize)]| {
            let (sources, targets) = run.split_at(run.partition_point(|&(_, is_target, _)| !is_target));
            let members = |side: &[(u64, bool, usize)]| side.iter().map(|&(.., member)| member).collect();
            (!sources.is_empty() && !targets.is_empty())
                .then(|| Group { sources: members(sources), targets: members(targets) })
        };
        keyed.par_chunk_by(|a, b| a.0 == b.0).filter_map(group).collect()
    }

    /// One round for C and C++: groups by a key and by place, and has `resolve` settle each group.
    /// A target whose file is not exactly known stays available all round, as many statics may share it.
    pub fn round(
        &mut self,
        source_key: impl Fn(&Self, usize) -> Option<u64> + Sync,
        target_key: impl Fn(&Self, usize) -> Option<u64> + Sync,
        resolve: impl Fn(&Self, &Group) -> Vec<(usize, Link)> + Sync,
    ) {
        let open = (0..self.sources.len()).into_par_iter().filter(|&source| self.is_open(source));
        let mut sources: Vec<_> =
            open.filter_map(|source| Some((source_key(self, source)?, source))).collect();
        if sources.is_empty() {
            return;
        }
        // Most leftovers have no counterpart in any place, and need not be visited for each.
        let source_keys: HashSet<u64> = sources.iter().map(|&(key, _)| key).collect();
        let targets: Vec<_> = (0..self.targets.len())
            .into_par_iter()
            .filter_map(|target| {
                Some((target_key(self, target).filter(|key| source_keys.contains(key))?, target))
            })
            .collect();
        let target_keys: HashSet<u64> = targets.iter().map(|&(key, _)| key).collect();
        sources.retain(|(key, _)| target_keys.contains(key));
        for place in Place::ALL {
            let is_available = |target: usize| self.is_free(target) || !self.targets[target].is_exact();
            let open = sources.par_iter().filter(|&&(_, source)| self.is_open(source));
            let available = targets.par_iter().filter(|&&(_, target)| is_available(target));
            let keyed_sources = open.filter_map(|&(key, source)| {
                Some((digest((key, self.source_place(source, place)?)), false, source))
            });
            let keyed_targets = available.filter_map(|&(key, target)| {
                Some((digest((key, self.target_place(target, place)?)), true, target))
            });
            let groups = Self::group_by_key(keyed_sources.chain(keyed_targets).collect());
            let links: Vec<_> = groups.par_iter().flat_map_iter(|group| resolve(self, group)).collect();
            links.into_iter().for_each(|(source, link)| self.set(source, link));
        }
    }

    fn source_place(&self, source: usize, place: Place) -> Option<u64> {
        // What a surer place left ambiguous must not settle for a less sure one.
        if !matches!(place, Place::SameFile) && matches!(self.links[source], Link::Several(_)) {
            return None;
        }
        match (place, self.sources[source].parts.file) {
            (Place::SameFile, Some(file)) => self.files.trained_class(file),
            (Place::SameBaseName, file) => file.map(base_name_digest),
            (Place::SourceHasNoFile, Some(_)) => None,
            (Place::NumberedFile, file) => file.map(numberless_digest),
            // Platforms' files have trivial functions of one name, whose equal CFG hashes say nothing.
            (Place::AnyFile, file) => file.filter(|_| self.sources[source].name.has_branches).map(|_| 0),
            _ => Some(0),
        }
    }

    fn target_place(&self, target: usize, place: Place) -> Option<u64> {
        let entry = &self.targets[target];
        match (place, entry.parts.file) {
            (Place::SameFile, Some(file)) if entry.is_exact() => self.files.target_class(file),
            (Place::SameFile, None) if entry.is_exact() => Some(0),
            (Place::SameBaseName, Some(file)) if !entry.is_exact() => Some(base_name_digest(file)),
            (Place::TargetHasNoFile, None) | (Place::SourceHasNoFile, Some(_)) => Some(0),
            (Place::NumberedFile, Some(file)) if entry.is_exact() => Some(numberless_digest(file)),
            (Place::AnyFile, Some(_)) if entry.is_exact() => Some(0),
            _ => None,
        }
    }

    /// Links a source to one of `targets`, which are the same function by name and may differ only in place.
    /// `rivals` are the sources of which that is true too, and `cause` says why the symbols differ.
    pub fn choose(
        &self,
        source: usize,
        rivals: &[usize],
        targets: &[usize],
        cause: impl Fn(usize) -> Option<Cause>,
    ) -> Link {
        let (ours, first) = (&self.sources[source], &self.targets[targets[0]]);
        let is_elsewhere = |rival: &usize| self.sources[*rival].parts.file != ours.parts.file;
        // Statics of other files, or a static and a global, are often two functions, so only an equal CFG makes them one.
        let has_moved = match (ours.parts.file, first.parts.file) {
            (Some(a), Some(b)) => {
                self.files.trained_class(a).is_none_or(|it| Some(it) != self.files.target_class(b))
            }
            (a, b) => a != b,
        };
        if has_moved
            && first.is_exact()
            && !targets.iter().take(MOST_CHOICES).any(|&it| ours.name.shares_a_shape(self.targets[it].name))
        {
            return self.links[source].clone();
        }
        let target = if !first.is_exact() {
            self.choose_by_path(ours, targets)
        } else if targets.len() == 1 && !rivals.iter().any(is_elsewhere) {
            Some(targets[0])
        } else if rivals.len() * targets.len() > MOST_CHOICES {
            None
        } else {
            let fits = |source: usize, target: usize| {
                self.sources[source].name.shares_a_shape(self.targets[target].name)
            };
            only(targets.iter().copied().filter(|&target| fits(source, target)))
                .filter(|&target| !rivals.iter().any(|rival| is_elsewhere(rival) && fits(*rival, target)))
        };
        target.map_or_else(|| Self::several(targets), |target| self.link(source, target, cause(target)))
    }

    /// Chooses among `targets` whose files are not exactly known: the one whose path ends most like that of `ours`.
    /// Returns `None` if equally good ones have different reconstructed symbols.
    fn choose_by_path(&self, ours: &Entry<'_>, targets: &[usize]) -> Option<usize> {
        let candidates = targets.iter().take(MOST_CHOICES).map(|&target| (target, &self.targets[target]));
        let count_shared = |entry: &Entry<'_>| match (ours.parts.file, entry.parts.file) {
            (Some(ours), Some(theirs)) if targets.len() > 1 => count_shared_components(ours, theirs),
            _ => 0,
        };
        let scored = Vec::from_iter(candidates.map(|(target, entry)| (count_shared(entry), target, entry)));
        let best_score = scored.iter().map(|&(score, ..)| score).max()?;
        let mut best = scored.into_iter().filter(|&(score, ..)| score == best_score);
        let (_, target, first) = best.next()?;
        let is_decided = first.name.naming != Naming::Reconstructed
            || best.all(|(.., other)| {
                other.parts.symbol == first.parts.symbol || other.name.naming != first.name.naming
            });
        is_decided.then_some(target)
    }

    /// `cause` says why the symbols differ, if they do.
    pub fn link(&self, source: usize, target: usize, cause: Option<Cause>) -> Link {
        let (ours, theirs) = (self.sources[source].parts, self.targets[target].parts);
        let (cause, spelling) = match self.targets[target].name.naming {
            Naming::Readable => (cause, Spelling::NotKnown),
            naming @ (Naming::Located | Naming::SymbolOnly | Naming::Reconstructed) => {
                // Without a cause, a reconstructed symbol differs from the compiler's only by what a PDB omits.
                let keeps_symbol = naming == Naming::Reconstructed && cause.is_none();
                let symbol = if keeps_symbol { ours.symbol } else { theirs.symbol };
                let compose = |file| PgoName { file, symbol, ..ours }.join().into();
                let path_cause = cause.or(Some(Cause::SourcePath));
                match self.paths.choose_prefix(ours, theirs, naming) {
                    Prefix::Unchanged => (cause, Spelling::Composed(compose(ours.file))),
                    Prefix::Assumed => (cause, Spelling::Assumed(compose(ours.file))),
                    Prefix::Changed(path) => (path_cause, Spelling::Composed(compose(Some(path)))),
                    Prefix::ChangedToUnknown => (Some(Cause::SourcePath), Spelling::NotKnown),
                    Prefix::Unknown => (cause, Spelling::NotKnown),
                }
            }
            Naming::Exact => {
                let of_place = match (ours.file, theirs.file) {
                    (Some(a), Some(b)) if a != b => Some(Cause::SourcePath),
                    (Some(_), None) | (None, Some(_)) => Some(Cause::Linkage),
                    _ => (ours.separator != theirs.separator).then_some(Cause::NameSeparator),
                };
                // MSVC hashes the path into an anonymous namespace's name.
                let cause = if cause == Some(Cause::ManglingDetail) {
                    of_place.or(cause)
                } else {
                    cause.or(of_place)
                };
                (cause, Spelling::Target)
            }
        };
        Link::To { target, cause, spelling }
    }
}

/// The item, if there is exactly one.
pub fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
