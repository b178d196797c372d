//! Which files become targets, and how those that cannot are refused.

use serde_json::{Value, json};

use crate::support::{Scratch, fixture, text_profile};

fn with_targets() -> Scratch {
    let scratch = Scratch::with_calc();
    for name in
        ["library.so", "library.dll", "library.pdb", "library.map", "universal.dylib", "instrumented.a"]
    {
        scratch.copy(fixture(&format!("targets/{name}")), format!("all/{name}"));
    }
    scratch.write("p", text_profile(&[("exported_c", 1, &[5]), ("library.cpp;_ZL5locali", 2, &[7])]));
    scratch
}

/// One field of each target that `check` read.
fn each(scratch: &Scratch, arguments: &[&str], field: &str) -> Value {
    let report = scratch.check_report(["p"].iter().chain(arguments));
    let fields = report["targets"].as_array().unwrap().iter().map(|target| target[field].to_string());
    fields.map(|text| serde_json::from_str::<Value>(&text.replace(r"\\", "/")).unwrap()).collect()
}

#[test]
fn a_folder_gives_its_images_with_their_debug_files() {
    let scratch = with_targets();
    scratch.copy("linux.profdata", "all/linux.profdata");
    for scaffolding in [".git/probe", "CMakeFiles/3.25/CompilerIdC/a.out"] {
        scratch.copy("all/library.so", format!("all/{scaffolding}"));
    }
    let paths = json!(["all/library.dll", "all/library.so", "all/universal.dylib", "all/universal.dylib"]);
    assert_eq!(each(&scratch, &["all"], "path"), paths);
    assert_eq!(each(&scratch, &["all", "all/library.so"], "path"), paths);
    assert_eq!(each(&scratch, &["all"], "companions")[0], json!(["all/library.map", "all/library.pdb"]));
}

#[test]
fn a_folder_without_images_gives_its_objects_and_archives() {
    let scratch = with_targets();
    scratch.copy("linux-instrumented.o", "objects/deep/calc.o");
    scratch.copy("all/instrumented.a", "objects/a.a");
    assert_eq!(each(&scratch, &["objects"], "path"), json!(["objects/a.a", "objects/deep/calc.o"]));
    scratch
        .profport(["check", "p", "objects"])
        .complains("bitcode members (LTO objects) cannot be read: bitcode.obj");

    scratch.copy("linux.profdata", "none/linux.profdata");
    scratch.profport(["check", "p", "none"]).exits(2).complains("holds no program, library or object file");
}

#[test]
fn a_damaged_binary_is_refused_by_name_even_in_a_folder() {
    let scratch = with_targets();
    scratch.write("all/cut.dll", &scratch.read("all/library.dll")[..1100]);
    for target in ["all/cut.dll", "all"] {
        scratch.profport(["check", "p", target]).exits(2).complains("cut.dll: truncated or damaged binary");
    }
}

#[test]
fn a_universal_binary_gives_all_slices_or_the_one_asked_for() {
    let scratch = with_targets();
    assert_eq!(each(&scratch, &["all/universal.dylib"], "arch"), json!(["x86_64", "arm64"]));
    assert_eq!(each(&scratch, &["all/universal.dylib", "--arch", "aarch64"], "arch"), json!(["arm64"]));
    scratch
        .profport(["check", "p", "all/universal.dylib", "--arch", "ppc"])
        .exits(2)
        .complains("has no ppc slice")
        .complains("Its slices are x86_64, arm64");
}

#[test]
fn a_linker_map_reads_alike_however_it_was_saved() {
    let scratch = with_targets();
    scratch.copy("all/library.dll", "library.dll");
    let clean = scratch.read_text("all/library.map");
    let windows = format!("\u{feff}{}", clean.replace('\n', " \r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for text in [clean.as_bytes(), clean.replace("  ", "\t").as_bytes(), windows.as_bytes(), &wide] {
        scratch.write("given.txt", text);
        let report = scratch.check_report(["p", "library.dll", "given.txt"]);
        assert_eq!(report["records"][0]["counterpart"]["name"], "?local@@YAHH@Z", "{report:#}");
    }
    scratch.profport(["check", "p", "given.txt"]).exits(2).complains("read only together with its image");
}

#[test]
fn a_damaged_pdb_is_an_error_if_given_and_a_warning_if_found() {
    let scratch = with_targets();
    scratch.write("all/library.pdb", &scratch.read("all/library.pdb")[..9000]);
    let check = |more: &[&str]| scratch.profport(["check", "p", "all/library.dll"].iter().chain(more));
    check(&["all/library.pdb"]).exits(2).complains("library.pdb: truncated or damaged PDB");
    check(&[]).exits(1).complains("its debug info was not used");
}
