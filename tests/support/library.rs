//! Builds `fixtures/targets/src/library.cpp` for any platform, without an SDK.

use super::{Outcome, Scratch, fixture};

/// Longer names come before those that they contain.
const FUNCTIONS: [&str; 8] =
    ["exported_c", "exported", "inlined_local", "inlined_member", "instance", "local", "other_twin", "twin"];

/// A folder with the source, and `asked.proftext` with a record for each of its functions.
#[derive(Debug)]
pub struct Library {
    scratch: Scratch,
    command: Vec<String>,
    triple: &'static str,
}

impl std::ops::Deref for Library {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl Library {
    /// For clang 22.
    pub fn new(triple: &'static str) -> Self {
        Self::with_compiler("clang-22", triple)
    }

    /// Early inlining is off, so that functions which end up inlined have records too.
    pub fn with_compiler(compiler: &str, triple: &'static str) -> Self {
        let scratch = Scratch::new();
        scratch.copy(fixture("targets/src/library.cpp"), "src/library.cpp");
        let target = format!("--target={triple}");
        let mut command =
            vec![compiler, &target, "-O2", "-fno-exceptions", "-fvisibility=hidden", "src/library.cpp"];
        command.extend(["-ffunction-sections", "-mllvm", "-disable-preinline"]);
        command.extend(triple.contains("linux").then_some("-fPIC"));
        scratch.write_asked_profile(&command);
        std::fs::remove_file(scratch.path("asked.tmp")).unwrap();
        Self { scratch, command: command.into_iter().map(str::to_owned).collect(), triple }
    }

    /// Writes `library.o`.
    #[track_caller]
    pub fn compile(&self, options: &[&str]) {
        let own = self.command[1..].iter().map(String::as_str).chain(["-c", "-o", "library.o"]);
        self.tool(&self.command[0], own.chain(options.iter().copied()));
    }

    /// Writes the shared library `library.image`. `options` are for the platform's lld.
    #[track_caller]
    pub fn link(&self, options: &[&str]) {
        let parts: Vec<&str> = self.triple.split('-').collect();
        let command = match parts[..] {
            [_, "linux", _] => vec!["ld.lld-22", "-shared", "-o", "library.image"],
            [arch, "apple", system] => {
                let system = system.trim_end_matches(char::is_numeric);
                let linker = ["ld64.lld-22", "-dylib", "-undefined", "dynamic_lookup", "-o", "library.image"];
                [&linker[..], &["-arch", arch, "-platform_version", system, "13", "13"]].concat()
            }
            [.., abi] => {
                let mingw = ["-lldmingw", "/opt:noref"];
                let linker =
                    ["lld-link-22", "/dll", "/noentry", "/nodefaultlib", "/safeseh:no", "/out:library.image"];
                linker.into_iter().chain(mingw.into_iter().filter(|_| abi == "gnu")).collect()
            }
            [] => unreachable!("splitting gives at least one part"),
        };
        self.tool(command[0], command[1..].iter().chain(&["library.o"]).chain(options));
    }

    /// The same without a symbol table.
    #[track_caller]
    pub fn link_stripped(&self) {
        self.link(&[]);
        self.tool("llvm-strip-22", ["library.image"]);
    }

    /// The same for an instrumented object. For MSVC the records end up in `.data`, as with the real runtime.
    #[track_caller]
    pub fn link_instrumented(&self) {
        if !self.triple.contains("windows") {
            return self.link_stripped();
        }
        let runtime = fixture("calc/src/runtime.c");
        self.tool("clang-22", [&format!("--target={}", self.triple), "-c", &runtime, "-o", "runtime.o"]);
        self.link(&["runtime.o"]);
    }

    /// Runs `check` on these targets.
    #[track_caller]
    pub fn check(&self, targets: &[&str]) -> Outcome {
        self.profport(["check", "asked.proftext"].iter().chain(targets))
    }

    /// The sorted functions that plain `targets` with this evidence do not show. None may be called lost.
    #[track_caller]
    pub fn unfound(&self, targets: &[&str], evidence: &str) -> Vec<&'static str> {
        let report = self.check_asked(targets);
        assert!(
            report["targets"][0]["evidence"] == evidence && report["lost_percent"] == 0.0,
            "{}: {report:#}",
            self.triple
        );
        let names = super::names_with(&report, "unknown").into_iter();
        let mut functions: Vec<_> =
            names.map(|name| *FUNCTIONS.iter().find(|function| name.contains(**function)).unwrap()).collect();
        functions.sort_unstable();
        functions
    }
}
