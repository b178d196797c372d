//! `pack`, and a pack in the place of a profile.

use crate::port::{TO_WINDOWS, with_captures};
use crate::support::{Scratch, fixture};

const PACK: [&str; 6] = ["pack", "-o", "app.profpack", "--from", "linux", "linux.profdata"];

fn packed() -> Scratch {
    let scratch = with_captures();
    scratch.profport(PACK).exits(0).says("15 records");
    scratch
}

#[test]
fn a_pack_of_each_version_gives_back_its_profile_and_ports_as_its_parts_do() {
    let scratch = packed();
    // Text has all but the binary ids, which a pack no longer keeps.
    scratch.profport(["merge", "--text", "-o", "expected", "linux.profdata"]).exits(0);
    scratch.profport(TO_WINDOWS).exits(0);
    for (pack, version) in [("app.profpack", 4), (&fixture("calc/linux-version-1.profpack"), 1)] {
        scratch.profport(["merge", "--text", "-o", "unpacked", pack]).exits(0);
        assert!(scratch.read("unpacked") == scratch.read("expected"), "{pack}");
        scratch.profport(["port", pack, "windows", "-o", "ported"]).exits(0);
        assert!(scratch.read("ported") == scratch.read("linux.ported.profdata"), "{pack}");
        scratch.profport(["check", pack, "linux", "--strict", "--max-loss", "0"]).exits(0);
        scratch
            .profport(["show", pack])
            .exits(0)
            .says(&format!("version {version}, with the graphs of 15 functions"));
    }
}

#[test]
fn the_bytes_depend_on_neither_threads_nor_folders() {
    let (first, second) = (packed(), with_captures());
    let dump = second.read_text("linux/calc.ll").replace("filename: \"", "filename: \"/home/else/");
    second.write("moved/deep/z.ll", dump);
    second.profport(["pack", "-o", "b", "--from", "moved", "linux.profdata", "-j", "1"]).exits(0);
    assert!(first.read("app.profpack") == second.read("b"));
}

#[test]
fn a_capture_of_another_build_or_one_that_is_not_whole_is_refused() {
    let scratch = with_captures();
    let other = ["pack", "-o", "app.profpack", "--from", "windows", "linux.profdata"];
    scratch.profport(other).exits(2).complains("is not a capture of the build that was trained");
    scratch.write("linux/build.unfinished", "");
    scratch.profport(PACK).exits(2).complains("linux: is incomplete");
    assert!(!scratch.path("app.profpack").exists());
}

#[test]
fn damage_anywhere_is_named() {
    let scratch = packed();
    let whole = scratch.read("app.profpack");
    let flipped = |at: usize| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat();
    let damaged =
        (14..whole.len()).step_by(whole.len() / 12).flat_map(|at| [flipped(at), whole[..at].to_vec()]);
    for bytes in damaged.chain([[&whole[..14], &whole[15..]].concat(), [&whole, &b"\n"[..]].concat()]) {
        scratch.write("bad.profpack", bytes);
        scratch.profport(["show", "bad.profpack"]).exits(2).complains("bad.profpack").complains("Restore it");
    }
    scratch.write("new.profpack", [&whole[..16], &[5], &whole[17..]].concat());
    scratch.profport(["show", "new.profpack"]).exits(2).complains("format version 5");
}

