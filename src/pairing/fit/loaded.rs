//! A profile and its targets, read.

use std::path::PathBuf;

use super::inputs::Inputs;
use crate::binary::Target;
use crate::ir::capture::Capture;
use crate::pairing::rules::Rules;
use crate::profile::Profile;

/// What `Inputs` name.
#[derive(Debug)]
pub struct Loaded<'a> {
    pub profile: Profile<'a>,
    pub targets: Vec<Target>,
    pub rules: Rules,
    pub from: Option<Capture>,
    /// The name of the training, if the profile is of a pack.
    pub training: Option<String>,
}

/// The files that were named, and those that were found from them.
pub fn files_read(inputs: &Inputs, targets: &[Target]) -> impl Iterator<Item = PathBuf> {
    let found = targets.iter().flat_map(|target| target.companions.iter().chain([&target.path]));
    inputs.paths().chain(found.cloned())
}
