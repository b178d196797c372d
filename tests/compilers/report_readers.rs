//! Reports in the programs that read them: the HTML page in Chromium, and JSON in a schema validator.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc::channel;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Scratch, text_profile};

/// Uses the page as a reader would, and logs what the table shows after each step.
const READER: &str = r##"<script>
document.addEventListener("records-ready", () => {
  const find = (selector) => document.querySelector(selector);
  const view = () => ({
    first: find("#records summary")?.textContent, rows: find("#records").tBodies[0].rows.length, count: find("#count").textContent,
  });
  const after = (action) => (action(), view());
  const enter = (selector, value) => { find(selector).value = value; find(selector).dispatchEvent(new Event("input")); };
  const seen = {
    opened: view(),
    more: after(() => find("#more").click()),
    lightest: after(() => find("[data-sort=weight] button").click()),
    byName: after(() => find("[data-sort=readable] button").click()),
    owner: after(() => find("button[data-owner=odd]").click()),
    searched: after(() => { find("#owner").click(); enter("#search", "EVEN::f0042("); }),
    lost: after(() => { enter("#search", ""); enter("#status", "missing"); }),
    slashFocuses: (find("#status").focus(), document.dispatchEvent(new KeyboardEvent("keydown", { key: "/" })), document.activeElement.id),
    injected: window.injected ?? false,
    fetched: performance.getEntriesByType("resource").length,
  };
  console.log(`SEEN${JSON.stringify(seen)}SEEN`);
});
</script>"##;

/// What the page's scripts log between two `SEEN`s.
fn seen_in_chromium(scratch: &Scratch, page: &str) -> Value {
    let mut chromium = scratch.command("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--enable-logging=stderr",
        "--remote-debugging-port=0",
    ]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--disable-sync"]);
    if scratch.tool("id", ["-u"]).stdout.trim() == "0" {
        chromium.arg("--no-sandbox");
    }
    chromium.arg(format!("--user-data-dir={}", scratch.path("browser").display())).arg(scratch.path(page));
    let mut browser =
        chromium.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().expect("chromium is installed");
    let (log, (sender, receiver)) = (BufReader::new(browser.stderr.take().unwrap()), channel());
    std::thread::spawn(move || {
        let seen =
            log.lines().map_while(Result::ok).find_map(|line| line.split("SEEN").nth(1).map(str::to_owned));
        sender.send(seen)
    });
    let seen = receiver.recv_timeout(Duration::from_secs(120));
    scratch.tool("kill", [browser.id().to_string()]);
    browser.wait().unwrap();
    serde_json::from_str(&seen.expect("the page loads in time").expect("the page's script runs")).unwrap()
}

#[test]
fn the_page_searches_sorts_and_filters_without_running_names() {
    let scratch = Scratch::new();
    let markup = "</script><img src=x onerror='window.injected=true'>";
    let weights: Vec<[u64; 1]> = (1..=2000).map(|weight| [weight]).collect();
    let name = |weight: u64| {
        format!("_ZN{}5f{weight:04}Ev", if weight.is_multiple_of(2) { "4even" } else { "3odd" })
    };
    let mut records: Vec<_> = weights.iter().map(|counters| (name(counters[0]), 1, &counters[..])).collect();
    scratch.write("target", text_profile(&records));
    records.push((markup.to_owned(), 1, &[1_000_500]));
    scratch.write("profile", text_profile(&records));
    scratch.profport(["check", "profile", "target", "--format", "html", "-o", "report.html"]).exits(1);
    scratch.write(
        "driven.html",
        scratch.read_text("report.html").replacen("<body>", &format!("<body>{READER}"), 1),
    );

    let all = "2,001 of 2,001 records, 100.0% of the weight";
    let view = |first: &str, rows: usize, count: &str| json!({"first": first, "rows": rows, "count": count});
    let expected = json!({
        "opened": view(markup, 50, all),
        "more": view(markup, 100, all),
        "lightest": view("odd::f0001()", 50, all),
        "byName": view(markup, 50, all),
        "owner": view("odd::f0001()", 50, "1,000 of 2,001 records, 33.3% of the weight"),
        "searched": view("even::f0042()", 1, "1 of 2,001 records, <0.1% of the weight"),
        "lost": view(markup, 1, "1 of 2,001 records, 33.3% of the weight"),
        "slashFocuses": "search",
        "injected": false,
        "fetched": 0,
    });
    assert_eq!(seen_in_chromium(&scratch, "driven.html"), expected);
}

#[test]
fn json_reports_follow_the_published_schema() {
    let scratch = Scratch::with_calc();
    scratch.copy(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/check.schema.json"), "schema.json");
    scratch.write("old.json", scratch.check_report(["linux.profdata", "linux-instrumented.o"]).to_string());
    let arguments =
        ["linux.profdata", "windows-instrumented.dll", "windows-plain.dll", "--baseline", "old.json"];
    let mut report = scratch.check_report(arguments);
    scratch.write("new.json", report.to_string());
    scratch.tool("jsonschema", ["-i", "old.json", "-i", "new.json", "schema.json"]);

    report["records"][0]["status"] = "fine".into();
    scratch.write("wrong.json", report.to_string());
    let refusal =
        crate::support::Outcome::of(scratch.command("jsonschema").args(["-i", "wrong.json", "schema.json"]));
    refusal.exits(1).complains("'fine' is not one of");
}
