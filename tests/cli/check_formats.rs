//! The formats of `check`: they agree, follow the schema, and keep odd names inert.

use crate::support::{Outcome, Scratch, text_profile};

const ALL_REPORTS: [&str; 6] =
    ["--report", "json=r.json", "--report", "markdown=r.md", "--report", "html=r.html"];

#[test]
fn one_run_writes_every_format() {
    let scratch = Scratch::with_calc();
    let arguments = ["check", "linux.profdata", "windows-instrumented.dll"];
    let text = scratch.profport(arguments.iter().chain(&ALL_REPORTS)).exits(1);
    let report: serde_json::Value = serde_json::from_slice(&scratch.read("r.json")).unwrap();
    let lost = format!("will not use {:.1}%", report["lost_percent"].as_f64().unwrap());
    text.says(&lost);
    assert!(scratch.read_text("r.html").contains(&lost));
    insta::assert_snapshot!(scratch.read_text("r.md").replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn the_published_schema_is_the_generated_one() {
    let published =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/check.schema.json")).unwrap();
    let generated = Scratch::new().profport(["schema"]).exits(0).stdout;
    assert!(published.lines().eq(generated.lines()), "run: cargo run -- schema -o docs/check.schema.json");
}

#[test]
fn odd_names_stay_inert_in_every_format() {
    let scratch = Scratch::new();
    let names: [&[u8]; 6] = [
        b"</script><script>alert(1)</script>",
        b"a|b`c`\"d'",
        b"red\x1b[31m\xc2\x9b0m",
        b"bad\xff\xfebytes",
        "turn\u{202e}around".as_bytes(),
        b"<img src=x>`|/x.c;local",
    ];
    scratch.write("profile", text_profile(&names.map(|name| (name, 1, &[10][..]))));
    let moved = [(&b"<b>/x.c;local"[..], 1, &[0][..]), (names[2], 2, &[0])];
    scratch.write("target", text_profile(&moved));
    let text =
        scratch.profport(["check", "profile", "target", "--top", "9"].iter().chain(&ALL_REPORTS)).exits(1);
    let explained = scratch.profport(["explain", "", "profile", "target", "--top", "9"]).exits(0);
    let remapped = scratch.profport(["remap", "profile", "target"]).exits(0);

    let [json, markdown, html] = ["r.json", "r.md", "r.html"].map(|file| scratch.read_text(file));
    for output in [&text.stdout, &text.stderr, &explained.stdout, &remapped.stdout, &json, &markdown, &html] {
        assert!(!output.contains(['\x1b', '\u{9b}', '\u{202e}', '\u{fffd}']), "{output}");
    }
    for markup in [&markdown, &html] {
        assert!(["<script>alert", "<img", "<b>/x.c"].iter().all(|tag| !markup.contains(tag)), "{markup}");
    }
    let rows = markdown.lines().filter(|line| line.contains("| missing |"));
    assert_eq!(rows.map(|row| row.matches('|').count()).collect::<Vec<_>>(), [4; 4]);
    assert!(
        json.contains(r#""red\u001b[31m\u009b0m""#) && json.contains(r#""bad\\xff\\xfebytes""#),
        "{json}"
    );
    text.says(r"bad\xff\xfebytes");
}

#[test]
fn very_long_names_fit_a_narrow_terminal_and_a_comment() {
    let scratch = Scratch::new();
    let long = |ending: &str| -> Vec<(String, u64, &[u64])> {
        (0..300)
            .map(|number| {
                (format!("{}{ending}/x.c;{}{number}", "<d".repeat(number), "<|".repeat(2500)), 1, &[10][..])
            })
            .collect()
    };
    scratch.write("profile", text_profile(&long("a")));
    scratch.write("target", text_profile(&long("b")));
    for command in [&["check"][..], &["explain", "|299"]] {
        let outcome = Outcome::of(
            scratch.profport_command().env("COLUMNS", "80").args(command).args(["profile", "target"]),
        );
        let lines: Vec<&str> = outcome.stdout.lines().collect();
        assert!((10..=60).contains(&lines.len()) && lines.iter().all(|line| line.len() <= 80), "{outcome}");
    }
    let markdown =
        scratch.profport(["check", "profile", "target", "--format", "markdown", "--top", "300"]).exits(1);
    assert!(markdown.stdout.len() < 65_536, "{}", markdown.stdout.len());
}
