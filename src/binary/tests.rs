//! Damaged binaries and debug files end in a target or an error, never in a panic.

use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::debug::GivenFiles;
use super::{LoadOptions, Target, load};
use crate::base::error::{ErrorKind, Result};
use crate::base::io::Input;

const FILES: [&str; 8] = [
    "targets/library.so",
    "targets/library.dll",
    "targets/library.pdb",
    "targets/library.map",
    "targets/universal.dylib",
    "targets/instrumented.a",
    "calc/linux-instrumented.o",
    "calc/windows-instrumented.dll",
];

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)).unwrap()
}

/// Reads `bytes` in place of the fixture `name`. A debug file is read with its image.
fn read(name: &str, bytes: &[u8]) -> Result<Vec<Target>> {
    let mut given = GivenFiles::default();
    let input = given.take_if_debug_file(Input::from_bytes(PathBuf::from(name), bytes.to_vec()))?;
    let input = input.unwrap_or_else(|| Input::from_bytes("image", fixture("targets/library.dll")));
    load::read(&input, &LoadOptions::default(), &given)
}

#[test]
fn a_file_that_is_cut_short_is_refused_or_shows_nothing_new() {
    for name in FILES {
        let bytes = fixture(name);
        let functions = |targets: Vec<Target>| targets[0].functions.len();
        let all = functions(read(name, &bytes).unwrap());
        for length in (0..bytes.len()).step_by(bytes.len() / 200) {
            assert!(read(name, &bytes[..length]).map_or(0, functions) <= all, "{name} cut to {length}");
        }
    }
}

#[test]
fn archives_nest_only_so_deep() {
    let wrap = |member: Vec<u8>, _| {
        let header = format!("!<arch>\n{:<48}{:<10}`\n", "inner.a/", member.len());
        [header.as_bytes(), &member].concat()
    };
    let nested = |depth| read("deep.a", &(0..depth).fold(fixture("calc/linux-instrumented.o"), wrap));
    assert!(nested(8).is_ok());
    assert_eq!(nested(9).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn debug_info_that_claims_to_be_huge_is_not_decompressed() {
    use object::{Object, ObjectSection};

    let mut bytes = fixture("targets/library.so");
    let section = object::File::parse(&*bytes).unwrap().section_by_name(".debug_info").unwrap().file_range();
    let size_field = section.unwrap().0 as usize + 8;
    bytes[size_field..][..8].copy_from_slice(&(1u64 << 40).to_le_bytes());
    let warnings = &read("library.so", &bytes).unwrap()[0].warnings;
    assert!(warnings[0].contains("bytes of decompressed data is past the limit"), "{warnings:?}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(3000, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn changed_bytes_cause_no_panic(
        name in prop::sample::select(&FILES[..]),
        changes in prop::collection::vec((any::<Index>(), 0..4usize, prop_oneof![Just(0u8), Just(0xff), any::<u8>()]), 1..6),
    ) {
        let mut bytes = fixture(name);
        // Most of a file is padding, so changes go to the bytes that are set and to those just after.
        let set: Vec<usize> = (0..bytes.len() - 4).filter(|&at| bytes[at] != 0 && bytes[at] != 0xff).collect();
        for (place, distance, value) in changes {
            bytes[place.get(&set) + distance] = value;
        }
        if let Ok(targets) = read(name, &bytes) {
            prop_assert!(!targets.is_empty());
        }
    }
}
