//! `profport show`.

use serde_json::json;

use crate::support::{Scratch, fixture};

fn shapes() -> Scratch {
    let scratch = Scratch::new();
    scratch.profport(["merge", "-o", "shapes.profdata", &fixture("raw/shapes.profraw")]).exits(0);
    scratch
}

#[test]
fn describes_a_profile() {
    insta::assert_snapshot!(shapes().profport(["show", "shapes.profdata", "--top", "3"]).exits(0).stdout);
}

#[test]
fn describes_a_function_by_any_of_its_names() {
    let scratch = shapes();
    let show = |name| scratch.profport(["show", "shapes.profdata", "--function", name]);
    let expected = show("measure").exits(0).stdout;
    insta::assert_snapshot!(expected);
    for name in [
        "_ZL7measureRK5Shape",
        "shapes.cpp;_ZL7measureRK5Shape",
        "measure(Shape const&)",
        "easur",
        "0xe95775bcceb48ffb",
    ] {
        assert_eq!(show(name).stdout, expected, "{name}");
    }
    show("copy").says("10 17 to 31 bytes");
    show("absent").exits(2).complains("no record that matches `absent`");
}

#[test]
fn json_has_the_same_facts() {
    let report = shapes()
        .profport(["show", "shapes.profdata", "--format", "json", "--function", "copy"])
        .exits(0)
        .json();
    let expected = json!({
        "path": "shapes.profdata", "kind": "ir", "format": "indexed", "version": 12, "oldest_llvm": 19,
        "variants": ["temporal"], "records": 6, "weight": 411,
    });
    assert_eq!(report["profile"], expected);
    assert_eq!(report["thresholds"], json!({"hot": 10, "cold": 10}));
    assert_eq!(
        report["functions"][0]["memory_sizes"],
        json!([[{"size": 8, "count": 90}, {"size": 17, "count": 10}]])
    );
}

#[test]
fn a_raw_file_is_described_with_the_command_that_compilers_need() {
    let shown = Scratch::new().profport(["show", &fixture("raw/shapes.profraw")]).exits(0);
    shown.says("raw version 10").says("merged first: profport merge -o");
}

#[test]
fn each_sign_of_ill_health_is_named() {
    let records = |records: &[(&str, u64, u64)]| -> String {
        records.iter().map(|(name, hash, count)| format!("{name}\n{hash}\n1\n{count}\n")).collect()
    };
    let cases = [
        (records(&[("f", 1, 1), ("g", 1, 2)]), None),
        (records(&[("f", 1, 0)]), Some("no-counts")),
        (records(&[("f", 1, u64::MAX - 2)]), Some("saturated-counters")),
        (records(&[("f", 1, 1 << 60)]), Some("absurd-counters")),
        (records(&[("f", 1, 1), ("f", 2, 1)]), Some("several-builds")),
        (records(&[("_Z1fv", 1, 1), ("?f@@YAXXZ", 1, 1)]), Some("several-builds")),
        (records(&[("a.c:f", 1, 1), ("a.c;f", 1, 1)]), Some("several-builds")),
        (records(&[("app.1a-cgu.0;f", 1, 1), ("app.2b-cgu.0;f", 1, 1)]), Some("several-builds")),
        // The library and the binary of one package.
        (records(&[("app.1a-cgu.0;parse", 1, 1), ("app.2b-cgu.0;main", 1, 1)]), None),
        ("f\n1\n6\n1\n1\n1000\n1\n1\n1\n".to_owned(), Some("concentrated-weight")),
    ];
    let scratch = Scratch::new();
    for (text, sign) in cases {
        scratch.write("in", format!(":ir\n{text}"));
        scratch.profport(["merge", "-o", "out", "in"]).exits(0);
        let report = scratch.profport(["show", "out", "--format", "json"]).exits(0).json();
        assert_eq!(report["health"], json!(sign.as_slice()), "{text}");
    }
}

#[test]
fn names_stay_inert() {
    let scratch = Scratch::new();
    scratch.write("in", b":ir\nevil\x1b[2J\xff\n1\n1\n1\n1\n0\n1\n1\nevil\x1b[2J\xff:1\n");
    for arguments in ["--top=1", "--function=evil", "--format=json"] {
        scratch.profport(["show", "in", arguments]).exits(0).says("evil").omits("\x1b").omits("\u{fffd}");
    }
}
