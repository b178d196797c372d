//! What Cargo tells the processes that it runs, and what it answers about its configuration.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;

use super::command::RustcCommand;
use super::toolchain::Toolchain;
use crate::base::error::Result;
use crate::launcher::call::Call;
use crate::launcher::process::output_of;
use crate::profile::find_raw_version;

/// Changes with the build's task. Crates are made to depend on it, so Cargo builds again when it changes or goes.
pub const KEY_VARIABLE: &str = "PROFPORT_KEY";
/// Cargo sets this for build scripts alone. The Rust that they compile is no part of the program.
pub const IN_BUILD_SCRIPT: &str = "CARGO_CFG_TARGET_ARCH";
/// The value of `PWD` for which Cargo has already been asked for its rustc wrapper.
pub const QUERIED_DIRECTORY_VARIABLE: &str = "PROFPORT_CARGO_DIRECTORY";

pub(super) fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some()
}

pub fn is_in_build_script() -> bool {
    is_set(IN_BUILD_SCRIPT)
}

/// Returns true for C that a build script compiles for another build script or a macro.
pub fn is_for_build_tool() -> bool {
    is_in_build_script() && std::env::var_os("OPT_LEVEL").is_some_and(|level| level == "0")
}

impl RustcCommand {
    /// Cargo sets `CARGO_BIN_NAME` for every executable but a build script.
    pub(super) fn is_build_script(&self) -> bool {
        self.crate_name().starts_with("build_script_")
            && self.list_crate_types() == ["bin"]
            && !is_set("CARGO_BIN_NAME")
    }
}

/// C that a build script compiles is linked with rustc's runtime, which must lay its counters out the same way.
pub fn objection_to_instrumenting(llvm: u32) -> Result<Option<String>> {
    let Some(rustc) = std::env::var_os("RUSTC").filter(|_| is_in_build_script()) else { return Ok(None) };
    let call = Call::parse(&[rustc, "-vV".into()], Path::new("."))?;
    let theirs = call.map(|call| Toolchain::of(&call)).transpose()?.map_or(llvm, |toolchain| toolchain.llvm);
    Ok((find_raw_version(llvm) != find_raw_version(theirs))
        .then(|| format!("its LLVM {llvm} cannot be trained with rustc's {theirs}")))
}

/// Asks `cargo` for the `build.rustc-wrapper` that applies in `directory`, given the `--config` options in `arguments`.
pub fn query_rustc_wrapper(cargo: &OsStr, arguments: &[OsString], directory: &Path) -> Option<PathBuf> {
    let arguments = Vec::from_iter(arguments.iter().take_while(|argument| *argument != "--"));
    let config_options = arguments.iter().enumerate().filter(|&(index, argument)| {
        argument.as_encoded_bytes().starts_with(b"--config")
            || (index > 0 && arguments[index - 1] == "--config")
    });
    let query = |format: &str| {
        let mut command = Command::new(cargo);
        command.args(config_options.clone().map(|(_, argument)| argument)).current_dir(directory);
        // `cargo config` is unstable, and is the only reader that follows every `include`.
        command
            .args(["-Zunstable-options", "config", "get", format, "build.rustc-wrapper"])
            .env("RUSTC_BOOTSTRAP", "1");
        Some(output_of(&mut command).ok()?.stdout)
    };
    let wrapper: PathBuf = serde_json::from_slice(&query("--format=json-value")?).ok()?;
    if wrapper.is_absolute() || wrapper.components().count() <= 1 {
        return (!wrapper.is_empty()).then_some(wrapper);
    }
    // A relative path starts from the parent of the directory that holds its configuration file.
    let answer = query("--show-origin")?;
    let origin = directory.join(answer.trim_ascii_end().rsplit_once_str(" # ")?.1.to_path_lossy());
    Some(origin.ancestors().nth(2).filter(|_| origin.is_file()).unwrap_or(directory).join(wrapper))
}

/// Returns the wrapper that Cargo would have run, where a script has started it in another directory than profport's.
pub fn find_configured_wrapper() -> Option<OsString> {
    let directory = std::env::var_os("PWD")
        .filter(|it| std::env::var_os(QUERIED_DIRECTORY_VARIABLE).as_ref() != Some(it))?;
    query_rustc_wrapper(&std::env::var_os("CARGO")?, &[], directory.as_ref()).map(Into::into)
}
