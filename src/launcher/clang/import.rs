//! Captures one call of clang for `pack -- BUILD`, and has clang itself map a front-end profile onto the graphs.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitStatus;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::options::PROFILE_OPTION;
use super::plan::{Plan, not_clang};
use super::session::Session;
use crate::base::error::Result;
use crate::base::io::Input;
use crate::ir::capture::{Unit, list_weight_sums, profiled_symbols};
use crate::launcher::call::Call;
use crate::launcher::dumps;
use crate::launcher::folder::{self, CALLS_SUBFOLDER};
use crate::launcher::process::{joined, words_of, write_file};
use crate::launcher::scratch::Scratch;
use crate::pack::{seal, unseal};
use crate::port::convert_annotations;
use crate::profile::{self, Flags, Format, Profile, WriteOptions};

const EXTENSION: &str = "imported";
/// LLVM replaces measured weights by those of `__builtin_expect`, unless the expected value is no integer constant.
const NO_EXPECTATIONS: &str =
    r#"-D__builtin_expect(...)=__builtin_expect(__VA_ARGS__ + (__INTPTR_TYPE__)"")"#;

/// What one unit has taken from a front-end profile.
#[derive(Debug, Serialize, Deserialize)]
pub struct ImportedUnit {
    /// The functions whose front-end record clang has accepted, inlined ones included.
    pub symbols: Vec<Vec<u8>>,
    /// An indexed IR profile for the unit's graphs.
    pub profile: Vec<u8>,
}

impl ImportedUnit {
    pub fn load_all(directory: &Path) -> Result<Vec<Self>> {
        let paths = folder::files_of_kind(&directory.join(CALLS_SUBFOLDER), EXTENSION)?;
        paths.iter().map(|path| unseal(Input::open(path)?.bytes())).collect()
    }
}

pub fn capture_with_profile(
    call: &Call,
    plan: &Plan,
    directory: &Path,
    profile: Option<&Path>,
) -> Result<ExitStatus> {
    let status = call.pass("its graphs are captured for an import")?;
    let session = Session::new(directory.join(CALLS_SUBFOLDER));
    for job in plan.units().0.into_iter().filter(|_| status.success()) {
        let key = job.key(Path::new(""));
        let Some(profile) = profile else {
            session.refresh(job, &key)?;
            continue;
        };
        // The first pass of the pipeline still sees the functions that are then inlined.
        let mut options = words_of(["-mllvm", "-print-after=annotation2metadata", NO_EXPECTATIONS]);
        options.extend(query_profile_options(call, profile)?);
        let scratch = Scratch::anywhere()?;
        let messages =
            job.print_instrumented(options, &scratch.path).map_err(|error| error.in_file(&job.source))?;
        let mut modules = dumps::each(&scratch.path, messages.bytes(), |dump| {
            Ok((Unit::parse(dump)?, profiled_symbols(dump), list_weight_sums(dump)))
        })?;
        modules.sort_by_key(|(unit, ..)| unit.functions.len());
        let (symbols, measured_sums) =
            (modules[0].1.clone(), HashSet::from_iter(modules[0].2.iter().copied()));
        let unit = job.origin().stamp(modules.pop().unwrap_or_default().0);
        session.store(job, &key, &unit, None, &scratch.path)?;
        let records = unit
            .annotations
            .iter()
            .map(|it| convert_annotations(&unit.functions[it.function], it, &measured_sums))
            .collect();
        let profile =
            profile::to_bytes(&Profile::new(Format::Text, Flags::IR, records), &WriteOptions::default())?;
        write_file(
            &session.path_of(&key).with_extension(EXTENSION),
            &seal(&ImportedUnit { symbols, profile })?,
        )?;
    }
    Ok(status)
}

/// Asks the driver for the options of `clang -cc1` that read `profile`, since they differ between releases.
fn query_profile_options(call: &Call, profile: &Path) -> Result<Vec<OsString>> {
    let arguments = [words_of(["-c", "-xc", "-"]), vec![joined(PROFILE_OPTION, profile)]].concat();
    let plan = Plan::of(&Call { arguments, ..call.clone() })?.ok_or_else(|| not_clang(call))?;
    let options = plan.refusal.map_or(Ok(plan.first), Err)?.into_iter().flat_map(|job| job.options);
    Ok(options
        .filter(|option| option.text.starts_with("-fprofile-instrument-use"))
        .flat_map(|option| option.words)
        .collect())
}