#[test]
fn receipts_of_version_1_give_the_verdict_on_their_own_pack_alone() {
    let (scratch, pack) = (with_captures(), fixture("calc/linux-version-1.profpack"));
    scratch.copy(fixture("calc/windows-version-1.profreceipt"), "receipts/calc.profreceipt");
    let gate = ["check", &pack, "receipts", "--max-loss", "2", "--max-estimated"];
    // Its object is not among the fixtures.
    scratch.profport(gate.iter().chain(&["10"])).exits(3).says("99.1% output-gone").omits("mangling");
    scratch.profport(gate.iter().chain(&["5"])).exits(1).says("8.6% of the target's weight is estimated");
    scratch.profport(["explain", "skipSpace", &pack, "receipts"]).exits(0).says("from the training");
    for command in [&["remap", &pack, "receipts"][..], &["check", &pack, "receipts", "linux-instrumented.o"]]
    {
        scratch.profport(command).exits(2).complains("receipts: holds receipts");
    }
    scratch
        .profport(["check", &pack, "receipts", "-o", "receipts/calc.profreceipt"])
        .exits(2)
        .complains("is an input");
    scratch.profport(["check", &pack, "receipts/calc.profreceipt"]).exits(2).complains("pass its directory");
    scratch.profport(["pack", "-o", "other", "--from", "linux", "linux.profdata", "linux.profdata"]).exits(0);
    scratch
        .profport(["check", "other", "receipts"])
        .exits(1)
        .says("other-pack")
        .complains("1 receipt of another pack");
    scratch.profport(["check", "linux.profdata", "receipts"]).exits(2).complains("only a pack");
    scratch.write("receipts/cut.profreceipt", &scratch.read("receipts/calc.profreceipt")[..60]);
    scratch.profport(["check", &pack, "receipts"]).exits(2).complains("cut.profreceipt: is damaged");
}

#[test]
fn pack_writes_over_no_profile_but_a_pack() {
    let scratch = packed();
    let before = scratch.read("linux.profdata");
    let pack = |file| scratch.profport(["pack", "-o", file, "--from", "linux", file]);
    pack("linux.profdata").exits(2).complains("is an input");
    scratch.write("list", "linux.profdata");
    for input in ["linux.?rofdata", "--input-files=list"] {
        scratch
            .profport(["pack", "-o", "linux.profdata", "--from", "linux", input])
            .exits(2)
            .complains("is an input");
    }
    assert!(scratch.read("linux.profdata") == before);
    pack("app.profpack").exits(0);
}

#[test]
fn a_pack_on_standard_output_has_no_report_behind_it() {
    let scratch = packed();
    let arguments = ["pack", "-o", "-", "--from", "linux", "linux.profdata"];
    let printed = scratch.profport_command().args(arguments).output().unwrap().stdout;
    assert!(printed == scratch.read("app.profpack"));
}

#[test]
fn merge_does_not_write_over_a_pack() {
    let scratch = packed();
    let before = scratch.read("app.profpack");
    scratch.profport(["merge", "-o", "app.profpack", "app.profpack"]).exits(2).complains("is a pack");
    scratch.profport(["merge", "-o", "new.profpack", "linux.profdata"]).exits(2).complains("profport pack");
    assert!(scratch.read("app.profpack") == before);
}

#[test]
fn check_gates_the_estimated_share_only_where_it_can_be_known() {
    let scratch = packed();
    let ported = scratch.profport(["port", "app.profpack", "windows", "--format", "json"]).exits(0).json();
    let checked = scratch.check_report(["app.profpack", "windows"]);
    assert!(
        ported["estimated_percent"].is_f64() && ported["estimated_percent"] == checked["estimated_percent"]
    );
    scratch.profport(["check", "app.profpack", "linux", "--max-estimated", "0"]).exits(0);
    let command = ["check", "app.profpack", "linux-instrumented.o", "--max-estimated", "0"];
    scratch.profport(command).exits(2).complains("nothing shows how much");
}

#[test]
fn a_workload_whose_folder_is_empty_is_named() {
    let scratch = packed();
    std::fs::create_dir(scratch.path("render")).unwrap();
    scratch
        .profport(PACK.iter().chain(&["--balance", "render"]))
        .exits(0)
        .complains("render: this folder holds no file");
}

#[test]
fn the_advice_for_a_pack_is_use_and_never_remap() {
    let outcome = packed().profport(["check", "app.profpack", "windows-instrumented.dll"]).exits(1);
    outcome
        .says("Next These figures are for the unported pack")
        .says("profport use app.profpack")
        .omits("remap");
}
