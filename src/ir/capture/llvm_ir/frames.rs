//! Sorts a function's anchors into frames, by the inline stacks of their debug locations.

use foldhash::{HashMap, HashSet};

use super::metadata::Location;
use super::module::Module;
use crate::base::error::Result;
use crate::base::io::limits;
use crate::ir::capture::model::Frame;
use crate::ir::capture::{Anchor, AnchorKind};
use crate::ir::graph::{BlockId, EdgeId, Graph, Groups, Id};

#[derive(Default)]
pub struct Frames {
    /// Each frame's scope and anchors.
    frames: Vec<(u32, Vec<Anchor>)>,
    /// By the location of the inlined call and the subprogram that it calls.
    by_call: HashMap<(u32, u32), u32>,
    /// The anchors of which one in a block is enough.
    plain: HashSet<(u32, Anchor)>,
}

impl Frames {
    pub fn new(scope: u32) -> Self {
        Self { frames: vec![(scope, Vec::new())], ..Self::default() }
    }

    pub fn add(
        &mut self,
        block: BlockId,
        kind: AnchorKind,
        operands: u8,
        location: Option<u32>,
        module: &mut Module<'_, '_>,
    ) -> Result<()> {
        let location =
            location.map(|number| module.metadata.location(number)).transpose()?.unwrap_or_default();
        let is_plain =
            matches!(kind, AnchorKind::Store | AnchorKind::Load | AnchorKind::Arithmetic | AnchorKind::Jump);
        let anchor = |at: Location, kind| Anchor {
            block,
            line: at.line,
            column: at.column,
            unwinding: false,
            kind,
            operands: 0,
        };
        if is_plain && location.line == 0 {
            return Ok(());
        }
        // Climb to a frame that is known, then make those on the way back down.
        let (mut inner, mut new_calls) = (location, Vec::new());
        let mut frame = loop {
            let Some(call) = inner.inlined_at else { break 0 };
            if let Some(&frame) = self.by_call.get(&(call, inner.subprogram)) {
                break frame;
            }
            let outer = module.metadata.location(call)?;
            new_calls.push((call, inner.subprogram, outer));
            limits::SCOPE_DEPTH.check(new_calls.len() as u64)?;
            inner = outer;
        };
        for (call, subprogram, at) in new_calls.into_iter().rev() {
            let callee = self.frames.len() as u32;
            self.frames[frame as usize].1.push(anchor(at, AnchorKind::Inlined { frame: callee }));
            self.frames.push((module.scope(subprogram)?, Vec::new()));
            self.by_call.insert((call, subprogram), callee);
            frame = callee;
        }
        if !is_plain || self.plain.insert((frame, anchor(location, kind))) {
            self.frames[frame as usize].1.push(Anchor { operands, ..anchor(location, kind) });
        }
        Ok(())
    }

    /// `nodes` leads from the dump's blocks to the graph's.
    pub fn finish(mut self, graph: &Graph, nodes: &[Option<BlockId>]) -> (Vec<Frame>, Vec<Anchor>) {
        let (ranks, is_normal) = (graph.ranks(), graph.reached_without_unwinding());
        let (entering, mut entries) = (graph.entering(), vec![BlockId::ENTRY; self.frames.len()]);
        for (index, (_, anchors)) in self.frames.iter_mut().enumerate().rev() {
            anchors.retain_mut(|anchor| {
                let block = match anchor.kind {
                    AnchorKind::Inlined { frame } => Some(entries[frame as usize]),
                    _ => nodes.get(anchor.block.index()).copied().flatten(),
                };
                block
                    .inspect(|&block| (anchor.block, anchor.unwinding) = (block, !is_normal[block]))
                    .is_some()
            });
            let first = anchors.iter().min_by_key(|anchor| (anchor.unwinding, ranks[anchor.block]));
            if let Some(first) = first.filter(|_| index > 0) {
                entries[index] =
                    before_own_loop(first.block, anchors, graph, &entering).unwrap_or(first.block);
            }
        }
        let mut all_anchors = Vec::with_capacity(self.frames.iter().map(|(_, anchors)| anchors.len()).sum());
        let frames = self.frames.into_iter().zip(entries).map(|((scope, anchors), entry)| {
            all_anchors.extend(anchors);
            Frame { scope, entry, anchors_end: all_anchors.len() as u32 }
        });
        (frames.collect(), all_anchors)
    }
}

/// A frame that opens with a loop is entered from the block before it: the header runs once for each trip.
fn before_own_loop(
    header: BlockId,
    anchors: &[Anchor],
    graph: &Graph,
    entering: &Groups<BlockId, EdgeId>,
) -> Option<BlockId> {
    let is_latch = |anchor: &&Anchor| {
        matches!(anchor.kind, AnchorKind::Jump | AnchorKind::Branch(_))
            && graph.successors(anchor.block).any(|next| next == header)
    };
    let latches: HashSet<BlockId> = anchors.iter().filter(is_latch).map(|anchor| anchor.block).collect();
    let ways_in =
        Some(entering.of(header)).filter(|ways| ways.len() > 1 && ways.len() == latches.len() + 1)?;
    let mut before = ways_in.iter().map(|&index| graph.edges()[index].from);
    before.find(|block| !latches.contains(block)).filter(|&block| graph.leaving(block).len() == 1)
}
