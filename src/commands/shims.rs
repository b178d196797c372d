//! `shims`: a stand-in for each compiler, for tools that take one word and cannot be wrapped.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, ErrorKind, Result};
use crate::build::find_program;
use crate::launcher::process::{absolute, program_name};
use crate::launcher::{Place, Quoting, Settings, Shims, Task, Use, acquaint, folder, is_relay};

const USUAL_COMPILERS: [&str; 4] = ["clang", "clang++", "clang-cl", "rustc"];

/// Writes the shims, and gives their paths. Each of `compilers` is a program, or a command such as `ccache clang`.
pub fn run(using: &Use, output: &Path, compilers: &[OsString]) -> Result<Vec<PathBuf>> {
    using.open()?;
    let usual = USUAL_COMPILERS.into_iter().map(OsString::from).filter(|name| find_program(name).is_some());
    let compilers = if compilers.is_empty() { usual.collect() } else { compilers.to_vec() };
    if compilers.is_empty() {
        return Err(Error::new(ErrorKind::Compiler, "there is no clang, clang-cl or rustc on the PATH")
            .with_advice(
                "Name the compilers, as in `profport shims app.profpack -o shims clang-22 clang++-22`.",
            ));
    }
    let commands = compilers.iter().map(command_for).collect::<Result<Vec<_>>>()?;
    folder::create(output)?;
    let real = |path: &Path| {
        let folder = Path::new(".").join(path).with_file_name(".").canonicalize().ok();
        folder.zip(path.file_name()).map_or_else(|| absolute(path), |(folder, name)| Ok(folder.join(name)))
    };
    let home = output.canonicalize().map_err(|error| Error::io("find", output, &error))?;
    // What was named from here moves with the checkout.
    let using = using.respelled(|path| match path.is_absolute() {
        true => Ok(path.into()),
        false => {
            real(path).map(|path| Path::new(".").join(pathdiff::diff_paths(&path, &home).unwrap_or(path)))
        }
    })?;
    let mut shims = Shims::new(output, Settings { task: Task::Use(using), place: Place::Alone })?;
    let add = |command: &Vec<OsString>| shims.add(&program_name(&command[command.len() - 1]), command);
    let paths = commands.iter().map(add).collect::<Result<_>>()?;
    // A sandbox may let no compile keep an answer.
    commands.iter().try_for_each(|command| acquaint(command, output))?;
    shims.save().map(|()| paths)
}

/// With the programs' full paths, so that it needs no `PATH`.
fn command_for(compiler: &OsString) -> Result<Vec<OsString>> {
    let absent =
        || Error::new(ErrorKind::Compiler, "is not a program on the PATH").in_file(compiler.as_ref());
    let whole = find_program(compiler).map(|_| vec![compiler.clone()]);
    let mut words = whole.unwrap_or_else(|| Quoting::HOST.split(compiler.as_encoded_bytes()));
    words[..].first().and_then(|first| find_program(first)).ok_or_else(absent)?;
    for at in 0..words.len() {
        if at == 0 || is_relay(&words[at - 1]) {
            words[at] = find_program(&words[at]).map_or_else(|| words[at].clone(), Into::into);
        }
    }
    Ok(words)
}
