//! The report for an issue or a job summary. Every part is bounded, so that it fits a GitHub comment.

use crate::base::text::{count, format_warning};
use crate::commands::check::{CheckReport, lost_by_owner};
use crate::render::markdown::{Markdown, bounded_command, code, name, prose, sentence};
use crate::render::{Align, Table};

const ROWS: usize = 10;
const MOST_FUNCTIONS: usize = 20;
impl CheckReport<'_> {
    pub(super) fn as_markdown(&self, command: &[String]) -> String {
        let mut markdown = self.opening().markdown();
        if self.comparison.totals.judged.weight > 0 {
            self.markdown_totals(&mut markdown);
        }
        self.markdown_steps(&mut markdown);
        self.markdown_losses(&mut markdown);

        let warnings = self.comparison.warnings.iter().take(ROWS / 2);
        let warnings = warnings.map(|warning| format_warning(warning));
        markdown.list(
            [self.coverage()].into_iter().chain(self.caveats()).chain(warnings).map(|it| sentence(&it)),
        );
        markdown.signed(command)
    }

    fn markdown_totals(&self, markdown: &mut Markdown) {
        let totals = &self.comparison.totals;
        let columns = |first, last| {
            [(first, Align::Left), ("weight", Align::Right), ("records", Align::Right), (last, Align::Left)]
        };
        let mut statuses = Table::new(&columns("status", "meaning"));
        for (status, tally) in self.statuses() {
            statuses.row([
                code(status.id()),
                totals.percent(tally.weight),
                count(tally.records),
                self.meaning(status).into(),
            ]);
        }
        markdown.table("", &statuses);

        let mut causes = Table::new(&columns("cause", "description and fix"));
        for (cause, tally) in self.main_causes(ROWS) {
            let text =
                prose(&format!("{} {}", cause.sentence(), cause.advice_for(self.comparison.profile.flags)));
            causes.row([code(cause.id()), totals.percent(tally.weight), count(tally.records), text]);
        }
        markdown.table("Why", &causes);
        markdown.list(self.findings.iter().map(|finding| sentence(&finding.paragraph(ROWS / 2))));
    }

    fn markdown_steps(&self, markdown: &mut Markdown) {
        let steps = self.steps();
        if !steps.is_empty() {
            markdown.block("### Next");
        }
        for step in steps {
            markdown.block(&prose(&step.text));
            if !step.command.is_empty() {
                markdown.command(&bounded_command(&step.command));
            }
        }
    }

    fn markdown_losses(&self, markdown: &mut Markdown) {
        let comparison = &self.comparison;
        if let Some((changes, sentence)) = self.changes.as_ref().zip(self.since_baseline()) {
            markdown.block("### Changes");
            markdown.block(&prose(&sentence));
            markdown.table("", &changes.table(ROWS / 2, name));
        }
        markdown
            .table("Functions", &self.heaviest_losses(self.top.unwrap_or(ROWS).min(MOST_FUNCTIONS), name));

        let mut owners =
            Table::new(&[("lost", Align::Right), ("namespace, crate or directory", Align::Left)]);
        for (owner, lost) in lost_by_owner(comparison).iter().take(ROWS / 2) {
            owners.row([comparison.totals.percent(lost.weight), name(&owner.name)]);
        }
        markdown.table("Owners", &owners);
        if comparison.targets.len() > 1 {
            let listing = self.target_listing(ROWS, name);
            markdown.table("Targets", &listing.table);
            if listing.left_out > 0 {
                markdown.block(&format!("And {} more.", count(listing.left_out)));
            }
        }
    }
}
