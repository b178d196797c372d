//! `profport completions` and `profport man`, both generated from the argument definitions.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Command};
use clap_complete::Shell;
use clap_mangen::Man;

use super::console;
use crate::base::error::{Error, Result};

/// Print a completion script for a shell
#[derive(Debug, Args)]
pub struct CompletionsArgs {
    shell: Shell,
    /// Write the script to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl CompletionsArgs {
    pub fn run(self, mut profport: Command) -> Result<ExitCode> {
        // The generator panics if it cannot write, so it gets a buffer.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut profport, "profport", &mut script);
        console::deliver(self.output.as_deref(), |out| out.write_all(&script))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Print the main manual page, or write all pages to a folder
#[derive(Debug, Args)]
pub struct ManArgs {
    /// Write profport.1 and a page for each command to this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl ManArgs {
    pub fn run(self, profport: Command) -> Result<ExitCode> {
        let mut profport = profport.disable_help_subcommand(true);
        profport.build();
        match &self.output {
            Some(folder) => write_pages(&profport, folder)?,
            None => console::deliver(None, |out| Man::new(profport).render(out))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn write_pages(profport: &Command, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|error| Error::io("create", folder, &error))?;
    let commands = profport.get_subcommands().filter(|command| !command.is_hide_set());
    commands.chain([profport]).try_for_each(|command| {
        let page = Man::new(command.clone());
        console::deliver(Some(&folder.join(page.get_filename())), |out| page.render(out))
    })
}
