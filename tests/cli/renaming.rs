//! What `remap` does to records and references, and the rules files that steer it.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{Scratch, text_profile};

/// The lines of the text profile that `remap` writes, without comments, joined by spaces.
fn remapped(scratch: &Scratch, arguments: &[&str]) -> String {
    scratch.profport([&["remap", "in", "--text", "-o", "out"], arguments].concat()).exits(0);
    let text = scratch.read_text("out");
    text.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .skip(1)
        .collect::<Vec<_>>()
        .join(" ")
}

fn with(records: &[(&str, u64, &[u64])], rules: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in", text_profile(records));
    scratch.write("rules", rules);
    scratch
}

#[test]
fn records_that_meet_are_never_summed() {
    let scratch = with(
        &[("light", 1, &[2]), ("heavy", 1, &[9]), ("exact", 1, &[1]), ("big", 1, &[50])],
        "light new\nheavy new\nbig exact\n",
    );
    assert_eq!(remapped(&scratch, &["--rules", "rules"]), "exact 1 1 1 new 1 1 9");
    scratch.profport(["remap", "in", "--rules", "rules", "-o", "out"]).says("big").says("light");
}

#[test]
fn pairs_apply_once_and_the_first_wins() {
    let scratch = with(&[("a", 1, &[1]), ("b", 1, &[2])], "a b\nb a\na c\n");
    assert_eq!(remapped(&scratch, &["--rules", "rules"]), "a 1 1 2 b 1 1 1");
}

#[test]
fn a_record_whose_cfg_differs_stays_but_its_references_move() {
    let scratch = Scratch::new();
    scratch.write("in", ":ir\n_Z1fv\n1\n1\n5\n\nmain\n2\n1\n5\n1\n0\n1\n1\n_Z1fv:5\n");
    scratch.write("target", text_profile(&[("?f@@YAXXZ", 3, &[0]), ("main", 2, &[0]), ("other", 2, &[0])]));
    let expected = "_Z1fv 1 1 5 main 2 1 5 1 0 1 1 ?f@@YAXXZ:5";
    assert_eq!(remapped(&scratch, &["target"]), expected);
    scratch.profport(["check", "in", "target", "--write-rules", "rules"]).exits(1);
    assert_eq!(remapped(&scratch, &["--rules", "rules"]), expected);
}

#[test]
fn traces_and_context_sensitive_records_follow_their_function() {
    let scratch = Scratch::new();
    let late = (1u64 << 60) + 9;
    scratch.write(
        "in",
        format!(":csir\n:temporal_prof_traces\n1\n1\n1\n_Z1fv,\n_Z1fv\n1\n1\n5\n\n_Z1fv\n{late}\n1\n4\n"),
    );
    scratch.write("target", text_profile(&[("?f@@YAXXZ", 1, &[0])]));
    let text = remapped(&scratch, &["target"]);
    assert!(text.ends_with(&format!("?f@@YAXXZ, ?f@@YAXXZ 1 1 5 ?f@@YAXXZ {late} 1 4")), "{text}");
}

#[test]
fn a_constructor_is_copied_only_to_a_variant_that_it_fits() {
    let scratch = with(&[("_ZN1AC2Ev", 1, &[5]), ("_ZN1BC2Ev", 2, &[6])], "");
    let variants = [("_ZN1AC2Ev", 1), ("_ZN1AC1Ev", 1), ("_ZN1BC2Ev", 2), ("_ZN1BC1Ev", 1)];
    scratch.write("target", text_profile(&variants.map(|(name, hash)| (name, hash, &[0u64][..]))));
    assert_eq!(remapped(&scratch, &["target"]), "_ZN1AC1Ev 1 1 5 _ZN1AC2Ev 1 1 5 _ZN1BC2Ev 2 1 6");
}

#[test]
fn a_path_rule_moves_whole_folders_and_takes_the_new_notation() {
    let records: [(&str, u64, &[u64]); 2] = [("/b/src/io/x.c;f", 1, &[1]), ("/b/srcs/y.c;g", 1, &[2])];
    let scratch = with(&records, "path /b/src \"C:\\my work\"\n");
    assert_eq!(remapped(&scratch, &["--rules", "rules"]), r"/b/srcs/y.c;g 1 1 2 C:\my work\io\x.c;f 1 1 1");
}

