//! One function's instructions: its blocks and edges, counters and value sites, and anchors.

use foldhash::HashMap;

use super::condition::{FLAG, IS_CONSTANT};
use super::frames::Frames;
use super::module::Module;
use super::operands::Operands;
use super::splits::Block;
use super::syntax::{DumpLines, attachment, integer, items, labels, name, unescape, value, word};
use super::{condition, splits, syntax};
use crate::base::error::{Error, Result};
use crate::base::io::{limits, printable};
use crate::ir::capture::{AnchorKind, Annotations, Condition, Function};
use crate::ir::graph::{BlockId, Edge, EdgeKind, Id, OUTSIDE};
use crate::symbol::CfgHash;

/// Reads from after the `define` line to the closing brace. `None` for a function that has no counters,
/// or only those of a second, context-sensitive pass.
pub fn read<'a>(
    header: &'a [u8],
    lines: &mut DumpLines<'a>,
    module: &mut Module<'a, '_>,
) -> Result<Option<Function>> {
    let entry_count =
        attachment(header, b"prof").map(|node| module.metadata.read_weights(node)).transpose()?;
    let symbol = syntax::callee(header).and_then(|callee| callee.symbol);
    let symbol = module.symbol(symbol.ok_or_else(|| Error::malformed("a function has no name"))?);
    let scope = match attachment(header, b"dbg") {
        Some(subprogram) => module.scope(subprogram)?,
        None => module.scope_named_after(symbol),
    };
    let mut reader = Reader { frames: Frames::new(scope), ..Reader::default() };
    reader.annotations = entry_count.and_then(|counts| {
        Some(Annotations {
            function: module.unit.functions.len(),
            entry_count: *counts.first()?,
            ..Annotations::default()
        })
    });
    while let Some(line) = lines.next().filter(|&line| line != b"}") {
        match name(line) {
            (label, [b':', ..]) => drop(reader.labels.insert(label, reader.node())),
            _ => reader.read_instruction(line, lines, module)?,
        }
    }
    reader.finish(symbol, module)
}

/// What each counter's instruction says of its function.
#[derive(Clone, Copy)]
struct Key<'a> {
    variable: &'a [u8],
    cfg_hash: CfgHash,
    counters: u32,
}

#[derive(Default)]
struct Reader<'a> {
    key: Option<Key<'a>>,
    /// Counters that hold the time of the first call, which indexed profiles leave out.
    timestamp_counters: u32,
    value_sites: [u16; 3],
    blocks: Vec<Block>,
    block: Block,
    labels: HashMap<&'a [u8], BlockId>,
    /// The label that each edge between blocks leads to, in order.
    destinations: Vec<&'a [u8]>,
    conditions: HashMap<&'a [u8], Condition>,
    operands: Operands<'a>,
    /// That of the instruction being read.
    fingerprint: u8,
    /// The counter that was just read, for the select that follows it.
    select_counter: Option<u32>,
    /// The result of the last `llvm.coro.suspend`.
    suspension: Option<&'a [u8]>,
    frames: Frames,
    annotations: Option<Annotations>,
}

impl<'a> Reader<'a> {
    /// The block being read.
    fn node(&self) -> BlockId {
        BlockId::at(self.blocks.len() + 1)
    }

    fn condition(&self, value: &[u8]) -> Condition {
        value.strip_prefix(b"%").and_then(|local| self.conditions.get(name(local).0)).copied().unwrap_or(FLAG)
    }

    fn read_instruction(
        &mut self,
        line: &'a [u8],
        lines: &mut DumpLines<'a>,
        module: &mut Module<'a, '_>,
    ) -> Result<()> {
        let (result, text) = match line.strip_prefix(b"%").map(name) {
            Some((result, rest)) => (Some(result), word(rest.trim_ascii_start()).1),
            None => (None, line),
        };
        let (opcode, operands) = match word(text) {
            (b"tail" | b"musttail" | b"notail", rest) => word(rest),
            parts => parts,
        };
        if let Some(result) = result
            && let Some(condition) = condition::computed_by(opcode, operands, |value| self.condition(value))
        {
            self.conditions.insert(result, condition);
        }
        module.note_addresses(operands);
        self.fingerprint = match opcode {
            b"call" | b"invoke" | b"callbr" | b"phi" | b"alloca" => 0,
            // Selects on one condition count the same, whatever they choose between.
            b"select" => self.operands.of(None, items(operands).next().unwrap_or_default(), &module.literals),
            _ => self.operands.of(result, operands, &module.literals),
        };
        let kind = match opcode {
            b"call" => return self.read_call(result, operands, line, module),
            b"invoke" | b"callbr" => {
                let last = lines.next().filter(|last| word(last).0 == b"to");
                let last = last.ok_or_else(|| Error::malformed("a call lacks its `to label` line"))?;
                self.read_call(result, operands, last, module)?;
                return self.read_terminator(opcode, last, lines, module);
            }
            b"br" | b"switch" | b"indirectbr" | b"ret" | b"unreachable" | b"resume" | b"catchswitch"
            | b"catchret" | b"cleanupret" => return self.read_terminator(opcode, operands, lines, module),
            b"select" => self.select_counter.take().map(|counter| {
                let condition = self.condition(value(items(operands).next().unwrap_or_default()));
                AnchorKind::Select { counter, condition }
            }),
            b"store" | b"atomicrmw" | b"cmpxchg" => Some(AnchorKind::Store),
            b"load" => Some(AnchorKind::Load),
            b"add" | b"sub" | b"mul" | b"udiv" | b"sdiv" | b"urem" | b"srem" | b"shl" | b"lshr" | b"ashr"
            | b"xor" | b"fadd" | b"fsub" | b"fmul" | b"fdiv" | b"frem" | b"fneg" => {
                Some(AnchorKind::Arithmetic)
            }
            [b';', ..] => return Ok(()),
            _ => None,
        };
        if let (Some(annotations), Some(AnchorKind::Select { counter, .. })) = (&mut self.annotations, kind)
            && let Some(node) = attachment(line, b"prof")
        {
            annotations.select_weights.push((counter, module.metadata.read_weights(node)?));
        }
        self.block.has_code = true;
        self.anchor(kind, line, module)
    }

