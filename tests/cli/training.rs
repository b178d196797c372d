//! What `merge` and `show` notice about a training run.

use std::time::{Duration, SystemTime};

use crate::support::raw::{Raw, RawFunction};
use crate::support::{Outcome, Scratch};

fn run(scratch: &Scratch, command: &str) -> Outcome {
    scratch.profport(command.split(' ')).exits(0)
}

fn weight_of(scratch: &Scratch, function: &str) -> u64 {
    let report = run(scratch, &format!("show out --format json --function {function}")).json();
    report["functions"][0]["weight"].as_u64().unwrap()
}

/// `runs/` holds a long workload in two files, and `short` a short one.
fn two_workloads() -> Scratch {
    let scratch = Scratch::new();
    let run = |parse, lookup| Raw::of(&[("main", &[1]), ("parse", &[parse]), ("lookup", &[lookup])]).bytes();
    scratch.write("runs/1", run(3_000_000_000, 0));
    scratch.write("runs/2", run(1_000_000_000, 0));
    scratch.write("short", run(0, 399));
    scratch.write("idle", run(0, 0));
    scratch
}

#[test]
fn a_drowned_workload_is_named_with_its_functions() {
    let scratch = two_workloads();
    run(&scratch, "merge -o out runs short idle")
        .complains("short: other inputs outweigh this workload")
        .complains("`lookup`")
        .omits("idle:")
        .omits("`main`");
    run(&scratch, "merge -o out runs --weighted-input=1000000,short").omits("warning");
    scratch.copy("short", "runs/3");
    run(&scratch, "merge -o out runs").omits("warning");
}

#[test]
fn balance_evens_out_inputs_before_their_own_weights() {
    let scratch = two_workloads();
    run(&scratch, "merge -o out --balance runs short").omits("warning").says("400 10,000,000 short");
    assert_eq!(["parse", "lookup"].map(|it| weight_of(&scratch, it)), [4_000_000_000, 3_990_000_000]);
    run(&scratch, "merge -o out --balance runs --weighted-input=3,short");
    assert_eq!(weight_of(&scratch, "lookup"), 3 * 3_990_000_000);
    scratch.profport(["merge", "-o", "out", "--balance", "short", "-"]).exits(2).complains("twice");
}

#[test]
fn lost_values_are_told_from_sites_that_never_ran() {
    let scratch = Scratch::new();
    let caller = |name: &str, counters: &[u64], calls| RawFunction {
        name: name.into(),
        counters: counters.into(),
        calls: Some(calls),
    };
    let program = |setups: u64, hot_calls| {
        let mut raw = Raw::of(&[("callee", &[1])]);
        raw.functions.extend((0..setups).map(|it| caller(&format!("setup{it}"), &[1], vec![(0, 1)])));
        raw.functions.push(caller("hot_call", &[90_000], hot_calls));
        raw.functions.push(caller("idle_call", &[0], vec![]));
        raw.functions.push(caller("guarded_call", &[90_000, 0], vec![]));
        raw.functions.push(caller("exits_first", &[1], vec![]));
        raw
    };
    scratch.write("bad", program(1100, vec![]).bytes());
    for command in ["merge -o out bad", "show out --top 0"] {
        let said =
            run(&scratch, command).omits("idle_call").omits("guarded_call").omits("exits_first").to_string();
        assert!(said.contains("`hot_call`") && said.contains("-vp-counters-per-site"), "{said}");
    }
    // Under `--gc-sections`, a small program has only a slot for each site.
    let mut small = program(12, vec![]);
    small.functions[1..=12].iter_mut().for_each(|it| it.calls = Some(vec![(0, 1), (1, 1)]));
    scratch.write("small", small.bytes());
    run(&scratch, "merge -o out small").complains("`hot_call`");
    scratch.write("good", program(1100, vec![(0, 80_000)]).bytes());
    scratch.write("roomy", program(10, vec![]).bytes());
    let mut continuous = Raw { continuous: true, ..program(1100, vec![]) };
    continuous.functions[1101].counters[0] *= 100;
    scratch.write("continuous", continuous.bytes());
    for inputs in ["good", "roomy", "continuous", "good continuous"] {
        run(&scratch, &format!("merge -o out {inputs}")).omits("slots");
    }
}

/// Writes a run of a binary with these functions, of which those in `edited` have another CFG hash.
fn write_run(scratch: &Scratch, file: &str, age: u64, functions: &str, edited: &[&str]) {
    let functions: Vec<(&str, &[u64])> = functions.split(' ').map(|name| (name, &[5][..])).collect();
    let mut bytes = Raw::of(&functions).bytes();
    for name in edited {
        let name_hash = &md5::compute(name).0[..8];
        let record = bytes.windows(8).position(|word| word == name_hash).unwrap();
        bytes[record + 8] = 2;
    }
    scratch.write(file, bytes);
    let file = std::fs::File::options().write(true).open(scratch.path(file)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
}

#[test]
fn the_runs_of_an_older_build_are_named() {
    let scratch = Scratch::new();
    write_run(&scratch, "raw/a", 0, "main parse emit added", &["parse"]);
    write_run(&scratch, "raw/b", 900, "main parse emit", &[]);
    write_run(&scratch, "raw/c", 800, "main parse emit", &[]);
    write_run(&scratch, "raw/library", 700, "inflate deflate", &[]);
    let [b, c] = ["b", "c"].map(|name| format!("raw{}{name}", std::path::MAIN_SEPARATOR));
    run(&scratch, "merge -o out raw")
        .complains("two builds")
        .complains("`parse`")
        .complains(&format!("by modification time: {b}, {c} The newer"))
        .omits("library");
}

#[test]
fn programs_that_share_code_are_not_two_builds() {
    let scratch = Scratch::new();
    write_run(&scratch, "raw/a", 30, "main x y z inline own_a", &[]);
    write_run(&scratch, "raw/b", 20, "main x y z inline own_b", &["main", "inline"]);
    write_run(&scratch, "raw/c", 10, "main x y z inline own_a", &["main"]);
    write_run(&scratch, "raw/library", 0, "inline", &["inline"]);
    run(&scratch, "merge -o out raw").omits("warning");
}

#[test]
fn a_profile_of_two_builds_is_blamed_and_not_its_capture() {
    let scratch = crate::port::with_captures();
    let heaviest = run(&scratch, "show linux.profdata --format json").json()["heaviest"][0].take();
    let older = [(heaviest["name"].as_str().unwrap(), 1, &[heaviest["weight"].as_u64().unwrap()][..])];
    scratch.write("older", crate::support::text_profile(&older));
    run(&scratch, "merge -o mixed linux.profdata older");
    for command in ["port", "check"] {
        let outcome = scratch.profport([command, "mixed", "windows", "--from", "linux"]).exits(2);
        outcome.complains("the profile mixes runs of several builds").omits("is not a capture");
    }
}
