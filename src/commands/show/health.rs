//! Signs that a profile will serve a compiler badly, each with a stable id.

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::path::Path;

use rayon::prelude::*;

use super::census::Census;
use super::origin::TrainedOn;
use crate::base::io::printable;
use crate::base::text::{count, path_text, percent, plural, share, shell_word, shorten};
use crate::profile::{Flags, Format, LARGEST_COUNT, LARGEST_PLAUSIBLE_COUNT, Profile, Record};
use crate::symbol::{Prefixes, readable, sample};

/// The share of the weight that a handful of counters should not reach.
const CONCENTRATED_PERCENT: f64 = 80.0;

/// Inline functions do get several CFGs in one build, but not as many as one record in this many.
const RECORDS_FOR_EACH_REPEAT: usize = 5;

/// The id and sentence of each sign.
pub fn examine(
    profile: &Profile<'_>,
    path: &Path,
    census: &Census,
    origin: &TrainedOn,
) -> Vec<(&'static str, String)> {
    let signs = [
        ("no-counts", no_counts(profile, census)),
        ("needs-merging", needs_merging(profile, path)),
        ("saturated-counters", saturated_counters(profile, census)),
        ("absurd-counters", absurd_counters(profile, census)),
        ("several-builds", several_builds(profile, census, origin)),
        ("concentrated-weight", concentrated_weight(census)),
        ("lost-values", profile.lost_values()),
        ("bad-summary", bad_summary(profile, census)),
        ("uncut-hashes", uncut_hashes(profile)),
    ];
    signs.into_iter().filter_map(|(id, sentence)| Some((id, sentence?))).collect()
}

fn no_counts(profile: &Profile<'_>, census: &Census) -> Option<String> {
    (census.totals.never_ran == profile.records.len()).then(|| match profile.records.len() {
        0 => format!("The profile has no records and no counts. {}", profile.explain_missing_counts()),
        _ => "The profile has no counts: every counter is 0, so all code looks cold.".to_owned(),
    })
}

fn needs_merging(profile: &Profile<'_>, path: &Path) -> Option<String> {
    (!matches!(profile.format, Format::Indexed(_))).then(|| {
        let path = path_text(path);
        format!(
            "Compilers need this file merged first: profport merge -o merged.profdata {}",
            shell_word(&path)
        )
    })
}

fn saturated_counters(profile: &Profile<'_>, census: &Census) -> Option<String> {
    let records = with_counter_in(profile, census, LARGEST_COUNT..=u64::MAX)?;
    Some(format!("Counters are saturated in {records}: sums were capped. Merge with smaller weights."))
}

fn absurd_counters(profile: &Profile<'_>, census: &Census) -> Option<String> {
    let records = with_counter_in(profile, census, LARGEST_PLAUSIBLE_COUNT + 1..=LARGEST_COUNT - 1)?;
    Some(format!(
        "Counters are implausibly large (above 2^56) in {records}, which makes all other code look cold. Threads \
         probably raced on them: train with -fprofile-update=atomic."
    ))
}

/// The records that have a counter in `range`, in words.
fn with_counter_in(profile: &Profile<'_>, census: &Census, range: RangeInclusive<u64>) -> Option<String> {
    if census.totals.largest_count < *range.start() {
        return None;
    }
    let records = profile.records.iter().filter(|record| !record.is_pseudo());
    let names: Vec<_> = records
        .filter(|record| record.counters().any(|count| range.contains(&count)))
        .map(|record| record.name())
        .collect();
    let example = readable(names.iter().min()?);
    Some(format!("{}, such as `{}`", plural(names.len(), "record"), shorten(&example, 80)))
}

fn several_builds(profile: &Profile<'_>, census: &Census, origin: &TrainedOn) -> Option<String> {
    let mut signs = describe_rust_builds(profile);
    let caveat =
        if signs.is_empty() { "" } else { " This is expected if the program links two versions of a crate." };
    if origin.has_both_abis {
        signs.push("both Itanium and MSVC names".to_owned());
    }
    if has_both_separators(profile) {
        signs.push("the names of local functions from before LLVM 18 and from later".to_owned());
    }
    let repeats = repeated_names(profile);
    if repeats > 0
        && repeats * RECORDS_FOR_EACH_REPEAT >= profile.records.len() - census.totals.context_sensitive
    {
        signs.push(format!("{} under the name of another, with another CFG hash", plural(repeats, "record")));
    }
    (!signs.is_empty()).then(|| {
        format!(
            "Several builds seem to be mixed: the profile contains {}. A compiler uses the records of one build, \
             but all of them affect the hot and cold thresholds. Delete old raw files before training.{caveat}",
            signs.join("; ")
        )
    })
}

