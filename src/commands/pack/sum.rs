//! Adds up the profiles of one build as a training.

use std::path::Path;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Progress, printable};
use crate::commands::merge::{self, InputCounts, InputFile, MergeJob};
use crate::ir::capture::Capture;
use crate::pack::{RelativePaths, Training, target_name};
use crate::pairing::matching::verify_trained;
use crate::port::{Scope, Trained};
use crate::profile::{Flags, Format};

/// A build, and the profiles that were trained on it.
#[derive(Debug)]
pub struct Addends {
    pub name: String,
    pub sources: Vec<InputFile>,
    /// Without absolute paths.
    capture: Capture,
    /// What takes them out of the profiles too.
    paths: Vec<RelativePaths>,
}

impl Addends {
    pub fn new(name: String, capture: Capture, sources: Vec<InputFile>, root: &Path) -> Self {
        let paths = RelativePaths::new(&capture, root);
        Self { name, sources, capture: paths.in_capture(capture), paths: vec![paths] }
    }

    /// For the capture in the folder `from`, under its target's name unless one is given.
    pub fn captured(
        name: Option<&str>,
        from: &Path,
        sources: Vec<InputFile>,
        root: &Path,
        progress: &Progress,
    ) -> Result<Self> {
        let capture = Capture::load(from, progress)?;
        if let Some(fault) = capture.incompleteness() {
            return Err(Error::new(ErrorKind::Incompatible, fault).in_file(from));
        }
        let name = name.map_or_else(|| Ok(target_name(&capture.triple)), checked_name)?;
        Ok(Self::new(name, capture, sources, root))
    }

    pub fn is_same_build(&self, other: &Self) -> bool {
        let [ours, theirs] =
            [self, other].map(|it| it.capture.functions.iter().map(|it| (it.key(), &it.graph)));
        ours.eq(theirs)
    }

    pub fn absorb(&mut self, other: Self) {
        self.sources.extend(other.sources);
        self.paths.extend(other.paths);
    }

    /// The result has yet to be held against its graphs, by `verify`.
    pub fn sum(
        self,
        job: &MergeJob,
        progress: &Progress,
        warnings: &mut Vec<String>,
    ) -> Result<(Training, InputCounts)> {
        let (mut profile, inputs, _) = merge::sum_up(job, self.sources, progress, warnings)?;
        warnings.extend(profile.keep_portable()?);
        job.write.check_memprof(&profile)?;
        (profile.format, profile.flags) =
            (Format::Indexed(profile.default_version()), profile.flags.without(Flags::MEMPROF));
        self.paths.iter().for_each(|paths| paths.in_profile(&mut profile));
        Ok((Training { name: self.name, profile, capture: self.capture }, inputs))
    }
}

/// Fails if the counts are not of the graphs.
pub fn verify(Training { profile, capture, .. }: &Training, warnings: &mut Vec<String>) -> Result<()> {
    warnings.extend(verify_trained(profile, capture)?);
    warnings.extend(capture.warnings.iter().cloned());
    warnings.extend(Trained::new(profile, capture, Scope::Program).imbalance_warning());
    Ok(())
}

pub fn checked_name(name: &str) -> Result<String> {
    if name.is_empty() || !name.chars().all(|it| it.is_alphanumeric() || "-_.+".contains(it)) {
        let cause = format!("`{}` cannot be the name of a training", printable(name.as_bytes()));
        return Err(Error::new(ErrorKind::Incompatible, cause).with_advice("Use letters, digits and - _ . +"));
    }
    Ok(name.into())
}
