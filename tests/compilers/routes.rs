//! The routes of `use` all make the object of the user's own command, and none hangs or leaves a file.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::{Outcome, Scratch, clang, fixture};

/// One of each row is chosen.
const CHOICES: &[&[&str]] = &[
    &["-O1", "-O2", "-O2", "-O3", "-Os", "-Oz"],
    &["-x c -std=gnu99", "-x c", "-x c++ -std=c++17", "-x c++ -std=c++20 -fno-exceptions -fno-rtti"],
    &[
        "",
        "-march=haswell -masm=intel",
        "--target=i686-w64-mingw32 -mno-incremental-linker-compatible -fsjlj-exceptions",
        "--target=x86_64-w64-mingw32 -mno-incremental-linker-compatible -fdwarf-exceptions",
        "--target=arm64-apple-macos12",
        "--target=aarch64-linux-android24 -mbranch-protection=standard",
        "--target=thumbv7em-none-eabihf -mcpu=cortex-m4",
        "--target=riscv64-linux-gnu",
        "--target=wasm32",
    ],
    &["", "", "", "-g", "-gline-tables-only", "-g -gno-column-info"],
    &[
        "",
        "-fPIC -fvisibility=hidden",
        "-ffunction-sections -fdata-sections",
        "-ffast-math",
        "-fwrapv -fno-strict-aliasing",
    ],
    &[
        "",
        "-fno-omit-frame-pointer",
        "-fno-builtin",
        "-fno-inline-functions",
        "-funroll-loops",
        "-Wall -Werror -Wno-deprecated-volatile -Wno-unknown-warning-option -Wno-unused-command-line-argument",
        "-ftrivial-auto-var-init=pattern",
    ],
    &[
        "",
        "",
        "",
        "",
        "",
        "",
        "-S",
        "-flto",
        "-flto=thin",
        "-fopenmp",
        "-fsanitize=undefined -fsanitize-trap=undefined",
        "-fstack-usage",
        "-mllvm -pgo-instrument-entry",
        "-MD -ftime-trace",
        "-Rpass=inline",
    ],
];
const CL_CHOICES: &[&[&str]] = &[
    &["--driver-mode=cl /Brepro"],
    &["/O1", "/O2", "/O2 /Ob1"],
    &["/TC", "/TP /EHsc", "/TP /GR- /std:c++20"],
    &[
        "--target=x86_64-pc-windows-msvc /arch:AVX2",
        "--target=i686-pc-windows-msvc",
        "--target=aarch64-pc-windows-msvc",
    ],
    &["", "/Z7 -gno-codeview-command-line"],
    &["", "/MD /GS- /Gy /Gw", "/guard:cf", "/fp:fast", "-flto=thin"],
];

/// Hands the compiler a copy of the profile, so no pipe can serve it, and keeps that copy.
const COPYING: &str = r#"#!/bin/bash
for word; do
  if [[ $word == -fprofile-instr-use=* ]]; then cat "${word#*=}" >copy.profdata; word=-fprofile-instr-use=copy.profdata; fi
  words+=("$word")
done
exec COMPILER "${words[@]}""#;

/// A folder with `program.c`, and the pack of a run as C and one as C++.
pub fn trained() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(fixture("routes/program.c"), "program.c");
    let build = "clang-22 -O2 program.c -o c && clang++-22 -O2 -x c++ program.c -o cxx";
    scratch.profport(["train", "app.profpack", "--run", "./c; ./cxx", "--", "sh", "-c", build]).exits(0);
    scratch
}

pub fn script(scratch: &Scratch, name: &str, text: &str) {
    scratch.write(name, text);
    scratch.tool("chmod", ["+x", name]);
}

fn launched(scratch: &Scratch, command: &str) -> Command {
    let mut profport = scratch.profport_command();
    profport.args(["use", "app.profpack", "--receipts", "receipts", "--"]).args(command.split_whitespace());
    profport.env("PROFPORT_LOG", "log");
    profport
}

/// The log's line for the call.
fn through_use(scratch: &Scratch, command: &str) -> String {
    scratch.write("log", "");
    Outcome::of(&mut launched(scratch, command)).exits(0);
    scratch.read_text("log")
}

