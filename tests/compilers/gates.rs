//! The verdict of `check` on real builds, with no option given.

use serde_json::Value;

use crate::support::{Outcome, Scratch};

const MAIN: &str = "
volatile int sink;
void engine(int), tuned(int);
static __attribute__((noinline)) void step(int i) { if (i % 7) sink += i; else sink = 1, sink = 2; }
int main(void) {
  for (int i = 0; i < 1000; i++) {
    step(i);
    engine(30);
#ifndef PORTABLE
    tuned(30);
#endif
  }
}";

const ENGINE: &str = "
extern volatile int sink;
static __attribute__((noinline)) void turn(int n) { if (n & 4) sink ^= n; else sink = 3, sink = 4; }
void engine(int n) {
  for (int i = 0; i < n; i++) turn(i);
#ifndef SHORT
  for (int i = 0; i < n; i++) sink += i;
#endif
}";

const TUNED: &str = "extern volatile int sink; void tuned(int n) { while (n--) sink += n; }";

fn shell(scratch: &Scratch, script: &str) {
    let start = "set -e; cc() { \"$0\" use \"$here/app.profpack\" --receipts \"${receipts:-receipts}\" -- clang-22 -O2 \"$@\"; }";
    let mut command = scratch.command("sh");
    command.args(["-c", &format!("{start}; here=$PWD; {script}"), env!("CARGO_BIN_EXE_profport")]);
    Outcome::of(&mut command).exits(0);
}

/// Trains the program that these arguments of clang build, into `app.profpack`.
fn train(scratch: &Scratch, arguments: &str) {
    let build = format!("\"$0\" capture -o cap -- clang++-22 -O2 -fprofile-generate -o trainee {arguments}");
    shell(
        scratch,
        &format!(
            "rm -rf cap; {build}; LLVM_PROFILE_FILE=run ./trainee; \"$0\" pack -o app.profpack --from cap run"
        ),
    );
}

fn trained() -> Scratch {
    let scratch = Scratch::new();
    [("main.c", MAIN), ("engine.c", ENGINE), ("tuned.c", TUNED)]
        .iter()
        .for_each(|(name, text)| scratch.write(name, text));
    train(&scratch, "-xc $PWD/main.c $PWD/engine.c $PWD/tuned.c");
    scratch
}

/// Builds from clean, and gives the report with its exit status, verdict and main cause.
fn judged(scratch: &Scratch, build: &str) -> (String, Value) {
    shell(scratch, &format!("rm -rf receipts *.o; {build}"));
    let outcome = scratch.profport(["check", "app.profpack", "receipts", "--format", "json"]);
    let report = outcome.json();
    let cause =
        report["causes"][0]["id"].as_str().filter(|_| report["verdict"] != "pass").unwrap_or_default();
    let gist = format!("{} {} {cause}", outcome.status.unwrap(), report["verdict"].as_str().unwrap());
    (gist.trim_end().into(), report)
}

