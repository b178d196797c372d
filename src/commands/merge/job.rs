//! `merge`: many profiles in, one out.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::ledger::InputCounts;
use super::workloads::Balanced;
use super::{FailureMode, InputFile, MergeReport, Output, WeightedPath};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Progress, has_extension, is_pack, is_standard_output, refuse_to_replace};
use crate::base::text::{SCHEMA, path_text};
use crate::pairing::rules::Rules;
use crate::profile::{self, Profile, WriteOptions};

/// What to merge, and how.
#[derive(Clone, Debug, Default)]
pub struct MergeJob {
    pub inputs: Vec<WeightedPath>,
    /// Files with one `[WEIGHT,]PATH` to a line.
    pub input_lists: Vec<PathBuf>,
    /// May be one of the inputs.
    pub output: PathBuf,
    pub write: WriteOptions,
    /// Leave out functions that never ran.
    pub sparse: bool,
    /// Give each input the same total weight, before its own.
    pub balance: bool,
    /// Pairs of old and new names.
    pub remapping_file: Option<PathBuf>,
    pub failure_mode: FailureMode,
}

/// Merges and writes. A failure leaves what was said in `warnings`, since an empty input may be what explains it.
pub fn run(job: &MergeJob, progress: &Progress, warnings: &mut Vec<String>) -> Result<MergeReport> {
    merge_and_write(job, progress, warnings).map_err(|error| {
        if job.output.is_file() && !is_standard_output(&job.output) {
            error.with_note(format!("Nothing was written: an older {} still stands.", path_text(&job.output)))
        } else {
            error
        }
    })
}

fn merge_and_write(job: &MergeJob, progress: &Progress, warnings: &mut Vec<String>) -> Result<MergeReport> {
    if job.output == Path::new("-") && !job.write.text {
        let error = Error::new(ErrorKind::Incompatible, "an indexed profile needs an output file");
        return Err(error.with_advice("Pass -o FILE, or --text to print the profile."));
    }
    if is_pack(&job.output) || has_extension(&job.output, &["profpack"]) {
        let error = Error::new(
            ErrorKind::Incompatible,
            "is a pack by its name or contents, and a merged profile has no graphs",
        );
        return Err(error.in_file(&job.output).with_advice("Give another output, or use `profport pack`."));
    }
    let (profile, inputs, balanced) = sum_up(job, sources(job, progress, warnings)?, progress, warnings)?;
    progress.begin("Writing the profile", 0);
    let mut written = profile::write(&profile, &job.output, &job.write)?;
    warnings.append(&mut written.warnings);
    if !profile.records.iter().any(profile::Record::ran) {
        warnings.push("every counter is 0, so compilers will take all of the program for cold".to_owned());
    }
    let output = Output {
        path: path_text(&job.output),
        kind: profile.flags.instrumentation(),
        version: written.version,
        records: written.records,
        weight: profile.weight(),
    };
    // The process exits next, and freeing each record would only delay that.
    std::mem::forget(profile);
    Ok(MergeReport { schema: SCHEMA, output, inputs, balanced, warnings: std::mem::take(warnings) })
}

/// The files to merge. There is at least one.
pub fn sources(job: &MergeJob, progress: &Progress, warnings: &mut Vec<String>) -> Result<Vec<InputFile>> {
    refuse_to_replace(&job.output, job.input_lists.iter().chain(&job.remapping_file))?;
    progress.begin("Listing the inputs", 0);
    let sources = super::list_sources(&job.inputs, &job.input_lists, warnings)?;
    if sources.is_empty() {
        let error = Error::new(ErrorKind::Incompatible, "no usable data: there are no input files");
        return Err(
            error.with_advice("Name the .profraw files of a training run, or a folder that holds some.")
        );
    }
    warnings.extend(old_output_among(&sources, &job.output));
    Ok(sources)
}

/// All of a merge of `sources` but the writing.
pub fn sum_up(
    job: &MergeJob,
    mut sources: Vec<InputFile>,
    progress: &Progress,
    warnings: &mut Vec<String>,
) -> Result<(Profile<'static>, InputCounts, Vec<Balanced>)> {
    let pairs = job.remapping_file.as_deref().map(load_pairs).transpose()?;
    let balanced = if job.balance { super::balance(&mut sources, progress)? } else { Vec::new() };

    // The sum borrows nothing, so no input is still mapped when the output replaces it, which Windows forbids.
    let (mut profile, inputs) = super::merge(&sources, job.failure_mode, &job.write, progress, warnings)?;
    if let Some(pairs) = pairs {
        progress.begin("Renaming records", 0);
        profile.rename_and_sum(|name, hash| {
            pairs.paired_name(hash).map(<[u8]>::to_vec).or_else(|| pairs.moved_name(name))
        });
    }
    if job.sparse {
        drop_functions_that_never_ran(&mut profile)?;
    }
    warnings.append(&mut profile.warnings);
    Ok((profile, inputs, balanced))
}

fn load_pairs(path: &Path) -> Result<Rules> {
    let rules = Rules::load(&[path])?;
    if rules.need_a_target() {
        let cause =
            "holds rules that only say which names are alike, and merge has no target to take names from";
        let advice = "Give `old new` pairs, or pass these rules to `profport remap` with a target.";
        return Err(Error::new(ErrorKind::Incompatible, cause).in_file(path).with_advice(advice));
    }
    Ok(rules)
}

/// A second merge of a folder into itself would count the first run's inputs twice, as it does in LLVM.
fn old_output_among(sources: &[InputFile], output: &Path) -> Option<String> {
    let real_output = output.canonicalize().ok()?;
    let mut namesakes = sources
        .iter()
        .filter(|source| source.path != *source.workload && source.path.file_name() == output.file_name());
    namesakes.any(|source| source.path.canonicalize().is_ok_and(|path| path == real_output)).then(|| {
        format!("{}: this older output lies among the inputs, so its counts are added too", path_text(output))
    })
}

/// Keeps all records of a name if one of them ran.
fn drop_functions_that_never_ran(profile: &mut Profile<'_>) -> Result<()> {
    let ran: HashSet<_> =
        profile.records.iter().filter(|record| record.ran()).map(|record| record.name_hash()).collect();
    if ran.is_empty() {
        let cause = "no usable data: every counter is 0, so --sparse leaves no record";
        return Err(Error::new(ErrorKind::Incompatible, cause));
    }
    profile.records.retain(|record| ran.contains(&record.name_hash()));
    Ok(())
}
