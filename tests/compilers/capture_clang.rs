//! `capture` around calls of clang: it holds what the compiler asks for, and the build is none the worse.

use serde_json::json;

use crate::support::{Outcome, Scratch, clang, fixture};

fn with_library() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(fixture("targets/src/library.cpp"), "src/library.cpp");
    scratch
}

fn capture(scratch: &Scratch, command: &[&str]) -> Outcome {
    scratch.profport(["capture", "-o", "cap", "--"].iter().chain(command))
}

#[test]
fn every_release_and_driver_is_captured() {
    let scratch = with_library();
    for compiler in [14, 19, 22, 23].map(clang) {
        for options in
            [&["-O2"][..], &["--driver-mode=cl", "--target=x86_64-pc-windows-msvc", "/O2", "/EHsc"]]
        {
            let command = [&[&*compiler], options, &["src/library.cpp"]].concat();
            capture(&scratch, &[&command[..], &["-c", "-o", "real.o"]].concat()).exits(0).omits("warning");
            scratch.write_asked_profile(&command);
            scratch.has_what_was_asked("cap", &command);
            std::fs::remove_dir_all(scratch.path("cap")).unwrap();
        }
    }
}

#[test]
fn lto_pgo_and_debug_options_change_neither_the_capture_nor_the_real_outputs() {
    let scratch = with_library();
    let command = ["clang-22", "-O2", "src/library.cpp"];
    scratch.write_asked_profile(&command);
    scratch.profport(["merge", "asked.proftext", "-o", "p.profdata"]).exits(0);
    for options in [
        &["-flto=thin", "-fprofile-use=p.profdata", "-fcs-profile-generate"][..],
        &["-fprofile-generate=raw", "-Werror"],
        &["-flto", "-g", "-fprofile-generate"],
        &["-g3", "-gsplit-dwarf", "-gno-column-info", "-fno-integrated-cc1"],
        &["-g", "-fprofile-generate", "-mllvm", "-profile-correlate=binary", "--sysroot", "src"],
        &["-fprofile-generate", "-ftemporal-profile"],
        &["-fembed-bitcode"],
        &["-save-temps"],
    ] {
        let real = [&command, options, &["-c", "-o", "real.o", "-MD", "-MF", "real.d"]].concat();
        let outputs = || (scratch.read("real.o"), scratch.read("real.d"), scratch.files());
        capture(&scratch, &real).exits(0);
        scratch.has_what_was_asked("cap", options);
        let around = outputs();
        scratch.tool(real[0], &real[1..]);
        assert!(around == outputs(), "{options:?}");
    }
}

#[test]
fn a_build_that_differs_from_what_a_profile_sees_draws_a_warning() {
    let scratch = with_library();
    let compile =
        |options: &[&str]| capture(&scratch, &[&["clang-22", "-c", "src/library.cpp"], options].concat());
    compile(&[]).exits(0).complains("src/library.cpp: compiled without optimisation");
    compile(&["-O2", "-fprofile-instr-generate", "-fcoverage-mapping"])
        .exits(0)
        .complains("compiled with front-end instrumentation");
    scratch.write_asked_profile(&["clang-22", "-O2", "src/library.cpp"]);
    scratch.has_what_was_asked("cap", &[]);
}

#[test]
fn a_failing_compiler_keeps_its_message_and_status() {
    let scratch = Scratch::new();
    scratch.write("bad.c", "int f(void) { return nothing; }");
    capture(&scratch, &["clang-22", "-O2", "-c", "bad.c"])
        .exits(1)
        .complains("undeclared identifier 'nothing'");
    assert_eq!(scratch.files(), ["bad.c", "cap"]);
}

#[test]
fn a_build_tools_trials_of_the_compiler_pass_and_leave_no_unit() {
    let scratch = with_library();
    scratch.write("conftest.c", "int main(void) { return 0; }");
    for trial in [
        &["--version"][..],
        &["-c", "-x", "c", "/dev/null", "-o", "trial.o"],
        &["-c", "src/library.cpp", "-o", "/dev/null"],
        &["-c", "conftest.c"],
    ] {
        assert_eq!(capture(&scratch, &[&["clang-22"], trial].concat()).exits(0).stderr, "");
    }
    assert!(!scratch.path("cap").exists());
}

#[test]
fn a_cxx_module_is_captured_in_one_step_or_two() {
    let scratch = Scratch::new();
    scratch.write("m.cppm", "export module m; export int twice(int n) { return n * 2; }");
    let compiler = ["clang-22", "-std=c++20", "-O2"];
    scratch.write_asked_profile(&[&compiler[..], &["m.cppm"]].concat());
    capture(&scratch, &[&compiler[..], &["--precompile", "m.cppm"]].concat()).exits(0);
    for step in [&["-fmodule-output=reduced.pcm", "m.cppm"][..], &["m.pcm"]] {
        capture(&scratch, &[&compiler, step, &["-c", "-o", "m.o"]].concat()).exits(0);
        scratch.has_what_was_asked("cap", step);
        std::fs::remove_dir_all(scratch.path("cap")).unwrap();
    }
}

