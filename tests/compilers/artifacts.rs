//! `check`, `use` and `verify` are about the files that a build has linked, and change no other file.

use serde_json::{Value, json};

use super::capture_cargo::in_project;
use super::whole_builds::{command, holds, run};
use crate::support::{Outcome, Scratch, installed};

const MAIN: &str =
    "int work(int); int main(void) { for (int index = 0; index < 100; index++) work(index); return 0; }";
const WORK: &str = "volatile int sink; int work(int step) { for (int index = 0; index < 1000; index++) if (sink == 0) sink = 0, sink *= step; else sink = 1, sink = 2, sink = 3; return sink; }";
const COMPILE: &str = "$CC -O2 -fPIC -c main.c work.c";

fn create_trained_project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("main.c", MAIN);
    scratch.write("work.c", WORK);
    scratch.write("Makefile", "CFLAGS = -O2\napp: main.o work.o\n\t$(CC) -o $@ $^\n");
    run(&scratch, "profport train app.profpack --run ./app -- make").exits(0);
    scratch
}

fn build(scratch: &Scratch, script: &str) -> Outcome {
    run(scratch, &format!("profport use app.profpack --max-loss 5 -- sh -ec '{script}'"))
}

/// Returns the verdict of `check`, and the status of each artifact by its path.
fn check(scratch: &Scratch) -> (Value, Value) {
    let report = scratch.profport(["check", "app.profpack", "--format", "json"]).json();
    let artifacts = report["artifacts"].as_array().unwrap().iter();
    (
        report["verdict"].clone(),
        artifacts.map(|it| (it["path"].as_str().unwrap(), it["status"].clone())).collect(),
    )
}

#[test]
fn code_counts_only_if_it_reaches_an_artifact() {
    let scratch = create_trained_project();
    for (link, artifacts) in [
        ("ar rc libwork.a work.o; $CC main.o -L. -lwork -o app", json!({"app": "current"})),
        ("ar rcT libwork.a work.o; gcc main.o libwork.a -o app", json!({"app": "current"})),
        (
            "ld -r main.o work.o -o all.o; echo all.o >list; $CC @list -o app; strip app",
            json!({"app": "current"}),
        ),
        (
            "$CC -shared work.o -o libwork.so; $CC main.o -L. -lwork -o app",
            json!({"app": "current", "libwork.so": "current"}),
        ),
        ("ar rc libwork.a main.o work.o; rm *.o", json!({"libwork.a": "current"})),
        ("$CC main.o work.o -o app; rm app *.o", json!({"app": "temporary"})),
    ] {
        build(&scratch, &format!("rm -f app lib*; {COMPILE}; {link}")).exits(0);
        assert_eq!(check(&scratch), (json!("pass"), artifacts), "{link}");
    }
    build(&scratch, "make").exits(0);
    run(&scratch, "$CC -O0 main.c work.c -o app").exits(0);
    assert_eq!(check(&scratch), (json!("fail"), json!({"app": "rebuilt"})));
    run(&scratch, "rm app").exits(0);
    assert_eq!(check(&scratch), (json!("inconclusive"), json!({"app": "gone"})));
    build(&scratch, "gcc -O2 -c work.c -o other.o; $CC main.o other.o -o app").exits(1);
    build(&scratch, "make -B; false").exits(1);
    scratch.profport(["check", "app.profpack"]).exits(2);
}

#[test]
fn a_build_is_evaluated_apart_from_earlier_ones_unless_it_continues_them() {
    let scratch = create_trained_project();
    scratch.write("tool.c", "int main(void) { return 3; }");
    build(&scratch, "make; $CC -O2 tool.c -o tool").exits(0);
    build(&scratch, "$CC -O3 tool.c -o tool").exits(0);
    assert_eq!(check(&scratch).1, json!({"app": "current", "tool": "current"}));
    build(&scratch, "install app installed").exits(0);
    run(&scratch, "mkdir plain; cp *.c Makefile plain; make -C plain").exits(0);
    (0..2).for_each(|_| drop(build(&scratch, "make -C plain").exits(1)));
    assert_ne!(build(&scratch, "/usr/bin/clang-22 -O2 main.c work.c -o bypassed").status, Some(0));
    assert_eq!(check(&scratch), (json!("fail"), json!({"bypassed": "current"})));
    build(&scratch, "x86_64-w64-mingw32-gcc-posix -O2 main.c work.c -o app.exe").exits(2);
    assert_eq!(check(&scratch), (json!("fail"), json!({"app.exe": "current"})));
    build(&scratch, "$CC -O2 -fcs-profile-generate main.c work.c -o staged").exits(1);
    assert_eq!(check(&scratch), (json!("fail"), json!({"staged": "instrumented"})));
}

