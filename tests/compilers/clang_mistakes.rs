//! Ways in which clang users lose a profile. For each, the first screen names the cause and the next step.

use crate::support::{Outcome, Scratch, names_with, share_of};

/// Each macro makes one of the changes that the tests need.
const PROGRAM: &str = r#"
#define SEPARATE __attribute__((noinline))
#ifndef TAG
#define TAG
#endif
#ifdef NDEBUG
#define CHECK(condition)
#else
#define CHECK(condition) if (!(condition)) __builtin_trap()
#endif
volatile int sink;

TAG SEPARATE inline void hot(int n) {
  CHECK(n >= 0);
#ifdef PATCHED
  if (n == 77777) sink = 1;
#endif
  for (int i = 0; i < n % 16; ++i) sink = i;
}
SEPARATE static void local(int n) { CHECK(n != -1); if (n & 1) sink = n; }
SEPARATE void warm(int n) { CHECK(n != -2); if (n & 2) sink = n; }
SEPARATE void uncalled(int n) {
#ifdef COLD_EDIT
  if (n > 3) sink = 3;
#endif
  sink = n;
}
int main() {
  for (int n = 0; n < 1000; ++n) { hot(n); local(n); warm(n); }
}
"#;

const GENERATE: [&str; 2] = ["-O2", "-fprofile-generate=raw"];

fn trained(arguments: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for path in ["x.cpp", "a/x.cpp", "b/x.cpp", r"C:\src\x.cpp"] {
        scratch.write(path, PROGRAM);
    }
    scratch.tool("clang++-22", GENERATE.iter().chain(arguments).chain(&["-o", "trained"]));
    scratch.tool(scratch.path("trained"), [""; 0]);
    scratch.tool("llvm-profdata-22", ["merge", "raw", "-o", "p.profdata"]);
    scratch
}

/// Builds `target.o` and checks the profile against it.
fn check(scratch: &Scratch, arguments: &[&str], options: &[&str]) -> Outcome {
    scratch.tool("clang++-22", GENERATE.iter().chain(arguments).chain(&["-c", "-o", "target.o"]));
    scratch.first_screen(["check", "p.profdata", "target.o"].iter().chain(options))
}

/// After `remap`, clang finds a fitting record for every function.
fn remap_cures(scratch: &Scratch, arguments: &[&str]) {
    scratch.profport(["remap", "p.profdata", "target.o"]).exits(0);
    let strict = [
        "-Werror",
        "-mllvm",
        "-pgo-warn-missing-function",
        "-mllvm",
        "-no-pgo-warn-mismatch-comdat-weak=false",
    ];
    scratch.tool(
        "clang++-22",
        ["-O2", "-c", "-fprofile-use=p.remapped.profdata"].iter().chain(&strict).chain(arguments),
    );
}

