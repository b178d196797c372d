//! The rules reader on damaged input. tests/cli/renaming.rs has what rules do.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Rules, built_in, fields};
use crate::base::io::Input;
use crate::symbol::{Abi, Os, Platform};

const NO_FILES: &[&str] = &[];

fn sets_between(trained: Platform, target: Platform) -> Vec<String> {
    Rules::load(NO_FILES).unwrap().between(trained, [target].into_iter()).names()
}

#[test]
fn built_in_sets_are_chosen_from_the_two_platforms() {
    let platform = |os, abi, bits| Platform { os: Some(os), abi: Some(abi), pointer_bits: Some(bits) };
    let (linux, msvc) = (platform(Os::Linux, Abi::Itanium, 64), platform(Os::Windows, Abi::Msvc, 64));
    assert_eq!(sets_between(linux, linux), NO_FILES);
    assert_eq!(sets_between(msvc, linux), ["linux-to-msvc.txt"]);
    assert_eq!(
        sets_between(linux, platform(Os::Windows, Abi::Itanium, 32)),
        ["linux-to-mingw.txt", "64-to-32-bit.txt"]
    );
    assert_eq!(
        sets_between(platform(Os::Darwin, Abi::Itanium, 64), msvc),
        ["linux-to-msvc.txt", "linux-to-macos.txt"]
    );
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_quoted_name_reads_back(name in "[a \t\"#\\\\]{1,8}") {
        let field = fields::quoted(name.as_bytes()).unwrap();
        let line = [&field[..], b" ", &field].concat();
        prop_assert_eq!(fields::split(&line).unwrap(), [name.as_bytes(); 2]);
    }

    #[test]
    fn a_damaged_file_loads_or_is_refused_by_name(
        set in prop::sample::select(built_in::SETS),
        place: prop::sample::Index,
        patch in "[ -~]{0,3}",
        is_cut: bool,
    ) {
        let (head, tail) = set.1.split_at(place.index(set.1.len()));
        let damaged = [head, &patch, if is_cut { "" } else { &tail[1..] }].concat();
        let mut rules = Rules::load(NO_FILES).unwrap();
        match rules.add(&Input::from_bytes("damaged", damaged.into_bytes())) {
            Ok(()) => prop_assert_eq!(&rules.between(Platform::default(), [].into_iter()).names()[0], "damaged"),
            Err(error) => prop_assert!(error.to_string().starts_with("damaged:")),
        }
    }
}
