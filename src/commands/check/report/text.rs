//! The report for a terminal, kept to one screen unless `--top` asks for more.

use crate::base::text::{count, shorten};
use crate::commands::check::{CheckReport, lost_by_owner};
use crate::render::legend::{mark, records_cell, tone};
use crate::render::{Align, Document, Page, Report, Table, Tone};

const FUNCTIONS: usize = 5;
const CAUSES: usize = 3;
const TARGETS: usize = 8;
const OWNERS: usize = 4;
const WIDEST_BAR: usize = 76;

impl Report for CheckReport<'_> {
    fn write_text(&self, page: &mut Page) {
        self.opening().write(page);
        if self.comparison.totals.judged.weight > 0 {
            self.write_statuses(page);
            self.write_reasons(page);
        }
        self.write_steps(page);
        if self.comparison.totals.judged.weight > 0 {
            self.write_functions(page);
        }
    }

    fn warnings(&self) -> &[String] {
        &self.comparison.warnings
    }
}

impl Document for CheckReport<'_> {
    fn markdown(&self, command: &[String]) -> String {
        self.as_markdown(command)
    }

    fn html(&self, command: &[String]) -> String {
        self.as_html(command)
    }
}

impl CheckReport<'_> {
    /// `--top` lengthens every list, and shortens only that of functions.
    fn at_least(&self, rows: usize) -> usize {
        self.top.map_or(rows, |top| top.max(rows))
    }

    fn write_statuses(&self, page: &mut Page) {
        let totals = &self.comparison.totals;
        let width = WIDEST_BAR.min(page.width() - 4) as f64;
        let (mut weight, mut drawn) = (0, 0);
        let parts = self.statuses().map(|(status, tally)| {
            weight += tally.weight;
            let start =
                std::mem::replace(&mut drawn, (width * totals.share(weight) / 100.0).round() as usize);
            (tone(status), mark(status).repeat(drawn - start))
        });
        page.gap();
        page.spans([(Tone::Plain, "  [".into())].into_iter().chain(parts).chain([(Tone::Plain, "]".into())]));

        let mut table =
            Table::new(&[("", Align::Left), ("", Align::Right), ("", Align::Right), ("", Align::Left)]);
        for (status, tally) in self.statuses() {
            let label = format!("{} {}", mark(status), status.id());
            let records = records_cell(tally.records);
            table.toned_row(
                tone(status),
                [label, totals.percent(tally.weight), records, self.meaning(status).into()],
            );
        }
        table.write(page);
    }

    fn write_reasons(&self, page: &mut Page) {
        page.gap();
        let mut label = "Why   ";
        for (cause, tally) in self.main_causes(self.at_least(CAUSES)) {
            let weight = self.comparison.totals.percent(tally.weight);
            page.item(Tone::Strong, label, &format!("{weight} {}: {}", cause.id(), cause.sentence()));
            label = "      ";
        }
        for finding in &self.findings {
            page.item(Tone::Doubtful, "Note  ", &finding.paragraph(self.at_least(FUNCTIONS)));
        }
    }

    fn write_steps(&self, page: &mut Page) {
        if self.comparison.totals.judged.weight == 0 {
            page.gap();
        }
        let mut label = "Next  ";
        for step in self.steps() {
            page.item(Tone::Strong, label, &step.text);
            if !step.command.is_empty() {
                page.command(&step.command);
            }
            label = "      ";
        }
    }

    fn write_functions(&self, page: &mut Page) {
        let (comparison, most) = (&self.comparison, self.top.unwrap_or(FUNCTIONS));
        page.gap();
        if let Some((changes, sentence)) = self.changes.as_ref().zip(self.since_baseline()) {
            page.paragraph(&sentence);
            changes.table(most, str::to_owned).write(page);
            page.gap();
        }
        self.heaviest_losses(most, str::to_owned).write(page);
        page.gap();
        if comparison.targets.len() > 1 {
            let listing = self.target_listing(self.at_least(TARGETS), str::to_owned);
            listing.table.write(page);
            if listing.left_out > 0 {
                page.line(&format!("  and {} more; --top lists them", count(listing.left_out)));
            }
            page.gap();
        }
        let owners = lost_by_owner(comparison);
        if owners.len() > 1 {
            let owners = owners.iter().take(self.at_least(OWNERS));
            let owners = owners.map(|(it, lost)| {
                format!("{} {}", shorten(&it.name, 40), comparison.totals.percent(lost.weight))
            });
            page.paragraph(&format!("Loss by owner: {}.", owners.collect::<Vec<_>>().join(", ")));
        }
        page.paragraph(&self.coverage());
        self.caveats().iter().for_each(|caveat| page.paragraph(caveat));
    }
}
