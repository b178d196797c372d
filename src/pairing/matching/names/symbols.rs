//! The rounds that need no demangling: a name that a rule gave, and the same symbol in another place.

use super::board::{Board, Entry};
use super::prefixes::path_hash;
use crate::binary::Naming;
use crate::pairing::matching::Cause;
use crate::symbol::digest;

type Key = fn(&Entry<'_>) -> Option<u64>;

pub fn pair(board: &mut Board<'_>) {
    let whole = |entry: &Entry<'_>| digest(&entry.name.text);
    let declared =
        |source: usize| Some(&board.sources[source]).filter(|entry| entry.name.is_declared).map(whole);
    for group in board.groups(declared, |target| Some(whole(&board.targets[target]))) {
        for source in group.sources {
            board.set(source, board.link(source, group.targets[0], None));
        }
    }

    let bare: Key = |entry| (!entry.scheme.is_rust()).then_some(entry.bare_digest);
    let unique: Key = |entry| c_name(entry).map(digest);
    for (ours, theirs) in [(bare, bare), (unique, bare), (bare, unique)] {
        board.round(
            |board, source| ours(&board.sources[source]),
            |board, target| theirs(&board.targets[target]),
            |board, group| {
                let link = |&source: &usize| {
                    let cause = |target: usize| decoration(&board.sources[source], &board.targets[target]);
                    (source, board.choose(source, &group.sources, &group.targets, cause))
                };
                group.sources.iter().map(link).collect()
            },
        );
    }
}

/// The name in the source of a static C function, which `-funique-internal-linkage-names` mangles as C++ would.
fn c_name<'b>(entry: &Entry<'b>) -> Option<&'b [u8]> {
    let has_suffix = entry.bare_symbol.len() < entry.parts.symbol.len();
    let mangled = has_suffix.then(|| path_hash(entry.parts))?.and(entry.parts.symbol.strip_prefix(b"_ZL"))?;
    let (length, rest) = mangled.split_at(mangled.iter().position(|byte| !byte.is_ascii_digit())?);
    rest.get(..str::from_utf8(length).ok()?.parse().ok()?)
}

/// Why two symbols differ that are equal once bare.
fn decoration(ours: &Entry<'_>, theirs: &Entry<'_>) -> Option<Cause> {
    let (ours, naming, theirs) = (ours.parts.symbol, theirs.name.naming, theirs.parts.symbol);
    if ours == theirs || naming == Naming::Readable {
        None
    } else if ours.contains(&b'.') || theirs.contains(&b'.') {
        // `-funique-internal-linkage-names` hashes the path into the symbol.
        Some(Cause::SourcePath)
    } else {
        Some(Cause::ManglingScheme)
    }
}
