//! `train` and `use` around whole builds, and `shims`.

use std::process::Command;

use super::capture_cargo::{BUILD, in_project, project};
use crate::support::{Outcome, Scratch, clang, fixture};

const MAKEFILE: &str = "CFLAGS = -O2\napp: program.o\n\t$(CC) -o $@ $^\n";

fn with_makefile() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(fixture("routes/program.c"), "program.c");
    scratch.write("Makefile", MAKEFILE);
    scratch
}

pub fn command(scratch: &Scratch, line: &str) -> Command {
    let mut shell = scratch.command("sh");
    let line = line.replace("profport ", concat!(env!("CARGO_BIN_EXE_profport"), " "));
    shell.args(["-ec", &line]).env("CC", "clang-22").env("CCACHE_DIR", scratch.path("cache"));
    // In this mode, ccache never asks a compiler to preprocess.
    shell.env("CCACHE_DEPEND", "1");
    shell
}

pub fn run(scratch: &Scratch, line: &str) -> Outcome {
    Outcome::of(&mut command(scratch, line))
}

pub fn holds(scratch: &Scratch, file: &str, text: &str) -> bool {
    memchr::memmem::find(&scratch.read(file), text.as_bytes()).is_some()
}

const TRAIN: &str = "profport train app.profpack --run ./app -- make";
const USE: &str = "profport use app.profpack -- make";

#[test]
fn one_build_folder_serves_training_and_release_in_turn() {
    let scratch = with_makefile();
    run(&scratch, TRAIN).exits(0).complains("1 workload ran 4 of 4 functions").omits("replaces");
    assert_eq!(scratch.files(), [".profport", "Makefile", "app.profpack", "program.c"]);
    run(&scratch, USE).exits(0).complains("100.0% of app.profpack applies");
    assert!(!holds(&scratch, "app", "__llvm_prf") && holds(&scratch, "program.o", "call-graph-profile"));
    run(&scratch, USE).exits(0).says("up to date").complains("100.0%");
    scratch.profport(["check", "app.profpack"]).exits(0);
    run(&scratch, &format!("{TRAIN}; make"))
        .exits(0)
        .complains("overlaps the training that it replaces by 100.0%");
    assert!(!holds(&scratch, "app", "__llvm_prf"));
    assert_eq!(scratch.files(), [".profport", "Makefile", "app", "app.profpack", "program.c", "program.o"]);
    assert_eq!(scratch.read_text(".profport/.gitignore"), "*\n");
}

#[test]
fn training_asks_the_driver_again_only_if_it_refuses_the_instrumentation() {
    let scratch = with_makefile();
    run(&scratch, &format!("PROFPORT_LOG=log {TRAIN}")).exits(0);
    assert_eq!(Vec::from_iter(scratch.read_text("log").lines().map(|it| it.matches("-###").count())), [1, 1]);
    // A link has no use for the options of a compile, and -Werror makes that a refusal.
    run(&scratch, &format!("{TRAIN} 'CC=clang-22 -Werror'")).exits(0);
    run(&scratch, &format!("{TRAIN} 'CFLAGS=-O2 -fprofile-instr-generate'"))
        .exits(2)
        .complains("`-fprofile-instr-generate` conflicts");
}

#[test]
fn an_instrumented_archive_never_ships() {
    let scratch = with_makefile();
    scratch.write("spare.c", "int spare(int n) { return n + 1; }");
    let rules = "app: part.o spare.a\n\t$(CC) -u spare -o $@ $^\npart.o: program.o\n\t$(CC) -r -o $@ $^\n\
                 spare.a:\n\t$(CC) -O2 -c spare.c && $(CC) -r -o whole.o spare.o && ar rcs $@ whole.o\n";
    scratch.write("Makefile", format!("CFLAGS = -O2\n{rules}"));
    run(&scratch, TRAIN).exits(0);
    assert!(!scratch.path("spare.a").exists());
    let instrument = "$CC -O2 -fprofile-generate -c spare.c && ar rcs spare.a spare.o";
    run(&scratch, &format!("{instrument}; {USE}")).exits(2).complains("would hold instrumented code");
    assert!(!scratch.path("app").exists());
    run(&scratch, &format!("rm spare.a; {USE}; strip app; {USE}")).exits(0);
}

