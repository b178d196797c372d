//! Anchors in a form that two builds can be compared in.
//!
//! They have no columns: CodeView leaves those out, and a farm's preprocessing moves them.

use crate::ir::capture::{Anchor, AnchorKind, Body};
use crate::symbol::digest;

/// The line of an anchor that has none, or none in the other build.
pub const NO_LINE: i64 = i64::MIN;

/// The kinds of anchor that can stand for each other.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Class {
    Call,
    IndirectCall,
    /// A branch or a select.
    Test,
    Switch,
    Site(u8),
    Store,
    Load,
    Arithmetic,
    #[default]
    Jump,
}

pub type Token = (Class, bool, u64);

pub struct Item<'a> {
    pub anchor: &'a Anchor,
    /// Counted from the start of the function, so that edits above it do not matter.
    pub line: i64,
    pub class: Class,
    /// The callee or the condition.
    detail: u64,
    /// What tells it from anchors that look alike, or 0.
    pub tag: u64,
    pub is_matched: bool,
}

impl<'a> Item<'a> {
    pub fn all(&self) -> (i64, Token, u64) {
        (self.line, self.exact(), self.tag)
    }

    pub fn exact(&self) -> Token {
        (self.class, self.anchor.unwinding, self.detail)
    }

    pub fn rough(&self) -> Token {
        (self.class, self.anchor.unwinding, 0)
    }
}

pub fn items(body: Body<'_>, has_lines: bool) -> Vec<Item<'_>> {
    let first_line = i64::from(body.scope().line);
    let item = |anchor| {
        let &Anchor { line, kind, .. } = anchor;
        let (class, detail) = match kind {
            AnchorKind::Call { .. } | AnchorKind::Inlined { .. } => (Class::Call, body.callee_key(anchor)),
            AnchorKind::IndirectCall => (Class::IndirectCall, 0),
            AnchorKind::Branch(condition) | AnchorKind::Select { condition, .. } => {
                (Class::Test, digest((condition.relation, condition.constant)))
            }
            AnchorKind::Switch => (Class::Switch, 0),
            AnchorKind::Site { kind, .. } => (Class::Site(kind), 0),
            AnchorKind::Store => (Class::Store, 0),
            AnchorKind::Load => (Class::Load, 0),
            AnchorKind::Arithmetic => (Class::Arithmetic, 0),
            AnchorKind::Jump => (Class::Jump, 0),
        };
        let line = if has_lines && line != 0 { i64::from(line) - first_line } else { NO_LINE };
        Item { anchor, line, class, detail, tag: 0, is_matched: false }
    };
    body.anchors().iter().map(item).collect()
}
