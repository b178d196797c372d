//! Compiles `runtime_hook.c` for the target of a link, once for each compiler and set of target options.
//!
//! If that fails, as without a C library, the program keeps LLVM's own behaviour: it writes its counts at a normal exit.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::call::Call;
use super::folder;
use super::names::{Family, get_compiler_family, get_family};
use super::process::{failure, joined, output_of, program_name, words_of, write_file};
use super::shims::search_path;
use crate::base::error::{Error, Result};
use crate::symbol::digest;

const SOURCE: &str = include_str!("runtime_hook.c");
/// A sibling of the directory for raw profiles.
const HOOK_DIRECTORY: &str = "hooks";
/// A file with this extension says why one hook could not be compiled.
const FAILURE_EXTENSION: &str = "failed";
/// Options that select the target or its headers. The value may be the next argument.
const TARGET_OPTIONS: &[&str] = &[
    "--target",
    "-target",
    "--sysroot",
    "-isysroot",
    "-isystem",
    "-arch",
    "--gcc-toolchain",
    "--config",
    "-B",
];

/// Returns the hook for a link by the C compiler of `call`, or by link.exe or lld-link.
pub fn compile_for_linker(call: &Call, raw_directory: &Path) -> Result<Option<PathBuf>> {
    let get_machine =
        |argument: &String| Some(argument.get(1..)?.to_lowercase().strip_prefix("machine:")?.to_owned());
    let compiler = match call.family {
        Family::Linker if call.name().contains("link") => {
            let architecture = match call.seen.iter().find_map(get_machine).as_deref() {
                Some("x86") => "i686",
                Some("arm64") => "aarch64",
                _ => "x86_64",
            };
            find_clang(&format!("{architecture}-pc-windows-msvc"))
        }
        Family::Linker => None,
        _ => Some([call.compiler(), select_target_options(&call.seen)].concat()),
    };
    compile(call, compiler, raw_directory)
}

/// Returns the hook for a link by rustc. `linker_arguments` are the values of `-Clink-arg`.
pub fn compile_for_rustc(
    call: &Call,
    (target, host): (&str, &str),
    linker: Option<&str>,
    linker_arguments: &[String],
    raw_directory: &Path,
) -> Result<Option<PathBuf>> {
    let architecture = target.split('-').next().unwrap_or_default();
    let is_apple = target.contains("-apple-");
    let default_linker = (!target.contains("-msvc") && (target == host || is_apple)).then_some("cc");
    let compiler = match linker.or(default_linker).filter(|it| get_compiler_family(it.as_ref()).is_some()) {
        Some(driver) => {
            // rustc passes these to the driver itself.
            let implied_options = match architecture {
                _ if is_apple => words_of(["-arch", &architecture.replace("aarch64", "arm64")]),
                "i586" | "i686" => words_of(["-m32"]),
                _ => Vec::new(),
            };
            Some([vec![driver.into()], implied_options, select_target_options(linker_arguments)].concat())
        }
        None => find_clang(target),
    };
    compile(call, compiler, raw_directory)
}

/// Returns one message for each hook of this training that could not be compiled.
pub fn list_hook_failures(raw_directory: &Path) -> Result<Vec<String>> {
    folder::files_of_kind(&raw_directory.with_file_name(HOOK_DIRECTORY), FAILURE_EXTENSION)?
        .iter()
        .map(|path| std::fs::read_to_string(path).map_err(|error| Error::io("read", path, &error)))
        .collect()
}

fn select_target_options(arguments: &[String]) -> Vec<OsString> {
    let (mut arguments, mut options) = (arguments.iter().map(String::as_str), Vec::new());
    while let Some(argument) = arguments.next() {
        match argument {
            "-mllvm" | "-Xclang" | "-Xlinker" => drop(arguments.next()),
            _ if TARGET_OPTIONS.contains(&argument) => {
                options.extend([argument].into_iter().chain(arguments.next()))
            }
            _ if ["-m", "--driver-mode="]
                .iter()
                .chain(TARGET_OPTIONS)
                .any(|prefix| argument.starts_with(prefix)) =>
            {
                options.push(argument);
            }
            _ => {}
        }
    }
    options.into_iter().map(OsString::from).collect()
}

