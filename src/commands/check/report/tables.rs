//! The tables that text and Markdown share. `Code` turns a name into a cell of the format at hand.

use super::sentences::about_target;
use crate::base::io::{printable, some_of};
use crate::base::text::{count, format_code, path_text, percent};
use crate::commands::check::{Changes, CheckReport};
use crate::pairing::fit::{Judged, Status, Tally, target_label};
use crate::pairing::matching::Cause;
use crate::render::legend::evidence_id;
use crate::render::{Align, Table};
use crate::symbol::readable;

pub(super) type Code = fn(&str) -> String;

/// A table, and how many more rows there would be.
pub(super) struct Listing {
    pub table: Table,
    pub left_out: usize,
}

impl CheckReport<'_> {
    /// `applies`, and each other status that has records.
    pub(super) fn statuses(&self) -> impl Iterator<Item = (Status, Tally)> {
        let all = Status::ALL.into_iter().map(|status| (status, self.comparison.totals.of(status)));
        all.filter(|(status, tally)| *tally != Tally::default() || *status == Status::Applies)
    }

    /// The heaviest causes. Those that hold next to nothing are shown only if there are no others.
    pub(super) fn main_causes(&self, most: usize) -> Vec<(Cause, Tally)> {
        let totals = &self.comparison.totals;
        let mut causes = totals.causes(|_| true);
        let weighty = causes.iter().filter(|(_, tally)| totals.share(tally.weight) >= 0.05).count();
        causes.truncate(weighty.max(1).min(most));
        causes
    }

    /// The heaviest lost functions, or if nothing that ran is lost, the heaviest that are in doubt.
    pub(super) fn heaviest_losses(&self, most: usize, code: Code) -> Table {
        let totals = &self.comparison.totals;
        let (title, part): (_, fn(&Judged<'_>) -> u64) = match totals.lost().weight {
            0 => ("heaviest unverified functions", |it| it.not_known),
            _ => ("heaviest lost functions", |it| it.lost),
        };
        let mut table =
            Table::new(&[("weight", Align::Right), ("status", Align::Left), (title, Align::Left)]);
        for it in self.comparison.heaviest(most, |it| Some(part(it)).filter(|&weight| weight > 0)) {
            table.row([
                totals.percent(part(&it)),
                if part(&it) < it.weight / 2 { "in part" } else { it.status().id() }.into(),
                code(&readable(it.record.name())),
            ]);
            if let Some(difference) =
                self.comparison.cfg_difference(&it).filter(|_| it.status() == Status::CfgDiffers)
            {
                table.row([String::new(), String::new(), format!("  ({})", difference.describe())]);
            }
        }
        table
    }

    /// Most loss first.
    pub(super) fn target_listing(&self, most: usize, code: Code) -> Listing {
        let comparison = &self.comparison;
        let outcomes = &comparison.by_target;
        let mut order: Vec<usize> = (0..outcomes.len()).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(outcomes[index].loss().weight));
        let mut table = Table::new(&[
            ("lost", Align::Right),
            ("functions", Align::Right),
            ("no record", Align::Right),
            ("evidence", Align::Left),
            ("verdict", Align::Left),
            ("target", Align::Left),
        ]);
        for &index in order.iter().take(most) {
            let target = &comparison.targets[index];
            table.row([
                comparison.totals.percent(outcomes[index].loss().weight),
                count(target.functions.len()),
                count(outcomes[index].without_record),
                evidence_id(target.evidence).into(),
                outcomes[index]
                    .own_totals
                    .as_ref()
                    .map_or("", |totals| totals.verdict(self.limits.max_loss).id())
                    .into(),
                code(&target_label(target)),
            ]);
        }
        if comparison.rivals.is_empty() {
            table.remove_column(4);
        }
        Listing { table, left_out: order.len().saturating_sub(most) }
    }

    /// A label and a description for each kind of input.
    pub(super) fn sources(&self) -> Vec<(&'static str, String)> {
        let comparison = &self.comparison;
        let profile = format_code(&path_text(&comparison.inputs.profile));
        let target = match &comparison.targets[..] {
            [only] => format!("{}: {}", format_code(&target_label(only)), about_target(only)),
            several => format!("{} files, listed below", count(several.len())),
        };
        let mut sources =
            vec![("profile", format!("{profile}: {}", self.about_profile())), ("target", target)];
        let artifacts = Vec::from_iter(
            self.built.iter().flat_map(|it| &it.artifacts).map(|it| format_code(&it.to_string())),
        );
        sources.extend((!artifacts.is_empty()).then(|| ("files", some_of(&artifacts))));
        let quoted = |name: &String| format_code(&printable(name.as_bytes()));
        let rules: Vec<String> = comparison.matching.rules_used.iter().map(quoted).collect();
        sources.extend((!rules.is_empty()).then(|| ("rules", rules.join(", "))));
        sources
    }
}

impl Changes {
    /// Up to `most` functions of each kind.
    pub(super) fn table(&self, most: usize, code: Code) -> Table {
        let mut table =
            Table::new(&[("weight", Align::Right), ("change", Align::Left), ("function", Align::Left)]);
        for (label, kind) in self.kinds() {
            for change in kind.functions.iter().take(most) {
                table.row([
                    percent(kind.share(change)),
                    label.into(),
                    code(&readable(change.name.as_bytes())),
                ]);
            }
        }
        table
    }
}
