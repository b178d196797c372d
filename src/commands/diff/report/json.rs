//! The report for scripts.

use serde::{Serialize, Serializer};

use crate::base::text::{SCHEMA, name_text, path_text};
use crate::commands::check::{Owner, Verdict};
use crate::commands::diff::{Change, DiffLimits, DiffReport};
use crate::profile::{Heat, Thresholds};

#[derive(Serialize)]
struct Json<'r> {
    schema: u32,
    verdict: Option<Verdict>,
    reference: Input,
    profile: Input,
    limits: DiffLimits,
    overlap_percent: f64,
    rough_percent: f64,
    function_overlap_percent: f64,
    gone_cold_percent: f64,
    absent_percent: f64,
    turned_hot_percent: f64,
    warnings: &'r [String],
    owners: Vec<Group>,
    truncated: bool,
    functions: Vec<Function>,
}

#[derive(Serialize)]
struct Input {
    path: String,
    training: Option<String>,
    records: usize,
    thresholds: Option<Thresholds>,
}

#[derive(Serialize)]
struct Group {
    #[serde(flatten)]
    owner: Owner,
    change: Change,
    reference_percent: f64,
    profile_percent: f64,
}

#[derive(Serialize)]
struct Function {
    name: String,
    change: Change,
    reference: Option<Standing>,
    profile: Option<Standing>,
}

#[derive(Serialize)]
struct Standing {
    heat: Heat,
    weight: u64,
    percent: f64,
}

impl Serialize for DiffReport<'_> {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        let [reference, profile] = [0, 1].map(|side| Input {
            path: path_text(self.paths[side]),
            training: self.names[side].clone(),
            records: self.profiles[side].records.len(),
            thresholds: Thresholds::of(self.profiles[side]),
        });
        let top = self.top.unwrap_or(usize::MAX);
        let functions = self.changed().take(top).map(|it| {
            let [reference, profile] = [0, 1].map(|side| {
                it.heats[side].map(|heat| Standing {
                    heat,
                    weight: it.weights[side],
                    percent: it.shares[side],
                })
            });
            let name = it.record.name();
            Function { name: name_text(name).into_owned(), change: it.change, reference, profile }
        });
        let owners = self.by_owner().into_iter().take(top).map(
            |((owner, change), [reference_percent, profile_percent])| Group {
                owner,
                change,
                reference_percent,
                profile_percent,
            },
        );
        let report = Json {
            schema: SCHEMA,
            verdict: self.verdict(),
            reference,
            profile,
            limits: self.limits,
            overlap_percent: self.overlap_percent,
            rough_percent: self.rough_percent,
            function_overlap_percent: self.function_overlap_percent,
            gone_cold_percent: self.gone_cold_percent(),
            absent_percent: self.shares(Change::Absent)[0],
            turned_hot_percent: self.shares(Change::TurnedHot)[1],
            warnings: &self.warnings,
            owners: owners.collect(),
            truncated: self.changed().nth(top).is_some(),
            functions: functions.collect(),
        };
        report.serialize(json)
    }
}
