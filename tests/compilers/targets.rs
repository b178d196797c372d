//! Every kind of binary that clang and lld write, as a target.

use crate::support::{Library, Scratch, clang, fixture, names_with};

const TRIPLES: [&str; 9] = [
    "x86_64-linux-gnu",
    "i686-linux-gnu",
    "powerpc64-linux-gnu",
    "x86_64-pc-windows-msvc",
    "i686-pc-windows-msvc",
    "aarch64-pc-windows-msvc",
    "i686-w64-windows-gnu",
    "arm64-apple-macos13",
    "arm64_32-apple-watchos7",
];

#[test]
fn instrumented_objects_and_stripped_images_of_every_format_are_read() {
    for triple in TRIPLES {
        let library = Library::new(triple);
        library.compile(&["-fprofile-generate"]);
        library.has_what_was_asked("library.o", &[triple]);
        library.link_instrumented();
        library.has_what_was_asked("library.image", &[triple]);
    }
}

#[test]
fn the_record_layout_of_every_release_is_recognised_without_its_version() {
    // LLVM 22 writes the layout of 19, and is the release of every other test.
    for compiler in [14, 19, 23].map(clang) {
        for triple in ["x86_64-pc-windows-msvc", "i686-linux-gnu", "arm64-apple-macos13"] {
            let library = Library::with_compiler(&compiler, triple);
            library.compile(&["-fprofile-generate"]);
            library.link_instrumented();
            library.has_what_was_asked("library.image", &[&compiler, triple]);
        }
    }
}

#[test]
fn a_plain_binary_shows_its_symbols_and_a_stripped_one_its_exports() {
    for triple in TRIPLES {
        let library = Library::new(triple);
        library.compile(&[]);
        assert_eq!(
            library.unfound(&["library.o"], "symbols"),
            ["inlined_local", "inlined_member"],
            "{triple}"
        );
        library.link_stripped();
        let hidden = ["inlined_local", "inlined_member", "instance", "local", "other_twin", "twin"];
        assert_eq!(library.unfound(&["library.image"], "exports"), hidden, "{triple}");
    }
}

#[test]
fn archives_of_every_kind_are_read() {
    let library = Library::new("x86_64-pc-windows-msvc");
    library.compile(&["-fprofile-generate"]);
    library.write("out/notes.txt", "not an object");
    library.tool("llvm-lib-22", ["/out:out/coff.lib", "library.o"]);
    library.tool("llvm-ar-22", ["rc", "--format=bsd", "out/bsd.a", "library.o", "out/notes.txt"]);
    library.tool("llvm-ar-22", ["rc", "--thin", "out/thin.a", "library.o"]);
    library.tool("llvm-ar-22", ["rc", "out/nested.a", "out/bsd.a"]);
    for archive in ["out/coff.lib", "out/bsd.a", "out/thin.a", "out/nested.a"] {
        library.has_what_was_asked(archive, &[]);
    }
    std::fs::remove_file(library.path("library.o")).unwrap();
    library.check(&["out/thin.a"]).exits(2).complains("its member ../library.o is not at");
}

#[test]
fn an_rlib_is_read() {
    let scratch = Scratch::new();
    scratch.write("engine.rs", "#[no_mangle] pub fn step(n: u32) -> u32 { n / 3 }");
    scratch.write("app.rs", "fn main() { engine::step(std::hint::black_box(1)); }");
    let rustc = |arguments: [&str; 2]| {
        scratch.tool("rustc", ["-O", "--edition=2021", "-Cprofile-generate=raw"].iter().chain(&arguments))
    };
    rustc(["--crate-type=rlib", "engine.rs"]);
    rustc(["--extern=engine=libengine.rlib", "app.rs"]);
    scratch.tool(scratch.path("app"), [""; 0]);
    scratch.profport(["merge", "raw", "-o", "p.profdata"]).exits(0);
    let report = scratch.check_report(["p.profdata", "libengine.rlib"]);
    assert_eq!(Vec::from_iter(names_with(&report, "applies")), ["step"]);
}

#[test]
fn a_universal_archive_gives_each_slice_its_own_records() {
    let (arm, intel) = (Library::new("arm64-apple-macos13"), Library::new("x86_64-apple-macos13"));
    arm.compile(&["-fprofile-generate"]);
    intel.compile(&[]);
    arm.copy(intel.path("library.o"), "intel.o");
    arm.tool("llvm-libtool-darwin-22", ["-static", "library.o", "intel.o", "-o", "both.a"]);
    let evidence = |arch| arm.check_asked(&["both.a", "--arch", arch])["targets"][0]["evidence"].clone();
    assert_eq!([evidence("arm64"), evidence("x86_64")], ["instrumented", "symbols"]);
}

