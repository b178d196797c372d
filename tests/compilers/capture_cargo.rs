//! `capture` around Cargo and rustc: the capture has the very functions of the build that is trained.

use std::path::PathBuf;
use std::process::Command;

use crate::support::{Outcome, Scratch};

const ENGINE: &str = "
pub fn total<T: Copy + Into<u64>>(items: &[T]) -> u64 { items.iter().map(|&item| collatz(item.into())).sum() }
#[inline(never)]
pub fn collatz(mut n: u64) -> u64 {
    let mut steps = 0;
    while n > 1 { n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 }; steps += 1; }
    steps
}";

const MAIN: &str = "fn main() {
    let numbers: Vec<u32> = (1..std::hint::black_box(300)).collect();
    println!(\"{}\", engine::total(&numbers));
}";

/// A program, a library that it shares with its build script, and a macro.
pub fn project(release_profile: &str) -> Scratch {
    let scratch = Scratch::new();
    let package = |name| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n");
    let sections = "[dependencies]\nengine.path = 'engine'\n\
                    [build-dependencies]\nengine.path = 'engine'\n[workspace]\n[profile.release]";
    scratch.write("Cargo.toml", format!("{}{sections}\n{release_profile}", package("app")));
    scratch.write("src/main.rs", MAIN);
    scratch.write(
        "build.rs",
        "fn main() { engine::total(&[7u8]); println!(\"cargo:rerun-if-changed=build.rs\"); }",
    );
    scratch.write("engine/Cargo.toml", package("engine") + "[dependencies]\nmacros.path = '../macros'");
    scratch.write("engine/src/lib.rs", format!("use macros as _; {ENGINE}"));
    scratch.write("macros/Cargo.toml", package("macros") + "[lib]\nproc-macro = true");
    scratch.write("macros/src/lib.rs", "");
    scratch
}

pub const BUILD: [&str; 3] = ["build", "--release", "--offline"];

/// Sets up a command that runs Cargo, whatever the Cargo that runs this test was told.
pub fn in_project<'a>(command: &'a mut Command, scratch: &Scratch, rustflags: &str) -> &'a mut Command {
    // Tools such as cargo-auditable put themselves between us and rustc.
    command.env("RUSTC_WORKSPACE_WRAPPER", "env");
    command.env_remove("CARGO_ENCODED_RUSTFLAGS").env_remove("CARGO_TARGET_DIR");
    command.env("RUSTFLAGS", rustflags).env("LLVM_PROFILE_FILE", scratch.path("tools.profraw"))
}

/// Captures a release build, which is instrumented if `rustflags` say so.
pub fn capture(scratch: &Scratch, rustflags: &str) -> Outcome {
    let mut profport = scratch.profport_command();
    profport.args(["capture", "-o", "cap", "--format", "json", "--", env!("CARGO")]).args(BUILD);
    Outcome::of(in_project(&mut profport, scratch, rustflags))
}

/// Every record of a run applies to the capture. The linker may have dropped functions that the capture has.
fn run_applies_in_full(scratch: &Scratch, program: &str) {
    Outcome::of(scratch.command(scratch.path(program)).env("LLVM_PROFILE_FILE", "run.profraw")).exits(0);
    let report = scratch.check_report(["run.profraw", "cap"]);
    assert_eq!(report["summary"]["applies"]["records"], report["profile"]["records"], "{report:#}");
}

#[test]
fn a_cargo_build_is_captured_under_its_own_names_and_refreshed_by_crate() {
    let scratch = project("");
    let changes = || {
        let report = capture(&scratch, "-Cprofile-generate").exits(0).omits("warning:").json();
        ["captured", "unchanged", "removed"].map(|count| report[count].as_u64().unwrap())
    };
    assert_eq!(changes(), [2, 0, 0]);
    run_applies_in_full(&scratch, "target/release/app");
    assert_eq!(changes(), [0, 2, 0]);

    scratch.write("src/main.rs", MAIN.replace("u32", "u16"));
    assert_eq!(changes(), [1, 1, 0]);
    run_applies_in_full(&scratch, "target/release/app");

    std::fs::remove_dir_all(scratch.path("cap")).unwrap();
    assert_eq!(changes(), [2, 0, 0]);
}

#[test]
fn a_program_that_the_linker_did_not_write_is_not_left_out_in_silence() {
    let scratch = project("");
    std::fs::remove_file(scratch.path("build.rs")).unwrap();
    scratch.write("engine/src/lib.rs", ENGINE);
    capture(&scratch, "-Clinker=true").exits(2).complains("was not written");
}

