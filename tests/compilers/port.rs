//! A ported profile is held to the one that training the other build gives, and to the compiler that reads it.

use crate::support::{Outcome, Scratch, clang, fixture, names_with, share_of};

const STRICT: [&str; 3] = ["-Werror", "-Wbackend-plugin", "-Wprofile-instr-out-of-date"];

/// One way to compile a source file. Its name is that of its capture, and with `.proftext` of its profile.
struct Build<'a> {
    name: &'a str,
    llvm: u32,
    flags: &'a [&'a str],
}

impl Build<'_> {
    fn capture(&self, scratch: &Scratch, source: &str) {
        let compiler = clang(self.llvm);
        let command =
            ["capture", "-o", self.name, "--", &compiler, "-fprofile-generate", "-c", source, "-o", "x.o"];
        scratch.profport(command.iter().chain(self.flags)).exits(0);
    }

    fn train(&self, scratch: &Scratch, source: &str) {
        self.capture(scratch, source);
        let driver = if source.ends_with(".cpp") { "--driver-mode=g++" } else { "--driver-mode=gcc" };
        scratch.tool(
            clang(self.llvm),
            [driver, "-fprofile-generate", "x.o", "-o", "x"].iter().chain(self.flags),
        );
        run_and_merge(scratch, "x", self.name);
    }

    /// Gives `ported.profdata`, which the compiler must take without a warning.
    fn port_from(&self, scratch: &Scratch, from: &str, source: &str) {
        port(scratch, from, self.name, &["--for-llvm", &self.llvm.to_string()]);
        let command = ["-fprofile-use=ported.profdata", "-c", source];
        assert_eq!(
            scratch.tool(clang(self.llvm), command.iter().chain(&STRICT).chain(self.flags)).stderr,
            ""
        );
    }
}

fn run_and_merge(scratch: &Scratch, program: &str, name: &str) {
    Outcome::of(scratch.command(scratch.path(program)).env("LLVM_PROFILE_FILE", "x.profraw")).exits(0);
    scratch.profport(["merge", "--text", "x.profraw", "-o", &format!("{name}.proftext")]).exits(0);
}

fn port(scratch: &Scratch, from: &str, target: &str, options: &[&str]) {
    // These tests are of the counts that the porter believes. `harm` tests what the compiler gets for the rest.
    let options = &[options, &["--rules", "untrained-is-cold"]].concat();
    let command = ["port", &format!("{from}.proftext"), target, "--from", from, "-o", "ported.profdata"];
    scratch.profport(command.iter().chain(options)).exits(0).omits("warning");
    let report = scratch.check_report(["ported.profdata", target].iter().chain(options));
    assert_eq!(share_of(&report, "applies"), 100.0);
}

#[track_caller]
fn assert_overlap(scratch: &Scratch, native: &str, kinds: &[&str], least: f64) {
    scratch.profport(["merge", "--text", "ported.profdata", "-o", "ported.proftext"]).exits(0);
    for kind in kinds {
        let overlap = scratch.overlap(kind, &format!("{native}.proftext"), "ported.proftext");
        assert!(overlap >= least, "{kind} overlap with {native}: {overlap}");
    }
}

const ALL_KINDS: [&str; 3] = ["Edge", "IndirectCall", "MemOP"];
const BASE: Build<'_> = Build { name: "base", llvm: 22, flags: &["-O2"] };

fn trained_shop() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(fixture("port/shop.c"), "shop.c");
    BASE.train(&scratch, "shop.c");
    scratch
}

#[test]
fn counts_cross_other_graphs_and_other_compilers_both_ways() {
    let scratch = trained_shop();
    for (name, llvm) in [("14", 14), ("19", 19), ("22", 22), ("23", 23)] {
        let other = Build { name, llvm, flags: &["-O2", "-DOTHER"] };
        other.train(&scratch, "shop.c");
        other.port_from(&scratch, "base", "shop.c");
        assert_overlap(&scratch, name, &ALL_KINDS, 99.0);
        BASE.port_from(&scratch, name, "shop.c");
        assert_overlap(&scratch, "base", &ALL_KINDS, 99.0);
    }
    let report = scratch.check_report(["base.proftext", "22", "--from", "base"]);
    assert!(names_with(&report, "misapplied").contains("weigh"), "{report}");
}

