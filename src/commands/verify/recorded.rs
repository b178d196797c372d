//! The verdict on files whose code the manifest has recorded, whatever has happened to their names and symbols.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::inference::{BuiltWith, CountsStatus};
use super::job::{HotFunction, Object, VerifyReport};
use crate::base::error::Result;
use crate::base::io::{Progress, some_of};
use crate::base::text::{SCHEMA, name_text, path_text};
use crate::binary::all_code;
use crate::commands::check::{Limits, Verdict};
use crate::commands::receipts::{Evidence, judge};
use crate::manifest::{Artifact, ArtifactStatus, CodeFile, Graph, Kind, Manifest, Outcome};
use crate::pack::Pack;
use crate::pairing::fit::{Inputs, Status};
use crate::pairing::matching::Cause;
use crate::pairing::rules::Rules;
use crate::profile::{Heat, Thresholds};
use crate::symbol::readable;

/// Returns the report on the targets that `manifest` knows, if there are any, and the other files with code.
pub fn verify_recorded(
    manifest: &Manifest,
    pack: &Pack<'_>,
    inputs: &Inputs,
    limits: Limits,
    progress: &Progress,
) -> Result<Option<(VerifyReport, Vec<PathBuf>)>> {
    let graph = Graph::new(&manifest.steps);
    let expand = |path: &PathBuf| if path.is_dir() { all_code(path) } else { Ok(vec![path.clone()]) };
    let paths = inputs.targets.iter().map(expand).collect::<Result<Vec<_>>>()?.concat();
    let (mut artifacts, mut objects, mut unrecorded_paths) = (Vec::new(), Vec::new(), Vec::new());
    let mut has_foreign_code = false;
    for path in &paths {
        let file = CodeFile::read(path);
        let is_complete = file.as_ref().is_some_and(|file| graph.has_all_code(&file.contents));
        // Every architecture of a universal binary ships.
        let candidate = file.as_ref().filter(|file| is_complete || file.contents.kind != Kind::Image);
        let producers = candidate.map_or_default(|file| graph.find_producers(file, None));
        if producers.is_empty() {
            unrecorded_paths
                .extend(file.is_none_or(|file| file.contents.kind != Kind::Other).then(|| path.clone()));
            continue;
        }
        has_foreign_code |= !is_complete;
        let closure = graph.find_closure(producers.iter().copied());
        let is_profiled = closure.iter().any(|&index| manifest.steps[index].outcome == Outcome::Profiled);
        let built_with = if is_profiled { BuiltWith::Profile } else { BuiltWith::NoProfile };
        objects.push(Object { name: path_text(path), built_with });
        artifacts.extend(producers.into_iter().map(|step| create_artifact(&graph, step, path)));
    }
    if artifacts.is_empty() {
        return Ok(None);
    }
    objects.sort_by_key(|object| object.built_with);
    let evaluate = |artifacts: &[Artifact<'_>]| {
        let evidence = Evidence::of_artifacts(manifest, &graph, artifacts, pack);
        judge(pack, evidence, Rules::load(&inputs.rules)?, inputs, limits.max_loss, progress).map(|it| it.0)
    };
    let (comparison, whole_build) =
        (evaluate(&artifacts)?, evaluate(&list_siblings(manifest, &graph, &artifacts))?.totals);
    let totals = &comparison.totals;

    // Weight that only the build's other artifacts hold is no loss of these, unless they may have it without counts.
    let is_elsewhere = {
        let steps = graph.find_closure(artifacts.iter().map(|artifact| artifact.step));
        has_foreign_code |= !graph.find_unprofiled_files(steps, manifest.get_project_directory()).is_empty();
        move |cause| !has_foreign_code && matches!(cause, Some(Cause::NotInBuild | Cause::NoReceipt))
    };
    let lost_percent = totals.share(totals.lost().weight);
    let elsewhere_percent = (lost_percent - whole_build.share(whole_build.lost().weight))
        .clamp(0.0, totals.share(totals.matching(|_, cause| is_elsewhere(cause)).weight));
    let rescale = |percent: f64| (percent * 100.0 / (100.0 - elsewhere_percent).max(f64::EPSILON)).min(100.0);
    let (lost_percent, unknown_percent) =
        (rescale(lost_percent - elsewhere_percent), rescale(totals.share(totals.not_known().weight)));

    let thresholds = Thresholds::of(&comparison.profile);
    let hot_records = comparison
        .all()
        .filter(|it| thresholds.as_ref().is_some_and(|limit| limit.heat(it.record) == Heat::Hot));
    let mut functions = Vec::from_iter(
        hot_records.filter(|it| elsewhere_percent == 0.0 || !is_elsewhere(it.judgement.cause)).map(|it| {
            HotFunction {
                name: name_text(it.record.name()).into_owned(),
                readable: readable(it.record.name()),
                weight: it.weight,
                percent: rescale(totals.share(it.weight)),
                status: match it.status() {
                    Status::Unverified => CountsStatus::Unknown,
                    status if status.is_lost() => CountsStatus::Lost,
                    _ => CountsStatus::Applied,
                },
                object: None,
            }
        }),
    );
    functions.sort_by_key(|function| std::cmp::Reverse(function.weight));
    let verdict = match objects[0].built_with {
        BuiltWith::NoProfile => Verdict::Fail,
        _ if functions.is_empty() => Verdict::Inconclusive,
        _ => Verdict::of(lost_percent, unknown_percent, limits.max_loss),
    };
    // A directory may bundle third-party libraries. They matter only if the recorded files lack the hot code.
    let output_names =
        HashSet::from_iter(manifest.steps.iter().flat_map(|it| &it.outputs).map(|it| it.path.file_name()));
    let is_bundled = |path: &mut PathBuf| {
        elsewhere_percent <= limits.max_loss
            && !inputs.targets.contains(path)
            && !output_names.contains(&path.file_name())
    };
    let bundled_names =
        Vec::from_iter(unrecorded_paths.extract_if(.., is_bundled).map(|path| path_text(&path)));
    let mut warnings = comparison.targets[0].warnings.clone();
    warnings
        .extend((!bundled_names.is_empty()).then(|| {
            format!("not verified, since the build did not link them: {}", some_of(&bundled_names))
        }));
    let report = VerifyReport {
        schema: SCHEMA,
        verdict,
        profile: path_text(&inputs.profile),
        targets: inputs.targets.iter().map(|path| path_text(path)).collect(),
        max_loss: limits.max_loss,
        strict: limits.strict,
        lost_percent,
        unknown_percent,
        elsewhere_percent,
        warnings,
        objects,
        functions,
        top: None,
        silent_kinds: BTreeSet::new(),
    };
    Ok(Some((report, unrecorded_paths)))
}

fn create_artifact<'a>(graph: &Graph<'_>, step: usize, path: &'a Path) -> Artifact<'a> {
    let status = if graph.steps[step].is_instrumented {
        ArtifactStatus::Instrumented
    } else {
        ArtifactStatus::Current
    };
    Artifact { path, status, step }
}

/// Returns all that the builds of `artifacts` have linked.
fn list_siblings<'a>(
    manifest: &'a Manifest,
    graph: &Graph<'_>,
    artifacts: &[Artifact<'_>],
) -> Vec<Artifact<'a>> {
    let mut runs =
        BTreeSet::from_iter(artifacts.iter().flat_map(|it| manifest.steps[it.step].runs.iter().copied()));
    let builds = Vec::from_iter(manifest.builds.iter().filter(|build| !build.runs.is_disjoint(&runs)));
    runs.extend(builds.into_iter().flat_map(|build| &build.runs));
    let steps = graph.find_steps(&runs).into_iter().filter(|&index| !manifest.steps[index].is_internal);
    steps.map(|index| create_artifact(graph, index, &manifest.directory)).collect()
}
