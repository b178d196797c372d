//! Text as people and other tools write it.

use super::*;

const CLEAN: &str = ":ir\nmain\n16\n2\n10\n20\n2\n0\n1\n1\na.c:f:7\n1\n1\n1\n8:5\n\n$sSwift\n1\n1\n0\n";

#[test]
fn encodings_line_ends_and_spacing_do_not_matter() {
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let variants = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', " \t\n\n  # note\n  ").replace("8:5", "8 : 5"),
        CLEAN.trim_end().replace(":ir", ":IR").replace("16", "0x10"),
    ];
    let clean = input(CLEAN);
    let expected = Profile::read(&clean).unwrap();
    assert_eq!(
        expected.records[0].value_sites(),
        [vec![vec![(NameHash::of(b"a.c:f").0, 7)]], vec![vec![(8, 5)]], vec![]]
    );
    for variant in variants.map(String::into_bytes).into_iter().chain([utf16]) {
        let variant = input(variant);
        let read = Profile::read(&variant).unwrap();
        assert_eq!((read.flags, &read.records), (Flags::IR, &expected.records));
    }
}

#[test]
fn a_callee_without_a_record_keeps_its_name_in_text() {
    let options = WriteOptions { text: true, ..WriteOptions::default() };
    let (file, warnings) = written(&Profile::read(&input(CLEAN)).unwrap(), options).unwrap();
    assert!(str::from_utf8(file.bytes()).unwrap().contains("\na.c:f:7\n") && warnings.is_empty());
}

#[test]
fn repeats_are_summed_unless_they_clash() {
    let file = input("f\n1\n2\n1\n2\nf\n1\n2\n10\n18446744073709551613\nf\n1\n1\n5\n");
    let profile = Profile::read(&file).unwrap();
    assert_eq!(
        profile.records,
        [Record::new(b"f".to_vec(), CfgHash(1), &[11, LARGEST_COUNT], &Default::default())]
    );
    assert!(profile.warnings[0].contains("counter mismatch") && profile.warnings[1].contains("overflow"));
}

#[test]
fn errors_name_the_line_and_the_record() {
    let error = Profile::read(&input(CLEAN.replace("20", "2O"))).unwrap_err();
    assert_eq!(error.without_advice().to_string(), "test:6: record `main`: expected a counter, found `2O`");
}
