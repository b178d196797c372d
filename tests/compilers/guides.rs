//! The commands of the README and the guides, run as they are printed.

use std::os::unix::fs::symlink;

use crate::support::{Outcome, Scratch, fixture};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The code blocks of a page that are in `language`.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(format!("{ROOT}/{page}")).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned())).collect()
}

/// Runs a script where profport and clang have their plain names.
fn run(scratch: &Scratch, script: &str) -> Outcome {
    // A build folder keeps these paths.
    let programs = scratch.path(".programs");
    if std::fs::create_dir(&programs).is_ok() {
        symlink(env!("CARGO_BIN_EXE_profport"), programs.join("profport")).unwrap();
    }
    let path = format!("{}:/usr/lib/llvm-22/bin:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut shell = scratch.command("bash");
    shell.args(["-euc", script]).env("PATH", path).envs([("CC", "clang"), ("CXX", "clang++")]);
    Outcome::of(shell.env_remove("CARGO_TARGET_DIR").env("CCACHE_DIR", scratch.path(".ccache"))).exits(0)
}

/// Trains, changes the project so that the plain profile would not fit, and builds. `steps` are the two blocks.
fn follow(scratch: &Scratch, steps: &[String], change: &str) {
    run(scratch, &steps[0]).complains("trained");
    run(scratch, change);
    run(scratch, &steps[1]).complains("applies to");
    run(scratch, "profport check app.profpack").says("PASS");
}

fn cxx_project(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    ["calc.cpp", "train.cpp"].iter().for_each(|it| scratch.copy(fixture(&format!("calc/src/{it}")), it));
    files.iter().for_each(|(name, text)| scratch.write(name, text));
    scratch
}

const RENAME: &str = "sed -i 's/namespace calc/namespace sums/; s/calc::/sums::/g' calc.cpp";
const CMAKE_PROJECT: &str = "cmake_minimum_required(VERSION 3.20)\nproject(app C CXX)\n";
const CMAKE_TARGET: &str = "add_executable(app calc.cpp train.cpp)\n";

#[test]
fn cmake() {
    let module = &blocks("docs/guides/cmake.md", "cmake")[0];
    let scratch = cxx_project(&[("CMakeLists.txt", &[CMAKE_PROJECT, module, CMAKE_TARGET].concat())]);
    scratch.copy(format!("{ROOT}/cmake/Profport.cmake"), "cmake/Profport.cmake");
    follow(&scratch, &blocks("docs/guides/cmake.md", "sh"), RENAME);
    let build = |folder: &str, settings: &str| {
        run(
            &scratch,
            &format!(
                "cmake -B {folder} -G Ninja -DCMAKE_BUILD_TYPE=Release {settings}; cmake --build {folder}"
            ),
        )
    };
    build("own", "");
    assert!(scratch.read("own/app") == scratch.read("build/app"));
    run(&scratch, "profport check app.profpack own/profport-receipts");
    build("gcc", "-DCMAKE_CXX_COMPILER=g++").says("No PGO for CXX");
    build("without", "-DPROFPORT_EXECUTABLE=/absent").says("profport is not installed");
    build("debug", "-DCMAKE_BUILD_TYPE=Debug");
    assert!(!scratch.read_text("debug/build.ninja").contains("profport "));
}

#[test]
fn make() {
    let rules = "CXXFLAGS = -O2\napp: calc.o train.o\n\t$(CXX) -o $@ $^\n";
    follow(&cxx_project(&[("Makefile", rules)]), &blocks("docs/guides/other-builds.md", "sh")[0..2], RENAME);
}

#[test]
fn autotools() {
    let configure = "AC_INIT([app], [1])\nAM_INIT_AUTOMAKE([foreign no-dependencies])\nAC_PROG_CXX\nLT_INIT\n\
                     AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n";
    let rules = "noinst_LTLIBRARIES = libcalc.la\nlibcalc_la_SOURCES = calc.cpp\n\
                 bin_PROGRAMS = app\napp_SOURCES = train.cpp\napp_LDADD = libcalc.la\n";
    let scratch = cxx_project(&[("configure.ac", configure), ("Makefile.am", rules)]);
    run(&scratch, "autoreconf --install");
    // Nothing but the change of task has the library compiled again.
    follow(&scratch, &blocks("docs/guides/other-builds.md", "sh")[2..4], "true");
}

#[test]
fn meson() {
    let project = "project('app', 'c', 'cpp')\nexecutable('app', 'calc.cpp', 'train.cpp')\n";
    follow(
        &cxx_project(&[("meson.build", project)]),
        &blocks("docs/guides/other-builds.md", "sh")[4..6],
        RENAME,
    );
}

fn copy_example(scratch: &Scratch, folder: &str) {
    for name in ["Cargo.toml", "src/main.rs", "app.profpack"] {
        scratch.copy(format!("{ROOT}/examples/app/{name}"), format!("{folder}/{name}"));
    }
}

#[test]
fn cargo() {
    let scratch = Scratch::new();
    copy_example(&scratch, ".");
    follow(&scratch, &blocks("docs/guides/cargo.md", "sh"), "sed -i s/1.0.0/1.1.0/ Cargo.toml");
}

#[test]
fn the_first_commands_of_the_readme() {
    let scratch = Scratch::new();
    copy_example(&scratch, "examples/app");
    for name in ["linux.profdata", "windows-instrumented.dll"] {
        scratch.copy(format!("{ROOT}/fixtures/calc/{name}"), format!("fixtures/calc/{name}"));
    }
    // The pack that is checked in serves too.
    run(&scratch, "cd examples/app; profport use app.profpack --max-loss 10 -- cargo build --release");
    run(&scratch, &blocks("README.md", "sh")[0].replace("cargo install --locked --path .", "")).says("PASS");
}

#[test]
fn the_steps_of_the_ci_guide() {
    let project = [CMAKE_PROJECT, CMAKE_TARGET, "install(TARGETS app)"].concat();
    let scratch = cxx_project(&[("CMakeLists.txt", &project), ("train.sh", "#!/bin/sh\nbuild/app")]);
    let workflow = &blocks("docs/guides/ci.md", "yaml")[0];
    let build = workflow.lines().find_map(|line| line.trim().strip_prefix("BUILD: ")).unwrap();
    let step = |name: &str| {
        let lines = workflow
            .split_once(name)
            .unwrap()
            .1
            .lines()
            .skip(2)
            .take_while(|line| line.starts_with("          "));
        format!("BUILD='{build}' GITHUB_STEP_SUMMARY=report.md\n{}", Vec::from_iter(lines).join("\n"))
    };
    run(&scratch, &format!("chmod +x train.sh; git init -q; {}", blocks("docs/guides/ci.md", "sh")[0]));
    run(&scratch, &step("Train, and compare"));
    run(&scratch, "git add app.profpack; echo '; build/app' >>train.sh");
    run(&scratch, &step("Train, and compare"));
    assert!(scratch.read_text("summary.md").contains("diff: pass"));
    run(&scratch, "git diff app.profpack").says("calc::Lexer");
    run(&scratch, &step("Build with the pack")).says("PASS");
    run(&scratch, &step("Install, and verify")).says("PASS");
}
