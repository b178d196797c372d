//! Refactoring that changes no behaviour: the ported profile must be the one that training again gives.

use crate::support::{Outcome, Scratch, clang};

const PRELUDE: &str = "
#define KEPT __attribute__((noinline))
volatile int sink, never, a, b, c, d;
KEPT void note(int) { sink = 1; }
KEPT void say(const char *) { sink = 2; }
KEPT bool is_rare(int i) { return i % 100 == 0; }
";

/// The counters of each function that ran, in a profile as text.
fn counters(profile: &str) -> Vec<(&str, Vec<u64>)> {
    let records = profile.split("\n\n").filter_map(|record| {
        let name = record.split_once("\n# Func Hash:")?.0.lines().last()?;
        let values = record.split_once("# Counter Values:\n")?.1.lines().map_while(|line| line.parse().ok());
        Some((name, values.collect::<Vec<u64>>()))
    });
    records.filter(|(_, values)| values.iter().any(|&value| value > 0)).collect()
}

/// Each version is a file's name and its code, which defines `subject(int)`.
#[track_caller]
fn assert_followed_across(versions: [(&str, &str); 2]) -> Scratch {
    let scratch = Scratch::new();
    for ((file, code), name) in versions.into_iter().zip(["old", "new"]) {
        let main = "int main() { for (int i = 1; i <= 10000; i++) subject(i); }";
        scratch.write(file, format!("{PRELUDE}{code}\n{main}\n"));
        let compile = [&clang(22), "-O2", "-fno-exceptions", "-fprofile-generate", file, "-o", "x"];
        scratch.profport(["capture", "-o", name, "--"].iter().chain(&compile)).exits(0);
        Outcome::of(scratch.command(scratch.path("x")).env("LLVM_PROFILE_FILE", format!("{name}.profraw")))
            .exits(0);
    }
    scratch.profport(["port", "old.profraw", "new", "--from", "old", "-o", "ported"]).exits(0);
    let [fresh, ported] = ["new.profraw", "ported"].map(|profile| {
        scratch.profport(["merge", "--text", profile, "-o", "text"]).exits(0);
        scratch.read_text("text")
    });
    assert_eq!(counters(&ported), counters(&fresh), "{}\nto\n{}", versions[0].1, versions[1].1);
    scratch
}

#[track_caller]
fn assert_followed(before: &str, after: &str) -> Scratch {
    assert_followed_across([("edit.cpp", before), ("edit.cpp", after)])
}

/// A switch that takes its first label most, and its fourth never. `arm` has `@` for a label's variable.
fn switch(labels: [&str; 4], arm: &str, order: &[usize]) -> String {
    let arms = order
        .iter()
        .map(|&at| format!("case {}: {}", labels[at], arm.replace('@', ["a", "b", "c", "d"][at])));
    let [first, second, third, _] = labels;
    format!(
        "KEPT void pick(long long key, int i) {{\nswitch (key) {{\n{}default: sink = 7 * i;\n}}\n}}\n\
         KEPT void subject(int i) {{ pick(i % 10 ? {first} : i % 100 ? {second} : i % 1000 ? {third} : 99, i); }}",
        arms.collect::<String>()
    )
}

#[test]
fn cases_keep_their_counts_when_others_are_added_removed_or_reordered() {
    let (characters, wide) = (["32", "44", "34", "9"], ["1LL << 32", "2LL << 32", "3LL << 32", "4LL << 32"]);
    for (labels, arm) in [
        (characters, "@ = @ + 1; break;\n"),
        (wide, "say(\"@\"); break;\n"),
        (characters, "\n  note(@);\n  if (i & 16)\n    sink = 3;\n  break;\n"),
        (characters, "note(@); break; "),
    ] {
        for order in [&[3, 0, 1, 2][..], &[2, 0, 1]] {
            assert_followed(&switch(labels, arm, &[0, 1, 2]), &switch(labels, arm, order));
        }
        assert_followed(&switch(labels, arm, &[3, 0, 1, 2]), &switch(labels, arm, &[1, 0, 2]));
    }
}

#[test]
fn renumbered_cases_and_fields_do_not_move_counts() {
    let version = |members: &str, order| {
        format!("enum {{ {members} }};\n{}", switch(["A", "B", "C", "D"], "say(\"@\"); break;\n", order))
    };
    assert_followed(&version("A, B, C, D", &[0, 1, 2]), &version("D, A, B, C", &[3, 0, 1, 2]));
    assert_followed(&version("A, B, C, D", &[0, 1, 2]), &version("C, A, B, D", &[0, 1, 2]));
    let version = |fields: &str, order| {
        let code = switch(["32", "44", "34", "9"], "s->@ = i; break;\n", order);
        format!("struct {{ volatile int {fields}; }} all, *volatile s = &all;\n{code}")
    };
    assert_followed(&version("a, b, c", &[0, 1, 2]), &version("d, a, b, c", &[3, 0, 1, 2]));
    assert_followed(&version("a, b, c", &[0, 1, 2]), &version("c, a, b", &[0, 1, 2]));
}

