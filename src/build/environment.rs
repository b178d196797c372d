//! Puts a shim wherever a build would find a compiler: on `PATH`, in `CC` and its kin, and as Cargo's wrapper.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::shell_word;
use crate::launcher::folder::files_in;
use crate::launcher::process::{absolute, command_of, joined, program_name};
use crate::launcher::rust::{IN_BUILD_SCRIPT, QUERIED_DIRECTORY_VARIABLE, query_rustc_wrapper};
use crate::launcher::{
    Call, FOLDER_VARIABLE, NO_OUTER_CACHE, Quoting, Shims, get_compiler_family, get_family, is_relay,
    list_user_path, search_path,
};
use crate::symbol::digest;

/// The user's command, in a setting where it finds `shims`.
pub fn command(words: &[OsString], shims: &mut Shims, serves_c: bool) -> Result<Command> {
    let mut variables = wrap_rustc(words, shims)?;
    let (mut words, mut homes) = (words.to_vec(), Vec::new());
    if serves_c {
        let on_path = stand_in_on_path(shims)?;
        variables.extend(
            std::env::var_os(NO_OUTER_CACHE.0)
                .is_none()
                .then(|| (NO_OUTER_CACHE.0.into(), NO_OUTER_CACHE.1.into())),
        );
        for (name, value) in std::env::vars_os().filter(|(name, _)| names_a_compiler(name)) {
            variables.extend(one_word(&value, shims, &mut homes)?.map(|value| (name, value)));
        }
        if let Some(call) = Call::parse(&words, &absolute(Path::new("."))?)? {
            words = [vec![shim_for(call.lead, shims, &mut homes)?], call.arguments].concat();
        }
        // As in `make CC=/opt/clang`, and `cmake -DCMAKE_C_COMPILER=/opt/clang`.
        for word in &mut words[1..] {
            if let Some((name, value)) = word.to_str().and_then(|word| word.split_once('='))
                && names_a_compiler(name.as_ref())
                && let Some(shim) = one_word(value.as_ref(), shims, &mut homes)?
            {
                *word = joined(&format!("{name}="), shim);
            }
        }
        // Build tools look for the archiver and the linker beside the compiler, and then on the path.
        let path = std::env::join_paths(
            [on_path, shims.folder.clone()].into_iter().chain(list_user_path()).chain(homes),
        );
        let path = path
            .map_err(|error| Error::new(ErrorKind::Unsupported, error.to_string()).in_file(&shims.folder))?;
        variables.extend([("PATH".into(), path), (FOLDER_VARIABLE.into(), shims.folder.clone().into())]);
    }
    let mut command = command_of(&words);
    command.envs(variables).env_remove(IN_BUILD_SCRIPT);
    Ok(command)
}

/// A program's full path, as the build would find it without shims.
pub fn find_program(program: &OsStr) -> Option<PathBuf> {
    which::which_in(program, std::env::join_paths(search_path()).ok(), ".")
        .ok()
        .and_then(|it| absolute(&it).ok())
}

/// Relays get shims too, so that a cache which the build puts before a compiler comes to stand behind profport.
fn stand_in_on_path(shims: &mut Shims) -> Result<PathBuf> {
    let names = search_path().into_iter().flat_map(|directory| list_program_names(&directory));
    let names = names.filter(|it| get_family(it.as_ref()).is_some() || is_relay(it.as_ref()));
    let programs =
        BTreeMap::from_iter(names.filter_map(|name| Some((name.clone(), find_program(name.as_ref())?))));
    let tag = tag_of(&programs);
    for (name, real) in &programs {
        shims.add(&format!("{tag}/{name}"), &[real])?;
    }
    Ok(shims.folder.join(tag))
}

fn list_program_names(directory: &Path) -> Vec<String> {
    let get_name = |path: PathBuf| {
        Some(if cfg!(windows) { program_name(path) } else { path.file_name()?.to_str()?.into() })
    };
    files_in(directory).unwrap_or_default().into_iter().filter_map(get_name).collect()
}

/// Also as the `cc` crate spells them, with a target before or after.
fn names_a_compiler(variable: &OsStr) -> bool {
    let name = variable.to_string_lossy();
    let cmake = name.strip_prefix("-DCMAKE_").and_then(|it| it.split(':').next()?.strip_suffix("_COMPILER"));
    let mut parts = cmake.unwrap_or(name.trim_prefix("TARGET_")).splitn(2, '_');
    let is_linker = name.split(':').next() == Some("-DCMAKE_LINKER");
    is_linker
        || (matches!(parts.next(), Some("CC" | "CXX" | "OBJC" | "OBJCXX")) || cmake == Some("C"))
            && parts.next().is_none_or(|target| target.starts_with(|it: char| it.is_ascii_lowercase()))
}

