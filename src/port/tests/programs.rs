//! Random programs, as a capture would have them, and training runs of them.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::ir::capture::{Anchor, AnchorKind, Capture, Condition, Frame, Function, Relation, Scope, Unit};
use crate::ir::graph::{BlockId, Edge, EdgeKind, Graph, OUTSIDE};
use crate::profile::{Flags, Format, Profile, Record};

/// Lines and names are few, so that unrelated programs match in part, and misleadingly.
const LINES: u32 = 12;
pub const FUNCTIONS: u32 = 4;

#[derive(Clone, Debug)]
pub struct Block {
    /// The positions of its successors beside the next block.
    jumps: Vec<usize>,
    line: u32,
    work: Work,
    /// Edges of a low rank are the first to go without a counter.
    ranks: [u8; 4],
}

#[derive(Clone, Copy, Debug)]
enum Work {
    Store,
    Select,
    Call(u32),
    Inlined(u32),
}

#[derive(Clone, Debug)]
pub struct Program(Vec<Vec<Block>>);

pub fn program() -> impl Strategy<Value = Program> {
    let callee = || 0..FUNCTIONS;
    let work = prop_oneof![
        Just(Work::Store),
        Just(Work::Select),
        callee().prop_map(Work::Call),
        callee().prop_map(Work::Inlined)
    ];
    let block = (vec(0..1000usize, 0..3), 1..LINES, work, any::<[u8; 4]>());
    let block = block.prop_map(|(jumps, line, work, ranks)| Block { jumps, line, work, ranks });
    let function = vec(block, 1..12).prop_map(|mut blocks| {
        let others = (blocks.len() - 1).max(1);
        blocks.iter_mut().flat_map(|block| &mut block.jumps).for_each(|to| *to = 1 + *to % others);
        blocks
    });
    vec(function, FUNCTIONS as usize).prop_map(Program)
}

impl Program {
    /// The same code, with its counters on other edges.
    pub fn with_other_counters(mut self) -> Self {
        self.0.iter_mut().flatten().for_each(|block| block.ranks = block.ranks.map(|rank| !rank));
        self
    }

    /// Adds `if (…) callee();` to a function, or with `loops` a `do … while` in the arm, and the first function of `other`
    /// as a new one. Gives the block of the call.
    pub fn edit(&mut self, function: usize, place: Index, callee: u32, loops: bool, other: &Self) -> BlockId {
        self.0.push(other.0[0].clone());
        let blocks = &mut self.0[function];
        let at = place.index(blocks.len());
        blocks.iter_mut().flat_map(|block| &mut block.jumps).filter(|to| **to >= at).for_each(|to| *to += 2);
        let test = Block { jumps: vec![at + 2], line: 2 * LINES, work: Work::Store, ranks: blocks[at].ranks };
        let jumps = Vec::from_iter(loops.then_some(at + 1));
        let arm = Block { jumps, line: 3 * LINES, work: Work::Call(callee), ..test.clone() };
        blocks.splice(at..at, [test, arm]);
        BlockId(at as u32 + 2)
    }

    pub fn capture(&self) -> Capture {
        let symbols: Vec<Box<[u8]>> =
            (0..self.0.len()).map(|at| format!("f{at}").as_bytes().into()).collect();
        let scope = |name: &[u8]| Scope { name: name.into(), file: b"a.c"[..].into(), line: 1 };
        let functions = (0..).zip(&self.0).map(|(at, blocks)| function(&symbols[at as usize], at, blocks));
        let (functions, scopes) = (functions.collect(), symbols.iter().map(|it| scope(it)).collect());
        Capture::of([Unit { functions, scopes, symbols, ..Unit::default() }])
    }
}

