//! The stored types of version 2. Frozen: postcard writes no names, so the order of fields and variants is the format.
//!
//! Most numbers are steps from an earlier one. Those are small, and alike in each copy of an inlined function,
//! so they compress well.

use serde::{Deserialize, Serialize};

use super::fields::{damaged, take, take_table};
use super::v1::{AnchorKind, Scope};
use crate::base::error::Result;
use crate::ir::capture::model::{self, Unit};
use crate::ir::graph::{self, BlockId, Graph, OUTSIDE};
use crate::symbol::CfgHash;

#[derive(Serialize, Deserialize)]
struct Function {
    name: Box<[u8]>,
    symbol: u32,
    /// If not 0, the symbol is this many of the name's last bytes, and is empty in the table.
    symbol_length: u32,
    cfg_hash: [u8; 8],
    counters: u32,
    value_sites: [u16; 3],
    edges: Vec<Edge>,
    frames: Vec<Frame>,
}

#[derive(Serialize, Deserialize)]
struct Edge {
    /// A step from the block that the edge before leaves.
    from: i32,
    /// A step from the block that it leaves. `None` leads out of the function.
    to: Option<i32>,
    kind: EdgeKind,
    unlikely: bool,
    /// A step from the counter before.
    counter: Option<i32>,
}

#[derive(Serialize, Deserialize)]
enum EdgeKind {
    Plain,
    Case(i64),
    Unwind,
    Suspend,
    Return,
    Abort,
}

#[derive(Serialize, Deserialize)]
struct Frame {
    scope: u32,
    /// A step from the entry of the frame before.
    entry: i32,
    anchors: Vec<Anchor>,
}

#[derive(Serialize, Deserialize)]
struct Anchor {
    /// A step from the anchor before, or from the frame's entry.
    block: i32,
    /// A step from the anchor before, or from the scope's line.
    line: i32,
    column: u16,
    unwinding: bool,
    /// An inlined frame is a step from this one.
    kind: AnchorKind,
    operands: u8,
}

/// The last of a series of numbers.
struct Last(u32);

impl Last {
    fn step_to(&mut self, next: u32) -> i32 {
        next.wrapping_sub(std::mem::replace(&mut self.0, next)) as i32
    }

    fn after(&mut self, step: i32) -> u32 {
        self.0 = self.0.wrapping_add_signed(step);
        self.0
    }
}

pub fn write(unit: &Unit) -> std::result::Result<Vec<u8>, impl std::fmt::Display> {
    let mut symbols: Vec<&[u8]> = unit.symbols.iter().map(|symbol| &**symbol).collect();
    let functions: Vec<_> = unit.functions.iter().map(|it| stored(it, &unit.scopes, &mut symbols)).collect();
    let scopes: Vec<Scope> = unit.scopes.iter().cloned().map(Into::into).collect();
    let Unit { triple, raw_version, has_operands, aliases, address_taken, .. } = unit;
    postcard::to_vec(&(triple, raw_version, has_operands, scopes, symbols, aliases, address_taken, functions))
}

pub fn read(mut plain: &[u8]) -> Result<Unit> {
    let rest = &mut plain;
    let mut unit = Unit {
        triple: take(rest)?,
        raw_version: take(rest)?,
        has_operands: take(rest)?,
        scopes: take_table::<Scope>(rest)?.into_iter().map(Into::into).collect(),
        symbols: take_table(rest)?,
        aliases: take_table(rest)?,
        address_taken: take_table(rest)?,
        ..Unit::default()
    };
    let functions = take_table(rest)?.into_iter().map(|it| working(it, &unit.scopes, &mut unit.symbols));
    unit.functions = functions.collect::<Result<_>>()?;
    Ok(unit)
}

fn first_line(scopes: &[model::Scope], scope: u32) -> Last {
    Last(scopes.get(scope as usize).map_or(0, |scope| scope.line))
}

