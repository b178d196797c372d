//! Runs one call of rustc under the current task, on its own or for Cargo, and records what it made.

use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use super::cargo::{KEY_VARIABLE, is_in_build_script, is_set};
use super::command::RustcCommand;
use super::toolchain::Toolchain;
use crate::base::error::Result;
use crate::base::io::has_extension;
use crate::ir::capture::unit_path;
use crate::launcher::call::Call;
use crate::launcher::caveat::Caveat;
use crate::launcher::folder::CALLS_SUBFOLDER;
use crate::launcher::instrument::instrument_rustc;
use crate::launcher::policy::{Action, Invocation, choose_action};
use crate::launcher::porter::create_unoptimized_receipts;
use crate::launcher::process::{output_of, write_file};
use crate::launcher::raw_formats::RawFormats;
use crate::launcher::record::PendingStep;
use crate::launcher::relay::Ticket;
use crate::launcher::task::Settings;
use crate::launcher::{hook, log};
use crate::manifest::{Outcome, Step};

/// The subdirectory of `--dir` where `capture` keeps the units of each crate, since Cargo skips a crate that is fresh.
pub const UNITS_DIRECTORY: &str = "profport-units";

pub fn wrap_call(
    call: Call,
    settings: &Settings,
    ticket: Option<Ticket>,
    warnings: &mut Vec<String>,
) -> Result<ExitStatus> {
    let (mut rustc, build_directory) = (RustcCommand::new(call), settings.build_folder());
    if build_directory.is_some() && is_in_build_script() {
        return rustc.call.pass("a build script runs it");
    }
    if build_directory.is_some() && rustc.arguments == ["-vV"] {
        // Cargo keeps crates that were built without a wrapper, unless the compiler has changed. It compares this
        // answer byte by byte, but derives symbol names from its lines: so only the last line break goes.
        log::route("pass", "it compiles no source to code");
        let answer = output_of(rustc.call.as_given().stderr(Stdio::inherit()))?;
        return write_file("-".as_ref(), answer.stdout.trim_ascii_end()).map(|()| answer.status);
    }
    let is_cargo = build_directory.is_some() && is_set("CARGO_CRATE_NAME") && rustc.has("--out-dir=");
    let is_script = is_cargo && rustc.is_build_script();
    let is_tool = is_script || (is_cargo && rustc.list_crate_types().contains(&"proc-macro"));
    let exemption = match rustc.generates_code() {
        _ if is_tool => Some("it is a build script or a procedural macro"),
        generates_code => (!generates_code).then_some("it compiles no source to code"),
    };
    let invocation = Invocation { exemption, is_optimized: rustc.is_optimised(), ..Invocation::default() };
    let action = choose_action(&settings.task, invocation);
    let mut step = Step { outcome: action.get_outcome(), is_link: rustc.is_link(), ..Step::default() };
    let is_profiled = step.outcome == Outcome::Profiled;
    let _spool = (is_profiled && rustc.source() == Some("-")).then(|| rustc.call.spool()).transpose()?;
    let get_units_path = |directory: &Path| unit_path(directory, &rustc.key()).with_extension("");

    let status = match action {
        Action::Optimize(using) if let Some(ticket) = ticket => {
            return Ok(ticket.redeem(using, |porter| rustc.optimise(using, porter, warnings))?.0);
        }
        Action::Optimize(using) => {
            let status;
            (status, step.receipts) = rustc.optimise(using, &using.open()?, warnings)?;
            if status.success() && !is_cargo {
                rustc.add_dependencies(&Vec::from_iter(using.inputs()), &[])?;
            }
            status
        }
        Action::Capture(_) if let Some(directory) = build_directory.filter(|_| is_cargo) => {
            let units_path = get_units_path(&directory.join(UNITS_DIRECTORY));
            step.units_name = units_path.file_name().map(|name| name.to_string_lossy().into());
            let status = rustc.capture(&units_path)?;
            Caveat::save(&rustc.list_caveats(), &units_path).map(|()| status)?
        }
        Action::Capture(capture) => {
            warnings.extend(Caveat::warnings(rustc.list_caveats()));
            rustc.capture(&get_units_path(&capture.join(CALLS_SUBFOLDER)))?
        }
        Action::Train { capture, raw } => {
            RustcCommand::new(instrument_rustc(&rustc.call, raw, prepare_link(&rustc, raw)?.as_deref()))
                .capture(&get_units_path(&capture.join(CALLS_SUBFOLDER)))?
        }
        Action::Import { directory, .. } => {
            rustc.capture(&get_units_path(&directory.join(CALLS_SUBFOLDER)))?
        }
        Action::SkipUnoptimized => {
            step.receipts = create_unoptimized_receipts(&settings.task, [rustc.crate_name()])?;
            rustc.call.pass(action.get_reason())?
        }
        Action::PassThrough(reason) => rustc.call.pass(reason)?,
    };
    if ticket.is_some() || !settings.keeps_records() || rustc.source().is_none() || rustc.is_query() {
        return Ok(status);
    }
    // A build script must run again under another task, since it may compile C.
    let is_primary = is_set("CARGO_PRIMARY_PACKAGE");
    if status.success() && is_cargo && (is_profiled || is_script || (is_primary && !is_tool)) {
        rustc.add_dependencies(&[], &[KEY_VARIABLE])?;
    }
    let is_test = rustc.has("--test") || rustc.values("--cfg=").any(|name| name == "test");
    step.is_internal = is_tool || is_test || (is_cargo && !is_primary && !step.is_link);
    step.receipts.retain(|_| status.success());
    let outputs = if status.success() { rustc.query_outputs()? } else { Vec::new() };
    // A library stays an artifact when only its tests link it.
    let inputs = if is_test { Vec::new() } else { rustc.list_inputs() };
    let receipt_keys = Vec::from_iter(exemption.is_none().then(|| rustc.key()));
    settings
        .record_step(&rustc.call, PendingStep { step, outputs, inputs, receipt_keys }, status.success())
        .map(|()| status)
}

/// Returns the hook, if `rustc` runs a linker. Fails if a native input has counters in another format than rustc's.
fn prepare_link(rustc: &RustcCommand, raw_directory: &Path) -> Result<Option<PathBuf>> {
    if !rustc.is_link() {
        return Ok(None);
    }
    let (toolchain, mut inputs) = (Toolchain::of(&rustc.call)?, rustc.list_inputs());
    inputs.retain(|path| !has_extension(path, &["rlib"]));
    let mut formats = RawFormats::read(&inputs);
    formats.add_compiler("rustc", toolchain.llvm);
    formats.reject_mixed()?;
    if rustc.list_crate_types().contains(&"staticlib")
        && let Some(runtime_path) = rustc.find_profiler_runtime()?
    {
        formats.save_runtime(&runtime_path, raw_directory)?;
    }
    if rustc.list_crate_types() == ["staticlib"] {
        return Ok(None);
    }
    let target = rustc.values("--target=").last().unwrap_or(&toolchain.host);
    let linker_arguments =
        rustc.values("-Clink-args=").flat_map(|list| list.split(' ')).chain(rustc.values("-Clink-arg="));
    let (linker, linker_arguments) =
        (rustc.values("-Clinker=").last(), Vec::from_iter(linker_arguments.map(String::from)));
    hook::compile_for_rustc(&rustc.call, (target, &toolchain.host), linker, &linker_arguments, raw_directory)
}
