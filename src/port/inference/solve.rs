//! Block frequencies from branch probabilities, and then the cheapest flow near them and the hints, as in profi.

use super::islands::connect;
use super::min_cost_flow::{Arc, nearest_circulation};
use crate::ir::graph::{BlockId, EdgeId, EdgeKind, Graph, Groups, Ids, Loops, OUTSIDE};
use crate::port::params::*;

/// Counts are kept well below the values that mean "hot" and "warm".
const MAX_COUNT: f64 = (1u64 << 60) as f64;

/// A count, and the weight of the evidence for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hint {
    pub count: f64,
    pub weight: u32,
}

/// What is believed of a graph.
#[derive(Clone, Debug)]
pub struct Hints {
    pub blocks: Vec<Option<Hint>>,
    pub edges: Vec<Option<Hint>>,
    /// Each edge's share of its block's count, for where no hint says better.
    pub probabilities: Vec<f64>,
}

/// The count of each edge.
pub fn infer(graph: &Graph, hints: &Hints) -> Vec<u64> {
    let mut counts = fit(graph, hints, &frequencies(graph, hints));
    // Where the hints force more or less through a branch than was guessed, its probabilities should still hold.
    for _ in 0..MAX_REFINEMENTS {
        let blocks = graph.node_counts(&counts.iter().map(|&count| count as f64).collect::<Vec<_>>());
        let (entering, mut guesses) = (graph.entering(), vec![0.0; counts.len()]);
        for block in graph.blocks() {
            let known = |index| known(graph, &entering, hints, index);
            divide(graph.leaving(block), blocks[block], known, &hints.probabilities, &mut guesses);
        }
        let refined = fit(graph, hints, &guesses);
        if refined == counts {
            break;
        }
        counts = refined;
    }
    counts
}

fn fit(graph: &Graph, hints: &Hints, guesses: &[f64]) -> Vec<u64> {
    let edges = graph.edge_ids().map(|index| match (hints.edges[index], graph.edges()[index].kind) {
        (Some(hint), _) => Cost::of(hint),
        (None, EdgeKind::Suspend) => Cost::NEVER,
        (None, EdgeKind::Unwind) => Cost { raising: RAISE_UNWIND_COST, ..Cost::loosely(guesses[index]) },
        // A block's only edge would count the same guess a second time.
        (None, _) if graph.leaving(graph.edges()[index].from).len() == 1 => Cost::NONE,
        (None, _) => Cost::loosely(guesses[index]),
    });
    solve(graph, edges, |block| hints.blocks[block].map_or(Cost::NONE, Cost::of))
}

/// The conserved counts nearest to `counts`, which rounding or a `longjmp` has left out of balance.
pub fn conserve(graph: &Graph, counts: &[f64]) -> Vec<u64> {
    let weights = graph.edges().iter().map(|edge| if edge.counter.is_some() { COUNTER_WEIGHT } else { 1 });
    solve(graph, weights.zip(counts).map(|(weight, &count)| Cost::of(Hint { count, weight })), |_| Cost::NONE)
}

/// Conserved counts near `counts` under which each edge has at least its count in `minimums`, and the function has
/// `more_calls`. An execution makes a detour where a count is large enough to spare one, and is added otherwise.
pub fn raise_counts(graph: &Graph, counts: &[f64], minimums: &[f64], more_calls: f64) -> Vec<f64> {
    if more_calls == 0.0 && counts.iter().zip(minimums).all(|(count, minimum)| count >= minimum) {
        return counts.to_vec();
    }
    let firm = Cost::NEVER.raising / 2;
    let edges =
        graph.edge_ids().zip(graph.edges()).zip(counts).map(|((index, edge), &count)| match edge.kind {
            EdgeKind::Suspend => Cost::NEVER,
            _ if edge.from == OUTSIDE => {
                Cost { count: count + more_calls, raising: MAX_BLOCK_WEIGHT, lowering: firm }
            }
            EdgeKind::Unwind | EdgeKind::Abort => Cost { count, raising: MAX_BLOCK_WEIGHT, lowering: firm },
            _ if count >= MIN_SIGNIFICANT_COUNT.max(minimums[index]) => Cost::loosely(count),
            _ => Cost { count: count.max(minimums[index]), raising: RAISE_COST, lowering: firm },
        });
    solve(graph, edges, |_| Cost::NONE).into_iter().map(|count| count as f64).collect()
}

#[derive(Clone, Copy)]
struct Cost {
    count: f64,
    raising: u32,
    lowering: u32,
}

impl Cost {
    const NONE: Self = Self { count: 0.0, raising: 0, lowering: 0 };
    const NEVER: Self = Self { count: 0.0, raising: 1 << 20, lowering: 0 };

    fn of(Hint { count, weight }: Hint) -> Self {
        let raising = if count == 0.0 { RAISE_ZERO_COST } else { RAISE_COST };
        Self { count, raising: raising * weight, lowering: LOWER_COST * weight }
    }

