//! Settles a group of C++ names that look alike: overloads, instances and lambdas that a loose key cannot
//! tell apart.

use super::board::{Board, Entry, Group, only};
use super::model::Link;
use crate::binary::Naming;
use crate::pairing::matching::Cause;
use crate::symbol::cxx::{Comparer, Equivalences, Identity, Keys, Likeness, Reason};
use crate::symbol::{Abi, Scheme};

/// Each source is compared with each target only up to this many pairs, which keeps the cost linear.
const MOST_COMPARISONS: usize = 4096;

pub fn identity<'a>(entry: &Entry<'a>, equivalences: &'a Equivalences) -> Option<Identity<'a>> {
    let symbol = entry.bare_symbol;
    match entry.scheme {
        Scheme::Itanium | Scheme::Msvc => Identity::parse_symbol(symbol, entry.style, equivalences),
        Scheme::Plain if entry.name.naming == Naming::Readable => Identity::of_readable(symbol, equivalences),
        _ => None,
    }
}

/// The names on one side that are one function: variants of a constructor, or a static in several files.
struct Function {
    keys: Keys,
    members: Vec<usize>,
}

/// A source function that can be a target function, by their places in the group.
#[derive(Clone, Copy)]
struct Edge {
    source: usize,
    target: usize,
    likeness: Likeness,
}

pub struct Overloads<'o> {
    pub board: &'o Board<'o>,
    pub comparer: Comparer<'o>,
    /// Of the sources, and of the targets.
    pub keys: [&'o [Option<Keys>]; 2],
}

