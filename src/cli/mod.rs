//! Arguments, progress and exit status, with one file for each command. Holds no logic.

mod capture;
mod check;
mod console;
mod diff;
mod documents;
mod explain;
mod manuals;
mod merge;
mod options;
mod pack;
mod port;
mod progress;
mod remap;
mod shims;
mod show;
mod train;
mod using;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::base::error::Result;

/// The exit status of a job that could not be done.
const TROUBLE: u8 = 2;

/// Train an LLVM PGO profile once, and optimise with it on every platform.
#[derive(Debug, Parser)]
#[command(name = "profport", version, max_term_width = 110)]
#[command(
    after_help = "Exit status: 0 done, 1 a limit was missed, 2 could not do the job, 3 could not tell."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Train(train::TrainArgs),
    Use(using::UseArgs),
    Check(check::CheckArgs),
    Explain(explain::ExplainArgs),
    Shims(shims::ShimsArgs),
    Capture(capture::CaptureArgs),
    Pack(pack::PackArgs),
    Remap(remap::RemapArgs),
    Port(port::PortArgs),
    Merge(merge::MergeArgs),
    Show(show::ShowArgs),
    Diff(diff::DiffArgs),
    Verify(verify::VerifyArgs),
    Schema(check::SchemaArgs),
    Completions(manuals::CompletionsArgs),
    Man(manuals::ManArgs),
    #[command(name = crate::build::WATCHDOG_COMMAND, hide = true)]
    WatchTraining {
        directory: std::path::PathBuf,
    },
}

impl Command {
    fn run(self) -> Result<ExitCode> {
        match self {
            Self::Train(arguments) => arguments.run(),
            Self::Pack(arguments) => arguments.run(),
            Self::Use(arguments) => arguments.run(),
            Self::Shims(arguments) => arguments.run(),
            Self::Check(arguments) => arguments.run(),
            Self::Explain(arguments) => arguments.run(),
            Self::Remap(arguments) => arguments.run(),
            Self::Port(arguments) => arguments.run(),
            Self::Capture(arguments) => arguments.run(),
            Self::Merge(arguments) => arguments.run(),
            Self::Show(arguments) => arguments.run(),
            Self::Diff(arguments) => arguments.run(),
            Self::Verify(arguments) => arguments.run(),
            Self::Schema(arguments) => arguments.run(),
            Self::Completions(arguments) => arguments.run(Cli::command()),
            Self::Man(arguments) => arguments.run(Cli::command()),
            Self::WatchTraining { directory } => {
                crate::build::watch_training(&directory).map(|()| ExitCode::SUCCESS)
            }
        }
    }
}

/// Runs the command line of this process.
pub fn run() -> ExitCode {
    let outcome = crate::launcher::serve_as_shim().and_then(|served| match served {
        Some(served) => using::end_as_served(served),
        None => Cli::parse_from(merge::respell(std::env::args_os().collect())?).command.run(),
    });
    outcome.unwrap_or_else(|error| {
        crate::launcher::end_if_interrupted();
        console::error(&error);
        ExitCode::from(TROUBLE)
    })
}
