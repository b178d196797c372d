//! `pack -- BUILD` turns an existing profile into a pack.

use super::whole_builds::run;
use crate::support::{Scratch, clang, fixture};

/// An interpreter with a computed goto, a long loop, a nest, a select, and functions that are inlined.
const SOURCE: &str = "
volatile unsigned sink, limit = 300;
static unsigned mix(unsigned value) { return value % 5 ? value * 3 : value; }
__attribute__((noinline)) void nest(void) {
  for (unsigned row = 0; row < limit; row++) for (unsigned column = 0; column < row; column++) if (__builtin_expect(column % 7, 0)) sink = mix(column);
}
__attribute__((noinline)) void interpret(unsigned steps) {
  static void *labels[] = {&&add, &&add, &&add, &&clear, &&add, &&add, &&halt, &&add};
  add: if (__builtin_expect(steps % 3 != 0, 0)) sink += 2; goto *labels[--steps % 8];
  clear: if (sink & 4) sink = 0; goto *labels[--steps % 8];
  halt: if (steps < 9) return; goto *labels[--steps % 8];
}
__attribute__((noinline)) void edited(unsigned count) { while (count--) { EDIT sink = count; } }
int main(void) { for (unsigned index = 0; index < 20000000; index++) sink = index; nest(); interpret(100000); edited(5000000); }";

fn create_project(compiler: &str, option: &str, profile: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("app.c", SOURCE.replace("EDIT", ""));
    scratch.write("Makefile", "CFLAGS = -O2\napp: app.o\n\t$(CC) -o $@ $^\n");
    run(
        &scratch,
        &format!("{compiler} -O2 {option} app.c -o trainee; LLVM_PROFILE_FILE={profile} ./trainee"),
    )
    .exits(0);
    scratch
}

fn import(scratch: &Scratch, release: u32) -> f64 {
    let options = format!("-o app.profpack given.profraw --for-llvm {release} --format json");
    let line = format!("CC={} profport pack {options} -- make -s", clang(release));
    run(scratch, &line).exits(0).json()["imported_percent"].as_f64().unwrap()
}

#[test]
fn a_front_end_profile_gives_the_counts_of_a_training() {
    for release in [14, 19, 22, 23] {
        let compiler = clang(release);
        let scratch = create_project(&compiler, "-fprofile-instr-generate", "given.profraw");
        assert_eq!(import(&scratch, release), 100.0, "{compiler}");
        let port = |name: &str| {
            format!(
                "profport port {name}.profpack target -o {name}.profdata --for-llvm 22 --rules untrained-is-cold"
            )
        };
        let train = format!("CC={compiler} profport train trained.profpack --run ./app -- make");
        let capture = format!("profport capture -o target -- {compiler} -O2 -c app.c");
        run(&scratch, &[train, capture, port("app"), port("trained")].join("; ")).exits(0);
        let overlap = scratch.overlap("Edge", "app.profdata", "trained.profdata");
        assert!(overlap > 99.5, "{compiler}: {overlap}");
    }
}

#[test]
fn a_profile_of_another_revision_is_imported_as_far_as_it_fits() {
    for option in ["-fprofile-generate", "-fprofile-instr-generate"] {
        let scratch = create_project("clang-22", option, "given.profraw");
        assert_eq!(import(&scratch, 22), 100.0, "{option}");
        run(&scratch, "profport use app.profpack --max-loss 1 -- make").exits(0);
        scratch.write("app.c", SOURCE.replace("EDIT", "if (count % 9 == limit) nest();"));
        let percent = import(&scratch, 22);
        assert!((79.0..82.0).contains(&percent), "{option}: {percent}");
    }
}

#[test]
fn a_partly_built_tree_is_not_imported() {
    let scratch = create_project("clang-22", "-fprofile-generate", "given.profraw");
    scratch.write("other.c", "int other(void) { return 1; }");
    let import = "profport pack -o app.profpack given.profraw -- sh -c '$CC -O2 other.c app.o -o app'";
    run(&scratch, &format!("$CC -O2 -c app.c; {import}")).exits(2).complains("app.o");
}

#[test]
fn a_rust_profile_is_imported_around_cargo() {
    let scratch = Scratch::new();
    for name in ["Cargo.toml", "src/main.rs"] {
        scratch.copy(fixture(&format!("../examples/app/{name}")), name);
    }
    let train = "unset CARGO_TARGET_DIR; RUSTFLAGS=-Cprofile-generate=$PWD/raw cargo run -q --release";
    run(&scratch, &format!("{train}; profport pack -o app.profpack raw -- cargo build --release"))
        .exits(0)
        .says("100.0% of");
    run(&scratch, "unset CARGO_TARGET_DIR; profport use app.profpack --max-loss 1 -- cargo build --release")
        .exits(0);
}

#[test]
fn a_plain_profile_gets_the_import_command_as_advice() {
    let scratch = create_project("clang-22", "-fprofile-generate", "given.profraw");
    run(&scratch, "profport use given.profraw -- make").exits(2).complains("profport pack -o");
    run(&scratch, "profport capture -o target -- $CC -O2 -c app.c; profport port given.profraw target")
        .exits(2)
        .complains("profport pack -o");
}