impl Overloads<'_> {
    pub fn resolve(&self, group: &Group) -> Vec<(usize, Link)> {
        let (ours, theirs) = (self.functions(0, &group.sources), self.functions(1, &group.targets));
        if let ([source], [target]) = (&ours[..], &theirs[..])
            && source.keys.exact == target.keys.exact
        {
            return self.links(source, target, Likeness::default()).collect();
        }
        if ours.len() * theirs.len() > MOST_COMPARISONS {
            return self.resolve_crowd(&ours, &theirs, group);
        }
        let identities =
            [(&ours, &self.board.sources), (&theirs, &self.board.targets)].map(|(functions, entries)| {
                functions
                    .iter()
                    .map(|it| identity(&entries[it.members[0]], self.comparer.equivalences))
                    .collect::<Vec<_>>()
            });
        let shares_a_shape = |edge: &Edge| {
            let (sources, targets) = (&ours[edge.source].members, &theirs[edge.target].members);
            let fit = |&a: &usize, &b: &usize| {
                self.board.sources[a].name.shares_a_shape(self.board.targets[b].name)
            };
            sources.iter().take(4).any(|source| targets.iter().take(4).any(|target| fit(source, target)))
        };
        let mut edges = self.edges(&identities, &theirs);
        // A lambda with another number may be another lambda, unless its CFG agrees.
        edges.retain(|edge| !edge.likeness.lambdas_renumbered || shares_a_shape(edge));
        keep_exact_if_complete(&mut edges, ours.len(), theirs.len());
        eliminate(&mut edges, ours.len());
        if self.comparer.equivalences.integers_keep_their_widths {
            prefer_unchanged_integers(&mut edges);
        }
        let in_order =
            by_lambda_order(&edges, &identities).filter(|ranked| ranked.iter().all(shares_a_shape));
        let edges = in_order.unwrap_or(edges);

        let mut links = Vec::new();
        for (number, source) in ours.iter().enumerate() {
            let own: Vec<&Edge> = edges.iter().filter(|edge| edge.source == number).collect();
            let fitting = || only(own.iter().copied().filter(|edge| shares_a_shape(edge)));
            let outcome = only(own.iter().copied()).or_else(fitting).map(|edge| {
                let rivals =
                    edges.iter().filter(|other| other.target == edge.target && other.source != number);
                let rivals = rivals.filter(|other| !are_merged_instances(edge, other, &ours));
                (edge, contest(edge, own.len() == 1, rivals, shares_a_shape))
            });
            match outcome {
                Some((edge, Contest::Won)) => {
                    links.extend(self.links(source, &theirs[edge.target], edge.likeness))
                }
                Some((_, Contest::Lost)) => {}
                None if own.is_empty() => {}
                _ => {
                    let candidates: Vec<usize> =
                        own.iter().map(|edge| theirs[edge.target].members[0]).collect();
                    links.extend(source.members.iter().map(|&member| (member, Board::several(&candidates))));
                }
            }
        }
        links
    }

    fn functions(&self, side: usize, members: &[usize]) -> Vec<Function> {
        let mut keyed: Vec<_> =
            members.iter().filter_map(|&member| Some((self.keys[side][member]?, member))).collect();
        keyed.sort_by_key(|(keys, _)| keys.exact);
        let function =
            |run: &[(Keys, usize)]| Function { keys: run[0].0, members: run.iter().map(|it| it.1).collect() };
        keyed.chunk_by(|a, b| a.0.exact == b.0.exact).map(function).collect()
    }

    fn edges(&self, [ours, theirs]: &[Vec<Option<Identity<'_>>>; 2], targets: &[Function]) -> Vec<Edge> {
        let edge = |source: usize, target: usize| {
            let (ours, theirs) = (ours[source].as_ref()?, theirs[target].as_ref()?);
            let likeness = match self.board.targets[targets[target].members[0]].name.naming {
                Naming::Readable => self.comparer.likeness_by_name(ours, theirs)?,
                _ => self.comparer.likeness(ours, theirs)?,
            };
            Some(Edge { source, target, likeness })
        };
        (0..ours.len())
            .flat_map(|source| (0..theirs.len()).filter_map(move |target| edge(source, target)))
            .collect()
    }

    /// Among too many to compare, only equal identities pair.
    fn resolve_crowd(&self, ours: &[Function], theirs: &[Function], group: &Group) -> Vec<(usize, Link)> {
        let links = |source: &Function| match theirs
            .binary_search_by_key(&source.keys.exact, |it| it.keys.exact)
        {
            Ok(target) => self.links(source, &theirs[target], Likeness::default()).collect::<Vec<_>>(),
            Err(_) => source.members.iter().map(|&member| (member, Board::several(&group.targets))).collect(),
        };
        ours.iter().flat_map(links).collect()
    }

    /// Links each name of a function to the counterpart's name of the same variant, or else to the other.
    fn links(
        &self,
        source: &Function,
        target: &Function,
        likeness: Likeness,
    ) -> impl Iterator<Item = (usize, Link)> {
        let variant = |side: usize, member: usize| self.keys[side][member].map(|keys| keys.variant);
        let (first, other): (Vec<usize>, Vec<usize>) =
            target.members.iter().partition(|&&member| variant(1, member) == Some(target.keys.variant));
        source.members.iter().map(move |&member| {
            let is_other = variant(0, member) != Some(target.keys.variant) && !other.is_empty();
            let cause = |target| self.cause(member, target, likeness);
            (
                member,
                self.board.choose(member, &source.members, if is_other { &other } else { &first }, cause),
            )
        })
    }

    fn cause(&self, source: usize, target: usize, likeness: Likeness) -> Option<Cause> {
        let (ours, theirs) = (self.keys[0][source]?, self.keys[1][target]?);
        let (our_scheme, entry) = (self.board.sources[source].scheme, &self.board.targets[target]);
        let their_scheme = match entry.name.naming {
            Naming::Readable if entry.name.abi? == Abi::Msvc => Scheme::Msvc,
            Naming::Readable => Scheme::Itanium,
            _ => entry.scheme,
        };
        if their_scheme != our_scheme {
            return Some(Cause::ManglingScheme);
        }
        // A readable name does not show whether the symbol differs.
        if entry.name.naming == Naming::Readable {
            return None;
        }
        Some(match ours.marks.first_difference(theirs.marks).into_iter().chain(likeness.reason).min() {
            Some(Reason::Rule) => Cause::Rule,
            Some(Reason::StandardLibrary) => Cause::StandardLibrary,
            Some(Reason::AbiTag) => Cause::AbiTag,
            Some(Reason::IntegerWidth) => Cause::IntegerWidth,
            Some(Reason::PlatformType) => Cause::PlatformType,
            None if ours.variant != theirs.variant && entry.name.naming != Naming::Reconstructed => {
                Cause::ConstructorVariant
            }
            // The profile has the compiler's own symbol, so only another path hash makes the reconstructed one better.
            None if entry.name.naming == Naming::Reconstructed => {
                let [ours, theirs] =
                    [&self.board.sources[source], entry].map(|it| it.parts.find_anonymous_namespace());
                (ours != theirs).then_some(Cause::SourcePath)?
            }
            None => Cause::ManglingDetail,
        })
    }
}