#[test]
fn a_healthy_build_passes_and_each_fault_fails_with_its_cause() {
    let scratch = trained();
    scratch.write("other.c", "volatile int out; int main(void) { out = 1; }");
    let all = "cc -c main.c; cc -c engine.c; cc -c tuned.c";
    let for_target = |triple: &str| all.replace("-c", &format!("--target={triple} -c"));
    let arm = "--target=aarch64-linux-gnu";
    for (build, expected) in [
        (all, "0 pass"),
        (&format!("{}; llvm-strip-22 -g *.o", all.replace("-c", "-g -c")), "0 pass"),
        ("cc main.c engine.c tuned.c -o app; llvm-strip-22 app", "0 pass"),
        (&format!("{}; llvm-strip-22 -x *.o", for_target("arm64-apple-macos13")), "0 pass"),
        (&for_target("x86_64-pc-windows-msvc"), "0 pass"),
        (&format!("{all}; cc --target=riscv64-linux-gnu -c other.c"), "0 pass"),
        ("cc -c main.c; cc -c tuned.c; clang-22 -O2 -c engine.c", "1 fail no-receipt"),
        ("cc -c main.c -DPORTABLE; cc -c engine.c", "1 fail not-in-build"),
        ("cc -c main.c; cc -c engine.c -DSHORT; cc -c tuned.c", "1 fail not-in-build"),
        ("cc -c other.c", "1 fail not-in-build"),
        (
            &format!("{all}; cc {arm} -DPORTABLE -c main.c -o m.o; cc {arm} -c engine.c -o e.o"),
            "1 fail not-in-build",
        ),
        (&format!("{all}; clang-22 -O2 -c engine.c"), "1 fail rebuilt"),
        (
            "mkdir -p far/away; ln -s far/away link; cd link; receipts=../../link/../../receipts
             cc -c ../../main.c ../../engine.c ../../tuned.c; clang-22 -O2 -c ../../engine.c",
            "1 fail rebuilt",
        ),
        ("cc -c main.c; cc -c tuned.c; cc -O0 -c engine.c", "1 fail unoptimised"),
        ("cc -O0 main.c engine.c tuned.c -o app", "1 fail unoptimised"),
        (&format!("{all}; rm engine.o"), "3 inconclusive output-gone"),
        (&format!("{all}; \"$0\" pack -o app.profpack app.profpack app.profpack"), "1 fail other-pack"),
    ] {
        let (gist, report) = judged(&scratch, build);
        assert_eq!(gist, expected, "{build}\n{report:#}");
    }
}

/// What `port` leaves out for the build with these arguments.
fn ported_loss(scratch: &Scratch, arguments: &str) -> f64 {
    shell(scratch, &format!("\"$0\" capture -o shipped -- clang-22 -O2 -c {arguments}"));
    let report =
        scratch.profport("port app.profpack shipped -o out --format json".split(' ')).exits(0).json();
    100.0 * report["weight"]["left_out"].as_f64().unwrap() / report["profile"]["weight"].as_f64().unwrap()
}

#[test]
fn check_and_port_find_the_same_loss_in_a_part_of_a_function() {
    let scratch = trained();
    let (_, report) = judged(&scratch, "cc -c main.c engine.c tuned.c -DSHORT");
    let (checked, ported) =
        (report["lost_percent"].as_f64().unwrap(), ported_loss(&scratch, "main.c engine.c tuned.c -DSHORT"));
    assert!(checked > 20.0 && (checked - ported).abs() < 0.01, "{checked} and {ported}");
}

#[test]
fn a_kernel_is_lost_only_where_no_version_of_it_takes_over() {
    let scratch = Scratch::new();
    let kernel =
        |name: &str| format!("extern volatile int sink; void {name}(int n) {{ while (n--) sink += n; }}");
    scratch.write("main.c", "volatile int sink; void KERNEL(int); int main(void) { KERNEL(99999); }");
    for name in ["blend_sse2", "blend_c", "blend", "shade_c"] {
        scratch.write(format!("{name}.c"), kernel(name));
    }
    train(&scratch, "-xc -DKERNEL=blend_sse2 main.c blend_sse2.c");
    for (build, expected) in [
        ("cc -c -DKERNEL=blend_c main.c blend_c.c", "0 pass"),
        ("cc -c -DKERNEL=blend main.c blend.c", "1 fail not-in-build"),
        ("cc -c -DKERNEL=shade_c main.c shade_c.c", "1 fail not-in-build"),
        ("cc -c -DKERNEL=blend_sse2 main.c blend_c.c; clang-22 -O2 -c blend_sse2.c", "1 fail no-receipt"),
    ] {
        assert_eq!(judged(&scratch, build).0, expected, "{build}");
    }
    assert!(ported_loss(&scratch, "-DKERNEL=blend_c main.c blend_c.c") < 1.0);
}