fn stored(function: &model::Function, scopes: &[model::Scope], symbols: &mut [&[u8]]) -> Function {
    let (mut entry, mut start) = (Last(0), 0);
    let frames = (0..).zip(&function.frames).map(|(index, frame)| {
        let (mut block, mut line) = (Last(frame.entry.0), first_line(scopes, frame.scope));
        let end = frame.anchors_end as usize;
        let anchors = function.anchors[std::mem::replace(&mut start, end)..end].iter().map(|anchor| Anchor {
            block: block.step_to(anchor.block.0),
            line: line.step_to(anchor.line),
            column: anchor.column,
            unwinding: anchor.unwinding,
            kind: match anchor.kind.into() {
                AnchorKind::Inlined { frame } => AnchorKind::Inlined { frame: frame.wrapping_sub(index) },
                kind => kind,
            },
            operands: anchor.operands,
        });
        Frame { scope: frame.scope, entry: entry.step_to(frame.entry.0), anchors: anchors.collect() }
    });
    let symbol = &mut symbols[function.symbol as usize];
    Function {
        name: function.name.clone(),
        symbol: function.symbol,
        symbol_length: if function.name.ends_with(symbol) { std::mem::take(symbol).len() as u32 } else { 0 },
        cfg_hash: function.cfg_hash.0.to_le_bytes(),
        counters: function.counters,
        value_sites: function.value_sites,
        edges: stored_edges(&function.graph),
        frames: frames.collect(),
    }
}

fn stored_edges(graph: &Graph) -> Vec<Edge> {
    let (mut from, mut counter) = (Last(0), Last(0));
    let edge = |edge: &graph::Edge| Edge {
        from: from.step_to(edge.from.0),
        to: (edge.to != OUTSIDE).then(|| Last(edge.from.0).step_to(edge.to.0)),
        kind: match edge.kind {
            graph::EdgeKind::Plain => EdgeKind::Plain,
            graph::EdgeKind::Case(value) => EdgeKind::Case(value),
            graph::EdgeKind::Unwind => EdgeKind::Unwind,
            graph::EdgeKind::Suspend => EdgeKind::Suspend,
            graph::EdgeKind::Return => EdgeKind::Return,
            graph::EdgeKind::Abort => EdgeKind::Abort,
        },
        unlikely: edge.unlikely,
        counter: edge.counter.map(|index| counter.step_to(index)),
    };
    graph.edges().iter().map(edge).collect()
}

fn working(
    function: Function,
    scopes: &[model::Scope],
    symbols: &mut [Box<[u8]>],
) -> Result<model::Function> {
    let Function { name, symbol, symbol_length, cfg_hash, counters, value_sites, .. } = function;
    if symbol_length > 0 {
        let start = name.len().checked_sub(symbol_length as usize);
        let (start, place) =
            start.zip(symbols.get_mut(symbol as usize)).ok_or_else(|| damaged("a function has no symbol"))?;
        *place = name[start..].into();
    }
    let mut anchors = Vec::with_capacity(function.frames.iter().map(|frame| frame.anchors.len()).sum());
    let (mut frames, mut last_entry) = (Vec::with_capacity(function.frames.len()), Last(0));
    for (index, frame) in (0..).zip(function.frames) {
        let entry = BlockId(last_entry.after(frame.entry));
        let (mut block, mut line) = (Last(entry.0), first_line(scopes, frame.scope));
        anchors.extend(frame.anchors.into_iter().map(|anchor| model::Anchor {
            block: BlockId(block.after(anchor.block)),
            line: line.after(anchor.line),
            column: anchor.column,
            unwinding: anchor.unwinding,
            kind: match anchor.kind {
                AnchorKind::Inlined { frame } => {
                    model::AnchorKind::Inlined { frame: frame.wrapping_add(index) }
                }
                kind => kind.into(),
            },
            operands: anchor.operands,
        }));
        frames.push(model::Frame { scope: frame.scope, entry, anchors_end: anchors.len() as u32 });
    }
    let (cfg_hash, graph) = (CfgHash(u64::from_le_bytes(cfg_hash)), working_graph(function.edges)?);
    Ok(model::Function {
        name,
        symbol,
        cfg_hash,
        counters,
        value_sites,
        graph,
        frames,
        anchors,
        is_noinline: false,
        role: Default::default(),
    })
}

fn working_graph(stored: Vec<Edge>) -> Result<Graph> {
    let (mut from, mut counter) = (Last(0), Last(0));
    let edge = |edge: Edge| graph::Edge {
        from: BlockId(from.after(edge.from)),
        to: edge.to.map_or(OUTSIDE, |step| BlockId(Last(from.0).after(step))),
        kind: match edge.kind {
            EdgeKind::Plain => graph::EdgeKind::Plain,
            EdgeKind::Case(value) => graph::EdgeKind::Case(value),
            EdgeKind::Unwind => graph::EdgeKind::Unwind,
            EdgeKind::Suspend => graph::EdgeKind::Suspend,
            EdgeKind::Return => graph::EdgeKind::Return,
            EdgeKind::Abort => graph::EdgeKind::Abort,
        },
        unlikely: edge.unlikely,
        counter: edge.counter.map(|step| counter.after(step)),
    };
    stored.into_iter().map(edge).collect::<Vec<_>>().try_into().map_err(damaged)
}
