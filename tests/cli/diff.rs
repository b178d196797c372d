//! `profport diff`

use serde_json::{Value, json};

use crate::support::{Outcome, Scratch, text_profile};

/// From `before` to `after`, `render` stops, `parse` doubles its share, `idle` starts and `gone` is deleted.
fn two_trainings() -> Scratch {
    let scratch = Scratch::new();
    let (render, parse) = ("_ZN3gfx6renderEv", "parse");
    let before: [(_, _, &[u64]); 5] = [
        (render, 1, &[400, 0]),
        (parse, 1, &[300, 100]),
        ("idle", 1, &[0]),
        ("gone", 1, &[200]),
        ("never", 1, &[0]),
    ];
    let after: [(_, _, &[u64]); 4] =
        [(render, 1, &[0, 0]), (parse, 1, &[3000, 5000]), ("idle", 1, &[2000]), ("never", 1, &[0])];
    scratch.write("before", text_profile(&before));
    scratch.write("after", text_profile(&after));
    scratch
}

fn diff(scratch: &Scratch, arguments: &str) -> Outcome {
    scratch.profport(["diff"].into_iter().chain(arguments.split(' ')))
}

fn changes(report: &Value) -> Value {
    report["functions"].as_array().unwrap().iter().map(|it| json!([it["name"], it["change"]])).collect()
}

#[test]
fn changes_are_ranked_by_weight_and_grouped_by_owner() {
    let scratch = two_trainings();
    let report = diff(&scratch, "before after --format json").exits(0).json();
    assert_eq!(report["verdict"], Value::Null);
    assert_eq!(
        ["overlap", "gone_cold", "absent", "turned_hot"]
            .map(|it| report[format!("{it}_percent")].as_f64().unwrap()),
        [40.0, 60.0, 20.0, 20.0]
    );
    assert_eq!(changes(&report)[0], json!(["_ZN3gfx6renderEv", "gone-cold"]));
    assert_eq!(changes(&report).as_array().unwrap().len(), 3);
    assert_eq!(report["owners"][0]["name"], "gfx");
    insta::assert_snapshot!(diff(&scratch, "before after").exits(0).stdout);
}

#[test]
fn each_limit_is_a_gate() {
    let scratch = two_trainings();
    diff(&scratch, "before after --min-overlap 40 --max-gone-cold 60").exits(0).says("PASS");
    diff(&scratch, "before after --min-overlap 41").exits(1).says("FAIL");
    diff(&scratch, "before after --max-gone-cold 59").exits(1).says("FAIL");
    let same =
        diff(&scratch, "after after --min-overlap 100 --max-gone-cold 0 --format json").exits(0).json();
    assert_eq!(changes(&same), json!([]));
}

#[test]
fn functions_are_paired_across_platforms_and_counted_once() {
    let scratch = Scratch::new();
    scratch.write(
        "linux",
        text_profile(&[("_Z4stepi", 1, &[30, 10]), ("edited", 1, &[40]), ("edited", 2, &[20])]),
    );
    scratch.write("windows", text_profile(&[("?step@@YAXH@Z", 1, &[10, 30]), ("edited", 3, &[30, 30])]));
    let report = diff(&scratch, "linux windows --format json").exits(0).json();
    assert_eq!(
        [&report["overlap_percent"], &report["rough_percent"], &report["function_overlap_percent"]],
        [60.0, 40.0, 80.0]
    );
    diff(&scratch, "linux windows").says("the overlap is approximate");
    assert_eq!(changes(&report), json!([]));
}

#[test]
fn names_stay_inert_in_every_format() {
    let scratch = two_trainings();
    scratch.write("odd", text_profile(&[("<script>|`x\u{1b}", 1, &[5])]));
    diff(&scratch, "odd after --report html=page.html --report markdown=page.md").exits(0).omits("\u{1b}");
    for page in ["page.html", "page.md"].map(|name| scratch.read_text(name)) {
        assert!(page.contains("&lt;script&gt;") && !page.contains("<script>"), "{page}");
    }
    assert!(scratch.read_text("page.html").contains(r#"<circle class="absent""#));
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let scratch = two_trainings();
    scratch.write("zeros", text_profile(&[("parse", 1, &[0, 0])]));
    scratch.write("front-end", ":fe\nparse\n1\n1\n5\n");
    scratch.write("cut", ":ir\nparse\n1\n");
    diff(&scratch, "zeros after").exits(2).complains("zeros: contains no counts");
    diff(&scratch, "after zeros --max-gone-cold 79").exits(1);
    diff(&scratch, "before front-end").exits(2).complains("front-end counters");
    diff(&scratch, "before cut").exits(2).complains("cut:");
    diff(&scratch, "before after -o after").exits(2).complains("is an input");
}

#[test]
fn two_packs_are_compared_on_the_graphs_of_the_second() {
    let scratch = crate::port::with_captures();
    for command in [
        "port linux.profdata windows --from linux -o windows.profdata",
        "pack -o linux.profpack --from linux linux.profdata",
        "pack -o windows.profpack --from windows windows.profdata",
    ] {
        scratch.profport(command.split(' ')).exits(0);
    }
    let figures = |arguments: &str| {
        let report = diff(&scratch, &format!("{arguments} --format json")).exits(0).json();
        ["overlap_percent", "rough_percent"].map(|field| report[field].as_f64().unwrap())
    };
    assert_eq!(figures("linux.profpack linux.profpack"), [100.0, 0.0]);
    assert_eq!(figures("linux.profpack windows.profdata"), figures("linux.profdata windows.profdata"));
    assert!(figures("linux.profdata windows.profdata")[1] > 0.0);
    // One function is only on Linux.
    let [overlap, rough] = figures("linux.profpack windows.profpack");
    assert!(overlap > 95.0 && overlap < 100.0 && rough == 0.0, "{overlap} {rough}");
}