#[test]
fn scripts_are_told_from_compilers_and_may_hold_a_launcher() {
    let scratch = with_makefile();
    scratch.write("build-clang.sh", "#!/bin/sh\necho >>runs; make");
    scratch.write(
        "pgo-cc",
        format!("#!/bin/sh\nexec {} use app.profpack -- clang-22 \"$@\"", env!("CARGO_BIN_EXE_profport")),
    );
    let both = "profport train app.profpack --run ./app -- ./build-clang.sh; profport use app.profpack -- ./build-clang.sh";
    run(&scratch, &format!("chmod +x *.sh pgo-cc; export CC=./pgo-cc; {both}"))
        .exits(0)
        .complains("100.0% of app.profpack");
    assert_eq!(scratch.read_text("runs"), "\n\n");
}

#[test]
fn a_cargo_wrapper_may_hold_a_launcher_or_be_configured_in_a_subfolder() {
    let scratch = Scratch::new();
    scratch.write("app/Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n[workspace]");
    scratch.write("app/src/main.rs", "fn main() { println!(\"{}\", std::env::args().count()); }");
    scratch.write("app/.cargo/config.toml", "build.rustc-wrapper = './pgo-rustc'");
    let launcher =
        format!("{} use {}", env!("CARGO_BIN_EXE_profport"), scratch.path("app.profpack").display());
    scratch.write("app/pgo-rustc", format!("#!/bin/sh\necho \"$*\" >>calls\nexec {launcher} -- \"$@\""));
    let cargo = |task: &str, action: &str| {
        // Two profports that both served the call would wait for one scratch folder.
        let line = format!(
            "chmod +x app/pgo-rustc; timeout 120 profport {task} -- sh -c 'cd app; cargo {action} --release --offline'"
        );
        Outcome::of(in_project(&mut command(&scratch, &line), &scratch, "")).exits(0)
    };
    cargo("train app.profpack", "run");
    cargo("use app.profpack --max-loss 1", "build");
    assert!(scratch.read_text("app/calls").contains("-Cprofile-use="));
}

#[test]
fn a_shims_path_keeps_its_compiler_when_the_path_changes() {
    let scratch = with_makefile();
    let using = |release: u32, line: &str| {
        run(&scratch, &format!("PATH=/usr/lib/llvm-{release}/bin:$PATH profport use app.profpack -- sh -c '{line} -O2 -c program.c'")).exits(0)
    };
    run(&scratch, TRAIN).exits(0);
    using(22, "command -v clang >kept; clang");
    using(19, "$(cat kept)");
    assert!(holds(&scratch, "program.o", "clang version 22"));
}

#[test]
fn two_checkouts_give_one_pack() {
    let packs = [(); 2].map(|()| {
        let scratch = with_makefile();
        run(&scratch, "profport train app.profpack -- sh -c '$CC -O2 $PWD/program.c -o app; ./app'").exits(0);
        scratch.read("app.profpack")
    });
    assert!(packs[0] == packs[1]);
}

#[test]
fn a_training_that_fails_says_why_and_leaves_the_pack() {
    let scratch = with_makefile();
    run(&scratch, TRAIN).exits(0);
    let pack = scratch.read("app.profpack");
    for (options, cause) in [
        ("-- make absent", "the build failed"),
        ("--run false -- make", "the workload `false` failed"),
        ("--run ./app --run true -- make", "the workload `true` wrote no counts"),
        ("-- make", "the command wrote no counts"),
        ("--run ./app -- make CFLAGS=", "nothing with optimisation"),
        ("--run ./app -- make -B CC=gcc", "gcc is not supported"),
        (
            "--run ./app -- sh -c '/usr/bin/clang-22 -O2 -fprofile-generate -c program.c; echo \"void f(void) {}\" >b.c; $CC -O2 b.c program.o -o app'",
            "was not captured",
        ),
    ] {
        run(&scratch, &format!("profport train app.profpack {options}"))
            .exits(2)
            .complains(cause)
            .complains("is as it was");
    }
    assert!(scratch.read("app.profpack") == pack);
}

#[test]
fn the_status_of_use_tells_what_became_of_the_build() {
    let scratch = with_makefile();
    run(&scratch, TRAIN).exits(0);
    let using = |rest: &str| run(&scratch, &format!("rm -f app *.o; profport use app.profpack {rest}"));
    using("-- sh -c 'exit 7'").exits(7);
    using("-- sh -c '/usr/bin/clang-22 -O2 program.c -o app'")
        .exits(2)
        .complains("ran no clang or rustc through profport");
    using("-- make CC=gcc").exits(2).complains("gcc is not supported");
    using("-- make CFLAGS=").exits(0).complains("not optimised");
    using("--max-loss 5 -- make CFLAGS=").exits(1);
    using("--max-loss 5 -- make CC=/usr/bin/clang-22").exits(0);
    scratch.write("other.c", "int other(void) { return 1; }");
    let mixed = "-- sh -c 'gcc -O2 -c program.c; $CC -O2 -c other.c'";
    using(mixed)
        .exits(0)
        .complains("0.0% of app.profpack applies")
        .complains("`profport check app.profpack`")
        .complains("gcc");
    using(&format!("--max-loss 5 {mixed}")).exits(1);
    scratch.write("own/bin/tool", "mine");
    using("--dir own -- make").exits(2).complains("not profport's");
}