#[test]
fn lto_debug_info_and_v0_names_are_captured() {
    let scratch = project("lto = 'fat'\ndebug = true\ncodegen-units = 1\npanic = 'abort'");
    capture(&scratch, "-Cprofile-generate -Csymbol-mangling-version=v0").exits(0);
    run_applies_in_full(&scratch, "target/release/app");
}

#[test]
fn a_target_without_the_profiler_runtime_is_captured() {
    let scratch = project("");
    let print = |what| PathBuf::from(scratch.tool("rustc", ["--print", what]).stdout.trim_end());
    let libraries = print("target-libdir");
    let reduced = scratch.path("sysroot").join(libraries.strip_prefix(print("sysroot")).unwrap());
    std::fs::create_dir_all(&reduced).unwrap();
    for library in libraries.read_dir().unwrap().map(Result::unwrap) {
        if !library.file_name().to_string_lossy().contains("profiler_builtins") {
            std::os::unix::fs::symlink(library.path(), reduced.join(library.file_name())).unwrap();
        }
    }
    capture(&scratch, &format!("--sysroot {}", scratch.path("sysroot").display())).exits(0);

    let mut cargo = scratch.command(env!("CARGO"));
    Outcome::of(in_project(cargo.args(BUILD), &scratch, "-Cprofile-generate")).exits(0);
    run_applies_in_full(&scratch, "target/release/app");
}

#[test]
fn a_failing_build_keeps_its_message_and_status() {
    let scratch = project("");
    scratch.write("engine/src/lib.rs", "broken");
    capture(&scratch, "").exits(101).complains("could not compile `engine`");
    scratch.write("p.proftext", ":ir\nmain\n1\n1\n1\n");
    scratch.profport(["check", "p.proftext", "cap"]).exits(2).complains("cap: is incomplete");
}

#[test]
fn one_call_of_rustc_is_captured() {
    let scratch = Scratch::new();
    scratch.write("app.rs", format!("mod engine {{ {ENGINE} }} {MAIN}"));
    let compile = ["rustc", "-O", "--edition=2021", "-Cprofile-generate", "app.rs", "-o", "app"];
    scratch.profport(["capture", "-o", "cap", "--"].iter().chain(&compile)).exits(0);
    assert_eq!(scratch.files(), ["app", "app.rs", "cap"]);
    run_applies_in_full(&scratch, "app");
    let pruned = || scratch.profport(["capture", "-o", "cap", "--prune", "--format", "json"]).exits(0).json();
    let kept = pruned()["unchanged"].clone();
    std::fs::remove_file(scratch.path("app.rs")).unwrap();
    assert!(kept != 0 && pruned()["removed"] == kept);
}

#[test]
fn the_projects_wrapper_stays_and_an_instrumented_crate_is_compiled_once() {
    let scratch = project("");
    scratch.write(".cargo/config.toml", "build.rustc-wrapper = './wrap'");
    scratch
        .write("wrap", format!("#!/bin/sh\necho \"$*\" >> {}\nexec \"$@\"", scratch.path("calls").display()));
    scratch.tool("chmod", ["+x", "wrap"]);
    // What was built without profport must not pass for captured. The long option makes Cargo use an argument file.
    let long = format!("println!(\"cargo:rustc-cfg=table=\\\"{}\\\"\");", "x".repeat(140_000));
    scratch.write("build.rs", format!("fn main() {{ {long} }}"));
    Outcome::of(in_project(scratch.command(env!("CARGO")).args(BUILD), &scratch, "-Cprofile-generate"))
        .exits(0);
    std::fs::remove_file(scratch.path("calls")).unwrap();
    capture(&scratch, "-Cprofile-generate").exits(0);
    let is_compile = |line: &&str| line.contains(" @") && !line.contains("--print=file-names");
    assert_eq!(scratch.read_text("calls").lines().filter(is_compile).count(), 1);
    run_applies_in_full(&scratch, "target/release/app");
}

#[test]
fn a_library_that_keeps_its_file_name_keeps_no_old_function() {
    let scratch = Scratch::new();
    for (types, name) in [("'cdylib'", "one"), ("'cdylib', 'rlib'", "two"), ("'cdylib'", "three")] {
        scratch
            .write("Cargo.toml", format!("package.name = 'plug'\nlib.crate-type = [{types}]\n[workspace]"));
        scratch.write("src/lib.rs", format!("#[no_mangle] pub extern \"C\" fn {name}() {{}}"));
        scratch.write("p.proftext", format!(":ir\n{name}\n742261418966908927\n1\n5\n"));
        capture(&scratch, "").exits(0);
        let report = scratch.check_report(["p.proftext", "cap"]);
        assert_eq!([&report["summary"]["applies"]["records"], &report["targets"][0]["functions"]], [1, 1]);
    }
}