#[test]
fn a_compiler_that_dumps_nothing_is_an_error_that_make_meets_again() {
    let scratch = with_library();
    let compile = ["-O2", "-c", "src/library.cpp", "-o", "real.o"];
    capture(&scratch, &[&["clang-22", "-Xclang", "-disable-llvm-passes"][..], &compile].concat())
        .exits(2)
        .complains("src/library.cpp: the compiler succeeded, but printed no IR");
    capture(&scratch, &[&["g++"][..], &compile].concat()).exits(2).complains("`g++` is not clang");
    assert_eq!(scratch.files(), ["cap", "src"]);
}

#[test]
fn it_serves_as_the_cc_of_a_parallel_make() {
    let scratch = Scratch::new();
    // Sources of one name in several folders, and one of them compiled twice.
    for part in 0..4 {
        scratch.write(format!("p{part}/part.c"), "static int NAME(void) { return 1; } void *KEEP = NAME;");
    }
    scratch.write("main.c", "int main(void) { return 0; }");
    scratch.write("empty.c", "int only_data;");
    scratch.write(
        "Makefile",
        "CFLAGS = -O2\n\
         app: main.c empty.c $(foreach n,0 1 2 3,p$n/part.o) again.o\n\t$(CC) $(CFLAGS) $^ -o $@\n\
         p%/part.o: p%/part.c\n\t$(CC) $(CFLAGS) -DNAME=step -DKEEP=keep$* -c $< -o $@\n\
         again.o: p0/part.c\n\t$(CC) $(CFLAGS) -DNAME=again -DKEEP=keep -c $< -o $@\n",
    );
    let cc = format!("CC={} capture -o cap -- clang-22", env!("CARGO_BIN_EXE_profport"));
    scratch.tool("make", ["-j8", &cc]);
    scratch.tool(scratch.path("app"), [""; 0]);
    scratch.write_asked_profile(&["clang-22", "-O2", "main.c"]);
    let functions = || scratch.check_asked(&["cap"])["targets"][0]["functions"].clone();
    assert_eq!(functions(), 6);

    std::fs::remove_file(scratch.path("p3/part.c")).unwrap();
    let pruned = scratch.profport(["capture", "-o", "cap", "--prune", "--format", "json"]).exits(0).json();
    assert_eq!([&pruned["removed"], &functions()], [&json!(1), &json!(5)]);
}

#[test]
fn it_serves_as_a_cmake_launcher_before_a_cache_and_with_a_precompiled_header() {
    let scratch = with_library();
    scratch.write("common.h", "inline int unused() { return 1; }");
    scratch.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(demo CXX)\nadd_library(demo src/library.cpp)\n\
         target_precompile_headers(demo PRIVATE common.h)\n",
    );
    let (profport, folder) = (env!("CARGO_BIN_EXE_profport"), scratch.path("cap"));
    let launcher =
        format!("-DCMAKE_CXX_COMPILER_LAUNCHER={profport};capture;-o;{};--;ccache", folder.display());
    let cmake = |arguments: &[&str]| {
        let mut cmake = scratch.command("cmake");
        Outcome::of(cmake.args(arguments).env("CXX", "clang++-22").env("CCACHE_DIR", scratch.path("cache")))
            .exits(0)
    };
    cmake(&[
        "-B",
        "build",
        "-GNinja",
        "-DCMAKE_BUILD_TYPE=Release",
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
        &launcher,
    ]);
    // The header has not been precompiled yet.
    scratch.profport(["capture", "-o", "listed", "-p", "build"]).exits(0).says("1 captured");
    cmake(&["--build", "build"]).omits("warning");

    scratch.write_asked_profile(&["clang-22", "-O3", scratch.path("src/library.cpp").to_str().unwrap()]);
    scratch.has_what_was_asked("cap", &[]);
    scratch.has_what_was_asked("listed", &[]);
}

/// Nested loops without the promise of progress, which some releases join unless they carry locations.
const LOOPS: &str = "volatile int sink, step;
const char *banner = \"*** IR Dump Before a pass\";
void hot(int n) { for (int i = 0; sink < n;) { step = i; do { sink += 1; } while (sink % 8); } }";

#[test]
fn locations_change_no_graph_of_either_side() {
    let scratch = Scratch::new();
    scratch.write("a.c", LOOPS);
    for compiler in [14, 19, 22, 23].map(clang) {
        let command = [&*compiler, "-O2", "-std=gnu99", "a.c"];
        scratch.write_asked_profile(&command);
        for side in ["-Wall", "-fprofile-generate"] {
            capture(&scratch, &[&command[..], &[side, "-c"]].concat()).exits(0).omits("warning");
            scratch.has_what_was_asked("cap", &[&compiler, side]);
        }
        scratch.has_what_was_asked("a.o", &[&compiler]);
        scratch.profport(["show", "cap"]).exits(0).omits("line tables");
    }
}

