//! A context: one function of the target, with its counts for one way of being called.

use super::counts::Counts;
use super::inference::Provenance;
use crate::ir::capture::{Body, FuncId};
use crate::ir::graph::BlockId;

/// A function of the source if `frame` is 0, or else a call inlined into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BodyId {
    pub function: FuncId,
    pub frame: u32,
}

impl From<Body<'_>> for BodyId {
    fn from(body: Body<'_>) -> Self {
        Self { function: body.index, frame: body.frame }
    }
}

/// What a caller expects of a function that only the target has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Expectation {
    /// What the source calls in its place, such as another library's version of the call that it is part of.
    pub model: Option<BodyId>,
    /// Whether the caller has already decided to allocate.
    pub is_committed: bool,
    /// Whether an earlier loop stands for the model's.
    pub has_looped: bool,
}

/// Where a context's counts come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CountsFrom {
    Source(BodyId),
    /// The version of a kernel that was trained, where the target's is for another processor.
    OtherVersion(FuncId),
    /// Some lines of a body, which have moved by this many into a function of their own.
    Extracted(BodyId, i64),
    /// The function itself is not in the source, but code that is inlined only here and only once there is.
    Inlinees,
    /// Its callers alone.
    Estimate(Expectation),
}

impl CountsFrom {
    pub fn is_estimate(self) -> bool {
        matches!(self, Self::Estimate(_))
    }

    /// The source function, if the counts are those of a whole one.
    pub fn whole_function(self) -> Option<FuncId> {
        match self {
            Self::Source(BodyId { function, frame: 0 }) => Some(function),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContextKey {
    pub target: FuncId,
    pub origin: CountsFrom,
}

/// At its own full scale, a context runs `callee` at `scale`.
#[derive(Clone, Copy, Debug)]
pub struct Call<C> {
    pub callee: C,
    pub scale: f64,
    /// That of its count. A measured call is one that the source makes too, and takes its executions from the source's.
    pub provenance: Provenance,
}

impl<C> Call<C> {
    pub fn is_matched(&self) -> bool {
        self.provenance == Provenance::Measured
    }
}

/// A context at full scale.
#[derive(Debug)]
pub struct Context {
    pub counts: Counts,
    /// Whether the counts are the source's own, edge for edge.
    pub is_exact: bool,
    /// The headers of the loops whose trips rest on no measurement, in order.
    pub guessed_loops: Vec<BlockId>,
    /// The sum of its counters, by `Provenance`.
    pub weights: [f64; 3],
    /// Unless it is exact: the source's blocks that it stands for, each with the share of its executions.
    pub arrivals: Vec<(FuncId, BlockId, f64)>,
    /// The source functions that it no longer calls, each with the share of its executions.
    pub dropped: Vec<(FuncId, f64)>,
    /// The source functions that the target has inlined here, each with the share of its executions.
    pub inlined: Vec<(FuncId, f64)>,
}
