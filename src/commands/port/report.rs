//! The report of `port`: how much of the input was carried exactly, inferred and left out.

use super::{PortReport, Weights};
use crate::base::text::{count, percent, plural, share};
use crate::commands::receipts::TrainingUse;
use crate::port::Estimates;
use crate::render::{Align, Page, Report, Table, Tone};
use crate::symbol::readable;

/// How many of the heaviest functions the text lists.
const SHOWN: usize = 5;

impl Report for PortReport {
    fn write_text(&self, page: &mut Page) {
        let of_input = |weight: u128| percent(share(weight, self.profile.weight));
        let Weights { exact, inferred, replaced, left_out, .. } = self.weight;
        let form = self.output.version.map_or("text".to_owned(), |version| format!("version {version}"));
        let Estimates { estimated_percent, reachable_new_functions, reachable_new_blocks, .. } =
            self.estimates;
        let (records, profile, target) =
            (plural(self.output.records, "record"), &self.profile.path, &self.target.path);
        let carried = match of_input(exact + inferred) {
            // What training never saw may outweigh all that it did.
            _ if left_out == 0 && !self.estimates.estimated.is_empty() => {
                format!("the counts of {profile} to {target}, which also runs code that was not trained")
            }
            share => format!("{share} of the weight of {profile} to {target}"),
        };
        page.paragraph(&format!("Wrote {} ({form}, {records}), which carries {carried}.", self.output.path));
        page.gap();
        let mut table = Table::new(&[
            ("", Align::Left),
            ("share", Align::Right),
            ("weight", Align::Right),
            ("", Align::Left),
        ]);
        for (tone, label, weight, meaning) in [
            (Tone::Good, "exact", exact, "the graph has the same shape"),
            (Tone::Doubtful, "inferred", inferred, "the graph differs, or the code is inlined"),
            (Tone::Good, "replaced", replaced, "the target's own library or kernels do this work"),
            (Tone::Bad, "left out", left_out, "the target does not have the code, or no longer runs it"),
        ] {
            if weight > 0 || label != "replaced" {
                table.toned_row(tone, [label, &of_input(weight), &count(weight), meaning]);
            }
        }
        table.write(page);
        if let Some(sentence) = TrainingUse::sentence(&self.trainings, self.profile.training.as_deref()) {
            page.gap();
            page.paragraph(&sentence);
        }
        write_heaviest(
            page,
            "Heaviest left out",
            self.left_out.iter().map(|it| [of_input(it.weight.into()), readable(&it.raw_name)]),
        );
        let estimated = self
            .estimates
            .estimated
            .iter()
            .map(|it| [percent(it.percent), readable(&it.raw_name) + if it.new { " (new)" } else { "" }]);
        write_heaviest(page, "Heaviest estimated", estimated);
        page.gap();
        page.paragraph(&format!(
            "{} of the target's weight is estimated. Of its {}, {} left to the compiler's own guesses.",
            percent(estimated_percent),
            plural(self.target.functions, "function"),
            count(self.target.without_record) + if self.target.without_record == 1 { " is" } else { " are" },
        ));
        if reachable_new_functions > 0 {
            page.paragraph(&format!(
                "Trained code can reach {} with {}. How long new code runs is not known.",
                plural(reachable_new_functions, "new function"),
                plural(reachable_new_blocks, "block")
            ));
        }
        if !self.rules.is_empty() {
            page.paragraph(&format!("Rules: {}", self.rules.join(", ")));
        }
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

fn write_heaviest(page: &mut Page, heading: &str, rows: impl ExactSizeIterator<Item = [String; 2]>) {
    if rows.len() > 0 {
        page.heading(heading);
        let mut table = Table::new(&[("", Align::Right), ("", Align::Left)]);
        rows.take(SHOWN).for_each(|row| table.row(row));
        table.write(page);
    }
}