/// If both sides have the very same functions, no typedef is at work.
fn keep_exact_if_complete(edges: &mut Vec<Edge>, sources: usize, targets: usize) {
    let is_exact = |edge: &Edge| edge.likeness == Likeness::default();
    if sources == targets && edges.iter().filter(|edge| is_exact(edge)).count() == sources {
        edges.retain(is_exact);
    }
}

/// `f<uint64_t>` and `f<size_t>` are one instance on Linux and two on macOS, of which one has the very same type.
fn prefer_unchanged_integers(edges: &mut Vec<Edge>) {
    let exact = edges.iter().filter(|edge| edge.likeness == Likeness::default());
    let settled: Vec<usize> = exact.map(|edge| edge.source).collect();
    edges
        .retain(|edge| edge.likeness.reason != Some(Reason::IntegerWidth) || !settled.contains(&edge.source));
}

/// A target that is some source's only candidate is taken from those that have others.
/// So `f(long long)` takes `f(__int64)`, which leaves `f(long)` for `f(long)`.
fn eliminate(edges: &mut Vec<Edge>, sources: usize) {
    loop {
        let mut choices = vec![0; sources];
        edges.iter().for_each(|edge| choices[edge.source] += 1);
        let needed: Vec<usize> =
            edges.iter().filter(|edge| choices[edge.source] == 1).map(|edge| edge.target).collect();
        let before = edges.len();
        edges.retain(|edge| {
            let is_spare = choices[edge.source] > 1 && needed.contains(&edge.target);
            choices[edge.source] -= usize::from(is_spare);
            !is_spare
        });
        if edges.len() == before {
            return;
        }
    }
}

/// Where both sides have equally many lambdas that nothing else tells apart, the n-th is the n-th.
fn by_lambda_order(edges: &[Edge], identities: &[Vec<Option<Identity<'_>>>; 2]) -> Option<Vec<Edge>> {
    let [ours, theirs] = identities.each_ref().map(|identities| {
        let numbers = identities.iter().map(|identity| identity.as_ref().map(Identity::lambda_numbers));
        let mut ranked: Vec<_> = numbers.zip(0usize..).collect();
        ranked.sort_unstable();
        Some(ranked).filter(|ranked| ranked.windows(2).all(|pair| pair[0].0 != pair[1].0))
    });
    let (ours, theirs) = ours.zip(theirs).filter(|(ours, theirs)| ours.len() == theirs.len())?;
    let edge = |(&(_, source), &(_, target))| {
        edges.iter().find(|edge| (edge.source, edge.target) == (source, target))
    };
    ours.iter().zip(&theirs).map(|pair| edge(pair).copied()).collect()
}

/// `vector<long>` and `vector<long long>` can be one class in the target; two overloads cannot be one function.
fn are_merged_instances(one: &Edge, other: &Edge, sources: &[Function]) -> bool {
    let is_sure = |edge: &Edge| !edge.likeness.lambdas_unchecked && !edge.likeness.lambdas_renumbered;
    let (ours, theirs) = (sources[one.source].keys, sources[other.source].keys);
    ours.exact_name != theirs.exact_name && ours.name == theirs.name && is_sure(one) && is_sure(other)
}

enum Contest {
    Won,
    Lost,
    Open,
}

/// The closest name wins a target. Among equally close ones, a CFG decides if it fits only one.
fn contest<'e>(
    edge: &Edge,
    is_only_choice: bool,
    rivals: impl Iterator<Item = &'e Edge>,
    shares_a_shape: impl Fn(&Edge) -> bool,
) -> Contest {
    let mut outcome = Contest::Won;
    for rival in rivals {
        let (ours, theirs) = (edge.likeness.stretch, rival.likeness.stretch);
        if is_only_choice && theirs < ours {
            return Contest::Lost;
        }
        let is_ahead = is_only_choice && ours < theirs || shares_a_shape(edge) && !shares_a_shape(rival);
        if !is_ahead {
            outcome = Contest::Open;
        }
    }
    outcome
}