fn find_clang(target: &str) -> Option<Vec<OsString>> {
    let mut programs =
        search_path().into_iter().flat_map(|directory| folder::files_in(&directory).unwrap_or_default());
    let is_clang = |path: &PathBuf| {
        get_family(path.as_os_str()) == Some(Family::Clang) && program_name(path).starts_with("clang")
    };
    Some(vec![programs.find(is_clang)?.into(), "--driver-mode=gcc".into(), joined("--target=", target)])
}

/// `compiler` is a command prefix with its target options.
fn compile(call: &Call, compiler: Option<Vec<OsString>>, raw_directory: &Path) -> Result<Option<PathBuf>> {
    let directory = raw_directory.with_file_name(HOOK_DIRECTORY);
    let object_path = directory.join(format!("profport-hook-{:016x}.o", digest(&compiler)));
    let failure_path = object_path.with_extension(FAILURE_EXTENSION);
    if object_path.exists() || failure_path.exists() {
        return Ok(object_path.exists().then_some(object_path));
    }
    folder::create(&directory)?;
    let Some(compiler) = compiler else {
        let message = format!("no C compiler was found for a link by `{}`", call.name());
        return write_file(&failure_path, message.as_bytes()).map(|()| None);
    };
    // Links run in parallel, and each must see a complete object.
    let scratch =
        tempfile::tempdir_in(&directory).map_err(|error| Error::io("create", &directory, &error))?;
    let [source_path, output_path] = ["hook.c", "hook.o"].map(|name| scratch.path().join(name));
    write_file(&source_path, SOURCE.as_bytes())?;
    let is_cl = compiler.iter().rev().find_map(|argument| match program_name(argument) {
        name if name.starts_with("--driver-mode=") => Some(name.ends_with("=cl")),
        name => get_compiler_family(argument).map(|_| name.split('-').any(|part| part == "cl")),
    });
    let is_msvc = compiler.iter().any(|argument| argument.to_string_lossy().contains("-msvc"));
    let options = match is_cl == Some(true) {
        true => [words_of(["/c", "/O2", "/w", "/TC", "/Zl"]), vec![joined("/Fo", &output_path), "--".into()]]
            .concat(),
        false => {
            let position_independence = (!is_msvc && !cfg!(windows)).then_some("-fPIC");
            let options =
                ["-c", "-O2", "-w", "-U_FORTIFY_SOURCE", "-x", "c"].into_iter().chain(position_independence);
            options.map(OsString::from).chain(["-o".into(), output_path.clone().into()]).collect()
        }
    };
    let output = output_of(call.command(&compiler).args(options).arg(&source_path))?;
    if !output.status.success() {
        let error = failure(
            &format!("`{}` cannot compile it:", compiler.join(" ".as_ref()).display()),
            &output.stderr,
        );
        return write_file(&failure_path, error.to_string().as_bytes()).map(|()| None);
    }
    // On Windows, the rename fails if another link has already opened its own result.
    match std::fs::rename(&output_path, &object_path) {
        Err(error) if !object_path.exists() => Err(Error::io("write", &object_path, &error)),
        _ => Ok(Some(object_path)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_target_options_reach_the_hook() {
        let arguments = "-O2 -target arm-linux -mllvm -misched -mthumb --sysroot=/sdk -flto a.o -arch arm64 -Werror -o app";
        let expected = "-target arm-linux -mthumb --sysroot=/sdk -arch arm64";
        let actual = select_target_options(&Vec::from_iter(arguments.split(' ').map(String::from)));
        assert_eq!(actual.join(" ".as_ref()), expected);
    }
}
