//! Following the printed advice ends well.

use std::collections::BTreeSet;

use crate::support::{Scratch, corpus, share_of};

/// Runs every command that `check` prints, and those that they print, and checks each profile that is written.
/// Returns the edge overlap with the native profile of each that `port` wrote, the first advice's first.
fn follow(program: &str, target: &str, options: &[&str]) -> Vec<f64> {
    let (scratch, file) = (Scratch::new(), |name: &str| corpus(&format!("{program}/{name}")));
    scratch.copy(file("linux/native.profdata"), "trained.profdata");
    let link = |name, path| std::os::unix::fs::symlink(file(path), scratch.path(name)).unwrap();
    [
        ("TRAINED-CAPTURE", "linux/ir"),
        ("TARGET-CAPTURE", "msvc/ir"),
        ("INSTRUMENTED-TARGET", "msvc/instrumented"),
    ]
    .into_iter()
    .for_each(|(name, path)| link(name, path));
    let target = if target == "ir" { "TARGET-CAPTURE".to_owned() } else { file(&format!("msvc/{target}")) };
    let check = |profile: &str, options: &[&str]| format!("check {profile} {target} {}", options.join(" "));
    let (mut pending, mut seen, mut overlaps) =
        (vec![check("trained.profdata", options)], BTreeSet::new(), Vec::new());
    while let Some(command) = pending.pop() {
        let command = command.replace("TRAINED-PROFILE", "trained.profdata");
        if !seen.insert(command.clone()) {
            continue;
        }
        assert!(seen.len() < 12, "the advice does not end: {seen:#?}");
        let words: Vec<&str> = command.split_whitespace().collect();
        let outcome = scratch.profport(&words);
        assert!(matches!(outcome.status, Some(0 | 1 | 3)), "{outcome}");
        let printed = outcome.stdout.lines().filter_map(|line| line.strip_prefix("        profport "));
        // The corpus has no sources to build.
        pending.extend(printed.filter(|command| !command.ends_with("BUILD")).rev().map(str::to_owned));
        match words[..2] {
            ["port", "trained.profdata"] => {
                overlaps.push(scratch.overlap(
                    "Edge",
                    &file("msvc/native.profdata"),
                    "trained.ported.profdata",
                ));
                pending.push(check("trained.ported.profdata", &[]));
            }
            ["remap", "trained.profdata"] => {
                assert!(options.is_empty(), "remap is advised though captures show what it harms");
                pending.push(check("trained.remapped.profdata", &[]));
            }
            ["port" | "remap", other] => {
                panic!("advised to rewrite {other}, which is not the trained profile")
            }
            _ => {}
        }
    }
    overlaps
}

#[test]
fn the_advice_leads_to_a_port_of_the_trained_profile() {
    let with_captures = ["--from", "TRAINED-CAPTURE"];
    for (program, target, options) in [
        ("luau", "plain", &[][..]),
        ("luau", "ir", &with_captures),
        ("lua", "instrumented", &[]),
        ("rust", "instrumented", &[]),
    ] {
        let overlaps = follow(program, target, options);
        assert!(
            !overlaps.is_empty() && overlaps.iter().all(|&it| it > 98.5),
            "{program}, {target}: {overlaps:?}"
        );
    }
}

#[test]
fn a_remapped_profile_is_not_ported() {
    let (scratch, file) = (Scratch::new(), |name: &str| corpus(&format!("luau/{name}")));
    scratch
        .profport(["remap", &file("linux/native.profdata"), &file("msvc/plain"), "-o", "remapped"])
        .exits(0);
    let outcome = scratch.profport(["port", "remapped", &file("msvc/ir"), "--from", &file("linux/ir")]);
    outcome.exits(2).complains("Give the profile as it was trained");
}

#[test]
fn remap_does_what_check_found_and_loses_no_function() {
    let (scratch, file) = (Scratch::new(), |name: &str| corpus(&format!("rust/{name}")));
    let (profile, target, from) = (file("linux/native.profdata"), file("msvc/ir"), file("linux/ir"));
    for options in [&[][..], &["--from", &from]] {
        let before = scratch.check_report([&*profile, &target].iter().chain(options));
        scratch.profport(["remap", &profile, &target, "-o", "out"].iter().chain(options)).exits(0);
        let after = scratch.check_report(["out", &target]);
        let promised = share_of(&before, "applies") + share_of(&before, "renamed");
        assert!((share_of(&after, "applies") - promised).abs() < 1.0, "{options:?}");
        assert!(share_of(&after, "missing") < 1.0, "{options:?}: {}", share_of(&after, "missing"));
    }
}
