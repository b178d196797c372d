//! `verify` on what clang 22 really leaves in its output, and `diff` beside `llvm-profdata overlap`.

use serde_json::Value;

use crate::support::{Outcome, Scratch, fixture};

const WORK: &str = "
volatile unsigned in;
#ifndef MARK
#define MARK
#endif
MARK void encode(int n) {
#ifdef EDITED
  if (in & 64) in = 0;
#endif
  for (int i = 0; i < n; i++) if ((in + i) % 3) in += i;
}
void decode(int n) { if (n & 4) in ^= n; }
void report(void) { in = 0; }
";

const MAIN: &str = "
void encode(int), decode(int), report(void);
int atoi(const char *);
__attribute__((noinline)) static void run_encode(int n) { while (n--) encode(50); }
__attribute__((noinline)) void run_decode(int n) { while (n--) decode(n); }
int main(int argc, char **argv) { run_encode(atoi(argv[1])); run_decode(atoi(argv[2])); if (argc > 3) report(); }
";

fn run(scratch: &Scratch, command: &str) {
    let mut words = command.split_whitespace();
    scratch.tool(words.next().unwrap(), words);
}

/// Holds `new`, in which `encode` is hot, and `old`, in which `decode` is.
fn trained() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("work.c", WORK);
    scratch.write("main.c", MAIN);
    run(&scratch, "clang-22 -O2 -fprofile-generate main.c work.c -o trainee");
    for (name, arguments) in [("new", "20000 30"), ("old", "3 900000")] {
        run(&scratch, &format!("env LLVM_PROFILE_FILE=run.profraw ./trainee {arguments}"));
        run(&scratch, &format!("llvm-profdata-22 merge run.profraw -o {name}"));
    }
    scratch
}

/// Compiles each file with its own options, and verifies the two objects.
fn verify_objects(scratch: &Scratch, main: &str, work: &str) -> Value {
    run(scratch, &format!("clang-22 -O2 -w -c main.c -o main.o {main}"));
    run(scratch, &format!("clang-22 -O2 -w -c work.c -o work.o {work}"));
    verify(scratch, "new main.o work.o --format json").json()
}

fn verify(scratch: &Scratch, arguments: &str) -> Outcome {
    scratch.profport(["verify"].into_iter().chain(arguments.split(' ')))
}

/// The verdict, the status of `encode`, and the first object with what it was built with.
fn gist(report: &Value) -> String {
    let encode = report["functions"].as_array().unwrap().iter().find(|it| it["name"] == "encode").unwrap();
    let object = &report["objects"][0];
    [&report["verdict"], &encode["status"], &object["name"], &object["built_with"]]
        .map(|it| it.as_str().unwrap())
        .join(" ")
}

#[test]
fn objects_show_what_they_were_built_with() {
    let scratch = trained();
    let (elf, macho) = ("", "--target=arm64-apple-macos13");
    let (coff, codeview) =
        ("--target=x86_64-pc-windows-msvc", "--target=x86_64-pc-windows-msvc -gcodeview -g1");
    let (new, old, edited) = ("-fprofile-use=new", "-fprofile-use=old", "-fprofile-use=new -DEDITED");
    for (target, main, work, expected) in [
        (elf, new, new, "pass applied"),
        (elf, new, "", "fail lost work.o no-profile"),
        (elf, new, edited, "fail lost"),
        (elf, new, old, "fail lost"),
        (elf, "", "-DMARK=__attribute__((hot))", "inconclusive unknown main.o not-known"),
        (coff, new, new, "inconclusive unknown"),
        (coff, new, "", "fail lost work.o no-profile"),
        (codeview, new, new, "pass applied"),
        (codeview, new, edited, "fail lost"),
        (macho, new, new, "inconclusive unknown"),
        (macho, new, "", "fail lost work.o no-profile"),
    ] {
        let report = verify_objects(&scratch, &format!("{target} {main}"), &format!("{target} {work}"));
        assert!(gist(&report).starts_with(expected), "{target} {main}, {work}: {report:#}");
    }
    for target in [elf, coff, macho] {
        let report = verify_objects(&scratch, &format!("{target} {old}"), &format!("{target} {new}"));
        assert!(gist(&report).ends_with("main.o doubtful"), "{target}: {report:#}");
    }
    verify_objects(&scratch, new, "");
    run(&scratch, "llvm-ar-22 rc both.a main.o work.o");
    verify(&scratch, "new both.a").exits(1).says("no profile both.a(work.o)");
}

