//! The stored types of version 1. Frozen: postcard writes no names, so the order of fields and variants is the format.

use serde::{Deserialize, Serialize};

use super::fields::{damaged, take, take_table};
use crate::base::error::Result;
use crate::ir::capture::model::{self, Unit};
use crate::ir::graph::{self, BlockId};
use crate::symbol::CfgHash;

#[derive(Deserialize)]
struct Function {
    name: Box<[u8]>,
    symbol: u32,
    cfg_hash: u64,
    counters: u32,
    value_sites: [u16; 3],
    edges: Vec<Edge>,
    frames: Vec<Frame>,
    anchors: Vec<Anchor>,
}

#[derive(Deserialize)]
struct Edge {
    from: u32,
    to: u32,
    kind: EdgeKind,
    unlikely: bool,
    counter: Option<u32>,
}

#[derive(Deserialize)]
enum EdgeKind {
    Plain,
    Case(i32),
    Unwind,
    Suspend,
    Return,
    Abort,
}

#[derive(Deserialize)]
struct Frame {
    scope: u32,
    entry: u32,
    anchors_end: u32,
}

#[derive(Deserialize)]
struct Anchor {
    block: u32,
    line: u32,
    column: u16,
    unwinding: bool,
    kind: AnchorKind,
}

#[derive(Serialize, Deserialize)]
pub enum AnchorKind {
    Call { symbol: u32 },
    Inlined { frame: u32 },
    IndirectCall,
    Branch(Condition),
    Select { counter: u32, condition: Condition },
    Switch,
    Site { kind: u8, index: u16 },
    Store,
    Load,
    Arithmetic,
    Jump,
}

#[derive(Serialize, Deserialize)]
pub struct Condition {
    relation: Relation,
    negated: bool,
    constant: Option<i32>,
}

#[derive(Serialize, Deserialize)]
enum Relation {
    Unknown,
    Equal,
    Less,
    Greater,
    Both,
    Flag,
    Constant,
}

#[derive(Serialize, Deserialize)]
pub struct Scope {
    name: Box<[u8]>,
    file: Box<[u8]>,
    pub line: u32,
}

pub fn read(mut plain: &[u8]) -> Result<Unit> {
    let rest = &mut plain;
    Ok(Unit {
        triple: take(rest)?,
        raw_version: take(rest)?,
        functions: take_table(rest)?.into_iter().map(function).collect::<Result<_>>()?,
        scopes: take_table::<Scope>(rest)?.into_iter().map(Into::into).collect(),
        symbols: take_table(rest)?,
        aliases: take_table(rest)?,
        ..Unit::default()
    })
}

fn function(stored: Function) -> Result<model::Function> {
    let edge = |Edge { from, to, kind, unlikely, counter }| {
        let kind = match kind {
            EdgeKind::Plain => graph::EdgeKind::Plain,
            EdgeKind::Case(value) => graph::EdgeKind::Case(value.into()),
            EdgeKind::Unwind => graph::EdgeKind::Unwind,
            EdgeKind::Suspend => graph::EdgeKind::Suspend,
            EdgeKind::Return => graph::EdgeKind::Return,
            EdgeKind::Abort => graph::EdgeKind::Abort,
        };
        graph::Edge { from: BlockId(from), to: BlockId(to), kind, unlikely, counter }
    };
    let frame =
        |Frame { scope, entry, anchors_end }| model::Frame { scope, entry: BlockId(entry), anchors_end };
    let anchor = |Anchor { block, line, column, unwinding, kind }| model::Anchor {
        block: BlockId(block),
        line,
        column,
        unwinding,
        kind: kind.into(),
        operands: 0,
    };
    Ok(model::Function {
        name: stored.name,
        symbol: stored.symbol,
        cfg_hash: CfgHash(stored.cfg_hash),
        counters: stored.counters,
        value_sites: stored.value_sites,
        is_noinline: false,
        role: Default::default(),
        graph: stored.edges.into_iter().map(edge).collect::<Vec<_>>().try_into().map_err(damaged)?,
        frames: stored.frames.into_iter().map(frame).collect(),
        anchors: stored.anchors.into_iter().map(anchor).collect(),
    })
}

/// Converts both ways between a stored type and the working type of its name. Each form is a variant or the struct.
macro_rules! like_working_type {
    ($name:ident: $($(::$variant:ident)? { $($field:tt: $value:ident),* })|*) => {
        like_working_type!($name => model::$name: $($(::$variant)? { $($field: $value),* })|*);
        like_working_type!(model::$name => $name: $($(::$variant)? { $($field: $value),* })|*);
    };
    ($from:ty => $to:ty: $($(::$variant:ident)? { $($field:tt: $value:ident),* })|*) => {
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                type Other = $from;
                match value {
                    $(Other $(::$variant)? { $($field: $value),* } => Self $(::$variant)? { $($field: $value.into()),* }),*
                }
            }
        }
    };
}

like_working_type!(Scope: { name: name, file: file, line: line });
like_working_type!(Condition: { relation: relation, negated: negated, constant: constant });
like_working_type!(Relation: ::Unknown {} | ::Equal {} | ::Less {} | ::Greater {} | ::Both {} | ::Flag {} | ::Constant {});
like_working_type!(AnchorKind:
    ::Call { symbol: symbol } | ::Inlined { frame: frame } | ::IndirectCall {} | ::Branch { 0: condition }
    | ::Select { counter: counter, condition: condition } | ::Switch {} | ::Site { kind: kind, index: index }
    | ::Store {} | ::Load {} | ::Arithmetic {} | ::Jump {}
);
