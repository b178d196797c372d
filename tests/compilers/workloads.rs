//! `train` with test suites, servers, forks, killed processes and mixed toolchains.

use serde_json::Value;

use super::whole_builds::command;
use crate::support::{Outcome, Scratch, installed};

/// `FUNCTION(name)` defines a function with one counter. `REPEAT` runs a statement a number of times.
const PRELUDE: &str = "
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static volatile int sink;
#define FUNCTION(name) __attribute__((noinline)) void name(void) { sink++; }
#define REPEAT(count) for (int index = 0; index < count; index++)
";

fn create_c_project(source: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("prelude.h", PRELUDE);
    scratch.write("app.c", format!("#include \"prelude.h\"\n{source}"));
    scratch
}

fn run_shell(scratch: &Scratch, script: &str) -> Outcome {
    Outcome::of(command(scratch, script).env_remove("CARGO_TARGET_DIR"))
}

/// Returns the weight of the records of `profile` whose name contains `function`.
fn get_weight(scratch: &Scratch, profile: &str, function: &str) -> u64 {
    let report =
        scratch.profport(["show", profile, "--function", function, "--format", "json"]).exits(0).json();
    let counters =
        report["functions"].as_array().unwrap().iter().flat_map(|it| it["counters"].as_array().unwrap());
    counters.filter_map(Value::as_u64).sum()
}

/// Builds through `use`, and returns the report of `check`.
fn check_release(scratch: &Scratch, build_command: &str) -> Value {
    run_shell(scratch, &format!("profport use app.profpack -- {build_command}")).exits(0);
    scratch.profport(["check", "app.profpack", "--max-loss", "1", "--format", "json"]).exits(0).json()
}

