//! What clang says that a command would do, when asked with `-###`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::job::{Abilities, Job};
use crate::base::error::{Error, ErrorKind, Result};
use crate::launcher::call::Call;
use crate::launcher::caveat::Caveat;
use crate::launcher::link::LinkFiles;
use crate::launcher::names::{Family, get_compiler_family, is_probe_output};
use crate::launcher::policy::Invocation;
use crate::launcher::process::{failure, output_of, program_name};
use crate::launcher::relay::ccache_settings;
use crate::launcher::rust;
use crate::launcher::words::Quoting;

#[derive(Debug, Default)]
pub struct Plan {
    /// For each source and architecture that code is generated for, a job that starts from that source.
    pub jobs: Vec<Job>,
    /// The first run of the compiler proper, whatever it does.
    pub first: Option<Job>,
    /// How many times the compiler proper would run.
    pub compilations: usize,
    /// Whether it generates code that takes no counts.
    pub has_other_code: bool,
    pub links: bool,
    /// What its last step writes.
    pub output: Option<PathBuf>,
    /// The arguments of its linkers.
    link_arguments: Vec<String>,
    /// Whether it compiles only test programs of configure scripts, CMake or Meson, or tries an option out.
    pub is_trial: bool,
    /// The driver's complaints, if it would refuse the command.
    pub refusal: Option<Error>,
}

impl Plan {
    /// `None` if the program is not clang. Nothing but `--version` is ever given to such a one.
    pub fn of(call: &Call) -> Result<Option<Self>> {
        let real =
            which::which(&call.lead[call.lead.len() - 1]).ok().and_then(|path| path.canonicalize().ok());
        if call.family != Family::Clang
            && real.and_then(|it| get_compiler_family(it.as_os_str())) != Some(Family::Clang)
        {
            // A vendor may drop the name, but keeps the driver's last line.
            let answer = output_of(call.process().arg("--version"))?.stdout;
            if !answer.contains_str("clang") && !answer.contains_str("InstalledDir: ") {
                return Ok(None);
            }
        }
        let answer = output_of(call.process().arg("-###").args(&call.arguments))?;
        let mut plan = Self::read(&answer.stderr, call);
        if !answer.status.success() || plan.refusal.is_some() {
            plan = Self {
                refusal: plan.refusal.or_else(|| Some(failure("does not compile:", &answer.stderr))),
                ..Self::default()
            };
        }
        plan.is_trial = plan.jobs.iter().all(is_trial);
        Ok(Some(plan))
    }

    pub(super) fn read(answer: &[u8], call: &Call) -> Self {
        let commands = Vec::from_iter(commands_in(answer).map(|line| Quoting::Posix.split(line)));
        let text = answer.to_str_lossy();
        let messages = || text.lines().filter(|line| !line.starts_with(" \""));
        let banner = messages().find(|line| line.contains("clang version ")).unwrap_or_default();
        let all: Vec<Job> = commands.iter().filter_map(|words| Job::parse(words, banner, call)).collect();
        // With `-save-temps`, and for a module, one job reads what another wrote.
        let first_of = |at: usize| {
            let writer = |&at: &usize| all[..at].iter().position(|earlier| earlier.output == all[at].source);
            std::iter::successors(Some(at), writer).last().unwrap_or(at)
        };
        let firsts: BTreeSet<usize> =
            (0..all.len()).filter(|&at| all[at].generates_code()).map(first_of).collect();
        // dsymutil reads the program, and is no step on the way to it.
        let steps =
            Vec::from_iter(commands.iter().filter(|words| !program_name(&words[0]).contains("dsymutil")));
        let job = |at: usize| {
            let next = |product: PathBuf, words: &&Vec<OsString>| {
                output_of_step(words).filter(|_| words.iter().any(|word| *word == product)).unwrap_or(product)
            };
            Job { product: steps.iter().fold(all[at].output.clone(), next), ..all[at].clone() }
        };
        let (jobs, others): (Vec<_>, Vec<_>) = firsts.into_iter().map(job).partition(Job::takes_counts);
        let is_error = |line: &&str| line.split("warning: ").next().is_some_and(|it| it.contains("error: "));
        let errors = Vec::from_iter(messages().filter(is_error)).join("\n");
        let is_clangs_own =
            |words: &Vec<OsString>| words.get(1).is_some_and(|mode| mode == "-cc1" || mode == "-cc1as");
        Self {
            jobs,
            compilations: all.len(),
            first: all.into_iter().next(),
            has_other_code: !others.is_empty(),
            links: steps.last().is_some_and(|last| !is_clangs_own(last)) && !call.has(&["-c", "/c"]),
            output: steps.last().and_then(|last| output_of_step(last)),
            link_arguments: (steps.iter().filter(|words| !is_clangs_own(words)))
                .flat_map(|words| words[1..].iter().map(|word| word.to_string_lossy().into_owned()))
                .collect(),
            is_trial: false,
            refusal: (!errors.is_empty()).then(|| failure("does not compile:", errors.as_bytes())),
        }
    }