/// `value`, with a shim in place of the compiler and all before it. `None` if `PATH` leads to a shim as it is.
fn one_word(value: &OsStr, shims: &mut Shims, homes: &mut Vec<PathBuf>) -> Result<Option<OsString>> {
    let words = if find_program(value).is_some() {
        vec![value.to_owned()]
    } else {
        Quoting::HOST.split(value.as_encoded_bytes())
    };
    let Some(first) = words.first() else { return Ok(None) };
    let call = Call::parse(&words, &absolute(Path::new("."))?)?;
    let (lead, options) =
        call.map_or_else(|| (vec![first.clone()], words[1..].to_vec()), |it| (it.lead, it.arguments));
    let is_on_path = matches!(&words[..], [name] if Path::new(name).components().count() == 1 && get_family(name).is_some());
    if is_on_path || find_program(&lead[0]).is_none_or(|it| it.starts_with(&shims.folder)) {
        return Ok(None);
    }
    let mut word = shim_for(lead, shims, homes)?;
    options.iter().for_each(|option| word.push(format!(" {}", shell_word(&option.to_string_lossy()))));
    Ok(Some(word))
}

/// A build folder keeps a shim's path, which so must mean the same compiler for good.
fn tag_of(programs: impl std::hash::Hash) -> String {
    format!("{:08x}", digest(programs) as u32)
}

fn shim_for(mut lead: Vec<OsString>, shims: &mut Shims, homes: &mut Vec<PathBuf>) -> Result<OsString> {
    lead[0] = find_program(&lead[0]).map_or(lead[0].clone(), Into::into);
    let home = find_program(&lead[lead.len() - 1]).and_then(|compiler| Some(compiler.parent()?.to_owned()));
    let (name, tag) = (program_name(&lead[lead.len() - 1]), tag_of(&lead));
    // CMake looks beside the compiler for the linker and the dependency scanner.
    let is_tool =
        |name: &String| get_family(name.as_ref()).is_some() && get_compiler_family(name.as_ref()).is_none();
    for tool in home.iter().flat_map(|home| list_program_names(home)).filter(is_tool) {
        if let Some(real) = home.as_ref().and_then(|home| find_program(home.join(&tool).as_os_str())) {
            shims.add(&format!("{tag}/{tool}"), &[real])?;
        }
    }
    homes.extend(home);
    Ok(match shims.folder.to_string_lossy().contains(char::is_whitespace) {
        // Most builds split the variable at spaces.
        true => shims.add(&format!("{tag}-{name}"), &lead)?.file_name().unwrap_or_default().to_owned(),
        false => shims.add(&format!("{tag}/{name}"), &lead)?.into(),
    })
}

/// Returns the `cargo` to ask about `directory`, if that is in a package or a workspace.
pub fn find_cargo(directory: &Path) -> Option<PathBuf> {
    directory
        .ancestors()
        .find(|it| it.join("Cargo.toml").is_file())
        .and_then(|_| find_program("cargo".as_ref()))
}

/// Returns the variables that make a shim Cargo's wrapper. The project's own wrapper stays in the chain, and lends its
/// name: the `cc` crate looks there for a cache.
fn wrap_rustc(command: &[OsString], shims: &mut Shims) -> Result<Vec<(OsString, OsString)>> {
    let (directory, mut variables) = (absolute(Path::new("."))?, Vec::new());
    let is_cargo = program_name(&command[0]) == "cargo";
    let cargo = if is_cargo { find_program(&command[0]) } else { find_cargo(&directory) };
    let wrapper = match (std::env::var_os("RUSTC_WRAPPER"), cargo) {
        (Some(wrapper), _) => (!wrapper.is_empty()).then(|| wrapper.into()),
        (None, Some(cargo)) => {
            variables.extend(std::env::var_os("PWD").map(|it| (QUERIED_DIRECTORY_VARIABLE.into(), it)));
            query_rustc_wrapper(cargo.as_os_str(), if is_cargo { command } else { &[] }, &directory)
        }
        (None, None) => None,
    };
    // Within another build of profport's, the wrapper is that build's shim.
    let wrapper = match wrapper.map(|it| find_program(it.as_os_str()).unwrap_or(it)) {
        Some(path) => Shims::at(&path)?.map_or_else(|| vec![path.into()], |(command, _)| command),
        None => Vec::new(),
    };
    let name =
        wrapper.first().map(program_name).filter(|name| is_relay(name.as_ref())).unwrap_or("wrapper".into());
    variables.push(("RUSTC_WRAPPER".into(), shims.add(&format!("rustc-wrapper/{name}"), &wrapper)?.into()));
    Ok(variables)
}
