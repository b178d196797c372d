//! Profiles past a limit, or whose lengths lie, are refused within 1 GB and 10 seconds.
#![cfg(target_os = "linux")]

use std::io::Read;

use crate::support::raw::{Raw, name_list};
use crate::support::{Scratch, fixture};

#[track_caller]
fn is_refused(profile: impl AsRef<[u8]>, phrase: &str) {
    let scratch = Scratch::new();
    scratch.write("in", profile);
    scratch.profport_capped(["merge", "-o", "out", "in"]).exits(2).complains(phrase);
}

fn compressed_names(plain: &[u8], stated_length: u64) -> Vec<u8> {
    let mut payload = Vec::new();
    flate2::read::ZlibEncoder::new(plain, flate2::Compression::fast()).read_to_end(&mut payload).unwrap();
    name_list(&payload, stated_length)
}

#[test]
fn long_names() {
    let name = "n".repeat((1 << 20) + 1);
    is_refused(format!(":ir\n{name}\n1\n1\n1\n"), "bytes in a name is past the limit");
    is_refused(Raw::of(&[(&name, &[1])]).bytes(), "bytes in a name is past the limit");
}

#[test]
fn many_counters_or_sites_and_large_bitmaps() {
    is_refused(":ir\nf\n1\n1\n1\n1\n0\n65536\n", "value sites of one kind in a function is past the limit");
    is_refused(":ir\nf\n1\n16777217\n1\n", "counters in a function is past the limit");
    is_refused(":ir\nf\n1\n1\n1\n$9999999999\n", "bytes of bitmaps in a function is past the limit");
}

#[test]
fn names_that_decompress_too_far() {
    let raw = Raw::of(&[("f", &[1])]);
    let chunk = compressed_names(&vec![b'f'; 1 << 20], 1 << 20);
    is_refused(raw.bytes_with_names(&chunk.repeat(513)), "bytes of decompressed data is past the limit");
    let tiny_names = b"f\x01".repeat((1 << 24) + 1);
    is_refused(
        raw.bytes_with_names(&compressed_names(&tiny_names, tiny_names.len() as u64)),
        "names in one list",
    );
}

#[test]
fn records_that_all_claim_the_same_bytes() {
    const HEADER: usize = 128;
    const RECORD: usize = 64;
    // Copies of the first record, each with its counter pointer moved back by one record more.
    let with_copies = |raw: Raw, copies: usize| {
        let mut bytes = raw.bytes();
        let first: [u8; RECORD] = bytes[HEADER..][..RECORD].try_into().unwrap();
        let pointer = u64::from_le_bytes(first[16..24].try_into().unwrap());
        let copy = |n: usize| {
            [&first[..16], &pointer.wrapping_sub((n * RECORD) as u64).to_le_bytes(), &first[24..]].concat()
        };
        bytes.splice(HEADER..HEADER + RECORD, (0..copies).flat_map(copy));
        bytes[24..32].copy_from_slice(&(copies as u64).to_le_bytes());
        bytes
    };
    is_refused(with_copies(Raw::of(&[("f", &vec![1; 1 << 17])]), 5000), "counters that records share");
    is_refused(with_copies(Raw::of(&[(&"n".repeat(1 << 20), &[1])]), 5000), "names that records repeat");
}

#[test]
fn no_length_is_trusted() {
    is_refused(":ir\nf\n1\n16777216\n1\n", "truncated");
    is_refused(":ir\nf\n1\n1\n1\n1\n0\n1\n99999999999999\n", "truncated");
    is_refused(":temporal_prof_traces\n99999999999999\n1\n", "truncated");

    let scratch = Scratch::new();
    scratch.profport(["merge", "-o", "indexed", &fixture("raw/shapes.profraw")]).exits(0);
    for sound in [scratch.read("indexed"), scratch.read(fixture("raw/shapes.profraw"))] {
        for word in (0..sound.len()).step_by(8) {
            let mut damaged = sound.clone();
            damaged[word..word + 8].copy_from_slice(&0x7fff_fff8_7fff_fff8_u64.to_le_bytes());
            scratch.write(format!("damaged/{}-{word}", sound.len()), damaged);
        }
    }
    scratch
        .profport_capped(["merge", "--failure-mode=all", "-o", "out", "damaged"])
        .exits(0)
        .complains("left out");
}