    fn anchor(&mut self, kind: Option<AnchorKind>, line: &[u8], module: &mut Module<'a, '_>) -> Result<()> {
        kind.map_or(Ok(()), |kind| {
            self.frames.add(self.node(), kind, self.fingerprint, attachment(line, b"dbg"), module)
        })
    }

    /// `last` is the line that has the call's attachments.
    fn read_call(
        &mut self,
        result: Option<&'a [u8]>,
        operands: &'a [u8],
        last: &'a [u8],
        module: &mut Module<'a, '_>,
    ) -> Result<()> {
        let callee = syntax::callee(operands);
        let kind = match callee.as_ref().map(|callee| (callee.symbol, callee.arguments)) {
            None => None,
            Some((None, _)) => Some(AnchorKind::IndirectCall),
            Some((Some(symbol), arguments)) => match symbol.strip_prefix(b"llvm.") {
                None => Some(AnchorKind::Call { symbol: module.symbol(symbol) }),
                Some(intrinsic) => match intrinsic.strip_prefix(b"instrprof.") {
                    Some(probe) => {
                        let site = self.read_probe(probe, arguments)?;
                        return self.anchor(site, last, module);
                    }
                    None if intrinsic == b"coro.suspend" => {
                        self.suspension = result;
                        None
                    }
                    None if intrinsic.starts_with(b"is.constant") => {
                        self.conditions.extend(result.map(|result| (result, IS_CONSTANT)));
                        None
                    }
                    None => intrinsic.starts_with(b"mem").then_some(AnchorKind::Store),
                },
            },
        };
        if let Some(callee) = callee.filter(|_| kind.is_some()) {
            self.fingerprint = self.operands.of(None, callee.arguments, &module.literals);
        }
        self.block.has_code = true;
        self.anchor(kind, last, module)
    }

    /// Reads a call of `llvm.instrprof.PROBE`. A value site leaves an anchor.
    fn read_probe(&mut self, probe: &[u8], arguments: &'a [u8]) -> Result<Option<AnchorKind>> {
        let damaged = || Error::malformed("the arguments of a counter or value site cannot be read");
        let mut arguments = items(arguments);
        let variable = arguments.next().and_then(syntax::global).ok_or_else(damaged)?;
        let [hash, third, fourth, fifth] = [(); 4].map(|()| arguments.next().map(value).and_then(integer));
        let small =
            |number: Option<i64>| number.and_then(|number| u32::try_from(number).ok()).ok_or_else(damaged);
        match probe {
            b"value.profile" => {
                let (kind, index) = (small(fourth)?, small(fifth)?);
                let sites = self.value_sites.get_mut(kind as usize).ok_or_else(damaged)?;
                *sites = limits::VALUE_SITES.check((u64::from(index) + 1).max((*sites).into()))? as u16;
                return Ok(Some(AnchorKind::Site { kind: kind as u8, index: index as u16 }));
            }
            b"timestamp" => self.timestamp_counters = 1,
            b"increment" | b"increment.step" | b"cover" => {
                if probe == b"cover" && self.timestamp_counters > 0 {
                    self.timestamp_counters = 8;
                }
                let without_timestamp =
                    |number| small(number)?.checked_sub(self.timestamp_counters).ok_or_else(damaged);
                let (counters, counter) = (without_timestamp(third)?, without_timestamp(fourth)?);
                self.key =
                    Some(Key { variable, cfg_hash: CfgHash(hash.ok_or_else(damaged)? as u64), counters });
                let holder = if probe == b"increment.step" {
                    &mut self.select_counter
                } else {
                    &mut self.block.counter
                };
                *holder = Some(counter);
            }
            _ => {}
        }
        Ok(None)
    }

