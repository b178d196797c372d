//! `pack -- BUILD`: captures the build that an existing profile was trained on, and packs what fits it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use foldhash::HashSet;

use super::job::{PackJob, PackReport};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, Progress, refuse_to_replace};
use crate::base::text::share;
use crate::build::Build;
use crate::commands::merge::{self, MergeJob, WeightedPath};
use crate::commands::remap;
use crate::ir::capture::Capture;
use crate::launcher::process::run;
use crate::launcher::{ImportedUnit, Task};
use crate::pairing::fit::Inputs;
use crate::pairing::matching::trained_function;
use crate::profile::{self, Flags, Format, Profile, Record, WriteOptions};
use crate::symbol::PgoName;

/// Runs `command` with shims in `directory`. The inputs of `job` are IR or front-end profiles.
pub fn import_profile(
    job: &PackJob,
    command: &[OsString],
    directory: &Path,
    warnings: &mut Vec<String>,
) -> Result<PackReport> {
    // The build owns the terminal.
    let progress = &Progress::default();
    let sources = merge::sources(&job.merge, progress, warnings)?;
    refuse_to_replace(&job.merge.output, sources.iter().map(|source| &source.path))?;
    let (given, inputs, _) = merge::sum_up(&job.merge, sources, progress, warnings)?;
    let is_front_end = !given.flags.has(Flags::IR);

    let build = Build::begin(directory, std::time::SystemTime::now(), command)?;
    let scratch = tempfile::TempDir::with_prefix_in("profport-import-", &build.directory)
        .map_err(|error| Error::io("write", &build.directory, &error))?;
    let [given_path, fitted_path, capture_path] =
        ["given.profdata", "fitted.profdata", "capture"].map(|it| scratch.path().join(it));
    profile::write(&given, &given_path, &job.merge.write)?;
    let task =
        Task::Import { directory: capture_path.clone(), profile: is_front_end.then(|| given_path.clone()) };
    let status = build.create_command(command, task, true).and_then(|mut process| run(&mut process));
    build.deactivate_shims()?;
    build.require_profiled(status?, warnings)?;

    let imported_weight = match is_front_end {
        true => collect_front_end_counts(&given, &capture_path, &fitted_path)?,
        false => select_fitting_records(&given_path, &capture_path, &fitted_path)?,
    };
    if imported_weight == 0 {
        return Err(Error::new(ErrorKind::Incompatible, "no counts of the profile fit this build")
            .with_advice(
                "Give the build that the profile was trained on, with its compiler, target and options.",
            ));
    }
    let merge = MergeJob {
        inputs: vec![WeightedPath::once(fitted_path)],
        output: job.merge.output.clone(),
        ..MergeJob::default()
    };
    let job = PackJob {
        merge,
        from: Some(capture_path),
        name: job.name.clone(),
        remove: job.remove.clone(),
        root: job.root.clone(),
    };
    let imported_percent = Some(share(imported_weight, given.weight()).min(100.0));
    Ok(PackReport { inputs, imported_percent, ..super::job::run(&job, progress, warnings)? })
}

/// Writes the units' records to `output`, and returns the weight of the records of `given` that clang has accepted.
fn collect_front_end_counts(given: &Profile<'_>, capture: &Path, output: &Path) -> Result<u64> {
    let (units, mut records) = (ImportedUnit::load_all(capture)?, BTreeMap::<_, Record<'static>>::new());
    for unit in &units {
        for record in Profile::from_indexed(&unit.profile)?.records {
            // Each copy of an inline function has all its counts, less those of the calls that its unit has inlined.
            let lightest = records.entry(record.key()).or_insert_with(|| record.clone());
            if record.weight() < lightest.weight() {
                *lightest = record;
            }
        }
    }
    profile::write(
        &Profile::new(Format::Text, Flags::IR, records.into_values().collect()),
        output,
        &WriteOptions::default(),
    )?;
    let symbols = HashSet::from_iter(units.iter().flat_map(|unit| &unit.symbols).map(Vec::as_slice));
    let accepted =
        given.records.iter().filter(|record| symbols.contains(PgoName::split(record.name()).symbol));
    Ok(accepted.map(Record::weight).fold(0, u64::saturating_add))
}

/// Writes the records of the IR profile `given` that fit `capture`, under its names, and returns their weight.
fn select_fitting_records(given: &Path, capture: &Path, output: &Path) -> Result<u64> {
    let (progress, renamed_path) = (Progress::default(), output.with_extension("renamed"));
    remap::run(&Inputs::new(given, [capture]), Some(&renamed_path), &WriteOptions::default(), &progress)?;
    let (file, capture) = (Input::open(&renamed_path)?, Capture::load(capture, &progress)?);
    let mut profile = Profile::read(&file)?;
    profile.records.retain(|record| trained_function(&capture, record).is_some());
    profile::write(&profile, output, &WriteOptions::default()).map(|_| profile.weight())
}
