//! Reads back the part of a JSON report that a comparison needs.

use std::path::PathBuf;

use foldhash::HashMap;
use serde::de::{Error as _, IgnoredAny};
use serde::{Deserialize, Deserializer};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{FileKind, Input, decode_text};
use crate::base::text::SCHEMA;
use crate::binary::{Container, Evidence, Naming, Target, TargetFunction};
use crate::pairing::fit::Status;
use crate::pairing::matching::{self, MatchOptions};
use crate::pairing::rules::Rules;
use crate::profile::Profile;
use crate::symbol::{CfgHash, NameHash, Platform};

const HOW_TO_MAKE_ONE: &str = "A baseline is what `profport check --format json` writes, without --top.";

#[derive(Debug)]
pub struct Baseline {
    pub(super) path: PathBuf,
    pub(super) records: Vec<OldRecord>,
}

#[derive(Debug, Deserialize)]
pub(super) struct OldRecord {
    pub name: Box<str>,
    #[serde(deserialize_with = "name_hash")]
    pub name_hash: NameHash,
    #[serde(deserialize_with = "cfg_hash")]
    pub cfg_hash: CfgHash,
    pub weight: u64,
    pub lost_weight: Option<u64>,
    #[serde(deserialize_with = "status")]
    pub status: Status,
    pub counterpart: Option<OldCounterpart>,
}

#[derive(Debug, Deserialize)]
pub(super) struct OldCounterpart {
    pub name: Box<str>,
}

#[derive(Deserialize)]
struct OldReport {
    schema: u32,
    #[serde(rename = "verdict")]
    _verdict: IgnoredAny,
    truncated: bool,
    records: Vec<OldRecord>,
}

impl Baseline {
    pub fn read(input: &Input) -> Result<Self> {
        let records =
            parse(input).map_err(|error| error.in_file(input.path()).with_advice(HOW_TO_MAKE_ONE))?;
        Ok(Self { path: input.path().to_owned(), records })
    }

    /// The name that each record of `profile` had then. To the matcher, the report is one more target.
    pub(super) fn earlier_names(&self, profile: &Profile<'_>) -> HashMap<(NameHash, CfgHash), NameHash> {
        let platform = Platform::suggested_by(self.records.iter().map(|old| old.name.as_bytes()));
        let mut targets = [Target::new(&self.path, Container::Profile, Evidence::Profile, platform)];
        targets[0].functions.extend(self.records.iter().map(|old| TargetFunction {
            name: old.name.as_bytes().into(),
            name_hash: old.name_hash,
            naming: Naming::Exact,
            // A report has no numbers of counters, and so no shapes.
            shape: None,
        }));
        let matching = Rules::load(&[] as &[&str])
            .and_then(|rules| matching::run(profile, &targets, &rules, MatchOptions::default()));
        let matches = profile.records.iter().zip(matching.unwrap_or_default().matches);
        matches
            .filter_map(|(it, found)| Some((it.key(), found.pair()?.function.resolve(&targets).name_hash)))
            .collect()
    }
}

fn parse(input: &Input) -> Result<Vec<OldRecord>> {
    #[derive(Deserialize)]
    struct Version {
        schema: u32,
    }

    if input.kind() != FileKind::Text {
        let cause = format!("is {}, not a JSON report", input.kind().description());
        return Err(Error::new(ErrorKind::WrongKind, cause));
    }
    let text = decode_text(input.bytes());
    let report = serde_json::from_slice::<OldReport>(&text);
    // Another version may well fail to parse, and is then the better explanation.
    let schema = match &report {
        Ok(report) => report.schema,
        Err(_) => serde_json::from_slice::<Version>(&text).map_or(SCHEMA, |version| version.schema),
    };
    match report {
        _ if schema != SCHEMA => {
            let cause = format!("has report schema {schema}, and this profport reads schema {SCHEMA}");
            Err(Error::new(ErrorKind::Unsupported, cause))
        }
        Err(error) => Err(Error::malformed(format!("is not a complete report of `profport check`: {error}"))),
        Ok(report) if report.truncated => {
            Err(Error::new(ErrorKind::Incompatible, "is truncated: it was written with --top"))
        }
        Ok(report) => Ok(report.records),
    }
}

fn hex<'de, D: Deserializer<'de>>(json: D) -> Result<u64, D::Error> {
    let text = <&str>::deserialize(json)?;
    let number = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
    number.ok_or_else(|| D::Error::custom("a hash is not of the form 0x..."))
}

fn name_hash<'de, D: Deserializer<'de>>(json: D) -> Result<NameHash, D::Error> {
    hex(json).map(NameHash)
}

fn cfg_hash<'de, D: Deserializer<'de>>(json: D) -> Result<CfgHash, D::Error> {
    hex(json).map(CfgHash)
}

fn status<'de, D: Deserializer<'de>>(json: D) -> Result<Status, D::Error> {
    let id = <&str>::deserialize(json)?;
    Status::ALL.into_iter().find(|status| status.id() == id).ok_or_else(|| D::Error::custom("no such status"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_that_is_cut_short_or_mutated_never_panics() {
        let report = br#"{"schema": 1, "verdict": "pass", "truncated": false, "records": [{"name": "f",
            "name_hash": "0x1", "cfg_hash": "0x2", "weight": 3, "status": "applies", "counterpart": null}]}"#;
        let read = |bytes: Vec<u8>| Baseline::read(&Input::from_bytes("old.json", bytes));
        assert_eq!(read(report.to_vec()).unwrap().records[0].cfg_hash, CfgHash(2));
        for at in 0..report.len() {
            assert!(read(report[..at].to_vec()).is_err());
            assert!(read([&report[..at], b"\0", &report[at + 1..]].concat()).is_err());
        }
    }
}
