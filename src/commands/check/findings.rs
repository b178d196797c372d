//! Diagnoses: patterns across many records that point to one mistake in the build or the training.

use foldhash::HashSet;
use rayon::prelude::*;

use super::finding::Finding;
use super::rust_findings;
use crate::base::io::printable;
use crate::base::text::{count, format_code, plural};
use crate::binary::{Evidence, Target};
use crate::ir::capture::Origin;
use crate::pairing::fit::{Comparison, Judged, Status, tally_by};
use crate::pairing::matching::{Cause, Method, Pair};
use crate::profile::{Format, newest_version_read_by, oldest_llvm_reading};
use crate::symbol::PgoName;

pub fn find(comparison: &Comparison<'_>) -> Vec<Finding> {
    let mut findings = Vec::from_iter(unreadable_format(comparison));
    if comparison.totals.judged.weight > 0 {
        let diagnoses = [
            uncut_hashes,
            source_prefixes,
            find_assumed_paths,
            most_cfgs_differ,
            other_options,
            few_records,
            only_cold_code_lost,
        ];
        findings.extend(diagnoses.iter().filter_map(|diagnose| diagnose(comparison)));
        findings.extend(rust_findings::find(comparison));
    }
    findings
}

fn unreadable_format(comparison: &Comparison<'_>) -> Option<Finding> {
    let needs_merging = |form| {
        let text = format!("This is a {form} profile, which no compiler reads");
        Finding::new(
            "not-indexed",
            text,
            "It must be merged first, by `profport merge` or `llvm-profdata merge`.",
        )
    };
    match comparison.profile.format {
        Format::Raw(_) => Some(needs_merging("raw")),
        Format::Text => Some(needs_merging("text")),
        Format::Indexed(version) => {
            let llvm = comparison.reader().filter(|&llvm| version > newest_version_read_by(llvm))?;
            let text = format!(
                "Version {version} needs LLVM {} or later, and LLVM {llvm} reads up to version {}",
                oldest_llvm_reading(version),
                newest_version_read_by(llvm)
            );
            Some(Finding::new(
                "too-new",
                text,
                "clang stops with an error; rustc only warns, and uses none of it.",
            ))
        }
    }
}

fn uncut_hashes(comparison: &Comparison<'_>) -> Option<Finding> {
    let text = "Some front-end hashes are from a clang before 22, yet the profile's version says otherwise";
    let advice = "`profport merge` or `remap` with `--for-llvm 22` mends them.";
    comparison.profile.has_misversioned_hashes().then(|| Finding::new("uncut-hashes", text, advice))
}

fn source_prefixes(comparison: &Comparison<'_>) -> Option<Finding> {
    let moved = comparison.all().filter(|it| it.judgement.cause == Some(Cause::SourcePath));
    // The totals say how many there are, which as a rule spares the whole pass.
    let moved = moved.take(comparison.totals.of_cause(Cause::SourcePath).records);
    let advice = "Giving both compilers the same paths avoids this.";
    Finding::new("source-prefixes", "Static functions carry other source paths", advice)
        .about(describe_prefixes(comparison, moved, "in the target"))
}

/// A name that matches only if the target's path is disregarded is a guess, and the compiler may drop its record.
fn find_assumed_paths(comparison: &Comparison<'_>) -> Option<Finding> {
    // A symbol table has at most a base name, which contradicts no path.
    let has_paths = |target: &Target| target.evidence == Evidence::DebugInfo;
    comparison.targets_in_use().find(|target| has_paths(target))?;
    let is_assumed = |pair: Pair| {
        pair.method == Method::AssumedPath && has_paths(&comparison.targets[pair.function.target as usize])
    };
    let assumed = comparison.all().filter(|it| it.pair.is_some_and(is_assumed));
    let text =
        "Static functions were matched on a guess that the target was compiled from the profile's paths";
    let advice = "If the build's command lines have other paths, the compiler drops these records. \
                  An instrumented build or a capture shows the exact names.";
    Finding::new("assumed-paths", text, advice).about(describe_prefixes(
        comparison,
        assumed,
        "in the target's debug info",
    ))
}

/// Describes each pair of path prefixes that `records` and their counterparts have, with its share of the weight.
/// `origin` says where the counterpart's path comes from.
fn describe_prefixes<'c>(
    comparison: &Comparison<'_>,
    records: impl Iterator<Item = Judged<'c>>,
    origin: &str,
) -> Vec<String> {
    let files = tally_by(records.filter_map(|it| {
        let files = (PgoName::split(it.record.name()).file?, PgoName::split(&it.counterpart?.name).file?);
        Some((files, it.tally()))
    }));
    let prefixes =
        tally_by(files.into_iter().map(|((ours, theirs), it)| (differing_starts(ours, theirs), it)));
    let quoted =
        |path: &[u8]| if path.is_empty() { "no prefix".into() } else { format_code(&printable(path)) };
    let items = prefixes.into_iter().map(|((ours, theirs), tally)| {
        let weight = comparison.totals.percent(tally.weight);
        format!("{} in the profile is {} {origin} ({weight} of the weight)", quoted(ours), quoted(theirs))
    });
    items.collect()
}

