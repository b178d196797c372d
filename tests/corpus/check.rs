//! `check` on real builds, held to what LLVM's own tools find in them.

use std::collections::BTreeSet;

use crate::support::{Scratch, corpus, public, records_with, share_of};

/// (name, CFG hash, number of counters)
type Key = (String, u64, u64);

fn keys_in_profile(scratch: &Scratch, profile: &str) -> BTreeSet<Key> {
    let text = scratch.tool("llvm-profdata-22", ["merge", "--text", profile]).stdout;
    let lines: Vec<&str> = text.lines().collect();
    let records = lines.windows(5).filter(|lines| lines[1] == "# Func Hash:");
    records.map(|lines| (lines[0].to_owned(), lines[2].parse().unwrap(), lines[4].parse().unwrap())).collect()
}

/// Reads `call void @llvm.instrprof.increment(ptr @__profn_f, i64 HASH, i32 COUNTERS, i32 0)` and its name.
fn keys_in_dumps(folder: &str) -> BTreeSet<Key> {
    let mut keys = BTreeSet::new();
    for file in walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap).filter(|it| it.path().is_file())
    {
        let text = std::fs::read_to_string(file.path()).unwrap();
        let names: std::collections::HashMap<&str, String> = (text.lines())
            .filter(|line| line.starts_with('@') && line.contains("__profn_"))
            .map(|line| {
                let name = line.split_once(" c\"").unwrap().1.split('"').next().unwrap();
                (line.split(" = ").next().unwrap(), name.replace(r"\\", r"\"))
            })
            .collect();
        let increments = text.lines().filter(|line| line.contains("call void @llvm.instrprof.increment"));
        for arguments in increments.map(|line| line.split_once("(ptr ").unwrap().1) {
            let (variable, numbers) = arguments.split_once(", i64 ").unwrap();
            let mut numbers = numbers.split(", i32 ").map(|number| number.parse().unwrap());
            keys.insert((names[variable].clone(), numbers.next().unwrap(), numbers.next().unwrap()));
        }
    }
    keys
}

/// Compares `check` on every target of a program that has a native profile or IR dumps.
fn applies_is_exact(program: &str) {
    let (scratch, profile) = (Scratch::new(), corpus(&format!("{program}/linux/native.profdata")));
    let ours = keys_in_profile(&scratch, &profile);
    let mut compared = 0;
    for target in std::fs::read_dir(corpus(program)).unwrap().map(|entry| entry.unwrap().path()) {
        let [native, ir, image] =
            ["native.profdata", "ir", "instrumented"].map(|name| target.join(name).display().to_string());
        let theirs = match (target.join("native.profdata").exists(), target.join("ir").exists()) {
            (true, _) => keys_in_profile(&scratch, &native),
            (false, true) => keys_in_dumps(&ir),
            (false, false) => continue,
        };
        let expected: BTreeSet<_> = ours
            .intersection(&theirs)
            .map(|(name, hash, _)| (name.as_str(), format!("{hash:#018x}")))
            .collect();
        let report = scratch.check_report([&profile, &image]);
        let applying = records_with(&report, "applies")
            .map(|it| (it["name"].as_str().unwrap(), it["cfg_hash"].as_str().unwrap().to_owned()));
        let wrong: Vec<_> = BTreeSet::from_iter(applying).symmetric_difference(&expected).cloned().collect();
        assert!(wrong.is_empty(), "{image}: {wrong:?}");
        compared += 1;
    }
    assert!(compared >= 2, "{program}");
}

#[test]
fn applies_is_exact_for_c() {
    applies_is_exact("lua");
    applies_is_exact("lua-frontend");
}

#[test]
fn applies_is_exact_for_cxx() {
    applies_is_exact("luau");
}

#[test]
fn applies_is_exact_for_rust() {
    applies_is_exact("rust");
    applies_is_exact("rust-v0");
}

#[test]
fn a_profile_applies_in_full_to_its_own_build_and_remapping_changes_nothing() {
    let scratch = Scratch::new();
    let builds = [
        "lua/msvc",
        "lua/aarch64",
        "lua-frontend/linux",
        "luau/linux",
        "luau/msvc",
        "luau/mingw",
        "rust/linux",
        "rust-v0/msvc",
    ];
    for build in builds {
        let [profile, image] =
            ["native.profdata", "instrumented"].map(|name| corpus(&format!("{build}/{name}")));
        let report = scratch.check_report([&profile, &image]);
        assert_eq!(report["summary"]["applies"]["records"], report["profile"]["records"], "{build}");
        assert_eq!(report["findings"], serde_json::json!([]), "{build}");
        scratch.profport(["remap", &profile, &image, "-o", "same.profdata"]).exits(0);
        let as_text = |profile: &str| scratch.tool("llvm-profdata-22", ["merge", "--text", profile]).stdout;
        assert!(as_text("same.profdata") == as_text(&profile), "{build}");
    }
}

fn luau() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(corpus("luau/linux/native.profdata"), "merged.profdata");
    scratch.copy(corpus("luau/msvc/instrumented/luau.exe"), "luau.exe");
    scratch
}

