//! A report that is a verdict, some tables and some notes, in every format.

use maud::{Html, html};

use super::html::{listing, prose};
use super::markdown::{name, sentence};
use super::opening::Opening;
use super::{Page, Table};
use crate::base::text::format_warning;

/// The rows of each table, unless `--top` says otherwise. Markdown never has more than its limit.
pub const TEXT_ROWS: usize = 10;
pub const MOST_MARKDOWN_ROWS: usize = 20;
pub const HTML_ROWS: usize = 500;
const MOST_WARNINGS: usize = 5;

#[derive(Debug)]
pub struct Brief {
    pub opening: Opening,
    /// Each under its heading, and with names in its last column alone.
    pub tables: Vec<(&'static str, Table)>,
    pub notes: Vec<String>,
}

impl Brief {
    pub fn write(self, page: &mut Page) {
        self.opening.write(page);
        for (heading, table) in self.tables.iter().filter(|(_, table)| !table.rows.is_empty()) {
            page.heading(heading);
            table.write(page);
        }
        for note in &self.notes {
            page.gap();
            page.paragraph(note);
        }
    }

    /// A document has no standard error beside it, so it holds the warnings itself.
    pub fn with_warnings(mut self, warnings: &[String]) -> Self {
        self.notes.extend(warnings.iter().take(MOST_WARNINGS).map(|it| format_warning(it)));
        self
    }

    pub fn markdown(self, command: &[String]) -> String {
        let mut markdown = self.opening.markdown();
        for (heading, mut table) in self.tables {
            table
                .rows
                .iter_mut()
                .filter_map(|(_, cells)| cells.last_mut())
                .for_each(|cell| *cell = name(cell));
            markdown.table(heading, &table);
        }
        markdown.list(self.notes.iter().map(|note| sentence(note)));
        markdown.signed(command)
    }

    pub fn html(self, command: &[String], figures: Html) -> String {
        let body = html! {
            (figures)
            @if !self.notes.is_empty() { section { @for note in &self.notes { p { (prose(note)) } } } }
            #all-records {
                @for (heading, table) in self.tables.iter().filter(|(_, table)| !table.rows.is_empty()) {
                    section { h2 { (heading) } .scroll { (listing(table)) } }
                }
            }
        };
        self.opening.html(command, body)
    }
}