#[test]
fn the_source_is_in_another_folder() {
    let scratch = trained(&["a/x.cpp"]);
    for (source, prefix) in [("b/x.cpp", "b/"), ("./x.cpp", "./"), (r"C:\src\x.cpp", r"C:\src\")] {
        check(&scratch, &[source], &[])
            .exits(1)
            .says(&format!("`a/` in the profile is `{prefix}` in the target (12.0% of the weight)"))
            .says("profport remap p.profdata target.o");
        remap_cures(&scratch, &[source]);
    }
}

#[test]
fn a_patch_changes_a_hot_inline_function_and_clang_says_nothing() {
    let scratch = trained(&["x.cpp"]);
    check(&scratch, &["x.cpp"], &["--report", "json=old.json"]).exits(0);
    scratch.tool("clang++-22", ["-O2", "-c", "-Werror", "-fprofile-use=p.profdata", "x.cpp", "-DPATCHED"]);
    check(&scratch, &["x.cpp", "-DPATCHED"], &[])
        .exits(1)
        .says("control-flow")
        .says("heaviest lost functions 67.9% cfg-differs hot(int)")
        .says("profport port");
    let options = ["--baseline", "old.json", "--max-loss", "100"];
    check(&scratch, &["x.cpp", "-DPATCHED"], &options).exits(1).says("newly lost hot(int)");
}

#[test]
fn only_code_that_never_ran_changed() {
    check(&trained(&["x.cpp"]), &["x.cpp", "-DCOLD_EDIT"], &["--max-loss", "0"])
        .exits(0)
        .says("harmless: 1 record of code that never ran, 0% of the weight");
}

#[test]
fn the_final_build_lost_a_definition() {
    check(&trained(&["x.cpp", "-DNDEBUG"]), &["x.cpp"], &[])
        .exits(1)
        .says("Most hot CFGs differ")
        .says("Compare the two builds' flags");
}

#[test]
fn the_libraries_were_not_instrumented() {
    let scratch = trained(&["x.cpp"]);
    scratch.write(
        "library.cpp",
        (0..20).map(|n| format!("int f{n}(int x) {{ return x + {n}; }}\n")).collect::<String>(),
    );
    scratch.tool("clang++-22", GENERATE.iter().chain(&["-c", "library.cpp"]));
    check(&scratch, &["x.cpp"], &["library.o"])
        .says("Few of the target's functions have any record, under any name: 5 of 25")
        .says("instrumentation flag reached every file");
}

#[test]
fn never_ran_and_no_record_stay_apart() {
    let scratch = trained(&["a/x.cpp"]);
    scratch.tool("llvm-profdata-22", ["merge", "--sparse", "raw", "-o", "sparse.profdata"]);
    scratch.tool("clang++-22", GENERATE.iter().chain(&["-c", "b/x.cpp", "-o", "target.o"]));
    for (profile, without_record, never_ran) in [("p.profdata", 0, 1), ("sparse.profdata", 1, 0)] {
        scratch.profport(["remap", profile, "target.o", "-o", "out.profdata"]).exits(0);
        scratch
            .first_screen(["check", "out.profdata", "target.o"])
            .exits(0)
            .says(&format!("{without_record} with no record"))
            .says(&format!("{never_ran} never ran"));
        let shown = scratch.tool("llvm-profdata-22", ["show", "--all-functions", "out.profdata"]);
        assert_eq!(shown.stdout.matches("uncalled").count(), never_ran);
    }
}

#[test]
fn an_archive_mixes_objects_of_two_llvm_versions() {
    let scratch = trained(&["x.cpp"]);
    scratch.write("old.c", "int old(int x) { return x + 1; }\n");
    scratch.tool("clang-14", GENERATE.iter().chain(&["-c", "old.c"]));
    scratch.tool("clang++-22", GENERATE.iter().chain(&["-c", "x.cpp"]));
    scratch.tool("llvm-ar-22", ["rc", "mixed.a", "x.o", "old.o"]);
    scratch.first_screen(["check", "p.profdata", "mixed.a"]).complains("old.o").complains("version 8");
}

#[test]
fn the_profile_is_too_new_for_the_compiler() {
    let scratch = trained(&["x.cpp"]);
    let use_with = |llvm: &str, profile: &str| {
        let options = ["-O2", "-c", "x.cpp", "-Werror", "-mllvm", "-pgo-warn-missing-function"];
        Outcome::of(
            scratch.command(format!("clang++-{llvm}")).args(options).arg(format!("-fprofile-use={profile}")),
        )
    };
    use_with("19", "p.profdata").exits(1).complains("unsupported instrumentation profile format version");
    check(&scratch, &["x.cpp"], &["--for-llvm", "19"])
        .exits(1)
        .says("Version 13 needs LLVM 22 or later")
        .says("profport remap p.profdata target.o --for-llvm 19");
    scratch.profport(["remap", "p.profdata", "--for-llvm", "19"]).exits(0);
    scratch
        .profport(["check", "p.remapped.profdata", "target.o", "--for-llvm", "19", "--max-loss", "0"])
        .exits(0);
    use_with("19", "p.remapped.profdata").exits(0);
}

#[test]
fn the_profile_was_never_merged() {
    let scratch = trained(&["x.cpp"]);
    Outcome::of(scratch.command(scratch.path("trained")).env("LLVM_PROFILE_FILE", "x.profraw")).exits(0);
    let outcome = scratch.first_screen(["check", "x.profraw", "trained"]).exits(0);
    outcome.says("no compiler reads").says("profport merge -o merged.profdata x.profraw");
}

#[test]
fn the_abi_tag_changed_with_the_sdk() {
    let tag = |version| format!("-DTAG=__attribute__((abi_tag(\"{version}\")))");
    let scratch = trained(&["x.cpp", &tag("ne200100")]);
    check(&scratch, &["x.cpp", &tag("ne210106")], &[]).exits(1).says("abi-tag").says("profport remap");
    let report = scratch.check_report(["p.profdata", "target.o"]);
    assert_eq!(Vec::from_iter(names_with(&report, "renamed")), ["_Z3hotB8ne200100i"]);
    assert_eq!(report["lost_percent"], share_of(&report, "renamed"));
    remap_cures(&scratch, &["x.cpp", &tag("ne210106")]);
}
