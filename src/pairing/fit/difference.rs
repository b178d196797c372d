//! What two captures show to differ in a function's graph.

use schemars::JsonSchema;
use serde::Serialize;

use super::comparison::{Comparison, Judged};
use super::status::Status;
use crate::ir::align::{Difference, compare};
use crate::ir::capture::{Body, FuncId};
use crate::pairing::matching::trained_function;

/// Each pair of numbers is for the trained build, then the target.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CfgDifference {
    blocks: [usize; 2],
    unwind_edges: [usize; 2],
    selects: [usize; 2],
    indirect_calls: [usize; 2],
    memory_operations: [usize; 2],
    /// Whether the same code sits in the same places of the same graph.
    same_shape: bool,
}

impl From<&Difference> for CfgDifference {
    fn from(difference: &Difference) -> Self {
        let &Difference {
            blocks, unwind_edges, selects, indirect_calls, memory_operations, same_shape, ..
        } = difference;
        Self { blocks, unwind_edges, selects, indirect_calls, memory_operations, same_shape }
    }
}

impl CfgDifference {
    /// Such as `blocks 12 to 14, unwind edges 0 to 2`.
    pub fn describe(&self) -> String {
        let changes = changed_numbers([
            ("blocks", self.blocks),
            ("unwind edges", self.unwind_edges),
            ("selects", self.selects),
            ("indirect calls", self.indirect_calls),
            ("memory operations", self.memory_operations),
        ]);
        changes.unwrap_or_else(|| match self.same_shape {
            true => "the same graph, numbered or counted otherwise".into(),
            false => "as many blocks, arranged otherwise".into(),
        })
    }
}

/// Names the pairs that differ, if any do.
pub fn changed_numbers<N: PartialEq + std::fmt::Display>(
    pairs: impl IntoIterator<Item = (&'static str, [N; 2])>,
) -> Option<String> {
    let changed = pairs.into_iter().filter(|(_, [before, after])| before != after);
    let changes: Vec<String> =
        changed.map(|(what, [before, after])| format!("{what} {before} to {after}")).collect();
    (!changes.is_empty()).then(|| changes.join(", "))
}

impl Comparison<'_> {
    /// The function in the trained build and in the target, if both are captured and the record does not fit.
    pub fn differing_bodies(&self, it: &Judged<'_>) -> Option<[Body<'_>; 2]> {
        let id = it
            .pair
            .map(|pair| pair.function)
            .filter(|_| matches!(it.status(), Status::CfgDiffers | Status::Misapplied))?;
        let (from, target) = (self.from.as_ref()?, self.targets[id.target as usize].capture.as_ref()?);
        Some([from.body(trained_function(from, it.record)?), target.body(FuncId(id.index))])
    }

    pub fn cfg_difference(&self, it: &Judged<'_>) -> Option<CfgDifference> {
        self.differing_bodies(it).map(|[trained, target]| (&compare(trained, target)).into())
    }
}
