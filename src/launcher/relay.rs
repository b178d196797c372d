//! Serves `use` through a cache or a farm, by standing in for the compiler that it calls.
//!
//! A hit then costs no compilation, and a farm's worker does the porting too. One more argument, the *ticket*, holds
//! all that a cache cannot see, and lets the shim check that it has the same pack. Receipts come back on standard
//! output, which caches store and farms return.

use std::ffi::OsString;
use std::path::Path;

use base64::prelude::*;
use memchr::memmem;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::call::{Call, SERVING_VARIABLE};
use super::memory::{cache_folder, identity, own_stamp, remembered};
use super::names::{Family, is_relay};
use super::porter::{Compiled, Porter};
use super::process::{absolute, output_file, output_of, program_name, run, write_file};
use super::scratch::Scratch;
use super::shims::Shims;
use super::task::{Place, Settings, Task, Use};
use super::words::Quoting;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::Input;
use crate::pack::{Receipt, seal, unseal};
use crate::symbol::digest;

/// The relays that can call a shim.
const SERVED: [&str; 3] = ["ccache", "sccache", "distcc"];
const TICKET: &str = "--profport-key=";
const RECEIPTS_LABEL: &[u8] = b"profport-receipt: ";

/// What the profport before a relay asks of the one behind it.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    pack: u64,
    pub wants_receipts: bool,
}

impl Ticket {
    /// Takes it out of a shim's arguments.
    pub fn take(arguments: &mut Vec<OsString>) -> Option<Self> {
        let at = arguments.iter().position(|word| word.as_encoded_bytes().starts_with(TICKET.as_bytes()))?;
        let word = arguments.remove(at).into_string().ok()?;
        let pack = u64::from_str_radix(word[TICKET.len()..].split('-').next()?, 16).ok()?;
        Some(Self { pack, wants_receipts: word.ends_with("-true") })
    }

    /// Does the work that was asked for with `compile`, and hands back the receipts.
    pub fn redeem(self, using: &Use, compile: impl FnOnce(&Porter) -> Result<Compiled>) -> Result<Compiled> {
        let mut porter = using.open()?;
        porter.wants_receipts = self.wants_receipts;
        if porter.key != self.pack {
            let error = Error::new(
                ErrorKind::Incompatible,
                "is not the pack, or has not the rules, that this compile was started with",
            );
            let advice =
                "Give every worker of a farm the same files. If they have just changed, build again.";
            return Err(error.in_file(&using.pack).with_advice(advice));
        }
        let (status, receipts) = compile(&porter)?;
        // An old ccache stores nothing of a compiler that prints.
        if self.wants_receipts {
            let line = BASE64_STANDARD.encode(seal(&receipts)?);
            write_file("-".as_ref(), &[RECEIPTS_LABEL, line.as_bytes(), b"\n"].concat())?;
        }
        Ok((status, receipts))
    }
}

/// The name of the call's first relay.
pub fn name_of(call: &Call) -> Option<String> {
    Call::relay(&call.lead).map(|relay| program_name(&call.lead[relay.start]))
}

/// The same call, with the relays spelled out that hide under a compiler's name or in ccache's settings.
pub fn laid_open(mut call: Call) -> Result<Call> {
    let leads_to_relay = |path: &Path| path.canonicalize().ok().filter(|real| is_relay(real.as_os_str()));
    let last = call.lead.len() - 1;
    if let Some(relay) = which::which(&call.lead[last]).ok().and_then(|path| leads_to_relay(&path))
        && let Ok(mut namesakes) = which::which_all(call.name())
        && let Some(real) =
            namesakes.find(|path| leads_to_relay(path).is_none()).filter(|_| !is_relay(&call.lead[last]))
    {
        let is_named = call.lead[..last].iter().any(|word| program_name(word) == program_name(&relay));
        call.lead.splice(last.., (!is_named).then_some(relay.into()).into_iter().chain([real.into()]));
    }
    if let [Some(prefix), Some(compiler)] = ccache_settings(&call, ["prefix_command", "compiler"])? {
        let last = call.lead.len() - 1;
        let compiler = if compiler.is_empty() { call.lead[last].clone() } else { compiler.into() };
        call.lead.splice(last.., Quoting::HOST.split(prefix.as_bytes()).into_iter().chain([compiler]));
    }
    Ok(call)
}

/// None of them, unless the call goes through ccache.
pub fn ccache_settings<const N: usize>(call: &Call, names: [&str; N]) -> Result<[Option<String>; N]> {
    let relay = Call::relay(&call.lead).filter(|relay| program_name(&call.lead[relay.start]) == "ccache");
    let answer =
        relay.map(|it| output_of(call.command(&call.lead[..=it.start]).arg("--show-config"))).transpose()?;
    let text = answer.map(|it| String::from_utf8_lossy(&it.stdout).into_owned()).unwrap_or_default();
    Ok(names.map(|name| {
        text.lines().find_map(|line| Some(line.split_once(&format!(") {name} ="))?.1.trim().into()))
    }))
}