fn function(name: &[u8], symbol: u32, blocks: &[Block]) -> Function {
    let graph = graph_of(blocks);
    let edge_counters = graph.edges().iter().filter(|edge| edge.counter.is_some()).count() as u32;
    let condition = Condition { relation: Relation::Less, ..Condition::default() };
    let (mut counters, mut anchors, mut inlined) = (edge_counters, Vec::new(), Vec::new());
    for (block, &Block { line, work, .. }) in (1..).map(BlockId).zip(blocks) {
        let anchor = |kind| Anchor { block, line, column: 1, unwinding: false, kind, operands: 0 };
        anchors.push(anchor(match work {
            Work::Store => AnchorKind::Store,
            Work::Call(symbol) => AnchorKind::Call { symbol },
            Work::Select => {
                counters += 1;
                AnchorKind::Select { counter: counters - 1, condition }
            }
            Work::Inlined(scope) => {
                inlined.push((scope, anchor(AnchorKind::Store)));
                AnchorKind::Inlined { frame: inlined.len() as u32 }
            }
        }));
        anchors.push(anchor(match graph.leaving(block).len() {
            1 => AnchorKind::Jump,
            2 => AnchorKind::Branch(condition),
            _ => AnchorKind::Switch,
        }));
    }
    let mut frames = vec![Frame { scope: symbol, entry: BlockId::ENTRY, anchors_end: anchors.len() as u32 }];
    for (scope, anchor) in inlined {
        anchors.push(anchor);
        frames.push(Frame { scope, entry: anchor.block, anchors_end: anchors.len() as u32 });
    }
    let cfg_hash = graph.cfg_hash(counters - edge_counters, 0, 0);
    Function {
        name: name.into(),
        symbol,
        cfg_hash,
        counters,
        value_sites: [0; 3],
        graph,
        frames,
        anchors,
        is_noinline: false,
        role: Default::default(),
    }
}

/// As the compiler does it, every edge outside a spanning tree gets a counter.
fn graph_of(blocks: &[Block]) -> Graph {
    let last = blocks.len() as u32;
    let mut edges = vec![(blocks[0].ranks[3], Edge::new(OUTSIDE, BlockId::ENTRY, EdgeKind::Plain))];
    for (from, block) in (1..last).zip(blocks) {
        let jumps = block.jumps.iter().map(|&to| 1 + to as u32);
        let successors = [from + 1].into_iter().chain(jumps);
        edges.extend(
            block
                .ranks
                .into_iter()
                .zip(successors.map(|to| Edge::new(BlockId(from), BlockId(to), EdgeKind::Plain))),
        );
    }
    edges.push((blocks[blocks.len() - 1].ranks[0], Edge::new(BlockId(last), OUTSIDE, EdgeKind::Return)));

    let mut order: Vec<usize> = (0..edges.len()).collect();
    order.sort_by_key(|&index| edges[index].0);
    let (mut trees, mut counters): (Vec<u32>, _) = ((0..=last).collect(), 0..);
    for index in order {
        let edge = &mut edges[index].1;
        let [from, to] = [edge.from, edge.to].map(|node| trees[node]);
        edge.counter = (from == to).then(|| counters.next()).flatten();
        trees.iter_mut().filter(|tree| **tree == from).for_each(|tree| *tree = to);
    }
    edges.into_iter().map(|(_, edge)| edge).collect::<Vec<_>>().try_into().unwrap()
}

/// Walks through each function as `choices` say, and counts each step `scale` times.
pub fn train(capture: &Capture, choices: &[u8], scale: u64) -> Profile<'static> {
    let record = |function: &Function| {
        let graph = &function.graph;
        let (mut counts, mut node, mut choices) = (vec![0; graph.edges().len()], OUTSIDE, choices.iter());
        while node != OUTSIDE || choices.len() > 0 {
            // The first edge always leads towards the exit.
            let leaving = graph.leaving(node);
            let index =
                leaving.start.0 as usize + choices.next().map_or(0, |&it| usize::from(it) % leaving.len());
            counts[index] += scale;
            node = graph.edges()[index].to;
        }
        let mut counters = vec![0; function.counters as usize];
        graph.read_counters(&counts, &mut counters);
        for anchor in &function.anchors {
            if let AnchorKind::Select { counter, .. } = anchor.kind {
                counters[counter as usize] = counts[graph.leaving(anchor.block)].iter().sum::<u64>() / 3;
            }
        }
        Record::new(function.name.to_vec(), function.cfg_hash, &counters, &Default::default())
    };
    Profile::new(Format::Indexed(13), Flags::IR, capture.functions.iter().map(record).collect())
}
