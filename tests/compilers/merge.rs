//! Merging what real training runs leave behind.

use std::io::Read;
use std::process::Stdio;

use crate::support::{Outcome, Scratch};

const LIBRARY: &str = "
static int twice(int x) { return 2 * x; }
static int negate(int x) { return -x; }
static int (*volatile steps[])(int) = {twice, twice, negate};
int NAME(int rounds) {
  int total = 0;
  for (int round = 0; round < rounds; round++) total += steps[round % 3](round);
  return total;
}";

const PARENT: &str = r#"
#include <stdlib.h>
#include <unistd.h>
int one(int), two(int);
int main(int argc, char **argv) {
  if (argc == 1) return system("./app 10") || system("./app 200") || system("./app 3000") || system("./app -1");
  if (atoi(argv[1]) < 0) _exit(0);
  return one(atoi(argv[1])) == two(7);
}"#;

#[test]
fn libraries_and_child_processes_merge_into_a_profile_that_clang_accepts() {
    let scratch = Scratch::new();
    scratch.write("app.c", PARENT);
    ["one", "two"]
        .into_iter()
        .for_each(|name| scratch.write(format!("{name}.c"), LIBRARY.replace("NAME", name)));
    let build = |options: &str| {
        for link in
            ["-shared one.c -o libone.so", "-shared two.c -o libtwo.so", "app.c -L. -lone -ltwo -o app"]
        {
            scratch
                .tool("clang-22", format!("-O2 -fPIC -Werror {options} {link}").split(' '))
                .omits("warning");
        }
    };
    build("-fprofile-generate");
    let variables = [("LLVM_PROFILE_FILE", "raw/%m-%p.profraw"), ("LD_LIBRARY_PATH", ".")];
    Outcome::of(scratch.command(scratch.path("app")).envs(variables)).exits(0);
    scratch.write("list", scratch.tool("find", ["raw", "-type", "f"]).stdout);

    scratch.profport(["merge", "-f", "list", "-o", "merged"]).exits(0).says("Merged 12");
    scratch.profport(["show", "merged", "--function", "one"]).says("2,141 twice").says("1,069 negate");
    scratch.merge_as_llvm_does(22, "raw");
    build("-fprofile-use=merged -mllvm -pgo-warn-missing-function");
}

#[test]
fn a_program_that_leaves_through_underscore_exit_makes_no_profile() {
    let scratch = Scratch::new();
    scratch.write("app.c", "#include <unistd.h>\nint main(void) { _exit(0); }");
    scratch.tool("clang-22", ["-O2", "-fprofile-generate", "app.c", "-o", "app"]);
    Outcome::of(scratch.command(scratch.path("app")).env("LLVM_PROFILE_FILE", "run.profraw")).exits(0);
    let refusal = scratch.profport(["merge", "-o", "merged", "run.profraw"]).exits(2);
    refusal.complains("run.profraw: empty").complains("_exit").complains("no usable data");

    // llvm-profdata turns the same file into a valid profile.
    scratch.tool("llvm-profdata-22", ["merge", "-o", "merged", "run.profraw"]);
    scratch.profport(["show", "merged"]).exits(0).says("no records");
    scratch.profport(["check", "merged", "app"]).exits(1);
}

#[test]
fn weights_sparseness_and_renaming_agree_with_llvm_profdata() {
    let scratch = Scratch::new();
    scratch.write(
        "a",
        ":ir\nf\n1\n2\n1\n2\n1\n1\n1\n2\n4:6\n8:1\nidle\n1\n1\n0\nhuge\n1\n1\n9000000000000000000\n",
    );
    scratch.write("b", ":ir\nold\n1\n2\n10\n20\n1\n1\n1\n3\n8:50\n4:2\n2:1\nhalf\n1\n1\n0\nhalf\n2\n1\n3\n");
    scratch.write("pairs", "old f\n");
    let options = ["merge", "--text", "-sparse", "-weighted-input=3,a", "b", "-remapping-file=pairs"];
    assert_eq!(scratch.profport(options).exits(0).stdout, scratch.tool("llvm-profdata-22", options).stdout);
}

#[test]
fn slow_work_shows_progress_on_a_terminal() {
    // The merge waits at the pipe for as long as the test likes.
    let scratch = Scratch::new();
    scratch.tool("mkfifo", ["pipe"]);
    let merge = "timeout --foreground 60 \"$PROFPORT\" merge -o out pipe";
    let mut terminal = scratch.command("script");
    terminal.args(["-qec", merge, "/dev/null"]).env("PROFPORT", env!("CARGO_BIN_EXE_profport"));
    let mut terminal =
        terminal.env("TERM", "xterm").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut screen, mut shown) = (terminal.stdout.take().unwrap(), Vec::new());
    while !shown.ends_with(b"0/1") {
        let mut byte = [0];
        screen.read_exact(&mut byte).expect("progress appears");
        shown.extend(byte);
    }
    scratch.write("pipe", ":ir\nf\n1\n1\n1\n");
    screen.read_to_end(&mut shown).unwrap();
    let shown = String::from_utf8_lossy(&shown);
    assert!(
        terminal.wait().unwrap().success() && shown.contains("Merging") && shown.contains("Merged 1"),
        "{shown}"
    );
}