#[test]
fn a_function_that_inlining_cooled_is_not_called_lost() {
    let scratch = Scratch::new();
    scratch.write("app.c", "
        volatile unsigned in;
        void leaf(int n) { for (int i = 0; i < n; i++) { if ((in + i) % 3) in += i; EDIT; if (in & 4) in ^= 9; } }
        int main(void) {
          for (int i = 0; i < 90000; i++) INLINING leaf(1);
          for (int i = 0; i < 300; i++) [[clang::noinline]] leaf(1);
        }");
    let compile =
        |options: &str| run(&scratch, &format!("clang-22 -O2 -w -mllvm -disable-preinline app.c {options}"));
    compile("-DEDIT= -DINLINING= -fprofile-generate -o trainee");
    run(&scratch, "env LLVM_PROFILE_FILE=run ./trainee");
    run(&scratch, "llvm-profdata-22 merge run -o trained");
    for (options, status) in [
        ("-DEDIT= -DINLINING=[[clang::noinline]]", "applied"),
        ("-DEDIT= -DINLINING=", "unknown"),
        ("-DEDIT=if(in==7)in=0 -DINLINING=[[clang::noinline]]", "lost"),
    ] {
        compile(&format!("-fprofile-use=trained -c {options}"));
        let report = verify(&scratch, "trained app.o --format json").json();
        assert_eq!(
            [&report["functions"][0]["name"], &report["functions"][0]["status"]],
            ["leaf", status],
            "{options}"
        );
    }
}

#[test]
fn a_function_that_vectorising_cooled_is_not_called_lost() {
    let scratch = Scratch::new();
    scratch
        .write("work.c", "int cells[4096]; void add(int n) { for (int i = 0; i < n; i++) cells[i] += n; }");
    scratch.write("main.c", "void add(int); int main(void) { for (int i = 0; i < 20; i++) add(4096); }");
    run(&scratch, "clang-22 -O2 -fprofile-generate main.c work.c -o trainee");
    run(&scratch, "env LLVM_PROFILE_FILE=run ./trainee");
    run(&scratch, "llvm-profdata-22 merge run -o trained");
    run(&scratch, "clang-22 -O2 -fprofile-use=trained -c work.c");
    assert_eq!(verify(&scratch, "trained work.o --format json").json()["functions"][0]["status"], "unknown");
}

#[test]
fn calls_that_an_uninstrumented_copy_served_are_no_sign_of_another_profile() {
    let scratch = Scratch::new();
    let shared = "extern volatile int in; __attribute__((noinline)) inline void step() { in = 1; }";
    scratch.write("library.cpp", format!("{shared} volatile int in; void other() {{ step(); }}"));
    scratch.write("app.cpp", format!("#include <sstream>
        {shared} int main() {{ for (int i = 0; i < 3000; i++) {{ std::stringstream text; text << i; in = text.str()[0]; step(); }} }}"));
    run(&scratch, "clang++-22 -O2 -c library.cpp");
    run(&scratch, "clang++-22 -O2 -fprofile-generate library.o app.cpp -o trainee");
    run(&scratch, "env LLVM_PROFILE_FILE=run ./trainee");
    run(&scratch, "llvm-profdata-22 merge run -o trained");
    run(&scratch, "clang++-22 -O2 -fprofile-use=trained -c app.cpp");
    verify(&scratch, "trained app.o --strict").exits(0);
}

#[test]
fn files_that_show_nothing_are_not_known() {
    let scratch = trained();
    let link =
        |options: &str| run(&scratch, &format!("clang-22 -O2 -fuse-ld=lld main.c work.c -o app {options}"));
    for options in ["-fprofile-use=new", "-fprofile-use=new -s", ""] {
        link(options);
        verify(&scratch, "new app").exits(3).says("INCONCLUSIVE").says("keep-text-section-prefix");
        verify(&scratch, "new app --strict").exits(1);
    }
    link("-frecord-command-line");
    verify(&scratch, "new app").exits(1).says("no profile");
    run(&scratch, "clang-22 -O2 -flto=thin -fprofile-use=new -c work.c");
    verify(&scratch, "new work.o").exits(3).says("INCONCLUSIVE").says("Bitcode");
    verify(&scratch, "new work.c").exits(2).complains("work.c: is a text file");
}

#[test]
fn a_dll_fails_with_a_linux_profile_and_passes_with_its_port() {
    let scratch = Scratch::with_calc();
    scratch.copy(fixture("calc/linux.ll"), "linux/calc.ll");
    scratch.copy(fixture("calc/windows-version-1.profunit"), "windows/calc.profunit");
    scratch.copy(fixture("calc/src/calc.cpp"), "calc.cpp");
    scratch.profport("port linux.profdata windows --from linux -o ported".split(' ')).exits(0);
    scratch.profport("pack -o linux.profpack --from linux linux.profdata".split(' ')).exits(0);
    let build = |options: &str| {
        run(
            &scratch,
            &format!(
                "clang-22 --target=x86_64-pc-windows-msvc -O2 -std=c++17 -fno-rtti -fno-exceptions -c calc.cpp -o calc.obj {options}"
            ),
        );
        run(&scratch, "lld-link-22 /dll /noentry /nodefaultlib /debug calc.obj");
    };
    build("");
    verify(&scratch, "ported calc.dll").exits(1).says("no profile");
    build("-fprofile-use=ported");
    verify(&scratch, "ported calc.dll").exits(3).says("INCONCLUSIVE").says("-gcodeview");
    build("-gcodeview -g1 -fprofile-use=linux.profdata");
    verify(&scratch, "linux.profdata calc.dll calc.pdb").exits(1);
    build("-gcodeview -g1 -fprofile-use=ported");
    for arguments in
        ["ported calc.dll", "ported calc.pdb", "ported calc.obj", "linux.profpack calc.dll calc.pdb"]
    {
        verify(&scratch, &format!("{arguments} --strict --max-loss 1")).exits(0);
    }
    std::fs::remove_file(scratch.path("calc.pdb")).unwrap();
    verify(&scratch, "ported calc.dll").exits(3).says("INCONCLUSIVE").says("keep the PDB");
}

#[test]
fn the_overlap_of_one_build_is_llvms() {
    let scratch = trained();
    run(&scratch, "env LLVM_PROFILE_FILE=both ./trainee 3000 100000");
    for other in ["old", "both", "new"] {
        let ours =
            scratch.profport(["diff", "new", other, "--format", "json"]).exits(0).json()["overlap_percent"]
                .take();
        assert!(
            (ours.as_f64().unwrap() - scratch.overlap("Edge", "new", other)).abs() < 0.001,
            "{other}: {ours}"
        );
    }
}
