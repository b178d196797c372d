//! The way into the porter, for a whole program and for one unit alike.

use super::decode::{Scope, Trained};
use super::encode::{PortedRecords, onto};
use super::neutral::{neutralise, without_cold_threshold};
use crate::base::error::Result;
use crate::base::io::Progress;
use crate::binary::Target;
use crate::ir::capture::Capture;
use crate::pairing::matching::{self, MatchOptions, Matching};
use crate::pairing::rules::Rules;
use crate::profile::{Flags, Profile};
use crate::symbol::NameHash;

/// Pairs the functions of a training with those of `targets`, and ports its counts to the first, which is a capture.
/// Other targets only supply names.
pub fn between(
    (profile, trained): (&Profile<'_>, &Capture),
    targets: &[Target],
    rules: &Rules,
    scope: Scope,
    progress: &Progress,
) -> Result<(PortedRecords, Matching)> {
    progress.begin("Pairing functions", 0);
    let matching =
        matching::run(profile, targets, rules, MatchOptions { from: Some(trained), ..Default::default() })?;
    let target = targets[0].capture.as_ref().expect("callers give a capture first");
    let mut ported = onto(&Trained::new(profile, trained, scope), target, &matching.sources[0], progress);
    if scope != Scope::Comparison && !rules.assume_untrained_is_cold() {
        neutralise(&mut ported, target, scope);
        ported.summary = without_cold_threshold(ported.summary);
    }
    Ok((ported, matching))
}

impl PortedRecords {
    /// Traces, vtables and call targets go along under the target's names. Binary ids are the trained build's.
    pub fn into_profile(
        mut self,
        trained: &Profile<'_>,
        target: &Target,
        matching: &Matching,
    ) -> Profile<'static> {
        let mut profile = trained.with_records(self.records.into_iter().flatten().collect());
        profile.binary_ids.clear();
        profile.stored_summary = Some(self.summary);
        profile.flags = target.flags.unwrap_or(trained.flags).counter_kind();
        for flag in [Flags::TEMPORAL, Flags::MEMPROF].into_iter().filter(|&flag| trained.flags.has(flag)) {
            profile.flags = profile.flags | flag;
        }
        for name in &mut profile.vtable_names {
            if let Some(new) = matching.renames.listed.get(name) {
                self.new_names.insert(NameHash::of(name), NameHash::of(new));
                name.clone_from(new);
            }
        }
        profile.tidy_lists();
        profile.rename_references(&|hash| self.new_names.get(&hash).copied());
        profile
    }
}
