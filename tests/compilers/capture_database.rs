//! `capture -p`: reading a compilation database, and keeping its capture up to date.

use serde_json::{Value, json};

use crate::support::{Outcome, Scratch};

fn with_sources() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("my include/limit.h", "#define LIMIT 3\n");
    scratch.write("a.c", "#include <limit.h>\nvolatile int sink; void a(int n) { if (n > LIMIT) sink = n; }");
    scratch.write("b.c", "int NAME(void) { return 1; }");
    scratch.write("flags.rsp", "-O2\n\"-Imy include\"\n");
    scratch
}

fn entry(file: &str, options: &str) -> Value {
    json!({"directory": "..", "file": file, "command": format!("clang-22 @flags.rsp {options} -c {file} -o {file}.o")})
}

fn capture(scratch: &Scratch, entries: &[Value]) -> Outcome {
    scratch.write("build/compile_commands.json", json!(entries).to_string());
    scratch.profport(["capture", "-o", "cap", "-p", "build", "-j", "2", "--format", "json"])
}

/// How many units were captured, left as they were, and removed.
fn changes(scratch: &Scratch, entries: &[Value]) -> [u64; 3] {
    let report = capture(scratch, entries).exits(0).json();
    ["captured", "unchanged", "removed"].map(|count| report[count].as_u64().unwrap())
}

#[test]
fn only_units_whose_inputs_changed_are_captured_again() {
    let scratch = with_sources();
    let mut entries = vec![entry("a.c", ""), entry("b.c", "-DNAME=b"), entry("start.S", "")];
    assert_eq!(changes(&scratch, &entries), [2, 0, 0]);
    assert_eq!(scratch.files(), ["a.c", "b.c", "build", "cap", "flags.rsp", "my include"]);

    scratch.copy("a.c", "a.c");
    assert_eq!(changes(&scratch, &entries), [0, 2, 0]);
    scratch.write("my include/limit.h", "#define LIMIT sink\n");
    assert_eq!(changes(&scratch, &entries), [1, 1, 0]);
    entries[1] = entry("b.c", "-DNAME=other");
    assert_eq!(changes(&scratch, &entries), [1, 1, 0]);
    scratch.write("flags.rsp", "-O1 '-Imy include'");
    assert_eq!(changes(&scratch, &entries), [2, 0, 0]);
    assert_eq!(changes(&scratch, &entries[..1]), [0, 1, 1]);

    scratch.write_asked_profile(&["clang-22", "@flags.rsp", "a.c"]);
    std::fs::rename(scratch.path("cap"), scratch.path("moved")).unwrap();
    std::fs::remove_file(scratch.path("a.c")).unwrap();
    scratch.has_what_was_asked("moved", &[]);
}

#[test]
fn failing_units_are_named_and_the_others_are_kept() {
    let scratch = with_sources();
    let gone = json!({"directory": "..", "file": "a.c", "arguments": ["clang-22", "@deleted.rsp"]});
    capture(&scratch, &[entry("a.c", ""), entry("b.c", "-DNAME=1"), entry("generated.c", ""), gone])
        .exits(2)
        .complains("3 of 4 units could not be captured")
        .complains("b.c: does not compile: b.c:1:5: error: expected identifier")
        .complains("generated.c: is not found from")
        .complains("deleted.rsp");
    assert_eq!(changes(&scratch, &[entry("a.c", "")]), [0, 1, 0]);
}

#[test]
fn a_unit_that_no_longer_compiles_leaves_the_capture() {
    let scratch = with_sources();
    let entries = [entry("a.c", ""), entry("b.c", "-DNAME=b")];
    capture(&scratch, &entries).exits(0);
    scratch.write("b.c", "broken");
    capture(&scratch, &entries).exits(2);
    scratch.write_asked_profile(&["clang-22", "@flags.rsp", "a.c"]);
    scratch.has_what_was_asked("cap", &[]);
}

#[test]
fn clang_cl_takes_a_long_response_file_as_windows_saves_it() {
    let scratch = with_sources();
    let padding: String = (0..900).map(|number| format!("/DUNUSED_{number}=\"a\\b c\"\r\n")).collect();
    let text = format!("\u{feff}/nologo /O2 /MD /Zi /showIncludes /I \"my include\"\r\n{padding}/Tc a.c");
    scratch.write("cl.rsp", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let entries = [
        json!({"directory": "..", "file": "a.c", "arguments": ["clang-cl-22", "/c", "@cl.rsp", "/Foa.obj"]}),
    ];
    assert_eq!(changes(&scratch, &entries), [1, 0, 0]);
    scratch.write_asked_profile(&["clang-cl-22", "@cl.rsp"]);
    scratch.has_what_was_asked("cap", &[]);
    scratch.write("my include/limit.h", "#define LIMIT sink\n");
    assert_eq!(changes(&scratch, &entries), [1, 0, 0]);
}

#[test]
fn of_all_the_steps_of_a_build_only_compilers_are_run() {
    let scratch = with_sources();
    scratch.write("h.h", "int g(int);");
    let step = |file, command| json!({"directory": "..", "file": file, "command": command});
    let entries = [
        step("a.c", "touch generated.c a.c"),
        step("a.o", "clang-22 a.o -o app"),
        step("app", ""),
        step("h.h", "clang-22 -x c-header h.h -o h.pch"),
        step("b.c", "clang-cl-22 /O2 /vctoolsdir /xwin/crt /DNAME=b /c b.c"),
    ];
    let fragments = String::from_iter(entries.iter().map(|entry| format!("{entry},\n")));
    scratch.write("build/compile_commands.json", format!("[\n{fragments}]\n"));
    scratch
        .profport(["capture", "-o", "cap", "-p", "build"])
        .exits(0)
        .says("1 captured")
        .complains("no compiler: a.c");
    assert_eq!(scratch.files(), ["a.c", "b.c", "build", "cap", "flags.rsp", "h.h", "my include"]);
}

#[test]
fn a_precompiled_header_refreshes_its_users_and_cannot_be_done_without() {
    let scratch = with_sources();
    let entries = [entry("b.c", "-include-pch name.pch")];
    capture(&scratch, &entries).exits(2).complains("its precompiled header may have to be built first");
    for name in ["one", "other"] {
        scratch.write("name.h", format!("#define NAME {name}"));
        scratch.tool("clang-22", ["-O2", "-x", "c-header", "name.h", "-o", "name.pch"]);
        assert_eq!([changes(&scratch, &entries), changes(&scratch, &entries)], [[1, 0, 0], [0, 1, 0]]);
        scratch.write_asked_profile(&["clang-22", "-O2", "-include", "name.h", "b.c"]);
        scratch.has_what_was_asked("cap", &[name]);
    }
}