/// `PROFPORT_SAMPLES` asks for more than CI tries.
fn both_routes_make_the_object_of_a_direct_compile(release: u32) {
    let (scratch, compiler) = (trained(), clang(release));
    script(&scratch, "copying-clang", &COPYING.replace("COMPILER", &compiler));
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[release as u8; 32]);
    let samples = std::env::var("PROFPORT_SAMPLES").map_or(20, |count| count.parse().unwrap());
    let (mut piped, mut changed) = (0, 0);
    for sample in 0..samples {
        let rows = if sample % 4 == 3 { CL_CHOICES } else { CHOICES };
        let chosen = rows.iter().map(|row| row[random.next_u32() as usize % row.len()]);
        // The oldest cannot leave its command line out of CodeView.
        let options = Vec::from_iter(chosen.filter(|it| release > 14 || !it.starts_with("/Z7"))).join(" ");
        let options = format!("{options} -c program.c -o out.o");
        let object = || {
            let bytes = scratch.read("out.o");
            std::fs::remove_file(scratch.path("out.o")).unwrap();
            bytes
        };
        let direct = |profile: &str| {
            scratch.tool(&compiler, format!("{profile} {options}").split_whitespace());
            object()
        };

        let route = through_use(&scratch, &format!("{compiler} {options}"));
        let natural = object();
        piped += usize::from(route.starts_with("pipe"));
        assert!(through_use(&scratch, &format!("./copying-clang {options}")).starts_with("aside"));
        let aside = object();
        assert!(natural == aside, "{route}");
        assert!(natural == direct("-fprofile-instr-use=copy.profdata"), "{route}");
        changed += usize::from(natural != direct(""));
    }
    // At -Oz, counts may change nothing.
    assert!(changed * 10 >= samples * 9, "counts changed {changed} of {samples} objects");
    assert_eq!(piped * 4 >= samples, release > 14, "{piped} of {samples} took the pipe");
}

#[test]
fn clang_14_makes_one_object() {
    both_routes_make_the_object_of_a_direct_compile(14);
}

#[test]
fn clang_19_makes_one_object() {
    both_routes_make_the_object_of_a_direct_compile(19);
}

#[test]
fn clang_22_makes_one_object() {
    both_routes_make_the_object_of_a_direct_compile(22);
}

#[test]
fn clang_23_makes_one_object() {
    both_routes_make_the_object_of_a_direct_compile(23);
}

pub fn has_counts(object: &[u8]) -> bool {
    memchr::memmem::find(object, b"call-graph-profile").is_some()
}

#[test]
fn every_call_is_served_or_passes_for_a_reason() {
    let scratch = trained();
    for (options, line) in [
        ("-O2 -c program.c -fproc-stat-report=times", "pipe: "),
        ("program.o -o app", "pass: it only links"),
        ("-O2 -E program.c", "pass: it compiles no source"),
        ("-c program.c", "pass: it is not optimised"),
        ("-O2 -c program.c -o /dev/null", "pass: it is a build tool's test"),
        ("-O2 -c program.c -fno-profile-use", "pass: it has -fno-profile-use"),
    ] {
        let log = through_use(&scratch, &format!("clang-22 {options}"));
        assert!(log.starts_with(line) && log.lines().count() == 1, "{options}: {log}");
    }
    assert!(!has_counts(&scratch.read("program.o")));
    assert_eq!(scratch.read_text("times").lines().count(), 1);
    Outcome::of(&mut launched(&scratch, "clang-cl-22 /O2 /c /showFilenames program.c"))
        .exits(0)
        .says("program.c");
}

#[test]
fn odd_inputs_and_outputs_get_the_profile() {
    let scratch = trained();
    let long = "x".repeat(250);
    for output in [&*long, "CompilerIdeas/conftest.o"] {
        scratch.write(output, "");
        through_use(&scratch, &format!("clang-22 -O2 -fno-temp-file -c program.c -o {output}"));
        assert!(has_counts(&scratch.read(output)));
    }
    for options in ["", "-fopenmp"] {
        let mut call = launched(&scratch, &format!("clang-22 -O2 {options} -c -x c - -o /dev/stdout"));
        let output = call.stdin(std::fs::File::open(scratch.path("program.c")).unwrap()).output().unwrap();
        assert!(output.status.success() && has_counts(&output.stdout), "{output:?}");
    }
    scratch.copy("program.c", "there/program.c");
    through_use(
        &scratch,
        &format!("clang-22 -O2 -working-directory {} -c program.c", scratch.path("there").display()),
    );
    assert!(has_counts(&scratch.read("there/program.o")));
    Outcome::of(&mut launched(&scratch, "clang-22 -O2 @/dev/null -c program.c"))
        .exits(2)
        .complains("is a stream");
    let mut call = launched(&scratch, "ccache absent-cc -O2 -c program.c");
    Outcome::of(call.env("CCACHE_COMPILER", "clang-22").env("CCACHE_DIR", scratch.path("cache"))).exits(0);
    assert!(has_counts(&scratch.read("program.o")));
}

