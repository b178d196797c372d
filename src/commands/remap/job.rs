//! The job of `remap`.

use std::path::Path;

use rayon::prelude::*;

use super::caution::{doubtful_zeros, warning_of_little_use};
use super::discovery::find_images;
use super::{BeforeAndAfter, RemapReport, remap_with_target};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, Progress, output_beside, refuse_to_replace};
use crate::base::text::{command_line, percent, plural, share};
use crate::commands::load::load;
use crate::pairing::fit::{Inputs, Loaded, Tally, Totals, files_read, judge, warnings_of};
use crate::pairing::matching::{self, MatchOptions, Renames};
use crate::pairing::rules::Rules;
use crate::profile::{self, Profile, Record, WriteOptions};
use crate::symbol::{PgoName, Platform, Scheme};

/// Writes the profile under the names that the targets, or else the rules alone, give its functions.
pub fn run(
    inputs: &Inputs,
    output: Option<&Path>,
    options: &WriteOptions,
    progress: &Progress,
) -> Result<RemapReport> {
    let file = Input::open(&inputs.profile)?;
    let (mut loaded, mut inputs) = (load(&file, inputs, progress)?, inputs.clone());
    let mut searched_platforms = Vec::new();
    if inputs.targets.is_empty() {
        let trained = Platform::suggested_by(loaded.profile.records.iter().map(Record::name));
        searched_platforms = loaded.rules.get_target_platforms(trained);
        inputs.targets = find_images(&inputs, &searched_platforms, progress)?;
        if !inputs.targets.is_empty() {
            loaded = load(&file, &inputs, progress)?;
        }
    }
    let (Loaded { mut profile, targets, rules, from, training }, inputs) = (loaded, &inputs);
    let converts = options.text || options.drop_memprof || options.for_llvm.is_some() || output.is_some();
    if inputs.targets.is_empty() && inputs.rules.is_empty() && !converts {
        return Err(needs_a_target(
            inputs,
            "no TARGET or --rules was given, so there are no new names".into(),
        ));
    }
    let output =
        output.map_or_else(|| output_beside(&inputs.profile, "remapped", options.text), Path::to_owned);
    refuse_to_replace(&output, files_read(inputs, &targets))?;

    progress.begin("Pairing functions", 0);
    let fit = |profile: &Profile<'_>, from, for_llvm| -> Result<_> {
        if targets.is_empty() {
            return Ok(None);
        }
        let options = MatchOptions { from, for_llvm, rivals: &[] };
        let matching = matching::run(profile, &targets, &rules, options)?;
        Ok(Some((Totals::new(&judge(profile, &targets, &matching, options), &profile.records), matching)))
    };
    let mut as_given = None;
    if let Some(llvm) = options.for_llvm {
        as_given = fit(&profile, from.as_ref(), Some(llvm))?.map(|(totals, _)| totals);
        profile.mend_hashes(llvm);
    }
    // Writing sees to what an older LLVM needs, so the names are paired as the newest would read them.
    let (before, matching) = fit(&profile, from.as_ref(), None)?.unzip();
    let before = as_given.or(before);
    let input = weigh(profile.records.par_iter());
    let (renames, left_for_a_target, rules_used, unused_rules, of_matching) = match matching {
        Some(it) => (it.renames, Tally::default(), it.rules_used, it.unused_rules, it.warnings),
        None => (
            Renames::by_rules(&profile, &rules),
            beyond_the_rules(&profile, &rules),
            rules.given(),
            rules.unused(profile.known_keys(), false),
            Vec::new(),
        ),
    };
    let mut warnings = warnings_of(inputs, &profile, &targets, &of_matching, &unused_rules);

    progress.begin("Renaming records", 0);
    let is_for_optimising = profile.flags.can_be_ported();
    let is_cautious = is_for_optimising && !rules.assume_untrained_is_cold();
    let doubtful = if is_cautious { doubtful_zeros(&profile, &renames) } else { Default::default() };
    let outcome = super::apply(&mut profile, &renames, &rules);
    if outcome.changed_nothing() && left_for_a_target.records > 0 {
        let search_result = match Vec::from_iter(searched_platforms.iter().map(|it| it.get_name())).join(" ")
        {
            platform if platform.is_empty() => String::new(),
            platform => {
                format!(", and the profile's directory has no `{platform}` executable or shared library")
            }
        };
        let cause = format!(
            "{} with {} of the weight may need other names. The rules declare only equivalent types, so the new \
             names must come from a target{search_result}",
            plural(left_for_a_target.records, "record"),
            percent(share(left_for_a_target.weight, input.weight)),
        );
        return Err(needs_a_target(inputs, cause));
    }
    let after = fit(&profile, None, None)?.map(|(totals, _)| totals);
    warnings.extend(after.as_ref().filter(|_| is_for_optimising).and_then(warning_of_little_use));
    profile.records.retain(|record| !doubtful.contains(&(record.name_hash(), record.cfg_hash())));

    progress.begin("Writing the profile", 0);
    let written = profile::write(&profile, &output, options)?;
    warnings.extend(written.warnings);
    Ok(RemapReport {
        inputs: inputs.clone(),
        output,
        version: written.version,
        flags: profile.flags,
        is_pack: training.is_some(),
        input,
        outcome,
        left_out: Tally { records: doubtful.len(), weight: 0 },
        fit: before.zip(after).map(|(before, after)| BeforeAndAfter::new(before, after, &targets)),
        left_for_a_target,
        rules: rules_used,
        unused_rules,
        warnings,
    })
}

fn weigh<'r>(records: impl ParallelIterator<Item = &'r Record<'r>>) -> Tally {
    records.map(|record| Tally::of_record(record.weight())).sum()
}

/// The mangled names that no rule renames outright, though some rules could with a target.
fn beyond_the_rules(profile: &Profile<'_>, rules: &Rules) -> Tally {
    if !rules.need_a_target() {
        return Tally::default();
    }
    weigh(profile.records.par_iter().filter(|record| {
        PgoName::split(record.name()).scheme() != Scheme::Plain
            && rules.for_record(record.name_hash(), record.cfg_hash()).next().is_none()
    }))
}

fn needs_a_target(inputs: &Inputs, cause: String) -> Error {
    let advice = format!(
        "Nothing was written. Pass the target, preferably an instrumented build:\n  {}",
        command_line(remap_with_target(inputs))
    );
    Error::new(ErrorKind::Incompatible, cause).in_file(&inputs.profile).with_advice(advice)
}
