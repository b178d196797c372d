//! Captures what one call of clang compiles.

use std::path::Path;
use std::process::ExitStatus;

use super::aside::listing_headers;
use super::job::Job;
use super::options::{each_after, for_llvm};
use super::plan::Plan;
use super::route::{Route, choose};
use super::session::Session;
use crate::base::error::Result;
use crate::ir::capture::Side;
use crate::launcher::call::Call;
use crate::launcher::caveat::Caveat;
use crate::launcher::dumps::{self, AFTER_INSTRUMENTING};
use crate::launcher::folder::{CALLS_SUBFOLDER, Unfinished};
use crate::launcher::process::run;
use crate::launcher::scratch::Scratch;
use crate::launcher::{log, relay};
use crate::manifest::ownership::discard_outputs;

/// Runs `call`, which `plan` was made from.
pub fn capture(call: &Call, plan: &Plan, capture: &Path, warnings: &mut Vec<String>) -> Result<ExitStatus> {
    let session = Session::new(capture.join(CALLS_SUBFOLDER));
    let ((jobs, caveats), first) = (plan.units(), &plan.jobs[0]);
    let key = |job: &Job| job.key(Path::new(""));
    let mark = |job: &&Job| Unfinished::begin(&session.path_of(&key(job)), Some(&job.full(&job.source)));
    let marks = jobs.iter().map(mark).collect::<Result<Vec<_>>>()?;

    // What could read a pipe can print as it compiles.
    let objection = match choose(plan) {
        Route::Aside(reason) => Some(reason),
        _ if first.side() != Side::Trained || !first.is_optimised() => {
            Some("it is not instrumented and optimised".into())
        }
        _ if first.has(&["-header-include-*"]) => Some("it lists headers".into()),
        _ => relay::name_of(&first.call).map(|relay| format!("{relay} would lose the IR")),
    };
    let scratch = objection.is_none().then(|| first.scratch()).transpose()?;
    let status = run(&mut match &scratch {
        Some(scratch) => {
            log::route("in passing", "it prints its IR as it compiles");
            let printing = dumps::printing(&[AFTER_INSTRUMENTING], Some(scratch.spelled(dumps::FOLDER)));
            let mut process = call.process();
            process.args(for_llvm(printing)).args(first.tracking_locations());
            process.args(each_after("-Xclang", listing_headers(&scratch.relative))).args(&call.arguments);
            process
        }
        None => {
            log::route("aside", objection.unwrap_or_default());
            call.as_given()
        }
    })?;
    if !status.success() {
        return Ok(status);
    }
    for (job, mark) in jobs.into_iter().zip(marks) {
        let stored = match scratch.as_ref().filter(|it| !dumps::files(&it.path, "after").is_empty()) {
            Some(Scratch { path, .. }) => {
                job.read_dump(path, &[]).and_then(|it| session.store(job, &key(job), &it, None, path))
            }
            None => session.refresh(job, &key(job)).map(drop),
        };
        stored.or_else(|error| discard_outputs(&plan.products(), error.in_file(&job.source)))?;
        mark.finish()?;
    }
    warnings.extend(Caveat::warnings(caveats));
    Ok(status)
}