#[test]
fn each_slice_and_each_source_of_a_call_gets_counts_and_a_receipt() {
    let scratch = trained();
    std::os::unix::fs::symlink("/usr/bin/llvm-lipo-22", scratch.path("lipo")).unwrap();
    scratch.write("module.modulemap", "module part { header \"part.h\" }");
    scratch.write("part.h", "int part(void);");
    let xcode = "-B. --target=arm64-apple-macos12 -arch arm64 -arch x86_64 -O2 -g -fmodules -gmodules -fmodules-cache-path=modules \
                 -include part.h -MMD -MT dependencies -MF out.d --serialize-diagnostics out.dia -c program.c -o fat.o";
    through_use(&scratch, &format!("clang-22 {xcode}"));
    assert_eq!(memchr::memmem::find_iter(&scratch.read("fat.o"), b"__cg_profile").count(), 2);
    assert_eq!(scratch.path("receipts").read_dir().unwrap().count(), 2);
    assert!(scratch.read_text("out.d").contains("app.profpack"));

    scratch.copy("program.c", "my source.c");
    let text = "\u{feff}/c /MP /Z7 /nologo /O2 /Fo\"objects/\" /TC program.c \"my source.c\"\r\n";
    scratch.write("msbuild.rsp", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    std::fs::create_dir(scratch.path("objects")).unwrap();
    through_use(&scratch, "clang-cl-22 @msbuild.rsp");
    assert!(
        ["program", "my source"].iter().all(|name| has_counts(&scratch.read(format!("objects/{name}.obj"))))
    );
    assert_eq!(scratch.path("receipts").read_dir().unwrap().count(), 4);
}

#[test]
fn a_compiler_that_dies_or_drops_the_profile_stops_the_build() {
    let scratch = trained();
    let wrapper =
        |action| format!("#!/bin/bash\n[[ $* == *instr-use*program.c* ]] && {action}\nexec clang-22 \"$@\"");
    script(&scratch, "dying-clang", &wrapper("kill -SEGV $$"));
    script(&scratch, "deaf-clang", "#!/bin/sh\nexec clang-22 \"$@\" -fno-profile-use");
    scratch.write("log", "");
    let before = scratch.files();
    assert_eq!(launched(&scratch, "./dying-clang -O2 -c program.c").status().unwrap().signal(), Some(11));
    Outcome::of(&mut launched(&scratch, "./deaf-clang -O2 -c program.c")).exits(2).complains("printed no IR");
    assert_eq!(scratch.files(), before);
}

#[test]
fn a_signal_at_any_stage_leaves_no_process_and_no_file() {
    let scratch = trained();
    // It tells of the stage that it is to wait at, and goes on when its input ends.
    let text =
        "#!/bin/bash\n[[ $* == $STAGE ]] && { echo >reached; read -r <release; }\nexec clang-22 \"$@\"";
    script(&scratch, "waiting-clang", text);
    through_use(&scratch, "./waiting-clang -O2 -c program.c");
    std::fs::remove_file(scratch.path("program.o")).unwrap();
    scratch.tool("mkfifo", ["reached", "release"]);
    std::fs::create_dir(scratch.path("tmp")).unwrap();
    let before = scratch.files();
    for stage in ["*instr-use*", "*-before.ll*"] {
        for (name, number) in [("HUP", 1), ("TERM", 15), ("KILL", 9)] {
            let mut call = launched(&scratch, "./waiting-clang -O2 -c program.c");
            call.env("STAGE", stage)
                .env("TMPDIR", scratch.path("tmp"))
                .stdout(Stdio::piped())
                .stderr(Stdio::null());
            let profport = call.spawn().unwrap();
            scratch.read("reached");
            let release = std::fs::File::create(scratch.path("release")).unwrap();
            scratch.tool("sh", ["-c", &format!("kill -{name} {}", profport.id())]);
            drop(release);
            // This waits for every process that holds the output.
            assert_eq!(profport.wait_with_output().unwrap().status.signal(), Some(number));
            // After a kill, a compiler that still runs may print again. The next call removes that.
            if name == "KILL" {
                through_use(&scratch, "./waiting-clang -O2 -c program.c");
                std::fs::remove_file(scratch.path("program.o")).unwrap();
            }
            assert_eq!(scratch.files(), before, "{name} at {stage}");
            assert_eq!(scratch.path("tmp").read_dir().unwrap().count(), 0, "{name} at {stage}");
        }
    }
}

#[test]
fn a_compiler_is_asked_once_and_again_when_it_changes() {
    let scratch = trained();
    let asks = |text: &str| {
        script(
            &scratch,
            "clang",
            &format!("#!/bin/sh\n# {} {text}\nexec clang-19 \"$@\"", scratch.path("").display()),
        );
        through_use(&scratch, "./clang -O2 -c program.c").contains("trial.c")
    };
    assert_eq!(["one", "one", "two"].map(asks), [true, false, true]);
}