const EVERY_EXIT: &str = "
FUNCTION(initialize) FUNCTION(serve) FUNCTION(first_target) FUNCTION(second_target)
void library_function(void), (*volatile pointer)(void) = first_target;
__attribute__((noinline)) void dispatch(void) { pointer(); }
int main(void) {
    REPEAT(1000) initialize(), dispatch();
    pointer = second_target;
    for (int child = 0; child < 12; child++) {
        if (fork()) continue;
        REPEAT(100000) serve(), library_function();
        switch (child % 6) {
        case 0: dispatch(); exit(0);
        case 1: _exit(0);
        case 2: raise(SIGKILL);
        case 3: raise(SIGTERM);
        case 4: abort();
        case 5: execlp(\"true\", \"true\", NULL);
        }
    }
    while (wait(NULL) > 0) {}
}";

#[test]
fn counts_survive_every_exit_and_are_counted_once() {
    for compiler in ["clang-14".into(), "clang-22".into(), installed("llvm23/bin/clang")] {
        let scratch = create_c_project(EVERY_EXIT);
        scratch.write("library.c", "#include \"prelude.h\"\nFUNCTION(library_function)");
        let build = "$CC -O2 -shared -fPIC library.c -o library.so && $CC -O2 app.c ./library.so -o app";
        let script = format!(
            "ulimit -c 0; CC={compiler} profport train app.profpack --run './app; env -i ./app' -- sh -c '{build}'"
        );
        run_shell(&scratch, &script).exits(0).omits("warning");
        let weights = ["initialize", "serve", "library_function"]
            .map(|name| get_weight(&scratch, "app.profpack", name));
        assert_eq!(weights, [2000, 2_400_000, 2_400_000], "{compiler}");
        // The two runs have different load addresses.
        let profile = scratch.profport(["merge", "--text", "-o", "-", "app.profpack"]).exits(0);
        profile.says("first_target:2000\nsecond_target:4\n");
    }
}

#[test]
fn a_loop_that_is_killed_keeps_its_own_counts() {
    let scratch = create_c_project("int main(void) { REPEAT(1000000) if (sink++ == 5000) raise(SIGKILL); }");
    run_shell(&scratch, "profport train app.profpack --run './app || true' -- $CC -O2 app.c -o app").exits(0);
    assert!(get_weight(&scratch, "app.profpack", "main") >= 5000);
}

#[test]
fn disk_use_does_not_grow_with_the_process_count() {
    let scratch = create_c_project("FUNCTION(serve) int main(void) { serve(); }");
    let workload = "for i in $(seq 100); do ./app; done; ls $(dirname $LLVM_PROFILE_FILE) >files";
    run_shell(&scratch, &format!("profport train app.profpack --run '{workload}' -- $CC -O2 app.c -o app"))
        .exits(0);
    assert_eq!(get_weight(&scratch, "app.profpack", "serve"), 100);
    assert_eq!(scratch.read_text("files").lines().count(), 2);
    run_shell(&scratch, "test -z \"$(find . -name '*.profraw')\"").exits(0);
}

#[test]
fn descendants_are_awaited_and_then_named() {
    let scratch = create_c_project(
        "FUNCTION(serve) int main(int argc, char **argv) { daemon(1, 0); usleep(300000); REPEAT(700) serve(); if (argc > 1) sleep(12); }",
    );
    for (argument, is_named) in [("", false), ("slow", true)] {
        let script = format!("profport train app.profpack --run './app {argument}' -- $CC -O2 app.c -o app");
        assert_eq!(run_shell(&scratch, &script).exits(0).stderr.contains("`app` (process"), is_named);
        assert_eq!(get_weight(&scratch, "app.profpack", "serve"), 700);
    }
}

#[test]
fn counters_are_atomic_unless_the_command_asks_otherwise() {
    let scratch = create_c_project("FUNCTION(serve) int main(void) { serve(); }");
    for (options, is_atomic) in [
        ("", true),
        ("-fprofile-update=atomic", true),
        ("-pthread", true),
        ("-pthread -fprofile-update=single", false),
    ] {
        let workload = "llvm-objdump-22 --disassemble-symbols=serve app >serve.s; ./app";
        run_shell(
            &scratch,
            &format!("profport train app.profpack --run '{workload}' -- $CC -O2 {options} app.c -o app"),
        )
        .exits(0);
        assert_eq!(scratch.read_text("serve.s").contains("lock"), is_atomic, "{options}");
    }
}

#[test]
fn an_unusual_environment_loses_no_counts() {
    let source = "FUNCTION(serve) void __llvm_profile_set_filename(const char *);
        int main(void) { __llvm_profile_set_filename(\"own.profraw\"); chdir(\"/\"); setuid(65534); REPEAT(700) serve(); }";
    let scratch = create_c_project(source);
    let train =
        "profport train ../app.profpack --run ./app -- $CC -O2 -w -fprofile-continuous ../app.c -o app";
    run_shell(&scratch, &format!("chmod 755 .; mkdir feature%2Fx; cd feature%2Fx; {train}")).exits(0);
    assert_eq!(get_weight(&scratch, "app.profpack", "serve"), 700);
    assert_eq!(scratch.files(), ["app.c", "app.profpack", "feature%2Fx", "prelude.h"]);
}

#[test]
fn an_exported_build_trains_on_another_architecture() {
    let scratch = create_c_project("FUNCTION(serve) int main(void) { REPEAT(700) serve(); _exit(0); }");
    let runtime = installed("profport-arm64/usr/lib/llvm-19/lib/clang/19");
    let compiler = format!(
        "clang-19 -O2 --target=aarch64-linux-gnu -resource-dir={runtime} -isystem /usr/lib/llvm-19/lib/clang/19/include"
    );
    let build = format!("{compiler} -static --ld-path=ld.lld-22 app.c -o app");
    run_shell(&scratch, &format!("profport train app.profpack --export device -- {build}")).exits(0);
    assert!(!scratch.path("app").exists() && !scratch.path("app.profpack").exists());
    run_shell(&scratch, "LLVM_PROFILE_FILE=raw/%m.profraw qemu-aarch64 device/app").exits(0);
    run_shell(&scratch, "profport pack -o app.profpack --from device raw").exits(0).omits("warning");
    assert_eq!(get_weight(&scratch, "app.profpack", "serve"), 700);
    assert_eq!(check_release(&scratch, &format!("sh -c '{build}'"))["verdict"], "pass");
    assert!(scratch.path("device/app").exists());
}

const RUST_LIBRARY: &str = "
use std::hint::black_box;
/// ```
/// for value in 0..1000 { app::classify(value); }
/// ```
#[inline(never)] pub fn classify(value: u64) -> u64 { black_box(value) + 1 }
pub fn sum_values(count: u64) -> u64 { (0..count).filter(|value| black_box(value) % 7 == 0).sum() }
#[inline(never)] pub fn convert<T: Into<u64>>(value: T) -> u64 { black_box(value).into() }
#[inline(never)] pub fn measure<T>(value: T) -> usize { size_of_val(&black_box(value)) }
#[cfg(test)] mod tests {
    #[test] fn measures() { for value in 0..700u16 { super::measure(value); } }
    #[inline(never)] fn create_input(seed: u64) -> u64 { (0..500).fold(seed, |sum, next| std::hint::black_box(sum) ^ next) }
    #[test] fn classifies() { for seed in 0..20_000 { super::classify(create_input(seed)); super::convert(seed as u8); } }
    #[test] fn sums() { assert!(super::sum_values(std::hint::black_box(50_000)) > 0); }
}";

#[test]
fn every_kind_of_cargo_test_adds_to_the_release() {
    let scratch = Scratch::new();
    scratch.write(
        "Cargo.toml",
        "[package]\nname = 'app'\nedition = '2024'\n[[bench]]\nname = 'speed'\nharness = false\n[workspace]",
    );
    scratch.write("src/lib.rs", RUST_LIBRARY);
    scratch.write(
        "src/main.rs",
        "fn main() { dbg!(app::classify(app::convert(1u8)), app::sum_values(9), app::measure(1u64)); }",
    );
    scratch.write(
        "tests/api.rs",
        "#[test] fn classifies() { for value in 0..300_000 { app::classify(app::convert(value as u8)); } }",
    );
    scratch.write("benches/speed.rs", "fn main() { for value in 0..4_000_000 { app::classify(value); } }");
    run_shell(&scratch, "profport train app.profpack --run 'cargo test --release && cargo bench --bench speed' -- cargo build --release").exits(0);
    assert_eq!(check_release(&scratch, "cargo build --release")["verdict"], "pass");

    run_shell(
        &scratch,
        "profport capture -o release -- cargo build --release; profport port app.profpack release -o ported",
    )
    .exits(0);
    assert_eq!(get_weight(&scratch, "ported", "classify"), 4_321_000);
    assert_eq!(get_weight(&scratch, "ported", "convert"), 320_000);
    assert_eq!(get_weight(&scratch, "ported", "7measure"), 700);
    assert!(get_weight(&scratch, "ported", "sum_values") >= 50_000);
}

#[test]
fn c_tests_add_to_the_release_and_their_own_weight_is_no_loss() {
    let scratch = create_c_project("void parse(void); int main(void) { parse(); }");
    scratch.write("parser.c", "#include \"prelude.h\"\nstatic FUNCTION(scan)\nvoid parse(void) { scan(); }");
    scratch.write("tests/api.c", "#include \"../prelude.h\"\nvoid parse(void); FUNCTION(generate) int main(void) { REPEAT(900000) generate(); REPEAT(1000) parse(); }");
    scratch.write("tests/internal.c", "#include \"../parser.c\"\nint main(void) { REPEAT(20000) scan(); }");
    let rules = "app: app.o parser.o\ntests/api: tests/api.o parser.o\ncheck: tests/api tests/internal\n\ttests/api && tests/internal";
    scratch.write("Makefile", format!("CFLAGS = -O2\n{rules}\n"));
    run_shell(&scratch, "profport train app.profpack --run 'make check' -- make").exits(0);
    assert_eq!(check_release(&scratch, "make")["verdict"], "pass");
    run_shell(&scratch, "profport capture -o release -- $CC -O2 -c parser.c; profport port app.profpack release -o ported --max-loss 1").exits(0);
    assert_eq!(get_weight(&scratch, "ported", "scan"), 21_000);

    // A release without the tested code loses the training.
    scratch.write("parser.c", "void parse_nothing(void) {}");
    run_shell(&scratch, "rm app app.o; profport use app.profpack --dir other --max-loss 10 -- make parser.o")
        .exits(1);
}

#[test]
fn a_rust_static_library_trains_in_a_c_program() {
    let scratch =
        create_c_project("void add_value(void); int main(void) { REPEAT(700) add_value(); _exit(0); }");
    scratch.write("sum.rs", "#[no_mangle] pub extern \"C\" fn add_value() { std::hint::black_box(1); }");
    let train = |crate_type: &str, compiler: &str| {
        let build =
            format!("rustc -O --crate-type {crate_type} sum.rs && {compiler} -O2 app.c -L. -lsum -o app");
        run_shell(
            &scratch,
            &format!("profport train app.profpack --run 'LD_LIBRARY_PATH=. ./app' -- sh -c '{build}'"),
        )
    };
    train("staticlib", "gcc").exits(0);
    assert_eq!(get_weight(&scratch, "app.profpack", "add_value"), 700);

    // clang 19 has another raw format than any rustc that can build this project.
    train("staticlib", "clang-19").exits(2).complains("raw version 10").complains("--crate-type cdylib");
    train("cdylib", "clang-19").exits(0);
    assert_eq!(get_weight(&scratch, "app.profpack", "add_value"), 700);
    assert!(get_weight(&scratch, "app.profpack", "main") >= 700);
}

#[test]
fn following_the_advice_of_an_error_gives_a_pack() {
    let scratch = create_c_project("int main(int argc, char **argv) { if (argc > 1) raise(SIGTERM); }");
    for (failing_arguments, advice, advised_arguments) in [
        ("-- $CC -O2", "--run", "--run ./app -- $CC -O2"),
        ("--run ./app -- $CC", "-O2", "--run ./app -- $CC -O2"),
        ("--run './app kill' -- $CC -O2", "|| true", "--run './app kill || true' -- $CC -O2"),
        ("--export . -- $CC -O2", "another directory", "--export device -- $CC -O2"),
    ] {
        let train =
            |arguments| run_shell(&scratch, &format!("profport train app.profpack {arguments} app.c -o app"));
        train(failing_arguments).exits(2).complains(advice);
        train(advised_arguments).exits(0);
    }
}

#[test]
fn a_toolchain_that_cannot_compile_the_hook_trains_at_a_normal_exit() {
    let scratch = create_c_project("FUNCTION(serve) int main(void) { REPEAT(700) serve(); }");
    scratch.write("sdk/sys/mman.h", "#error this target has no mmap");
    let outcome =
        run_shell(&scratch, "profport train app.profpack --run ./app -- $CC -O2 -isystem sdk app.c -o app");
    outcome.exits(0).complains("this target has no mmap");
    assert_eq!(get_weight(&scratch, "app.profpack", "serve"), 700);
}

#[test]
fn bitcode_of_another_raw_format_stops_before_the_link() {
    let scratch = create_c_project("void in_rust(void); int main(void) { in_rust(); }");
    scratch.write("core.rs", "#[no_mangle] pub extern \"C\" fn in_rust() { std::hint::black_box(1); }");
    let build = "rustc -O --crate-type staticlib core.rs; $CC -O2 -flto -c app.c; $CC -flto -fuse-ld=lld app.o libcore.a -o app";
    run_shell(&scratch, &format!("profport train app.profpack --run ./app -- sh -ec '{build}'"))
        .exits(2)
        .complains("from rustc")
        .complains("with LLVM 22");
}
