//! A page's head, header and footer, and its tables and sentences.

use maud::{DOCTYPE, Html, html};

use crate::base::text::{Segment, command_line, split_code_spans};
use crate::render::opening::Opening;
use crate::render::{Align, Table};

/// Nothing may be fetched, whatever a name holds.
const CONTENT_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

impl Opening {
    /// `command` holds the words that produced the report.
    pub fn html(&self, command: &[String], body: Html) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(CONTENT_POLICY);
                    title { (self.title()) }
                    style { (Html::from_already_escaped_const(include_str!("style.css"))) }
                }
                body {
                    a.skip href="#all-records" { "Skip to the records" }
                    header {
                        @if let Some(verdict) = self.verdict { span.badge.(verdict.id()) { (verdict.id()) } }
                        span.soft { "profport " (self.job) }
                        h1 { (self.headline) }
                        dl { @for (label, text) in &self.sources { dt { (label) } dd { (prose(text)) } } }
                    }
                    main { (body) }
                    footer { "Made by profport " (env!("CARGO_PKG_VERSION")) " with " code { (command_line(command)) } }
                }
            }
        };
        page.into_string() + "\n"
    }
}

/// A table of plain cells, whose last column holds names.
pub fn listing(table: &Table) -> Html {
    let is_number = |column: usize| table.columns[column].1 == Align::Right;
    html! {
        @if !table.rows.is_empty() {
            table.lined.listing {
                thead { tr { @for (column, (title, _)) in table.columns.iter().enumerate() { th.number[is_number(column)] { (title) } } } }
                tbody {
                    @for (_, cells) in &table.rows {
                        tr { @for (column, cell) in cells.iter().enumerate() { td.number[is_number(column)] { (cell) } } }
                    }
                }
            }
        }
    }
}

/// One of our sentences, in which backticks set off code.
pub fn prose(sentence: &str) -> Html {
    html! {
        @for segment in split_code_spans(sentence) {
            @match segment {
                Segment::Text(text) => { (text) }
                Segment::Code(text) => { code { (text) } }
            }
        }
    }
}