    fn read_terminator(
        &mut self,
        opcode: &[u8],
        operands: &'a [u8],
        lines: &mut DumpLines<'a>,
        module: &mut Module<'a, '_>,
    ) -> Result<()> {
        let mut successors: Vec<(&[u8], EdgeKind)> =
            labels(operands).map(|label| (label, EdgeKind::Plain)).collect();
        let subject = value(items(operands).next().unwrap_or_default());
        let mut last = operands;
        let kind = match (opcode, &mut successors[..]) {
            (b"br", [_]) | (b"ret", _) => Some(AnchorKind::Jump),
            (b"br", [_, _]) => Some(AnchorKind::Branch(self.condition(subject))),
            (b"switch", [default]) => {
                if self.suspension.is_some() && subject.strip_prefix(b"%") == self.suspension {
                    default.1 = EdgeKind::Suspend;
                }
                while last.first() != Some(&b']') {
                    last = lines.next().ok_or_else(|| Error::malformed("a switch does not end"))?;
                    let case = word(last).1;
                    let case = integer(case).unwrap_or(case.starts_with(b"true").into());
                    successors.extend(labels(last).map(|label| (label, EdgeKind::Case(case))));
                }
                Some(AnchorKind::Switch)
            }
            (b"invoke", [_, unwind]) | (b"cleanupret", [unwind]) => {
                unwind.1 = EdgeKind::Unwind;
                None
            }
            (b"catchswitch", handlers) => {
                // It prints its own unwind destination last, but has it as the first successor.
                if memchr::memmem::find(operands, b"to caller").is_none() && !handlers.is_empty() {
                    handlers.rotate_right(1);
                    handlers[0].1 = EdgeKind::Unwind;
                }
                None
            }
            (b"br" | b"switch" | b"invoke", _) => {
                return Err(Error::malformed("a branch's labels cannot be read"));
            }
            _ => None,
        };
        self.anchor(kind, last, module)?;
        let weights = match attachment(last, b"prof") {
            Some(node) if successors.len() > 1 => module.metadata.read_weights(node)?,
            _ => Vec::new(),
        };
        let unlikely_limit = weights.iter().max().map_or(0, |weight| weight / 16);
        let from = self.node();
        limits::BLOCKS.check(from.0.into())?;
        let mut block = std::mem::take(&mut self.block);
        block.has_code |= opcode != b"br";
        block.location = attachment(last, b"dbg");
        if successors.is_empty() {
            block.edges.push(Edge::new(
                from,
                OUTSIDE,
                if opcode == b"ret" { EdgeKind::Return } else { EdgeKind::Abort },
            ));
        }
        for (position, (label, kind)) in successors.into_iter().enumerate() {
            self.destinations.push(label);
            block.edges.push(Edge {
                unlikely: weights.get(position).is_some_and(|&weight| weight < unlikely_limit),
                ..Edge::new(from, from, kind)
            });
        }
        self.blocks.push(block);
        self.annotations.iter_mut().for_each(|annotations| annotations.branch_weights.push(weights.clone()));
        Ok(())
    }

    fn finish(mut self, symbol: u32, module: &mut Module<'a, '_>) -> Result<Option<Function>> {
        let Some(Key { variable, cfg_hash, counters }) =
            self.key.filter(|key| !key.cfg_hash.has_context_sensitive_bit())
        else {
            return Ok(None);
        };
        let undefined =
            |name: &[u8]| Error::malformed(format!("`{}` is used but not defined", printable(name)));
        let name = unescape(module.pgo_names.get(variable).ok_or_else(|| undefined(variable))?).into();
        let end = self.node();
        if self.block.has_code || self.labels.values().any(|&node| node == end) {
            return Err(Error::malformed("the last block has no terminator"));
        }
        let edges =
            self.blocks.iter_mut().flat_map(|block| &mut block.edges).filter(|edge| edge.to != OUTSIDE);
        for (edge, label) in edges.zip(self.destinations) {
            edge.to = *self.labels.get(label).ok_or_else(|| undefined(label))?;
        }
        let (graph, nodes) = splits::undo(&self.blocks, cfg_hash)?;
        if let Some(mut annotations) = self.annotations {
            let mut is_kept = nodes[1..].iter().map(Option::is_some);
            annotations.branch_weights.retain(|_| is_kept.next() == Some(true));
            module.unit.annotations.push(annotations);
        }
        let (frames, anchors) = self.frames.finish(&graph, &nodes);
        Ok(Some(Function {
            name,
            symbol,
            cfg_hash,
            counters,
            value_sites: self.value_sites,
            is_noinline: false,
            role: Default::default(),
            graph,
            frames,
            anchors,
        }))
    }
}