    fn loosely(count: f64) -> Self {
        Self { count, raising: 1, lowering: 1 }
    }

    fn arc(self, from: u32, to: u32) -> Arc {
        let hint = self.count.min(MAX_COUNT).round() as u64;
        Arc { from, to, hint, raising: self.raising, lowering: self.lowering }
    }
}

fn solve(graph: &Graph, edges: impl Iterator<Item = Cost>, block: impl Fn(BlockId) -> Cost) -> Vec<u64> {
    // Each node is an arc from its way in to its way out.
    let (way_in, way_out) = (|node: BlockId| 2 * node.0, |node: BlockId| 2 * node.0 + 1);
    let edges = graph.edges().iter().zip(edges);
    let mut arcs: Vec<Arc> =
        edges.map(|(edge, cost)| cost.arc(way_out(edge.from), way_in(edge.to))).collect();
    arcs.push(Cost::NONE.arc(way_in(OUTSIDE), way_out(OUTSIDE)));
    arcs.extend(graph.blocks().map(|node| block(node).arc(way_in(node), way_out(node))));
    // An endless loop is left by a call that does not return, which has no edge.
    let can_leave = graph.can_leave(|_| true);
    let leak = Cost { raising: RAISE_COST, ..Cost::NONE };
    if can_leave.contains(&false) {
        let loops = Loops::of(graph);
        let trapped = graph.blocks().filter(|&node| !can_leave[node] && loops.depth(node) > 0);
        arcs.extend(trapped.map(|node| leak.arc(way_in(node), way_in(OUTSIDE))));
    }

    let mut counts = nearest_circulation(2 * graph.nodes(), &arcs);
    counts.truncate(graph.edges().len());
    connect(graph, &mut counts);
    counts
}

/// Spreads the hinted counts over the rest of the graph by its branch probabilities.
fn frequencies(graph: &Graph, hints: &Hints) -> Vec<f64> {
    let (order, ranks, entering, loops) =
        (graph.block_order(), graph.ranks(), graph.entering(), Loops::of(graph));
    // What comes back to the header of a loop without hints is in proportion to what went in, so one sweep
    // shows where many would end.
    let mut is_free = vec![true; graph.nodes()];
    for &block in order.iter().rev() {
        let is_hinted = hints.blocks[block].is_some() || !is_free[block];
        is_free[block] &= !is_hinted;
        is_free[loops.outer(block)] &= !is_hinted;
    }
    let mut counts: Vec<f64> = hints.edges.iter().map(|hint| hint.map_or(0.0, |hint| hint.count)).collect();
    let mut totals = vec![0.0; graph.nodes()];
    for _ in 0..MAX_FREQUENCY_SWEEPS {
        let mut has_changed = false;
        for &block in &order {
            let mut arriving = [0.0; 2];
            for &index in entering.of(block) {
                let from = graph.edges()[index].from;
                let is_back = from != OUTSIDE && ranks[from] >= ranks[block];
                arriving[usize::from(is_back)] += counts[index];
            }
            let [forwards, back] = arriving;
            totals[block] = match hints.blocks[block] {
                Some(hint) => hint.count,
                None if is_free[block] && back < totals[block] * (1.0 - 1.0 / MAX_TRIPS) => {
                    forwards / (1.0 - back / totals[block])
                }
                None => forwards + back,
            };
            // What follows such a loop shows how often it is left, and not how often it goes round.
            let is_in_free_loop = loops.depth(block) > 0 && is_free[loops.header(block)];
            let known = |index| known(graph, &entering, hints, index).filter(|_| !is_in_free_loop);
            has_changed |=
                divide(graph.leaving(block), totals[block], known, &hints.probabilities, &mut counts);
        }
        if !has_changed {
            break;
        }
    }
    counts
}

/// An edge's count, if it has a hint or is the only way into a block that has one.
fn known(graph: &Graph, entering: &Groups<BlockId, EdgeId>, hints: &Hints, index: EdgeId) -> Option<f64> {
    let to = graph.edges()[index].to;
    let hint = hints.edges[index].or(hints.blocks[to].filter(|_| entering.of(to).len() == 1));
    hint.map(|hint| hint.count)
}

/// Divides a block's count among its edges, and says whether that changed any.
fn divide(
    edges: Ids<EdgeId>,
    total: f64,
    known: impl Fn(EdgeId) -> Option<f64>,
    probabilities: &[f64],
    counts: &mut [f64],
) -> bool {
    let rest = (total - edges.clone().filter_map(&known).sum::<f64>()).max(0.0);
    let open: f64 =
        edges.clone().filter(|&index| known(index).is_none()).map(|index| probabilities[index]).sum();
    let mut has_changed = false;
    for index in edges {
        let share = if open > 0.0 { probabilities[index] / open } else { 0.0 };
        let count = known(index).unwrap_or(rest * share);
        has_changed |= (count - std::mem::replace(&mut counts[index], count)).abs() >= 0.5;
    }
    has_changed
}
