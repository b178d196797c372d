//! The rounds for C++: the same identity under another mangling, library or integer width.

use foldhash::HashMap;
use rayon::prelude::*;

use super::board::{Board, Entry, Group};
use super::model::{Link, Spelling};
use super::overloads::{Overloads, identity};
use crate::binary::Naming;
use crate::symbol::Scheme;
use crate::symbol::cxx::{Comparer, Equivalences, Identity, Keys, KnownLambdas};

/// Which key a round groups by, and whether its targets are a PDB's readable names.
type Round = (fn(&Keys) -> Option<u64>, bool);

const DECORATED_ROUNDS: [Round; 3] = [
    (|keys| keys.spelling, false),
    (|keys| Some(keys.loose), false),
    // Dependent parameter types are spelled as such by Itanium, and worked out by MSVC.
    (|keys| Some(keys.name), false),
];
const READABLE_ROUNDS: [Round; 2] = [(|keys| Some(keys.name), true), (|keys| Some(keys.template), true)];

pub fn pair(board: &mut Board<'_>, equivalences: &Equivalences) {
    let parse_keys = |entry: &Entry<'_>, is_needed: bool| {
        is_needed.then(|| Some(identity(entry, equivalences)?.keys()))?
    };
    let sources = board.sources.par_iter().enumerate();
    let mut ours: Vec<_> = sources.map(|(source, entry)| parse_keys(entry, board.is_open(source))).collect();
    let is_open_cxx = |source: usize| board.is_open(source) && board.sources[source].scheme.is_cxx();
    if ours.iter().all(Option::is_none) && !(0..ours.len()).any(is_open_cxx) {
        return;
    }
    let targets = board.targets.par_iter().enumerate();
    let mut theirs: Vec<_> =
        targets.map(|(target, entry)| parse_keys(entry, board.is_free(target))).collect();
    let mut is_parsed = Vec::from_iter(ours.iter().map(Option::is_some));

    // An MSVC name does not show how its back references count anonymous namespaces, so each side is read both ways.
    run_phase(board, equivalences, [&ours, &theirs], &DECORATED_ROUNDS);
    for is_target in [true, false] {
        let switched = board.switch_anonymous_namespace_style(is_target);
        for &index in &switched {
            if is_target {
                theirs[index] = parse_keys(&board.targets[index], true);
            } else {
                ours[index] = parse_keys(&board.sources[index], true);
                is_parsed[index] |= ours[index].is_some();
            }
        }
        if !switched.is_empty() {
            run_phase(board, equivalences, [&ours, &theirs], &DECORATED_ROUNDS);
        }
    }
    if board.targets.iter().any(|entry| entry.name.naming == Naming::Readable) {
        run_phase(board, equivalences, [&ours, &theirs], &READABLE_ROUNDS);
    }
    suspect_hashed_names(board, &ours);
    for (source, keys) in ours.iter().enumerate() {
        match *board.link_of(source) {
            Link::None if !is_parsed[source] && board.sources[source].scheme.is_cxx() => {
                board.set(source, Link::NotParsed)
            }
            Link::To { target, cause, .. }
                if board.targets[target].name.naming == Naming::Reconstructed
                    && keys.is_some_and(|keys| keys.has_hidden_syntax) =>
            {
                board.set(source, Link::To { target, cause, spelling: Spelling::NotKnown })
            }
            _ => {}
        }
    }
}

/// Runs `rounds`, and then again for the names that the lambdas paired so far can disambiguate.
fn run_phase(
    board: &mut Board<'_>,
    equivalences: &Equivalences,
    keys: [&[Option<Keys>]; 2],
    rounds: &[Round],
) {
    run_rounds(board, equivalences, keys, &KnownLambdas::default(), rounds, |link, _| *link == Link::None);
    let lambdas = known_lambdas(board, keys);
    if !lambdas.is_empty() {
        run_rounds(board, equivalences, keys, &lambdas, rounds, |link, keys| {
            keys.names_a_lambda && matches!(link, Link::Several(_))
        });
    }
}

fn run_rounds(
    board: &mut Board<'_>,
    equivalences: &Equivalences,
    keys @ [ours, theirs]: [&[Option<Keys>]; 2],
    lambdas: &KnownLambdas,
    rounds: &[Round],
    takes_part: fn(&Link, &Keys) -> bool,
) {
    for &(key, is_readable) in rounds {
        let is_wanted = |board: &Board<'_>, target: usize| {
            board.is_free(target) && (board.targets[target].name.naming == Naming::Readable) == is_readable
        };
        board.round(
            |board, source| {
                key(ours[source].as_ref().filter(|keys| takes_part(board.link_of(source), keys))?)
            },
            |board, target| key(theirs[target].as_ref().filter(|_| is_wanted(board, target))?),
            |board, group: &Group| {
                Overloads { board, comparer: Comparer { equivalences, lambdas }, keys }.resolve(group)
            },
        );
    }
}

/// Where the operators of two lambdas are paired, so are the lambdas, and the templates that they are given to.
fn known_lambdas(board: &Board<'_>, [ours, theirs]: [&[Option<Keys>]; 2]) -> KnownLambdas {
    let lambdas = |source: usize| match *board.link_of(source) {
        Link::To { target, .. } if board.targets[target].scheme.is_cxx() => {
            ours[source]?.lambda.zip(theirs[target]?.lambda)
        }
        _ => None,
    };
    (0..ours.len()).filter_map(lambdas).collect()
}

/// MSVC replaces a very long name by its hash, which leaves only the CFG to go by. That is too little to pair on.
fn suspect_hashed_names(board: &mut Board<'_>, ours: &[Option<Keys>]) {
    let mut by_shape: HashMap<u64, Vec<usize>> = HashMap::default();
    for (target, entry) in board.targets.iter().enumerate().filter(|&(target, _)| board.is_free(target)) {
        for &shape in entry.name.shapes.iter().filter(|_| entry.parts.symbol.starts_with(b"??@")) {
            by_shape.entry(shape).or_default().push(target);
        }
    }
    for (source, keys) in ours.iter().enumerate() {
        let entry = &board.sources[source];
        if keys.is_some_and(|keys| keys.is_long)
            && entry.scheme == Scheme::Itanium
            && *board.link_of(source) == Link::None
            && let Some(targets) = entry.name.shapes.iter().find_map(|shape| by_shape.get(shape))
        {
            board.set(source, Board::several(targets));
        }
    }
}

/// Whether two symbols are variants of one constructor or destructor.
pub fn are_variants(one: &[u8], other: &[u8]) -> bool {
    let equivalences = Equivalences::default();
    let [one, other] =
        [one, other].map(|symbol| Identity::of_symbol(symbol, &equivalences).map(|it| it.keys()));
    one.zip(other).is_some_and(|(one, other)| one.exact == other.exact && one.variant != other.variant)
}
