//! The fixed words of the text form.

use crate::profile::Flags;

/// Stands for a call target or vtable whose name is not known.
pub const UNKNOWN_NAME: &[u8] = b"** External Symbol **";

pub const TRACES_HEADER: &str = "temporal_prof_traces";

/// The headers that set flags, each with the comment that LLVM puts above it.
pub const FLAG_HEADERS: [(&str, Flags, &str); 5] = [
    ("csir", Flags(Flags::IR.0 | Flags::CONTEXT_SENSITIVE.0), "CSIR level Instrumentation Flag"),
    ("ir", Flags::IR, "IR level Instrumentation Flag"),
    ("entry_first", Flags::ENTRY_FIRST, "Always instrument the function entry block"),
    ("instrument_loop_entries", Flags::LOOP_ENTRIES, "Always instrument the loop entry blocks"),
    ("single_byte_coverage", Flags::BYTE_COVERAGE, "Instrument block coverage"),
];
