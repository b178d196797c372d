//! What a call into one library says of the same call into another.
//!
//! Two versions of `std::vector` share no line, so none of their branches can be aligned. But they work on the
//! same data: their loops go round as often, they run out of room as often, and they copy the same sizes.

use foldhash::HashSet;

use crate::ir::capture::{AnchorKind, Body};
use crate::port::builds::Builds;
use crate::port::params::*;

/// How a body of the source behaved, with all that it calls and the target does not have.
#[derive(Debug, Default)]
pub struct CallSummary {
    /// How often the header of its busiest loop ran each time that the loop was entered, but no more often than
    /// for each time that the body was: a rare, long loop must not be taken for the common one.
    pub trips: Option<f64>,
    /// How often its busiest block ran for each time that it was entered.
    pub work: f64,
    /// For each time that it was entered: its calls to an allocator, and to other code outside the capture.
    pub allocations: f64,
    pub external_calls: f64,
    /// By `ValueKind`, the values of all its sites, each with its share.
    pub values: [Vec<(u64, f64)>; 3],
}

impl CallSummary {
    /// `None` for a body that hardly ran.
    pub fn of(builds: &Builds<'_>, root: Body<'_>) -> Option<Self> {
        let trained = builds.trained;
        let entry = trained.entry(root).filter(|&entry| entry > 0.0)?;
        let (mut summary, mut busiest_block, mut busiest_exit) = (Self::default(), 0.0, 0.0);
        let (mut pending, mut entered, mut budget) =
            (vec![(root, 1.0)], HashSet::default(), MAX_SUMMARISED_ANCHORS);
        entered.extend((root.frame == 0).then_some(root.index));
        while let Some((body, factor)) = pending.pop() {
            let Some(measured) = trained.measured(body.index) else { continue };
            let anchors = &body.anchors()[..body.anchors().len().min(budget)];
            budget -= anchors.len();
            for anchor in anchors.iter().filter(|anchor| measured.blocks[anchor.block] > 0.0) {
                let count = measured.blocks[anchor.block] * factor;
                busiest_block = count.max(busiest_block);
                match (anchor.kind, body.callee(anchor)) {
                    _ if body.calls_allocator(anchor) => summary.allocations += count / entry,
                    (_, Some(callee)) if builds.is_shared(callee) => {}
                    (_, Some(callee)) if callee.frame > 0 => pending.push((callee, factor)),
                    (_, Some(callee)) => {
                        let calls = trained
                            .outer_calls(callee)
                            .filter(|&it| it > 0.0 && entered.insert(callee.index));
                        pending.extend(calls.map(|calls| (callee, count / calls)));
                    }
                    (AnchorKind::Call { .. }, None) => summary.external_calls += count / entry,
                    (AnchorKind::Branch(_), _) if count > busiest_exit => {
                        if let Some(&trips) = measured.trips.get(&anchor.block) {
                            (summary.trips, busiest_exit) = (Some(trips.min(count / entry).max(1.0)), count);
                        }
                    }
                    (AnchorKind::Site { kind, index }, _) => {
                        let values = measured.counts.sites[kind as usize][index as usize].iter();
                        summary.values[kind as usize]
                            .extend(values.map(|&(value, seen)| (value, seen * factor)));
                    }
                    _ => {}
                }
            }
        }
        for values in &mut summary.values {
            let total: f64 = values.iter().map(|&(_, seen)| seen).sum();
            values.retain(|&(_, seen)| seen > 0.0);
            values.iter_mut().for_each(|(_, seen)| *seen /= total);
        }
        (busiest_block >= MIN_SUMMARISED_COUNT).then_some(Self { work: busiest_block / entry, ..summary })
    }
}
