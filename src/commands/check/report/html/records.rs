//! The table of records: a first page as markup, and all of them packed for the page's script.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use maud::{Html, html};
use rayon::prelude::*;

use crate::base::io::printable;
use crate::base::text::count;
use crate::commands::check::Owner;
use crate::pairing::fit::{Comparison, Judged, Status, Totals};
use crate::symbol::readable;

const FIRST_PAGE: usize = 50;

/// Names are demangled this many at a time, so that their text is never all in memory.
const BATCH: usize = 1 << 14;

pub struct Row<'c> {
    pub judged: Judged<'c>,
    pub owner: String,
}

/// Every record, heaviest first.
pub fn rows<'c>(comparison: &'c Comparison<'_>) -> Vec<Row<'c>> {
    let all: Vec<Judged<'c>> = comparison.heaviest(usize::MAX, |it| Some(it.weight)).collect();
    all.into_par_iter().map(|judged| Row { judged, owner: Owner::of(judged.record.name()).name }).collect()
}

pub fn section(totals: &Totals, rows: &[Row<'_>], top: Option<usize>) -> Html {
    let rows = &rows[..rows.len().min(top.unwrap_or(usize::MAX))];
    let first_page = &rows[..rows.len().min(FIRST_PAGE)];
    let sorter = |field, title| html! { th data-sort=(field) { button { (title) } } };
    html! {
        section #all-records {
            h2 { "Records " small #count role="status" { "the heaviest " (first_page.len()) " of " (count(totals.judged.records)) } }
            .filters #filters hidden {
                input #search type="search" aria-label="Search" placeholder="Search names and causes (press /)";
                select #status aria-label="Status" {
                    option value="" { "every status" }
                    @for status in Status::ALL.iter().filter(|&&status| totals.of(status).records > 0) {
                        option { (status.id()) }
                    }
                }
                button.action #owner title="Show every owner again" hidden {}
            }
            .scroll {
                table.lined #records data-weight=(totals.judged.weight) {
                    thead {
                        tr {
                            th.number { "Share" }
                            th.number data-sort="weight" aria-sort="descending" { button { "Weight" } }
                            (sorter("status", "Status")) (sorter("cause", "Cause")) (sorter("readable", "Function"))
                        }
                    }
                    tbody { @for row in first_page { (table_row(&totals.percent(row.judged.weight), &row.fields())) } }
                }
            }
            button.action #more hidden { "Show more" }
            template #row { (table_row("", &Fields::default())) }
            script #data type="application/octet-stream" { (pack(rows)) }
        }
    }
}

/// All inert, so none holds a tab or a line break.
#[derive(Default)]
struct Fields<'r> {
    weight: u64,
    status: &'static str,
    cause: &'static str,
    owner: &'r str,
    readable: String,
    name: String,
    counterpart: String,
}

impl Row<'_> {
    fn fields(&self) -> Fields<'_> {
        let it = &self.judged;
        Fields {
            weight: it.weight,
            status: it.status().id(),
            cause: it.cause_id().unwrap_or_default(),
            owner: &self.owner,
            readable: readable(it.record.name()),
            name: printable(it.record.name()).into_owned(),
            counterpart: it
                .counterpart
                .map(|function| printable(&function.name).into_owned())
                .unwrap_or_default(),
        }
    }
}

fn table_row(share: &str, fields: &Fields<'_>) -> Html {
    let counterpart = if fields.counterpart.is_empty() { "none" } else { &fields.counterpart };
    html! {
        tr.(fields.status) {
            td.number data-field="share" { (share) }
            td.number data-field="weight" { (count(fields.weight)) }
            td.label data-field="status" { (fields.status) }
            td.soft data-field="cause" { (fields.cause) }
            td {
                details {
                    summary data-field="readable" { (fields.readable) }
                    dl {
                        dt { "in the profile" } dd { code data-field="name" { (fields.name) } }
                        dt { "in the target" } dd { code data-field="counterpart" { (counterpart) } }
                    }
                }
            }
        }
    }
}

/// Lines of tab-separated fields, gzipped and in Base64: small, quick to parse, and inert.
fn pack(rows: &[Row<'_>]) -> String {
    let line = |row: &Row<'_>| {
        let Fields { weight, status, cause, owner, readable, name, counterpart } = row.fields();
        format!("{weight}\t{status}\t{cause}\t{owner}\t{readable}\t{name}\t{counterpart}\n")
    };
    let mut packer = GzEncoder::new(Vec::new(), Compression::new(3));
    let written = rows.chunks(BATCH).try_for_each(|batch| {
        let lines: String = batch.par_iter().map(line).collect();
        packer.write_all(lines.as_bytes())
    });
    STANDARD.encode(written.and_then(|()| packer.finish()).expect("writing to memory cannot fail"))
}