#[test]
fn rules_saved_on_windows_read_like_clean_ones() {
    let text =
        "\u{feff}profport-rules 1\r\n# note\r\n\r\n  \"my dir/x.c;f\" \t \"a \"\"b\"\".c;f\"  # why\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        let scratch = with(&[("my dir/x.c;f", 1, &[1])], "");
        scratch.write("rules", bytes);
        assert_eq!(remapped(&scratch, &["--rules", "rules"]), "a \"b\".c;f 1 1 1");
    }
}

#[test]
fn a_bad_rule_is_named_by_file_and_line() {
    let cases = [
        ("a b c", "`a b c` is not a rule"),
        ("\"a b", "no closing quote"),
        ("name 9x 1y", "`9x` is not the Itanium mangling of any name"),
        ("same a< = b", "`a<` is not a C++ type"),
        ("same a<$T> = b<$U>", "`$U` is on the right only"),
        ("between linux plan9", "`plan9` is not one of the platforms"),
        ("rename a b 12", "`12` is not a CFG hash"),
        ("profport-rules 2", "newer than this profport"),
        ("name 1a 1c", "Move this rule above them"),
    ];
    for (line, complaint) in cases {
        let scratch = with(&[("a", 1, &[1])], &format!("name N1a1bE N1c1dE\n{line}\n"));
        scratch
            .profport(["remap", "in", "--rules", "rules"])
            .exits(2)
            .complains("rules:2: ")
            .complains(complaint);
        assert_eq!(scratch.files(), ["in", "rules"]);
    }
}

#[test]
fn rules_that_match_nothing_are_listed() {
    let scratch = with(&[("a", 1, &[1]), ("_Z1fv", 1, &[1])], "a b\ngone c\npath x y\nname 3foo 3bar\n");
    scratch.write("target", text_profile(&[("b", 1, &[0])]));
    let report = scratch.check_report(["in", "target", "--rules", "rules"]).to_string();
    assert_eq!(
        [1, 2, 3, 4].map(|line| report.contains(&format!("rules:{line}:"))),
        [false, true, true, true]
    );
}

#[test]
fn a_pair_for_another_cfg_or_behind_an_earlier_one_matches_nothing() {
    let scratch = with(&[("a", 1, &[1])], "rename a x 0x2\na b\na c\ncopy a d\n");
    let done = scratch.profport(["remap", "in", "--rules", "rules", "--format", "json"]).exits(0).json();
    let unused = done["unused_rules"].to_string();
    assert_eq!(
        [1, 2, 3, 4].map(|line| unused.contains(&format!("rules:{line}:"))),
        [true, false, true, false]
    );
}

#[test]
fn with_a_target_a_record_that_applies_keeps_its_name_and_may_be_copied() {
    let scratch = with(&[("a", 1, &[5])], "a b\ncopy a c\n");
    scratch.write("target", text_profile(&[("a", 1, &[0]), ("b", 1, &[0])]));
    assert_eq!(remapped(&scratch, &["target", "--rules", "rules"]), "a 1 1 5 c 1 1 5");
    scratch.profport(["check", "in", "target", "--rules", "rules"]).complains("uses as they are: 1");
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_input_weight_is_what_is_written_plus_what_is_dropped(
        records in prop::collection::btree_map(("[a-e]", 1u64..3), 1u64..1000, 1..8),
        pairs in prop::collection::vec(("[a-e]", "[a-g]"), 0..6),
    ) {
        let counters: Vec<_> = records.iter().map(|((name, hash), &count)| (&**name, *hash, [count])).collect();
        let records: Vec<_> = counters.iter().map(|(name, hash, count)| (*name, *hash, &count[..])).collect();
        let scratch = with(&records, &pairs.iter().map(|(old, new)| format!("{old} {new}\n")).collect::<String>());
        let report = scratch.profport(["remap", "in", "--rules", "rules", "-o", "out", "--format", "json"]).exits(0).json();
        let dropped: u64 = report["dropped"]["weight"].as_u64().unwrap();
        let weight = |file| scratch.check_report([file, "in"])["profile"]["weight"].as_u64().unwrap();
        prop_assert_eq!(weight("in"), weight("out") + dropped);
    }
}