#[test]
fn what_holds_no_code_or_records_gets_advice() {
    let library = Library::new("x86_64-pc-windows-msvc");
    library.compile(&[]);
    library.link(&["/implib:import.lib"]);
    library.check(&["import.lib"]).exits(2).complains("is an import library").complains("Give the DLL");
    library.write("library.def", "LIBRARY library.dll\nEXPORTS\nexported_c\n");
    library.tool("x86_64-w64-mingw32-dlltool", ["-d", "library.def", "-l", "library.dll.a"]);
    library.check(&["library.dll.a"]).exits(2).complains("is an import library");

    for triple in ["x86_64-linux-gnu", "arm64-apple-macos13"] {
        let library = Library::new(triple);
        library.compile(&["-flto=thin", "-fprofile-generate"]);
        library.tool("llvm-ar-22", ["rc", "lto.a", "library.o"]);
        for target in ["library.o", "lto.a"] {
            library.check(&[target]).exits(2).complains("LLVM bitcode").complains("Give the linked image");
        }
    }
}

#[test]
fn correlated_builds_are_recognised() {
    let library = Library::new("x86_64-linux-gnu");
    let build = |mode| {
        library.compile(&["-g", "-fprofile-generate", "-mllvm", "-disable-vp", "-mllvm", mode]);
        library.link(&[]);
        library.check(&["library.image"])
    };
    build("-profile-correlate=debug-info")
        .complains("as a -profile-correlate build does")
        .complains("give a capture");
    build("-profile-correlate=binary").complains("it is a -profile-correlate=binary build");
    library.has_what_was_asked("library.image", &[]);
}

#[test]
fn an_image_that_mixes_two_llvm_versions_is_read_and_named() {
    let library = Library::new("x86_64-linux-gnu");
    library.compile(&["-fprofile-generate"]);
    library.copy(fixture("calc/src/calc.cpp"), "calc.cpp");
    library.tool(clang(14), ["-O2", "-std=c++17", "-fPIC", "-fprofile-generate", "-c", "calc.cpp"]);
    library.link(&["calc.o"]);
    library
        .check(&["library.image"])
        .exits(0)
        .complains("objects of different LLVM versions (raw versions [8, 10])");
    library
        .check(&["library.o", "calc.o"])
        .exits(0)
        .complains("raw version 8 in calc.o; raw version 10 in library.o");
}

#[test]
fn names_that_the_optimiser_and_linker_made_lead_back_to_their_functions() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "volatile int sink; __attribute__((cold)) void report(int);
         __attribute__((noinline)) static void promoted(int n) { sink = n; }
         void imported(int n) { promoted(n); }
         void split(int n) { if (n < 0) { report(n); report(sink); report(n * sink); sink = 1; } sink = n; }",
    );
    scratch.write("b.c", "void imported(int); void caller(int n) { imported(n); }");
    scratch.write_asked_profile(&["clang-22", "-O0", "a.c"]);
    let options = ["-O2", "-fPIC", "-shared", "-nostdlib", "-flto=thin", "-fuse-ld=lld", "-Wl,-Bsymbolic"];
    scratch
        .tool("clang-22", options.iter().chain(&["-Wl,-mllvm,-hot-cold-split", "a.c", "b.c", "-o", "a.so"]));
    scratch.tool("llvm-nm-22", ["a.so"]).says("promoted.llvm.").says("split.cold.1");
    let report = scratch.check_asked(&["a.so"]);
    assert_eq!(Vec::from_iter(names_with(&report, "unverified")), ["a.c;promoted", "imported", "split"]);
    assert_eq!(report["targets"][0]["without_record"], 1, "only `caller`: {report:#}");
}

#[test]
fn the_stub_of_an_imported_function_is_not_the_function() {
    let library = Library::new("x86_64-pc-windows-msvc");
    library.compile(&[]);
    library.link(&["/implib:import.lib"]);
    library.write(
        "user.c",
        "int exported_c(int); __declspec(dllexport) int user(void) { return exported_c(1); }",
    );
    library.tool("clang-22", ["--target=x86_64-pc-windows-msvc", "-O2", "-c", "user.c"]);
    for names in ["/debug", "/debug:symtab", "/map"] {
        library.tool("lld-link-22", ["/dll", "/noentry", names, "user.o", "import.lib"]);
        let report = library.check_asked(&["user.dll"]);
        assert_eq!(report["targets"][0]["functions"], 1, "{names}: {report:#}");
    }
}