/// Returns true if one source file occurs with both `:` and `;`.
fn has_both_separators(profile: &Profile<'_>) -> bool {
    let get_names = || profile.records.iter().map(Record::name);
    let is_sampled = |separator| sample(get_names()).any(|it| it.file.is_some() && it.separator == separator);
    // The sample avoids reading every name of a large profile.
    if !is_sampled(b':') || !is_sampled(b';') {
        return false;
    }
    let mut prefixes = Prefixes::default();
    get_names().for_each(|name| prefixes.add(name));
    prefixes.iter().any(|(file, separator)| separator == b':' && prefixes.contains(file, b';'))
}

/// The crates whose codegen units carry several hashes, as in "7 builds of `interpn`".
fn describe_rust_builds(profile: &Profile<'_>) -> Vec<String> {
    const MAX_NAMED_CRATES: usize = 5;
    let mut crates = Vec::from_iter(profile.count_repeated_rust_builds(&profile.list_codegen_units()));
    crates.sort_by_key(|&(_, build_count)| Reverse(build_count));
    let named = crates.iter().take(MAX_NAMED_CRATES);
    let named = named.map(|(name, build_count)| format!("{build_count} builds of `{}`", printable(name)));
    let others = (crates.len() > MAX_NAMED_CRATES)
        .then(|| format!("several of {}", plural(crates.len() - MAX_NAMED_CRATES, "more crate")));
    named.chain(others).collect()
}

fn repeated_names(profile: &Profile<'_>) -> usize {
    let ordinary = profile.records.iter().filter(|record| !profile.is_context_sensitive(record));
    let hashes = ordinary.map(Record::name_hash);
    // An indexed file keeps the records of one name together.
    if matches!(profile.format, Format::Indexed(_)) {
        return hashes.clone().zip(hashes.skip(1)).filter(|(previous, next)| previous == next).count();
    }
    let mut hashes = Vec::from_iter(hashes);
    hashes.par_sort_unstable();
    hashes.windows(2).filter(|pair| pair[0] == pair[1]).count()
}

fn concentrated_weight(census: &Census) -> Option<String> {
    let mut held = 0u64;
    let (counters, held) = (1..).zip(census.largest_counts).find_map(|(counters, count)| {
        held = held.saturating_add(count);
        Some((counters, share(held, census.weight))).filter(|&(_, held)| held >= CONCENTRATED_PERCENT)
    })?;
    // In a tiny program a few counters are all there is.
    (counters * 5 <= census.totals.counters).then(|| {
        format!(
            "A few counters hold most of the weight: {} is in {counters} of {}. Little else will count as hot, so \
             check that the training run is typical.",
            percent(held),
            count(census.totals.counters),
        )
    })
}

fn bad_summary(profile: &Profile<'_>, census: &Census) -> Option<String> {
    // Releases differ on which records a summary covers, except in this plain case.
    let is_comparable = profile.flags.has(Flags::IR) && census.totals.pseudo == 0 && census.weight < u64::MAX;
    let fault = match (&profile.stored_summary, profile.format) {
        (None, Format::Indexed(_)) => "is too old to have a summary",
        (Some(summary), _)
            if is_comparable && summary.total != census.weight - census.context_sensitive_weight =>
        {
            "has a summary that disagrees with its records"
        }
        _ => return None,
    };
    Some(format!(
        "The file {fault}, so compilers cannot tell hot from cold. `profport merge` writes a new one."
    ))
}

fn uncut_hashes(profile: &Profile<'_>) -> Option<String> {
    profile.has_misversioned_hashes().then(|| {
        "Some hashes are from a clang before 22, but the profile has a newer version, so no compiler will use those \
         records. A newer llvm-profdata does this to older front-end profiles. `profport merge --for-llvm 22` \
         fixes the file."
            .to_owned()
    })
}
