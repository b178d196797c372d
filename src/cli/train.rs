//! `profport train`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::console;
use super::progress::with_progress;
use super::using::DirArgs;
use crate::base::error::Result;
use crate::base::text::path_text;
use crate::commands::train::{self, Training};
use crate::launcher::catch_interrupts;

/// Build with instrumentation, run workloads, and keep their counts in a pack
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  profport train app.profpack -- cargo run --release -- workload
  profport train app.profpack --run './app small' --run './app large' -- make -j8
  profport train app.profpack -- cargo test --release

Give no PGO option. Check in the pack, and build with `profport use`.")]
pub struct TrainArgs {
    /// The pack to write; its trainings of other names are kept
    pack: PathBuf,
    /// A shell command that runs one workload; may be repeated, and each counts the same
    /// [default: whatever the build's own command runs]
    #[arg(long, value_name = "COMMAND")]
    run: Vec<String>,
    /// Run no workload: copy the instrumented programs to this empty directory, to train them on another machine
    #[arg(long, value_name = "DIR", conflicts_with = "run")]
    export: Option<PathBuf>,
    /// The name of this training [default: its target]
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
    #[command(flatten)]
    dir: DirArgs,
    /// Any optimised build with clang or rustc: Cargo, make, CMake, a shell, pip
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl TrainArgs {
    pub fn run(self) -> Result<ExitCode> {
        catch_interrupts();
        let Self { pack, run: workloads, export, name, dir: DirArgs { dir }, command } = self;
        let (training, mut warnings) = (Training { pack, name, dir, command, workloads }, Vec::new());
        let lines = match export {
            Some(directory) => train::export(&training, &directory, &console::tell, &mut warnings),
            None => train::measure(&training, &console::tell, &mut warnings).and_then(|measurement| {
                with_progress(|progress| train::pack(&measurement, progress, &mut warnings))
            }),
        };
        warnings.iter().for_each(|warning| console::warn(warning));
        let lines = lines.map_err(|error| match training.pack.exists() {
            true => error.with_note(format!("{} is as it was.", path_text(&training.pack))),
            false => error,
        })?;
        lines.iter().for_each(|line| console::tell(line));
        Ok(ExitCode::SUCCESS)
    }
}