    /// Gives each job what its compiler can do.
    pub fn acquainted(mut self) -> Result<Self> {
        let abilities = self.jobs.first().map(Abilities::of).transpose()?.unwrap_or_default();
        self.jobs.iter_mut().for_each(|job| job.abilities = abilities);
        Ok(self)
    }

    /// Spells sources as ccache will. Under its `base_dir` it makes paths relative, and static functions are named
    /// after them.
    pub fn behind_cache(mut self) -> Result<Self> {
        if let [job] = &mut self.jobs[..]
            && job.source.is_absolute()
            && job.product == job.output
            && let [Some(bases)] = ccache_settings(&job.call, ["base_dir"])?
            && std::env::split_paths(&bases).any(|base| base.is_absolute() && job.source.starts_with(base))
        {
            let directory = &job.call.directory;
            let here = directory.canonicalize().unwrap_or_else(|_| directory.clone());
            let relative =
                [&here, directory].into_iter().filter_map(|from| pathdiff::diff_paths(&job.source, from));
            let found =
                relative.filter(|path| here.join(path).is_file()).min_by_key(|path| path.as_os_str().len());
            job.source = found.unwrap_or_else(|| job.source.clone());
        }
        Ok(self)
    }

    /// The jobs that a capture holds, which are of one architecture, and what to tell of their sources.
    pub fn units(&self) -> (Vec<&Job>, Vec<(Caveat, String)>) {
        let (mut jobs, mut caveats) = (Vec::<&Job>::new(), Vec::new());
        for job in &self.jobs {
            let of_source = |caveat| (caveat, job.source.display().to_string());
            if jobs.iter().any(|other| other.source == job.source) {
                caveats.push(of_source(Caveat::SeveralArchitectures));
            } else {
                caveats.extend(job.caveats().map(of_source));
                jobs.push(job);
            }
        }
        (jobs, caveats)
    }

    /// Whether it compiles a source for several architectures.
    pub(super) fn is_universal(&self) -> bool {
        self.units().0.len() < self.jobs.len()
    }

    /// The files that hold its code in the end.
    pub(super) fn products(&self) -> Vec<PathBuf> {
        self.jobs.iter().map(|job| job.full(&job.product)).collect()
    }

    /// Returns the files that its link reads.
    pub(super) fn list_inputs(&self, call: &Call) -> Vec<PathBuf> {
        LinkFiles::parse(if self.links { &self.link_arguments } else { &[] }, &call.directory).inputs
    }

    pub(super) fn describe(&self, call: &Call) -> Invocation {
        let exemption = match &self.jobs[..] {
            [] if self.refusal.is_some() => Some("the driver rejects it"),
            [] if self.links => Some("it only links"),
            [] if self.has_other_code => Some("it compiles IR, or code for a device"),
            [] => Some("it compiles no source to code"),
            _ => self.is_trial.then_some("it is a build tool's test of the compiler"),
        };
        Invocation {
            exemption,
            is_optimized: self.jobs.iter().any(Job::is_optimised),
            opts_out: call.has(&["-fno-profile-use", "-fno-profile-instr-use"]),
            is_for_build_tool: rust::is_for_build_tool(),
        }
    }

    pub(super) fn reads_input(&self) -> bool {
        self.jobs.iter().any(|job| ["-", "/dev/stdin"].iter().any(|name| job.source == Path::new(name)))
    }
}

/// Each command starts a line, and runs over further lines only where a word has a line break.
fn commands_in(answer: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut starts = answer.find_iter("\n \"").peekable();
    std::iter::from_fn(move || Some(&answer[starts.next()?..starts.peek().copied().unwrap_or(answer.len())]))
}

/// As compilers, linkers, lipo and link.exe are told it.
fn output_of_step(words: &[OsString]) -> Option<PathBuf> {
    let separate =
        words.windows(2).rfind(|pair| pair[0] == "-o" || pair[0] == "-output").map(|pair| (&pair[1]).into());
    separate.or_else(|| words.iter().find_map(|word| Some(word.to_str()?.strip_prefix("-out:")?.into())))
}

fn is_trial(job: &Job) -> bool {
    let is_null = |path: &Path| {
        path == "/dev/null"
            || (cfg!(windows) && path.file_stem().is_some_and(|it| it.eq_ignore_ascii_case("nul")))
    };
    let source = job.full(&job.source);
    let name = source.file_stem().unwrap_or_default().to_string_lossy();
    is_null(&job.source)
        || is_null(&job.product)
        || (name == "conftest" && (source.with_file_name("confdefs.h").exists() || !job.is_optimised()))
        || (name.starts_with("CMake") && name.ends_with("CompilerId"))
        || is_probe_output(&job.full(&job.product))
}

pub fn not_clang(call: &Call) -> Error {
    Error::new(
        ErrorKind::Compiler,
        format!("`{}` is not clang", call.compiler().join(" ".as_ref()).display()),
    )
    .with_advice("profport serves only clang, clang-cl and rustc.")
}
