//! What `pack` wrote.

use crate::base::text::{count, percent, plural};
use crate::commands::pack::PackReport;
use crate::render::{Page, Report};

impl Report for PackReport {
    fn write_text(&self, page: &mut Page) {
        page.paragraph(&format!(
            "Packed {} into {} ({} bytes): {}, weight {}, and the graphs of {}.",
            plural(self.inputs.merged, "input"),
            self.path,
            count(self.bytes),
            plural(self.records, "record"),
            count(self.weight),
            plural(self.functions, "function"),
        ));
        if let Some(share) = self.imported_percent {
            page.paragraph(&format!(
                "{} of the profile's weight fits the build, and was imported.",
                percent(share)
            ));
        }
        for training in &self.trainings {
            let origins =
                Vec::from_iter(training.trained_with.iter().map(|origin| format!(" Trained with {origin}.")));
            page.paragraph(&format!(
                "Training `{}`: weight {}.{}",
                training.name,
                count(training.weight),
                origins.concat()
            ));
        }
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
