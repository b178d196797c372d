//! Runs one call of a C compiler under the current task, and records what it made.

use std::path::Path;
use std::process::ExitStatus;

use super::job::{Abilities, Job};
use super::plan::{Plan, not_clang};
use super::{capture, import, optimise};
use crate::base::error::{Error, ErrorKind, Result};
use crate::launcher::call::Call;
use crate::launcher::instrument::{add_hook, add_runtime, instrument_clang};
use crate::launcher::other_tools::{compiles_source, run_unchanged};
use crate::launcher::policy::{Action, choose_action};
use crate::launcher::porter::{create_conflict_error, create_unoptimized_receipts};
use crate::launcher::raw_formats::RawFormats;
use crate::launcher::record::PendingStep;
use crate::launcher::relay::{self, Ticket};
use crate::launcher::rust;
use crate::launcher::task::{Settings, Task};
use crate::manifest::{Outcome, Step};
use crate::pack::Receipt;

pub fn wrap_call(
    mut given: Call,
    settings: &Settings,
    ticket: Option<Ticket>,
    warnings: &mut Vec<String>,
) -> Result<ExitStatus> {
    let mut call = relay::laid_open(given.clone())?;
    let Some(mut plan) = create_plan(&call, &settings.task)? else {
        if settings.build_folder().is_none() && compiles_source(&given) {
            return Err(not_clang(&given));
        }
        return run_unchanged(&given, settings, given.name());
    };
    let action = choose_action(&settings.task, plan.describe(&call));
    let is_profiled = action.get_outcome() == Outcome::Profiled;
    let _spool = (is_profiled && plan.reads_input()).then(|| given.spool()).transpose()?;
    for other in plan.jobs.iter_mut().map(|job| &mut job.call).chain([&mut call]) {
        other.input = given.input.clone();
    }
    if is_profiled {
        plan = plan.acquainted()?;
    }
    let mut receipts = Vec::new();
    let status = match (action, &settings.task) {
        (Action::Optimize(using), _) => {
            let status;
            (status, receipts) = optimise::apply_pack(&call, &plan, using, ticket, warnings)?;
            status
        }
        (Action::Train { .. }, _)
            if let Some(reason) = rust::objection_to_instrumenting(plan.jobs[0].llvm())? =>
        {
            return run_unchanged(&given, settings, format!("{} ({reason})", call.name()));
        }
        (Action::Train { capture, raw }, _) => {
            plan = plan.behind_cache()?;
            capture::capture(
                &prepare_link(instrument_clang(&given, raw), &plan, raw, true)?,
                &plan,
                capture,
                warnings,
            )?
        }
        (Action::Import { directory, profile }, _) => {
            plan = plan.behind_cache()?;
            import::capture_with_profile(&given, &plan, directory, profile)?
        }
        (Action::Capture(directory), _) => {
            plan = plan.behind_cache()?;
            capture::capture(&given, &plan, directory, warnings)?
        }
        (_, Task::Train { raw, .. })
            if plan.links && (plan.jobs.is_empty() || matches!(action, Action::SkipUnoptimized)) =>
        {
            pass_through(
                &prepare_link(add_runtime(&given, raw, !plan.jobs.is_empty()), &plan, raw, false)?,
                &plan,
                action,
            )?
        }
        (Action::SkipUnoptimized, task) => {
            receipts = create_unoptimized_receipts(
                task,
                plan.jobs.iter().map(|job| job.source.display().to_string()),
            )?;
            pass_through(&given, &plan, action)?
        }
        _ => pass_through(&given, &plan, action)?,
    };
    if ticket.is_some() || !settings.keeps_records() {
        return Ok(status);
    }
    receipts.retain(|_| status.success());
    for step in list_steps(&call, &plan, action, receipts) {
        settings.record_step(&given, step, status.success())?;
    }
    Ok(status)
}

/// Adds the hook if `call` links. `is_instrumenting` is true if it also compiles instrumented code.
fn prepare_link(call: Call, plan: &Plan, raw_directory: &Path, is_instrumenting: bool) -> Result<Call> {
    if let Some(job) = plan.jobs.first().filter(|job| is_instrumenting && job.has(&["-flto=*"])) {
        RawFormats::save_bitcode_compiler(&call.name(), job.llvm(), raw_directory)?;
    }
    if !plan.links {
        return Ok(call);
    }
    let inputs = plan.list_inputs(&call);
    let mut formats = RawFormats::read(&inputs);
    formats.add_bitcode(&inputs, raw_directory);
    if is_instrumenting {
        formats.add_compiler(&call.name(), plan.jobs[0].llvm());
    }
    add_hook(&call, raw_directory, &formats)
}

/// `train` asks about the instrumented call, which takes the same route. Only a rejection needs a second query.
fn create_plan(call: &Call, task: &Task) -> Result<Option<Plan>> {
    let Task::Train { raw, .. } = task else { return Plan::of(call) };
    match Plan::of(&instrument_clang(call, raw))? {
        Some(Plan { refusal: Some(rejection), .. }) => match Plan::of(call)? {
            Some(plan) if matches!(choose_action(task, plan.describe(call)), Action::Train { .. }) => {
                Err(create_conflict_error(call, "train").unwrap_or(rejection))
            }
            plan => Ok(plan),
        },
        plan => Ok(plan),
    }
}

/// Returns one step for each file that the call makes. Each source and architecture has a receipt of its own.
fn list_steps(call: &Call, plan: &Plan, action: Action<'_>, receipts: Vec<Receipt>) -> Vec<PendingStep> {
    let outcome = if plan.links && plan.jobs.is_empty() { Outcome::Linked } else { action.get_outcome() };
    let is_internal = (plan.is_trial && !plan.jobs.is_empty()) || (!plan.links && rust::is_in_build_script());
    let create_step = |output| PendingStep {
        step: Step { outcome: outcome.clone(), is_link: plan.links, is_internal, ..Step::default() },
        outputs: vec![output],
        inputs: plan.list_inputs(call),
        receipt_keys: Vec::new(),
    };
    let (is_universal, mut receipts, mut steps) = (plan.is_universal(), receipts.into_iter(), Vec::new());
    for (job, product) in plan.jobs.iter().zip(plan.products()) {
        let index = steps.iter().position(|step: &PendingStep| step.outputs[0] == product);
        let pending =
            if let Some(index) = index { &mut steps[index] } else { steps.push_mut(create_step(product)) };
        let triple = Job::values(job, &["-triple *"]).last().filter(|_| is_universal).unwrap_or("".as_ref());
        pending.receipt_keys.push(format!("{}{}", triple.display(), job.key("".as_ref())));
        pending.step.receipts.extend(receipts.next());
    }
    if steps.is_empty() && (plan.links || plan.has_other_code) {
        steps.extend(plan.output.as_ref().map(|output| create_step(call.directory.join(output))));
    }
    steps
}

fn pass_through(call: &Call, plan: &Plan, action: Action<'_>) -> Result<ExitStatus> {
    let status = call.pass(action.get_reason())?;
    match &plan.refusal {
        Some(rejection) if status.success() && compiles_source(call) => Err(Error::new(
            ErrorKind::Compiler,
            format!("the call ran without a profile: with `-###`, it {rejection}"),
        )),
        _ => Ok(status),
    }
}

/// Caches the capabilities of the compiler of `call`, which compiles something.
pub fn probe_compiler(call: &Call) -> Result<()> {
    let plan = Plan::of(&relay::laid_open(call.clone())?)?.ok_or_else(|| not_clang(call))?;
    plan.first.as_ref().map(Abilities::of).transpose().map(drop)
}
