//! GitHub's Markdown, written so that no name or path can become markup.

use super::{Align, Table};
use crate::base::text::{Segment, command_line, shorten, split_code_spans};

// With these bounds a report fits a GitHub comment.
const WIDEST_NAME: usize = 120;
const WIDEST_SENTENCE: usize = 500;
const WIDEST_COMMAND: usize = 1500;

pub fn name(text: &str) -> String {
    code(&shorten(text, WIDEST_NAME))
}

pub fn sentence(text: &str) -> String {
    prose(&shorten(text, WIDEST_SENTENCE))
}

pub fn bounded_command(words: &[String]) -> String {
    shorten(&command_line(words), WIDEST_COMMAND).into_owned()
}

/// A Markdown document under construction, a block at a time.
#[derive(Debug, Default)]
pub struct Markdown(String);

impl Markdown {
    /// Ends the document with the words of the command that produced it.
    pub fn signed(mut self, command: &[String]) -> String {
        self.block(&format!("Made by profport {} with:", env!("CARGO_PKG_VERSION")));
        self.command(&bounded_command(command));
        self.0
    }

    /// A block that is Markdown already.
    pub fn block(&mut self, markdown: &str) {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
        self.0 += markdown.trim_end();
        self.0.push('\n');
    }

    /// Items that are Markdown already.
    pub fn list(&mut self, items: impl IntoIterator<Item = String>) {
        let list: String = items.into_iter().map(|item| format!("- {item}\n")).collect();
        if !list.is_empty() {
            self.block(&list);
        }
    }

    pub fn command(&mut self, line: &str) {
        let longest_run = line.split(|c| c != '`').map(str::len).max();
        let fence = "`".repeat(longest_run.unwrap_or(0).max(2) + 1);
        self.block(&format!("{fence}sh\n{line}\n{fence}"));
    }

    /// A table whose cells are Markdown already, under its heading if it has one. Nothing if it has no rows.
    pub fn table(&mut self, heading: &str, table: &Table) {
        if table.rows.is_empty() {
            return;
        }
        if !heading.is_empty() {
            self.block(&format!("### {heading}"));
        }
        let line = |cells: Vec<&str>| format!("| {} |\n", cells.join(" | "));
        let rule = |&(_, align): &(&str, Align)| if align == Align::Right { "--:" } else { "---" };
        let mut text = line(table.columns.iter().map(|&(title, _)| title).collect());
        text += &line(table.columns.iter().map(rule).collect());
        text.extend(table.rows.iter().map(|(_, cells)| line(cells.iter().map(String::as_str).collect())));
        self.block(&text);
    }
}

/// Inert text in a code font.
pub fn code(text: &str) -> String {
    // Renderers disagree on how a code span in a table may hold these, but all of them read entities.
    if text.is_empty() || text.contains(['`', '|', '<']) {
        format!("<code>{}</code>", escape(text))
    } else {
        format!("`{text}`")
    }
}

/// One of our sentences, in which backticks set off code.
pub fn prose(sentence: &str) -> String {
    let format_segment = |segment| match segment {
        Segment::Text(text) => escape(text),
        Segment::Code(text) => code(text),
    };
    split_code_spans(sentence).into_iter().map(format_segment).collect()
}

pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '`' | '|' | '\\' | '*' | '_' | '[' | ']' | '~' | '$' | '@' | '#' => {
                escaped += &format!("&#{};", c as u32);
            }
            _ => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_cannot_leave_their_code_span() {
        assert_eq!(code("a::b(int*)"), "`a::b(int*)`");
        assert_eq!(code("`a'|<b>"), "<code>&#96;a'&#124;&lt;b&gt;</code>");
        assert_eq!(prose("see `x_y` or [z](u)"), "see `x_y` or &#91;z&#93;(u)");
    }

    #[test]
    fn a_fence_is_longer_than_any_run_of_backticks_inside() {
        let mut markdown = Markdown::default();
        markdown.command("echo '```'");
        assert_eq!(markdown.0, "````sh\necho '```'\n````\n");
    }
}
