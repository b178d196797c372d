//! The conserved flow that is nearest to a set of hints: a minimum-cost circulation.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::ir::graph::Groups;

/// An arc with the flow that it should have, and the cost of each unit above or below that.
#[derive(Clone, Copy, Debug)]
pub struct Arc {
    pub from: u32,
    pub to: u32,
    pub hint: u64,
    pub raising: u32,
    pub lowering: u32,
}

/// The flow of each arc, such that as much leaves each node as enters it, at the least cost.
///
/// It starts from the hints, and sends each node's surplus along the cheapest path to a node that lacks
/// flow. Hints are mostly right, so most such paths are short, and a search ends as soon as it finds one.
pub fn nearest_circulation(nodes: usize, arcs: &[Arc]) -> Vec<u64> {
    let mut surplus = vec![0i128; nodes];
    for arc in arcs {
        surplus[arc.from as usize] -= i128::from(arc.hint);
        surplus[arc.to as usize] += i128::from(arc.hint);
    }
    if surplus.iter().all(|&surplus| surplus == 0) {
        return arcs.iter().map(|arc| arc.hint).collect();
    }
    // Step 2n raises arc n, and step 2n + 1 goes against it and lowers it.
    let steps = (0..).zip(arcs).flat_map(|(index, arc)| [(arc.from, 2 * index), (arc.to, 2 * index + 1)]);
    let mut network = Network {
        arcs,
        steps: Groups::new(nodes, steps),
        flows: arcs.iter().map(|arc| arc.hint.into()).collect(),
        surplus,
        potentials: vec![0; nodes],
        reached: vec![None; nodes],
    };
    for node in 0..nodes as u32 {
        while network.surplus[node as usize] > 0 {
            network.drain(node);
        }
    }
    network.flows.into_iter().map(|flow| u64::try_from(flow).unwrap_or(u64::MAX)).collect()
}

struct Network<'a> {
    arcs: &'a [Arc],
    steps: Groups<u32, u32>,
    flows: Vec<i128>,
    surplus: Vec<i128>,
    /// They keep every step's reduced cost from being negative, as Dijkstra's search needs.
    potentials: Vec<i64>,
    /// During a search: each node's distance, and the step that reached it.
    reached: Vec<Option<(i64, u32)>>,
}

impl Network<'_> {
    /// Where a step starts and ends.
    fn ends(&self, step: u32) -> (u32, u32) {
        let arc = self.arcs[step as usize / 2];
        if step.is_multiple_of(2) { (arc.from, arc.to) } else { (arc.to, arc.from) }
    }

    /// A step's cost for each unit, and how many units go at that cost.
    fn offer(&self, step: u32) -> (i64, i128) {
        let (arc, flow) = (self.arcs[step as usize / 2], self.flows[step as usize / 2]);
        let above = flow - i128::from(arc.hint);
        match step % 2 {
            0 if above < 0 => (-i64::from(arc.lowering), -above),
            0 => (arc.raising.into(), i128::MAX),
            _ if above > 0 => (-i64::from(arc.raising), above),
            _ => (arc.lowering.into(), flow),
        }
    }

    /// Sends as much of a node's surplus as its cheapest path takes.
    fn drain(&mut self, start: u32) {
        // Among equal distances the search goes breadth first, which keeps it near the start.
        let mut queue = BinaryHeap::from([Reverse((0, 0, start))]);
        let mut seen = vec![start];
        self.reached[start as usize] = Some((0, 0));
        let (end, length) = loop {
            let Reverse((distance, hops, node)) =
                queue.pop().expect("a surplus can always go back the way it came");
            if self.surplus[node as usize] < 0 {
                break (node, distance);
            }
            if self.reached[node as usize].is_some_and(|(best, _)| best < distance) {
                continue;
            }
            for &step in self.steps.of(node) {
                let ((cost, room), next) = (self.offer(step), self.ends(step).1);
                let distance =
                    distance + cost + self.potentials[node as usize] - self.potentials[next as usize];
                if room > 0 && self.reached[next as usize].is_none_or(|(best, _)| distance < best) {
                    seen.extend(self.reached[next as usize].is_none().then_some(next));
                    self.reached[next as usize] = Some((distance, step));
                    queue.push(Reverse((distance, hops + 1, next)));
                }
            }
        };
        let step_into =
            |node: u32| self.reached[node as usize].filter(|_| node != start).map(|(_, step)| step);
        let path: Vec<u32> =
            std::iter::successors(step_into(end), |&step| step_into(self.ends(step).0)).collect();
        let wanted = self.surplus[start as usize].min(-self.surplus[end as usize]);
        let amount = path.iter().map(|&step| self.offer(step).1).fold(wanted, i128::min);
        for step in path {
            self.flows[step as usize / 2] += if step.is_multiple_of(2) { amount } else { -amount };
        }
        self.surplus[start as usize] -= amount;
        self.surplus[end as usize] += amount;
        for node in seen {
            let distance = self.reached[node as usize].take().map_or(length, |(distance, _)| distance);
            self.potentials[node as usize] += distance.min(length) - length;
        }
    }
}

#[cfg(test)]
mod tests {
    use microlp::{ComparisonOp, OptimizationDirection, Problem};
    use proptest::prelude::*;

    use super::*;

    const NODES: u32 = 8;

    /// The least cost, from the same problem written as a linear program.
    fn least_cost(arcs: &[Arc]) -> f64 {
        let mut problem = Problem::new(OptimizationDirection::Minimize);
        let mut balances = vec![(Vec::new(), 0.0); NODES as usize];
        for arc in arcs.iter().filter(|arc| arc.from != arc.to) {
            let above = problem.add_var(arc.raising.into(), (0.0, f64::INFINITY));
            let below = problem.add_var(arc.lowering.into(), (0.0, arc.hint as f64));
            for (node, sign) in [(arc.from, -1.0), (arc.to, 1.0)] {
                balances[node as usize].0.extend([(above, sign), (below, -sign)]);
                balances[node as usize].1 -= sign * arc.hint as f64;
            }
        }
        for (terms, sum) in balances {
            problem.add_constraint(terms, ComparisonOp::Eq, sum);
        }
        problem.solve().unwrap().into_solution().unwrap().objective()
    }

    proptest! {
        #![proptest_config(crate::profile::tests::seeded(256))]

        #[test]
        fn the_flow_is_conserved_and_as_cheap_as_a_linear_programs(
            arcs in prop::collection::vec((0..NODES, 0..NODES, 0..1000u64, 0..20u32, 0..20u32), 1..24)
        ) {
            let arcs: Vec<Arc> =
                arcs.into_iter().map(|(from, to, hint, raising, lowering)| Arc { from, to, hint, raising, lowering }).collect();
            let (mut surplus, mut cost) = ([0; NODES as usize], 0);
            for (arc, flow) in arcs.iter().zip(nearest_circulation(NODES as usize, &arcs)) {
                surplus[arc.from as usize] -= flow as i64;
                surplus[arc.to as usize] += flow as i64;
                cost += flow.abs_diff(arc.hint) * u64::from(if flow > arc.hint { arc.raising } else { arc.lowering });
            }
            prop_assert_eq!(surplus, [0; NODES as usize]);
            prop_assert!((cost as f64 - least_cost(&arcs)).abs() < 0.5);
        }
    }
}
