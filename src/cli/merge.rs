//! `profport merge`, which takes llvm-profdata's options in all of their spellings.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};

use super::console;
use super::options::{FormatArgs, WriteArgs};
use super::progress::with_progress;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::Progress;
use crate::base::io::thread_pool;
use crate::commands::merge::{FailureMode, MergeJob, WeightedPath};
use crate::launcher::{Quoting, expand_response_files};
use crate::profile::WriteOptions;

/// The options of `llvm-profdata merge` that are refused, with what to say about them.
const REFUSED: &[(&str, &str)] = &[
    (
        "sample extbinary compbinary gcc compress-all-sections convert-sample-profile-layout \
         drop-profile-symbol-list gen-partial-profile instr-prof-cold-threshold output-size-limit prof-sym-list \
         sample-frame-depth-for-cold-context sample-merge-cold-context sample-trim-cold-context split-layout \
         suppl-min-size-threshold supplement-instr-with-sample use-md5 zero-counter-threshold",
        "It applies to sample profiles. Use llvm-profdata for those.",
    ),
    (
        "binary-file correlate debug-file-directory debug-info debuginfod max-debug-info-correlation-warnings",
        "Merge correlated raw profiles with llvm-profdata, and pass the result to profport.",
    ),
    (
        "profiled-binary memprof-full-schema memprof-random-hotness memprof-random-hotness-seed memprof-version",
        "It applies to MemProf data. Use llvm-profdata for that.",
    ),
    ("keep-vtable-symbols", "Remove the option: vtable names are always kept."),
    ("write-prev-version", "Pass --for-llvm N with the version of the compiler that will read the result."),
    (
        "color help-hidden help-list help-list-hidden function no-function dump-input-file-list temporal-profile-max-trace-length \
         temporal-profile-trace-reservoir-size",
        "Remove the option, or use llvm-profdata for this step.",
    ),
];

#[derive(Clone, Copy, Debug, ValueEnum)]
enum FailureModeArg {
    /// Fail if any input is corrupt
    Any,
    /// Skip corrupt inputs, and fail only if no data remains
    #[value(alias = "warn")]
    All,
}

/// Merge raw, indexed and text profiles from any LLVM version
#[derive(Debug, Args)]
#[command(args_override_self = true)]
#[command(
    after_help = "Like llvm-profdata's, long options may have one dash: -output=FILE, -sparse.\n@FILE reads \
    arguments from a response file."
)]
pub struct MergeArgs {
    /// The profile to write, which may be one of the inputs; with --text, - is standard output
    #[arg(short, long, alias = "o", value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    sum: SumArgs,
    #[command(flatten)]
    write: WriteArgs,
    /// Write an indexed profile (the default)
    #[arg(long, overrides_with = "text")]
    binary: bool,
    /// The inputs are instrumentation profiles (the only kind)
    #[arg(long)]
    instr: bool,
    #[command(flatten)]
    format: FormatArgs,
}

impl MergeArgs {
    pub fn run(self) -> Result<ExitCode> {
        let report = self.sum.run(self.output.clone(), self.write.options(), crate::commands::merge::run)?;
        self.format.print_beside(Some(&self.output), &report)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// What `merge` and `pack` add up, and how.
#[derive(Debug, Args)]
pub struct SumArgs {
    /// Profiles, packs, directories of them, or glob patterns with * and ?
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A file that lists inputs, one PATH or WEIGHT,PATH to a line
    #[arg(short = 'f', long, alias = "f", value_name = "LIST")]
    input_files: Vec<PathBuf>,
    /// An input whose counts are multiplied by WEIGHT
    #[arg(long, value_name = "WEIGHT,INPUT")]
    weighted_input: Vec<WeightedPath>,
    /// Give each INPUT the same total weight, before any WEIGHT; a directory is one INPUT
    #[arg(long)]
    balance: bool,
    /// Omit functions that never ran, so that compilers treat them as unknown rather than cold
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, hide_possible_values = true)]
    #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new())]
    sparse: Option<bool>,
    /// A file of `old new` pairs of names to rename
    #[arg(short, long, alias = "r", value_name = "FILE")]
    remapping_file: Option<PathBuf>,
    /// How to handle a corrupt input; `warn` is the same as `all`
    #[arg(long, value_enum, value_name = "MODE", default_value = "any")]
    failure_mode: FailureModeArg,
    /// The number of threads, which never changes the result; 0 is one for each core
    #[arg(short = 'j', long, alias = "j", value_name = "N", default_value_t = 0)]
    num_threads: usize,
}

impl SumArgs {
    /// Gives the report of `job`, or prints its warnings if it fails.
    pub fn run<R: Send>(
        self,
        output: PathBuf,
        write: WriteOptions,
        job: impl Fn(&MergeJob, &Progress, &mut Vec<String>) -> Result<R> + Sync,
    ) -> Result<R> {
        let options = MergeJob {
            inputs: self.inputs.into_iter().map(WeightedPath::once).chain(self.weighted_input).collect(),
            input_lists: self.input_files,
            output,
            write,
            balance: self.balance,
            sparse: self.sparse.unwrap_or(false),
            remapping_file: self.remapping_file,
            failure_mode: match self.failure_mode {
                FailureModeArg::Any => FailureMode::Fail,
                FailureModeArg::All => FailureMode::Skip,
            },
        };
        let (threads, mut warnings) = (thread_pool(self.num_threads)?, Vec::new());
        let outcome = with_progress(|progress| threads.install(|| job(&options, progress, &mut warnings)));
        outcome.inspect_err(|_| warnings.iter().for_each(|warning| console::warn(warning)))
    }
}

/// Rewrites a `merge` or `pack` command line as clap takes it: with the words of each `@file`, and two dashes for long
/// options. Refuses the options that only LLVM has.
pub fn respell(mut arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    if arguments.get(1).is_none_or(|command| command != "merge" && command != "pack") {
        return Ok(arguments);
    }
    // A build command keeps its own response files.
    let end = arguments.iter().position(|argument| argument == "--" && arguments[1] == "pack");
    let command = arguments.split_off(end.unwrap_or(arguments.len()));
    let mut arguments = expand_response_files(&arguments, "".as_ref(), &|text| Quoting::HOST.split(text))?;
    arguments.extend(command);
    for argument in arguments.iter_mut().take_while(|argument| *argument != "--") {
        let text = argument.to_string_lossy();
        let Some(option) = text.strip_prefix('-') else { continue };
        let name = option.trim_start_matches('-').split('=').next().unwrap_or_default();
        if let Some((_, advice)) =
            REFUSED.iter().find(|(names, _)| names.split(' ').any(|known| known == name))
        {
            let cause = format!("llvm-profdata's option --{name} is not supported");
            return Err(Error::new(ErrorKind::Unsupported, cause).with_advice(*advice));
        }
        let is_short =
            name.len() < 2 || name.strip_prefix('j').is_some_and(|rest| rest.parse::<usize>().is_ok());
        if !is_short && !option.starts_with('-') {
            *argument = ["-".as_ref(), argument.as_os_str()].into_iter().collect();
        }
    }
    Ok(arguments)
}
