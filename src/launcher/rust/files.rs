//! The files with code that a rustc command reads and writes.

use std::path::PathBuf;

use bstr::ByteSlice;

use super::command::RustcCommand;
use crate::base::error::Result;
use crate::launcher::link::LinkFiles;
use crate::launcher::process::output_of;

/// The documented extension of each kind of `--emit` that holds code or that another crate reads, apart from `link`.
const EXTENSIONS: [(&str, &str); 5] =
    [("metadata", "rmeta"), ("obj", "o"), ("asm", "s"), ("llvm-ir", "ll"), ("llvm-bc", "bc")];

impl RustcCommand {
    /// Returns the outputs of a command that has succeeded. Only rustc knows the name of a linked file.
    pub(super) fn query_outputs(&self) -> Result<Vec<PathBuf>> {
        let mut kinds = Vec::from_iter(self.values("--emit=").flat_map(|list| list.split(',')));
        kinds.extend(kinds.is_empty().then_some("link"));
        // Linked files come first, since the first output identifies a step.
        kinds.sort_by_key(|kind| !kind.starts_with("link"));
        let is_single = kinds.iter().filter(|kind| !kind.contains('=')).count() == 1;
        let (stem, mut outputs) = (self.output_stem(), Vec::new());
        for kind in kinds.into_iter().filter(|_| self.generates_code()) {
            let (kind, path) = kind.split_once('=').map_or((kind, None), |(kind, path)| (kind, Some(path)));
            let extension =
                EXTENSIONS.iter().find(|(known, _)| *known == kind).map(|(_, extension)| extension);
            match (path.or(self.values("-o").last().filter(|_| is_single)), extension) {
                (_, None) if kind != "link" => {}
                (Some(path), _) => outputs.push(path.into()),
                (None, Some(extension)) => {
                    let prefix = if kind == "metadata" { "lib" } else { "" };
                    let name = stem.file_name().unwrap_or_default().display();
                    outputs.push(stem.with_file_name(format!("{prefix}{name}.{extension}")));
                }
                (None, None) => {
                    let answer =
                        output_of(self.call.process().args(&self.call.arguments).arg("--print=file-names"))?;
                    outputs.extend(
                        answer.stdout.lines().map(|name| stem.with_file_name(name.to_os_str_lossy())),
                    );
                }
            }
        }
        Ok(outputs.iter().map(|path| self.call.directory.join(path)).collect())
    }

    /// Returns the crates and the native libraries that the command names.
    pub(super) fn list_inputs(&self) -> Vec<PathBuf> {
        let mut arguments = Vec::new();
        for argument in &self.arguments {
            let (kind, value) =
                argument.rsplit_once('=').unwrap_or(("", argument.get(2..).unwrap_or_default()));
            match argument.get(..2) {
                _ if let Some(named) = argument.strip_prefix("--extern=") => {
                    arguments.push(
                        named.split_once('=').map_or_else(|| format!("-l:lib{named}.rlib"), |it| it.1.into()),
                    );
                }
                _ if let Some(list) = argument.strip_prefix("-Clink-args=") => {
                    arguments.extend(list.split(' ').map(Into::into))
                }
                _ if let Some(single) = argument.strip_prefix("-Clink-arg=") => arguments.push(single.into()),
                Some("-L") => arguments.push(format!("-L{value}")),
                Some("-l") => arguments.extend([
                    if kind.contains("static") { "-Bstatic" } else { "-Bdynamic" }.into(),
                    format!("-l{value}"),
                ]),
                _ => {}
            }
        }
        LinkFiles::parse(&arguments, &self.call.directory).inputs
    }
}
