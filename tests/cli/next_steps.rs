//! Runs the `next_steps` of the JSON report, and compares the result with what each one states.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::port::with_captures;
use crate::support::{Scratch, text_profile};

fn get_weight(report: &Value, statuses: &[&str]) -> u64 {
    statuses.iter().map(|&status| report["summary"][status]["weight"].as_u64().unwrap()).sum()
}

/// Runs every step that needs no compiler, and returns the id and bound of each.
fn run_steps(scratch: &Scratch, arguments: &[&str], instrumented_target: &str) -> BTreeSet<String> {
    let report = scratch.check_report(arguments);
    let applied_before = get_weight(&report, &["applies"]);
    let mut executed = BTreeSet::new();
    for step in report["next_steps"].as_array().unwrap() {
        let command: Vec<String> = serde_json::from_value(step["command"].clone()).unwrap();
        if command.is_empty() || step["id"] == "use" {
            continue;
        }
        let substituted = command[1..].iter().map(|argument| match argument.as_str() {
            name if !step["placeholders"].as_array().unwrap().contains(&json!(name)) => name,
            "INSTRUMENTED-TARGET" => instrumented_target,
            "TRAINED-CAPTURE" => "linux",
            "TARGET-CAPTURE" => "windows",
            name => panic!("unexpected placeholder {name}"),
        });
        let outcome = scratch.profport(substituted);
        assert!(outcome.status == Some(0) || command[1] == "check" && outcome.status == Some(1), "{outcome}");
        let bound = step["recovers"]["bound"].as_str();
        if let Some(bound) = bound {
            let recovered = if step["id"] == "port" {
                // A ported profile has other counters, so measure in the weight of the trained one.
                let ported =
                    scratch.profport(crate::port::TO_WINDOWS.iter().chain(&["--format", "json"])).json();
                assert_eq!(ported["output"]["path"], step["output"]);
                ported["weight"]["exact"].as_u64().unwrap() + ported["weight"]["inferred"].as_u64().unwrap()
            } else {
                let result = scratch.check_report([step["output"].as_str().unwrap(), instrumented_target]);
                get_weight(&result, &["applies"])
            };
            // A plain binary cannot confirm the records that already apply, and `remap` does not claim them.
            let baseline = match step["id"].as_str() {
                Some("remap") => {
                    get_weight(&scratch.check_report([arguments[0], instrumented_target]), &["applies"])
                }
                _ => applied_before,
            };
            let (gain, stated) = (recovered - baseline, step["recovers"]["weight"].as_u64().unwrap());
            assert!(
                if bound == "exact" { gain == stated } else { 0 < gain && gain <= stated },
                "{gain}: {step}"
            );
        }
        executed.insert(format!("{} {}", step["id"].as_str().unwrap(), bound.unwrap_or("-")));
    }
    executed
}

#[test]
fn each_step_recovers_what_it_states() {
    let scratch = with_captures();
    scratch.write("raw.proftext", text_profile(&[("calc_checksum", 1, &[5])]));
    let cases: [(&[&str], &[&str]); 6] = [
        (&["linux.profdata", "windows-instrumented.dll"], &["port upper", "remap exact"]),
        (&["linux.profdata", "windows"], &["port upper", "remap exact"]),
        (&["linux.profdata", "windows", "--from", "linux"], &["explain -", "port upper"]),
        (
            &["linux.profdata", "windows-plain.dll"],
            &["port upper", "remap upper", "remap-instrumented upper"],
        ),
        (&["linux.profdata", "windows-instrumented.dll", "--for-llvm", "19"], &["convert upper"]),
        (&["raw.proftext", "windows-plain.dll"], &["check-instrumented -", "merge -"]),
    ];
    for (arguments, expected) in cases {
        let executed = run_steps(&scratch, arguments, "windows-instrumented.dll");
        assert_eq!(Vec::from_iter(&executed), expected, "{arguments:?}");
    }
}

#[test]
fn json_has_the_commands_of_the_text_report() {
    let scratch = Scratch::with_calc();
    let arguments = ["linux.profdata", "windows-plain.dll"];
    let text = scratch.profport(["check"].iter().chain(&arguments)).stdout;
    let printed =
        Vec::from_iter(text.lines().filter(|it| it.starts_with("        profport ")).map(str::trim));
    let report = scratch.check_report(arguments);
    let steps = report["next_steps"].as_array().unwrap();
    assert_eq!(Vec::from_iter(steps.iter().filter_map(|step| step["command_line"].as_str())), printed);
    assert!(printed.len() > 1);
}

#[test]
fn front_end_profile_with_a_capture_is_told_the_flag_for_a_binary() {
    let scratch = with_captures();
    scratch.write("profile", ":fe\ncalc_checksum\n1\n1\n5\n");
    for command in ["check", "remap"] {
        let outcome = scratch.profport([command, "profile", "windows"]).exits(2);
        outcome.complains("object built with -fprofile-instr-generate");
    }
}

#[test]
fn backticks_in_paths_are_preserved_in_every_format() {
    let scratch = Scratch::new();
    let path = "a`b`c";
    scratch.write(path, text_profile(&[("f", 1, &[5])]));
    for command in ["check", "diff"] {
        for (format, expected) in
            [("text", "a`b`c:"), ("html", "<code>a`b`c</code>:"), ("markdown", "<code>a&#96;b&#96;c</code>:")]
        {
            let report = scratch.profport([command, path, path, "--format", format]).exits(0).stdout;
            assert_eq!(report.matches(expected).count(), 2, "{report}");
        }
    }
}
