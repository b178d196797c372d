//! `pack`: trained profiles with their builds' graphs, and other packs, as one file to check in.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::sum::{Addends, checked_name, verify};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, Progress, is_pack, printable, refuse_to_replace};
use crate::base::text::{SCHEMA, path_text};
use crate::commands::merge::{self, InputCounts, InputFile, MergeJob};
use crate::ir::capture::Origin;
use crate::pack::{self, Pack, Packed, Training, target_name};

/// What to pack.
#[derive(Debug)]
pub struct PackJob {
    /// The inputs, and the pack as its output.
    pub merge: MergeJob,
    /// The capture of the build that the inputs which are no packs were trained on.
    pub from: Option<PathBuf>,
    /// The name for their training or, without `from`, for the only one.
    pub name: Option<String>,
    /// The trainings to leave out of the output and of the packs among the inputs.
    pub remove: Vec<String>,
    /// The project's folder, which paths are made relative to.
    pub root: PathBuf,
}

/// What `pack` wrote. The figures are of all its trainings together.
#[derive(Debug, Serialize)]
pub struct PackReport {
    pub schema: u32,
    pub path: String,
    pub bytes: u64,
    pub records: usize,
    pub weight: u64,
    pub functions: usize,
    pub trained_with: Vec<Origin>,
    pub trainings: Vec<TrainingEntry>,
    pub inputs: InputCounts,
    /// With a build command: the share of the profile's weight that fits that build.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported_percent: Option<f64>,
    pub warnings: Vec<String>,
}

/// One training of a pack.
#[derive(Debug, Serialize)]
pub struct TrainingEntry {
    pub name: String,
    pub target: String,
    pub weight: u64,
    pub functions: usize,
    pub trained_with: Vec<Origin>,
}

impl From<&Packed<'_>> for TrainingEntry {
    fn from(it: &Packed<'_>) -> Self {
        Self {
            name: it.name.clone(),
            target: it.target.clone(),
            weight: it.outline.stored_summary.as_ref().map_or(0, |summary| summary.total),
            functions: it.functions as usize,
            trained_with: it.origins.clone(),
        }
    }
}

/// A failure leaves what was said in `warnings`.
pub fn run(job: &PackJob, progress: &Progress, warnings: &mut Vec<String>) -> Result<PackReport> {
    let (mut trainings, mut inputs) = (Vec::new(), InputCounts::default());
    let sources = merge::sources(&job.merge, progress, warnings)?;
    let mut retained = read_output_trainings(&job.merge.output, &sources)?;
    for addends in by_training(job, sources, &retained, progress, warnings)? {
        let (training, counts) = addends.sum(&job.merge, progress, warnings)?;
        verify(&training, warnings)?;
        trainings.push(training);
        inputs += counts;
    }
    retained
        .retain(|old| !job.remove.contains(&old.name) && trainings.iter().all(|new| new.name != old.name));
    trainings.extend(retained);
    let bytes = pack::write(&job.merge.output, &mut trainings, progress)?;
    let entries = Vec::from_iter(trainings.iter().map(|it| TrainingEntry {
        name: it.name.clone(),
        target: target_name(&it.capture.triple),
        weight: it.profile.weight(),
        functions: it.capture.functions.len(),
        trained_with: it.capture.origins.clone(),
    }));
    Ok(PackReport {
        schema: SCHEMA,
        path: path_text(&job.merge.output),
        bytes,
        records: trainings.iter().map(|it| it.profile.records.len()).sum(),
        weight: entries.iter().map(|it| it.weight).fold(0, u64::saturating_add),
        functions: entries.iter().map(|it| it.functions).sum(),
        trained_with: entries.iter().flat_map(|it| it.trained_with.clone()).collect(),
        trainings: entries,
        inputs,
        imported_percent: None,
        warnings: std::mem::take(warnings),
    })
}

/// Returns the trainings of the existing pack at `path`, unless that is one of `sources`.
fn read_output_trainings(path: &Path, sources: &[InputFile]) -> Result<Vec<Training>> {
    let canonical_path = path.canonicalize().ok();
    if !is_pack(path) || sources.iter().any(|source| source.path.canonicalize().ok() == canonical_path) {
        return Ok(Vec::new());
    }
    Pack::open(&Input::open(path)?)?.trainings.iter().map(Packed::unpack).collect()
}

/// Sorts the inputs into the trainings that they will add up to.
fn by_training(
    job: &PackJob,
    sources: Vec<InputFile>,
    output_trainings: &[Training],
    progress: &Progress,
    warnings: &mut Vec<String>,
) -> Result<Vec<Addends>> {
    let refuse = |cause: &str| Error::new(ErrorKind::Incompatible, cause);
    let (packs, loose): (Vec<_>, Vec<_>) = sources.into_iter().partition(|it| is_pack(&it.path));
    // A pack may be added to, but no other profile may turn into one.
    refuse_to_replace(&job.merge.output, loose.iter().map(|it| &it.path).chain(&job.from))?;
    let mut all = match (&job.from, loose.first()) {
        (None, Some(first)) => {
            return Err(refuse("is no pack, so the graphs of its build are needed")
                .in_file(&first.path)
                .with_advice(
                    "Add the build that was trained, as in `-- make`, or give its capture as --from.",
                ));
        }
        (Some(from), Some(_)) => {
            vec![Addends::captured(job.name.as_deref(), from, loose, &job.root, progress)?]
        }
        (_, None) => Vec::new(),
    };
    let (has_capture, mut unknown) = (!all.is_empty(), job.remove.clone());
    unknown.retain(|name| output_trainings.iter().all(|training| training.name != *name));
    for source in packs {
        for packed in Pack::open(&Input::open(&source.path)?)?.trainings {
            unknown.retain(|name| *name != packed.name);
            if job.remove.contains(&packed.name) {
                continue;
            }
            let sources = vec![InputFile { training: Some(packed.name.clone()), ..source.clone() }];
            let next = Addends::new(packed.name.clone(), packed.unpack()?.capture, sources, &job.root);
            // An earlier join may have numbered this build.
            let is_taken = all.iter().any(|it| it.name == next.name);
            let is_namesake = |name: &str| {
                let number = name.strip_prefix(&next.name).and_then(|rest| rest.strip_prefix('-'));
                name == next.name || is_taken && number.is_some_and(|it| it.parse::<u32>().is_ok())
            };
            match all.iter_mut().find(|it| is_namesake(&it.name) && it.is_same_build(&next)) {
                Some(same) => same.absorb(next),
                None => all.push(next),
            }
        }
    }
    if let Some(name) = unknown.first() {
        let cause = format!("no pack among the inputs has a training named `{}`", printable(name.as_bytes()));
        return Err(refuse(&cause).with_advice("`profport show PACK` lists them."));
    }
    match (&mut all[..], job.name.as_deref().filter(|_| !has_capture)) {
        ([], _) => return Err(refuse("--remove leaves no training to pack")),
        ([only], Some(name)) => only.name = checked_name(name)?,
        (_, Some(_)) => return Err(refuse("--as can name one training, and the inputs make several")),
        (_, None) => {}
    }
    for at in 1..all.len() {
        let name = all[at].name.clone();
        if all[..at].iter().any(|it| it.name == name) {
            let mut numbered = (2..).map(|number| format!("{name}-{number}"));
            all[at].name = numbered.find(|new| all.iter().all(|it| it.name != *new)).unwrap_or_default();
            warnings.push(format!(
                "two different builds were trained as `{name}`, so the later is kept as `{}`. Where both fit, `{name}` is preferred",
                all[at].name
            ));
        }
    }
    Ok(all)
}
