//! Keeps what training did not measure from being compiled worse than without a profile.
//!
//! The compiler optimises cold code for size, and does not vectorise a loop that seldom goes round. But nothing proves
//! that the target leaves cold what training did: another unit may call it, a pointer may lead to it, or a flag may
//! differ. So a function that never ran gets no record, and every loop gets the counts that keep it fast.

mod calls;
mod loops;
mod summary;

use std::cell::LazyCell;

use rayon::prelude::*;

use self::calls::{cover_calls, spare_calls};
use self::loops::LoopShapes;
pub use self::summary::without_cold_threshold;
use super::counts::Counts;
use super::decode::Scope;
use super::effects::Effects;
use super::encode::PortedRecords;
use super::inference::raise_counts;
use super::params::*;
use crate::ir::capture::{Body, Capture, FuncId};
use crate::ir::graph::{BlockId, Id};
use crate::profile::Record;

pub fn neutralise(ported: &mut PortedRecords, target: &Capture, scope: Scope) {
    let PortedRecords { records, guessed_loops, bases, .. } = ported;
    let decode = |(record, function): (&mut Option<Record<'_>>, _)| {
        record.take_if(|it| !it.is_pseudo() && !it.ran());
        Some(Counts::of_record(function, record.as_ref().filter(|it| !it.is_pseudo())?).0)
    };
    let counts: Vec<_> = records.par_iter_mut().zip(&target.functions).map(decode).collect();
    let effects = Effects::of(target);
    let spare_calls = spare_calls(target, scope, &effects, &counts);
    let warm = |(at, counts): (usize, &Option<Counts>)| {
        // Hot on a guess, a kernel has its callees inlined and its registers allocated for the wrong loop.
        let is_guess = bases[at].is_other_version
            && !guessed_loops[at].is_empty()
            && bases[at].estimated > bases[at].total() * MAX_GUESSED_KERNEL_SHARE;
        warmed(
            target.body(FuncId::at(at)),
            &effects,
            counts.as_ref().filter(|_| !is_guess)?,
            &guessed_loops[at],
            spare_calls[at],
        )
    };
    let mut warm: Vec<_> = counts.par_iter().enumerate().map(warm).collect();
    cover_calls(target, &effects, &mut warm);
    records.par_iter_mut().enumerate().filter(|&(at, _)| warm[at] != counts[at]).for_each(|(at, record)| {
        *record = warm[at].as_ref().map(|it| it.record(&target.functions[at]));
    });
}

/// One record of each function's several. Many short runs of a loop in one must not hide the long runs in another.
pub fn add_up(target: &Capture, groups: &[(FuncId, Vec<Record<'_>>)]) -> Vec<Record<'static>> {
    let effects = LazyCell::new(|| Effects::of(target));
    let sum = |(id, records): &(FuncId, Vec<Record<'_>>)| {
        let (body, function) = (target.body(*id), &target.functions[*id]);
        let (mut sum, mut parts) = (Counts::zero(function), Vec::new());
        for (counts, _) in records.iter().map(|record| Counts::of_record(function, record)) {
            sum.add(&counts, 1.0);
            parts.push(LoopShapes::of(body, &effects, &counts));
        }
        let (whole, mut edges) = (LoopShapes::of(body, &effects, &sum), sum.edges.clone());
        whole.add_trips(&mut edges, |header| {
            parts.iter().map(|part| part.trips_within(&whole, header)).fold(0.0, f64::max)
        });
        sum.with_edges(function, edges).record(function)
    };
    groups.iter().map(sum).collect()
}

/// `None` if no record serves the function better than any counts.
fn warmed(
    body: Body<'_>,
    effects: &Effects,
    counts: &Counts,
    guessed_loops: &[BlockId],
    spare_calls: f64,
) -> Option<Counts> {
    let (function, shapes) = (body.function(), LoopShapes::of(body, effects, counts));
    if shapes.is_mostly_a_skipped_loop() {
        return None;
    }
    let mut edges =
        raise_counts(&function.graph, &counts.edges, &shapes.get_minimum_counts(guessed_loops), spare_calls);
    shapes.add_trips(&mut edges, |it| shapes.least_trips(it, guessed_loops.binary_search(&it).is_ok()));
    Some(counts.with_edges(function, edges))
}