#[test]
fn counts_cross_to_other_flags() {
    let scratch = trained_shop();
    let entry_counted = ["-O2", "-mllvm", "-pgo-instrument-entry"];
    for (name, flags) in [
        ("O0", &["-O0"][..]),
        ("Os", &["-Os"]),
        ("lto", &["-O3", "-g", "-flto=thin", "-fuse-ld=lld", "-Qunused-arguments"]),
        ("entry", &entry_counted),
    ] {
        let other = Build { name, llvm: 22, flags };
        other.train(&scratch, "shop.c");
        other.port_from(&scratch, "base", "shop.c");
        assert_overlap(&scratch, name, &["Edge", "IndirectCall"], 97.0);
    }
}

#[test]
fn counts_follow_lines_that_an_edit_has_shifted() {
    let scratch = trained_shop();
    let spread = scratch.read_text("shop.c").replace(";\n", ";\n// A remark.\n");
    let added = spread.replace("  if (item % 5", "  if (item > 5000)\n    sink = 7;\n  if (item % 5");
    scratch.write("shop.c", format!("// A heading.\n\n{}", added.replace("  ", "    ")));
    let edited = Build { name: "edited", llvm: 22, flags: &["-O2", "-DOTHER"] };
    edited.train(&scratch, "shop.c");
    edited.port_from(&scratch, "base", "shop.c");
    assert_overlap(&scratch, "edited", &ALL_KINDS, 98.0);
}

#[test]
fn counts_follow_functions_that_were_renamed_and_moved() {
    let scratch = trained_shop();
    let renamed = scratch.read_text("shop.c").replace("pack", "box").replace("serve", "wait_on");
    scratch.write("store.c", renamed);
    let moved = Build { name: "moved", llvm: 22, flags: &["-O2", "-DOTHER"] };
    moved.train(&scratch, "store.c");
    moved.port_from(&scratch, "base", "store.c");
    assert_overlap(&scratch, "moved", &ALL_KINDS, 98.0);
}

const PRELUDE: &str = "
#define KEPT __attribute__((noinline))
volatile int sink, is_fast = 1;
KEPT void work(void) { sink++; }
KEPT void fail(void) { sink--; }
KEPT void reset(void) { sink = 4; }
KEPT void note(int i) { if (i & 1) sink++; }
KEPT void slow(int i) { for (int k = 0; k < (i & 7); k++) note(k); }
static void slow_inlined(int i) { for (int k = 0; k < (i & 7); k++) sink++; }
";

/// Trains `subject` with each body, ports the first's profile to the second, and gives (native, ported) as text.
fn port_an_edit([before, after]: [&str; 2]) -> [String; 2] {
    let (scratch, edited) = (Scratch::new(), Build { name: "edited", ..BASE });
    for (build, body) in [(&BASE, before), (&edited, after)] {
        let main = "int main() { for (int i = 1; i < 100000; i++) subject(i); }";
        scratch.write("edit.c", format!("{PRELUDE}KEPT void subject(int i) {{\n{body}\n}}\n{main}\n"));
        build.train(&scratch, "edit.c");
    }
    edited.port_from(&scratch, "base", "edit.c");
    scratch.profport(["merge", "--text", "ported.profdata", "-o", "ported.proftext"]).exits(0);
    ["edited.proftext", "ported.proftext"].map(|name| scratch.read_text(name))
}

#[track_caller]
fn counters(profile: &str, function: &str) -> Vec<u64> {
    let record = profile.split_once(&format!("\n{function}\n")).expect(function).1;
    let values = record.split_once("# Counter Values:\n").unwrap().1;
    values.lines().map_while(|line| line.parse().ok()).collect()
}

#[test]
fn counts_follow_code_that_an_edit_has_rearranged() {
    for edit in [
        [
            "if (i % 1000) {\n  work();\n  return;\n}\nfail();",
            "if (!(i % 1000)) {\n  fail();\n  return;\n}\nwork();",
        ],
        ["if (i % 1000 != 0) work(); else fail();", "if (i % 1000 == 0) fail(); else work();"],
        ["if (i % 1000)\n  work();\nelse\n  fail();", "if (!(i % 1000))\n  fail();\nelse\n  work();"],
        [
            "if (i % 1000)\n  sink += 3;\nelse\n  sink = i * 7;",
            "if (!(i % 1000))\n  sink = i * 7;\nelse\n  sink += 3;",
        ],
        ["if (i > 10)\n  note(1);\nelse\n  sink = 2;", "if (i <= 10)\n  sink = 2;\nelse\n  note(1);"],
        ["if (i > 10)\n  sink = 1;\nelse\n  is_fast = 2;", "if (i <= 10)\n  is_fast = 2;\nelse\n  sink = 1;"],
        [
            "if (i > 10) { sink = 1; is_fast = 3; } else is_fast = sink;",
            "if (i <= 10) is_fast = sink; else { sink = 1; is_fast = 3; }",
        ],
        [
            "if (i > 10) work();\nif (i % 1000 == 0) fail();\nif (i & 64) reset();",
            "if (i & 64) reset();\nif (i % 1000 == 0) fail();\nif (i > 10) work();",
        ],
        [
            "enum { A, B, C };\nswitch (*(volatile int[]){A}) {\ncase A: work(); break;\ncase B: fail(); break;\ncase C: reset();\n}",
            "enum { C, B, A };\nswitch (*(volatile int[]){A}) {\ncase A: work(); break;\ncase B: fail(); break;\ncase C: reset();\n}",
        ],
    ] {
        let [native, ported] = port_an_edit(edit);
        assert_eq!(counters(&ported, "subject"), counters(&native, "subject"), "{edit:?}");
    }
}

