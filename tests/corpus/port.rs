//! `port` on real builds, held to the profiles that were trained on them.

use crate::support::{Scratch, corpus, names_with, share_of};

/// Without the trips that keep unmeasured loops fast, which no training has.
const AS_BELIEVED: [&str; 2] = ["--rules", "untrained-is-cold"];

/// Leaves `ported.profdata`, all of which applies to the target's instrumented image.
fn ported(program: &str, from: &str, target: &str, options: &[&str]) -> Scratch {
    let (scratch, file) = (Scratch::new(), |build, name| corpus(&format!("{program}/{build}/{name}")));
    let command = ["port", &file(from, "native.profdata"), &file(target, "ir"), "--from", &file(from, "ir")];
    let command = [&command[..], options].concat();
    let report = scratch
        .profport(command.iter().chain(&["-o", "ported.profdata", "--format", "json"]))
        .exits(0)
        .json();
    // One warning would be that over 0.5% of a capture's CFG hashes cannot be recomputed.
    assert_eq!(report["warnings"], serde_json::json!([]), "{program} for {target}");
    let left_out =
        report["weight"]["left_out"].as_f64().unwrap() / report["profile"]["weight"].as_f64().unwrap();
    // MSVC's library hashes a pointer in a loop, which Linux's does not have.
    let most = if (program, from) == ("luau", "msvc") { 0.065 } else { 0.025 };
    assert!(left_out <= most, "{program} for {target}: {left_out} is left out");
    let check = scratch.check_report(["ported.profdata", &file(target, "instrumented")]);
    assert_eq!(share_of(&check, "applies"), 100.0, "{program} for {target}");
    scratch
}

#[track_caller]
fn assert_overlaps(program: &str, from: &str, target: &str, least: &[(&str, f64)]) {
    let (scratch, native) =
        (ported(program, from, target, &AS_BELIEVED), corpus(&format!("{program}/{target}/native.profdata")));
    for &(kind, least) in least {
        let overlap = scratch.overlap(kind, &native, "ported.profdata");
        assert!(overlap >= least, "{program}, {from} to {target}: {kind} overlap {overlap}");
    }
}

#[test]
fn lua_is_as_if_trained_on_each_target() {
    assert_overlaps("lua", "linux", "msvc", &[("Edge", 99.0), ("IndirectCall", 99.0), ("MemOP", 99.0)]);
    assert_overlaps("lua", "msvc", "linux", &[("Edge", 99.0)]);
    assert_overlaps("lua", "linux", "mingw", &[("Edge", 99.0)]);
    assert_overlaps("lua", "linux", "aarch64", &[("Edge", 99.9)]);
}

#[test]
fn luau_is_as_if_trained_on_each_target() {
    assert_overlaps("luau", "linux", "msvc", &[("Edge", 98.5), ("IndirectCall", 99.0), ("MemOP", 85.0)]);
    assert_overlaps("luau", "msvc", "linux", &[("Edge", 98.0)]);
    assert_overlaps("luau", "linux", "mingw", &[("Edge", 99.0), ("IndirectCall", 99.0)]);
}

#[test]
fn rust_is_as_if_trained_on_msvc() {
    assert_overlaps("rust", "linux", "msvc", &[("Edge", 99.5), ("IndirectCall", 99.0)]);
    assert_overlaps("rust", "msvc", "linux", &[("Edge", 99.5)]);
}

#[test]
fn macos_takes_nearly_all_of_each_profile() {
    for program in ["lua", "luau", "rust"] {
        ported(program, "linux", "macos", &[]);
    }
}

#[test]
fn a_build_gets_its_own_counts_back() {
    for program in ["lua", "luau", "rust"] {
        let (scratch, own) = (
            ported(program, "msvc", "msvc", &AS_BELIEVED),
            corpus(&format!("{program}/msvc/native.profdata")),
        );
        assert!(scratch.as_llvm_reads(22, "ported.profdata") == scratch.as_llvm_reads(22, &own), "{program}");
    }
}

#[test]
fn counters_that_msvc_places_otherwise_are_misapplied() {
    for (program, function) in [("lua", "luaB_setmetatable"), ("luau", "luau_execute")] {
        let [profile, target, from] =
            ["linux/native.profdata", "msvc/ir", "linux/ir"].map(|name| corpus(&format!("{program}/{name}")));
        let report = Scratch::new().check_report([&profile, &target, "--from", &from]);
        assert!(names_with(&report, "misapplied").iter().any(|name| name.contains(function)), "{function}");
    }
}

#[test]
fn a_capture_of_another_platform_is_no_capture_of_the_trained_build() {
    let [profile, target] = ["linux/native.profdata", "msvc/ir"].map(|name| corpus(&format!("lua/{name}")));
    for from in ["msvc", "mingw", "macos"].map(|build| corpus(&format!("lua/{build}/ir"))) {
        let outcome =
            Scratch::new().profport(["port", &profile, &target, "--from", &from, "-o", "ported.profdata"]);
        outcome.exits(2).complains("is not a capture of the build that was trained");
    }
}
