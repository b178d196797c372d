//! What `merge` wrote, and from how many inputs.

use serde::Serialize;

use super::{Balanced, InputCounts};
use crate::profile::Instrumentation;

/// The result of a merge.
#[derive(Debug, Serialize)]
pub struct MergeReport {
    pub schema: u32,
    pub output: Output,
    pub inputs: InputCounts,
    /// Each workload, if they were balanced.
    pub balanced: Vec<Balanced>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Output {
    pub path: String,
    pub kind: Instrumentation,
    /// Null for text.
    pub version: Option<u32>,
    pub records: usize,
    pub weight: u64,
}