#[test]
fn a_slow_path_is_hot_where_the_fast_one_is_gone() {
    let (leaving, going_on) = ("if (is_fast) { work(); return; }", "if (is_fast) { work(); continue; }");
    let in_loop = "for (int n = is_fast; n < 3; n++) {\nFAST\nfail(); reset(); slow(i); slow_inlined(i);\n}";
    for (fast, body) in [
        (leaving, "FAST\nslow(i);"),
        (leaving, "FAST\nslow_inlined(i);"),
        (leaving, "FAST\nfail(); reset(); fail(); reset(); if (i & 2) slow(i);"),
        (
            leaving,
            "switch (i % 5) {\ncase 0: reset(); break;\ncase 1: sink = 9; break;\ncase 2:\nFAST\nslow(i);\n}",
        ),
        (leaving, in_loop),
        (going_on, in_loop),
        ("if (i != 8) { work(); return; }", "FAST\nslow(i);"),
        ("if (i % 1001) { work(); return; }", "FAST\nfail(); reset(); slow(i); slow_inlined(i);"),
    ] {
        let [native, ported] = port_an_edit([&body.replace("FAST", fast), &body.replace("FAST", "")]);
        for function in ["subject", "slow", "note", "fail"] {
            // Where only an estimate says that a function runs, it may be left to the compiler.
            let is_certain = function == "subject" || function == "slow" && body == "FAST\nslow(i);";
            if !is_certain && !ported.contains(&format!("\n{function}\n")) {
                continue;
            }
            let [native, ported] = [&native, &ported].map(|profile| counters(profile, function));
            // Estimates may fall far short, but exceed no count of the function by much.
            let most = 2 * native.iter().max().unwrap() + 1;
            let is_near =
                native.iter().zip(&ported).all(|(&native, ported)| (native / 16..=most).contains(ported));
            assert!(is_near, "{function} without `{fast}` in `{body}`: {ported:?} for {native:?}");
        }
    }
}

#[test]
fn a_variant_that_the_linker_discarded_does_not_make_its_function_cold() {
    let scratch = Scratch::new();
    let shared = "inline volatile int sink;
__attribute__((noinline)) inline void shared(int i) {
  EXTRA
  if (i % 10) sink = sink + 1; else sink = 2;
}
";
    scratch.write("main.cpp", format!("{shared}void other(int);\nvoid (*volatile kept)(int) = shared;\nint main() {{ for (int i = 0; i < 1000; i++) other(i); }}"));
    scratch.write("other.cpp", format!("{shared}void other(int i) {{ shared(i); }}"));
    for (name, extra) in [("base", "-DEXTRA=if (sink == -4) sink = 1;"), ("plain", "-DEXTRA=")] {
        Build { name, llvm: 22, flags: &["-O2", "-DEXTRA="] }.capture(&scratch, "other.cpp");
        scratch.copy(scratch.path("x.o"), "other.o");
        Build { name, llvm: 22, flags: &["-O2", extra] }.capture(&scratch, "main.cpp");
        scratch.tool(clang(22), ["-fprofile-generate", "x.o", "other.o", "-o", "x"]);
        run_and_merge(&scratch, "x", name);
    }
    port(&scratch, "base", "plain", &[]);
    assert_overlap(&scratch, "plain", &["Edge"], 99.0);
}

const THROWING: &str = "
volatile int sink;
struct Guard { int n; ~Guard() { if (n % 2) sink = n; } };
template <class T> __attribute__((noinline)) T checked(T n, T limit) { if (n % limit == 0) throw n; return n; }
__attribute__((noinline)) void guarded(int n) {
  Guard guard{n};
  try { sink = checked(n, 10) + checked<long>(n, 7); } catch (int) { sink = 0; }
}
int main() { for (int n = 0; n < 700; ++n) try { guarded(n); } catch (...) { sink = 1; } }
";

