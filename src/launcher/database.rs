//! Captures every unit of a `compile_commands.json`, in parallel, without building anything.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;
use serde::Deserialize;

use super::call::Call;
use super::caveat::Caveat;
use super::clang::{Plan, Refresh, Session, not_clang};
use super::folder::{self, Summary, Unfinished};
use super::names::{Family, is_source};
use super::process::absolute;
use super::relay;
use super::words::Quoting;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, Progress, decode_text, some_of, thread_pool};
use crate::ir::capture::UNIT_EXTENSION;

const SUBFOLDER: &str = "database";
const FILE_NAME: &str = "compile_commands.json";
/// One wrong option can fail every unit, so later failures are only named.
const FAILURES_IN_FULL: usize = 5;

#[derive(Debug, Deserialize)]
struct Entry {
    directory: PathBuf,
    file: Option<String>,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// An entry, split at its compiler.
#[derive(Debug)]
struct Step {
    /// A database can list every step of a build, and only compilers may be run.
    call: Option<Call>,
    /// The C, C++ or Objective-C file that it names, if it does.
    source: Option<String>,
}

/// `path` is the database or its folder. Units that fail are named in the error, and the others are stored.
pub fn from_database(path: &Path, capture: &Path, threads: usize, progress: &Progress) -> Result<Summary> {
    let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
    let input = Input::open(&path)
        .map_err(|error| error.with_advice("CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON."))?;
    let root = absolute(&path)?.with_file_name("");
    let steps = parse(input.bytes(), &root).map_err(|error| error.in_file(&path))?;
    let pool = thread_pool(threads)?;
    progress.begin("Asking the compiler", steps.len());
    let answers: Vec<_> =
        pool.install(|| steps.par_iter().map(|step| (step.plan(), progress.advance()).0).collect());
    let (mut plans, mut failures) = (Vec::new(), Vec::new());
    for answer in answers {
        answer.map(|plan| plans.push(plan)).unwrap_or_else(|error| failures.push(error));
    }
    let (jobs, caveats): (Vec<_>, Vec<_>) = plans.iter().map(Plan::units).unzip();
    let units: BTreeMap<String, _> = jobs.into_iter().flatten().map(|job| (job.key(&root), job)).collect();
    let total = units.len() + failures.len();
    if total == 0 {
        let cause = "lists no command that compiles C, C++ or Objective-C";
        return Err(Error::new(ErrorKind::WrongKind, cause).in_file(&path));
    }

    let subfolder = capture.join(SUBFOLDER);
    let (mark, session) = (Unfinished::begin(&subfolder, None)?, Session::new(subfolder.clone()));
    progress.begin("Capturing", units.len());
    // One unit a task, as their costs differ a hundredfold.
    let listed = Vec::from_iter(&units).into_par_iter().with_max_len(1);
    let outcomes: Vec<Result<Refresh>> =
        pool.install(|| listed.map(|(key, job)| (session.refresh(job, key), progress.advance()).0).collect());

    let wanted: HashSet<PathBuf> = units.keys().map(|key| session.path_of(key)).collect();
    let count = |wanted| outcomes.iter().filter(|outcome| outcome.as_ref().ok() == Some(&wanted)).count();
    let summary = Summary {
        captured: count(Refresh::Captured),
        unchanged: count(Refresh::Unchanged),
        removed: folder::retain(&subfolder, UNIT_EXTENSION, |path| wanted.contains(path))?,
        skipped: plans.iter().filter(|plan| plan.jobs.is_empty()).count(),
        warnings: Caveat::warnings(caveats.concat()).into_iter().chain(unasked(&steps)).collect(),
    };
    failures.extend(outcomes.into_iter().filter_map(Result::err));
    if failures.is_empty() { mark.finish().map(|()| summary) } else { Err(incomplete(&failures, total)) }
}

impl Step {
    /// Only a step that names a source can fail: a link whose objects are not built yet is just passed over.
    fn plan(&self) -> Result<Plan> {
        let Self { call: Some(call), source } = self else { return Ok(Plan::default()) };
        let call = &relay::laid_open(call.clone())?;
        let is_cuda =
            call.has(&["cu", "-x=cu", "--x=cu"]) || source.as_ref().is_some_and(|it| it.ends_with(".cu"));
        let asked = || match Plan::of(call)? {
            // nvcc's code could take no profile in any build.
            None if is_cuda => Ok(Plan::default()),
            None => Err(not_clang(call)),
            Some(Plan { refusal: Some(refusal), .. }) => Err(refusal),
            Some(plan) => plan.acquainted()?.behind_cache(),
        };
        match source {
            None => Ok(asked().unwrap_or_default()),
            Some(source) => asked().map_err(|error| match call.directory.join(source).is_file() {
                true => error.in_file(Path::new(source)),
                false => Error::new(ErrorKind::Io, format!("is not found from {}", call.directory.display()))
                    .in_file(Path::new(source))
                    .with_advice(
                        "If the build generates it, build first. If it is gone, write the database again.",
                    ),
            }),
        }
    }
}

fn unasked(steps: &[Step]) -> Option<String> {
    let sources =
        Vec::from_iter(steps.iter().filter(|it| it.call.is_none()).filter_map(|it| it.source.as_ref()));
    (!sources.is_empty())
        .then(|| format!("passed over, as their commands show no compiler: {}", some_of(&sources)))
}

/// Reads a database whose relative folders start from `root`.
fn parse(bytes: &[u8], root: &Path) -> Result<Vec<Step>> {
    let mut text = decode_text(bytes).trim_ascii_end().to_vec();
    // Each fragment that clang's `-MJ` writes ends in a comma, the last one too.
    if let Some(entries) = text.strip_suffix(b"]").and_then(|list| list.trim_ascii_end().strip_suffix(b",")) {
        text = [entries, b"]"].concat();
    }
    let entries: Vec<Entry> = serde_json::from_slice(&text)
        .map_err(|error| Error::malformed(format!("is not a compilation database: {error}")))?;
    let step = |(index, entry): (usize, Entry)| {
        let lacking =
            || Error::malformed(format!("entry {} has neither `arguments` nor `command`", index + 1));
        let listed = entry.arguments.map(|words| Vec::from_iter(words.into_iter().map(OsString::from)));
        let words = listed.or_else(|| entry.command.map(|line| Quoting::HOST.split(line.as_bytes())));
        let words = words.ok_or_else(lacking)?;
        let named =
            || words.iter().filter_map(|word| word.to_str()).rfind(|word| is_source(word)).map(String::from);
        let source = entry.file.or_else(named).filter(|file| is_source(file));
        // Ninja lists a phony target with an empty command.
        let call =
            (!words.is_empty()).then(|| Call::parse(&words, &root.join(entry.directory))).transpose()?;
        Ok(call.map(|call| Step { call: call.filter(|call| call.family != Family::Rustc), source }))
    };
    entries.into_iter().enumerate().map(step).filter_map(Result::transpose).collect()
}

fn incomplete(failures: &[Error], units: usize) -> Error {
    let mut lines = vec![format!(
        "{} of {units} units could not be captured, so the capture is incomplete",
        failures.len()
    )];
    lines.extend(failures.iter().enumerate().map(|(index, error)| match error.path() {
        Some(source) if index >= FAILURES_IN_FULL => format!("{}: failed too", source.display()),
        _ => error.to_string(),
    }));
    Error::new(ErrorKind::Compiler, lines.join("\n"))
        .with_advice("Mend these and run the command again: units that were captured are kept.")
}
