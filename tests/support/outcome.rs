//! What a finished command printed, with assertions that show all of it when they fail.

use std::fmt;
use std::process::Command;

/// A finished command.
#[derive(Debug)]
pub struct Outcome {
    command: String,
    /// `None` if a signal ended the command.
    pub status: Option<i32>,
    /// Its results.
    pub stdout: String,
    /// Its messages.
    pub stderr: String,
}

impl Outcome {
    /// Runs a command to its end. A program that is not installed fails the test.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let output = match command.output() {
            Ok(output) => output,
            Err(error) => panic!("cannot run {command:?}: {error}\n.ci/run lists the tools that tests need"),
        };
        Self {
            command: format!("{command:?}"),
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// The command ended with this status.
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{self}");
        self
    }

    /// Standard output holds the phrase, however it was wrapped or padded.
    #[track_caller]
    pub fn says(self, phrase: &str) -> Self {
        assert!(holds(&self.stdout, phrase), "standard output lacks `{phrase}`\n{self}");
        self
    }

    /// Standard error holds the phrase.
    #[track_caller]
    pub fn complains(self, phrase: &str) -> Self {
        assert!(holds(&self.stderr, phrase), "standard error lacks `{phrase}`\n{self}");
        self
    }

    /// Neither stream holds the phrase.
    #[track_caller]
    pub fn omits(self, phrase: &str) -> Self {
        assert!(!holds(&self.stdout, phrase) && !holds(&self.stderr, phrase), "found `{phrase}`\n{self}");
        self
    }

    /// Standard output, parsed.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("standard output is not JSON: {error}\n{self}"),
        }
    }
}

fn holds(text: &str, phrase: &str) -> bool {
    let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    squeeze(text).contains(&squeeze(phrase))
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, status, stdout, stderr } = self;
        write!(f, "{command}\nstatus: {status:?}\n--- stdout\n{stdout:.6000}\n--- stderr\n{stderr:.6000}")
    }
}
