//! `use` for one call of clang: the user's own command, given the profile through a pipe or after a run aside.

use super::job::Job;
use super::options::{DEFINE_MACRO, PRINTS_IR, PROFILE_OPTION, SHAPES, for_llvm, matches};
use super::plan::{Plan, not_clang};
use super::route::{Route, choose};
use super::{dep_file, pipe};
use crate::base::error::{ErrorKind, Result};
use crate::ir::capture::Unit;
use crate::launcher::call::Call;
use crate::launcher::dumps::{self, AFTER_READING};
use crate::launcher::log;
use crate::launcher::porter::{Compiled, Porter, confirm, create_conflict_error, describe_conflict};
use crate::launcher::process::{joined, run, words_of, write_file};
use crate::launcher::relay::{self, Ticket};
use crate::launcher::scratch::Scratch;
use crate::launcher::task::Use;
use crate::manifest::ownership::discard_outputs;
use crate::pack::Receipt;
use crate::symbol::digest;

/// The options of `clang -cc1` that request another kind of PGO.
const CONFLICTS: [&str; 4] = [
    "-fprofile-instrument-use-path=*",
    "-fprofile-sample-use=*",
    "-fprofile-instrument=llvm",
    "-fprofile-instrument=clang",
];

/// Compiles with the pack, through any cache. `plan` has a job, and knows its compiler's capabilities.
pub fn apply_pack(
    call: &Call,
    plan: &Plan,
    using: &Use,
    ticket: Option<Ticket>,
    warnings: &mut Vec<String>,
) -> Result<Compiled> {
    let first = &plan.jobs[0];
    if let Some(option) = first.options.iter().find(|option| matches(&option.text, &CONFLICTS)) {
        return Err(
            create_conflict_error(call, "use").unwrap_or_else(|| describe_conflict(&option.text, "use"))
        );
    }
    // Two SDKs' wrappers may be the same script, which adds other options.
    let get_identity = || {
        let options =
            first.options.iter().filter(|it| it.traits & SHAPES != 0 && !it.text.contains(['/', '\\']));
        let options = Vec::from_iter(options.map(|option| &option.text));
        digest((first.compiler_says(), options, Vec::from_iter(first.values(&["-triple *"]))))
    };
    let preprocessing = first.abilities.defines_macro.then_some(DEFINE_MACRO);
    let mut compile_through_cache = |porter: &_| {
        relay::through(call, (using, porter), (get_identity, preprocessing), warnings, || {
            compile(call, plan, porter)
        })
    };
    if let Some(ticket) = ticket {
        return ticket.redeem(using, compile_through_cache);
    }
    let (status, receipts) = compile_through_cache(&using.open()?)?;
    if status.success() {
        dep_file::add(&plan.jobs, &Vec::from_iter(using.inputs()))?;
    }
    Ok((status, receipts))
}

/// Compiles behind no relay.
fn compile(call: &Call, plan: &Plan, porter: &Porter) -> Result<Compiled> {
    let (first, name) = (&plan.jobs[0], porter.profile_name());
    let scratch = first.scratch()?;
    // The dumps of one source for two architectures would have one name.
    let confirms_in_passing = porter.wants_receipts
        && first.abilities.prints_to_folder
        && !first.is(PRINTS_IR)
        && !plan.is_universal();
    let mut options = words_of(["-Wno-error=backend-plugin"]);
    let printing = |folder| {
        for_llvm(if confirms_in_passing { dumps::printing(&[AFTER_READING], folder) } else { Vec::new() })
    };

    let (mut profile, mut receipts) = (Vec::new(), Vec::new());
    let mut port = |units: Vec<Unit>| {
        (profile, receipts) = porter.port(units.into_iter().map(|unit| vec![unit]).collect())?;
        Ok(profile.clone())
    };
    let (route, mut piped) = (choose(plan), None);
    if route == Route::Pipe {
        log::route("pipe", "nothing stands in its way");
        let options = [options.clone(), first.tracking_locations(), printing(None)].concat();
        piped = pipe::compile(call, &scratch, &name, (options, false), |module| {
            let placed = pipe::place_counters(call, first.values(&["-triple *"]).last(), module);
            port(vec![placed.map(|unit| first.origin().stamp(unit)).or_else(|_| dump(first))?])
        })?;
    }
    let status = match piped {
        Some(status) => status,
        None => {
            log::route(
                "aside",
                if let Route::Aside(reason) = &route { reason } else { "the compiler did not read a pipe" },
            );
            scratch.clear();
            match plan.jobs.iter().map(dump).collect() {
                Ok(units) => write_file(&scratch.path.join(&name), &port(units)?)?,
                // If the fault is in the source, the compiler says so in its own way.
                Err(error) if error.kind() == ErrorKind::Compiler => {
                    let status = run(call.process().args(&call.arguments))?;
                    return if status.success() {
                        discard_outputs(&plan.products(), error)
                    } else {
                        Ok((status, Vec::new()))
                    };
                }
                Err(error) if route == Route::Pipe => return discard_outputs(&plan.products(), error),
                Err(error) => return Err(error),
            }
            options.extend(printing(Some(scratch.spelled(dumps::FOLDER))));
            run(call
                .process()
                .arg(joined(PROFILE_OPTION, scratch.spelled(&name)))
                .args(options)
                .args(&call.arguments))?
        }
    };
    if !status.success() || !porter.wants_receipts {
        return Ok((status, Vec::new()));
    }
    let confirmed = match dumps::files(&scratch.path, "after").is_empty() {
        false => confirm(&mut receipts, &scratch.path, &[]),
        true => confirm_aside(call, &profile, &mut receipts),
    };
    confirmed.map(|()| (status, receipts)).or_else(|error| discard_outputs(&plan.products(), error))
}

fn dump(job: &Job) -> Result<Unit> {
    job.dump(&Scratch::anywhere()?.path).map_err(|error| error.in_file(&job.source))
}

/// Runs each job as far as the profile, to see what it takes of that.
fn confirm_aside(call: &Call, profile: &[u8], receipts: &mut [Receipt]) -> Result<()> {
    let holder = Scratch::anywhere()?;
    let path = holder.path.join("profile");
    write_file(&path, profile)?;
    let plan = Plan::of(&call.with(&[joined(PROFILE_OPTION, &path)]))?
        .ok_or_else(|| not_clang(call))?
        .acquainted()?;
    plan.jobs.iter().zip(receipts.chunks_mut(1)).try_for_each(|(job, receipt)| {
        let scratch = Scratch::anywhere()?;
        let messages =
            job.until_printed(&[], [AFTER_READING, "-print-before=pgo-icall-prom"], &scratch.path)?;
        confirm(receipt, &scratch.path, messages.bytes())
    })
}
