//! From counters to the count of every edge, by conservation of flow, and back.

use super::{BlockId, EdgeId, EdgeKind, Graph, Groups, Id};

impl Graph {
    /// Each edge's count. One comes out negative where control left by `longjmp`, an exception or `exit`
    /// without passing an edge, or where threads raced on a counter.
    pub fn edge_counts(&self, counters: &[u64]) -> Vec<i128> {
        let edges = self.edges();
        let ends =
            self.edge_ids().zip(edges).flat_map(|(index, edge)| [(edge.from, index), (edge.to, index)]);
        let touching = Groups::new(self.nodes(), ends);
        let mut solver = Solver {
            graph: self,
            counts: vec![None; edges.len()],
            surplus: vec![0; self.nodes()],
            open: BlockId::below(self.nodes()).map(|node| touching.of(node).len()).collect(),
            ready: BlockId::below(self.nodes()).collect(),
        };
        for (index, edge) in self.edge_ids().zip(edges) {
            if let Some(counter) = edge.counter {
                solver.settle(index, counters.get(counter as usize).map_or(0, |&count| count.into()));
            } else if edge.kind == EdgeKind::Suspend || edge.from == edge.to {
                solver.settle(index, 0);
            }
        }
        // An edge that can hold no code has no counter even where it needs one, and counts as 0.
        let unwinding = self.edge_ids().filter(|&index| edges[index].kind == EdgeKind::Unwind);
        let mut uncountable = unwinding.chain((0..edges.len()).rev().map(EdgeId::at));
        loop {
            while let Some(node) = solver.ready.pop() {
                if solver.open[node] == 1
                    && let Some(&last) = touching.of(node).iter().find(|&&edge| solver.counts[edge].is_none())
                {
                    let surplus = solver.surplus[node];
                    solver.settle(last, if edges[last].from == node { surplus } else { -surplus });
                }
            }
            match uncountable.find(|&index| solver.counts[index].is_none()) {
                Some(index) => solver.settle(index, 0),
                None => return solver.counts.into_iter().flatten().collect(),
            }
        }
    }

    /// Fills in the counters that measure edges.
    pub fn read_counters(&self, edge_counts: &[u64], counters: &mut [u64]) {
        for (edge, &count) in self.edges().iter().zip(edge_counts) {
            if let Some(counter) = edge.counter {
                counters[counter as usize] = count;
            }
        }
    }

    /// Each node's count.
    pub fn node_counts(&self, edge_counts: &[f64]) -> Vec<f64> {
        BlockId::below(self.nodes()).map(|node| edge_counts[self.leaving(node)].iter().sum()).collect()
    }
}

struct Solver<'a> {
    graph: &'a Graph,
    counts: Vec<Option<i128>>,
    /// Per node, the known flow in less the known flow out.
    surplus: Vec<i128>,
    /// Per node, its edges without a count.
    open: Vec<usize>,
    ready: Vec<BlockId>,
}

impl Solver<'_> {
    fn settle(&mut self, index: EdgeId, count: i128) {
        let edge = self.graph.edges()[index];
        self.counts[index] = Some(count);
        for (node, change) in [(edge.from, -count), (edge.to, count)] {
            self.surplus[node] += change;
            self.open[node] -= 1;
            if self.open[node] == 1 {
                self.ready.push(node);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_solved_from_two_counters() {
        let graph = Graph::sketch(&[&[2], &[3, 4], &[2], &[]], &[4, 5]);
        assert_eq!(graph.edge_counts(&[30, 2]), [2, 2, 30, 2, 30, 2]);
    }

    #[test]
    fn lost_control_shows_as_a_negative_count() {
        let graph = Graph::sketch(&[&[2, 3], &[3], &[]], &[3, 4]);
        assert_eq!(graph.edge_counts(&[5, 4]), [4, 5, -1, 5, 4]);
    }

    #[test]
    fn a_cycle_without_a_counter_still_gets_counts() {
        let graph = Graph::sketch(&[&[2, 3], &[3], &[]], &[0]);
        assert_eq!(graph.edge_counts(&[7]), [7, 0, 7, 0, 7]);
    }
}