#[test]
fn verify_is_conclusive_for_each_format_after_stripping_signing_and_lto() {
    let scratch = create_trained_project();
    let mach_link = "ld64.lld-22 -dylib -arch arm64 -platform_version macos 13 13 -o linked";
    for (options, link) in [
        ("", "$CC -fuse-ld=lld -o linked"),
        ("-flto=thin", "$CC -fuse-ld=lld -flto=thin -o linked"),
        (
            "--target=x86_64-pc-windows-msvc",
            "lld-link-22 /dll /noentry /nodefaultlib /debug:symtab /export:main /out:linked",
        ),
        (
            "--target=x86_64-pc-windows-msvc -flto",
            "lld-link-22 /dll /noentry /nodefaultlib /export:main /out:linked",
        ),
        ("--target=arm64-apple-macos13", &format!("{mach_link} -adhoc_codesign")),
    ] {
        let script = format!("$CC -O2 {options} -c main.c work.c; {link} main.o work.o");
        build(&scratch, &script).exits(0);
        // llvm-strip signs a Mach-O image again.
        run(&scratch, &format!("llvm-strip-22 linked -o shipped; {script}; mv linked plain; rm *.o"))
            .exits(0);
        let report =
            scratch.profport(["verify", "app.profpack", "shipped", "--format", "json"]).exits(0).json();
        assert_eq!(report["functions"][0]["status"], "applied", "{options}");
        for files in [&["plain"][..], &["shipped", "plain"]] {
            assert_ne!(
                scratch.profport(["verify", "app.profpack"].iter().chain(files)).status,
                Some(0),
                "{options}"
            );
        }
    }
}

#[test]
fn verify_tells_code_in_another_artifact_from_code_without_counts() {
    let scratch = create_trained_project();
    let mixed = "gcc -O2 -c work.c -o other.o; $CC main.o other.o -o mixed";
    build(
        &scratch,
        &format!("{COMPILE}; $CC -shared work.o -o libwork.so; $CC main.o -L. -lwork -o app; {mixed}"),
    )
    .exits(1);
    for (files, status) in [("app libwork.so", 0), ("libwork.so", 0), ("mixed", 1), ("other.o", 1)] {
        run(&scratch, &format!("profport verify app.profpack {files}")).exits(status);
    }
    run(&scratch, "profport pack -o twice.profpack app.profpack app.profpack; profport verify twice.profpack libwork.so").exits(1);
}

#[test]
fn verify_rejects_an_archive_with_a_member_without_counts_and_skips_bundled_libraries() {
    let scratch = create_trained_project();
    build(&scratch, "make; mkdir dist; cp app dist").exits(0);
    run(&scratch, "cp $(gcc -print-file-name=libm.so.6) dist; profport verify app.profpack dist").exits(0);
    run(
        &scratch,
        "$CC -O2 -c work.c; ar rc libmixed.a main.o work.o; profport verify app.profpack libmixed.a",
    )
    .exits(1);
}

#[test]
fn train_keeps_prebuilt_code_and_removes_its_own_wherever_the_command_puts_it() {
    let (scratch, elsewhere) = (create_trained_project(), Scratch::new());
    scratch.write("vendor.c", "int vendor(void) { return 7; }");
    run(&scratch, "$CC -O2 -c vendor.c; ar rc libwork.a vendor.o; mv vendor.o blob.o; rm vendor.c").exits(0);
    let script = format!(
        "{COMPILE}; ar r libwork.a work.o; $CC main.o blob.o libwork.a -o app; touch -d @1700000000 app"
    );
    let copy = elsewhere.path("app").display().to_string();
    run(&scratch, &format!("profport train app.profpack --run 'cp app {copy}; {copy}' -- sh -ec '{script}'"))
        .exits(0);
    assert_eq!(scratch.tool("ar", ["t", "libwork.a"]).stdout, "vendor.o\n");
    assert!(!scratch.path("app").exists() && elsewhere.files().is_empty());
}

#[test]
fn the_linker_that_cmake_runs_for_windows_is_recorded() {
    let scratch = create_trained_project();
    let targets =
        "add_library(work STATIC work.c)\nadd_executable(app main.c)\ntarget_link_libraries(app work)";
    scratch
        .write("CMakeLists.txt", format!("cmake_minimum_required(VERSION 3.20)\nproject(app C)\n{targets}"));
    let configure = "cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_STANDARD_LIBRARIES= \
                     -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY \"-DCMAKE_EXE_LINKER_FLAGS=/nodefaultlib /entry:main /manifest:no\"";
    run(&scratch, &format!("CC=/usr/lib/llvm-22/bin/clang-cl profport use app.profpack -- sh -ec '{configure}; ninja -C build'")).exits(0);
    assert_eq!(check(&scratch), (json!("pass"), json!({"build/app.exe": "current"})));
}

