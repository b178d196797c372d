//! Several trainings in one pack.

use serde_json::Value;

use crate::port::with_captures;
use crate::support::{Outcome, Scratch, fixture};

const LINUX: &str = "x86_64-linux-gnu";
const WINDOWS: &str = "x86_64-windows-msvc";

fn run(scratch: &Scratch, command: &str) -> Outcome {
    scratch.profport(command.split(' '))
}

/// Holds `linux.profpack`, and `windows.profdata` as if that had been trained there.
fn packed() -> Scratch {
    let scratch = with_captures();
    run(&scratch, "pack -o linux.profpack --from linux linux.profdata").exits(0);
    run(&scratch, "port linux.profpack windows -o windows.profdata").exits(0);
    scratch
}

/// The name and weight of each training.
fn trainings(scratch: &Scratch, pack: &str) -> Vec<(String, u64)> {
    let report = run(scratch, &format!("show {pack} --format json")).exits(0).json();
    let entry = |it: &Value| (it["name"].as_str().unwrap().into(), it["weight"].as_u64().unwrap());
    report["pack"]["trainings"].as_array().unwrap().iter().map(entry).collect()
}

fn counters(scratch: &Scratch, profile: &str, function: &str) -> Vec<u64> {
    let report = run(scratch, &format!("show {profile} --function {function} --format json")).exits(0).json();
    report["functions"][0]["counters"].as_array().unwrap().iter().map(|it| it.as_u64().unwrap()).collect()
}

#[test]
fn trainings_of_one_build_add_up_and_others_lie_side_by_side() {
    let scratch = packed();
    let weight = trainings(&scratch, "linux.profpack")[0].1;
    scratch.copy(fixture("calc/linux-version-1.profpack"), "old.profpack");
    run(&scratch, "pack -o sum linux.profpack --weighted-input 2,old.profpack").exits(0);
    assert_eq!(trainings(&scratch, "sum"), [(LINUX.into(), 3 * weight)]);

    run(&scratch, "pack -o windows.profpack --from windows windows.profdata").exits(0);
    run(&scratch, "pack -o one linux.profpack windows.profpack").exits(0);
    run(&scratch, "pack -o other windows.profpack linux.profpack").exits(0);
    assert!(scratch.read("one") == scratch.read("other"));
    assert_eq!(Vec::from_iter(trainings(&scratch, "one").into_iter().map(|it| it.0)), [LINUX, WINDOWS]);
    run(&scratch, "pack -o one one --remove x86_64-windows-msvc").exits(0);
    assert!(scratch.read("one") == scratch.read("linux.profpack"));

    run(&scratch, &format!("pack -o renamed windows.profpack --as {LINUX}")).exits(0);
    run(&scratch, "pack -o clash linux.profpack renamed").exits(0).complains("kept as `x86_64-linux-gnu-2`");
    run(&scratch, "pack -o clash clash renamed").exits(0);
    assert_eq!(trainings(&scratch, "clash").len(), 2);
}

#[test]
fn the_output_keeps_its_trainings_of_other_names() {
    let scratch = packed();
    let weight = trainings(&scratch, "linux.profpack")[0].1;
    run(&scratch, "pack -o out --from windows windows.profdata").exits(0);
    let windows = trainings(&scratch, "out").remove(0);
    for (inputs, expected_weight) in
        [("linux.profpack", weight), ("--weighted-input 2,linux.profpack", 2 * weight)]
    {
        run(&scratch, &format!("pack -o out {inputs}")).exits(0);
        assert_eq!(trainings(&scratch, "out"), [(LINUX.into(), expected_weight), windows.clone()]);
    }
    run(&scratch, &format!("pack -o out linux.profpack --remove {WINDOWS}")).exits(0);
    run(&scratch, "pack -o out ./out --as renamed").exits(0);
    assert_eq!(trainings(&scratch, "out"), [("renamed".into(), weight)]);

    let truncated = &scratch.read("out")[..100];
    scratch.write("out", truncated);
    run(&scratch, "pack -o out linux.profpack").exits(2);
    assert!(scratch.read("out") == truncated);
}

#[test]
fn what_cannot_be_done_with_trainings_is_refused_by_name() {
    let scratch = packed();
    scratch.copy(fixture("calc/both-version-2.profpack"), "both");
    for (command, complaint) in [
        ("pack -o out linux.profdata", "linux.profdata: is no pack"),
        ("pack -o out both --remove arm", "a training named `arm`"),
        ("pack -o out linux.profpack --remove x86_64-linux-gnu", "leaves no training"),
        ("pack -o out both --as one", "the inputs make several"),
        ("pack -o out linux.profpack --as a/b", "cannot be the name"),
        ("train out --as a/b -- no-such-build", "cannot be the name"),
        ("merge -o out both", "holds several trainings"),
        ("show both --training arm", "it has `x86_64-linux-gnu`, `x86_64-windows-msvc`"),
    ] {
        run(&scratch, command).exits(2).complains(complaint);
    }
}

#[test]
fn trainings_of_one_build_share_their_graphs() {
    let scratch = packed();
    run(&scratch, "pack -o second --from linux --weighted-input 3,linux.profdata --as long").exits(0);
    run(&scratch, "pack -o both linux.profpack second").exits(0);
    let [first, second, both] = ["linux.profpack", "second", "both"].map(|name| scratch.read(name).len());
    assert!(both < first + second * 2 / 3, "{first} and {second} make {both}");
}

