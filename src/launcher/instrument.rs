//! The options that `train` adds to a call.
//!
//! Each unit gets `raw_directory` as the default location of its raw profile. That path also proves, when the training
//! has ended, that a file holds its instrumented code.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::call::Call;
use super::hook;
use super::names::Family;
use super::process::{joined, words_of};
use super::raw_formats::RawFormats;
use crate::base::error::Result;

/// None of these moves a counter.
pub const LLVM_OPTIONS: [&str; 3] = [
    // The runtime keeps at most this many values for a site, so with as many slots for each it cannot run out.
    "-vp-counters-per-site=24",
    // Lets `runtime_hook.c` move the counters into a file.
    "-runtime-counter-relocation",
    // A count that a loop holds in a register would be lost in a kill, and repeated by a fork.
    "-do-counter-promotion=false",
];
/// rustc has no `-fprofile-update`.
pub const ATOMIC_COUNTERS: &str = "-instrprof-atomic-counter-update-all";
/// Without this, an ELF linker takes no profile runtime from a Rust library.
const REQUIRE_RUNTIME: &str = "-Wl,-u,__llvm_profile_runtime";

/// Omits those that `call` sets itself, since older releases of LLVM reject a repeated option.
fn list_llvm_options(call: &Call) -> impl Iterator<Item = &'static str> {
    LLVM_OPTIONS.into_iter().filter(|option| {
        let name = option.split('=').next().unwrap_or(option);
        !call.seen.iter().any(|argument| argument.contains(name))
    })
}

/// Two partial links would each bring a copy of the runtime.
fn is_partial_link(call: &Call) -> bool {
    call.has(&["-r", "-Wl,-r", "-Wl,--relocatable", "--relocatable", "/lib", "-lib"])
}

pub fn instrument_clang(call: &Call, raw_directory: &Path) -> Call {
    let mut options = vec![joined("-fprofile-generate=", raw_directory)];
    options.extend(
        list_llvm_options(call).flat_map(|option| words_of(["-Xclang", "-mllvm", "-Xclang", option])),
    );
    // Nothing in a compile shows whether threads will run its code.
    if !call.seen.iter().any(|argument| argument.contains("-fprofile-update=")) {
        options.extend(words_of(["-Xclang", "-fprofile-update=atomic"]));
    }
    call.with(&options)
}

/// Adds the profile runtime to a link by clang. An unoptimised source in the same call gets no counters.
pub fn add_runtime(call: &Call, raw_directory: &Path, has_source: bool) -> Call {
    let mut options = Vec::new();
    if !is_partial_link(call) {
        options.push(joined("-fprofile-generate=", raw_directory));
        if has_source {
            options.extend(words_of(["-Xclang", "-fprofile-instrument=none"]));
        }
    }
    call.with(&options)
}

/// Adds the hook, and the runtime of a Rust static library, to a link whose instrumented code has `formats`.
pub fn add_hook(call: &Call, raw_directory: &Path, formats: &RawFormats) -> Result<Call> {
    formats.reject_mixed()?;
    if is_partial_link(call) {
        return Ok(call.clone());
    }
    let object_path = hook::compile_for_linker(call, raw_directory)?;
    let mut call = call.with(&Vec::from_iter(object_path.map(OsString::from)));
    // An archive must follow the code that needs it. It then precedes clang's own runtime.
    if let Some(runtime_path) = formats.find_runtime(raw_directory) {
        let is_gnu_driver = call.family != Family::Linker && !call.name().split('-').any(|part| part == "cl");
        call.arguments
            .extend(is_gnu_driver.then(|| "-Xlinker".into()).into_iter().chain([runtime_path.into()]));
    }
    Ok(call)
}

/// Prepares a link by GCC or by a linker, if any of its `inputs` is instrumented.
pub fn prepare_foreign_link(call: &Call, raw_directory: &Path, inputs: &[PathBuf]) -> Result<Call> {
    let formats = RawFormats::read(inputs);
    if formats.is_empty() || is_partial_link(call) {
        return Ok(call.clone());
    }
    let call = add_hook(call, raw_directory, &formats)?;
    // Instrumented COFF and Mach-O objects refer to the runtime themselves.
    let is_elf_driver = call.family != Family::Linker && cfg!(not(any(windows, target_vendor = "apple")));
    Ok(if is_elf_driver { call.with(&words_of([REQUIRE_RUNTIME])) } else { call })
}

pub fn instrument_rustc(call: &Call, raw_directory: &Path, hook_path: Option<&Path>) -> Call {
    let mut options = Vec::from_iter(list_llvm_options(call).map(|option| joined("-Cllvm-args=", option)));
    if !call.seen.iter().any(|argument| argument.contains(ATOMIC_COUNTERS)) {
        options.push(joined("-Cllvm-args=", ATOMIC_COUNTERS));
    }
    options.push(joined("-Cprofile-generate=", raw_directory));
    options.extend(hook_path.map(|path| joined("-Clink-arg=", path)));
    let mut call = call.clone();
    call.seen.extend(options.iter().map(|option| option.to_string_lossy().into_owned()));
    call.arguments.extend(options);
    call
}
