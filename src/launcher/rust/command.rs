//! A rustc command line: what it compiles, how, and where to.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::base::error::Result;
use crate::launcher::call::Call;
use crate::launcher::caveat::Caveat;
use crate::launcher::process::{add_arguments, is_too_long, joined};
use crate::launcher::scratch::Scratch;

/// Options whose value may be the next word.
#[rustfmt::skip]
const WITH_VALUE: &[&str] = &[
    "-C", "--codegen", "-Z", "-o", "--out-dir", "--emit", "--cfg", "--check-cfg", "--edition", "--crate-name", "--crate-type",
    "--extern", "--target", "--sysroot", "--print", "-L", "-l", "-A", "-W", "-D", "-F", "--allow", "--warn", "--deny",
    "--forbid", "--force-warn", "--cap-lints", "--error-format", "--json", "--color", "--diagnostic-width", "--explain",
    "--remap-path-prefix", "--remap-path-scope",
];
/// rustc prints these in place of compiling. With any other, it may go on.
const QUERIES: &[&str] =
    &["file-names", "crate-", "sysroot", "target-", "host-", "cfg", "check-cfg", "split-", "deployment-"];

#[derive(Clone, Debug)]
pub struct RustcCommand {
    pub call: Call,
    /// With each known option joined to its value: `-Copt-level=3`, `--emit=link`.
    pub arguments: Vec<String>,
}

impl RustcCommand {
    pub fn new(call: Call) -> Self {
        let (mut words, mut arguments) = (call.seen.iter().cloned(), Vec::new());
        while let Some(word) = words.next() {
            let value = if WITH_VALUE.contains(&&*word) { words.next() } else { None };
            let joined = match value {
                Some(value) if word.starts_with("--") => format!("{word}={value}"),
                value => word + &value.unwrap_or_default(),
            };
            let joined =
                joined.strip_prefix("--codegen=").map_or_else(|| joined.clone(), |it| format!("-C{it}"));
            // rustc takes `_` for `-` in these names.
            let name = if joined.starts_with("-C") || joined.starts_with("-Z") {
                joined.find('=').unwrap_or(joined.len())
            } else {
                0
            };
            arguments.push(joined[..name].replace('_', "-") + &joined[name..]);
        }
        Self { call, arguments }
    }

    /// The values of an option, given as `--emit=` or `-Cmetadata=`.
    pub fn values<'a>(&'a self, option: &'a str) -> impl Iterator<Item = &'a str> {
        self.arguments.iter().filter_map(move |argument| argument.strip_prefix(option))
    }

    pub(super) fn source(&self) -> Option<&str> {
        self.arguments
            .iter()
            .map(String::as_str)
            .find(|argument| *argument == "-" || !argument.starts_with('-'))
    }

    pub(super) fn has(&self, option: &str) -> bool {
        self.values(option).next().is_some()
    }

    pub fn crate_name(&self) -> String {
        let stem = || {
            Path::new(self.source().map(|it| if it == "-" { "rust_out" } else { it })?).file_stem()?.to_str()
        };
        self.values("--crate-name=").last().or_else(stem).unwrap_or_default().to_owned()
    }

    pub(super) fn is_query(&self) -> bool {
        self.values("--print=").any(|what| QUERIES.iter().any(|query| what.starts_with(query)))
    }

    pub(super) fn list_crate_types(&self) -> Vec<&str> {
        self.values("--crate-type=").flat_map(|list| list.split(',')).collect()
    }

    /// Returns true if it makes a program, or a library that holds its dependencies.
    pub(super) fn is_link(&self) -> bool {
        let types = self.list_crate_types();
        self.generates_code() && (types.is_empty() || types.iter().any(|it| !matches!(*it, "lib" | "rlib")))
    }

    pub fn generates_code(&self) -> bool {
        let mut emitted = self.values("--emit=").flat_map(|list| list.split(',')).peekable();
        let is_code =
            |kind: &str| !["dep-info", "metadata", "mir"].iter().any(|other| kind.starts_with(other));
        self.source().is_some() && !self.is_query() && (emitted.peek().is_none() || emitted.any(is_code))
    }

    pub fn is_optimised(&self) -> bool {
        let mut levels = self.arguments.iter().filter_map(|argument| {
            if argument == "-O" { Some("3") } else { argument.strip_prefix("-Copt-level=") }
        });
        levels.next_back().is_some_and(|level| level != "0")
    }

