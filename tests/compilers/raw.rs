//! Fresh raw profiles from real runtimes: each release, instrumentation mode and kind of machine.

use serde_json::{Value, json};

use crate::support::{Outcome, Scratch, clang, fixture, installed};

const COMMON: [&str; 4] = ["-O1", "-fno-rtti", "-fno-exceptions", "shapes.cpp"];

/// Builds the shapes program, and runs it to leave `run.profraw`.
fn trained(compiler: &str, options: &str, runner: Option<&str>) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(fixture("raw/shapes.cpp"), "shapes.cpp");
    scratch.tool(compiler, COMMON.into_iter().chain(options.split(' ')).chain(["-o", "shapes"]));
    let mut run = scratch.command(runner.unwrap_or("env"));
    let file = if options.contains("-fprofile-continuous") { "%crun.profraw" } else { "run.profraw" };
    Outcome::of(run.arg("./shapes").env("LLVM_PROFILE_FILE", file)).exits(0);
    scratch
}

fn function(scratch: &Scratch, name: &str) -> Value {
    scratch.profport(["show", "run.profraw", "--function", name, "--format", "json"]).exits(0).json()["functions"][0].take()
}

/// What the program is known to do.
fn assert_true_counts(scratch: &Scratch) {
    let measure = function(scratch, "measure");
    let calls: Vec<_> = measure["indirect_calls"][0]
        .as_array()
        .unwrap()
        .iter()
        .map(|call| json!([call["readable"], call["count"]]))
        .collect();
    assert_eq!(json!(calls), json!([["Square::corners() const", 75], ["Triangle::corners() const", 25]]));
    assert_eq!(measure["counters"], json!([100]));
    assert_eq!(
        function(scratch, "copy")["memory_sizes"],
        json!([[{"size": 8, "count": 90}, {"size": 17, "count": 10}]])
    );
}

#[test]
fn each_release_uses_what_is_merged_from_its_own_raw_file() {
    for (release, version) in [(14, 7), (19, 12), (22, 12), (23, 14)] {
        let scratch = trained(&clang(release), "-fprofile-generate", None);
        assert_true_counts(&scratch);
        scratch
            .profport(["merge", "-o", "merged", "run.profraw"])
            .exits(0)
            .says(&format!("version {version}"));
        let uses = [
            "-fprofile-use=merged",
            "-Werror",
            "-mllvm",
            "-pgo-warn-missing-function",
            "-S",
            "-emit-llvm",
            "-o",
            "-",
        ];
        scratch
            .tool(clang(release), COMMON.into_iter().chain(uses))
            .says(r#""function_entry_count", i64 100}"#)
            .says(r#"!"VP""#);
        // conda-forge has no llvm-profdata 23.
        if release < 23 {
            scratch.merge_as_llvm_does(release, "run.profraw");
        }
    }
}

#[test]
fn each_mode_of_instrumentation_merges_as_llvm_does() {
    for options in [
        "-fprofile-instr-generate",
        "-fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc",
        "-fcs-profile-generate",
        "-fprofile-generate -mllvm -pgo-instrument-entry -mllvm -enable-name-compression=false",
        "-fprofile-generate -mllvm -pgo-instrument-loop-entries",
        "-fprofile-generate -mllvm -pgo-temporal-instrumentation",
        "-fprofile-generate -mllvm -pgo-block-coverage -mllvm -pgo-temporal-instrumentation",
        "-fprofile-generate -mllvm -pgo-function-entry-coverage",
    ] {
        trained("clang-22", options, None).merge_as_llvm_does(22, "run.profraw");
    }
}

#[test]
fn vtables_and_their_names_reach_llvm() {
    let scratch = trained("clang-22", "-fprofile-generate -mllvm -enable-vtable-value-profiling", None);
    scratch.profport(["merge", "-o", "merged", "run.profraw"]).exits(0);
    let shown = scratch.tool("llvm-profdata-22", ["show", "--all-functions", "--show-vtables", "merged"]);
    shown.says("_ZTV6Square, 75").says("_ZTV8Triangle, 25");
}

#[test]
fn a_32_bit_program() {
    let scratch = trained(
        "clang-22",
        "-fprofile-generate --target=i686-linux-gnu -static -fuse-ld=lld",
        Some("qemu-i386"),
    );
    assert!(scratch.read("run.profraw").starts_with(b"\x81Rforpl"));
    assert_true_counts(&scratch);
    scratch.merge_as_llvm_does(22, "run.profraw");
}

#[test]
fn a_big_endian_program() {
    let runtime = installed("profport-s390x/usr/lib/llvm-19/lib/clang/19");
    let options = format!(
        "-fprofile-generate --target=s390x-linux-gnu -static --ld-path=ld.lld-22 -resource-dir={runtime}"
    );
    let scratch = trained("clang-19", &options, Some("qemu-s390x"));
    assert!(scratch.read("run.profraw").starts_with(b"\xfflprofr"));
    assert_true_counts(&scratch);
    scratch.merge_as_llvm_does(19, "run.profraw");
}

#[test]
fn continuous_mode_which_llvm_profdata_cannot_read() {
    let scratch = trained("clang-22", "-fprofile-generate -fprofile-continuous", None);
    assert_eq!(function(&scratch, "measure")["counters"], json!([100]));
    scratch.profport(["merge", "-o", "merged", "run.profraw"]).exits(0).complains("continuous mode");
    scratch.tool("clang-22", COMMON.into_iter().chain(["-fprofile-use=merged", "-Werror", "-c"]));
}

#[test]
fn correlated_files_are_refused_with_advice() {
    for mode in ["binary", "debug-info"] {
        let scratch = trained(
            "clang-22",
            &format!("-fprofile-generate -g -mllvm -disable-vp -mllvm -profile-correlate={mode}"),
            None,
        );
        scratch
            .profport(["merge", "-o", "merged", "run.profraw"])
            .exits(2)
            .complains("only counters")
            .complains("--binary-file");
    }
}

#[test]
fn rustc_uses_what_is_merged_from_its_raw_file() {
    let scratch = Scratch::new();
    let source = "#[inline(never)] fn step(n: u32) -> u32 { std::hint::black_box(n) }
        fn main() { for n in 0..std::hint::black_box(321) { std::hint::black_box(step as fn(u32) -> u32)(n); } }";
    scratch.write("app.rs", source);
    scratch.tool("rustc", ["-O", "-Cprofile-generate=raw", "app.rs"]);
    scratch.tool(scratch.path("app"), [""; 0]);
    scratch.profport(["merge", "-o", "merged", "raw"]).exits(0);
    scratch
        .profport(["show", "merged", "--function", "app::main"])
        .exits(0)
        .says("Rust")
        .says("321 app::step");
    let uses = format!("-Cprofile-use={}", scratch.path("merged").display());
    let warns = "-Cllvm-args=-pgo-warn-missing-function";
    scratch
        .tool("rustc", ["-O", &uses, warns, "--emit=llvm-ir", "app.rs"])
        .omits("no profile data")
        .omits("mismatch");
    assert!(scratch.read_text("app.ll").contains(r#""function_entry_count", i64 321}"#));
}
