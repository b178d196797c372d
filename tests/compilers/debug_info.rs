//! Debug info and linker maps as evidence: they show what was stripped, inlined or folded.

use crate::support::Library;

const LINUX: &str = "x86_64-linux-gnu";
const IMAGE: &str = "library.image";

#[track_caller]
fn shows_every_function(library: &Library, targets: &[&str], case: &[&str]) {
    assert_eq!(library.unfound(targets, "debug-info"), [""; 0], "{case:?}");
}

fn rename(library: &Library, from: &str, to: &str) {
    std::fs::rename(library.path(from), library.path(to)).unwrap();
}

#[test]
fn embedded_dwarf_is_read_from_objects_and_images() {
    for (triple, compiling, linking) in [
        (LINUX, &["-gdwarf-5", "-fdebug-types-section"][..], &["--icf=all"][..]),
        (LINUX, &["-gdwarf-4", "-gz=zlib"], &["--compress-debug-sections=zlib"]),
        (LINUX, &["-gdwarf-5", "-gdwarf64"], &["--compress-debug-sections=zstd"]),
        ("i686-linux-gnu", &["-g"], &["--icf=all"]),
        ("powerpc64-linux-gnu", &["-g"], &[]),
        ("riscv64-linux-gnu", &["-g"], &[]),
        ("x86_64-w64-windows-gnu", &["-g"], &["/debug:dwarf", "/opt:icf"]),
        ("i686-w64-windows-gnu", &["-g"], &["/debug:dwarf"]),
        // The image has only a map of the objects that hold its DWARF.
        ("arm64-apple-macos13", &["-g"], &["--icf=all"]),
    ] {
        let library = Library::new(triple);
        library.compile(compiling);
        library.link(linking);
        for target in ["library.o", IMAGE] {
            shows_every_function(&library, &[target], &[&[triple, target], compiling].concat());
        }
    }
}

#[test]
fn dwarf_gives_the_folder_of_a_static_function() {
    let library = Library::new(LINUX);
    library.copy("src/library.cpp", "moved/library.cpp");
    library.tool("clang-22", ["-O2", "-g", "-c", "moved/library.cpp"]);
    library.check(&["library.o"]).exits(1).says("`src/` in the profile is `moved/` in the target");
    library.profport(["remap", "asked.proftext", "library.o", "--text", "-o", "out"]).exits(0);
    assert!(library.read_text("out").contains("moved/library.cpp;_ZL5locali"));

    // Neither spelling shows in debug info as the compiler will ask for it.
    for options in [["./src/library.cpp", "-O2"], ["src/library.cpp", "-ffile-prefix-map=src=/made/up"]] {
        library.write_asked_profile(&[&["clang-22", "-O2"][..], &options].concat());
        library.tool("clang-22", ["-O2", "-g", "-c"].iter().chain(&options));
        shows_every_function(&library, &["library.o"], &options);
    }
}

#[test]
fn a_debug_file_is_found_or_given_and_must_match() {
    for linking in ["--build-id", "--build-id=none"] {
        let library = Library::new(LINUX);
        let build = |options: &[&str]| {
            library.compile(options);
            library.link(&[linking]);
            library.tool("llvm-objcopy-22", ["--only-keep-debug", IMAGE, "library.debug"]);
            library.tool("llvm-objcopy-22", ["--strip-all", "--add-gnu-debuglink=library.debug", IMAGE]);
        };
        build(&["-g", "-O0"]);
        rename(&library, "library.debug", "old.debug");
        build(&["-g"]);
        shows_every_function(&library, &[IMAGE], &[linking]);
        rename(&library, "library.debug", "given.debug");
        shows_every_function(&library, &["given.debug", IMAGE], &[linking]);
        shows_every_function(&library, &["given.debug"], &[linking]);

        library
            .check(&[IMAGE, "old.debug"])
            .exits(2)
            .complains("old.debug: is not the debug file of library.image");
        rename(&library, "old.debug", "library.debug");
        library.check(&[IMAGE]).exits(3).complains("library.debug is from another build");
    }
}

#[test]
fn split_dwarf_is_read_from_objects_or_a_package() {
    for version in ["-gdwarf-4", "-gdwarf-5"] {
        let library = Library::new(LINUX);
        library.compile(&[version, "-gsplit-dwarf"]);
        library.link(&[]);
        shows_every_function(&library, &[IMAGE], &[version]);
        library.tool("llvm-dwp-22", ["library.dwo", "-o", "package"]);
        std::fs::remove_file(library.path("library.dwo")).unwrap();
        library
            .check(&[IMAGE])
            .exits(3)
            .complains("its split DWARF is absent or from another build: library.dwo");
        library.check(&[IMAGE, "package"]).exits(2).complains("Put it beside its image");
        rename(&library, "package", "library.image.dwp");
        shows_every_function(&library, &[IMAGE], &[version, "package"]);
        shows_every_function(&library, &[IMAGE, "./library.image.dwp"], &[version, "package, given"]);
    }
}