/// Runs `compile`, or has the call's relay do that work. `says` tells the compiler from any other.
pub fn through(
    call: &Call,
    (using, porter): (&Use, &Porter),
    (says, preprocessing): (impl FnOnce() -> u64, Option<&str>),
    warnings: &mut Vec<String>,
    compile: impl FnOnce() -> Result<Compiled>,
) -> Result<Compiled> {
    let (Some(relay), Some(name)) = (Call::relay(&call.lead), name_of(call)) else { return compile() };
    if !SERVED.contains(&&*name) {
        warnings.extend(first_warning(&name, &absolute(&using.pack)?)?);
        return compile();
    }
    super::log::route("relay", format_args!("{name} calls a shim"));
    let (before, after) = call.lead.split_at(relay.end);
    let (scratch, identity) = (Scratch::anywhere()?, identity(after, says()));
    let using = Use { receipts: None, ..using.respelled(absolute)? };
    // sccache remembers what it has learnt of a path.
    let folder = format!("{:016x}", digest((own_stamp(), after, &using, preprocessing)));
    let folder = cache_folder().unwrap_or_else(|| scratch.path.clone()).join(folder);
    let mut shims = Shims::new(
        &folder,
        Settings { task: Task::Use(using), place: Place::BehindRelay(preprocessing.map(Into::into)) },
    )?;
    let own_name = if call.family == Family::Rustc { "rustc".into() } else { call.name() };
    let shim = shims.add(&own_name, after)?;
    shims.save()?;

    let mut command = call.command(before);
    command.env_remove(SERVING_VARIABLE);
    if name == "distcc" {
        // A worker finds its own shim by this name. Its refusal must not be covered up by a compile here.
        let path = [folder].into_iter().chain(super::shims::search_path());
        command.arg(&own_name).env("PATH", std::env::join_paths(path).unwrap_or_default());
        command.env("DISTCC_SKIP_LOCAL_RETRY", "1");
    } else {
        let is_cl = own_name.contains("clang-cl") || call.has(&["--driver-mode=cl"]);
        command.arg(shim).env("CCACHE_COMPILERTYPE", if is_cl { "clang-cl" } else { "clang" });
        command.envs([("CCACHE_COMPILERCHECK", "none"), ("CCACHE_PREFIX", ""), ("CCACHE_COMPILER", "")]);
    }
    let printed = scratch.path.join("output");
    command.arg(format!("{TICKET}{:016x}-{identity:016x}-{}", porter.key, porter.wants_receipts));
    let status = run(command.args(&call.arguments).stdout(output_file(&printed)?))?;
    Ok((status, receipts_in(&printed, status.success() && porter.wants_receipts, &name)?))
}

/// Passes on the rest of what the relay printed.
fn receipts_in(printed: &Path, are_due: bool, relay: &str) -> Result<Vec<Receipt>> {
    let printed = Input::open(printed)?;
    let label = memmem::rfind(printed.bytes(), RECEIPTS_LABEL);
    let (output, line) = printed.bytes().split_at(label.unwrap_or(printed.bytes().len()));
    write_file("-".as_ref(), output)?;
    let block = BASE64_STANDARD.decode(line.get(RECEIPTS_LABEL.len()..).unwrap_or_default().trim_ascii());
    let receipts = block.ok().and_then(|block| unseal(&block).ok()).or((!are_due).then(Vec::new));
    receipts.ok_or_else(|| {
        Error::new(
            ErrorKind::Compiler,
            format!("`{relay}` did not compile through profport, so no profile was used"),
        )
        .with_advice("Leave it out of the command.")
    })
}

/// A cache that stands before a shim would serve one pack's objects for another's. So the shim fails the cache's own
/// run of the preprocessor: ccache then compiles without caching, and sccache stops.
pub fn refuse_outer_cache(words: &[OsString]) -> Result<()> {
    let preprocesses =
        words.iter().any(|it| ["-E", "/E", "-EP", "/EP", "-P", "/P"].iter().any(|option| it == option));
    match preprocesses && get_parent_name().is_some_and(|name| name.ends_with("ccache")) {
        true => Err(Error::new(
            ErrorKind::Incompatible,
            "a cache stands before profport's shim, where it cannot see the pack",
        )
        .with_advice(
            "Name the cache without its folder, or give `profport shims` both, as in 'ccache clang'.",
        )),
        false => Ok(()),
    }
}

fn get_parent_name() -> Option<String> {
    let mut system = System::new().ok()?;
    let mut inspect = |pid| {
        let details = ProcessRefreshKind::nothing().with_exe(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details);
        system.process(pid).map(|process| (process.parent(), process.exe().map(program_name)))
    };
    let parent = inspect(sysinfo::get_current_pid().ok()?)?.0?;
    inspect(parent)?.1
}

/// Calls share no process, so "once" is once an hour for each pack.
fn first_warning(relay: &str, pack: &Path) -> Result<Option<String>> {
    let hour = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / 3600;
    let mut warning = None;
    remembered(None, digest((relay, pack, hour)), || {
        warning = Some(format!(
            "profport cannot send work through `{relay}`, so this machine compiles without it. Lower -j, or leave profport \
             out of the command and give `{relay}` a compiler from `profport shims`"
        ));
        Ok(())
    })?;
    Ok(warning)
}
