//! A temporary folder in which profport and other tools are run.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Outcome;

/// The full path of a file under `fixtures/`.
pub fn fixture(name: &str) -> String {
    format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The working folder of one test, removed when dropped.
#[derive(Debug)]
pub struct Scratch(tempfile::TempDir);

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

impl Scratch {
    /// An empty folder.
    pub fn new() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder"))
    }

    /// The full path of a name in the folder. A full path stays as it is.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and any folders above it.
    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    /// Copies a file in, so that reports name it by a short path.
    pub fn copy(&self, source: impl AsRef<Path>, name: impl AsRef<Path>) {
        self.write(name, self.read(source));
    }

    /// The bytes of a file that must exist.
    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(name);
        std::fs::read(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
    }

    /// The text of a file that must exist.
    #[track_caller]
    pub fn read_text(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8(self.read(name)).expect("UTF-8 text")
    }

    /// The sorted names at the top of the folder, to show that nothing stray was left.
    pub fn files(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<String> =
            entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned()).collect();
        names.sort();
        names
    }

    /// A command that runs here, untouched by the terminal settings of whoever runs the tests.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        for variable in ["COLUMNS", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "LLVM_PROFILE_FILE"] {
            command.env_remove(variable);
        }
        command
    }

    /// profport, for a test that sets its environment or streams.
    pub fn profport_command(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_profport"))
    }

    /// Runs profport. The caller checks the exit status.
    #[track_caller]
    pub fn profport(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Outcome {
        Outcome::of(self.profport_command().args(arguments))
    }

    /// Runs profport with 1 GB of address space, and kills it after 10 seconds of processor time.
    #[cfg(target_os = "linux")]
    #[track_caller]
    pub fn profport_capped(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Outcome {
        let mut shell = self.command("sh");
        shell.args([
            "-c",
            r#"ulimit -v 1000000; ulimit -t 10; exec "$0" "$@""#,
            env!("CARGO_BIN_EXE_profport"),
        ]);
        // Each thread reserves address space that it never uses.
        Outcome::of(shell.args(arguments).env("RAYON_NUM_THREADS", "2"))
    }

    /// Runs a tool that must be installed and must succeed.
    #[track_caller]
    pub fn tool(
        &self,
        program: impl AsRef<OsStr>,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Outcome {
        Outcome::of(self.command(program).args(arguments)).exits(0)
    }
}
