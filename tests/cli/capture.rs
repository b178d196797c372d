//! What `capture` refuses before it runs any compiler.

use crate::support::Scratch;

#[test]
fn a_wrong_database_is_named_with_its_fault() {
    let scratch = Scratch::new();
    let capture = || scratch.profport(["capture", "-o", "cap", "-p", "."]).exits(2);
    capture().complains("compile_commands.json: cannot read").complains("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
    for (text, fault) in [
        ("[\n{\"directory\": ", "is not a compilation database: EOF while parsing a value at line 2"),
        ("{}", "is not a compilation database"),
        ("[]", "lists no command that compiles"),
        (r#"[{"directory": ".", "command": "as start.s"}]"#, "lists no command that compiles"),
        (r#"[{"directory": ".", "file": "a.c"}]"#, "entry 1 has neither `arguments` nor `command`"),
    ] {
        scratch.write("compile_commands.json", text);
        capture().complains(fault);
    }
    assert_eq!(scratch.files(), ["compile_commands.json"]);
}

#[test]
fn a_compiler_that_is_not_installed_is_named() {
    let scratch = Scratch::new();
    scratch.write("a.c", "");
    scratch.write("db.json", r#"[{"directory": ".", "arguments": ["absent-clang", "-c", "a.c"]}]"#);
    for what in [&["-p", "db.json"][..], &["--", "absent-clang", "-c", "a.c"]] {
        scratch
            .profport(["capture", "-o", "cap"].iter().chain(what))
            .exits(2)
            .complains("absent-clang: cannot run it");
    }
}

#[test]
fn a_command_that_can_give_no_capture_is_not_run() {
    let scratch = Scratch::new();
    let capture =
        |command: &[&str]| scratch.profport(["capture", "-o", "cap", "--"].iter().chain(command)).exits(2);
    capture(&["make", "all"]).complains("`make` is neither a compiler call nor `cargo build`");
    for cargo in [&["cargo", "test"][..], &["cargo", "run", "--bin", "build"]] {
        capture(cargo).complains("only `cargo build` and `cargo rustc` can be captured");
    }
    assert_eq!(scratch.files(), [""; 0]);
}
