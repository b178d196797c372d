//! Targets, captures and command lines past a limit are refused within 1 GB and 10 seconds.
#![cfg(target_os = "linux")]

use std::io::Read;

use crate::support::{Scratch, fixture};

/// `target` is the file itself, or the folder that it is in.
#[track_caller]
fn is_refused(file: &str, contents: impl AsRef<[u8]>, phrase: &str) {
    let scratch = Scratch::new();
    scratch.write(file, contents);
    let target = file.split('/').next().unwrap();
    let check = scratch.profport_capped(["check", &fixture("calc/linux.profdata"), target]);
    check.exits(2).complains(target).complains(&format!("{phrase} is past the limit"));
}

fn dump(body: &str, metadata: &str) -> String {
    format!("source_filename = \"a.c\"\ndefine void @f() {{\n{body}}}\n{metadata}")
}

#[test]
fn archives_within_archives() {
    let wrap = |member: Vec<u8>, _| {
        let header = format!("!<arch>\n{:<48}{:<10}`\n", "inner.a/", member.len());
        [header.into_bytes(), member].concat()
    };
    is_refused("deep.a", (0..9).fold(b"!<arch>\n".to_vec(), wrap), "levels of archives within archives");
}

#[test]
fn many_blocks() {
    is_refused("capture/a.ll", dump(&"ret\n".repeat((1 << 20) + 1), ""), "blocks in a function");
}

#[test]
fn scopes_and_inlined_calls_that_never_end() {
    for metadata in [
        "!1 = !DILocation(line: 1, scope: !2)\n!2 = !DILexicalBlock(scope: !2)\n",
        "!1 = !DILocation(line: 1, scope: !2, inlinedAt: !1)\n!2 = !DISubprogram(name: \"f\")\n",
    ] {
        let dump = dump("call void @g(), !dbg !1\nret void\n", metadata);
        is_refused("capture/a.ll", dump, "levels of inlined calls or nested scopes");
    }
}

#[test]
fn a_unit_that_decompresses_too_far() {
    let mut unit = b"\x89profport unit\r\n\x01\0\0\0\0\0\0\0".to_vec();
    let zeros = vec![0; (1 << 27) + 1];
    flate2::read::ZlibEncoder::new(&zeros[..], flate2::Compression::fast()).read_to_end(&mut unit).unwrap();
    is_refused("capture/a.profunit", unit, "decompressed bytes in a captured unit");
}

#[test]
fn a_response_file_that_names_itself() {
    let scratch = Scratch::new();
    scratch.write("words", "@words @words");
    scratch.profport_capped(["merge", "@words"]).exits(2).complains("levels of response files is past");
}

#[test]
fn a_name_nested_too_deeply_matches_only_itself() {
    let scratch = Scratch::new();
    let profile = |names: &[String]| names.iter().map(|it| format!("{it}\n1\n1\n1\n")).collect::<String>();
    let pointers =
        |depth| [format!("_Z1f{}i", "P".repeat(depth)), format!("?f@@YAX{}H@Z", "PEA".repeat(depth))];
    let ([itanium, msvc], [same, _]) = (pointers(200_000), pointers(100_000));
    let rust = format!("_RINvC1a1f{}uE", "P".repeat(200_000));
    scratch.write("profile", profile(&[itanium, same.clone(), rust]));
    scratch.write("target", profile(&[msvc, same]));
    let report = scratch.profport_capped(["check", "profile", "target", "--format", "json"]).exits(1).json();
    assert_eq!([&report["summary"]["applies"]["records"], &report["summary"]["renamed"]["records"]], [1, 0]);
    scratch.profport_capped(["show", "profile"]).exits(0);
}