#[test]
fn cmake_keeps_its_compiler_and_cache_and_never_gets_another_tasks_object() {
    for cache in ["ccache", "/usr/bin/ccache"] {
        let scratch = with_makefile();
        let project = format!(
            "cmake_minimum_required(VERSION 3.20)\nproject(app C)\nset(CMAKE_C_COMPILER_LAUNCHER {cache})\nadd_executable(app program.c)"
        );
        scratch.write("CMakeLists.txt", project);
        let configure = "cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release";
        run(&scratch, &format!("CC=/usr/bin/clang-19 profport train app.profpack --run build/app -- sh -c '{configure}; ninja -C build'")).exits(0);
        for _ in 0..2 {
            run(&scratch, "profport use app.profpack --max-loss 1 -- cmake --build build --clean-first")
                .exits(0);
            assert!(
                !holds(&scratch, "build/app", "__llvm_prf")
                    && holds(&scratch, "build/app", "clang version 19")
            );
        }
        let hits = run(&scratch, "ccache --print-stats").stdout.contains("direct_cache_hit\t1");
        assert_eq!(hits, cache == "ccache");
    }
}

#[test]
fn cargo_is_served_with_the_c_of_its_build_script_whatever_runs_it() {
    let scratch = project("");
    scratch.copy(fixture("routes/program.c"), "program.c");
    let script = r#"fn main() {
        let out = std::env::var("OUT_DIR").unwrap();
        let line = format!("$CC -O2 -fPIC -Dmain=in_c -c program.c -o {out}/p.o && ar rcs {out}/libp.a {out}/p.o");
        assert!(std::process::Command::new("sh").args(["-c", &line]).status().unwrap().success());
        engine::total(&[7u8]);
        println!("cargo:rustc-link-search={out}\ncargo:rustc-link-lib=static=p\ncargo:rerun-if-changed=program.c");
    }"#;
    scratch.write("build.rs", script);
    let main = scratch
        .read_text("src/main.rs")
        .replace("fn main() {", "extern \"C\" { fn in_c(); } fn main() { unsafe { in_c() };");
    scratch.write("src/main.rs", main);
    // This clang has rustc's raw profile format.
    let cargo =
        |line: &str| Outcome::of(in_project(command(&scratch, line).env("CC", clang(23)), &scratch, ""));
    cargo("profport train app.profpack -- cargo run --release --offline")
        .exits(0)
        .complains("in 2 raw profiles");
    scratch.profport(["show", "app.profpack"]).exits(0).says("collatz").says("in_c");
    let build = format!("profport use app.profpack --max-loss 1 -- sh -c 'cargo {}'", BUILD.join(" "));
    cargo(&build).exits(0);
    assert!(!holds(&scratch, "target/release/app", "__llvm_prf"));
    cargo(&build).exits(0).omits("Compiling");
    for _ in 0..2 {
        cargo("profport use app.profpack -- cargo check --offline").exits(0);
    }
    scratch.profport(["check", "app.profpack"]).exits(0);
    cargo(&format!("cargo {}", BUILD.join(" "))).exits(0);
    scratch.profport(["check", "app.profpack"]).exits(1);
    cargo("profport use app.profpack -- cargo clean").exits(0);
}

#[test]
fn shims_need_no_environment_move_with_their_checkout_and_replace_nothing() {
    let scratch = with_makefile();
    run(&scratch, &format!("{TRAIN}; mkdir one; cp app.profpack program.c one; cd one")).exits(0);
    run(
        &scratch,
        "cd one; profport shims app.profpack -o tools/pgo --receipts receipts clang-22; cd ..; mv one two",
    )
    .exits(0);
    run(&scratch, "cd two; env -i PROFPORT_LOG=log tools/pgo/clang-22 -O2 -MD -c program.c; profport check app.profpack receipts").exits(0);
    assert!(scratch.read_text("two/program.d").starts_with("program.o: program.c app.profpack\n"));
    assert!(!scratch.read_text("two/log").contains("trial.c"));
    scratch.write("bin/clang-22", "mine");
    run(&scratch, "profport shims app.profpack -o bin clang-22").exits(2).complains("is not replaced");
    run(&scratch, "profport shims app.profpack -o other gcc").exits(2).complains("is not clang");
}

