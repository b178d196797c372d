//! Ties a profile to the capture of the build that was trained, and refuses a capture of another build.

use rayon::prelude::*;

use super::model::{Match, Matching, Method};
use crate::base::error::{Error, ErrorKind, Result};
use crate::ir::capture::{Capture, FuncId};
use crate::profile::{Flags, Profile, Record};
use crate::symbol::{PgoName, readable};

/// The trained build has every record's CFG. This much may still differ, since programs that share a
/// profile each have their own `main`.
const MOST_MISMATCHED_PERCENT: f64 = 1.0;
/// A capture may leave out libraries that the profile covers, but not most of the program.
const MOST_ABSENT_PERCENT: f64 = 50.0;

/// The function of the trained build's capture that `record` was measured in.
pub fn trained_function(from: &Capture, record: &Record<'_>) -> Option<FuncId> {
    let respelled = || {
        let name = PgoName::split(record.name());
        PgoName { separator: if name.separator == b';' { b':' } else { b';' }, ..name }.join()
    };
    let index =
        from.find(record.name(), record.cfg_hash()).or_else(|| from.find(&respelled(), record.cfg_hash()))?;
    (record.is_pseudo() || from.functions[index].counters as usize == record.counters().len())
        .then_some(index)
}

/// Fails if `from` is not of the build that produced `profile`. Gives a warning if it nearly is.
pub fn verify(profile: &Profile<'_>, from: &Capture) -> Result<Option<String>> {
    let refuse = |reason: String| {
        Error::new(ErrorKind::Incompatible, format!("is not a capture of the build that was trained: {reason}"))
            .in_file(&from.path)
            .with_advice("--from needs the source, compiler, flags and paths of the training build. Check that it and the target are not swapped, and that the profile is the trained one, not yet remapped or ported.")
    };
    let captured = from.raw_version.map(|word| Flags::split_version(word).1.counter_kind());
    if let Some(captured) =
        captured.filter(|&kind| kind != profile.flags.counter_kind() && !profile.records.is_empty())
    {
        let [ours, theirs] = [profile.flags, captured].map(Flags::describe_counters);
        return Err(refuse(format!("its counters are {theirs}, and the profile's are {ours}")));
    }
    let judged = profile.records.par_iter().filter(|record| !profile.is_context_sensitive(record));
    let total: f64 = judged.clone().map(|record| u128::from(record.weight())).sum::<u128>() as f64;
    let (mismatched, absent): (Vec<_>, Vec<_>) = judged
        .clone()
        .filter(|record| record.weight() > 0 && trained_function(from, record).is_none())
        .partition(|record| from.named(record.name()).next().is_some());
    // The capture is right about a function that also has a record which fits it.
    let suspects: foldhash::HashSet<_> = mismatched.iter().map(|record| record.name_hash()).collect();
    let fits = |record: &&Record<'_>| {
        suspects.contains(&record.name_hash()) && trained_function(from, record).is_some()
    };
    let fitting: foldhash::HashSet<_> = judged.filter(fits).map(Record::name_hash).collect();
    let (left_over, mismatched) =
        mismatched.into_iter().partition(|record| fitting.contains(&record.name_hash()));
    let blame_profile = |reason: String| {
        Error::new(ErrorKind::Incompatible, format!("the profile mixes runs of several builds or programs: {reason}"))
            .with_advice("Delete the raw files of older builds, which `profport merge` names, and merge again. If they are of another program, capture that one too.")
    };
    let mut warnings = Vec::new();
    for (records, fault, limit, refuse) in [
        (mismatched, "have another CFG in it", MOST_MISMATCHED_PERCENT, &refuse as &dyn Fn(String) -> Error),
        (
            left_over,
            "repeat a name of the --from capture with another CFG",
            MOST_MISMATCHED_PERCENT,
            &blame_profile,
        ),
        (absent, "are not in it", MOST_ABSENT_PERCENT, &refuse),
    ] {
        let records: Vec<&Record<'_>> = records;
        let Some(heaviest) = records.iter().max_by_key(|record| (record.weight(), record.name())) else {
            continue;
        };
        let percent =
            100.0 * records.iter().map(|record| u128::from(record.weight())).sum::<u128>() as f64 / total;
        let example: String = readable(heaviest.name()).chars().take(120).collect();
        let finding =
            format!("functions with {percent:.1}% of the profile's weight {fault}, such as `{example}`");
        if percent > limit {
            return Err(refuse(finding));
        }
        warnings.push(finding);
    }
    Ok((!warnings.is_empty())
        .then(|| format!("the --from capture does not cover the whole profile: {}", warnings.join("; "))))
}

/// Fails if records have the target's names for functions of the trained build: counts that were renamed or ported
/// once no longer belong to the graphs of `--from`. `trained` has each record's function in that capture.
pub(super) fn refuse_rewritten(
    profile: &Profile<'_>,
    from: &Capture,
    trained: &[Option<FuncId>],
    found: &Matching,
) -> Result<()> {
    let recorded: foldhash::HashSet<FuncId> = trained.iter().flatten().copied().collect();
    let is_rewritten = |&record: &usize| {
        let Match::Paired(pair) = found.matches[record] else { return false };
        let source = found.sources[pair.function.target as usize].get(pair.function.index as usize);
        trained[record].is_none()
            && pair.method == Method::Lookup
            && !pair.fit.is_excluded()
            && source.copied().flatten().is_some_and(|source| !recorded.contains(&source))
    };
    let rewritten =
        (0..trained.len()).filter(is_rewritten).map(|record| u128::from(profile.records[record].weight()));
    let percent = crate::base::text::share(rewritten.sum::<u128>(), profile.weight());
    if percent > MOST_MISMATCHED_PERCENT {
        let cause = format!(
            "is not a capture of the build that was trained, or else the profile was remapped or ported: functions \
             with {percent:.1}% of its weight already have the target's names or CFGs"
        );
        return Err(Error::new(ErrorKind::Incompatible, cause).in_file(&from.path).with_advice(
            "Give the profile as it was trained, not the output of `remap` or `port`. Check too that --from and \
             the target are not swapped.",
        ));
    }
    Ok(())
}
