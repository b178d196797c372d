//! `profport shims`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::console;
use super::using::PackArgs;
use crate::base::error::Result;
use crate::base::text::path_text;
use crate::commands::shims;

/// Write stand-ins for compilers, for an IDE, MSBuild, Xcode, Bazel or a farm's workers
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  profport shims app.profpack -o shims
  profport shims app.profpack -o shims /opt/llvm/bin/clang 'ccache clang++'

Give a tool the stand-in's path in place of the compiler's. It needs no environment.")]
pub struct ShimsArgs {
    #[command(flatten)]
    pack: PackArgs,
    /// The folder for the stand-ins and their settings
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// A compiler, or a command that ends in one [default: clang, clang++, clang-cl and rustc, from the PATH]
    #[arg(value_name = "COMPILER")]
    compilers: Vec<OsString>,
}

impl ShimsArgs {
    pub fn run(self) -> Result<ExitCode> {
        let paths = shims::run(&self.pack.into(), &self.output, &self.compilers)?;
        console::deliver(None, |out| paths.iter().try_for_each(|path| writeln!(out, "{}", path_text(path))))?;
        Ok(ExitCode::SUCCESS)
    }
}
