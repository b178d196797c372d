//! `use` around Cargo and before rustc.

use std::process::Command;

use super::capture_cargo::{BUILD, capture, in_project, project};
use crate::support::{Outcome, Scratch};

/// The project, with the pack of a run.
fn trained(release_profile: &str) -> Scratch {
    let scratch = project(release_profile);
    capture(&scratch, "-Cprofile-generate").exits(0);
    Outcome::of(scratch.command(scratch.path("target/release/app")).env("LLVM_PROFILE_FILE", "run.profraw"))
        .exits(0);
    pack(&scratch, 1);
    scratch
}

fn pack(scratch: &Scratch, runs: usize) {
    let start = ["pack", "-o", "app.profpack", "--from", "cap"];
    scratch.profport(start.into_iter().chain(vec!["run.profraw"; runs])).exits(0);
}

fn launched(scratch: &Scratch, rustflags: &str) -> Command {
    let mut profport = scratch.profport_command();
    profport.args(["use", "app.profpack", "--receipts", "receipts", "--", env!("CARGO")]).args(BUILD);
    in_project(&mut profport, scratch, rustflags);
    profport
}

/// The receipts show that the compiler took all of the counts. They are then removed.
fn all_was_taken(scratch: &Scratch) {
    scratch.profport(["check", "app.profpack", "receipts", "--strict", "--max-loss", "0.1"]).exits(0);
    std::fs::remove_dir_all(scratch.path("receipts")).unwrap();
}

#[test]
fn cargo_rebuilds_for_another_pack_or_none_and_keeps_the_receipts() {
    let scratch = trained("lto = 'thin'");
    let plain = || {
        Outcome::of(in_project(scratch.command(env!("CARGO")).args(BUILD), &scratch, "-Dwarnings")).exits(0)
    };
    let build = || Outcome::of(&mut launched(&scratch, "-Dwarnings")).exits(0).omits("warning");
    let program = || scratch.read("target/release/app");
    plain();
    let without = program();
    build().complains("Compiling app");
    let with = program();
    assert!(with != without);
    all_was_taken(&scratch);
    build().omits("Compiling");
    all_was_taken(&scratch);

    pack(&scratch, 2);
    build().complains("Compiling engine").omits("Compiling macros");
    all_was_taken(&scratch);
    pack(&scratch, 1);
    build();
    assert!(program() == with);
    plain();
    assert!(program() == without);
}

#[test]
fn sccache_serves_crates_with_their_receipts() {
    let scratch = trained("");
    let server = scratch.sccache_server();
    let hits = || {
        std::fs::remove_dir_all(scratch.path("target")).unwrap();
        let mut profport = launched(&scratch, "");
        profport.env("RUSTC_WRAPPER", &server.program).env_remove("RUSTC_WORKSPACE_WRAPPER");
        Outcome::of(server.serve(&mut profport)).exits(0).omits("warning").omits("receipt");
        all_was_taken(&scratch);
        let mut statistics = scratch.command(&server.program);
        let statistics =
            Outcome::of(server.serve(statistics.args(["--show-stats", "--stats-format=json"]))).json();
        statistics["stats"]["cache_hits"]["counts"]["Rust"].as_u64().unwrap_or(0)
    };
    // The library is compiled twice: for the program, and without the pack for its build script.
    assert_eq!([hits(), hits()], [0, 2]);
    pack(&scratch, 2);
    assert_eq!(hits(), 3);
}

#[test]
fn faults_are_told_as_they_are() {
    let scratch = trained("");
    Outcome::of(&mut launched(&scratch, "-Cprofile-generate"))
        .exits(101)
        .complains("`-Cprofile-generate` conflicts");
    scratch.write("src/main.rs", "fn main() { absent() }");
    let outcome = Outcome::of(&mut launched(&scratch, "")).exits(101);
    assert_eq!(outcome.stderr.matches("cannot find function `absent`").count(), 1, "{outcome}");
    std::fs::remove_file(scratch.path("app.profpack")).unwrap();
    Outcome::of(&mut launched(&scratch, ""))
        .exits(2)
        .complains("app.profpack: cannot read")
        .omits("Compiling");
}

#[test]
fn one_call_of_rustc_depends_on_the_pack() {
    let scratch = Scratch::new();
    scratch.write(
        "app.rs",
        "fn main() { for n in 0..std::hint::black_box(99) { if n % 9 == 0 { println!() } } }",
    );
    let compile = ["--", "rustc", "-O", "app.rs", "--emit=link,dep-info"];
    scratch.profport(["capture", "-o", "cap"].iter().chain(&compile).chain(&["-Cprofile-generate"])).exits(0);
    Outcome::of(scratch.command(scratch.path("app")).env("LLVM_PROFILE_FILE", "run.profraw")).exits(0);
    pack(&scratch, 1);
    scratch.profport(["use", "app.profpack", "--receipts", "receipts"].iter().chain(&compile)).exits(0);
    all_was_taken(&scratch);
    assert!(scratch.read_text("app.d").contains("app: app.rs app.profpack\n"));
    assert_eq!(scratch.files(), ["app", "app.d", "app.profpack", "app.rs", "cap", "run.profraw"]);
}

#[test]
fn a_crate_takes_inlined_counts_only_for_the_same_generic_instance() {
    let scratch = Scratch::new();
    let source = "use std::hint::black_box;
        #[cfg_attr(trained, inline(always))] #[cfg_attr(not(trained), inline(never))]
        fn halve<T: Into<u64>>(n: T) -> u64 { let mut n = n.into(); while n > 1 { n = black_box(n / 2) } n }
        #[inline(never)] pub fn main() { #[cfg(trained)] for n in 0..5000_u32 { black_box(halve(n)); } }
        #[cfg(same)] pub fn entry(n: u32) -> u64 { halve(n) }
        #[cfg(other)] pub fn entry(n: u16) -> u64 { halve(n) }";
    scratch.write("app.rs", source);
    scratch
        .profport("capture -o cap -- rustc -O -Cprofile-generate --cfg trained app.rs".split(' '))
        .exits(0);
    scratch.tool("env", ["LLVM_PROFILE_FILE=run.profraw", "./app"]);
    pack(&scratch, 1);
    for (instance, has_counts) in [("same", true), ("other", false)] {
        let command = "use app.profpack -- rustc -O --crate-type=lib --emit=llvm-ir app.rs --cfg";
        scratch.profport(command.split(' ').chain([instance])).exits(0);
        assert_eq!(scratch.read_text("app.ll").contains("entry_count\", i64 5000"), has_counts, "{instance}");
    }
}
