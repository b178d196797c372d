//! Making small profiles, and reading JSON reports.

use std::collections::BTreeSet;
use std::ffi::OsStr;

use serde_json::Value;

use super::{Outcome, Scratch};

/// An IR profile in text form, from (name, CFG hash, counters). It also serves as a target.
pub fn text_profile(records: &[(impl AsRef<[u8]>, u64, &[u64])]) -> Vec<u8> {
    let mut text = b":ir\n".to_vec();
    for (name, cfg_hash, counters) in records {
        let lines: String = counters.iter().map(|counter| format!("{counter}\n")).collect();
        text.extend(
            [name.as_ref(), format!("\n{cfg_hash}\n{}\n{lines}\n", counters.len()).as_bytes()].concat(),
        );
    }
    text
}

/// The records of a report of `check` that have this status.
pub fn records_with<'r>(report: &'r Value, status: &'r str) -> impl Iterator<Item = &'r Value> {
    report["records"].as_array().expect("a list of records").iter().filter(move |it| it["status"] == status)
}

/// The names of those records.
pub fn names_with<'r>(report: &'r Value, status: &'r str) -> BTreeSet<&'r str> {
    records_with(report, status).map(|record| record["name"].as_str().unwrap()).collect()
}

/// The percentage of the weight that has this status.
pub fn share_of(report: &Value, status: &str) -> f64 {
    100.0 * report["summary"][status]["weight"].as_f64().unwrap()
        / report["profile"]["weight"].as_f64().unwrap()
}

impl Scratch {
    /// The JSON report of `check`, whatever its verdict.
    #[track_caller]
    pub fn check_report(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Value {
        Outcome::of(self.profport_command().args(["check", "--format", "json"]).args(arguments)).json()
    }

    /// Runs profport as in an 80 by 24 terminal, and keeps what fits on the first screen.
    #[track_caller]
    pub fn first_screen(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Outcome {
        let mut outcome = Outcome::of(self.profport_command().env("COLUMNS", "80").args(arguments));
        let rows_of_messages: usize = outcome.stderr.lines().map(|line| line.len().div_ceil(80)).sum();
        let mut rows = rows_of_messages;
        let fits = |line: &&str| {
            rows += line.len().div_ceil(80).max(1);
            rows <= 24
        };
        outcome.stdout = outcome
            .stdout
            .split_inclusive('\n')
            .map(str::trim_end)
            .take_while(fits)
            .collect::<Vec<_>>()
            .join("\n");
        outcome
    }

    /// A folder that holds the calculator's profile and builds, under their names in `fixtures/calc`.
    pub fn with_calc() -> Self {
        let scratch = Self::new();
        for name in
            ["linux.profdata", "linux-instrumented.o", "windows-instrumented.dll", "windows-plain.dll"]
        {
            scratch.copy(super::fixture(&format!("calc/{name}")), name);
        }
        scratch
    }
}
