//! A command line that calls a compiler, split at that compiler. Its words stay as they were given.

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use super::log;
use super::names::{Family, is_relay};
use super::process::{command_of, program_name, run, write_file};
use super::scratch::Scratch;
use crate::base::error::Result;
use crate::base::io::Input;

/// Tells a profport within a wrapper script that the call is being served already.
pub const SERVING_VARIABLE: &str = "PROFPORT_SERVING";
/// A wrapper script may hide a relay.
const NO_RELAYS: [(&str, &str); 4] =
    [("CCACHE_DISABLE", "1"), ("SCCACHE_RECACHE", "1"), ("DISTCC_HOSTS", "localhost"), ("ICECC", "no")];

#[derive(Clone, Debug)]
pub struct Call {
    pub directory: PathBuf,
    pub family: Family,
    /// The compiler, after every word that comes before it, as in `env A=1 ccache clang`.
    pub lead: Vec<OsString>,
    pub arguments: Vec<OsString>,
    /// The arguments with those of response files, as text to look at.
    pub seen: Vec<String>,
    /// A copy of standard input, if the source comes from there.
    pub input: Option<PathBuf>,
    /// Where the compiler's answers are kept, if not among the user's caches.
    pub memory: Option<PathBuf>,
}

impl Call {
    pub fn name(&self) -> String {
        program_name(
            self.lead.iter().rfind(|it| !it.as_encoded_bytes().starts_with(b"+")).unwrap_or(&self.lead[0]),
        )
    }

    pub fn has(&self, options: &[&str]) -> bool {
        self.seen.iter().any(|word| options.contains(&&**word))
    }

    /// The places in `lead` of its first relay, with the settings that ccache takes after its name.
    pub fn relay(lead: &[OsString]) -> Option<std::ops::Range<usize>> {
        let at = lead[..lead.len() - 1].iter().position(|word| is_relay(word))?;
        let settings =
            lead[at + 1..lead.len() - 1].iter().take_while(|it| it.as_encoded_bytes().contains(&b'='));
        Some(at..at + 1 + settings.count())
    }

    /// The words that run the compiler itself, with every prefix but behind no relay.
    pub fn compiler(&self) -> Vec<OsString> {
        let mut words = self.lead.clone();
        while let Some(relay) = Self::relay(&words) {
            words.drain(relay);
        }
        words
    }

    /// `words` in the call's folder and with its input.
    pub fn command(&self, words: &[OsString]) -> Command {
        let mut command = command_of(words);
        command.current_dir(&self.directory).env(SERVING_VARIABLE, "1");
        if let Some(input) = self.input.as_ref().and_then(|path| File::open(path).ok()) {
            command.stdin(input);
        }
        command
    }

    /// The same call with `options` first. At the end they could be taken for files, or for the linker's.
    pub fn with(&self, options: &[OsString]) -> Self {
        Self { arguments: [options, &self.arguments].concat(), ..self.clone() }
    }

    /// Keeps standard input, which each run of the compiler then gets.
    pub fn spool(&mut self) -> Result<Scratch> {
        let scratch = Scratch::anywhere()?;
        write_file(self.input.insert(scratch.path.join("input")), Input::open("-".as_ref())?.bytes())
            .map(|()| scratch)
    }

    /// The user's command, untouched.
    pub fn as_given(&self) -> Command {
        self.command(&[&self.lead[..], &self.arguments].concat())
    }

    /// Runs it as it is, since it is known to need no profile.
    pub fn pass(&self, reason: &str) -> Result<ExitStatus> {
        log::route("pass", reason);
        run(&mut self.as_given())
    }

    /// The compiler, ready for arguments.
    pub fn process(&self) -> Command {
        let mut process = self.command(&self.compiler());
        process.envs(NO_RELAYS);
        process
    }
}