    pub fn list_caveats(&self) -> Vec<(Caveat, String)> {
        let caveats = [
            (!self.is_optimised(), Caveat::Unoptimised),
            (self.has("-Cinstrument-coverage"), Caveat::FrontEndInstrumented),
            (self.has("-Cprofile-sample-use") || self.has("-Zprofile-sample-use"), Caveat::SampleProfiled),
        ];
        caveats.into_iter().filter(|it| it.0).map(|(_, caveat)| (caveat, self.crate_name())).collect()
    }

    /// Tells this compilation of the crate from any other. It ends in the crate's name.
    pub fn key(&self) -> String {
        let place =
            ["--out-dir=", "-o", "-Cextra-filename=", "--test"].map(|it| Vec::from_iter(self.values(it)));
        // A library keeps its files, and so its key, when its crate types change.
        let is_library = self.values("--crate-type=").any(|kind| kind != "bin");
        format!("{}{place:?}{is_library}/{}", self.call.directory.display(), self.crate_name())
    }

    /// Where its outputs go, less their extensions and any `lib`.
    pub(super) fn output_stem(&self) -> PathBuf {
        let stem = self.crate_name() + self.values("-Cextra-filename=").last().unwrap_or_default();
        match self.values("-o").last().map(Path::new) {
            Some(output) => output.with_file_name(output.file_stem().unwrap_or_default()),
            None => Path::new(self.values("--out-dir=").last().unwrap_or_default()).join(stem),
        }
    }

    /// The same without the options that start like one of these.
    pub(super) fn without(&self, starts: &[&str]) -> Self {
        let kept =
            self.arguments.iter().filter(|argument| !starts.iter().any(|start| argument.starts_with(start)));
        self.with_arguments(kept.cloned().collect())
    }

    /// The user's command behind no cache, with `extra` options last, where they win.
    pub(super) fn process(&self, extra: &[OsString], scratch: &Scratch) -> Result<Command> {
        // Reused codegen units would meet no pass, and without the option the crate is split differently.
        let fresh = self.has("-Cincremental=").then(|| joined("-Cincremental=", scratch.spelled("state")));
        let mut arguments = [&self.call.arguments, extra, fresh.as_slice()].concat();
        if is_too_long(&arguments) {
            // rustc reads no response file within another.
            arguments.splice(..self.call.arguments.len(), self.arguments.iter().map(OsString::from));
        }
        let mut process = self.call.process();
        add_arguments(&mut process, &arguments, &scratch.path, |word| [word, b"\n"].concat())?;
        Ok(process)
    }

    /// Another command of the same compiler.
    fn with_arguments(&self, arguments: Vec<String>) -> Self {
        Self {
            call: Call { arguments: arguments.iter().map(OsString::from).collect(), ..self.call.clone() },
            arguments,
        }
    }

    /// The same compilation, writing nothing outside `folder`.
    pub(super) fn with_outputs_in(&self, folder: &Path) -> Self {
        let is_output = |argument: &&String| argument.starts_with("-o") || argument.starts_with("--out-dir=");
        let redirect = |argument: &String| match argument.strip_prefix("--emit=") {
            Some(list) => format!(
                "--emit={}",
                list.split(',').filter_map(|kind| kind.split('=').next()).collect::<Vec<_>>().join(",")
            ),
            None => argument.clone(),
        };
        let mut arguments: Vec<String> =
            self.arguments.iter().filter(|argument| !is_output(argument)).map(redirect).collect();
        // With `-o`, rustc makes a single codegen unit for some kinds of output.
        arguments.push(match self.values("-o").next() {
            Some(_) => format!("-o{}", folder.join("output").display()),
            None => format!("--out-dir={}", folder.display()),
        });
        self.with_arguments(arguments)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> RustcCommand {
        let words = Vec::from_iter(line.split(' ').map(OsString::from));
        RustcCommand::new(Call::parse(&words, Path::new("")).unwrap().unwrap())
    }

    #[test]
    fn queries_and_checks_generate_no_code() {
        for line in ["rustc -vV", "rustc - --print cfg", "rustc a.rs --emit=dep-info,metadata"] {
            assert!(!parse(line).generates_code(), "{line}");
        }
        for line in
            ["rustc a.rs", "rustc -L b main --emit dep-info,link", "rustc a.rs --print native-static-libs"]
        {
            assert!(parse(line).generates_code(), "{line}");
        }
    }

    #[test]
    fn every_output_is_redirected() {
        let moved = parse("rustc a.rs --out-dir d --emit link,dep-info=a.d --codegen lto -Copt_level=2")
            .with_outputs_in(Path::new("t"));
        assert_eq!(
            moved.arguments,
            ["a.rs", "--emit=link,dep-info", "-Clto", "-Copt-level=2", "--out-dir=t"]
        );
    }
}
