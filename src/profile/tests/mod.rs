//! Tests that span the forms of a profile.

mod damage;
mod round_trip;
mod text;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::record::Bitmaps;
use super::*;
use crate::base::error::Result;
use crate::base::io::Input;
use crate::symbol::{CfgHash, NameHash};

/// Seeded, so that a failure repeats.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn input(bytes: impl Into<Vec<u8>>) -> Input {
    Input::from_bytes("test", bytes.into())
}

/// The file that `write` makes, and its warnings.
pub fn written(profile: &Profile<'_>, options: WriteOptions) -> Result<(Input, Vec<String>)> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    let warnings = write(profile, &path, &options)?.warnings;
    Ok((input(std::fs::read(path).unwrap()), warnings))
}

pub fn sorted<'a>(profile: &Profile<'a>) -> Vec<Record<'a>> {
    let mut records = profile.records.clone();
    records.sort_by_key(Record::key);
    records
}

/// An IR profile that uses everything which version 12 can hold. Names often repeat under other hashes.
fn any_profile() -> impl Strategy<Value = Profile<'static>> {
    let name = || (0..40u8).prop_map(|number| format!("dir/a b.c;f{number}").into_bytes());
    let sites = |prefix: &'static str| {
        let value = (0..9u64).prop_map(move |n| {
            if prefix.is_empty() { n } else { NameHash::of(format!("{prefix}{n}").as_bytes()).0 }
        });
        vec(vec((value, any::<u64>()), 0..4), 0..3)
    };
    let body =
        (vec(any::<u64>(), 1..5), vec(any::<u8>(), 0..11), [sites("callee"), sites(""), sites("_ZTV")]);
    let records = btree_map((name(), any::<u64>()), body, 0..30);
    let trace = (any::<u64>(), vec((0..9).prop_map(|n| NameHash::of(format!("callee{n}").as_bytes())), 1..5));
    (records, vec(trace, 0..3), vec(vec(any::<u8>(), 1..21), 0..3)).prop_map(
        |(records, traces, binary_ids)| {
            let records = records.into_iter().map(|((name, hash), (counters, bitmap, sites))| {
                let mut record = Record::new(name, CfgHash(hash), &counters, &sites);
                record.set_bitmaps(Bitmaps { conditions: &bitmap, uniformity: &[] });
                record
            });
            let names = |prefix| (0..9).map(|n| format!("{prefix}{n}").into_bytes()).collect();
            let flags = Flags::IR | Flags::CONTEXT_SENSITIVE | Flags::TEMPORAL;
            let mut profile = Profile {
                binary_ids,
                vtable_names: names("_ZTV"),
                mentioned_names: names("callee"),
                traces_seen: 7,
                traces: traces.into_iter().map(|(weight, functions)| Trace { weight, functions }).collect(),
                ..Profile::new(Format::Indexed(12), flags, records.collect())
            };
            profile.tidy_lists();
            profile
        },
    )
}
