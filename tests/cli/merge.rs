//! `profport merge`: its options, and what it does about bad inputs.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::raw::{IR, Raw};

/// Holds `a.profraw` and `b.profraw`, where `f` ran once and ten times.
fn two_runs() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.profraw", Raw::of(&[("f", &[1]), ("idle", &[0])]).bytes());
    scratch.write("b.profraw", Raw::of(&[("f", &[10]), ("idle", &[0])]).bytes());
    scratch
}

/// The `profile` part of what `show` says about `out`.
fn output(scratch: &Scratch) -> Value {
    scratch.profport(["show", "out", "--format", "json"]).exits(0).json()["profile"].take()
}

fn merge(scratch: &Scratch, arguments: &str) -> crate::support::Outcome {
    scratch.profport(["merge"].into_iter().chain(arguments.split(' ')))
}

#[test]
fn llvm_profdatas_spellings_work() {
    let scratch = two_runs();
    scratch.write("pairs", "f g\n");
    scratch.write("words", "-output out\r\n\"b.profraw\" -sparse\r\n");
    for (arguments, records, weight) in [
        ("-o out a.profraw b.profraw", 2, 11),
        ("a.profraw -o=out a.profraw -instr -binary -j4", 2, 2),
        ("-output=out -sparse -num-threads=1 -failure-mode=all a.profraw", 1, 1),
        ("--output out --sparse=false -j 2 -weighted-input=3,b.profraw a.profraw", 2, 31),
        ("--o=out -sparse=true --text --binary --weighted-input 2,a.profraw", 1, 2),
        ("@words a.profraw", 1, 11),
        ("-o out -remapping-file=pairs -- a.profraw", 2, 1),
    ] {
        merge(&scratch, arguments).exits(0).omits("warning");
        let profile = output(&scratch);
        assert_eq!(
            (&profile["records"], &profile["weight"], &profile["version"]),
            (&json!(records), &json!(weight), &json!(12)),
            "{arguments}"
        );
    }
    scratch.profport(["show", "out", "--function", "g"]).exits(0);
}

#[test]
fn its_other_options_are_refused_by_name() {
    let scratch = two_runs();
    for option in
        ["-sample", "--extbinary", "-function=f", "--debug-info=a.out", "-write-prev-version", "-frobnicate"]
    {
        let name = option.trim_start_matches('-').split('=').next().unwrap();
        merge(&scratch, &format!("-o out {option} a.profraw")).exits(2).complains(name);
    }
    assert_eq!(scratch.files(), ["a.profraw", "b.profraw"]);
}

#[test]
fn lists_folders_and_wildcards_name_inputs() {
    let scratch = two_runs();
    scratch.copy("a.profraw", "runs/deep/x,[1].profraw");
    scratch.copy("b.profraw", "runs/y.profraw");
    scratch
        .write("list", "\u{feff}# runs\r\n\r\n a.profraw \r\n# more\r100,runs\r\n1,runs/deep/x,[1].profraw");
    for (arguments, weight) in [("-f list", 1102), ("runs", 11), ("?.prof* runs/*/*[1].profraw", 12)] {
        merge(&scratch, &format!("-o out {arguments}")).exits(0);
        assert_eq!(output(&scratch)["weight"], weight, "{arguments}");
    }
    scratch.write("list", "a.profraw\n0,b.profraw\n");
    merge(&scratch, "-o out -f list").exits(2).complains("list:2:").complains("positive integer");
    merge(&scratch, "-o out *.gone").exits(2).complains("no file matches");
    merge(&scratch, "-o out --failure-mode=all a.profraw gone").exits(2).complains("gone: cannot read");
}

#[test]
fn the_output_may_be_an_input() {
    let scratch = two_runs();
    merge(&scratch, "-o out a.profraw").exits(0);
    merge(&scratch, "-o out out b.profraw").exits(0).omits("warning");
    assert_eq!(output(&scratch)["weight"], 11);
    merge(&scratch, "-o out .").exits(0).complains("older output lies among the inputs");
}

#[test]
fn empty_inputs_are_named_and_never_make_a_profile() {
    let scratch = two_runs();
    scratch.write("zero.profraw", "");
    scratch.write("none.profraw", Raw { flags: 0, ..Raw::of(&[]) }.bytes());
    for mode in ["any", "all", "warn"] {
        let arguments = format!("-o out --failure-mode={mode} zero.profraw none.profraw");
        merge(&scratch, &arguments)
            .exits(2)
            .complains("zero.profraw, none.profraw: empty")
            .complains("_exit")
            .complains("no usable data");
        assert!(!scratch.path("out").exists());
        merge(&scratch, &format!("{arguments} a.profraw"))
            .exits(0)
            .complains("zero.profraw")
            .says("1 of 3 inputs");
        std::fs::remove_file(scratch.path("out")).unwrap();
    }
}