/// What is left of two paths without the whole components that they end in alike.
fn differing_starts<'p>(ours: &'p [u8], theirs: &'p [u8]) -> (&'p [u8], &'p [u8]) {
    let last_component =
        |path: &[u8]| path.iter().rposition(|byte| b"/\\".contains(byte)).map_or(0, |at| at + 1);
    let (mut our_end, mut their_end) = (ours.len(), theirs.len());
    while our_end > 0 && their_end > 0 {
        let (our_start, their_start) =
            (last_component(&ours[..our_end - 1]), last_component(&theirs[..their_end - 1]));
        if ours[our_start..our_end] != theirs[their_start..their_end] {
            break;
        }
        (our_end, their_end) = (our_start, their_start);
    }
    (&ours[..our_end], &theirs[..their_end])
}

/// An edit changes a few graphs. When most of the hot ones change under the same names, the builds differ.
fn most_cfgs_differ(comparison: &Comparison<'_>) -> Option<Finding> {
    /// A function is hot here if it holds at least one part in this many of the weight.
    const HOT_PART: u128 = 10_000;
    let totals = &comparison.totals;
    let changed = totals.of_cause(Cause::ControlFlow);
    if changed.records < 2 || totals.share(changed.weight) < 25.0 {
        return None;
    }
    let hot = comparison.all().filter(|it| u128::from(it.weight) * HOT_PART >= totals.judged.weight);
    let compared: Vec<_> = hot.filter(|it| it.counterpart.is_some_and(|it| it.shape.is_some())).collect();
    let differing = compared.iter().filter(|it| it.judgement.cause == Some(Cause::ControlFlow)).count();
    let is_most = 2 * differing > compared.len() || (differing > 2 && totals.share(changed.weight) > 50.0);
    if differing < 2 || !is_most {
        return None;
    }
    let advice = match comparison.is_for_another_system() {
        true => "Another platform changes many, but also compare the two builds' flags.",
        false => "Compare the two builds' flags (`-D`, `-O`, exceptions, features) and compiler versions.",
    };
    let text = format!("Most hot CFGs differ: {differing} of {} functions", compared.len());
    Some(Finding::new(
        "most-cfgs-differ",
        format!("{text}, with {} of the weight", totals.percent(changed.weight)),
        advice,
    ))
}

/// Where graphs differ or are misread, the two captures can name what else does.
fn other_options(comparison: &Comparison<'_>) -> Option<Finding> {
    let changed = [Cause::ControlFlow, Cause::CounterCount, Cause::CounterPlacement];
    let is_changed = changed.into_iter().any(|cause| comparison.totals.of_cause(cause).weight > 0);
    let trained = comparison.from.as_ref().filter(|_| is_changed)?;
    let captures = comparison.targets.iter().filter_map(|target| target.capture.as_ref());
    let origins = Vec::from_iter(captures.flat_map(|capture| capture.origins.clone()));
    Finding::new(
        "other-options",
        "The two builds were compiled differently",
        "Any of these can change a CFG.",
    )
    .about(Origin::differences(&trained.origins, &origins))
}

/// A profile can apply in full and yet cover little, if part of the program was never instrumented.
fn few_records(comparison: &Comparison<'_>) -> Option<Finding> {
    let (targets, totals) = (Vec::from_iter(comparison.targets_in_use()), &comparison.totals);
    let (functions, without_record) = comparison.functions_in_use();
    // A plain binary also shows prebuilt libraries, and functions that are inlined before they are instrumented.
    if !targets.iter().all(|target| target.evidence.is_complete()) {
        return None;
    }
    let is_few = |covered: usize| 2 * covered < functions;
    // Records that found no function may well belong to the functions that found no record.
    let unpaired =
        totals.matching(|it, _| matches!(it, Status::Ambiguous | Status::Unknown | Status::Missing));
    if !is_few(functions - without_record + unpaired.records) {
        return None;
    }
    let paired: HashSet<_> = comparison.all().filter_map(|it| Some(it.counterpart?.name_hash)).collect();
    let all = targets.par_iter().flat_map(|target| &target.functions);
    let covered = all.filter(|function| paired.contains(&function.name_hash)).count();
    is_few(covered + unpaired.records).then(|| {
        let text = format!(
            "Few of the target's functions have any record, under any name: {} of {}",
            count(covered),
            count(functions)
        );
        let advice =
            "Check that the instrumentation flag reached every file and library of the training build.";
        Finding::new("few-records", text, advice)
    })
}

fn only_cold_code_lost(comparison: &Comparison<'_>) -> Option<Finding> {
    let lost = comparison.totals.lost();
    (lost.records > 0 && lost.weight == 0).then(|| {
        let text = format!(
            "The loss is harmless: {} of code that never ran, 0% of the weight",
            plural(lost.records, "record")
        );
        Finding::new(
            "only-cold-code-lost",
            text,
            "The compiler's mismatch warnings about such code can be ignored.",
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_end_where_the_paths_start_to_agree() {
        for (ours, theirs, expected) in [
            ("a/src/x.c", "b/src/x.c", ("a/", "b/")),
            ("x.c", "./x.c", ("", "./")),
            ("/home/src/x.c", r"C:\src\x.c", ("/home/src/", r"C:\src\")),
            ("lib/ax.c", "lib/bx.c", ("lib/ax.c", "lib/bx.c")),
        ] {
            let starts = differing_starts(ours.as_bytes(), theirs.as_bytes());
            assert_eq!(starts, (expected.0.as_bytes(), expected.1.as_bytes()));
        }
    }
}
