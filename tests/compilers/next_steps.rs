//! Advice whose commands need a compiler, and inputs that only a compiler makes.

use serde_json::{Value, json};

use crate::support::{Scratch, share_of};

const PROGRAM: &str = "
volatile int sink;
static __attribute__((noinline)) void update(int i) {
  if (i % 7) sink += i; else sink = 1, sink = 2;
#ifdef TARGET
  if (sink == -5) sink = 3, sink = 4;
#endif
}
int main(void) { for (int i = 0; i < 1000 + sink * 0; i++) update(i); }";

const TARGET_BUILD: &str = "clang-22 -O2 -DTARGET app.c -o app";

/// Runs the prerequisites and the command of `step`.
fn run_step(scratch: &Scratch, step: &Value) {
    for command in step["prerequisites"].as_array().unwrap().iter().chain([&step["command"]]) {
        let arguments = command.as_array().unwrap()[1..].iter().map(|it| it.as_str().unwrap());
        let substituted = arguments.flat_map(|argument| match argument {
            "BUILD" if command[1] == "capture" => Vec::from_iter(TARGET_BUILD.split(' ')),
            "BUILD" => vec!["sh", "-c", TARGET_BUILD],
            "TRAINED-BUILD" if command[1] == "pack" => {
                vec!["sh", "-c", "clang-22 -O2 app.c -o trainee"]
            }
            "TRAINED-BUILD" => vec!["clang-22", "-O2", "app.c", "-o", "trainee"],
            other => vec![other],
        });
        scratch.profport(substituted).exits(0);
    }
}

#[test]
fn use_and_port_steps_recover_a_changed_function() {
    let scratch = Scratch::new();
    scratch.write("app.c", PROGRAM);
    scratch.tool("clang-22", ["-O2", "-fprofile-generate=raw", "app.c", "-o", "instrumented"]);
    scratch.tool(scratch.path("instrumented"), [""; 0]);
    scratch.profport(["merge", "-o", "merged.profdata", "raw"]).exits(0);
    scratch.tool("clang-22", ["-O2", "-DTARGET", "-fprofile-generate", "-c", "app.c", "-o", "target.o"]);
    let report = scratch.check_report(["merged.profdata", "target.o"]);
    let steps = report["next_steps"].as_array().unwrap();
    assert_eq!(Vec::from_iter(steps.iter().map(|step| &step["id"])), ["use", "port", "explain"]);

    run_step(&scratch, &steps[0]);
    let gain = share_of(&scratch.check_report(["PACK"]), "applies") - share_of(&report, "applies");
    assert!(gain > 10.0 && gain <= steps[0]["recovers"]["percent"].as_f64().unwrap() + 1e-9, "{gain}");

    run_step(&scratch, &steps[1]);
    let ported = scratch.check_report([steps[1]["output"].as_str().unwrap(), "target.o"]);
    assert_eq!(share_of(&ported, "applies"), 100.0);
}

#[test]
fn memprof_only_profile_is_not_reported_as_an_unfinished_run() {
    let scratch = Scratch::new();
    scratch.write("heap.c", "#include <stdlib.h>\nvoid *volatile p; int main(void) { free(p = malloc(9)); }");
    let flags = "-O2 -fmemory-profile -gmlt -fdebug-info-for-profiling -no-pie -Wl,--build-id heap.c -o heap";
    scratch.tool("clang-22", flags.split(' '));
    let script = "./heap && llvm-profdata-22 merge memprof.profraw.* --profiled-binary heap -o heap.profdata";
    scratch.tool("sh", ["-c", script]);
    scratch.write("counters", ":ir\nmain\n1\n1\n5\n");

    let report = scratch.profport(["show", "heap.profdata", "--format", "json"]).exits(0);
    assert_eq!(report.json()["health"], json!(["no-counts"]));
    report.says("only MemProf").omits("_exit");
    scratch.profport(["check", "heap.profdata", "counters"]).exits(1).says("only MemProf").omits("_exit");
    let merge = ["merge", "heap.profdata", "counters", "--drop-memprof", "-o", "out"];
    scratch.profport(merge).exits(0).omits("_exit");
}
