//! How much of their code two functions share, whatever their names.

use super::anchors::align;
use super::items::{Class, Item, items};
use super::lines;
use crate::ir::capture::Body;
use crate::symbol::digest;

/// The share of both functions' own anchors that match, from 0 to 1.
pub fn likeness(source: Body<'_>, target: Body<'_>) -> f64 {
    // Too few anchors are never aligned under another name, even if they are equal.
    if code_hash(source, false) == code_hash(target, false) {
        return 1.0;
    }
    2.0 * align(source, target).len() as f64 / (source.anchors().len() + target.anchors().len()) as f64
}

/// A hash of all of a function's code, without places or the names of callees.
pub fn code_hash(function: Body<'_>, with_operands: bool) -> u64 {
    function.frames().flat_map(|body| items(body, true)).fold(0, |before, item| {
        let token = if item.class == Class::Call { item.rough() } else { item.exact() };
        digest((before, token, item.anchor.block, with_operands.then_some(item.anchor.operands)))
    })
}

/// A hash of what each line does.
pub fn line_hashes(body: Body<'_>, with_operands: bool) -> impl Iterator<Item = u64> {
    let located =
        |item: &Item<'_>| (item.line, digest((item.exact(), with_operands.then_some(item.anchor.operands))));
    let located: Vec<_> =
        items(body, true).iter().filter(|item| !item.anchor.unwinding).map(located).collect();
    lines::signatures(&located).into_iter().map(|(_, hash)| hash)
}
