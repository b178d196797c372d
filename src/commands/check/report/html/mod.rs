//! The report as one self-contained web page. All but the search and sort work without scripts.

mod records;

use maud::{Html, html};

use crate::base::text::{command_line, count, format_warning};
use crate::commands::check::CheckReport;
use crate::pairing::fit::{Status, Tally};
use crate::render::html::treemap::{self, Piece};
use crate::render::html::{listing, prose};
use records::Row;

const LISTED: usize = 20;

impl CheckReport<'_> {
    pub(super) fn as_html(&self, command: &[String]) -> String {
        let rows = records::rows(&self.comparison);
        let totals = &self.comparison.totals;
        let ran = rows.iter().take_while(|row| row.judged.weight > 0);
        let pieces = ran.map(|Row { judged, owner }| Piece {
            owner,
            name: judged.record.name(),
            weight: judged.weight,
            class: judged.status().id(),
            is_lost: judged.status().is_lost(),
        });
        let legend =
            Status::ALL.iter().filter(|&&it| totals.of(it).weight > 0).map(|&it| (it.id(), self.meaning(it)));
        let title =
            html! { "Weight by namespace, crate or directory " small { "choose one to list its records" } };
        let body = html! {
            .pair { (self.chart()) (self.advice()) }
            (self.changes_and_targets())
            (treemap::section(title, &Vec::from_iter(pieces), legend))
            (records::section(totals, &rows, self.top))
            script { (Html::from_already_escaped_const(include_str!("table.js"))) }
        };
        self.opening().html(command, body)
    }

    fn chart(&self) -> Html {
        let totals = &self.comparison.totals;
        let width = |tally: Tally| format!("width:{:.2}%", totals.share(tally.weight));
        let figures = |tally: Tally| {
            html! {
                td.number { (totals.percent(tally.weight)) }
                td.meter { @if tally.weight > 0 { span style=(width(tally)) {} } }
                td.number { (count(tally.records)) }
            }
        };
        html! {
            section {
                h2 { "Weight by status and cause" }
                .stack aria-hidden="true" {
                    @for (status, tally) in self.statuses().filter(|(_, tally)| tally.weight > 0) {
                        span.(status.id()) style=(width(tally)) {
                            @if totals.share(tally.weight) > 14.0 { (status.id()) }
                        }
                    }
                }
                table.chart {
                    thead { tr { th { "Status and cause" } th.number { "Weight" } td {} th.number { "Records" } } }
                    @for (status, tally) in self.statuses() {
                        tbody.(status.id()) {
                            tr { th.label scope="row" title=(self.meaning(status)) { (status.id()) } (figures(tally)) }
                            @for (cause, tally) in totals.causes(|it| it == status) {
                                tr.cause {
                                    th scope="row" {
                                        details {
                                            summary { (cause.id()) }
                                            p { (prose(cause.sentence())) " " (prose(cause.advice_for(self.comparison.profile.flags))) }
                                        }
                                    }
                                    (figures(tally))
                                }
                            }
                        }
                    }
                }
            }
        }
    }

    fn advice(&self) -> Html {
        let steps = self.steps();
        html! {
            section {
                h2 { "Why, and what to do next" }
                @for (cause, tally) in self.main_causes(2) {
                    p { b { (self.comparison.totals.percent(tally.weight)) " " (cause.id()) ". " } (prose(cause.sentence())) }
                }
                @for finding in &self.findings { p.notice { (prose(&finding.paragraph(LISTED))) } }
                @for warning in self.comparison.warnings.iter().take(LISTED) {
                    p.notice { (prose(&format_warning(warning))) }
                }
                @if steps.is_empty() { p { "There is nothing to fix." } }
                ol {
                    @for step in &steps {
                        li {
                            p { (prose(&step.text)) }
                            @if !step.command.is_empty() { pre { @for word in &step.command { span { (command_line([word])) } " " } } }
                        }
                    }
                }
                p.soft { (self.coverage()) @for caveat in self.caveats() { " " (caveat) } }
            }
        }
    }

    fn changes_and_targets(&self) -> Html {
        html! {
            @if let Some((changes, sentence)) = self.changes.as_ref().zip(self.since_baseline()) {
                section { h2 { (sentence) } (listing(&changes.table(LISTED, str::to_owned))) }
            }
            @if self.comparison.targets.len() > 1 {
                section { h2 { "Loss by target" } (listing(&self.target_listing(usize::MAX, str::to_owned).table)) }
            }
        }
    }
}
