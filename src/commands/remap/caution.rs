//! Keeps a remapped profile from making a build slower, as far as names alone can.

use foldhash::HashSet;

use crate::base::text::percent;
use crate::pairing::fit::Totals;
use crate::pairing::matching::Renames;
use crate::pairing::rules::Action;
use crate::profile::{Profile, Record};
use crate::symbol::{CfgHash, NameHash, PgoName, Scheme, family};

/// The new keys of the renamed records that never ran, though another instance of their legacy Rust path did. Such a
/// name does not say which instance it is, so the zeros might make the wrong one cold.
pub fn doubtful_zeros(profile: &Profile<'_>, renames: &Renames<'_>) -> HashSet<(NameHash, CfgHash)> {
    let is_legacy = |record: &Record<'_>| PgoName::split(record.name()).scheme() == Scheme::RustLegacy;
    let ran = profile.records.iter().filter(|record| is_legacy(record) && record.ran());
    let paths_that_ran: HashSet<u64> = ran.map(|record| family(record.name())).collect();
    let steps = renames.steps.iter().filter(|it| it.action == Action::Rename && !it.is_superseded);
    let doubtful = steps.map(|step| (step, &profile.records[step.record()])).filter(|(_, record)| {
        is_legacy(record)
            && !record.is_pseudo()
            && !record.ran()
            && paths_that_ran.contains(&family(record.name()))
    });
    doubtful.map(|(step, record)| (step.name_hash, record.cfg_hash())).collect()
}

/// Any IR profile turns on LLVM's early inliner, and that alone can cost more than a small part of the counts wins.
pub fn warning_of_little_use(after: &Totals) -> Option<String> {
    let lost = after.share(after.lost().weight);
    (lost > 50.0).then(|| {
        format!(
            "{} of the weight still does not apply, so a build with this profile may be slower than one with none. \
             `profport port` or `profport use` ports the rest",
            percent(lost)
        )
    })
}