#[test]
fn the_advice_for_a_toolchain_file_works() {
    let scratch = create_trained_project();
    scratch.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(app C)\nadd_executable(app main.c work.c)",
    );
    scratch.write("toolchain.cmake", "set(CMAKE_C_COMPILER /usr/bin/clang-22)");
    let create_script = |options: &str| {
        format!(
            "rm -rf build; cmake -B build -G Ninja --toolchain toolchain.cmake -DCMAKE_BUILD_TYPE=Release {options}; ninja -C build"
        )
    };
    build(&scratch, &create_script("")).exits(2).complains("CMAKE_C_COMPILER_LAUNCHER");
    let launcher = concat!("\"", env!("CARGO_BIN_EXE_profport"), ";use;$PWD/app.profpack;--\"");
    build(
        &scratch,
        &create_script(&format!(
            "-DCMAKE_C_COMPILER_LAUNCHER={launcher} -DCMAKE_C_LINKER_LAUNCHER={launcher}"
        )),
    )
    .exits(0);
    assert_eq!(check(&scratch).1, json!({"build/app": "current"}));
}

#[test]
fn a_nested_use_applies_its_own_pack_and_limit() {
    let scratch = create_trained_project();
    run(&scratch, "mkdir inner; cp *.c Makefile inner").exits(0);
    build(&scratch, "cd inner; profport use ../app.profpack --max-loss 5 -- make").exits(0);
    assert_eq!(check(&scratch).1, json!({"inner/app": "current"}));
    build(&scratch, "make; profport use absent.profpack --max-loss 0 -- true").exits(2);
}

#[test]
fn train_rejects_a_stale_object_and_keeps_the_users_files() {
    let scratch = create_trained_project();
    scratch.write("pgo/training/input.txt", "input");
    let train = "profport train app.profpack --dir pgo --run ./app -- make";
    run(&scratch, &format!("$CC -O2 -fprofile-generate main.c work.c -o coverage; make; rm main.o; {train}"))
        .exits(2)
        .complains("work.o");
    run(&scratch, &format!("rm work.o; {train}")).exits(0);
    assert!(holds(&scratch, "coverage", "__llvm_prf") && holds(&scratch, "pgo/training/input.txt", "input"));
}

#[test]
fn only_the_files_that_rustc_names_are_its_outputs() {
    let scratch = Scratch::new();
    scratch.write("app.rs", "fn main() { for index in 0..1000 { std::hint::black_box(index); } }");
    scratch.write("app.md", "notes");
    run(&scratch, "profport train app.profpack --run ./app -- rustc -O app.rs").exits(0);
    run(&scratch, "profport use app.profpack --receipts app.md/receipts -- rustc -O app.rs").exits(2);
    assert_eq!(scratch.files(), [".profport", "app.md", "app.profpack", "app.rs"]);
}

#[test]
fn cargo_may_have_any_package_name_build_directory_and_included_wrapper() {
    let scratch = Scratch::new();
    scratch.write(
        "app/Cargo.toml",
        "[package]\nname = 'build-script-runner'\nedition = '2021'\n[features]\nextra = []\n[workspace]",
    );
    scratch.write(
        "app/src/main.rs",
        "fn main() { for _ in 0..1000 { std::hint::black_box(cfg!(feature = \"extra\")); } }",
    );
    scratch.write(
        "app/.cargo/config.toml",
        "include = ['more.toml']\nbuild.build-dir = '../work'\nbuild.target-dir = '../out'",
    );
    scratch.write("app/.cargo/more.toml", "build.rustc-wrapper = './wrapper'");
    scratch.write("app/wrapper", "#!/bin/sh\necho \"$*\" >>calls; exec \"$@\"");
    let run_in_package = |line: &str| {
        Outcome::of(in_project(&mut command(&scratch, &format!("cd app; {line}")), &scratch, ""))
    };
    run_in_package("chmod +x wrapper; profport train app.profpack -- cargo run --release").exits(0);
    assert!(!scratch.path("out/release/build-script-runner").exists());
    run_in_package("profport use app.profpack -- cargo build --release; touch src/main.rs").exits(0);
    run_in_package(
        "profport use app.profpack -- cargo build --release; rm -r ../work; profport check app.profpack",
    )
    .exits(0);
    assert!(holds(&scratch, "app/calls", "-Cprofile-use="));
    run_in_package("cargo build --release --features extra; profport check app.profpack").exits(1);
}

#[test]
fn a_ccache_before_a_shim_stores_nothing() {
    let scratch = create_trained_project();
    let ccache = installed("profport-build-tools/bin/ccache");
    let compile = format!("unset CCACHE_DEPEND; {ccache} shims/clang-22 -O2 -c work.c");
    let line = format!(
        "profport shims app.profpack -o shims clang-22; {compile}; {compile}; {ccache} --print-stats"
    );
    run(&scratch, &line).exits(0).says("direct_cache_hit 0").says("preprocessed_cache_hit 0");
    assert!(holds(&scratch, "work.o", ".text.hot"));
}
