//! What is written for one release of clang is used by it, in full.

use std::collections::BTreeSet;

use crate::applies::symbols_with_counts;
use crate::support::{Outcome, Scratch, clang, fixture, names_with, share_of};

const COMMON: [&str; 4] = ["-O1", "-fno-rtti", "-fno-exceptions", "calc.cpp"];

/// Trains the calculator, to leave `run.profraw`.
fn trained(release: u32, instrumentation: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(fixture("calc/src/calc.cpp"), "calc.cpp");
    scratch.tool(
        clang(release),
        COMMON.into_iter().chain([instrumentation, &fixture("calc/src/train.cpp"), "-o", "train"]),
    );
    Outcome::of(scratch.command(scratch.path("train")).env("LLVM_PROFILE_FILE", "run.profraw")).exits(0);
    scratch
}

fn merge_for(scratch: &Scratch, release: u32) -> Outcome {
    scratch.profport(["merge", "run.profraw", "-o", "merged", "--for-llvm", &release.to_string()])
}

fn assert_front_end_profile_fits(scratch: &Scratch, release: u32) {
    let uses = ["-fprofile-instr-use=merged", "-Werror", "-Wprofile-instr-missing", "-c"];
    scratch.tool(clang(release), COMMON.into_iter().chain(uses));
}

#[test]
fn a_target_that_shows_an_older_compiler_is_pointed_out() {
    let scratch = trained(22, "-fprofile-generate");
    merge_for(&scratch, 22).exits(0);
    scratch.tool(clang(14), COMMON.into_iter().chain(["-fprofile-generate", "-c"]));
    scratch.profport(["check", "merged", "calc.o"]).complains("its compiler cannot read a profile of");
    scratch
        .profport(["remap", "merged", "calc.o", "--for-llvm", "14", "-o", "old"])
        .exits(0)
        .omits("cannot read");
    scratch.tool(clang(14), COMMON.into_iter().chain(["-fprofile-use=old", "-c"]));
}

#[test]
fn front_end_hashes_are_converted_forwards() {
    let scratch = trained(19, "-fprofile-instr-generate");
    for (release, version) in [(19, 12), (22, 13), (23, 13)] {
        merge_for(&scratch, release).exits(0).says(&format!("version {version}"));
        assert_front_end_profile_fits(&scratch, release);
    }
    // Unconverted, the version selects the old rule in every later release.
    scratch.profport(["merge", "run.profraw", "-o", "merged"]).exits(0).says("version 12");
    assert_front_end_profile_fits(&scratch, 22);

    // llvm-profdata 22 stamps its own version on the old hashes, which is noticed and can be mended.
    scratch.tool("llvm-profdata-22", ["merge", "run.profraw", "-o", "stamped"]);
    scratch.profport(["show", "stamped"]).says("--for-llvm 22");
    scratch.profport(["merge", "stamped", "-o", "merged", "--for-llvm", "22"]).exits(0);
    assert_front_end_profile_fits(&scratch, 22);
}

/// Checks `profile` against a front-end build by `release`, whose compiler must use just the records that apply.
/// Returns the share of the weight that does.
fn front_end_share_that_applies(scratch: &Scratch, profile: &str, release: u32, target: &str) -> f64 {
    let compile = |options: &[&str]| scratch.tool(clang(release), COMMON.iter().chain(options));
    compile(&[target, "-fprofile-instr-generate", "-c", "-o", "target.o"]);
    let report = scratch.check_report([profile, "target.o", "--for-llvm", &release.to_string()]);
    let applying = names_with(&report, "applies").into_iter().filter_map(|name| name.rsplit(':').next());
    let uses = format!("-fprofile-instr-use={profile}");
    let ir = compile(&[target, &uses, "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-"]);
    assert_eq!(
        BTreeSet::from_iter(applying),
        symbols_with_counts(&ir.stdout),
        "{profile}, {release}, {target}"
    );
    share_of(&report, "applies")
}

