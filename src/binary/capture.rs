//! A capture as a target: the compiler's own view of every function that the build instruments.

use std::path::Path;

use rayon::prelude::*;

use super::{Container, Evidence, Naming, Shape, Target, TargetFunction};
use crate::base::error::Result;
use crate::base::io::Progress;
use crate::ir::capture::{self, Capture};
use crate::profile::Flags;
use crate::symbol::NameHash;

pub fn read(folder: &Path, progress: &Progress) -> Result<Target> {
    let capture = Capture::load(folder, progress)?;
    let warnings = Vec::from_iter(capture.warnings.iter().cloned().chain(capture.staleness()?));
    let mut target = Target::of_capture(capture);
    warnings.iter().for_each(|warning| target.warn(warning));
    Ok(target)
}

impl Target {
    pub fn of_capture(capture: Capture) -> Self {
        let target = Self {
            flags: Some(capture.raw_version.map_or(Flags::IR, |word| Flags(word & !u64::from(u32::MAX)))),
            raw_version: capture.raw_version.map(|word| Flags::split_version(word).0),
            functions: capture.functions.par_iter().map(function).collect(),
            ..Self::new(&capture.path, Container::Capture, Evidence::Capture, capture.platform)
        };
        Self { capture: Some(capture), ..target }
    }

    /// The functions that a capture declares, and does not define.
    pub fn of_declarations(capture: &Capture) -> Self {
        let functions =
            capture.undefined().map(|symbol| TargetFunction::named(None, symbol, Naming::Exact)).collect();
        Self {
            functions,
            ..Self::new(&capture.path, Container::Capture, Evidence::Symbols, capture.platform)
        }
        .tidied()
    }
}

fn function(captured: &capture::Function) -> TargetFunction {
    let &capture::Function { cfg_hash, counters, value_sites, .. } = captured;
    TargetFunction {
        name: captured.name.clone(),
        name_hash: NameHash::of(&captured.name),
        naming: Naming::Exact,
        shape: Some(Shape { cfg_hash, counters, value_sites }),
    }
}
