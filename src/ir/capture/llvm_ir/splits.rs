//! From the blocks of a dump back to the graph that the compiler hashed.
//!
//! A counter on a critical edge gets a block of its own, which looks much like an empty block of the
//! program. The CFG hash tells which is which.

use crate::base::error::{Error, Result};
use crate::ir::graph::{BlockId, Edge, EdgeKind, Graph, Id, OUTSIDE};
use crate::symbol::CfgHash;

/// The search for the right blocks gives up after hashing this many edges.
const SEARCH_EFFORT: usize = 1 << 21;

/// A block as the dump has it.
#[derive(Default)]
pub struct Block {
    /// Its edges, in the dump's own numbering.
    pub edges: Vec<Edge>,
    pub counter: Option<u32>,
    /// Whether it holds anything but its counter and an unconditional branch.
    pub has_code: bool,
    /// The debug location of its terminator.
    pub location: Option<u32>,
}

/// The graph, and the node of each block, counted from 1. A block that was made for a counter has none.
pub fn undo(blocks: &[Block], cfg_hash: CfgHash) -> Result<(Graph, Vec<Option<BlockId>>)> {
    let (mut is_split, doubtful) = likely_splits(blocks);
    let first_guess = graph_without(blocks, &is_split)?;
    if first_guess.0.is_hashed_as(cfg_hash) {
        return Ok(first_guess);
    }
    let singles = (0..doubtful.len()).map(|first| vec![first]);
    let pairs = (0..doubtful.len()).flat_map(|first| (0..first).map(move |second| vec![first, second]));
    for changes in singles.chain(pairs).take(SEARCH_EFFORT / first_guess.0.edges().len()) {
        changes.iter().for_each(|&change| is_split[doubtful[change]] ^= true);
        let guess = graph_without(blocks, &is_split)?;
        if guess.0.is_hashed_as(cfg_hash) {
            return Ok(guess);
        }
        changes.iter().for_each(|&change| is_split[doubtful[change]] ^= true);
    }
    // An empty block more or less changes no count.
    Ok(first_guess)
}

/// Per node, whether it seems to be made for a counter; and all the nodes that could be.
fn likely_splits(blocks: &[Block]) -> (Vec<bool>, Vec<BlockId>) {
    let mut entries = vec![(0, OUTSIDE); blocks.len() + 1];
    for edge in blocks.iter().flat_map(|block| &block.edges) {
        entries[edge.to] = (entries[edge.to].0 + 1, edge.from);
    }
    let (mut is_split, mut candidates) = (vec![false; blocks.len() + 1], Vec::new());
    // A new block is put right behind the one that branches to it, and takes that branch's location.
    let mut branching: Option<(BlockId, &Block)> = None;
    for (node, block) in (1..).map(BlockId).zip(blocks) {
        match (branching, &block.edges[..]) {
            (Some((from, before)), [only])
                if !block.has_code
                    && block.counter.is_some()
                    && entries[node] == (1, from)
                    && entries[only.to].0 > 1 =>
            {
                is_split[node] = block.location == before.location;
                candidates.push(node);
            }
            _ => branching = (block.edges.len() > 1).then_some((node, block)),
        }
    }
    (is_split, candidates)
}

fn graph_without(blocks: &[Block], is_split: &[bool]) -> Result<(Graph, Vec<Option<BlockId>>)> {
    let mut numbers = BlockId::all();
    let nodes: Vec<Option<BlockId>> =
        is_split.iter().map(|&split| if split { None } else { numbers.next() }).collect();
    let mut edges = vec![Edge::new(OUTSIDE, BlockId::ENTRY, EdgeKind::Plain)];
    let mut counted_on_entry = Vec::new();
    for (block, from) in blocks.iter().zip(&nodes[1..]).filter_map(|(block, node)| Some((block, (*node)?))) {
        for &edge in &block.edges {
            let split = is_split[edge.to].then(|| &blocks[edge.to.index() - 1]);
            let (to, counter) = split.map_or((edge.to, None), |split| (split.edges[0].to, split.counter));
            edges.push(Edge { from, to: nodes[to].unwrap_or(OUTSIDE), counter, ..edge });
        }
        // A counter gives its block's count, which is that of the only edge out, or else the only edge in.
        match (block.counter, edges.last_mut()) {
            (Some(_), Some(only)) if block.edges.len() == 1 => only.counter = block.counter,
            (Some(counter), _) => counted_on_entry.push((from, counter)),
            _ => {}
        }
    }
    let mut entering = vec![0; nodes.len()];
    edges.iter().enumerate().for_each(|(index, edge)| entering[edge.to] = index);
    for (node, counter) in counted_on_entry {
        edges[entering[node]].counter = Some(counter);
    }
    Ok((edges.try_into().map_err(Error::malformed)?, nodes))
}
