//! What the rustc of a command says about itself, and what it can do.

use std::path::PathBuf;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::command::RustcCommand;
use crate::base::error::Result;
use crate::ir::capture::{Origin, Side};
use crate::launcher::call::Call;
use crate::launcher::folder::files_in;
use crate::launcher::instrument::{ATOMIC_COUNTERS, LLVM_OPTIONS};
use crate::launcher::memory::{identity, remembered};
use crate::launcher::process::{failure, output_of, write_file};
use crate::launcher::scratch::Scratch;
use crate::symbol::digest;

/// The options that shape graphs or counters, and so are recorded.
#[rustfmt::skip]
const SHAPING: &[&str] = &[
    "-O", "-Copt-level=", "-Cpanic=", "-Ccodegen-units=", "-Clto", "-Ctarget-cpu=", "-Ctarget-feature=", "--cfg=",
    "-Cdebug-assertions", "-Coverflow-checks", "-Cllvm-args=", "-Csymbol-mangling-version=", "--test", "--crate-type=bin",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Toolchain {
    /// All that it says of itself, as a digest.
    pub says: u64,
    release: String,
    pub llvm: u32,
    pub host: String,
    /// Otherwise it prints IR only among its messages.
    pub prints_to_folder: bool,
    pub disables_passes: bool,
    /// By default, which depends on the release and its channel.
    pub has_legacy_mangling: bool,
}

impl Toolchain {
    pub fn of(call: &Call) -> Result<Self> {
        let answer = output_of(call.process().arg("-vV"))?;
        let text = answer.stdout.to_str_lossy();
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name));
        let llvm = field("LLVM version: ").and_then(|version| version.split('.').next()?.parse().ok());
        let llvm = llvm.ok_or_else(|| {
            failure(&format!("`{} -vV` names no LLVM version", call.name()), &answer.stderr)
        })?;
        remembered(call.memory.as_deref(), identity(&call.compiler(), text.trim_end()), || {
            let scratch = Scratch::anywhere()?;
            write_file(&scratch.path.join("trial.rs"), b"pub fn f() {}")?;
            let trial = |option| {
                let mut process = call.process();
                process.arg(scratch.path.join("trial.rs")).args(["--crate-type=lib", option, "--out-dir"]);
                output_of(process.arg(&scratch.path)).map(|answer| answer.stdout)
            };
            let options = trial("-Cllvm-args=-help-hidden")?;
            Ok(Self {
                says: digest(text.trim_end()),
                release: field("release: ").unwrap_or_default().into(),
                llvm,
                host: field("host: ").unwrap_or_default().into(),
                prints_to_folder: options.contains_str(" --ir-dump-directory="),
                disables_passes: options.contains_str(" --opt-disable=")
                    && options.contains_str(" --opt-bisect-verbose"),
                has_legacy_mangling: trial("--emit=llvm-ir=-")?.contains_str("_ZN5trial1f"),
            })
        })
    }
}

impl RustcCommand {
    pub fn origin(&self, toolchain: &Toolchain) -> Origin {
        let side = match () {
            () if self.has("-Cprofile-generate") => Side::Trained,
            () if self.has("-Cprofile-use") => Side::Shipped,
            () => Side::Plain,
        };
        let is_shaping = |argument: &&String| {
            SHAPING.iter().any(|start| argument.starts_with(start))
                && !argument.contains(['/', '\\'])
                && !LLVM_OPTIONS.iter().chain([&ATOMIC_COUNTERS]).any(|own| argument.ends_with(own))
        };
        let (version, options) =
            (toolchain.release.clone(), self.arguments.iter().filter(is_shaping).cloned().collect());
        Origin {
            compiler: "rustc".into(),
            version,
            llvm: toolchain.llvm,
            target: String::new(),
            side,
            options,
        }
    }

    /// Returns the target's profile runtime. A target without one can still use a profile.
    pub(super) fn find_profiler_runtime(&self) -> Result<Option<PathBuf>> {
        let places =
            self.arguments.iter().filter(|it| it.starts_with("--target=") || it.starts_with("--sysroot="));
        let answer = output_of(self.call.process().args(places).arg("--print=target-libdir"))?;
        let libraries = files_in(&answer.stdout.trim_ascii_end().to_path_lossy())?;
        let is_runtime = |name: &str| name.starts_with("libprofiler_builtins") && name.ends_with(".rlib");
        Ok(libraries
            .into_iter()
            .find(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_runtime)))
    }
}
