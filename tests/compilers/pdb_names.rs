//! The MSVC names that `remap` reconstructs from a PDB, against those that clang asks a profile for.

use std::collections::BTreeSet;

use crate::support::{Scratch, clang, fixture};

const WINDOWS: &str = "--target=x86_64-pc-windows-msvc";
const SOURCE: &str = "src/declarations.cpp";
const FLAGS: [&str; 6] =
    ["-std=c++17", "-w", "-O2", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics"];

/// Returns a directory with the source, and `trained.proftext` with its names on Linux.
fn create_project() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(fixture("targets/src/declarations.cpp"), SOURCE);
    list_requested_names(&scratch, &["clang-22", "--target=x86_64-linux-gnu", SOURCE]);
    scratch.copy(scratch.path("asked.proftext"), "trained.proftext");
    scratch
}

fn read_names(scratch: &Scratch, text_profile: &str) -> BTreeSet<String> {
    let text = scratch.read_text(text_profile);
    text.lines().filter(|line| line.contains('?') || line.contains("_Z")).map(str::to_owned).collect()
}

/// Returns the C++ names that the clang command `command` looks up in a profile.
fn list_requested_names(scratch: &Scratch, command: &[&str]) -> BTreeSet<String> {
    scratch.write_asked_profile(
        &[command, &FLAGS, &["-DPLACEMENT=noinline", "-mllvm", "-disable-preinline"]].concat(),
    );
    // IR escapes a backslash.
    read_names(scratch, "asked.proftext").iter().map(|name| name.replace(r"\\", r"\")).collect()
}

/// Builds `app.dll` with the clang command `command`, and returns the names that `remap` wrote and that it kept.
fn remap_from_pdb(
    scratch: &Scratch,
    command: &[&str],
    placement: &str,
) -> (BTreeSet<String>, BTreeSet<String>) {
    let options = ["-c", "-o", "app.obj", &format!("-DPLACEMENT={placement}")];
    scratch.tool(command[0], ["-g", "-gcodeview"].iter().chain(&command[1..]).chain(&FLAGS).chain(&options));
    let options =
        "/dll /noentry /nodefaultlib /safeseh:no /force:unresolved /debug /export:run /out:app.dll app.obj";
    scratch.tool("lld-link-22", options.split(' '));
    scratch.profport(["remap", "trained.proftext", "app.dll", "--text", "-o", "out.proftext"]).exits(0);
    read_names(scratch, "out.proftext").into_iter().partition(|name| name.contains('?'))
}

#[track_caller]
fn assert_exact(written: &BTreeSet<String>, expected: &BTreeSet<String>, case: &[&str]) {
    assert_eq!(Vec::from_iter(written.difference(expected)), [""; 0], "{case:?}");
}

#[test]
fn static_and_inlined_functions_get_the_compilers_names() {
    let scratch = create_project();
    for (release, target) in [
        (22, WINDOWS),
        (19, "--target=i686-pc-windows-msvc"),
        (23, "--target=aarch64-pc-windows-msvc"),
        (14, WINDOWS),
    ] {
        let command = [&clang(release), target, SOURCE];
        let mut expected = list_requested_names(&scratch, &command);
        // LLVM 14 separates the file with a colon.
        expected.extend(expected.clone().iter().map(|name| name.replace(".cpp:", ".cpp;")));
        for placement in ["noinline", "always_inline"] {
            let (written, mut kept) = remap_from_pdb(&scratch, &command, placement);
            assert_exact(&written, &expected, &[&command[..], &[placement]].concat());
            // A PDB describes a deleting destructor as the plain one, and an inlined instance without its arguments.
            kept.retain(|name| !name.contains("omitted") && !name.ends_with("D0Ev"));
            kept.retain(|name| !(name.contains("of_") && (placement == "always_inline" || release == 14)));
            assert_eq!(kept, BTreeSet::new(), "{command:?}, {placement}");
        }
    }
}

#[test]
fn local_functions_get_the_targets_source_path() {
    let scratch = create_project();
    let absolute_path = scratch.path("moved/declarations.cpp");
    scratch.copy(scratch.path(SOURCE), &absolute_path);
    for source in ["moved/declarations.cpp", "./moved/declarations.cpp", absolute_path.to_str().unwrap()] {
        let command = ["clang-22", WINDOWS, source];
        let expected = list_requested_names(&scratch, &command);
        for placement in ["noinline", "always_inline"] {
            let (written, _) = remap_from_pdb(&scratch, &command, placement);
            assert_exact(&written, &expected, &[source, placement]);
            assert!(written.contains(&format!("{source};?no_parameters@@YAXXZ")), "{source}, {placement}");
        }
    }
}

#[test]
fn line_tables_and_lto_give_exact_names() {
    let scratch = create_project();
    let expected = list_requested_names(&scratch, &["clang-22", WINDOWS, SOURCE]);
    for option in ["-gline-tables-only", "-flto=thin"] {
        for placement in ["noinline", "always_inline"] {
            let (written, _) = remap_from_pdb(&scratch, &["clang-22", WINDOWS, SOURCE, option], placement);
            assert_exact(&written, &expected, &[option, placement]);
            assert!(written.contains(&format!("{SOURCE};?no_parameters@@YAXXZ")), "{option}, {placement}");
        }
    }
}

#[test]
fn no_local_name_is_written_where_the_pdb_lacks_the_path() {
    let scratch = create_project();
    for option in ["-ffile-prefix-map=src=/made/up", "-funique-internal-linkage-names"] {
        let (written, _) = remap_from_pdb(&scratch, &["clang-22", WINDOWS, SOURCE, option], "noinline");
        assert_eq!(written.iter().find(|name| name.contains(';')), None, "{option}");
    }
}

#[test]
fn array_parameters_come_only_from_the_source_that_was_compiled() {
    let scratch = create_project();
    let command = ["clang-22", WINDOWS, SOURCE, r"-fdebug-compilation-dir=C:\agent\work"];
    let has_arrays =
        |names: &BTreeSet<String>| names.iter().any(|it| it.contains("array_parameters@@YAXQEAH"));
    assert!(has_arrays(&remap_from_pdb(&scratch, &command, "noinline").0));

    scratch.write(SOURCE, scratch.read_text(SOURCE) + "// An edit changes the checksum.\n");
    scratch.profport(["remap", "trained.proftext", "app.dll", "--text", "-o", "out.proftext"]).exits(0);
    assert!(!has_arrays(&read_names(&scratch, "out.proftext")));
}

#[test]
fn a_damaged_pdb_causes_no_panic() {
    let scratch = create_project();
    remap_from_pdb(&scratch, &["clang-22", WINDOWS, SOURCE], "always_inline");
    let pdb = scratch.read("app.pdb");
    let offsets = Vec::from_iter((0..pdb.len()).filter(|&offset| pdb[offset] != 0));
    for start in 0..40 {
        let mut damaged = pdb.clone();
        offsets.iter().skip(start * 53).step_by(2003).for_each(|&offset| damaged[offset] ^= 1 << (start % 8));
        scratch.write("damaged.pdb", damaged);
        let outcome = scratch.profport(["check", "trained.proftext", "damaged.pdb"]);
        assert!(!outcome.stderr.contains("panicked"), "{start}: {}", outcome.stderr);
    }
}

#[test]
fn the_compilers_own_names_are_not_replaced_by_reconstructed_ones() {
    let scratch = Scratch::new();
    // A PDB describes an array parameter as a plain pointer, which is mangled differently, and a typedef hides it.
    let source = "typedef volatile int Pair[2];\n\
                  __attribute__((PLACEMENT)) static int sum(Pair items) { return items[0] + items[1]; }\n\
                  extern \"C\" int run(int *items) { return sum(items); }\n";
    scratch.write(SOURCE, source);
    let command = ["clang-22", WINDOWS, SOURCE];
    let expected = list_requested_names(&scratch, &command);
    scratch.copy(scratch.path("asked.proftext"), "trained.proftext");
    assert_eq!(remap_from_pdb(&scratch, &command, "noinline").0, expected);
    assert_eq!(scratch.check_asked(&["app.dll"])["summary"]["unverified"]["records"], 2);
}

#[test]
fn anonymous_namespaces_pair_in_either_back_reference_style() {
    let scratch = create_project();
    for release in [22, 23] {
        let expected = list_requested_names(&scratch, &[&clang(release), WINDOWS, SOURCE]);
        let report = scratch.check_report(["trained.proftext", "asked.proftext"]);
        let paired =
            report["records"].as_array().unwrap().iter().filter_map(|it| it["counterpart"]["name"].as_str());
        let paired = BTreeSet::from_iter(paired.map(str::to_owned));
        let anonymous = expected.iter().filter(|name| name.contains("?A0x") && !name.contains("??_"));
        assert_eq!(
            Vec::from_iter(anonymous.filter(|&name| !paired.contains(name))),
            [""; 0],
            "clang {release}"
        );
    }
}