#[test]
fn arms_that_differ_only_in_operands_follow_an_inverted_condition() {
    let version = |test: &str, [first, second]: [&str; 2]| {
        format!("KEPT void subject(int i) {{\nif ({test})\n  {first}\nelse\n  {second}\n}}")
    };
    for (test, inverse, [first, second]) in [
        ("is_rare(i)", "!is_rare(i)", ["{ note(1); a = 1; }", "{ note(2); b = 1; }"]),
        ("i % 100 == 0", "i % 100 != 0", ["{ say(\"x\"); a = i; }", "{ say(\"y\"); b = i; }"]),
        ("i < never + 50", "never + 50 <= i", ["a = a + 1;", "b = b + 1;"]),
        ("i > 50 && i % 7", "i <= 50 || i % 7 == 0", ["a = a + 1;", "b = b + 1;"]),
    ] {
        assert_followed(&version(test, [first, second]), &version(inverse, [second, first]));
    }
}

const WORK: &str = "{\n  for (int k = 0; k < i % 8; k++)\n    if ((i + k) % 5)\n      a = a + k;\n  if (is_rare(i))\n    note(i);\n}";

/// Only a pointer leads to `function`, but for a call that never runs.
fn called_back(definition: &str, function: &str, arguments: &str) -> String {
    format!(
        "{definition}\nauto *volatile callback = {function};\n\
         KEPT void subject(int i) {{ callback({arguments}); if (never) {function}({arguments}); }}"
    )
}

#[test]
fn a_callback_keeps_its_counts_through_a_change_of_name_place_or_signature() {
    let before = called_back(&format!("static KEPT void handle(int i) {WORK}"), "handle", "i");
    let indented = WORK.replace('\n', "\n    ");
    for (file, definition, function, arguments) in [
        ("edit.cpp", format!("static KEPT void on_event(int i) {WORK}"), "on_event", "i"),
        ("edit.cpp", format!("\n\nstatic KEPT void handle(int i, bool) {WORK}"), "handle", "i, true"),
        ("edit.cpp", format!("template <class T>\nKEPT void handle(T i) {WORK}"), "handle<int>", "i"),
        ("moved.cpp", format!("\nstatic KEPT void handle(int i) {WORK}"), "handle", "i"),
        ("moved.cpp", format!("struct S {{\n    static KEPT void run(int i) {indented}\n}};"), "S::run", "i"),
    ] {
        assert_followed_across([
            ("edit.cpp", &before),
            (file, &called_back(&definition, function, arguments)),
        ]);
    }
}

#[test]
fn small_callbacks_are_told_apart_by_their_operands_when_all_are_renamed() {
    let before = "void old_a() { a = 1; }\nvoid old_b() { b = 1; }\nvoid old_c() { c = 1; }
        void (*volatile table[])() = {old_a, old_b, old_c};
        KEPT void subject(int i) { table[(i % 10 == 0) + (i % 100 == 0)](); }";
    let scratch = assert_followed(before, &before.replace("old_", "new_"));
    scratch.profport(["check", "old.profraw", "new", "--from", "old"]).says("refactored");
}

#[test]
fn a_renamed_function_is_known_by_its_caller_among_its_copies() {
    let before = format!(
        "KEPT void old_even(int i) {WORK}\nKEPT void old_odd(int i) {WORK}\n\
         KEPT void subject(int i) {{\n  old_even(2 * i);\n  if (i > 9000)\n    old_odd(2 * i + 1);\n}}"
    );
    assert_followed(&before, &before.replace("old_", "new_"));
}

#[test]
fn a_wrapper_is_followed_when_its_callee_is_renamed_too() {
    let before = format!(
        "static void old_work(int i) {WORK}\nKEPT void old_wrapper(int i) {{ old_work(i); }}\n\
         KEPT void subject(int i) {{ old_wrapper(i); }}"
    );
    assert_followed(&before, &before.replace("old_", "new_"));
}

#[test]
fn counts_follow_code_whose_lines_are_broken_anew() {
    let tests =
        (2..9).map(|n| format!("  if (is_rare(i / {n})) a = b + 1; else if (is_rare(i)) b = a + 1;\n"));
    let before = format!("KEPT void subject(int i) {{\n{}}}", tests.collect::<String>());
    let broken = before.replace(") ", ")\n ").replace("; ", ";\n").replace(" + ", "\n+ ");
    assert_followed(&before, &broken);
    assert_followed(&before, &broken.replace('}', "c = 1;\n}"));
}