#[test]
fn the_failure_mode_decides_about_a_damaged_input() {
    let scratch = two_runs();
    let mut raw = Raw::of(&[("f", &[100]), ("caller", &[100])]);
    raw.functions[1].calls = Some(vec![(0, 1)]);
    let bytes = raw.bytes();
    scratch.write("cut.profraw", &bytes[..bytes.len() - 8]);
    scratch.write("out", "older");

    let failed = merge(&scratch, "-o out a.profraw cut.profraw").exits(2);
    failed
        .complains("cut.profraw: at byte 296: record 1 `caller`")
        .complains("--failure-mode=all")
        .complains("older out still stands");
    merge(&scratch, "-o out --failure-mode=warn cut.profraw cut.profraw").exits(2).complains("2 of 2 inputs");
    assert_eq!(scratch.read("out"), b"older");

    let report = merge(&scratch, "-o out --failure-mode=all a.profraw cut.profraw --format json").exits(0);
    assert_eq!(
        report.complains("left out cut.profraw").json()["inputs"],
        json!({"merged": 1, "empty": 0, "unusable": 1})
    );
    assert_eq!(output(&scratch)["weight"], 1);
}

#[test]
fn kinds_that_count_different_things_are_never_summed() {
    let scratch = two_runs();
    for (flags, option) in [
        (0, "-fprofile-instr-generate"),
        (IR | 1 << 58, "-pgo-instrument-entry"),
        (IR | 1 << 55, "-pgo-instrument-loop-entries"),
    ] {
        scratch.write("other.profraw", Raw { flags, ..Raw::of(&[("f", &[1])]) }.bytes());
        let refusal = merge(&scratch, "-o out --failure-mode=all a.profraw other.profraw b.profraw").exits(2);
        refusal
            .complains("IR (-fprofile-generate): a.profraw, b.profraw")
            .complains(&format!("{option}): other.profraw"));
    }
    scratch.write("headerless", "f\n1\n1\n5\n");
    scratch.write("sensitive", ":csir\nf\n0x1000000000000001\n1\n7\n");
    merge(&scratch, "-o out headerless a.profraw sensitive").exits(0).says("IR profile").says("weight 13");
}

#[test]
fn raw_files_of_an_older_toolchain_are_read_and_pointed_out() {
    let scratch = two_runs();
    scratch.write("old.profraw", Raw { version: 8, ..Raw::of(&[("f", &[5])]) }.bytes());
    merge(&scratch, "-o out old.profraw").exits(0).says("version 7");
    let mixed = merge(&scratch, "-o out a.profraw old.profraw").exits(0).says("version 12").says("weight 6");
    mixed.complains("different LLVM versions").complains("raw version 8 (LLVM 14 to 17): old.profraw");
}

#[test]
fn a_racy_counter_costs_only_its_record() {
    let scratch = Scratch::new();
    scratch.write("in.profraw", Raw::of(&[("racy", &[1, (1 << 56) + 1]), ("fine", &[4])]).bytes());
    merge(&scratch, "-o out in.profraw")
        .exits(0)
        .complains("`racy` is skipped")
        .complains("-fprofile-update=atomic");
    assert_eq!(output(&scratch)["weight"], 4);
}

#[test]
fn front_end_profiles_of_different_hash_rules_need_a_compiler() {
    let scratch = Scratch::new();
    scratch.write("uncut", ":fe\nf\n0xfedcba9876543210\n1\n1\n");
    scratch.write("cut", ":fe\nf\n0x0edcba9876543210\n1\n2\n");
    merge(&scratch, "-o old uncut").exits(0).says("version 7");
    merge(&scratch, "-o new cut").exits(0).says("version 13");
    merge(&scratch, "-o out old new").exits(2).complains("--for-llvm").complains("LLVM 12 to 21: old");
    merge(&scratch, "-o out old new --for-llvm 19")
        .exits(2)
        .complains("new: this front-end profile cannot be converted");
    merge(&scratch, "-o out old new --for-llvm 22").exits(0).says("version 13").says("1 record, weight 3");
}

#[test]
fn threads_change_neither_the_file_nor_the_messages() {
    let scratch = Scratch::new();
    for run in 0..150 {
        // Counter counts clash, a site overflows, and there are more traces than are kept.
        let counters = "1\n".repeat(run % 3 + 1);
        let callees: String =
            (0..5).map(|callee| format!("g{}:{}\n", run * 5 + callee, run % 7 + 1)).collect();
        let header = format!(":ir\n:temporal_prof_traces\n1\n1\n1\nf{run},\n");
        scratch.write(
            format!("runs/{run}"),
            format!(
                "{header}f{}\n1\n{}\n{counters}main\n1\n1\n1\n1\n0\n1\n5\n{callees}",
                run % 20,
                run % 3 + 1
            ),
        );
    }
    let [one, many] = [1, 7].map(|threads| {
        (merge(&scratch, &format!("-o out -j {threads} runs")).exits(0).stderr, scratch.read("out"))
    });
    assert!(one == many && one.0.contains("counter mismatch"));
    let main = scratch.profport(["show", "out", "--function", "main", "--format", "json"]).json();
    assert_eq!(main["functions"][0]["indirect_calls"][0].as_array().unwrap().len(), 255);
    assert_eq!(main["totals"]["temporal_traces"], 100);
}

#[test]
fn bitmaps_are_written_only_in_a_version_that_reads_them_alike() {
    let scratch = Scratch::new();
    scratch.write("in", ":fe\nf\n1\n1\n1\n$1\n0x5\n");
    merge(&scratch, "--text in --for-llvm 19").exits(0).says("0x5");
    merge(&scratch, "-o out in --for-llvm 18").exits(0).says("version 11").complains("bitmaps are left out");
    merge(&scratch, "--text out").exits(0).omits("0x5");
}
