//! What `merge` wrote, and from how many inputs.

use crate::base::text::{count, plural};
use crate::commands::merge::{InputCounts, MergeReport, Output};
use crate::profile::oldest_llvm_reading;
use crate::render::{Align, Page, Report, Table};

impl Report for MergeReport {
    fn write_text(&self, page: &mut Page) {
        let Output { path, kind, version, records, weight } = &self.output;
        let InputCounts { merged, empty, unusable } = self.inputs;
        let inputs = match empty + unusable {
            0 => plural(merged, "input"),
            left_out => format!("{} of {}", count(merged), plural(merged + left_out, "input")),
        };
        let form = version.map_or("text".to_owned(), |version| {
            format!("version {version} (LLVM {} or later)", oldest_llvm_reading(version))
        });
        let contents = format!("{}, weight {}", plural(*records, "record"), count(weight));
        page.paragraph(&format!("Merged {inputs} into {path}: {kind} profile, {form}, {contents}."));
        let mut table =
            Table::new(&[("weight", Align::Right), ("times", Align::Right), ("workload", Align::Left)]);
        self.balanced.iter().for_each(|it| table.row([count(it.weight), count(it.factor), it.input.clone()]));
        table.write(page);
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
