//! `explain`

use crate::support::{Outcome, Scratch, text_profile};

fn explain(query: &str, options: &[&str]) -> Outcome {
    Scratch::with_calc()
        .profport(["explain", query, "linux.profdata", "windows-instrumented.dll"].iter().chain(options))
}

#[test]
fn a_lost_function_is_shown_beside_its_counterpart() {
    insta::assert_snapshot!(explain("skipSpace", &[]).exits(0).stdout);
}

#[test]
fn a_function_is_found_by_any_of_its_names() {
    let found = |query| explain(query, &["--format", "json"]).exits(0).json();
    let by_symbol = found("_ZN4calc5Lexer6numberEv");
    let name_hash = by_symbol["functions"][0]["record"]["name_hash"].as_str().unwrap();
    for query in
        ["calc::Lexer::number()", "Lexer::number", "::numb", "?number@Lexer@calc@@AEAAHXZ", name_hash]
    {
        assert_eq!(found(query), by_symbol, "{query}");
    }
    explain("no_such_function", &[]).exits(2).complains("no function of the profile or the target matches");
}

#[test]
fn the_heaviest_of_several_matches_is_explained_and_the_rest_listed() {
    explain("push", &[])
        .exits(0)
        .says("calc::Stack<int, (unsigned long)64>::push(int)")
        .says("Other matches: 1")
        .says("refused");
}

#[test]
fn the_differing_part_of_a_key_is_marked() {
    let scratch = Scratch::new();
    scratch.write("profile", text_profile(&[("old/x.c;f", 1, &[9])]));
    scratch.write("target", text_profile(&[("new/x.c;f", 1, &[0]), ("fresh", 1, &[0])]));
    let outcome = scratch.profport(["explain", "f", "profile", "target"]).exits(0).says("source-path");
    assert!(
        outcome
            .stdout
            .contains("  profile  old/x.c;f\n           ^^^\n  target   new/x.c;f\n           ^^^\n"),
        "{outcome}"
    );
    scratch
        .profport(["explain", "fresh", "profile", "target"])
        .exits(0)
        .says("has no record for this function");
}

#[test]
fn the_manual_lists_exactly_the_causes_that_explain_describes() {
    let scratch = Scratch::new();
    let report = scratch.profport(["explain", "--format", "json"]).exits(0).json();
    let mut rows = String::new();
    for cause in report["causes"].as_array().unwrap() {
        let [id, text, advice] = ["id", "text", "advice"].map(|field| cause[field].as_str().unwrap());
        scratch.profport(["explain", id]).exits(0).says(text).says(advice);
        rows += &format!("| `{id}` | {text} | {advice} |\n");
    }
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference/verdicts.md")).unwrap();
    let table = manual.lines().skip_while(|line| !line.starts_with("| cause |")).skip(2);
    let listed: String =
        table.take_while(|line| line.starts_with('|')).map(|line| format!("{line}\n")).collect();
    assert!(listed == rows, "the table of causes in docs/reference/verdicts.md should be:\n{rows}");
    scratch.profport(["explain", "cfg-differs"]).exits(0).says("another CFG").says("profport port");
    scratch.profport(["explain", "main"]).exits(2).complains("not the id of a cause");
}
