//! One function's branches with their counts, by source line.

use super::counts::Counts;
use crate::ir::capture::{AnchorKind, Body};
use crate::profile::Record;

/// How one branch, switch or select went.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BranchCounts {
    /// Its place in the function itself; for inlined code, that of the call.
    pub line: u32,
    pub column: u16,
    /// The innermost inlined function that it is in, if any.
    pub inlined_from: Option<Box<[u8]>>,
    /// True then false, or the default and then each case.
    pub counts: Vec<u64>,
}

/// What the compiler would make of `record` in `function`, in line order. Give it the trained function and its
/// record for the counts before porting, and the target's function and the ported record for those after.
pub fn branch_counts(function: Body<'_>, record: &Record<'_>) -> Vec<BranchCounts> {
    let whole = function.function();
    if record.is_pseudo() || record.counters().len() != whole.counters as usize {
        return Vec::new();
    }
    let (counts, _) = Counts::of_record(whole, record);
    let mut branches: Vec<BranchCounts> = (function.decisions().into_iter())
        .map(|decision| {
            let outcomes = match decision.anchor.kind {
                AnchorKind::Select { counter, .. } => {
                    let held = counts.select(whole, counter);
                    vec![held, counts.block(whole, decision.anchor.block) - held]
                }
                _ => counts.edges[whole.graph.leaving(decision.anchor.block)].to_vec(),
            };
            BranchCounts {
                line: decision.outermost.line,
                column: decision.outermost.column,
                inlined_from: decision.inlined_from.map(Box::from),
                counts: outcomes.into_iter().map(|count| count as u64).collect(),
            }
        })
        .collect();
    branches.sort_by_key(|branch| (branch.line, branch.column));
    branches
}
