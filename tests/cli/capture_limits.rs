//! A capture that is past a limit is refused within 1 GB and 10 seconds.
#![cfg(target_os = "linux")]

use std::io::Write;

use crate::port::{TO_WINDOWS, with_captures};

fn assert_refused(name: &str, contents: &[u8], cause: &str) {
    let scratch = with_captures();
    scratch.write(format!("windows/{name}"), contents);
    scratch.profport_capped(TO_WINDOWS).exits(2).complains(name).complains(cause);
}

fn dump(body: &str, metadata: &str) -> Vec<u8> {
    format!(
        "source_filename = \"a.c\"\n@__profn_f = private constant [1 x i8] c\"f\"\ndefine void @f() {{\n\
         call void @llvm.instrprof.increment(ptr @__profn_f, i64 1, i32 1, i32 0)\n{body}ret void\n}}\n{metadata}"
    )
    .into_bytes()
}

/// A stored unit whose contents are `start` and then zeros.
fn stored(start: &[u8], zeros: usize) -> Vec<u8> {
    let header = b"\x89profport unit\r\n\x01\0\0\0\0\0\0\0".to_vec();
    let mut stream = flate2::write::ZlibEncoder::new(header, flate2::Compression::fast());
    stream.write_all(start).unwrap();
    stream.write_all(&vec![0; zeros]).unwrap();
    stream.finish().unwrap()
}

#[test]
fn too_many_blocks() {
    assert_refused("a.ll", &dump(&"unreachable\n".repeat(1 << 20), ""), "blocks in a function");
}

#[test]
fn scopes_and_inlined_calls_that_never_end() {
    let call = "call void @g(), !dbg !1\n";
    let scopes = "!1 = !DILocation(line: 1, scope: !2)\n!2 = !DILexicalBlock(scope: !2)\n";
    let inlined = "!1 = !DILocation(line: 1, scope: !2, inlinedAt: !1)\n!2 = !DISubprogram(name: \"f\")\n";
    for metadata in [scopes, inlined] {
        assert_refused("a.ll", &dump(call, metadata), "levels of inlined calls");
    }
}

#[test]
fn value_sites_that_are_only_claimed() {
    let site = |index| {
        format!(
            "call void @llvm.instrprof.value.profile(ptr @__profn_f, i64 1, i64 %0, i32 0, i32 {index})\n"
        )
    };
    assert_refused("a.ll", &dump(&site(70000), ""), "value sites of one kind");
    assert_refused("a.ll", &dump(&site(60000), ""), "value sites are missing");
}

#[test]
fn a_small_file_that_expands() {
    assert_refused("a.profunit", &stored(b"", 60 << 20), "decompressed bytes");
    // No triple, version or function, and then 2^23 empty scopes of three bytes each.
    assert_refused("a.profunit", &stored(b"\0\0\0\x80\x80\x80\x04", 25 << 20), "scopes or symbols");
}
