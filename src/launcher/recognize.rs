//! Finds the compiler in a command line. It runs nothing, since the command may be a whole build.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::call::Call;
use super::names::{Family, get_compiler_family, is_relay, is_source};
use super::process::program_name;
use super::words::{Quoting, expand, lines};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, has_extension};

/// Programs that find the compiler or set up its environment. Any other counts only if a source follows.
const PREFIXES: &[&str] = &["env", "xcrun", "zig", "nice", "time", "profport"];

impl Call {
    /// Returns `None` unless `command` is recognisably one call of a compiler.
    pub fn parse(command: &[OsString], directory: &Path) -> Result<Option<Self>> {
        let command = strip_launcher(command);
        let named =
            command.iter().enumerate().find_map(|(index, it)| Some((index, get_compiler_family(it)?)));
        let arguments = expand_arguments(command, 0, named.map(|it| it.1), directory)?;
        if named.is_some() {
            reject_streams(&arguments, directory)?;
        }
        let found = find_compiler(command, &arguments, named, directory);
        found.map(|(index, family)| Self::split(command, index, family, directory)).transpose()
    }

    /// Splits `command` after the program at `index`.
    pub fn split(command: &[OsString], index: usize, family: Family, directory: &Path) -> Result<Self> {
        // Systems differ in whether a relative program is found from the old working directory or the new one.
        let resolve = |argument: &OsString| match directory.join(argument) {
            path if Path::new(argument).components().count() > 1 && path.is_file() => path.into(),
            _ => argument.clone(),
        };
        Ok(Self {
            directory: directory.into(),
            family,
            lead: command[..=index].iter().map(resolve).collect(),
            arguments: command[index + 1..].to_vec(),
            seen: expand_arguments(command, index, Some(family), directory)?,
            input: None,
            memory: None,
        })
    }
}

/// Removes `profport ... --` from the start of `command`.
fn strip_launcher(command: &[OsString]) -> &[OsString] {
    let is_this_program = || {
        let paths = which::which(&command[0]).ok().zip(std::env::current_exe().ok());
        paths.is_some_and(|(named, own)| same_file::is_same_file(named, own).unwrap_or(false))
    };
    let is_launcher = program_name(&command[0]) == "profport"
        || (command.get(1).is_some_and(|it| it == "use") && is_this_program());
    match command[..command.len() - 1].iter().position(|argument| argument == "--") {
        Some(end) if is_launcher => strip_launcher(&command[end + 1..]),
        _ => command,
    }
}

/// Returns the arguments after `index`, with response files expanded by the rules of `family`.
fn expand_arguments(
    command: &[OsString],
    index: usize,
    family: Option<Family>,
    directory: &Path,
) -> Result<Vec<String>> {
    let is_msvc_style = |it: &OsString| {
        ["cl", "link"].iter().any(|end| {
            program_name(it).trim_end_matches(|c: char| c.is_ascii_digit() || c == '-').ends_with(end)
        })
    };
    let quoting =
        if command[..=index].iter().any(is_msvc_style) || command.iter().any(|it| it == "--driver-mode=cl") {
            Quoting::Windows
        } else {
            Quoting::HOST
        };
    let split = |text: &[u8]| match family {
        Some(Family::Rustc) => lines(text),
        None if text.starts_with(b"--crate-name") => lines(text),
        _ => quoting.split(text),
    };
    Ok(expand(&command[index + 1..], directory, &split)?
        .iter()
        .map(|it| it.to_string_lossy().into())
        .collect())
}

fn reject_streams(arguments: &[String], directory: &Path) -> Result<()> {
    let is_stream =
        |path: &&str| directory.join(path).metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
    arguments.iter().filter_map(|argument| argument.strip_prefix('@')).find(is_stream).map_or(
        Ok(()),
        |path| {
            let error = Error::new(
                ErrorKind::Unsupported,
                "is a stream, and profport must read a response file twice",
            );
            Err(error.in_file(path.as_ref()).with_advice("Write the options to a regular file."))
        },
    )
}

/// Returns the index of the compiler's last word. `named` is the first word that is named like a compiler.
fn find_compiler(
    command: &[OsString],
    arguments: &[String],
    named: Option<(usize, Family)>,
    directory: &Path,
) -> Option<(usize, Family)> {
    let has = |options: &[&str]| arguments.iter().any(|argument| options.contains(&&**argument));
    let has_file =
        |is_kind: fn(&str) -> bool| arguments.iter().any(|it| is_kind(it) && directory.join(it).is_file());
    let (index, family) = match named {
        _ if program_name(&command[0]) == "cargo" => return None,
        // A script such as `build-clang.sh` only has a compiler's name.
        Some((index, _))
            if !arguments.iter().any(|it| is_compiler_argument(it))
                && find_program(&command[index], directory).is_some_and(|it| is_script(&it)) =>
        {
            return None;
        }
        Some((index, family))
            if (0..index).all(|index| is_prefix(command, index, directory))
                || has_file(|name| is_source(name) || name.ends_with(".rs")) =>
        {
            (index, family)
        }
        None | Some((_, Family::Rustc)) if has(&["--crate-name", "-vV"]) => {
            (command[1..].iter().position(|it| is_option(it)).unwrap_or(0), Family::Rustc)
        }
        _ if (has(&["-c", "/c"]) && has_file(is_source)) || (has(&["-o"]) && has_file(is_object)) => {
            let index =
                command.iter().position(|it| !is_relay(it)).filter(|&index| !is_option(&command[index]));
            (index.unwrap_or(0), Family::AnyC)
        }
        _ => return None,
    };
    if family != Family::Rustc {
        return Some((index, family));
    }
    // Cargo's wrapper may be named like rustc, and then has rustc itself before any option.
    let programs = (index..command.len()).take_while(|&index| !is_option(&command[index]));
    let index = programs
        .filter(|&index| get_compiler_family(&command[index]) == Some(family))
        .last()
        .unwrap_or(index);
    let has_toolchain = command.get(index + 1).is_some_and(|it| it.as_encoded_bytes().starts_with(b"+"));
    Some((index + usize::from(has_toolchain), family))
}

