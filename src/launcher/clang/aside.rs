//! Runs a job aside, as far as the point where counters are placed, to have its IR printed. It makes no output.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::job::Job;
use super::loops::without_loop_locations;
use super::options::{
    ACTION, DEFINE_MACRO, LOCATES, OBSCURES, OTHER_PGO, TRACK_LOCATIONS, TRAINING_ONLY, WRITES, each_after,
};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::Input;
use crate::ir::capture::{Side, Unit};
use crate::launcher::dumps::{self, AFTER_INSTRUMENTING};
use crate::launcher::memory::identity;
use crate::launcher::process::{
    add_arguments, failure, output_file, program_name, run_until, words_of, write_file,
};
use crate::launcher::words::Quoting;

impl Job {
    /// What the user's own command needs in order to have source locations.
    pub(super) fn tracking_locations(&self) -> Vec<OsString> {
        each_after("-Xclang", Vec::from_iter((!self.is(LOCATES)).then(|| TRACK_LOCATIONS.into())))
    }

    /// The unit as this job's side has it. A plain build counts as one that is given a profile.
    pub(super) fn dump(&self, scratch: &Path) -> Result<Unit> {
        self.read_dump(scratch, self.print_instrumented(Vec::new(), scratch)?.bytes())
    }

    /// Prints the module with its counters into `scratch`, with these further `options`, and returns the messages.
    pub(super) fn print_instrumented(&self, mut options: Vec<OsString>, scratch: &Path) -> Result<Input> {
        let mut job = self.without(OTHER_PGO | OBSCURES, &[]);
        options.extend(words_of(["-fprofile-instrument=llvm", "-sys-header-deps", TRACK_LOCATIONS]));
        options.extend(listing_headers(scratch));
        if self.side() != Side::Trained {
            job = job.without(TRAINING_ONLY, &[]);
            options.push("-U__LLVM_INSTR_PROFILE_GENERATE".into());
            // A precompiled header brings the macros of its own compilation.
            options.extend(
                (self.abilities.defines_macro && !self.has(&["-include-pch *"])).then(|| DEFINE_MACRO.into()),
            );
            if self.has(&["-mllvm -enable-vtable-profile-use*"]) {
                options.extend(words_of(["-mllvm", "-enable-vtable-value-profiling"]));
            }
        }
        let run = |job: &Job| {
            let mended = self
                .is_changed_by_locations()
                .then(|| job.with_plain_loops(&options, scratch))
                .transpose()?;
            mended.as_ref().unwrap_or(job).until_printed(
                &options,
                [AFTER_INSTRUMENTING, "-print-before=instrprof"],
                scratch,
            )
        };
        run(&job).or_else(|error| run(&job.without_precompiled_header().ok_or(error)?))
    }

    pub(super) fn read_dump(&self, scratch: &Path, messages: &[u8]) -> Result<Unit> {
        Ok(self.origin().stamp(dumps::each(scratch, messages, Unit::parse)?.swap_remove(0)))
    }

    /// Runs the front end alone, and gives the rest of the job, whose loops are as they would be without locations.
    fn with_plain_loops(&self, options: &[OsString], scratch: &Path) -> Result<Self> {
        let module = scratch.join("module");
        // The order of uses steers later passes.
        let form = words_of(["-emit-llvm", "-emit-llvm-uselists", "-disable-llvm-passes", "-o"]);
        // The use list of a computed goto's label can be read back only by its name.
        self.without(0, &["-discard-value-names"])
            .run_aside(&[options, &form, &[module.clone().into()]].concat(), scratch)?;
        let text = without_loop_locations(&String::from_utf8_lossy(Input::open(&module)?.bytes()));
        write_file(&module, text.as_bytes())?;
        Ok(Self { language: "ir".into(), source: module, ..self.clone() })
    }

    /// A precompiled header may be stale or not built yet. The header itself does as well, where it is included too.
    fn without_precompiled_header(&self) -> Option<Self> {
        let stem = self.values(&["-include-pch *"]).next()?.file_stem()?;
        let is_included = self.values(&["-include *"]).any(|header| header.file_name() == Some(stem));
        (is_included || self.has(&["-pch-through-header=*"]))
            .then(|| self.without(0, &["-include-pch *", "-pch-through-*"]))
    }

