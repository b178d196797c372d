//! The report of `remap`: what was renamed, and what applied before and after.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::base::io::{printable, some_of};
use crate::base::text::{Hex, SCHEMA, name_text, path_text, percent, plural, share};
use crate::commands::remap::{BeforeAndAfter, RemapReport, remap_with_target};
use crate::pairing::fit::{Inputs, Status, Tally};
use crate::pairing::matching::Cause;
use crate::profile::oldest_llvm_reading;
use crate::render::legend::{records_cell, tone};
use crate::render::{Align, Page, Report, Table, Tone};
use crate::symbol::readable;

const DROPPED_SHOWN: usize = 3;

const PLACEMENT: &str = "An equal CFG hash does not prove that the counters sit on the same edges. `profport port` \
handles that and changed CFGs, given captures of both builds and the profile as it was trained.";

impl RemapReport {
    fn percent(&self, weight: impl Into<u128>) -> String {
        percent(share(weight, self.input.weight))
    }

    fn write_actions(&self, page: &mut Page) {
        let mut table =
            Table::new(&[("", Align::Left), ("", Align::Right), ("", Align::Right), ("", Align::Left)]);
        for (action, tally, meaning) in [
            ("renamed", self.renamed(), "with every reference to them"),
            ("kept", self.kept(), "under their old names"),
            ("copied", self.copied(), "to further constructor or destructor variants"),
            ("dropped", self.dropped(), "an exact or heavier record has their new name"),
            ("left out", self.left_out, "of the renamed: they never ran, and might be another instance"),
        ] {
            if tally.records > 0 || action == "renamed" {
                table.row([
                    action.into(),
                    self.percent(tally.weight),
                    records_cell(tally.records),
                    meaning.into(),
                ]);
            }
        }
        table.write(page);

        let mut table = Table::new(&[("weight", Align::Right), ("heaviest dropped records", Align::Left)]);
        for record in self.outcome.dropped.iter().take(DROPPED_SHOWN).filter(|record| record.weight > 0) {
            table.row([self.percent(record.weight), readable(&record.name)]);
        }
        page.gap();
        table.write(page);
    }

    fn write_fit(&self, fit: &BeforeAndAfter, page: &mut Page) {
        let mut table = Table::new(&[
            ("weight", Align::Left),
            ("before", Align::Right),
            ("after", Align::Right),
            ("", Align::Left),
        ]);
        for status in Status::ALL {
            let [before, after] = [&fit.before, &fit.after].map(|it| it.percent(it.of(status).weight));
            if status == Status::Applies || (fit.before.of(status) + fit.after.of(status)).records > 0 {
                table.toned_row(tone(status), [status.id().into(), before, after, status.meaning().into()]);
            }
        }
        page.gap();
        table.write(page);
        page.gap();

        let after = &fit.after;
        let nameless = after.matching(|status, cause| {
            status == Status::Renamed || (status == Status::Missing && cause == Some(Cause::ManglingScheme))
        });
        let advice = |cause: Cause| cause.advice_for(self.flags);
        let remainders = [
            (
                nameless,
                "could not be renamed, as the target does not have the complete mangled names. Pass its \
            objects, its linker map (`/map`) or an instrumented build."
                    .into(),
            ),
            (
                after.of(Status::CfgDiffers),
                "has another CFG in the target, which renaming cannot fix.".into(),
            ),
            (after.of(Status::Ambiguous), format!("is ambiguous. {}", advice(Cause::SeveralCandidates))),
            (after.not_known(), format!("may or may not apply. {}", advice(Cause::NoCfgHash))),
        ];
        for (tally, text) in remainders.into_iter().filter(|(tally, _)| after.share(tally.weight) >= 0.05) {
            page.item(Tone::Strong, "Left  ", &format!("{} {text}", after.percent(tally.weight)));
        }
    }
}

impl Report for RemapReport {
    fn write_text(&self, page: &mut Page) {
        let form =
            self.version.map_or("text, which must be merged before a compiler reads it".into(), |version| {
                format!("version {version}, for LLVM {} and later", oldest_llvm_reading(version))
            });
        page.item(Tone::Good, "Wrote ", &format!("{}: {form}.", path_text(&self.output)));
        let targets = self.fit.as_ref().map_or(&[][..], |fit| &fit.targets);
        for (label, names) in [("  target   ", targets), ("  rules    ", &self.rules)] {
            page.item(Tone::Plain, label, &printable(some_of(names).as_bytes()));
        }
        page.gap();
        self.write_actions(page);
        match &self.fit {
            Some(fit) => self.write_fit(fit, page),
            None => page.gap(),
        }
        if self.left_for_a_target.records > 0 {
            let left = self.left_for_a_target;
            let text = format!(
                "{} with {} of the weight may need other names. Some rules declare only equivalent types, so the \
                 new names must come from the target:",
                plural(left.records, "record"),
                self.percent(left.weight)
            );
            page.item(Tone::Strong, "Left  ", &text);
            page.command(remap_with_target(&self.inputs));
        } else if self.fit.is_none() {
            page.item(
                Tone::Strong,
                "Next  ",
                "No target was given, so nothing shows how much will apply. To see:",
            );
            let inputs = Inputs { for_llvm: self.inputs.for_llvm, ..Inputs::new(&self.output, ["TARGET"]) };
            page.command(inputs.command(&["check"]));
        }
        if self.flags.can_be_ported() {
            page.item(Tone::Doubtful, "Note  ", PLACEMENT);
            page.command(
                self.inputs
                    .clone()
                    .port_command(self.is_pack, self.fit.as_ref().is_some_and(|fit| fit.is_one_capture)),
            );
        }
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Serialize for RemapReport {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Document<'r> {
            schema: u32,
            profile: Source,
            output: serde_json::Value,
            targets: &'r [String],
            rules: &'r [String],
            unused_rules: &'r [String],
            warnings: &'r [String],
            renamed: Tally,
            kept: Tally,
            copied: Tally,
            dropped: Tally,
            left_out: Tally,
            needs_a_target: Tally,
            before: Option<BTreeMap<&'static str, Tally>>,
            after: Option<BTreeMap<&'static str, Tally>>,
            note: Option<&'static str>,
            dropped_records: Vec<serde_json::Value>,
        }

        #[derive(Serialize)]
        struct Source {
            path: String,
            #[serde(flatten)]
            tally: Tally,
        }

        let dropped = self.outcome.dropped.iter().map(|it| {
            json!({"name": name_text(&it.name), "cfg_hash": Hex(it.cfg_hash.0), "weight": it.weight, "new_name": name_text(&it.new_name)})
        });
        let document = Document {
            schema: SCHEMA,
            profile: Source { path: path_text(&self.inputs.profile), tally: self.input },
            output: json!({"path": path_text(&self.output), "version": self.version}),
            targets: self.fit.as_ref().map_or(&[], |fit| &fit.targets),
            rules: &self.rules,
            unused_rules: &self.unused_rules,
            warnings: &self.warnings,
            renamed: self.renamed(),
            kept: self.kept(),
            copied: self.copied(),
            dropped: self.dropped(),
            left_out: self.left_out,
            needs_a_target: self.left_for_a_target,
            before: self.fit.as_ref().map(|fit| fit.before.summary()),
            after: self.fit.as_ref().map(|fit| fit.after.summary()),
            note: self.flags.can_be_ported().then_some(PLACEMENT),
            dropped_records: dropped.collect(),
        };
        document.serialize(json)
    }
}
