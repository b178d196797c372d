//! `check`: verdicts, limits, options and wrong inputs.

use std::process::Stdio;

use crate::support::{Outcome, Scratch, names_with, share_of, text_profile};

const ON_WINDOWS: [&str; 3] = ["check", "linux.profdata", "windows-instrumented.dll"];

fn check_on_windows(scratch: &Scratch, options: &[&str]) -> Outcome {
    scratch.profport(ON_WINDOWS.iter().chain(options))
}

#[test]
fn a_linux_profile_is_lost_on_an_msvc_build() {
    insta::assert_snapshot!(check_on_windows(&Scratch::with_calc(), &[]).exits(1).stdout);
}

#[test]
fn a_profile_applies_in_full_to_its_own_build() {
    let scratch = Scratch::with_calc();
    let arguments = ["linux.profdata", "linux-instrumented.o", "--max-loss", "0", "--strict"];
    scratch.profport(["check"].iter().chain(&arguments)).exits(0).says("PASS").omits("Next");
    let report = scratch.check_report(arguments);
    assert_eq!(report["summary"]["applies"]["records"], report["profile"]["records"]);
    assert_eq!(report["targets"][0]["without_record"], 0);
}

#[test]
fn the_json_report_adds_up_and_is_ordered() {
    let report = Scratch::with_calc().check_report(&ON_WINDOWS[1..]);
    let (summary, records) = (report["summary"].as_object().unwrap(), report["records"].as_array().unwrap());
    assert_eq!(summary.len(), 9);
    for field in ["records", "weight"] {
        let sum: u64 = summary.values().map(|tally| tally[field].as_u64().unwrap()).sum();
        assert_eq!(report["profile"][field], sum);
    }
    assert_eq!(report["profile"]["records"], records.len());
    assert!(records.is_sorted_by_key(|it| (std::cmp::Reverse(it["weight"].as_u64()), it["name"].as_str())));
    assert_eq!(Vec::from_iter(names_with(&report, "missing")), ["_ZN4calc14withoutShebangEPKcm"]);
    assert_eq!(records[0]["status"], "cfg-differs");
    assert_eq!(records[0]["counterpart"]["name"], "?skipSpace@Lexer@calc@@AEAAXXZ");
}

#[test]
fn top_truncates_the_records_but_not_the_totals() {
    let scratch = Scratch::with_calc();
    let whole = scratch.check_report(&ON_WINDOWS[1..]);
    let top = scratch.check_report(ON_WINDOWS[1..].iter().chain(&["--top", "3"]));
    assert_eq!((&whole["truncated"], &top["truncated"]), (&false.into(), &true.into()));
    assert_eq!(top["records"].as_array().unwrap()[..], whole["records"].as_array().unwrap()[..3]);
    assert_eq!(top["summary"], whole["summary"]);
}

#[test]
fn the_limit_is_missed_only_when_it_is_exceeded() {
    let scratch = Scratch::new();
    scratch.write("profile", text_profile(&[("kept", 1, &[93]), ("gone", 2, &[7])]));
    scratch.write("target", text_profile(&[("kept", 1, &[0])]));
    for (limit, status) in [("7", 0), ("7%", 0), ("6.99", 1), ("101", 2), ("NaN", 2)] {
        scratch.profport(["check", "profile", "target", "--max-loss", limit]).exits(status);
    }
}

#[test]
fn a_plain_binary_never_yields_applies() {
    let scratch = Scratch::with_calc();
    scratch.profport(["remap", "linux.profdata", "windows-instrumented.dll"]).exits(0);
    let arguments = ["check", "linux.remapped.profdata", "windows-plain.dll", "--max-loss", "60"];
    scratch.profport(arguments).exits(3).says("INCONCLUSIVE").says("an instrumented build");
    scratch.profport(arguments.iter().chain(&["--strict"])).exits(1).says("INCONCLUSIVE");
    assert_eq!(share_of(&scratch.check_report(&arguments[1..]), "applies"), 0.0);
}

#[test]
fn itanium_names_are_certainly_lost_on_a_stripped_msvc_dll() {
    let arguments = ["check", "linux.profdata", "windows-plain.dll"];
    let scratch = Scratch::with_calc();
    scratch.first_screen(arguments).exits(1).says("mangling-scheme").says("profport use PACK");
    scratch.profport(arguments).says("linker map");
}

#[test]
fn one_hash_with_another_number_of_counters_is_another_cfg() {
    let scratch = Scratch::with_calc();
    scratch.profport(["remap", "linux.profdata", "linux-instrumented.o", "--text", "-o", "whole"]).exits(0);
    let whole = scratch.read_text("whole");
    let cut = whole.replacen("4\n# Counter Values:\n80000\n", "3\n# Counter Values:\n", 1);
    assert_ne!(cut, whole);
    scratch.write("cut", cut);
    scratch
        .first_screen(["check", "cut", "linux-instrumented.o"])
        .exits(1)
        .says("counter-count")
        .says("Next");
    let report = scratch.check_report(["cut", "linux-instrumented.o"]);
    assert_eq!(Vec::from_iter(names_with(&report, "cfg-differs")), ["_ZN4calc5Lexer9skipSpaceEv"]);
}

