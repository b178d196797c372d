//! `capture` around Cargo, what it did to its folder, and what `show` says of one.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitStatus;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::io::printable;
use crate::base::text::{SCHEMA, count, path_text, plural};
use crate::build::{Build, CARGO_SUBFOLDER, gather_units, require_building};
use crate::commands::show::CaptureDescription;
use crate::launcher::folder::Unfinished;
use crate::launcher::process::{absolute, run};
use crate::launcher::{Summary, Task};
use crate::render::{Page, Report, Tone};

/// Runs a Cargo build, and makes `capture` hold the crates that were linked into what it asked for.
pub fn around_cargo(command: &[OsString], capture: &Path, dir: &Path) -> Result<(ExitStatus, Summary)> {
    require_building(command)?;
    let (build, capture) = (Build::begin(dir, command, command)?, absolute(capture)?);
    let mark = Unfinished::begin(&capture.join(CARGO_SUBFOLDER), None)?;
    let status = run(&mut build.create_command(command, Task::Capture(capture.clone()), false)?)?;
    let gather = |manifest: &_, _| status.success().then(|| gather_units(manifest, &capture)).transpose();
    let Some(summary) = build.finish(status.success(), gather)? else {
        return Ok((status, Summary::default()));
    };
    mark.finish().map(|()| (status, summary))
}

/// The result of `capture`, in units.
#[derive(Debug, Serialize)]
pub struct CaptureReport {
    schema: u32,
    path: String,
    #[serde(flatten)]
    summary: Summary,
}

impl CaptureReport {
    pub fn new(folder: &Path, summary: Summary) -> Self {
        Self { schema: SCHEMA, path: path_text(folder), summary }
    }
}

impl Report for CaptureReport {
    fn write_text(&self, page: &mut Page) {
        let Summary { captured, unchanged, removed, skipped, .. } = self.summary;
        let [new, same, gone] = [captured, unchanged, removed].map(count);
        let units = plural(captured + unchanged, "unit");
        page.paragraph(&format!(
            "{}: {units} ({new} captured, {same} up to date), {gone} removed.",
            self.path
        ));
        if skipped > 0 {
            page.paragraph(&format!(
                "Passed over {} without C, C++ or Objective-C code.",
                plural(skipped, "command")
            ));
        }
    }

    fn warnings(&self) -> &[String] {
        &self.summary.warnings
    }
}

impl Report for CaptureDescription {
    fn write_text(&self, page: &mut Page) {
        let state = if self.whole { "a whole" } else { "an incomplete" };
        let (units, functions) = (plural(self.units, "unit"), plural(self.functions, "function"));
        page.paragraph(&format!("{}: {state} capture of {units}, with {functions}", self.path));
        if self.origins.is_empty() {
            page.paragraph("It does not say which compiler made it.");
        }
        for origin in &self.origins {
            let options = Vec::from_iter(origin.options.iter().map(|option| printable(option.as_bytes())));
            page.item(Tone::Plain, "  compiler  ", &origin.to_string());
            page.item(Tone::Plain, "  options   ", &options.join(" "));
        }
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
