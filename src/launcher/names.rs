//! What the name of a program or a file says about it.

use std::ffi::OsStr;
use std::path::Path;

use super::process::program_name;
use crate::base::io::has_extension;

/// Compiler caches and distributed builds, which run the compiler elsewhere or not at all.
const RELAYS: &[&str] = &["ccache", "sccache", "distcc", "buildcache", "icecc", "gomacc", "rewrapper"];
const SOURCE_EXTENSIONS: &[&str] =
    &["c", "cc", "cp", "cpp", "cxx", "c++", "cppm", "ccm", "cxxm", "ixx", "m", "mm", "i", "ii", "cu"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Clang,
    /// A compiler for C or C++, which may or may not be clang.
    AnyC,
    Rustc,
    Linker,
    /// `clang-scan-deps`, which derives the installation prefix from the compiler's path in its arguments.
    DependencyScanner,
}

/// A program's name may have a target or vendor before it, and a version after it. `clang-tblgen` has no family.
pub fn get_family(argument: &OsStr) -> Option<Family> {
    let (name, argument) = (program_name(argument), argument.to_string_lossy());
    let parts = name.trim_suffix(".sh").trim_suffix(".py").split(['-', '_']);
    let parts = parts.map(|part| part.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'));
    let mut parts = parts.filter(|part| !matches!(*part, "" | "wrapper" | "posix" | "win")).rev();
    match (parts.next()?, parts.next()) {
        _ if argument.starts_with('-') || argument.contains('=') || name.contains(' ') => None,
        ("cl", Some("clang")) => Some(Family::Clang),
        (last, _) if last.trim_end_matches('+').ends_with("clang") => Some(Family::Clang),
        ("cc" | "c++" | "gcc" | "g++" | "cl" | "icx" | "icpx" | "emcc" | "em++", _) => Some(Family::AnyC),
        ("rustc", _) => Some(Family::Rustc),
        ("ld" | "ld.lld" | "ld64.lld" | "ld.bfd" | "ld.gold", _) | ("link", Some("lld")) => {
            Some(Family::Linker)
        }
        ("link", None) if cfg!(windows) => Some(Family::Linker),
        ("deps", Some("scan")) => Some(Family::DependencyScanner),
        _ => None,
    }
}

pub fn get_compiler_family(argument: &OsStr) -> Option<Family> {
    get_family(argument).filter(|family| matches!(family, Family::Clang | Family::AnyC | Family::Rustc))
}

pub fn is_relay(argument: &OsStr) -> bool {
    RELAYS.contains(&&*program_name(argument))
}

/// Returns true for the name of a C, C++ or Objective-C source file.
pub fn is_source(name: &str) -> bool {
    has_extension(name, SOURCE_EXTENSIONS)
}

/// Returns true if `path` is where CMake, Meson or a configure script builds its tests of the compiler.
pub fn is_probe_output(path: &Path) -> bool {
    let parts = Vec::from_iter(path.iter().map(OsStr::to_string_lossy));
    parts.windows(2).any(|pair| match (&*pair[0], &*pair[1]) {
        ("CMakeFiles", name) => {
            matches!(name, "CMakeScratch" | "CMakeTmp" | "ShowIncludes") || name.starts_with("_CMakeLTOTest-")
        }
        ("meson-private", name) => name.starts_with("tmp") || name.starts_with("sanity"),
        (_, name) => matches!(name, "CompilerIdC" | "CompilerIdCXX" | "CompilerIdOBJC" | "CompilerIdOBJCXX"),
    }) || (path.file_stem().is_some_and(|stem| stem == "conftest")
        && path.with_file_name("confdefs.h").exists())
}