#[test]
fn a_dsym_is_found_or_given_and_must_match() {
    let library = Library::new("arm64-apple-macos13");
    let build = |options: &[&str]| {
        library.compile(options);
        library.link(&[]);
        library.tool("dsymutil-22", [IMAGE]);
        library.tool("llvm-strip-22", [IMAGE]);
    };
    build(&["-g", "-O0"]);
    rename(&library, "library.image.dSYM", "old.dSYM");
    build(&["-g"]);
    shows_every_function(&library, &[IMAGE], &[]);
    rename(&library, "library.image.dSYM", "given.dSYM");
    shows_every_function(&library, &[IMAGE, "given.dSYM"], &[]);
    library
        .check(&[IMAGE, "old.dSYM"])
        .exits(2)
        .complains("is not the dSYM of library.image: its UUID differs");
}

#[test]
fn a_pdb_is_found_or_given_and_must_match() {
    for triple in ["x86_64-pc-windows-msvc", "i686-pc-windows-msvc"] {
        let library = Library::new(triple);
        let build = |options: &[&str]| {
            library.compile(options);
            library.link(&["/debug", "/opt:icf"]);
        };
        build(&["-g", "-O0"]);
        rename(&library, "library.pdb", "old.pdb");
        build(&["-g"]);
        shows_every_function(&library, &[IMAGE], &[triple]);
        rename(&library, "library.pdb", "given.pdb");
        shows_every_function(&library, &[IMAGE, "given.pdb"], &[triple]);
        shows_every_function(&library, &["given.pdb"], &[triple]);

        library.check(&[IMAGE, "old.pdb"]).exits(2).complains("old.pdb: is not the PDB of library.image");
        rename(&library, "old.pdb", "library.pdb");
        library.check(&[IMAGE]).exits(3).complains("library.pdb is not from the same link");
    }
}

#[test]
fn a_mingw_pdb_does_not_make_itanium_names_lost() {
    let library = Library::new("x86_64-w64-windows-gnu");
    library.compile(&["-g", "-gcodeview"]);
    library.link(&["/debug"]);
    for target in [IMAGE, "library.pdb"] {
        shows_every_function(&library, &[target], &[target]);
    }
}

#[test]
fn a_match_that_disregards_the_recorded_path_is_reported_as_a_guess() {
    let library = Library::new("arm64-apple-macos13");
    let list_guesses = || {
        let report = library.check_asked(&["library.o"]);
        let counterparts = report["records"].as_array().unwrap().iter().map(|record| &record["counterpart"]);
        let guesses =
            counterparts.filter(|it| it["method"] == "assumed-path" && it["confidence"] == "likely");
        let finding = report["findings"].as_array().unwrap().iter().find(|it| it["id"] == "assumed-paths");
        (guesses.count(), finding.map(|finding| finding["items"][0].to_string()))
    };
    library.compile(&["-g"]);
    assert_eq!(list_guesses(), (0, None));

    // As for a binary from another machine, the recorded path leads to no file.
    library.compile(&["-g", "-fdebug-prefix-map=src=/Users/builder"]);
    let (guess_count, item) = list_guesses();
    assert_eq!(guess_count, 2);
    assert!(item.is_some_and(|item| item.contains("`src/`") && item.contains("`/Users/builder/`")));
}

#[test]
fn a_linker_map_gives_the_symbols_of_static_functions() {
    for triple in ["x86_64-pc-windows-msvc", "i686-pc-windows-msvc"] {
        let library = Library::new(triple);
        library.compile(&["-O0"]);
        library.link(&["/map:old.txt"]);
        library.compile(&[]);
        library.link(&["/map:given.txt", "/opt:icf"]);
        assert_eq!(library.unfound(&[IMAGE, "given.txt"], "symbols"), ["inlined_local", "inlined_member"]);
        library
            .check(&[IMAGE, "old.txt"])
            .exits(2)
            .complains("old.txt: is not the linker map of library.image");
    }
    for (triple, option) in
        [(LINUX, &["-Map=other.map"][..]), ("arm64-apple-macos13", &["-map", "other.map"])]
    {
        let library = Library::new(triple);
        library.compile(&[]);
        library.link(option);
        library.check(&[IMAGE, "other.map"]).exits(2).complains("Give the image before it is stripped");
    }
}
