//! The formats that a result can be asked for.

use std::io::Write;

use super::{Page, json};

/// The result of a command. Its `Serialize` form is the JSON report.
pub trait Report: serde::Serialize {
    /// Lays the report out for a person.
    fn write_text(&self, page: &mut Page);

    /// Messages for standard error, whatever the format.
    fn warnings(&self) -> &[String] {
        &[]
    }

    /// Streams the JSON report.
    fn write_json(&self, out: &mut dyn Write) -> std::io::Result<()> {
        json::write(self, out)
    }
}

/// A result with a verdict, which can also be published. `command` holds the words that produced it.
pub trait Document: Report {
    /// For an issue or a job summary. It fits a GitHub comment.
    fn markdown(&self, command: &[String]) -> String;

    /// One self-contained web page.
    fn html(&self, command: &[String]) -> String;
}
