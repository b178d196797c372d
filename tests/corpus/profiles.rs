//! Other projects' profiles and the corpus's raw files, with llvm-profdata as the oracle.

use crate::support::{Outcome, Scratch, corpus, public};

fn profiles_under(folder: &str, raw: bool) -> Vec<String> {
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let wanted = |name: &str| {
        if raw {
            name.ends_with(".profraw")
        } else {
            name.contains(".profdata") || name.ends_with(".proftext")
        }
    };
    files
        .filter(|file| wanted(&file.file_name().to_string_lossy()))
        .map(|file| file.path().display().to_string())
        .collect()
}

/// The one or two summaries after an indexed profile's header.
fn summaries(file: &[u8]) -> &[u8] {
    let header = match file[8] {
        ..=7 => 40,
        8 => 48,
        9 => 56,
        10 | 11 => 64,
        _ => 72,
    };
    let has_second = file[15] & 2 != 0;
    &file[header..][..if has_second { 896 } else { 448 }]
}

/// Both forms that we write hold what llvm-profdata reads in `profile`, and the summary is the one it computes.
fn assert_same_as_llvm(scratch: &Scratch, release: u32, profile: &str, expected: &str) {
    // Our text keeps the name of a callee that has no record, so it too goes through llvm-profdata.
    scratch.profport(["merge", "--text", profile, "-o", "text"]).exits(0);
    assert!(scratch.as_llvm_reads(release, "text") == expected, "{profile}: our text differs");
    scratch.profport(["merge", profile, "-o", "ours"]).exits(0);
    assert!(scratch.as_llvm_reads(release, "ours") == expected, "{profile}: our indexed file differs");
    scratch.tool(format!("llvm-profdata-{release}"), ["merge", profile, "-o", "theirs"]);
    assert_eq!(summaries(&scratch.read("ours")), summaries(&scratch.read("theirs")), "{profile}");
}

#[test]
fn indexed_and_text_files_read_and_write_as_in_llvm() {
    let (scratch, profiles) = (Scratch::new(), profiles_under(&public(""), false));
    assert!(profiles.len() > 60, "{profiles:?}");
    for profile in profiles {
        let oracle = Outcome::of(scratch.command("llvm-profdata-22").args(["merge", "--text", &profile]));
        if oracle.status == Some(0) {
            assert_same_as_llvm(&scratch, 22, &profile, &oracle.stdout);
        } else {
            scratch.profport(["show", &profile]).exits(2).complains(&profile);
        }
    }
}

#[test]
fn every_raw_file_is_read_and_as_llvm_reads_it_where_it_can() {
    let programs = ["lua", "lua-frontend", "luau", "rust", "rust-v0"].map(corpus);
    let profiles: Vec<_> =
        programs.iter().chain([&public("")]).flat_map(|folder| profiles_under(folder, true)).collect();
    assert!(profiles.len() > 30, "{profiles:?}");
    let scratch = Scratch::new();
    for profile in profiles {
        let version =
            scratch.profport(["show", &profile, "--format", "json"]).exits(0).json()["profile"]["version"]
                .as_u64();
        for (_, release) in [(8, 14), (10, 22)].into_iter().filter(|&(raw, _)| version == Some(raw)) {
            assert_same_as_llvm(&scratch, release, &profile, &scratch.as_llvm_reads(release, &profile));
        }
    }
}

/// No installed llvm-profdata reads these versions, but LLVM's tests hold one run of one program in each.
#[test]
fn old_raw_versions_of_one_run_agree() {
    let scratch = Scratch::new();
    let counters = |file: &str| {
        let shown = scratch.profport([
            "show",
            &public(&format!("llvm-tests/{file}")),
            "--function",
            "conditionals",
            "--format",
            "json",
        ]);
        shown.exits(0).json()["functions"][0]["counters"].as_array().unwrap()[..6].to_vec()
    };
    for release in [12, 13, 17, 18] {
        for name in ["c-general", "compressed"] {
            assert_eq!(
                counters(&format!("llvm-{release}/{name}.profraw")),
                counters("llvm-19/c-general.profraw"),
                "{release} {name}"
            );
        }
    }
}

#[test]
fn raw_files_merge_to_what_their_projects_published() {
    let scratch = Scratch::new();
    for (raw, sparse, published) in [
        ("cargo-feat/*.profraw", "--sparse=false", "cargo-feat/merged.profdata"),
        ("libdivsufsort/default.profraw", "--sparse", "libdivsufsort/default.profdata"),
        ("vtshaver/code-58353.profraw", "--sparse=false", "vtshaver/code.profdata"),
    ] {
        scratch.profport(["merge", &public(raw), sparse, "-o", "ours"]).exits(0);
        assert!(scratch.as_llvm_reads(22, "ours") == scratch.as_llvm_reads(22, &public(published)), "{raw}");
    }
}

#[test]
fn raw_files_left_by_an_older_toolchain_do_not_fail_the_merge() {
    let scratch = Scratch::new();
    let inputs = [public("llvm-tests/llvm-18/basic.profraw"), corpus("lua/linux/train.profraw")];
    scratch
        .profport(["merge", "-o", "merged", &inputs[0], &inputs[1]])
        .exits(0)
        .says("Merged 2 inputs")
        .complains("different LLVM versions");
}

#[test]
fn show_counts_the_builds_that_piled_up() {
    let show = |name| Scratch::new().profport(["show", &public(name)]).exits(0);
    show("interpn/2025-11-10.profdata").says("7 builds of `interpn`");
    show("interpn/2025-10-11.profdata").omits("Several builds");
    show("cargo-feat/merged.profdata").says("Rust, C; Windows").says("LLVM 22 and later");
}
