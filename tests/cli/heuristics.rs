//! What the commands report of the cases in `fixtures/heuristics`. `src/pack/heuristics.rs` holds their counts to snapshots.

use crate::support::{Scratch, fixture};

fn with_case(name: &str) -> Scratch {
    let scratch = Scratch::new();
    for build in ["trained", "target"] {
        scratch.copy(fixture(&format!("heuristics/{name}/{build}.ll")), format!("{build}/case.ll"));
        scratch.copy(fixture(&format!("heuristics/{name}/{build}.proftext")), format!("{build}.proftext"));
    }
    scratch
}

const PORT: [&str; 8] = ["port", "trained.proftext", "target", "--from", "trained", "--text", "-o", "ported"];

#[test]
fn new_code_on_a_hot_path_misses_the_limit_and_is_named() {
    let scratch = with_case("replaced-call");
    let outcome = scratch.profport(PORT.iter().chain(&["--max-estimated", "10"])).exits(1);
    insta::assert_snapshot!(outcome.complains("is estimated, which is over the limit of 10%").stdout);
    let report = scratch.profport(PORT.iter().chain(&["--format", "json"])).exits(0).json();
    assert_eq!(report["estimated"][0]["name"], "shade_fast");
    assert_eq!(report["reachable_new_functions"], 1);
}

#[test]
fn new_code_on_a_path_that_never_ran_meets_the_limit() {
    with_case("never-reached")
        .profport(PORT.iter().chain(&["--max-estimated", "0"]))
        .exits(0)
        .omits("new function");
}

#[test]
fn check_with_captures_gates_new_code_as_port_does() {
    let check = |case, limit| {
        with_case(case).profport([
            "check",
            "trained.proftext",
            "target",
            "--from",
            "trained",
            "--max-estimated",
            limit,
        ])
    };
    check("replaced-call", "10").exits(1).says("shade_fast").says("Train again");
    check("replaced-call", "99.9").exits(0).says("shade_fast");
    check("never-reached", "0").exits(0).omits("estimated");
}

#[test]
fn a_port_that_loses_nothing_is_not_called_whole_if_new_code_runs() {
    assert!(!with_case("new-callee").profport(PORT).exits(0).stdout.contains("carries 100"));
}

#[test]
fn captures_pair_by_definition_callers_and_contents_and_by_nothing_less() {
    let report = with_case("pairing").check_report(["trained.proftext", "target", "--from", "trained"]);
    let records = report["records"].as_array().unwrap();
    let method =
        |name: &str| records.iter().find(|it| it["name"] == name).unwrap()["counterpart"]["method"].as_str();
    assert_eq!(
        ["_ZN5Shape4drawILi1EEEvi", "left", "right", "notify", "stale"].map(method),
        [Some("definition"), Some("callers"), Some("callers"), Some("contents"), None]
    );
}

#[test]
fn diff_says_how_much_a_port_cut_from_functions_that_stay() {
    let scratch = with_case("loop-removed");
    for build in ["trained", "target"] {
        let [pack, profile] = ["profpack", "proftext"].map(|ending| format!("{build}.{ending}"));
        scratch.profport(["pack", "-o", &pack, "--from", build, &profile]).exits(0);
    }
    scratch.profport(["diff", "trained.profpack", "target.profpack"]).exits(0).complains("is not compared");
    scratch.profport(["diff", "target.profpack", "trained.profpack"]).exits(0).omits("is not compared");
}
