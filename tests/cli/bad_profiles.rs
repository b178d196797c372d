//! A file that is no usable profile gets one message and exit status 2, from every command that reads one.

use crate::support::{Scratch, fixture};

#[test]
fn each_is_called_by_its_name_and_no_output_is_touched() {
    let profile = std::fs::read(fixture("calc/linux.profdata")).unwrap();
    let raw = std::fs::read(fixture("raw/shapes.profraw")).unwrap();
    let target = fixture("calc/windows-instrumented.dll");
    let too_new = [&profile[..8], &[99], &profile[9..]].concat();
    let cases: [(&str, &[u8], &str, &str); 14] = [
        ("empty.profdata", b"", "empty", "_exit"),
        ("cut.profdata", &profile[..profile.len() / 2], "truncated", "Copy it again"),
        ("magic.profdata", &profile[..5], "truncated", "Copy it again"),
        ("cut.profraw", &raw[..300], "truncated", "killed"),
        ("zeros.profraw", &[0; 4096], "zero bytes", "interrupted"),
        ("cut.proftext", b":ir\nmain\n1\n3\n1\n", "truncated", "regenerate the file"),
        ("new.profdata", &too_new, "version 99", "Update profport"),
        ("samples.prof", b"main:184019:0\n 4: 534\n", "a sample profile", "-fprofile-generate"),
        (
            "samples.afdo",
            b"\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53\x67",
            "a sample profile",
            "-fprofile-generate",
        ),
        ("main.gcda", b"adcg*22B\0\0\0\0", "GCC profile data", "-fprofile-generate"),
        (
            "app.pgd",
            b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0",
            "Microsoft's own compiler",
            "-fprofile-generate",
        ),
        ("lfs.profdata", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer", "git lfs pull"),
        ("notes.txt", b"Dear reader,\nhello\n", "not an LLVM text profile", ".profdata"),
        ("swapped.dll", &std::fs::read(&target).unwrap(), "a program, library or object file", "swapped"),
    ];
    let scratch = Scratch::new();
    scratch.write("out", "older");
    cases.iter().for_each(|(name, bytes, ..)| scratch.write(name, bytes));
    let before = scratch.files();

    let missing = ("missing.profdata", &b""[..], "cannot read", "missing.profdata");
    for (name, _, what, advice) in cases.into_iter().chain([missing]) {
        for command in
            [&["show", name][..], &["merge", name], &["check", name, &target], &["remap", name, &target]]
        {
            let outcome = scratch.profport(command.iter().chain(&["-o", "out"])).exits(2);
            assert_eq!(outcome.stderr.matches("error:").count(), 1, "{outcome}");
            assert_eq!(outcome.complains(name).complains(what).complains(advice).stdout, "");
        }
    }
    assert_eq!((scratch.files(), scratch.read("out")), (before, b"older".to_vec()));
}
