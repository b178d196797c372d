//! `use` before clang: the compiler takes the pack's counts, and the build sees nothing else of it.

use std::process::Command;

use crate::support::{Outcome, Scratch, clang};

const ENGINE: &str = "
volatile int sink, step;
__attribute__((noinline)) static void inner(int i) { if (i % 7) sink += i; else step = 1; }
void hot(int n) { for (int i = 0; i < n; i++) { inner(i); do { sink += 1; } while (sink % 8); } }
void idle(int n) { if (n) sink = n; }
";
const MAIN: &str = "void hot(int); int main(int count, char **words) { hot(count * 10000); return 0; }";
const PROFPORT: &str = env!("CARGO_BIN_EXE_profport");

/// Two sources, with the pack and the profile of a run.
fn trained(compiler: &str, options: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("engine.c", ENGINE);
    scratch.write("main.c", MAIN);
    let build = [
        "capture",
        "-o",
        "cap",
        "--",
        compiler,
        "-O2",
        "-fprofile-generate",
        "engine.c",
        "main.c",
        "-o",
        "app",
    ];
    scratch.profport(build.iter().chain(options)).exits(0);
    train(&scratch, 0);
    scratch
}

/// More `words` give larger counts.
fn train(scratch: &Scratch, words: usize) {
    let mut app = scratch.command(scratch.path("app"));
    Outcome::of(app.args(vec!["word"; words]).env("LLVM_PROFILE_FILE", "run.profraw")).exits(0);
    scratch.profport(["pack", "-o", "app.profpack", "--from", "cap", "run.profraw"]).exits(0);
    scratch.profport(["merge", "-o", "app.profdata", "run.profraw"]).exits(0);
}

fn launched(scratch: &Scratch, command: &[&str]) -> Command {
    let mut profport = scratch.profport_command();
    // With this rule, a build's own pack gives it exactly the trained profile.
    profport
        .args(["use", "app.profpack", "--rules", "untrained-is-cold", "--receipts", "receipts", "--"])
        .args(command);
    profport.env("CCACHE_DIR", scratch.path("cache"));
    profport
}

fn through_use(scratch: &Scratch, command: &[&str]) -> Outcome {
    Outcome::of(&mut launched(scratch, command))
}

fn gate(scratch: &Scratch) -> Outcome {
    scratch.profport(["check", "app.profpack", "receipts", "--strict", "--max-loss", "1"])
}

/// The command says the same, and writes the same `outputs`, through `use` as when it is given the profile.
#[track_caller]
fn is_as_with_the_profile(scratch: &Scratch, command: &[&str], outputs: &[&str]) {
    let seen = |outcome: Outcome| {
        let written = Vec::from_iter(outputs.iter().map(|name| scratch.read(name)));
        ((outcome.status, outcome.stdout, outcome.stderr), written)
    };
    let direct =
        seen(Outcome::of(scratch.command(command[0]).args(&command[1..]).arg("-fprofile-use=app.profdata")));
    outputs.iter().for_each(|name| std::fs::remove_file(scratch.path(name)).unwrap());
    let used = seen(through_use(scratch, command));
    assert_eq!(used.0, direct.0, "{command:?}");
    assert!(used.1 == direct.1, "{command:?}");
}

#[test]
fn every_release_makes_the_object_that_the_profile_would() {
    for compiler in [14, 19, 22, 23].map(clang) {
        let scratch = trained(&compiler, &["-std=gnu99"]);
        for source in ["main.c", "engine.c"] {
            let (command, object) =
                ([&compiler, "-O2", "-std=gnu99", "-Werror", "-c", source], source.replace(".c", ".o"));
            is_as_with_the_profile(&scratch, &command, &[&object]);
            gate(&scratch).exits(i32::from(source == "main.c"));
        }
    }
}

#[test]
fn messages_debug_info_and_side_outputs_are_the_compilers_own() {
    let scratch = trained("clang-22", &[]);
    let before = scratch.files();
    let preprocessed = through_use(&scratch, &["clang-22", "-E", "engine.c"]).exits(0).stdout;
    assert_eq!(preprocessed, scratch.tool("clang-22", ["-E", "engine.c"]).stdout);
    for (options, outputs) in [
        (&["-g", "-gsplit-dwarf"][..], &["engine.o", "engine.dwo"][..]),
        (&["-Weverything", "-fcolor-diagnostics", "-lm"], &["engine.o"]),
        (&["-Wframe-larger-than=1", "-fstack-usage"], &["engine.o", "engine.su"]),
        (&["-Rpass=inline", "-S"], &["engine.s"]),
        (&["-Dstep=1", "-fcolor-diagnostics"], &[]),
        (&["absent.c"], &[]),
        (&["-o", "absent/engine.o", "-fno-temp-file"], &[]),
    ] {
        is_as_with_the_profile(
            &scratch,
            &[&["clang-22", "-O2", "-c", "engine.c"], options].concat(),
            outputs,
        );
    }
    let is_left =
        |name: &String| !before.contains(name) && name != "receipts" && !name.starts_with("engine.");
    assert_eq!(scratch.files().into_iter().find(is_left), None);
}