#[test]
fn another_standard_library_loses_nothing_where_its_callers_arrive() {
    let scratch = Scratch::new();
    scratch.write("main.cpp", "void work(); int main() { work(); }");
    scratch.write(
        "work.cpp",
        "#include <algorithm>\n#include <vector>\nvolatile unsigned sink;
         void work() {
           std::vector<unsigned> all;
           for (unsigned i = 0; i < 20000; i++) all.push_back(i * 2654435761u);
           std::sort(all.begin(), all.end());
           sink = all[7];
         }",
    );
    train(&scratch, "main.cpp work.cpp");
    let (gist, report) = judged(&scratch, "cc -stdlib=libc++ -c main.cpp work.cpp");
    assert!(gist == "0 pass" && crate::support::share_of(&report, "replaced") > 50.0, "{report:#}");
    assert!(ported_loss(&scratch, "-stdlib=libc++ main.cpp work.cpp") < 1.0);
    scratch.write(
        "work.cpp",
        scratch.read_text("work.cpp") + "void fill(std::vector<char> &it) { it.push_back(1); }",
    );
    assert_eq!(judged(&scratch, "cc -c main.cpp; clang-22 -O2 -c work.cpp").0, "1 fail no-receipt");
}

#[test]
fn a_copy_of_an_inline_function_that_took_no_counts_is_found() {
    let scratch = Scratch::new();
    let hot = "extern volatile int sink;
               __attribute__((noinline)) inline void hot(int n) { while (n--) if (n % 7) sink = n; }";
    scratch.write("hot.h", hot);
    scratch.write("library.cpp", "#include \"hot.h\"\nvolatile int sink; void library() { hot(99); }");
    for (calls, expected) in [("library()", "1 fail no-receipt"), ("hot(99)", "3 inconclusive inline-copy")] {
        let main = format!(
            "void library(); int main() {{ hot(1); library(); for (int i = 0; i < 999; i++) {calls}; }}"
        );
        scratch.write("main.cpp", format!("#include \"hot.h\"\n{main}"));
        train(&scratch, "main.cpp library.cpp");
        assert_eq!(judged(&scratch, "cc -c main.cpp; clang-22 -O2 -c library.cpp").0, expected);
        assert_eq!(judged(&scratch, "cc -c main.cpp library.cpp").0, "0 pass");
    }
}

#[test]
fn a_second_training_covers_what_the_first_lacks_and_hides_no_fault() {
    let scratch = trained();
    shell(&scratch, "mv app.profpack first.profpack");
    train(&scratch, "-xc -DPORTABLE main.c engine.c");
    shell(
        &scratch,
        "\"$0\" pack -o second.profpack app.profpack --as portable; \"$0\" pack -o app.profpack first.profpack second.profpack",
    );
    let (gist, report) = judged(&scratch, "cc -DPORTABLE -c main.c engine.c");
    assert_eq!((&*gist, report["profile"]["training"].as_str()), ("0 pass", Some("portable")));
    assert_eq!(judged(&scratch, "cc -c main.c engine.c; clang-22 -O2 -c tuned.c").0, "1 fail no-receipt");
}

#[test]
fn a_training_of_another_workload_does_not_make_up_for_a_loss() {
    let scratch = trained();
    let idle =
        "\"$0\" train app.profpack --as start -- sh -c '$CC -O2 -DIDLE main.c engine.c tuned.c && ./a.out'";
    scratch.write(
        "main.c",
        MAIN.replace("int main(void) {", "int main(void) {\n#ifdef IDLE\nif (!sink) return 0;\n#endif"),
    );
    shell(&scratch, &format!("export CC=clang-22; {idle}"));
    assert_eq!(judged(&scratch, "cc -DPORTABLE -c main.c engine.c").0, "1 fail not-in-build");
    assert!(ported_loss(&scratch, "-DPORTABLE main.c engine.c") > 10.0);
    assert_eq!(judged(&scratch, "cc -c main.c engine.c tuned.c").0, "0 pass");
    scratch
        .profport(["explain", "turn", "app.profpack", "receipts"])
        .exits(0)
        .says("`x86_64-linux-gnu`")
        .omits(" 0.0% of");
}

#[test]
fn two_checkouts_give_one_pack_that_names_neither() {
    let [first, second] = [trained(), trained()];
    assert!(first.read("app.profpack") == second.read("app.profpack"));
    let text = first.profport(["merge", "--text", "app.profpack"]).exits(0).says("\nmain.c;step").stdout;
    assert!(!text.contains('/'), "{text}");
    first.profport(["check", "app.profpack", "trainee", "--max-loss", "0"]).exits(0);
}
