//! `profport use`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{ExitCode, ExitStatus};

use clap::Args;

use super::console;
use super::options::percentage;
use crate::base::error::Result;
use crate::build::DEFAULT_FOLDER;
use crate::commands::check::Limits;
use crate::commands::using;
use crate::launcher::{self, Task, Use, catch_interrupts, end_like};

/// Run a build, and give each of its compiles the pack's counts
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  profport use app.profpack -- cargo build --release
  profport use app.profpack -- sh -c 'cmake -B build -G Ninja && cmake --build build'
  profport use app.profpack -- clang -O2 -c main.c

The exit status is the command's, or 1 if a limit is missed, or 2 if profport could not serve the command.")]
pub struct UseArgs {
    #[command(flatten)]
    pack: PackArgs,
    #[command(flatten)]
    dir: DirArgs,
    /// Exit 1 if more than this share of the pack has not arrived
    #[arg(long, value_name = "PCT", value_parser = percentage)]
    max_loss: Option<f64>,
    /// Exit 1 if more than this share of the build is estimated
    #[arg(long, value_name = "PCT", value_parser = percentage)]
    max_estimated: Option<f64>,
    /// Any build, or one call of clang, clang-cl or rustc, without any PGO option
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

#[derive(Debug, Args)]
#[group(skip)]
pub struct PackArgs {
    /// What `profport train` or `profport pack` wrote
    pack: PathBuf,
    /// Leave a record of what each compile took in this folder, for `profport check PACK DIR`
    #[arg(long, value_name = "DIR")]
    receipts: Option<PathBuf>,
    /// A rules file, or the name of a built-in set; may be repeated
    #[arg(long, value_name = "RULES")]
    rules: Vec<PathBuf>,
}

#[derive(Debug, Args)]
pub struct DirArgs {
    /// Where profport keeps its stand-ins, receipts and training files for a whole build
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    pub dir: PathBuf,
}

impl From<PackArgs> for Use {
    fn from(PackArgs { pack, receipts, rules }: PackArgs) -> Self {
        Self { pack, rules, receipts }
    }
}

impl UseArgs {
    pub fn run(self) -> Result<ExitCode> {
        catch_interrupts();
        let using = Use::from(self.pack);
        let has_limit = self.max_loss.or(self.max_estimated).is_some();
        // Limits need a verdict, which makes even one call a build.
        if !has_limit && let Some(served) = launcher::serve(&self.command, Task::Use(using.clone()))? {
            end_as_served(served);
        }
        let max_loss = self.max_loss.unwrap_or(Limits::default().max_loss);
        let limits =
            Limits { max_loss, max_estimated: self.max_estimated, strict: true, ..Limits::default() };
        match using::run_build(&self.command, &using, &self.dir.dir, limits)? {
            (_, Some(closing)) => {
                console::tell(&closing.line);
                Ok(ExitCode::from(if has_limit { closing.verdict.exit_status(limits.strict) } else { 0 }))
            }
            (status, None) => end_like(status),
        }
    }
}

pub fn end_as_served((status, warnings): (ExitStatus, Vec<String>)) -> ! {
    warnings.iter().for_each(|warning| console::warn(warning));
    end_like(status)
}
