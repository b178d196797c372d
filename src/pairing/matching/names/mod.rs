//! Pairs names that differ, in rounds from the strictest key to the loosest. A round sees only what is still
//! unpaired, and pairs only what it can tell apart.

mod board;
mod crates;
mod cxx;
mod files;
mod model;
mod overloads;
mod prefixes;
mod rust;
mod symbols;

use std::borrow::Cow;
use std::collections::BTreeMap;

use rayon::prelude::*;

pub use model::{Link, Name, Spelling};

use self::board::Board;
use self::files::FileClasses;
use self::prefixes::TargetPaths;
use super::Cause;
use crate::binary::{SourcePath, Target};
use crate::pairing::rules::ActiveRules;
use crate::symbol::{PgoName, files_of};

/// One link for each source. `files` holds the file prefixes of each side, also of the names not given.
/// `source_paths` are the translation units of the targets.
pub fn link(
    sources: &[Name<'_>],
    targets: &[Name<'_>],
    files: (&[&[u8]], &[&[u8]]),
    source_paths: &[&SourcePath],
    rules: &ActiveRules<'_>,
) -> Vec<Link> {
    let declared = files_of(sources.par_iter().filter(|name| name.is_declared).map(|name| &*name.text));
    let trained_files = [files.0, &declared].concat();
    let paths = TargetPaths::new(&trained_files, source_paths);
    let mut board = Board::new(sources, targets, FileClasses::new(&trained_files, files.1), paths);
    symbols::pair(&mut board);
    cxx::pair(&mut board, &rules.equivalences);
    rust::pair(&mut board, files.0);
    board.into_links()
}

/// The new names of the vtables that have one, under their old ones.
pub fn link_vtables(
    trained: &[Vec<u8>],
    targets: &[&Target],
    rules: &ActiveRules<'_>,
) -> BTreeMap<Vec<u8>, Vec<u8>> {
    if trained.is_empty() {
        return BTreeMap::new();
    }
    let sources: Vec<_> = trained.iter().map(|name| Name::new(Cow::Borrowed(name))).collect();
    let mut vtables: Vec<&[u8]> =
        targets.iter().flat_map(|target| &target.vtables).map(|name| &**name).collect();
    vtables.sort_unstable();
    vtables.dedup();
    let names: Vec<_> = vtables.iter().map(|&name| Name::new(Cow::Borrowed(name))).collect();
    let files = (files_of(trained.par_iter().map(|name| &name[..])), files_of(vtables.par_iter().copied()));
    let links = link(&sources, &names, (&files.0, &files.1), &[], rules).into_iter().enumerate();
    let renamed = |(source, link): (usize, Link)| match link {
        // A symbol table has no file prefix for a local vtable, which is no reason to drop the profile's.
        Link::To { target, cause: Some(cause), .. } if cause != Cause::Linkage => {
            Some((trained[source].clone(), vtables[target].into()))
        }
        _ => None,
    };
    links.filter_map(renamed).collect()
}

/// What the base variant's name may be, if `name` is a complete constructor or destructor, and the reverse.
pub fn other_variants(name: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let parts = PgoName::split(name);
    let start = name.len() - if parts.symbol.starts_with(b"_Z") { parts.symbol.len() } else { 0 };
    let places = name.windows(3).enumerate().skip(start);
    let places = places.filter(|(_, code)| matches!(code, [b'C' | b'D', b'1' | b'2', b'E' | b'I' | b'B']));
    places
        .map(move |(at, _)| {
            [&name[..=at], if name[at + 1] == b'1' { b"2" } else { b"1" }, &name[at + 2..]].concat()
        })
        .filter(move |other| cxx::are_variants(parts.symbol, PgoName::split(other).symbol))
}
