//! `remap`: where it writes, what it reports, and when it refuses.

use serde_json::json;

use crate::support::{Scratch, fixture, names_with, share_of, text_profile};

#[test]
fn remapping_wins_back_what_check_promised() {
    let scratch = Scratch::with_calc();
    let before = scratch.check_report(["linux.profdata", "windows-instrumented.dll"]);
    insta::assert_snapshot!(
        scratch.profport(["remap", "linux.profdata", "windows-instrumented.dll"]).exits(0).stdout
    );
    let after = scratch.check_report(["linux.remapped.profdata", "windows-instrumented.dll"]);
    let weight =
        |report: &serde_json::Value, status: &str| report["summary"][status]["weight"].as_u64().unwrap();
    assert_eq!(weight(&after, "applies"), weight(&before, "applies") + weight(&before, "renamed"));
    for kept in ["cfg-differs", "missing"] {
        assert_eq!(names_with(&after, kept), names_with(&before, kept));
    }
    let report =
        scratch.profport(["remap", "linux.profdata", "windows-instrumented.dll", "--format", "json"]).json();
    assert_eq!((&report["before"], &report["after"]), (&before["summary"], &after["summary"]));
}

#[test]
fn written_rules_give_the_same_profile_without_the_target() {
    let scratch = Scratch::with_calc();
    scratch.copy("linux.profdata", "merged.profdata");
    scratch
        .profport([
            "check",
            "merged.profdata",
            "windows-instrumented.dll",
            "--write-rules",
            "linux-to-msvc.txt",
        ])
        .exits(1);
    scratch
        .profport(["remap", "--rules", "linux-to-msvc.txt"])
        .exits(0)
        .says("profport check merged.remapped.profdata TARGET");
    scratch.profport(["remap", "merged.profdata", "windows-instrumented.dll", "-o", "direct"]).exits(0);
    assert_eq!(scratch.read("merged.remapped.profdata"), scratch.read("direct"));
    assert!(share_of(&scratch.check_report(["direct", "windows-instrumented.dll"]), "applies") > 49.0);
}

#[test]
fn default_targets_are_the_sibling_images_of_the_rules_platform() {
    let scratch = Scratch::new();
    scratch.copy(fixture("calc/linux.profdata"), "merged.profdata");
    scratch.copy(fixture("calc/windows-instrumented.dll"), "app.dll");
    scratch.copy(fixture("calc/windows-plain.dll"), "subdirectory/old.dll");
    for name in ["targets/library.so", "targets/universal.dylib", "calc/linux-instrumented.o"] {
        scratch.copy(fixture(name), name.split_once('/').unwrap().1);
    }
    let remap = |arguments: &[&str]| scratch.profport(["remap", "--format", "json"].iter().chain(arguments));
    assert_eq!(remap(&["--rules", "linux-to-msvc.txt"]).exits(0).json()["targets"], json!(["app.dll"]));
    remap(&["merged.profdata", "app.dll", "-o", "explicit"]).exits(0);
    assert_eq!(scratch.read("merged.remapped.profdata"), scratch.read("explicit"));

    // The DLL has MSVC names.
    remap(&["--rules", "linux-to-mingw"]).exits(2).complains("`mingw`");

    // A profile from the right side of the rules goes to the left side.
    scratch.write("msvc.proftext", text_profile(&[("?f@@YAXXZ", 1, &[1])]));
    let report = remap(&["msvc.proftext", "--rules", "linux-to-msvc"]).exits(0).json();
    assert_eq!(report["targets"], json!(["library.so"]));

    scratch.write("truncated.dll", &scratch.read("app.dll")[..1024]);
    remap(&["--rules", "linux-to-msvc"]).exits(2).complains("truncated.dll");
}

#[test]
fn rules_that_need_a_target_say_what_to_type() {
    let scratch = Scratch::new();
    scratch.copy(fixture("calc/linux.profdata"), "linux.profdata");
    let before = scratch.files();
    let outcome = scratch.profport(["remap", "linux.profdata", "--rules", "linux-to-msvc"]).exits(2);
    outcome
        .complains("13 records with 97.2% of the weight")
        .complains("profport remap linux.profdata TARGET --rules linux-to-msvc");
    scratch.profport(["remap", "linux.profdata"]).exits(2).complains("profport remap linux.profdata TARGET");
    assert_eq!(scratch.files(), before);

    scratch.write("pair", "_ZN4calc5Lexer4nextEv next\n");
    let outcome =
        scratch.profport(["remap", "linux.profdata", "--rules", "linux-to-msvc", "--rules", "pair"]).exits(0);
    outcome
        .says("12 records with")
        .says("profport remap linux.profdata TARGET --rules linux-to-msvc --rules pair");
}

#[test]
fn records_that_meet_under_one_name_are_reported_and_never_summed() {
    let scratch = Scratch::new();
    scratch.write("p", text_profile(&[("heavy", 1, &[70]), ("light", 1, &[30])]));
    scratch.write("pairs", "heavy both\nlight both\nabsent other\n");
    let outcome = scratch.profport(["remap", "p", "--rules", "pairs", "--text", "--format", "json"]).exits(0);
    let report = outcome.complains("this rule matched nothing: pairs:3").json();
    assert_eq!(
        (&report["dropped_records"][0]["name"], &report["dropped"]["weight"]),
        (&"light".into(), &30.into())
    );
    assert_eq!(scratch.check_report(["p.remapped.proftext", "p"])["profile"]["weight"], 70);
}

#[test]
fn the_output_never_replaces_an_input() {
    let scratch = Scratch::with_calc();
    for output in ["linux.profdata", "./windows-instrumented.dll"] {
        scratch
            .profport(["remap", "linux.profdata", "windows-instrumented.dll", "-o", output])
            .exits(2)
            .complains("is an input");
    }
}

#[test]
fn zeros_that_may_be_another_instances_are_left_out_and_a_poor_result_is_warned_of() {
    let scratch = Scratch::new();
    let profile = |build: u32, records: &[(&str, u32, u32)]| {
        let record = |(path, cfg, count): &(&str, u32, u32)| {
            format!("_ZN1a{path}17h{build:015}{cfg}E\n{cfg}\n1\n{count}\n\n")
        };
        format!(":ir\n{}", String::from_iter(records.iter().map(record)))
    };
    scratch.write(
        "trained",
        profile(1, &[("4idle", 1, 0), ("4sort", 2, 10), ("4sort", 3, 0), ("6edited", 4, 90)]),
    );
    scratch
        .write("target", profile(2, &[("4idle", 1, 0), ("4sort", 2, 0), ("4sort", 3, 0), ("6edited", 5, 0)]));
    let remap = ["remap", "trained", "target", "--text", "-o", "out"];
    let is_written = |name: &str| scratch.read_text("out").contains(name);
    let names = ["4idle17h0000000000000021E", "4sort17h0000000000000022E", "4sort17h0000000000000023E"];
    scratch
        .profport(remap)
        .exits(0)
        .says("left out 0.0% 1 record")
        .complains("90.0% of the weight still does not apply");
    assert_eq!(names.map(is_written), [true, true, false]);
    scratch.profport(remap.iter().chain(&["--rules", "untrained-is-cold"])).exits(0).omits("left out");
    assert_eq!(names.map(is_written), [true; 3]);
}