#[test]
fn trainings_of_different_builds_share_the_graphs_that_they_have_in_common() {
    let scratch = packed();
    run(&scratch, "merge --text -o calc.proftext linux.profdata").exits(0);
    let [dump, counts] = ["linux/calc.ll", "calc.proftext"].map(|name| scratch.read_text(name));
    // The second build is for another processor and lacks the first files, so each function has another number.
    for (build, processor, first) in [("x86", "x86_64", 0), ("arm", "aarch64", 3)] {
        for name in (first..200).map(|copy| format!("c{copy:03}")) {
            let dump = dump.replace("calc", &name).replace("x86_64-pc", &format!("{processor}-pc"));
            scratch.write(format!("{build}/{name}.ll"), dump);
        }
        scratch.write("counts", counts.replace("calc", "c100"));
        run(&scratch, &format!("pack -o {build}.profpack --from {build} counts")).exits(0);
    }
    run(&scratch, "pack -o both x86.profpack arm.profpack").exits(0);
    let [x86, arm, both] = ["x86.profpack", "arm.profpack", "both"].map(|name| scratch.read(name).len());
    assert!(both < x86 + arm * 9 / 10, "{x86} and {arm} make {both}");
    run(&scratch, &format!("pack -o rest both --remove {LINUX}")).exits(0);
    assert!(scratch.read("rest") == scratch.read("arm.profpack"));
}

#[test]
fn a_pack_of_version_2_opens_whole() {
    let scratch = Scratch::new();
    scratch.copy(fixture("calc/both-version-2.profpack"), "old");
    scratch.copy(fixture("calc/both-version-3.profpack"), "new");
    run(&scratch, "pack -o from-old old").exits(0);
    run(&scratch, "pack -o from-new new").exits(0);
    assert!(scratch.read("from-old") == scratch.read("from-new"));
}

#[test]
fn a_function_gets_the_counts_that_were_measured_best_whatever_the_length_of_that_training() {
    let scratch = packed();
    run(&scratch, "pack -o both linux.profpack --from windows windows.profdata").exits(0);
    run(&scratch, "port both windows -o blended").exits(0).says("`x86_64-windows-msvc` gave 100.0%");
    assert_eq!(
        counters(&scratch, "blended", "skipSpace"),
        counters(&scratch, "windows.profdata", "skipSpace")
    );

    // The training on Windows is a thousand times as long, and from before the checksum was run.
    run(&scratch, "merge --text -o long.proftext --weighted-input 1000,windows.profdata").exits(0);
    let text = scratch.read_text("long.proftext");
    let kept = text.split("\n\n").filter(|record| !record.starts_with("calc_checksum\n"));
    scratch.write("long.proftext", Vec::from_iter(kept).join("\n\n"));
    run(&scratch, "pack -o both linux.profpack --from windows long.proftext").exits(0);
    let report = run(&scratch, "port both windows -o blended --format json").exits(0).json();
    assert!(
        report["trainings"][1]["name"] == LINUX
            && report["trainings"][1]["gave_percent"].as_f64() > Some(0.0)
    );
    for function in ["skipSpace", "calc_checksum"] {
        let expected = counters(&scratch, "windows.profdata", function).into_iter().map(|count| 1000 * count);
        assert_eq!(counters(&scratch, "blended", function), Vec::from_iter(expected), "{function}");
    }
}

#[test]
fn diff_compares_trainings_of_one_name_and_reports_the_worst() {
    let scratch = packed();
    run(&scratch, "pack -o before linux.profpack --from windows windows.profdata").exits(0);
    run(&scratch, "diff before linux.profpack --min-overlap 100")
        .exits(0)
        .complains("only before has the training");
    run(&scratch, "merge --text -o text windows.profdata").exits(0);
    scratch.write("text", scratch.read_text("text").replace("\n80000\n", "\n8000000\n"));
    run(&scratch, "pack -o after linux.profpack --from windows text").exits(0);
    let outcome = run(&scratch, "diff before after --min-overlap 90").exits(1);
    outcome.says("training x86_64-windows-msvc").says("`x86_64-linux-gnu` overlaps by 100.0%");
    run(&scratch, &format!("diff before after --min-overlap 90 --training {LINUX}")).exits(0);
}

#[test]
fn receipts_of_version_2_say_which_training_gave_what() {
    let scratch = Scratch::new();
    scratch.copy(fixture("calc/both-version-2.profpack"), "both");
    run(&scratch, "check both").exits(2).complains("holds no receipts");
    scratch.copy(fixture("calc/windows-version-2.profreceipt"), ".profport/receipts/calc.profreceipt");
    // Its object is not among the fixtures.
    run(&scratch, "check both").exits(3).says("output-gone").says("`x86_64-windows-msvc` gave 100.0%");
    run(&scratch, "explain skipSpace both").exits(0).says("from the training `x86_64-windows-msvc`");
    run(&scratch, "check both --dir elsewhere").exits(2).complains("elsewhere");
}

#[test]
fn a_manifest_of_version_1_verifies_its_artifact() {
    let [pack, directory] = ["calc/both-version-3.profpack", "manifest-version-1"].map(fixture);
    let verify = |file: &str| Scratch::new().profport(["verify", &pack, &fixture(file), "--dir", &directory]);
    verify("manifest-version-1/calc.dll").exits(0);
    assert_ne!(verify("calc/windows-plain.dll").status, Some(0));
}
