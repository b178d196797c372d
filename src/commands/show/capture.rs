//! `show` for a capture: what it is of, and whether it can be trusted.

use std::path::Path;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::io::Progress;
use crate::base::text::{SCHEMA, path_text};
use crate::ir::capture::{Capture, Origin};

#[derive(Debug, Serialize)]
pub struct CaptureDescription {
    schema: u32,
    pub path: String,
    pub units: usize,
    pub functions: usize,
    pub whole: bool,
    pub stale: bool,
    /// Empty for format version 1, and for dumps.
    pub origins: Vec<Origin>,
    pub warnings: Vec<String>,
}

impl CaptureDescription {
    pub fn of(folder: &Path, progress: &Progress) -> Result<Self> {
        let capture = Capture::load(folder, progress)?;
        let staleness = capture.staleness()?;
        Ok(Self {
            schema: SCHEMA,
            path: path_text(folder),
            units: capture.units,
            functions: capture.functions.len(),
            whole: capture.is_whole(),
            stale: staleness.is_some(),
            origins: capture.origins,
            warnings: capture.warnings.into_iter().chain(staleness).collect(),
        })
    }
}