#[test]
fn clang_cl_takes_a_linux_profile_and_repeats_its_objects() {
    let scratch = trained("clang-22", &[]);
    for compiler in [14, 19, 22, 23].map(clang) {
        for debug in ["/W3", "/Z7"] {
            let start =
                [&compiler, "--driver-mode=cl", "--target=x86_64-pc-windows-msvc", "/O2", "/WX", "/Brepro"];
            let command =
                [&start[..], &[debug, "/showIncludes", "/c", "/Foengine.obj", "--", "engine.c"]].concat();
            let object = || {
                let outcome = through_use(&scratch, &command).exits(0);
                assert_eq!(
                    outcome.stdout.matches("Note: including file: app.profpack").count(),
                    1,
                    "{outcome}"
                );
                scratch.read("engine.obj")
            };
            assert!(object() == object(), "{command:?}");
            gate(&scratch).exits(0);
        }
    }
}

#[test]
fn receipts_show_new_code_in_another_unit_and_an_object_that_was_replaced() {
    let scratch = trained("clang-22", &[]);
    scratch.write("main.c", MAIN.replace("hot", "fresh"));
    scratch.write(
        "new.c",
        "volatile int out; void fresh(int n) { for (int i = 0; i < n; i++) if (i & 4) out++; }",
    );
    for source in ["engine.c", "main.c", "new.c"] {
        through_use(&scratch, &["clang-22", "-O2", "-c", source]).exits(0);
    }
    let check = ["check", "app.profpack", "receipts", "--max-loss", "100", "--max-estimated", "10"];
    scratch.profport(check).exits(0).says("`fresh`").says("can reach 1 new function");
    gate(&scratch).exits(0);
    scratch.tool("clang-22", ["-O2", "-c", "engine.c"]);
    gate(&scratch).exits(1).complains("1 receipt whose code was also compiled without");
}

#[test]
fn a_debug_build_passes_in_silence_and_is_recorded() {
    let scratch = trained("clang-22", &[]);
    assert_eq!(through_use(&scratch, &["clang-22", "-c", "main.c", "engine.c"]).exits(0).stderr, "");
    gate(&scratch).exits(1).says("without optimisation");
}

/// The pack of a C++ program of one file, with libstdc++.
fn trained_cxx(source: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("app.cpp", source);
    let build =
        ["capture", "-o", "cap", "--", "clang++-22", "-O2", "-fprofile-generate", "app.cpp", "-o", "app"];
    scratch.profport(build).exits(0);
    train(&scratch, 0);
    scratch
}

#[test]
fn copies_of_an_inline_function_do_not_add_up_to_more_than_one_takes() {
    let scratch = trained_cxx(
        "extern volatile int sink;
         __attribute__((noinline)) inline void work() {
           for (int i = 0; i < 4000; i++) sink = i;
         #ifndef CUT
           for (int i = 0; i < 6000; i++) sink += 2;
         #endif
         }
         volatile int sink;
         int main() { work(); }",
    );
    for object in ["a.o", "b.o"] {
        through_use(&scratch, &["clang++-22", "-O2", "-DCUT", "-c", "app.cpp", "-o", object]).exits(0);
        gate(&scratch).exits(1).says("work()");
    }
}

#[test]
fn options_that_only_look_like_others_keep_the_profile() {
    let scratch = trained("clang-22", &[]);
    for (cache, option) in [(&["ccache"][..], "-P"), (&[], "-Wl,error: x"), (&[], "-frecord-command-line")] {
        let compile = ["clang-22", "-O2", "-ffunction-sections", option, "-c", "engine.c"];
        through_use(&scratch, &[cache, &compile].concat()).exits(0);
        scratch.profport(["verify", "app.profpack", "engine.o", "--strict"]).exits(0);
        assert!(!scratch.read("engine.o").windows(4).any(|it| it == b"-###"), "{option}");
    }
}

#[test]
fn lto_links_units_that_were_ported_apart() {
    let scratch = trained("clang-22", &[]);
    scratch.write("new.c", "int never_trained(int n) { return n ? n * 3 : 1; }");
    for lto in ["-flto=thin", "-flto"] {
        for source in ["engine.c", "main.c", "new.c"] {
            through_use(&scratch, &["clang-22", "-O2", "-Werror", lto, "-c", source]).exits(0);
        }
        let link = ["clang-22", "-O2", lto, "-fuse-ld=lld", "engine.o", "main.o", "new.o", "-o", "shipped"];
        assert_eq!(through_use(&scratch, &link).exits(0).stderr, "");
        scratch.tool(scratch.path("shipped"), [""; 0]);
        gate(&scratch).exits(0);
    }
}