/// Returns true if the word at `index` is one that may precede a compiler.
fn is_prefix(command: &[OsString], index: usize, directory: &Path) -> bool {
    let argument = &command[index];
    let is_cmake_env = program_name(&command[0]) == "cmake" && command[1] == "-E" && index < 3;
    let is_value =
        || index > 0 && is_option(&command[index - 1]) && find_program(argument, directory).is_none();
    is_cmake_env
        || is_relay(argument)
        || PREFIXES.contains(&&*program_name(argument))
        || is_option(argument)
        || argument.as_encoded_bytes().contains(&b'=')
        || is_value()
}

fn find_program(name: &OsStr, directory: &Path) -> Option<PathBuf> {
    which::which_in(name, std::env::var_os("PATH"), directory).ok()
}

fn is_option(argument: &OsStr) -> bool {
    matches!(argument.as_encoded_bytes(), [b'-' | b'@' | b'+', ..])
}

fn is_compiler_argument(argument: &str) -> bool {
    is_source(argument)
        || is_object(argument)
        || has_extension(argument, &["rs", "s", "h"])
        || ["-", "-c", "/c", "-E", "-v", "-V", "-vV", "--version", "--help", "-shared"].contains(&argument)
        || ["-print-", "--print", "-dump", "-Wl,"].iter().any(|start| argument.starts_with(start))
}

fn is_script(program: &Path) -> bool {
    has_extension(program, &["bat", "cmd"])
        || Input::open(program).is_ok_and(|file| file.bytes().starts_with(b"#!"))
}

fn is_object(name: &str) -> bool {
    has_extension(name, &["o", "obj", "lo", "a", "lib"])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compiler_of(line: &str) -> Option<String> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [("a.c", ""), ("a.o", ""), ("a.rs", ""), ("a.rsp", "-c a.c")] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let call = Call::parse(&Quoting::Posix.split(line.as_bytes()), folder.path()).unwrap()?;
        call.compiler().join(" ".as_ref()).into_string().ok()
    }

    #[test]
    fn relays_go_and_every_other_prefix_stays() {
        for (line, compiler) in [
            ("/usr/bin/ccache distcc clang++-22 a.cc", "clang++-22"),
            ("profport capture -o cap -- sccache cc a.c", "cc"),
            ("env A=1 ccache base_dir=/b clang -v", "env A=1 clang"),
            ("cmake -E env A=1 clang -v", "cmake -E env A=1 clang"),
            ("xcrun --sdk macosx clang -v", "xcrun --sdk macosx clang"),
            ("taskset 1 clang -c a.c", "taskset 1 clang"),
            ("ccache my-compiler @a.rsp", "my-compiler"),
            ("my-compiler a.o -o a", "my-compiler"),
            ("nice -n5 rustc +nightly a.rs", "nice -n5 rustc +nightly"),
            ("sccache wrap compiler --crate-name a a.rs", "wrap compiler"),
            ("wrap rustc-1.95 -vV", "wrap rustc-1.95"),
            ("rustc-wrapper.sh env rustc --crate-name rustc a.rs", "rustc-wrapper.sh env rustc"),
        ] {
            assert_eq!(compiler_of(line).as_deref(), Some(compiler), "{line}");
        }
        for line in [
            "clang-cl.exe",
            "x86_64-w64-mingw32-g++-posix",
            "armclang",
            "cc_wrapper.sh",
            "zig cc",
            "emcc.bat",
        ] {
            assert_eq!(compiler_of(line).as_deref(), Some(line));
        }
    }

    #[test]
    fn builds_and_other_tools_are_not_taken_for_compilers() {
        for line in [
            "yacc",
            "rcc",
            "clang-tblgen",
            "clang-scan-deps-22",
            "gcc-ar",
            "strip clang",
            ": && clang b.o",
            "nice ninja clang",
            "cmake --build . --target clang",
            "make CC=clang",
            "nice -n19 sh build-clang",
            "sh -c 'clang -c a.c'",
            "sh -c 'make cc'",
            "cargo rustc -- a.rs",
            "maturin build -o dist",
        ] {
            assert_eq!(compiler_of(line), None, "{line}");
        }
    }
}