    /// Prints the module at the first of `points`, and gives the messages. When a dump begins at the second, the first
    /// is whole, and the optimiser need not run.
    pub(super) fn until_printed(
        &self,
        options: &[OsString],
        points: [&str; 2],
        scratch: &Path,
    ) -> Result<Input> {
        let printing =
            dumps::printing(&points, self.abilities.prints_to_folder.then(|| scratch.join(dumps::FOLDER)));
        self.run_aside(
            &[options, &each_after("-mllvm", printing), &words_of(["-emit-llvm-only"])].concat(),
            scratch,
        )
    }

    /// Runs the compiler proper: on its own, or else behind the call's prefixes and wrapper, which it may need.
    fn run_aside(&self, extra: &[OsString], scratch: &Path) -> Result<Input> {
        if self.call.input.is_none() && self.full(&self.source).metadata().is_ok_and(|it| !it.is_file()) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "is a stream, and this call must read its source twice",
            ));
        }
        let own = self.without(WRITES | ACTION, &[]).options.into_iter().flat_map(|option| option.words);
        let input = ["-w".into(), "-x".into(), self.language.clone(), self.source.clone().into()];
        let (arguments, path) =
            (Vec::from_iter(own.chain(extra.iter().cloned()).chain(input)), scratch.join("messages"));
        let attempt = |program: &[OsString]| {
            let mut process = self.call.command(program);
            process.arg("-cc1").stdout(Stdio::null()).stderr(output_file(&path)?);
            // The program's name decides this, even after `-cc1`.
            let is_cl = program.last().is_some_and(|it| program_name(it).contains("clang-cl"));
            let quoting = if is_cl { Quoting::Windows } else { Quoting::Posix };
            add_arguments(&mut process, &arguments, scratch, |word| quoting.quoted(word))?;
            let (mut messages, mut latest) =
                (File::open(&path).map_err(|it| Error::io("read", &path, &it))?, Vec::new());
            let status = run_until(&mut process, || {
                latest.drain(..latest.len().saturating_sub(64));
                messages.read_to_end(&mut latest).is_ok() && dumps::has_later_dump(scratch, &latest)
            })?;
            let messages = Input::open(&path)?;
            match status.success() || dumps::has_later_dump(scratch, messages.bytes()) {
                true => Ok(messages),
                false if self.has(&["-include-pch *"]) => Err(failure(
                    "does not compile; its precompiled header may have to be built first:",
                    messages.bytes(),
                )),
                false => Err(failure("does not compile:", messages.bytes())),
            }
        };
        attempt(std::slice::from_ref(&self.program))
            .or_else(|error| attempt(&self.call.compiler()).map_err(|_| error))
    }

    /// The project's files that a dump in `scratch` was compiled from, the source first, and the system's.
    pub(super) fn inputs(&self, scratch: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let list = std::fs::read(scratch.join("headers")).unwrap_or_default();
        let list = String::from_utf8_lossy(&list).replace("\\\\", "\\");
        let listed =
            list.lines().map(|line| Path::new(line.trim_start_matches("Note: including file:").trim()));
        let named = [
            "-include *",
            "-include-pch *",
            "-fmodule-file=*",
            "-fprofile-list=*",
            "-fsanitize-ignorelist=*",
        ];
        let mut files: Vec<PathBuf> = listed.chain(self.values(&named)).map(|path| self.full(path)).collect();
        files.retain(|path| path.is_file());
        files.sort();
        files.dedup();
        let system = ["-isystem *", "-internal-isystem *", "-internal-externc-isystem *"];
        let system: Vec<PathBuf> = self.values(&system).map(|folder| self.full(folder)).collect();
        let (system, own): (_, Vec<_>) =
            files.into_iter().partition(|file| system.iter().any(|it| file.starts_with(it)));
        ([vec![self.full(&self.source)], own].concat(), system)
    }

    /// Everything besides the contents of its inputs that decides what the unit holds. `None` where code comes out of
    /// precompiled headers or modules, whose own inputs are not listed: such a unit is dumped every time.
    pub(super) fn recipe(&self) -> Option<String> {
        let precompiled = ["-include-pch *", "-fmodules", "-fmodule-file=*", "-fprebuilt-module-path=*"];
        let options =
            Vec::from_iter(self.without(WRITES | ACTION, &[]).options.into_iter().map(|it| it.words));
        let compiler = identity(&self.call.compiler(), self.compiler_says());
        let recipe = (compiler, &self.call.directory, options, &self.language, &self.source);
        (!self.has(&precompiled) && self.language != "pcm").then(|| format!("{recipe:?}"))
    }
}

/// Unlike a dependency file, this list is written before the compiler is stopped.
pub fn listing_headers(scratch: &Path) -> Vec<OsString> {
    vec!["-header-include-file".into(), scratch.join("headers").into()]
}
