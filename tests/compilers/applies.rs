//! The records that `check` says apply are exactly those that the compiler uses.

use std::collections::BTreeSet;

use crate::support::{Scratch, fixture, names_with, share_of};

const FLAGS: [&str; 6] = ["-O2", "-std=c++17", "-fno-rtti", "-fno-exceptions", "-c", "calc.cpp"];
const TRIPLES: [&str; 5] = [
    "x86_64-pc-windows-msvc",
    "x86_64-w64-windows-gnu",
    "arm64-apple-macos13",
    "i686-linux-gnu",
    "i686-pc-windows-msvc",
];

/// The symbols that have counts once the compiler has read the profile.
pub fn symbols_with_counts(ir: &str) -> BTreeSet<&str> {
    let definitions = ir.lines().filter(|line| line.starts_with("define ") && line.contains(" !prof "));
    let symbol = |line| {
        let (_, rest) = str::split_once(line, " @").unwrap();
        rest.strip_prefix('"')
            .map_or_else(|| rest.split('(').next(), |quoted| quoted.split('"').next())
            .unwrap()
    };
    definitions.map(symbol).collect()
}

fn check_agrees_with_clang(version: u32) {
    let (scratch, clang) = (Scratch::new(), format!("clang++-{version}"));
    let compile = |options: &[&str]| scratch.tool(&clang, FLAGS.iter().chain(options));
    scratch.copy(fixture("calc/src/calc.cpp"), "calc.cpp");
    compile(&["-fprofile-generate=raw"]);
    scratch.tool(&clang, ["-c", &fixture("calc/src/train.cpp")]);
    scratch.tool(&clang, ["-fprofile-generate", "calc.o", "train.o", "-o", "train"]);
    scratch.tool(scratch.path("train"), [""; 0]);
    scratch.tool(format!("llvm-profdata-{version}"), ["merge", "raw", "-o", "linux.profdata"]);

    for triple in TRIPLES {
        let target = format!("--target={triple}");
        compile(&[&target, "-fprofile-generate", "-o", "target.o"]);
        scratch.profport(["remap", "linux.profdata", "target.o", "-o", "remapped.profdata"]).exits(0);
        let [before, after] = ["linux.profdata", "remapped.profdata"].map(|profile| {
            let report = scratch.check_report([profile, "target.o", "--for-llvm", &version.to_string()]);
            let applying =
                names_with(&report, "applies").into_iter().filter_map(|name| name.rsplit([';', ':']).next());
            let ir = compile(&[
                &target,
                &format!("-fprofile-use={profile}"),
                "-mllvm",
                "-print-after=pgo-instr-use",
            ]);
            assert_eq!(
                BTreeSet::from_iter(applying),
                symbols_with_counts(&ir.stderr),
                "{profile} for {triple}"
            );
            report
        });
        let promised = share_of(&before, "applies") + share_of(&before, "renamed");
        assert!(
            promised > 40.0 && share_of(&after, "applies") > promised - 0.5,
            "{triple}: {before} {after}"
        );
    }
}

#[test]
fn check_agrees_with_clang_14() {
    check_agrees_with_clang(14);
}

#[test]
fn check_agrees_with_clang_19() {
    check_agrees_with_clang(19);
}

#[test]
fn check_agrees_with_clang_22() {
    check_agrees_with_clang(22);
}
