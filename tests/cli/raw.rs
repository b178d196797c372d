//! Raw profiles from every release and kind of machine.

use crate::support::raw::{IR, Raw};
use crate::support::{Scratch, fixture};

/// `main` calls `f` and a function of another library.
fn sample() -> Raw {
    let mut raw = Raw::of(&[("f", &[3, 1 << 40]), ("main", &[1, 2, 3])]);
    raw.functions[1].calls = Some(vec![(99, 2), (0, 3)]);
    raw
}

/// The items of the profile in `bytes`, once it is merged as text.
fn items(bytes: Vec<u8>) -> String {
    let scratch = Scratch::new();
    scratch.write("in.profraw", bytes);
    let text = scratch.profport(["merge", "--text", "in.profraw"]).exits(0).stdout;
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect::<Vec<_>>().join(" ")
}

const SAMPLE_ITEMS: &str = ":ir f 1 2 3 1099511627776 main 1 3 1 2 3 1 0 1 2 f:3 ** External Symbol **:2";

#[test]
fn every_version_width_and_byte_order_reads_alike() {
    for version in 4..=11 {
        for (pointer_bytes, big_endian, short_pointers) in
            [(8, false, false), (8, false, true), (8, true, false), (4, false, false), (4, true, false)]
        {
            let raw = Raw { version, pointer_bytes, big_endian, short_pointers, ..sample() };
            assert_eq!(items(raw.bytes()), SAMPLE_ITEMS, "{raw:?}");
        }
    }
}

#[test]
fn version_7_may_have_relative_pointers() {
    let mut bytes = Raw { version: 8, ..sample() }.bytes();
    bytes[8] = 7;
    assert_eq!(items(bytes), SAMPLE_ITEMS);
}

#[test]
fn profiles_in_one_file_are_summed() {
    let other = Raw::of(&[("f", &[1, 0])]);
    let bytes = [sample().bytes(), vec![0; 16], Raw::of(&[]).bytes(), other.bytes()].concat();
    assert_eq!(items(bytes), SAMPLE_ITEMS.replace("f 1 2 3", "f 1 2 4"));
}

#[test]
fn continuous_mode_keeps_the_counters_and_the_number_of_sites() {
    let bytes = Raw { continuous: true, ..sample() }.bytes();
    assert_eq!(items([bytes.clone(), bytes].concat()), ":ir f 1 2 6 2199023255552 main 1 3 2 4 6 1 0 1 0");
}

#[test]
fn files_that_cannot_be_read_say_why() {
    let scratch = Scratch::new();
    let mixed = [sample().bytes(), Raw { flags: 0, ..sample() }.bytes()].concat();
    let cases = [
        (Raw { flags: IR | 1 << 59, ..sample() }.bytes(), "--debug-info=PROGRAM"),
        (Raw { version: 12, ..sample() }.bytes(), "raw LLVM profile of version 12"),
        (mixed, "are followed by front-end (-fprofile-instr-generate) ones"),
        ([sample().bytes(), b"trailing junk".to_vec()].concat(), "followed by bytes that are not one"),
    ];
    for (bytes, phrase) in cases {
        scratch.write("in.profraw", bytes);
        scratch.profport(["show", "in.profraw"]).exits(2).complains("in.profraw").complains(phrase);
    }
}

#[test]
fn a_real_file_has_its_addresses_resolved_and_its_trace() {
    let text = items(std::fs::read(fixture("raw/shapes.profraw")).unwrap());
    for expected in [
        "main,shapes.cpp;_ZL7measureRK5Shape,_ZNK8Triangle7cornersEv,_Z4copyi,_ZNK6Square7cornersEv,",
        "_ZNK6Square7cornersEv:75 _ZNK8Triangle7cornersEv:25",
        "_ZTV6Square:75 _ZTV8Triangle:25",
        "8:90 17:10",
    ] {
        assert!(text.contains(expected), "{expected} is not in {text}");
    }
}