#[test]
fn check_and_remap_follow_the_front_end_hash_rule() {
    let [linux, msvc] = ["--target=x86_64-linux-gnu", "--target=x86_64-pc-windows-msvc"];
    let scratch = trained(19, "-fprofile-instr-generate");
    scratch.tool("llvm-profdata-19", ["merge", "run.profraw", "-o", "old"]);
    scratch.tool("llvm-profdata-22", ["merge", "run.profraw", "-o", "stamped"]);
    let in_full = front_end_share_that_applies(&scratch, "old", 19, linux);
    assert_eq!(front_end_share_that_applies(&scratch, "old", 22, linux), in_full);
    assert!(front_end_share_that_applies(&scratch, "stamped", 22, linux) < in_full);

    scratch
        .profport(["check", "stamped", "target.o"])
        .says("Some front-end hashes are from a clang before 22");

    let as_it_is = front_end_share_that_applies(&scratch, "old", 22, msvc);
    let promised = as_it_is + share_of(&scratch.check_report(["old", "target.o"]), "renamed");
    assert!(as_it_is < 5.0 && promised > 60.0, "{as_it_is}, {promised}");
    for (profile, release, version) in [("old", 19, 12), ("old", 22, 13), ("stamped", 22, 13)] {
        let for_llvm = format!("--for-llvm={release}");
        let remap = ["remap", profile, "target.o", "-o", "new", &for_llvm];
        scratch.profport(remap).exits(0);
        assert_eq!(scratch.read("new")[8], version);
        let applies = front_end_share_that_applies(&scratch, "new", release, msvc);
        assert!((applies - promised).abs() < 1e-6, "{profile}: {applies}");
    }
    scratch
        .profport(["remap", "new", "-o", "back", "--for-llvm=19"])
        .exits(2)
        .complains("cannot be converted");
}

#[test]
fn front_end_hashes_are_never_converted_backwards() {
    let scratch = trained(23, "-fprofile-instr-generate");
    merge_for(&scratch, 19).exits(2).complains("cannot be converted for LLVM 19");
    merge_for(&scratch, 22).exits(0).says("version 13");
    assert_front_end_profile_fits(&scratch, 22);
}

#[test]
fn a_front_end_profile_keeps_its_rule_through_text() {
    for release in [14, 22] {
        let scratch = trained(release, "-fprofile-instr-generate");
        scratch.profport(["merge", "run.profraw", "--text", "-o", "text"]).exits(0);
        scratch.profport(["merge", "text", "-o", "merged"]).exits(0);
        assert_front_end_profile_fits(&scratch, release);
    }
}

#[test]
fn an_ir_profile_of_the_newest_release_serves_the_oldest() {
    let scratch = Scratch::new();
    scratch.write("a.c", "__attribute__((noinline)) static int f(int x) { return x + 1; }\nint main(int n, char **v) { return f(n) - 2; }");
    scratch.tool(clang(23), ["-O1", "-fprofile-generate", "a.c", "-o", "a"]);
    Outcome::of(scratch.command(scratch.path("a")).env("LLVM_PROFILE_FILE", "run.profraw")).exits(0);
    for release in [14, 19, 22] {
        merge_for(&scratch, release).exits(0);
        scratch.tool(
            clang(release),
            ["-O1", "-fprofile-use=merged", "-Werror", "-mllvm", "-pgo-warn-missing-function", "-c", "a.c"],
        );
    }
}

#[test]
fn memprof_data_is_refused_or_dropped() {
    let scratch = Scratch::new();
    scratch.write("counts", ":ir\nmain\n1\n1\n5\n");
    let site = "{ Function: main, LineOffset: 1, Column: 1, IsInlineFrame: false }";
    scratch.write("heap.yaml", format!("---\nHeapProfileRecords:\n  - GUID: main\n    AllocSites:\n      - Callstack:\n          - {site}\n        MemInfoBlock:\n          AllocCount: 1\n    CallSites: []\n...\n"));
    scratch.tool("llvm-profdata-22", ["merge", "counts", "heap.yaml", "-o", "both"]);
    scratch.profport(["show", "both"]).exits(0).says("MemProf");
    scratch
        .profport(["merge", "both", "-o", "merged"])
        .exits(2)
        .complains("both: ")
        .complains("--drop-memprof");
    scratch
        .profport(["merge", "both", "-o", "merged", "--drop-memprof"])
        .exits(0)
        .complains("MemProf data is dropped");
    assert_eq!(scratch.as_llvm_reads(22, "merged"), scratch.as_llvm_reads(22, "counts"));
}
