//! How much of the target a port would only estimate.

use crate::base::io::Progress;
use crate::pairing::fit::Comparison;
use crate::port::{self, Estimates, Scope, Trained};

/// `None` unless there are captures of both builds.
pub fn of(comparison: &Comparison<'_>, progress: &Progress) -> Option<Estimates> {
    let mut in_use = comparison.targets.iter().enumerate().filter(|(at, _)| !comparison.rivals.contains(at));
    let (at, target) = in_use.next().filter(|_| in_use.next().is_none())?;
    let (from, capture) = comparison.from.as_ref().zip(target.capture.as_ref())?;
    let mut profile = comparison.profile.clone();
    profile.keep_portable().ok()?;
    let sources = &comparison.matching.sources[at];
    Some(Estimates::new(
        capture,
        &port::onto(&Trained::new(&profile, from, Scope::Program), capture, sources, progress).bases,
    ))
}
