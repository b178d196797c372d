//! Another build's profile as a target: its records are the keys that the build asks for.

use std::path::Path;

use rayon::prelude::*;

use super::{Container, Evidence, Naming, Shape, Target, TargetFunction};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::Input;
use crate::profile::{Profile, Record};
use crate::symbol::Platform;

/// Copies the keys out, so that the file need not stay mapped.
pub fn read(input: &Input) -> Result<Target> {
    let profile = Profile::read(input)?;
    if profile.records.is_empty() {
        return Err(Error::new(
            ErrorKind::WrongKind,
            "is a profile without records, so it shows nothing of a build",
        )
        .with_advice("Give the build's program or library as the target."));
    }
    Ok(Target::of_profile(input.path(), &profile))
}

impl Target {
    /// Its functions have the indices of the profile's records.
    pub fn of_profile(path: &Path, profile: &Profile<'_>) -> Self {
        let platform = Platform::suggested_by(profile.records.iter().map(Record::name));
        Self {
            flags: Some(profile.flags),
            functions: profile.records.par_iter().map(function).collect(),
            vtables: profile.vtable_names.iter().map(|name| name[..].into()).collect(),
            ..Self::new(path, Container::Profile, Evidence::Profile, platform)
        }
    }
}

fn function(record: &Record<'_>) -> TargetFunction {
    let shape = Shape {
        cfg_hash: record.cfg_hash(),
        counters: record.counters().len() as u32,
        value_sites: record.value_site_counts(),
    };
    TargetFunction {
        name: record.name().into(),
        name_hash: record.name_hash(),
        naming: Naming::Exact,
        shape: Some(shape),
    }
}