#[test]
fn each_side_keeps_its_own_macros_and_lists() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "void both(void) {} void listed(void) {}\n\
         #ifdef __LLVM_INSTR_PROFILE_GENERATE\nvoid trained(void) {}\n#endif\n\
         #ifdef __LLVM_INSTR_PROFILE_USE\nvoid shipped(void) {} void shipped_too(void) {}\n#endif",
    );
    scratch.write("list", "fun:both\nfun:trained\n");
    for compiler in [19, 22, 23].map(clang) {
        for (option, side, functions) in [("-fprofile-generate", "trained", 2), ("-Wall", "plain", 4)] {
            capture(&scratch, &[&compiler, "-O2", "-fprofile-list=list", option, "-c", "a.c"]).exits(0);
            let shown = scratch.profport(["show", "cap", "--format", "json"]).exits(0).json();
            assert_eq!(
                [&shown["origins"][0]["side"], &shown["functions"]],
                [&json!(side), &json!(functions)]
            );
        }
    }
}

#[test]
fn a_capture_tells_its_compiler_and_the_option_that_differs() {
    let scratch = Scratch::new();
    scratch
        .write("a.c", "volatile int sink; void hot(int n) {\n#ifdef MORE\nif (n > 1) sink = n;\n#endif\n}");
    let command = ["clang-19", "-O2", "a.c", "-c"];
    scratch.write_asked_profile(&[&command[..], &["-DKEY=31337"]].concat());
    capture(&scratch, &[&command[..], &["-DKEY=31337", "-fprofile-generate"]].concat()).exits(0);
    std::fs::rename(scratch.path("cap"), scratch.path("from")).unwrap();
    scratch.profport(["show", "from", "--format", "json"]).exits(0).says("-DKEY").omits("31337");
    scratch
        .profport(["show", "from"])
        .exits(0)
        .says("a whole capture of 1 unit")
        .says("(LLVM 19) for x86_64");

    scratch.tool("llvm-profdata-22", ["merge", "asked.proftext", "-o", "new.profdata"]);
    scratch.profport(["check", "new.profdata", "from"]).exits(1).says("LLVM 19 reads up to version 12");
    capture(&scratch, &[&command[..], &["-DMORE=1"]].concat()).exits(0);
    scratch
        .profport(["check", "asked.proftext", "cap", "--from", "from"])
        .exits(1)
        .says("`-DMORE` only in the target");
    scratch.profport(["port", "new.profdata", "cap", "--from", "from", "-o", "p.profdata"]).exits(0);
    scratch.tool("clang-19", ["-O2", "-DMORE=1", "-c", "a.c", "-Werror", "-fprofile-use=p.profdata"]);
}

#[test]
fn a_failed_unit_lets_no_gate_pass_and_an_edit_makes_a_capture_stale() {
    let scratch = with_library();
    let compile = |source| capture(&scratch, &["clang-22", "-O2", "-c", source]);
    let check = || scratch.profport(["check", "asked.proftext", "cap"]);
    scratch.write_asked_profile(&["clang-22", "-O2", "src/library.cpp"]);
    scratch.write("b.c", "broken");
    compile("b.c").exits(1);
    compile("src/library.cpp").exits(0);
    check().exits(1).says("is incomplete").says("b.c");
    scratch.profport(["show", "cap"]).exits(0).says("an incomplete capture");

    scratch.write("b.c", "#include \"b.h\"");
    scratch.write("b.h", "int mended;");
    compile("b.c").exits(0);
    check().exits(0).omits("stale");
    scratch.write("b.h", "int edited;");
    check().exits(0).complains("the capture is stale").complains("b.h");
}

#[test]
fn a_build_that_is_told_where_counters_go_misreads_another_profile() {
    let scratch = Scratch::new();
    scratch.write("a.c", LOOPS);
    scratch.write_asked_profile(&["clang-22", "-O2", "a.c"]);
    capture(&scratch, &["clang-22", "-O2", "-mllvm", "-pgo-instrument-entry", "-c", "a.c"]).exits(0);
    scratch.profport(["check", "asked.proftext", "cap"]).exits(1).says("misapplied");
    scratch.tool("clang-22", ["-O2", "-fprofile-generate", "-ftemporal-profile", "-c", "a.c"]);
    scratch.has_what_was_asked("a.o", &[]);
}

#[test]
fn ccache_decides_how_a_source_is_spelled() {
    let scratch = with_library();
    scratch.write_asked_profile(&["clang-22", "-O2", "src/library.cpp"]);
    let mut profport = scratch.profport_command();
    profport.args(["capture", "-o", "cap", "--", "ccache", "clang-22", "-O2", "-fprofile-generate", "-c"]);
    profport.env("CCACHE_BASEDIR", scratch.path("")).env("CCACHE_DIR", scratch.path("cache"));
    Outcome::of(profport.arg(scratch.path("src/library.cpp"))).exits(0);
    scratch.has_what_was_asked("library.o", &[]);
    scratch.has_what_was_asked("cap", &[]);
}