#[test]
fn a_profile_without_counts_fails_at_any_limit() {
    let scratch = Scratch::with_calc();
    scratch.write("no-records", ":ir\n");
    scratch.write("zeros", text_profile(&[("calc_evaluate", 1, &[0])]));
    for profile in ["no-records", "zeros"] {
        let outcome = scratch.first_screen(["check", profile, "linux-instrumented.o", "--max-loss", "100"]);
        outcome.exits(1).says("has no counts").says("_exit");
    }
}

#[test]
fn totals_stay_exact_over_saturated_counters() {
    let scratch = Scratch::new();
    let most = u64::MAX - 2;
    scratch.write("profile", text_profile(&[("a", 1, &[most, most]), ("b", 1, &[most, most])]));
    scratch.write("target", text_profile(&[("a", 1, &[0, 0])]));
    let outcome = scratch.profport(["check", "profile", "target", "--format", "json"]).exits(1);
    assert_eq!(outcome.json()["lost_percent"], 50.0);
    outcome.says(&format!("\"weight\": {}", 2 * u128::from(u64::MAX)));
}

#[test]
fn loss_is_grouped_by_target_and_by_owner() {
    let scratch = Scratch::new();
    let (draw, play, helper) = ("_ZN3gfx4drawEv", "_ZN5audio4playEv", "src/net/io.c;helper");
    scratch.write("profile", text_profile(&[(draw, 1, &[60]), (play, 1, &[30]), (helper, 1, &[10])]));
    scratch.write("one", text_profile(&[(play, 2, &[0]), (helper, 2, &[0])]));
    scratch.write("two", text_profile(&[(draw, 2, &[0])]));
    let outcome = scratch.profport(["check", "profile", "one", "two"]).exits(1);
    outcome
        .says("gfx 60.0%, audio 30.0%, src/net/ 10.0%")
        .says("60.0% 1 0 profile two 40.0% 2 0 profile one");
    let report = scratch.check_report(["profile", "one", "two"]);
    assert_eq!(report["targets"][0]["lost"]["weight"], 40);
    assert_eq!(report["groups"][2]["kind"], "source");
}

#[test]
fn wrong_inputs_get_one_message_and_leave_outputs_alone() {
    let scratch = Scratch::with_calc();
    scratch.write("empty", "");
    scratch.write("samples", "main:100:1\n 1: 100\n");
    scratch.write("cut", &scratch.read("linux.profdata")[..900]);
    scratch.write("out", "earlier");
    let before = scratch.files();
    for (profile, target, message) in [
        ("absent", "windows-plain.dll", "absent: cannot read"),
        ("linux.profdata", "absent", "absent: cannot read"),
        ("empty", "windows-plain.dll", "is empty"),
        ("cut", "windows-plain.dll", "truncated"),
        ("samples", "windows-plain.dll", "a sample profile"),
        ("windows-plain.dll", "linux.profdata", "swapped"),
    ] {
        for command in ["check", "remap"] {
            let outcome =
                scratch.profport([command, profile, target, "-o", "out"]).exits(2).complains(message);
            assert_eq!((outcome.stdout.as_str(), outcome.stderr.matches("error:").count()), ("", 1));
        }
    }
    assert_eq!((scratch.files(), scratch.read_text("out")), (before, "earlier".into()));
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let scratch = Scratch::with_calc();
    let profile = scratch.read("linux.profdata");
    for options in
        [["-o", "./linux.profdata"], ["--write-rules", "linux.profdata"], ["--report", "json=linux.profdata"]]
    {
        check_on_windows(&scratch, &options).exits(2).complains("is an input");
    }
    scratch.copy("windows-plain.dll", "bin/a.dll");
    scratch.profport(["check", "linux.profdata", "bin", "-o", "bin/a.dll"]).exits(2).complains("is an input");
    check_on_windows(&scratch, &["-o", "twice", "--report", "html=twice"]).exits(2).complains("two outputs");
    assert_eq!(scratch.read("linux.profdata"), profile);
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    let scratch = Scratch::with_calc();
    for format in ["text", "json", "markdown", "html"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = scratch.profport_command();
        command.args(ON_WINDOWS).args(["--format", format]).stdout(Stdio::from(writer));
        assert_eq!(Outcome::of(&mut command).exits(1).stderr, "");
    }
}

#[test]
fn colour_is_used_only_where_it_is_wanted() {
    let scratch = Scratch::with_calc();
    let is_coloured = |variables: &[&str]| {
        let variables = variables.iter().map(|variable| (variable, "1"));
        Outcome::of(scratch.profport_command().args(ON_WINDOWS).envs(variables)).stdout.contains('\x1b')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn targets_of_two_systems_draw_a_warning() {
    Scratch::with_calc()
        .profport(["check", "linux.profdata", "windows-instrumented.dll", "linux-instrumented.o"])
        .complains("are for different systems");
}

#[test]
fn the_name_of_the_output_chooses_its_format() {
    let scratch = Scratch::with_calc();
    for (file, start) in [("r.json", "{"), ("r.md", "## "), ("r.HTML", "<!DOCTYPE"), ("r.txt", "PASS")] {
        scratch.profport(["check", "linux.profdata", "linux-instrumented.o", "-o", file]).exits(0);
        assert!(scratch.read_text(file).starts_with(start), "{file}");
    }
}