#[test]
fn other_platforms_take_the_profile_and_give_it_back() {
    let scratch = Scratch::new();
    scratch.write("throwing.cpp", THROWING);
    BASE.train(&scratch, "throwing.cpp");
    for triple in
        ["x86_64-pc-windows-msvc", "i686-pc-windows-msvc", "x86_64-w64-windows-gnu", "arm64-apple-macos13"]
    {
        let other = Build { name: triple, llvm: 22, flags: &["-O2", &format!("--target={triple}")] };
        other.capture(&scratch, "throwing.cpp");
        other.port_from(&scratch, "base", "throwing.cpp");
        scratch
            .profport(["merge", "--text", "ported.profdata", "-o", &format!("{triple}.proftext")])
            .exits(0);
        BASE.port_from(&scratch, triple, "throwing.cpp");
        assert_overlap(&scratch, "base", &["Edge"], 95.0);
    }
}

const LIBRARY_USER: &str = "
#include <algorithm>
#include <functional>
#include <variant>
#include <vector>
volatile int sink;
struct Tree;
using Node = std::variant<int, Tree *>;
struct Tree { Node left, right; };
Node grow(int depth) { return depth ? Node(new Tree{grow(depth - 1), grow(depth - 1)}) : Node(depth); }
struct Sum {
  int operator()(int leaf) const { return sink = leaf; }
  int operator()(Tree *tree) const { return std::visit(*this, tree->left) + std::visit(*this, tree->right); }
};
int main() {
  std::vector<unsigned> numbers(500);
  std::function<unsigned(unsigned)> mix = [](unsigned n) { if (n % 3) sink = n; return n * 2654435761u; };
  for (unsigned at = 0; at < 5000; ++at) numbers[at % 500] = mix(at);
  std::sort(numbers.begin(), numbers.end(), [](unsigned a, unsigned b) { return a % 1000 < b % 1000; });
  sink = std::visit(Sum{}, grow(14));
}
";

#[test]
fn code_that_a_library_calls_back_stays_hot_in_another_library() {
    let scratch = Scratch::new();
    scratch.write("user.cpp", LIBRARY_USER);
    let libcxx = Build { name: "libc++", llvm: 22, flags: &["-O2", "-stdlib=libc++"] };
    BASE.train(&scratch, "user.cpp");
    libcxx.train(&scratch, "user.cpp");
    for (from, target) in [(&BASE, &libcxx), (&libcxx, &BASE)] {
        target.port_from(&scratch, from.name, "user.cpp");
        // The rest is the work of each library's own code, which is a guess.
        assert_overlap(&scratch, target.name, &["Edge"], 65.0);
    }
}

const RUST: &str = "
#[inline(never)]
fn count<T: PartialOrd + Copy>(items: &[T], limit: T) -> usize {
    #[cfg(other)]
    assert!(!items.is_empty());
    items.iter().filter(|&&item| std::hint::black_box(item) < limit).count()
}
trait Shape { fn sides(&self) -> u64; }
impl Shape for u8 { fn sides(&self) -> u64 { 3 } }
impl Shape for u16 { fn sides(&self) -> u64 { u64::from(*self) } }
fn main() {
    let (bytes, words): (Vec<u8>, Vec<u64>) = ((0..200).collect(), (0..5000).collect());
    let shapes: [&dyn Shape; 3] = std::hint::black_box([&1u8, &2u16, &3u16]);
    for round in 0..300 {
        let sides = shapes[round % 3].sides();
        std::hint::black_box((count(&bytes, 190), count(&words, 100 * sides)));
    }
}
";

#[test]
fn rust_instances_keep_their_counts_when_every_symbol_changes() {
    let scratch = Scratch::new();
    scratch.write("main.rs", RUST);
    let other = ["-Cmetadata=other", "--cfg=other", "-Csymbol-mangling-version=v0", "-Ccodegen-units=1"];
    for (name, flags) in [("base", &[][..]), ("other", &other)] {
        let command = ["capture", "-o", name, "--", "rustc", "-O", "-Cprofile-generate", "main.rs"];
        scratch.profport(command.iter().chain(flags)).exits(0);
        run_and_merge(&scratch, "main", name);
    }
    port(&scratch, "base", "other", &[]);
    assert_overlap(&scratch, "other", &["Edge", "IndirectCall"], 99.0);
    let command = ["-O", "-Cprofile-use=ported.profdata", "main.rs"];
    assert_eq!(scratch.tool("rustc", command.iter().chain(&other)).stderr, "");
}
