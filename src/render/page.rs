//! Text for a terminal or a log: wrapped to a width, and coloured only on request.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::base::text::{bytes_within, command_line};

/// Sets a command off from the labelled paragraph that leads to it.
const COMMAND_INDENT: usize = 8;

/// What a piece of text means, which decides its colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Strong,
    Good,
    Doubtful,
    Bad,
    Command,
}

impl Tone {
    pub fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Doubtful => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
            Self::Command => AnsiColor::Cyan.on_default(),
        }
    }
}

/// A text report under construction. Whatever it is given must already be inert (`io::printable`).
#[derive(Debug)]
pub struct Page {
    text: String,
    width: usize,
    colour: bool,
}

impl Page {
    /// The width for files and pipes.
    pub const DEFAULT_WIDTH: usize = 100;

    pub fn new(width: usize, colour: bool) -> Self {
        Self { text: String::new(), width: width.max(40), colour }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// One line as it is, never wrapped.
    pub fn line(&mut self, text: &str) {
        self.spans([(Tone::Plain, text)]);
    }

    /// One line of several tones, never wrapped.
    pub fn spans(&mut self, spans: impl IntoIterator<Item = (Tone, impl AsRef<str>)>) {
        for (tone, text) in spans {
            let style = if self.colour { tone.style() } else { Style::new() };
            self.text += &format!("{style}{}{style:#}", text.as_ref());
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    /// An empty line, unless the page is empty or already ends in one.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.spans([(Tone::Strong, text)]);
    }

    pub fn paragraph(&mut self, text: &str) {
        self.item(Tone::Plain, "", text);
    }

    /// A paragraph that hangs beside a label, such as `"- "` or `"FAIL: "`.
    pub fn item(&mut self, tone: Tone, label: &str, text: &str) {
        let indent = " ".repeat(label.width());
        for (index, line) in wrap(text, self.width.saturating_sub(indent.len()).max(20)).enumerate() {
            let lead = if index == 0 { (tone, label) } else { (Tone::Plain, indent.as_str()) };
            self.spans([lead, (Tone::Plain, line)]);
        }
    }

    /// A command to copy, which therefore stays on one line.
    pub fn command(&mut self, words: impl IntoIterator<Item = impl AsRef<str>>) {
        self.spans([(Tone::Plain, " ".repeat(COMMAND_INDENT)), (Tone::Command, command_line(words))]);
    }
}

/// Breaks at spaces, and inside a word only if it is longer than a line.
fn wrap(text: &str, width: usize) -> impl Iterator<Item = &str> {
    let mut rest = text.trim_end();
    std::iter::from_fn(move || {
        let fitting = bytes_within(rest.chars(), width);
        let end = match rest[fitting..].chars().next() {
            None | Some(' ') => fitting,
            Some(_) => rest[..fitting].rfind(' ').filter(|&space| space > 0).unwrap_or(fitting),
        };
        let line = &rest[..end];
        rest = rest[end..].trim_start_matches(' ');
        (!line.is_empty()).then_some(line)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_prefers_spaces_and_loses_nothing() {
        let lines: Vec<&str> = wrap("one two three abcdefghijklm end", 7).collect();
        assert_eq!(lines, ["one two", "three", "abcdefg", "hijklm", "end"]);
    }
}
