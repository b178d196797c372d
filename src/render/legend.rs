//! How statuses and kinds of target are named and coloured in every report.

use super::Tone;
use crate::base::text::plural;
use crate::binary::{Container, Evidence};
use crate::pairing::fit::Status;

pub fn tone(status: Status) -> Tone {
    match status {
        Status::Applies | Status::Replaced => Tone::Good,
        Status::Unverified | Status::Unknown => Tone::Plain,
        Status::Renamed => Tone::Command,
        Status::CfgDiffers | Status::Ambiguous => Tone::Doubtful,
        Status::Misapplied | Status::Missing => Tone::Bad,
    }
}

/// Tells the parts of a bar apart where there is no colour.
pub fn mark(status: Status) -> &'static str {
    match status {
        Status::Applies => "#",
        Status::Replaced => "+",
        Status::Unverified => "=",
        Status::Unknown => "?",
        Status::Renamed => "~",
        Status::CfgDiffers => "/",
        Status::Misapplied => "!",
        Status::Ambiguous => "*",
        Status::Missing => "x",
    }
}

/// A number of records whose digits line up in a right-aligned column.
pub fn records_cell(records: usize) -> String {
    plural(records, "record") + if records == 1 { " " } else { "" }
}

pub fn evidence_id(evidence: Evidence) -> &'static str {
    match evidence {
        Evidence::Exports => "exports",
        Evidence::Symbols => "symbols",
        Evidence::DebugInfo => "debug-info",
        Evidence::Instrumented => "instrumented",
        Evidence::Capture => "capture",
        Evidence::Profile => "profile",
        Evidence::Receipts => "receipts",
    }
}

pub fn container_id(container: Container) -> &'static str {
    match container {
        Container::Elf => "elf",
        Container::Coff => "coff",
        Container::MachO => "macho",
        Container::Capture => "capture",
        Container::Profile => "profile",
        Container::Receipts => "receipts",
    }
}
