//! Damaged files are refused or read, and whatever is read can be written. Nothing panics.

use super::*;

const RAW: &[u8] = include_bytes!("../../../fixtures/raw/shapes.profraw");

/// One real profile as raw, as text, and in each indexed layout.
fn samples() -> Vec<Vec<u8>> {
    let raw = input(RAW);
    let mut profile = Profile::read(&raw).unwrap();
    profile.records[0].set_bitmaps(Bitmaps { conditions: &[1, 2, 3], uniformity: &[] });
    let forms = [(7, false), (12, false), (14, false), (12, true)].map(|(version, text)| {
        profile.format = Format::Indexed(version);
        written(&profile, WriteOptions { text, ..WriteOptions::default() }).unwrap().0.bytes().to_vec()
    });
    forms.into_iter().chain([RAW.to_vec()]).collect()
}

#[test]
fn a_binary_profile_that_is_cut_anywhere_is_refused() {
    for sample in samples().into_iter().filter(|sample| !sample.starts_with(b"#")) {
        for length in 0..sample.len() {
            // A raw file that ends just before its value data is what continuous mode writes.
            if let Ok(profile) = Profile::read(&input(&sample[..length])) {
                assert!(
                    profile.warnings[0].contains("continuous mode"),
                    "{length} of {} bytes",
                    sample.len()
                );
            }
        }
    }
}

#[test]
fn mutations_never_panic() {
    let edit = (any::<prop::sample::Index>(), prop_oneof![any::<u8>(), Just(0), Just(0xff), Just(b'\n')]);
    let mutation =
        (prop::sample::select(samples()), vec(edit, 1..4), any::<prop::sample::Index>(), any::<bool>());
    proptest!(seeded(3000), |((mut bytes, edits, end, is_cut) in mutation)| {
        for (place, byte) in edits {
            *place.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(if is_cut { end.index(bytes.len()) } else { usize::MAX });
        if let Ok(profile) = Profile::read(&input(bytes)) {
            let mut rewritten = Vec::new();
            indexed::write(&profile, 14, false, &mut rewritten).unwrap();
            let rewritten = input(rewritten);
            prop_assert_eq!(sorted(&Profile::read(&rewritten).unwrap()), sorted(&profile));
        }
    });
}
