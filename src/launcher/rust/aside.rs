//! Has rustc print the IR of each codegen unit at the point where counters are placed, and do little else.
//!
//! Nothing is added that changes symbol names or the split into units, as `--emit=llvm-ir` would.

use std::ffi::OsString;
use std::path::Path;
use std::process::Stdio;

use memchr::memmem;

use super::command::RustcCommand;
use super::toolchain::Toolchain;
use crate::base::error::Result;
use crate::base::io::Input;
use crate::ir::capture::{Origin, Unit};
use crate::launcher::dumps::{self, AFTER_INSTRUMENTING};
use crate::launcher::process::{failure, joined, output_file, run, words_of};
use crate::launcher::scratch::Scratch;

/// Replaced by the dump's own instrumentation, or at odds with it.
pub const OTHER_PGO: &[&str] = &[
    "-Cprofile-use",
    "-Cprofile-generate",
    "-Cinstrument-coverage",
    "-Cprofile-sample-use",
    "-Zprofile-sample-use",
];
/// A run aside ends when rustc fails to find this.
const NO_LINKER: &str = "profport-links-nothing";
/// The inliner that runs before the counters are placed has a threshold of its own.
const NO_LATE_INLINING: &str = "-Cllvm-args=-inline-threshold=-99999";
/// Passes that run only after the counters are placed. `instrprof` must stay, as some crates reach machine code.
const NO_LATE_PASSES: &str = "-Cllvm-args=-opt-bisect-verbose=false -opt-disable=gvn,licm,jump-threading,\
    correlated-propagation,dse,memcpyopt,indvars,loop-unroll-full,simple-loop-unswitch,constraint-elimination,reassociate,\
    sccp,bdce,adce,aggressive-instcombine,argpromotion,loop-rotate,loop-idiom,loop-deletion,tailcallelim,vector-combine,\
    mldst-motion,speculative-execution,libcalls-shrinkwrap,loop-instsimplify,loop-simplifycfg,move-auto-init";

impl Toolchain {
    pub(super) fn printing(&self, point: &str, scratch: &Scratch) -> Vec<OsString> {
        let options =
            dumps::printing(&[point], self.prints_to_folder.then(|| scratch.spelled(dumps::FOLDER)));
        options.iter().map(|option| joined("-Cllvm-args=", option)).collect()
    }
}

impl RustcCommand {
    pub(super) fn tracking_locations(&self, toolchain: &Toolchain) -> Vec<OsString> {
        let has_lines = self.arguments.iter().any(|argument| argument == "-g")
            || self.values("-Cdebuginfo=").last().is_some_and(|level| !matches!(level, "0" | "none"));
        let level = if toolchain.prints_to_folder { "line-tables-only" } else { "1" };
        Vec::from_iter((!has_lines).then(|| joined("-Cdebuginfo=", level)))
    }

    /// Instruments the crate aside, and gives each codegen unit with its name.
    pub(super) fn dump(&self, toolchain: &Toolchain) -> Result<Vec<(String, Unit)>> {
        let mut options = [words_of(["-Cprofile-generate"]), self.tracking_locations(toolchain)].concat();
        options.extend(self.find_profiler_runtime()?.is_none().then(|| "-Zno-profiler-runtime".into()));
        let (scratch, messages) =
            self.without(OTHER_PGO).until_printed(options, AFTER_INSTRUMENTING, toolchain)?;
        read_dump(&self.origin(toolchain), &scratch.path, messages.bytes())
    }

    /// Prints each module at `point`, with as little as can be of the later work, and gives the messages.
    pub(super) fn until_printed(
        &self,
        mut options: Vec<OsString>,
        point: &str,
        toolchain: &Toolchain,
    ) -> Result<(Scratch, Input)> {
        let scratch = Scratch::anywhere()?;
        options.extend(toolchain.printing(point, &scratch));
        options.push(joined("-Clinker=", NO_LINKER));
        // This leaves LTO and machine code to the linker. For Windows, rustc refuses it beside dynamic linking.
        options.extend((!self.has("-Cprefer-dynamic")).then(|| "-Clinker-plugin-lto".into()));
        // Threads would interleave their dumps among the messages.
        options.push(if toolchain.prints_to_folder { NO_LATE_INLINING } else { "-Zno-parallel-llvm" }.into());
        options.extend(toolchain.disables_passes.then(|| NO_LATE_PASSES.into()));
        let is_unstable = options.iter().any(|option| option.as_encoded_bytes().starts_with(b"-Z"));
        let chosen = self.values("-Csymbol-mangling-version=").last();
        // With unstable options unlocked, rustc also takes the mangling that is nightly's default.
        if is_unstable && chosen.map_or(toolchain.has_legacy_mangling, |it| it == "legacy") {
            options.extend(words_of(["-Zunstable-options", "-Csymbol-mangling-version=legacy"]));
        }
        let unwanted = ["-Clto", "--error-format=", "--json=", "--color=", "--print="];
        let mut process =
            self.with_outputs_in(&scratch.path).without(&unwanted).process(&options, &scratch)?;
        let path = scratch.path.join("messages");
        process
            .envs(is_unstable.then_some(("RUSTC_BOOTSTRAP", "1")))
            .stdout(Stdio::null())
            .stderr(output_file(&path)?);
        let (status, messages) = (run(&mut process)?, Input::open(&path)?);
        if !status.success() && memmem::find(messages.bytes(), NO_LINKER.as_bytes()).is_none() {
            return Err(failure("does not compile with instrumentation:", messages.bytes()));
        }
        Ok((scratch, messages))
    }
}

/// A codegen unit's name is unique in a build, and the same in the next.
pub fn read_dump(origin: &Origin, scratch: &Path, messages: &[u8]) -> Result<Vec<(String, Unit)>> {
    let mut units = dumps::each(scratch, messages, |dump| {
        let name =
            memmem::find(dump, b"source_filename").and_then(|at| dump[at..].split(|&it| it == b'"').nth(1));
        Ok((String::from_utf8_lossy(name.unwrap_or_default()).into_owned(), origin.stamp(Unit::parse(dump)?)))
    })?;
    units.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(units)
}