#[test]
fn a_linux_profile_gives_an_msvc_build_nothing() {
    let scratch = luau();
    let report = scratch.check_report(["merged.profdata", "luau.exe"]);
    assert!(share_of(&report, "applies") < 0.1);
    assert_eq!(report["causes"][0]["id"], "mangling-scheme");
    let command = ["check", "merged.profdata", "luau.exe"];
    scratch.first_screen(command).exits(1).says("mangling-scheme").says("profport use PACK");
    scratch
        .profport(command)
        .says(&format!(
            "`remap` recovers {:.1}%, but cannot detect misplaced counters: profport remap merged.profdata luau.exe",
            share_of(&report, "renamed")
        ))
        .says("`port` recovers up to >99.9%");
}

#[test]
fn every_format_gives_the_same_totals() {
    let scratch = luau();
    let reports = ["--report", "json=json", "--report", "markdown=markdown", "--report", "html=html"];
    scratch.profport(["check", "merged.profdata", "luau.exe", "-o", "text"].iter().chain(&reports)).exits(1);
    let report: serde_json::Value = serde_json::from_slice(&scratch.read("json")).unwrap();
    let mut totals = String::new();
    for (status, tally) in report["summary"].as_object().unwrap().iter().filter(|(_, it)| it["records"] != 0)
    {
        let share = share_of(&report, status);
        let share = if share > 0.0 && share < 0.05 { "<0.1%".into() } else { format!("{share:.1}%") };
        let row = format!("{status} {share} {}", tally["records"]);
        for format in ["text", "markdown", "html"] {
            assert!(
                words_of(&scratch.read_text(format), format == "html").contains(&row),
                "{format} lacks {row}"
            );
        }
        totals += &format!("{row}\n");
    }
    insta::assert_snapshot!(totals);
}

/// Text without tags, table rules and digit grouping.
fn words_of(report: &str, is_html: bool) -> String {
    let between_tags = report.split('<').filter_map(|part| Some(part.split_once('>')?.1));
    let text = if is_html { between_tags.collect::<Vec<_>>().join(" ") } else { report.to_owned() };
    let text = text.replace("&lt;", "<").replace(['`', '|', ','], "");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_checked_in_profile_holds_seven_builds() {
    let scratch = Scratch::new();
    scratch.copy(public("interpn/2025-11-10.profdata"), "piled.profdata");
    scratch.copy(public("interpn/2025-10-11.profdata"), "one.profdata");
    scratch.first_screen(["check", "piled.profdata", "one.profdata"]).exits(1).says("7 builds of `interpn`");
}

#[test]
fn a_published_profile_is_too_new_for_llvm_19() {
    let (scratch, profile) = (Scratch::new(), public("cargo-feat/merged.profdata"));
    scratch.profport(["check", &profile, &profile]).exits(0).says("LLVM 22 and later");
    scratch.profport(["check", &profile, &profile, "--for-llvm", "19"]).exits(1).says("profile-version");
    scratch.profport(["remap", &profile, "--for-llvm", "19", "-o", "old.profdata"]).exits(0);
    scratch.tool("llvm-profdata-19", ["show", "old.profdata"]);
    scratch.profport(["check", "old.profdata", &profile, "--for-llvm", "19", "--max-loss", "0"]).exits(0);
}
