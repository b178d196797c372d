//! Advice that must be true of the profile and the target at hand.

use crate::support::{Scratch, text_profile};

#[test]
fn a_front_end_profile_is_never_sent_for_a_capture() {
    let scratch = Scratch::with_calc();
    scratch.write("profile", ":fe\ncalc_checksum\n1\n1\n5\n\nhidden\n1\n1\n5\n");
    for command in [&["check"][..], &["check", "--format", "markdown"], &["explain", "hidden"], &["remap"]] {
        let outcome = scratch.profport(command.iter().chain(&["profile", "windows-plain.dll"]));
        outcome.says("-fprofile-instr-generate").omits("capture");
    }
}

#[test]
fn the_headline_says_how_much_was_not_judged() {
    let scratch = Scratch::new();
    scratch.write("profile", format!(":csir\nf\n1\n1\n58\n\nf\n{}\n1\n42\n", 1_u64 << 60));
    scratch.write("target", text_profile(&[("f", 1, &[0])]));
    let outcome = scratch.profport(["check", "profile", "target"]).exits(0);
    outcome.says("context-sensitive records, 42.0% of the total, which were not evaluated");
}

#[test]
fn a_remapped_profile_is_not_offered_for_porting() {
    let scratch = Scratch::with_calc();
    scratch
        .profport(["remap", "linux.profdata", "windows-instrumented.dll", "-o", "b"])
        .exits(0)
        .says("port linux.profdata");
    scratch.profport(["check", "b", "windows-instrumented.dll"]).says("profport port TRAINED-PROFILE");
}

#[test]
fn explain_advises_remap_only_where_it_renames() {
    let scratch = Scratch::new();
    scratch.write("profile", text_profile(&[("a/x.c;moved", 1, &[5]), ("a/x.c;edited", 1, &[5])]));
    scratch.write("target", text_profile(&[("b/x.c;moved", 1, &[0]), ("b/x.c;edited", 2, &[0])]));
    scratch.profport(["explain", "moved", "profile", "target"]).says("profport remap profile target");
    scratch.profport(["explain", "edited", "profile", "target"]).says("profport port profile").omits("remap");
}

#[test]
fn the_rule_that_explain_prints_settles_an_ambiguous_record() {
    let scratch = Scratch::new();
    scratch.write("profile", text_profile(&[("x.c;f", 1, &[5])]));
    scratch.write("target", text_profile(&[("a b/x.c;f", 1, &[0]), ("c/x.c;f", 1, &[0])]));
    let report = scratch.profport(["explain", "x.c;f", "profile", "target", "--format", "json"]).json();
    let rules = report["functions"][0]["rules"].as_array().unwrap();
    assert_eq!(rules.len(), 2);
    for rule in rules {
        scratch.write("rules", rule.as_str().unwrap());
        scratch.profport(["remap", "profile", "target", "--rules", "rules", "-o", "out"]).exits(0);
        scratch.profport(["check", "out", "target", "--max-loss", "0"]).exits(0);
    }
}

#[test]
fn explain_can_choose_between_two_records_of_one_name() {
    let scratch = Scratch::new();
    scratch.write("profile", text_profile(&[("f", 1, &[60]), ("f", 18, &[40])]));
    scratch.write("target", text_profile(&[("f", 1, &[0])]));
    scratch.profport(["check", "profile", "target"]).exits(1).says("--cfg-hash 0x0000000000000012");
    scratch.profport(["explain", "f", "profile", "target"]).says("applies, 60.0%").says("0x0000000000000012");
    for hash in ["0x12", "18"] {
        scratch
            .profport(["explain", "f", "profile", "target", "--cfg-hash", hash])
            .says("cfg-differs, 40.0%");
    }
}