#[test]
fn shims_read_the_settings_of_version_1_and_refuse_later_ones() {
    let scratch = with_makefile();
    run(&scratch, &format!("{TRAIN}; profport shims app.profpack -o shims clang-22")).exits(0);
    let settings = scratch.read_text(fixture("routes/shims-version-1.json"));
    let compile = "shims/clang-22 -O2 -MD -c program.c; profport check app.profpack receipts";
    scratch.write("app.rules", "");
    scratch.write("shims/profport-shims.json", &settings);
    run(&scratch, compile).exits(0);
    assert!(scratch.read_text("program.d").starts_with("program.o: program.c app.profpack app.rules\n"));
    scratch.write("shims/profport-shims.json", settings.replace("\"version\": 1", "\"version\": 99"));
    run(&scratch, compile).exits(2).complains("a later version");
}

/// A distccd on loopback, which is stopped when this is dropped.
struct Worker(std::process::Child, u16);

impl Worker {
    fn start(scratch: &Scratch, folder: &str) -> Self {
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut daemon = scratch.command("distccd");
        daemon.args([
            "--daemon",
            "--no-detach",
            "--listen=127.0.0.1",
            "--allow=127.0.0.1",
            "--jobs=1",
            "--log-file=/dev/null",
        ]);
        scratch.write("allowed", format!("{}\n", scratch.path(folder).join("clang-22").display()));
        daemon
            .args(["--user=nobody", &format!("--port={port}")])
            .env("DISTCC_CMDLIST", scratch.path("allowed"));
        let mut daemon = daemon.spawn().expect("distccd, which .ci/run installs");
        while std::net::TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert_eq!(daemon.try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        Self(daemon, port)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // It passes this on to its children.
        Command::new("sh")
            .args(["-c", &format!("kill {}", self.0.id())])
            .status()
            .and(self.0.wait())
            .unwrap();
    }
}

/// A worker gets this preprocessed, with other columns.
const SPACED: &str = "
#define STEP(n) if (turn++ % 60 < n) even(i)
volatile int turn;
__attribute__((constructor)) void spaced(void) {
    for (int i = 0; i < 9000; i++) {
        EDIT  /* a gap */  STEP(1);
    }
}";

#[test]
fn a_farms_worker_does_the_whole_job_with_the_same_pack_or_none_of_it() {
    let scratch = with_makefile();
    let source = |edit: &str| scratch.read_text(fixture("routes/program.c")) + &SPACED.replace("EDIT", edit);
    scratch.write("program.c", source("STEP(1);    STEP(  1  );"));
    run(&scratch, &format!("{TRAIN}; profport train other.profpack --run './app; ./app' -- make")).exits(0);
    scratch.write("program.c", source(&" ".repeat(24)));
    run(&scratch, &format!("{USE}; mv program.o local.o")).exits(0);
    run(&scratch, "profport shims app.profpack -o same clang-22; profport shims other.profpack -o other clang-22; chmod -R a+rX .").exits(0);
    for (folder, status, said) in
        [("same", 0, "applies"), ("other", 2, "is not the pack"), ("/usr/bin", 2, "--profport-key")]
    {
        let worker = Worker::start(&scratch, folder);
        let mut build = command(
            &scratch,
            "rm -f log; CC='distcc clang-22' PROFPORT_LOG=log profport use app.profpack -- make -B",
        );
        build.env("DISTCC_HOSTS", format!("127.0.0.1:{}", worker.1)).env("DISTCC_DIR", scratch.path(""));
        Outcome::of(&mut build).exits(status).complains(said);
        assert!(!scratch.read_text("log").contains("pipe:"));
        assert!(status != 0 || scratch.read("program.o") == scratch.read("local.o"));
    }
}

#[test]
fn a_launcher_that_takes_no_shim_is_named_once() {
    let scratch = with_makefile();
    run(&scratch, TRAIN).exits(0);
    let call = "profport use app.profpack -- icecc clang-22 -O2 -c program.c";
    run(&scratch, call).exits(0).complains("cannot send work through `icecc`");
    run(&scratch, call).exits(0).omits("icecc");
}
