//! `check --baseline`

use serde_json::{Value, json};

use crate::support::{Outcome, Scratch, text_profile};

type Records<'r> = &'r [(&'r str, u64, &'r [u64])];

/// Checks one profile and target, then another pair against that report.
fn compare(scratch: &Scratch, before: [Records<'_>; 2], now: [Records<'_>; 2], options: &[&str]) -> Outcome {
    let check = |[profile, target]: [Records<'_>; 2], options: &[&str]| {
        scratch.write("profile", text_profile(profile));
        scratch.write("target", text_profile(target));
        scratch.profport(["check", "profile", "target", "--max-loss", "100"].iter().chain(options))
    };
    check(before, &["--format", "json", "-o", "old.json"]).exits(0);
    check(now, &[&["--baseline", "old.json"], options].concat())
}

fn changed(report: &Value, kind: &str) -> Value {
    let functions = report["baseline"][kind]["functions"].as_array().unwrap();
    functions.iter().map(|function| json!([function["name"], function["weight"]])).collect()
}

#[test]
fn changes_are_sorted_into_lost_cured_and_cold() {
    let before: [Records<'_>; 2] = [
        &[
            ("breaks", 1, &[5]),
            ("heals", 1, &[20]),
            ("cools", 1, &[30]),
            ("leaves", 1, &[5]),
            ("stays_lost", 1, &[40]),
        ],
        &[("breaks", 1, &[0]), ("heals", 2, &[0]), ("cools", 1, &[0]), ("leaves", 1, &[0])],
    ];
    let now: [Records<'_>; 2] = [
        &[
            ("breaks", 1, &[5]),
            ("heals", 2, &[20]),
            ("cools", 1, &[0]),
            ("arrives", 1, &[3]),
            ("stays_lost", 1, &[72]),
        ],
        &[("breaks", 2, &[0]), ("heals", 2, &[0]), ("cools", 1, &[0])],
    ];
    let scratch = Scratch::new();
    let report = compare(&scratch, before, now, &["--format", "json"]).exits(1).json();
    assert_eq!(changed(&report, "newly_lost"), json!([["breaks", 5], ["arrives", 3]]));
    assert_eq!(changed(&report, "newly_cured"), json!([["heals", 20]]));
    assert_eq!(changed(&report, "gone_cold"), json!([["cools", 30], ["leaves", 5]]));
    compare(&scratch, before, now, &[]).says("FAIL: 8.0% of the profile's weight is newly lost");
    compare(&scratch, before, now, &["--max-new-loss", "8"]).exits(0);
}

#[test]
fn new_hashes_in_rust_names_are_no_change() {
    let build = |digit: &str| {
        let legacy = |instance: &str| {
            format!("app.{0}-cgu.0;_ZN3app4sort17h{1}{instance}E", digit.repeat(16), digit.repeat(15))
        };
        [legacy("a"), legacy("b"), format!("_RNvCs{}_3app4main", digit.repeat(10))]
    };
    let ([a, b, main], [new_a, new_b, new_main]) = (build("1"), build("2"));
    let before: [Records<'_>; 2] =
        [&[(&a, 1, &[50]), (&b, 2, &[30]), (&main, 3, &[20])], &[(&a, 1, &[0]), (&main, 4, &[0])]];
    let now: [Records<'_>; 2] = [
        &[(&new_a, 1, &[40]), (&new_b, 2, &[45]), (&new_main, 3, &[15])],
        &[(&new_a, 1, &[0]), (&new_main, 4, &[0])],
    ];
    compare(&Scratch::new(), before, now, &["--max-new-loss", "0"])
        .exits(0)
        .says("nothing is newly lost, newly fixed or newly cold");
}

#[test]
fn remapping_counts_as_a_cure() {
    let scratch = Scratch::with_calc();
    let old = scratch.check_report(["linux.profdata", "windows-instrumented.dll"]);
    // As PowerShell's `>` would save it.
    let utf16: Vec<u8> = format!("\u{feff}{old:#}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    scratch.write("old.json", utf16);
    scratch.profport(["remap", "linux.profdata", "windows-instrumented.dll", "-o", "new"]).exits(0);
    let changes =
        &scratch.check_report(["new", "windows-instrumented.dll", "--baseline", "old.json"])["baseline"];
    assert_eq!(changes["newly_cured"]["weight"], old["summary"]["renamed"]["weight"]);
    assert_eq!((&changes["newly_lost"]["weight"], &changes["gone_cold"]["weight"]), (&json!(0), &json!(0)));
}

#[test]
fn only_a_whole_report_of_check_is_a_baseline() {
    let scratch = Scratch::with_calc();
    let check = |options: &[&str]| {
        scratch.profport(["check", "linux.profdata", "linux-instrumented.o"].iter().chain(options))
    };
    check(&["--format", "json", "--top", "2", "-o", "top.json"]).exits(0);
    scratch.write("future.json", r#"{"schema": 2}"#);
    scratch.write("cut.json", &scratch.read("top.json")[..300]);
    for (baseline, message) in [
        ("top.json", "top.json: is truncated"),
        ("future.json", "has report schema 2"),
        ("cut.json", "not a complete report"),
        ("linux.profdata", "an indexed LLVM profile, not a JSON report"),
    ] {
        check(&["--baseline", baseline]).exits(2).complains(message);
    }
}

#[test]
fn statics_do_not_go_cold_when_the_checkout_moves() {
    let names = |root: &str, hash: &str| {
        [format!("{root}/a/x.c;f"), format!("{root}/b/x.c;f"), format!("{root}/y.cpp;?g@?A0x{hash}@@YAXXZ")]
    };
    let (before, now) = (names("/ci/1", "1111AAAA"), names("/ci/2", "2222BBBB"));
    let [before, now] =
        [&before, &now].map(|names| Vec::from_iter(names.iter().map(|name| (&**name, 1, &[5][..]))));
    let outcome = compare(&Scratch::new(), [&before, &before], [&now, &now], &[]);
    outcome.exits(0).says("nothing is newly lost, newly fixed or newly cold");
}

#[test]
fn a_target_without_hashes_cannot_show_that_nothing_is_newly_lost() {
    let scratch = Scratch::with_calc();
    scratch.write("profile", text_profile(&[("calc_checksum", 1, &[5])]));
    scratch.profport(["check", "profile", "profile", "-o", "old.json"]).exits(0);
    let command =
        ["check", "profile", "windows-plain.dll", "--baseline", "old.json", "--max-loss", "100", "--strict"];
    scratch.profport(command).exits(1).says("100.0% may be newly lost").omits("nothing is newly lost");
}

#[test]
fn what_has_gone_cold_can_be_gated() {
    let with = |render| {
        let before: Records<'_> =
            &[("main", 1, &[9]), ("render", 1, &[30_000_000]), ("parse", 1, &[10_000_000])];
        let now: Records<'_> = &[("main", 1, &[9]), ("render", 1, &[render]), ("parse", 1, &[5_000_000])];
        compare(&Scratch::new(), [before; 2], [now; 2], &["--max-gone-cold", "5"])
    };
    for render in [0, 3] {
        with(render).exits(1).says("75.0% of the baseline's weight has gone cold (limit 5%)").says("render");
    }
    with(2_000_000).exits(0);
}