#[test]
fn precompiled_headers_modules_and_unity_builds_are_served() {
    for compiler in [19, 22].map(clang) {
        let scratch = trained(&compiler, &[]);
        let engine = ENGINE.replace("void hot", "extern \"C\" void hot");
        scratch.write("pch.h", "extern volatile int sink;");
        scratch.write("unity.c", "#include \"engine.c\"\n#include \"main.c\"");
        scratch.write("m.cppm", format!("export module m; {engine} export inline void go() {{ hot(5); }}"));
        scratch.write("user.cpp", "import m; int main() { go(); }");
        for build in [
            &["-x c-header pch.h -o pch.pch", "-include-pch pch.pch unity.c -o unity"][..],
            &["-std=c++20 -c m.cppm -fmodule-output", "-std=c++20 -fmodule-file=m=m.pcm -c user.cpp"],
            &["-std=c++20 --precompile m.cppm", "-std=c++20 -c m.pcm"],
        ] {
            for step in build {
                through_use(
                    &scratch,
                    &Vec::from_iter([&compiler, "-O2", "-Werror"].into_iter().chain(step.split(' '))),
                )
                .exits(0);
            }
            let report = scratch.check_report(["app.profpack", "receipts"]);
            assert!(crate::support::names_with(&report, "applies").contains("hot"), "{build:?}: {report:#}");
            std::fs::remove_dir_all(scratch.path("receipts")).unwrap();
        }
    }
}

#[test]
fn nothing_falls_back_in_silence() {
    let scratch = trained("clang-22", &[]);
    let compile =
        |start: &[&str]| through_use(&scratch, &[start, &["-O2", "-c", "engine.c"]].concat()).exits(2);
    compile(&["g++"]).complains("`g++` is not clang");
    compile(&["clang-22", "-fprofile-use=app.profdata"]).complains("`-fprofile-use` conflicts");
    compile(&["clang-22", "-fprofile-generate"]).complains("`-fprofile-generate` conflicts");
    scratch.write("app.profpack", &scratch.read("app.profpack")[..100]);
    compile(&["clang-22"]).complains("app.profpack");
    std::fs::remove_file(scratch.path("app.profpack")).unwrap();
    compile(&["ccache", "clang-22"]).complains("app.profpack: cannot read");
    assert!(!scratch.path("engine.o").exists());
}

#[test]
fn a_changed_pack_rebuilds_under_ninja_and_make() {
    let scratch = trained("clang-22", &[]);
    let project = "cmake_minimum_required(VERSION 3.20)\nproject(app C)\nadd_executable(app engine.c main.c)";
    scratch.write("CMakeLists.txt", project);
    let pack = scratch.path("app.profpack");
    let launcher = format!("-DCMAKE_C_COMPILER_LAUNCHER={PROFPORT};use;{};--", pack.display());
    for (round, generator) in [(1, "Ninja"), (2, "Unix Makefiles")] {
        let options = ["-DCMAKE_C_COMPILER=clang-22", "-DCMAKE_BUILD_TYPE=Release", &launcher];
        let folder = format!("build{round}");
        scratch.tool("cmake", ["-B", &folder, "-G", generator].iter().chain(&options));
        let compiled = || scratch.tool("cmake", ["--build", &folder]).stdout.matches("Building C").count();
        assert_eq!([compiled(), compiled()], [2, 0]);
        train(&scratch, round);
        assert_eq!(compiled(), 2);
    }
}

#[test]
fn a_cache_serves_objects_and_receipts_but_never_those_of_another_pack() {
    let scratch = trained("clang-22", &[]);
    scratch.write("counted-clang", "#!/bin/sh\ncase \"$*\" in *-E\\ *|*\\ -E|*profport-key*) ;; *) echo >> asked ;; esac\nexec clang-22 \"$@\"");
    scratch.tool("chmod", ["+x", "counted-clang"]);
    let server = scratch.sccache_server();
    for (round, cache) in [(1, "ccache"), (2, &*server.program)] {
        // The stand-in asks the driver once more, and only a miss starts it.
        let is_served_from_the_cache = || {
            scratch.write("asked", "");
            let _ = std::fs::remove_dir_all(scratch.path("receipts"));
            let mut profport =
                launched(&scratch, &[cache, "./counted-clang", "-O2", "-MD", "-MF", "engine.d"]);
            let outcome =
                Outcome::of(server.serve(profport.args(["-c", "engine.c", "-o", "engine.o"]))).exits(0);
            assert_eq!([outcome.stdout, outcome.stderr], ["", ""]);
            assert!(scratch.read_text("engine.d").contains("app.profpack"));
            gate(&scratch).exits(0);
            scratch
                .tool("clang-22", ["-O2", "-c", "engine.c", "-fprofile-use=app.profdata", "-o", "direct.o"]);
            assert!(scratch.read("engine.o") == scratch.read("direct.o"));
            ["engine.o", "engine.d"]
                .iter()
                .for_each(|name| std::fs::remove_file(scratch.path(name)).unwrap());
            scratch.read_text("asked").lines().count() == 1
        };
        assert_eq!([is_served_from_the_cache(), is_served_from_the_cache()], [false, true], "{cache}");
        train(&scratch, round);
        assert!(!is_served_from_the_cache(), "{cache}");
    }
}
