//! `profport capture`

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, Args};

use super::options::FormatArgs;
use super::progress::with_progress;
use super::using::{DirArgs, end_as_served};
use crate::base::error::Result;
use crate::commands::capture::{CaptureReport, around_cargo};
use crate::launcher::{self, Task, end_like};

/// Record a build's control-flow graphs, for `pack`, `port` and `check`
#[derive(Debug, Args)]
#[command(group = ArgGroup::new("what").required(true))]
#[command(override_usage = "profport capture [OPTIONS] -o <DIR> -p <PATH>
       profport capture [OPTIONS] -o <DIR> -- <COMMAND>...
       profport capture -o <DIR> --prune")]
#[command(after_help = "Examples:
  make CC=\"profport capture -o $PWD/trained -- clang -fprofile-generate\"
  RUSTFLAGS=-Cprofile-generate=$PWD/raw profport capture -o trained -- cargo build --release
  profport capture -o windows.capture -p build/compile_commands.json")]
pub struct CaptureArgs {
    /// The capture's folder; units that are up to date in it are kept
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Capture every unit of this compile_commands.json, or of the one in this folder, without building
    #[arg(short = 'p', long, value_name = "PATH", group = "what")]
    compile_commands: Option<PathBuf>,
    /// How many compilers to run at once with -p [default: one for each core]
    #[arg(short, long, value_name = "N", requires = "compile_commands")]
    jobs: Option<NonZeroUsize>,
    /// Remove the units that compiler calls left for source files that are gone
    #[arg(long, group = "what")]
    prune: bool,
    #[command(flatten)]
    dir: DirArgs,
    #[command(flatten)]
    format: FormatArgs,
    /// One call of clang, clang-cl or rustc, or `cargo build ...`; it is also run as given
    #[arg(last = true, value_name = "COMMAND", group = "what")]
    command: Vec<OsString>,
}

impl CaptureArgs {
    pub fn run(self) -> Result<ExitCode> {
        launcher::catch_interrupts();
        let summary = match &self.compile_commands {
            Some(database) => {
                let jobs =
                    self.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
                with_progress(|progress| launcher::from_database(database, &self.output, jobs, progress))?
            }
            None if self.prune => launcher::prune(&self.output)?,
            None => return self.run_around_command(),
        };
        self.format.print(&CaptureReport::new(&self.output, summary)).map(|()| ExitCode::SUCCESS)
    }

    fn run_around_command(&self) -> Result<ExitCode> {
        if let Some(served) = launcher::serve(&self.command, Task::Capture(self.output.clone()))? {
            end_as_served(served);
        }
        let (status, summary) = around_cargo(&self.command, &self.output, &self.dir.dir)?;
        if status.success() {
            self.format.print(&CaptureReport::new(&self.output, summary))?;
        }
        end_like(status)
    }
}
