//! The report for people.

use maud::html;
use rayon::prelude::*;

use super::plot;
use crate::base::text::{count, format_code, path_text, percent, plural};
use crate::commands::check::Owner;
use crate::commands::diff::{Change, DiffReport, Shift};
use crate::profile::Heat;
use crate::render::brief::{Brief, HTML_ROWS, MOST_MARKDOWN_ROWS, TEXT_ROWS};
use crate::render::html::listing;
use crate::render::html::treemap::{self, Piece};
use crate::render::opening::Opening;
use crate::render::{Align, Document, Page, Report, Table, Tone};
use crate::symbol::readable;

impl Report for DiffReport<'_> {
    fn write_text(&self, page: &mut Page) {
        self.brief(self.top.unwrap_or(TEXT_ROWS)).write(page);
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Document for DiffReport<'_> {
    fn markdown(&self, command: &[String]) -> String {
        self.brief(self.top.unwrap_or(TEXT_ROWS).min(MOST_MARKDOWN_ROWS))
            .with_warnings(&self.warnings)
            .markdown(command)
    }

    fn html(&self, command: &[String]) -> String {
        let mut brief = self.brief(self.top.unwrap_or(HTML_ROWS)).with_warnings(&self.warnings);
        let (heading, mut changes) = brief.tables.remove(0);
        changes.remove_column(4);
        let mut ran: Vec<&Shift<'_>> = self.shifts.iter().filter(|it| it.weights[0] > 0).collect();
        ran.par_sort_by_key(|it| std::cmp::Reverse(it.weights[0]));
        let owners: Vec<String> = ran.par_iter().map(|it| Owner::of(it.record.name()).name).collect();
        let pieces = ran.iter().zip(&owners).map(|(it, owner)| Piece {
            owner,
            name: it.record.name(),
            weight: it.weights[0],
            class: it.change.id(),
            is_lost: it.change == Change::GoneCold,
        });
        let legend = || Change::ALL.into_iter().map(|change| (change.id(), meaning(change)));
        let figures = html! {
            .pair {
                section { h2 { "What moved " small { "each function's share of the weight" } } (plot::draw(&self.shifts)) }
                section {
                    h2 { (heading) }
                    (listing(&changes))
                    p.legend { @for (class, meaning) in legend() { span.label.(class) { b { (class) } " " (meaning) } } }
                }
            }
            (treemap::section(html! { "The reference's weight by namespace, crate or directory" }, &Vec::from_iter(pieces), legend()))
        };
        brief.html(command, figures)
    }
}

fn meaning(change: Change) -> &'static str {
    match change {
        Change::GoneCold => "was hot; now optimised for size",
        Change::Absent => "was hot; now has no record",
        Change::Cooled => "from hot to warm, or warm to cold",
        Change::TurnedHot => "hot only now",
        Change::Steady => "treated as before",
    }
}

fn tone(change: Change) -> Tone {
    match change {
        Change::GoneCold => Tone::Bad,
        Change::Absent | Change::Cooled => Tone::Doubtful,
        Change::TurnedHot => Tone::Command,
        Change::Steady => Tone::Good,
    }
}

impl DiffReport<'_> {
    fn brief(&self, rows: usize) -> Brief {
        let limit = |limit: Option<f64>, word| limit.map(|it| format!(" ({word} {it}%)")).unwrap_or_default();
        let headline = format!(
            "The profiles overlap by {}{}, and {} of the reference's weight has gone cold or vanished{}.",
            percent(self.overlap_percent),
            limit(self.limits.min_overlap, "minimum"),
            percent(self.gone_cold_percent()),
            limit(self.limits.max_gone_cold, "limit"),
        );
        let source = |(side, label): (usize, &'static str)| {
            (
                label,
                format!(
                    "{}: {}{}",
                    format_code(&path_text(self.paths[side])),
                    self.names[side]
                        .as_ref()
                        .map(|name| format!("training {}, ", format_code(name)))
                        .unwrap_or_default(),
                    plural(self.profiles[side].records.len(), "record")
                ),
            )
        };
        let sources = ["reference", "profile"].into_iter().enumerate().map(source).collect();

        let table = |last: &[(&'static str, Align)]| {
            Table::new(
                &[&[("change", Align::Left), ("reference", Align::Right), ("profile", Align::Right)], last]
                    .concat(),
            )
        };
        let row = |table: &mut Table, change: Change, [before, after]: [String; 2], last: &[String]| {
            table.toned_row(tone(change), [&[change.id().to_owned(), before, after], last].concat());
        };
        let mut changes = table(&[("functions", Align::Right), ("meaning", Align::Left)]);
        for change in Change::ALL {
            if let functions @ 1.. = self.functions(change) {
                row(
                    &mut changes,
                    change,
                    self.shares(change).map(percent),
                    &[count(functions), meaning(change).into()],
                );
            }
        }
        let mut functions = table(&[("function", Align::Left)]);
        for it in self.changed().take(rows) {
            let standing = |side: usize| match it.heats[side] {
                Some(Heat::Hot) => format!("{} hot ", percent(it.shares[side])),
                Some(Heat::Warm) => format!("{} warm", percent(it.shares[side])),
                Some(Heat::Cold) => format!("{} cold", percent(it.shares[side])),
                None => "none".into(),
            };
            row(&mut functions, it.change, [0, 1].map(standing), &[readable(it.record.name())]);
        }
        let mut owners = table(&[("namespace, crate or directory", Align::Left)]);
        for ((owner, change), shares) in self.by_owner().into_iter().take(rows) {
            row(&mut owners, change, shares.map(percent), &[owner.name]);
        }
        Brief {
            opening: Opening { job: "diff", verdict: self.verdict(), headline, sources },
            tables: vec![("Weight by change", changes), ("Functions", functions), ("Owners", owners)],
            notes: self.notes(rows),
        }
    }

    fn notes(&self, rows: usize) -> Vec<String> {
        let more = (self.shifts.len() - self.functions(Change::Steady)).saturating_sub(rows);
        let has_stopped =
            self.changed().take(TEXT_ROWS).any(|it| it.change == Change::GoneCold && it.weights[1] == 0);
        let notes = [
            (more > 0).then(|| format!("{} more functions changed: --top lists them.", count(more))),
            has_stopped.then(|| {
                "Some hot code did not run at all. If the workload is the same, a process may have written no counts: \
                 one that is killed or sandboxed, or calls `_exit`, writes none."
                    .into()
            }),
            self.builds_differ.then(|| {
                format!(
                    "The builds differ, so the overlap is approximate: {} of the weight is compared by function \
                     totals, and \
                     elsewhere the same counter may be on different branches. By function totals alone they overlap \
                     by {}. Two \
                     packs are compared branch by branch.",
                    percent(self.rough_percent),
                    percent(self.function_overlap_percent)
                )
            }),
        ];
        let other = |(name, overlap): &(String, f64)| {
            format!(
                "The training {} overlaps by {}: --training shows it.",
                format_code(name),
                percent(*overlap)
            )
        };
        notes.into_iter().flatten().chain(self.others.iter().map(other)).collect()
    }
}
