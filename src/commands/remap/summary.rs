//! What was renamed, and what applied before and after.

use std::path::PathBuf;

use super::Renamed;
use crate::binary::Target;
use crate::pairing::fit::{Inputs, Tally, Totals, target_label};
use crate::profile::Flags;

#[derive(Debug)]
pub struct RemapReport {
    pub inputs: Inputs,
    pub output: PathBuf,
    /// `None` for text.
    pub version: Option<u32>,
    pub flags: Flags,
    pub is_pack: bool,
    pub input: Tally,
    pub outcome: Renamed,
    /// Those of the renamed records that were not written.
    pub left_out: Tally,
    /// `None` without a target.
    pub fit: Option<BeforeAndAfter>,
    /// The records that the rules might have renamed, had there been a target.
    pub left_for_a_target: Tally,
    pub rules: Vec<String>,
    pub unused_rules: Vec<String>,
    pub warnings: Vec<String>,
}

/// How the input and the output fit the targets.
#[derive(Debug)]
pub struct BeforeAndAfter {
    pub before: Totals,
    pub after: Totals,
    pub targets: Vec<String>,
    pub is_one_capture: bool,
}

impl BeforeAndAfter {
    pub fn new(before: Totals, after: Totals, targets: &[Target]) -> Self {
        Self {
            before,
            after,
            targets: targets.iter().map(target_label).collect(),
            is_one_capture: matches!(targets, [only] if only.capture.is_some()),
        }
    }
}

/// The words of the same `remap`, with a place for a target.
pub fn remap_with_target(inputs: &Inputs) -> Vec<String> {
    Inputs { targets: vec!["TARGET".into()], ..inputs.clone() }.command(&["remap"])
}

impl RemapReport {
    pub fn renamed(&self) -> Tally {
        Tally { records: self.outcome.renamed_records, weight: self.outcome.renamed_weight.into() }
    }

    pub fn copied(&self) -> Tally {
        Tally { records: self.outcome.copied_records, weight: self.outcome.copied_weight.into() }
    }

    pub fn dropped(&self) -> Tally {
        self.outcome.dropped.iter().map(|record| Tally::of_record(record.weight)).sum()
    }

    pub fn kept(&self) -> Tally {
        let moved = self.renamed() + self.dropped();
        Tally { records: self.input.records - moved.records, weight: self.input.weight - moved.weight }
    }
}
