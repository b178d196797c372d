//! `port`, and `check --from`, on the calculator's captures.

use crate::support::{Scratch, fixture, names_with, share_of, text_profile};

/// `linux` is the compiler's own dump. `windows` is stored in version 1 of the capture format.
pub fn with_captures() -> Scratch {
    let scratch = Scratch::with_calc();
    scratch.copy(fixture("calc/linux.ll"), "linux/calc.ll");
    scratch.copy(fixture("calc/windows-version-1.profunit"), "windows/calc.profunit");
    scratch
}

pub const TO_WINDOWS: [&str; 5] = ["port", "linux.profdata", "windows", "--from", "linux"];

fn as_text(scratch: &Scratch, profile: &str) -> String {
    scratch.profport(["merge", "--text", profile, "-o", "as.proftext"]).exits(0);
    scratch.read_text("as.proftext")
}

#[test]
fn all_of_a_ported_profile_applies() {
    let scratch = with_captures();
    insta::assert_snapshot!(scratch.profport(TO_WINDOWS).exits(0).stdout);
    for target in ["windows", "windows-instrumented.dll"] {
        let report = scratch.check_report(["linux.ported.profdata", target]);
        assert_eq!(share_of(&report, "applies"), 100.0);
        assert!(names_with(&report, "applies").contains("?skipSpace@Lexer@calc@@AEAAXXZ"));
    }
    // The targets of a virtual call go under their new names.
    assert!(as_text(&scratch, "linux.ported.profdata").contains("?apply@Add@calc@@UEBAHHH@Z:30000"));
}

#[test]
fn the_weights_add_up_and_name_what_is_left_out() {
    let report = with_captures().profport(TO_WINDOWS.iter().chain(&["--format", "json"])).exits(0).json();
    let [exact, inferred, left_out] =
        ["exact", "inferred", "left_out"].map(|part| report["weight"][part].as_u64().unwrap());
    let trained = with_captures().profport(["show", "linux.profdata", "--format", "json"]).exits(0).json();
    assert_eq!(trained["profile"]["weight"], exact + inferred + left_out);
    assert!(exact > inferred && inferred > left_out);
    assert_eq!(report["left_out"][0]["name"], "_ZN4calc14withoutShebangEPKcm");
    assert_eq!(report["left_out"][0]["weight"], left_out);
}

#[test]
fn too_much_left_out_misses_the_limit() {
    let port = |limit| with_captures().profport(TO_WINDOWS.iter().chain(&["--max-loss", limit]));
    port("5").exits(0);
    port("0.1").exits(1).complains("over the limit of 0.1%");
}

#[test]
fn a_profile_on_standard_output_has_no_report_after_it() {
    let scratch = with_captures();
    for command in [&TO_WINDOWS[..], &["remap", "linux.profdata", "windows"]] {
        scratch.profport(command.iter().chain(&["--text", "-o", "file"])).exits(0);
        let printed = scratch.profport(command.iter().chain(&["--text", "-o", "-"])).exits(0).stdout;
        assert_eq!(printed, scratch.read_text("file"));
    }
}

#[test]
fn porting_onto_the_trained_build_changes_only_what_never_ran() {
    let (scratch, port) = (with_captures(), ["port", "linux.profdata", "linux", "--from", "linux", "-o"]);
    scratch.profport(port.iter().chain(&["same", "--rules", "untrained-is-cold"])).exits(0);
    assert_eq!(as_text(&scratch, "same"), as_text(&scratch, "linux.profdata"));
    scratch.profport(port.iter().chain(&["safe"])).exits(0);
    let (safe, same) = (as_text(&scratch, "safe"), as_text(&scratch, "same"));
    let changed = Vec::from_iter(same.split("\n\n").filter(|record| !safe.contains(record)));
    // One has a loop that was never entered, and the other never ran.
    assert!(matches!(changed[..], [idle, _] if idle.contains("withoutShebang")), "{changed:?}");
    assert!(!safe.contains(changed[1].lines().next().unwrap()));
}

#[test]
fn a_profile_survives_the_way_back() {
    let scratch = with_captures();
    scratch.profport(TO_WINDOWS).exits(0);
    scratch.profport(["port", "linux.ported.profdata", "linux", "--from", "windows", "-o", "back"]).exits(0);
    let (back, original) = (as_text(&scratch, "back"), as_text(&scratch, "linux.profdata"));
    let skip_space = |text: &str| text.split("\n\n").find(|it| it.contains("skipSpace")).unwrap().to_owned();
    assert_eq!(skip_space(&back), skip_space(&original));
}

#[test]
fn the_output_does_not_depend_on_threads_or_on_how_a_dump_was_saved() {
    let scratch = with_captures();
    scratch.profport(TO_WINDOWS).exits(0);
    let (expected, dump) = (scratch.read("linux.ported.profdata"), scratch.read_text("linux/calc.ll"));
    let utf16 = format!("\u{feff}{dump}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let among_messages = format!("calc.cpp:1:1: warning: unused\n{dump}1 warning generated.\n");
    let texts = [
        format!("\u{feff}{}", dump.replace('\n', " \r\n")),
        dump.replace("  ", "\t").replace('\n', "\r"),
        among_messages,
    ];
    for (threads, saved) in (1..).zip(texts.map(String::into_bytes).into_iter().chain([utf16])) {
        scratch.write("linux/calc.ll", saved);
        let mut command = scratch.profport_command();
        crate::support::Outcome::of(command.args(TO_WINDOWS).env("RAYON_NUM_THREADS", threads.to_string()))
            .exits(0);
        assert!(scratch.read("linux.ported.profdata") == expected, "form {threads}");
    }
}

#[test]
fn a_capture_of_another_build_is_refused() {
    let scratch = with_captures();
    let swapped = ["linux.profdata", "linux", "--from", "windows"];
    for command in ["port", "check"] {
        let outcome = scratch.profport([command].iter().chain(&swapped)).exits(2);
        outcome.complains("windows").complains("is not a capture of the build that was trained");
    }
    scratch.write("edited.proftext", text_profile(&[("calc_checksum", 7, &[100, 25])]));
    scratch
        .profport(["port", "edited.proftext", "windows", "--from", "linux"])
        .exits(2)
        .complains("another CFG");
    assert!(!scratch.files().iter().any(|name| name.contains("ported")));
}

#[test]
fn profiles_that_cannot_be_ported_point_to_import_or_remap() {
    let scratch = with_captures();
    for (header, kind, advice) in [
        (":fe", "a front-end profile", "profport pack"),
        (":ir\n:single_byte_coverage", "a coverage profile", "profport remap"),
    ] {
        scratch.write("p.proftext", format!("{header}\ncalc_checksum\n1\n1\n5\n"));
        let outcome = scratch.profport(["port", "p.proftext", "windows", "--from", "linux"]);
        outcome.exits(2).complains("p.proftext").complains(kind).complains(advice);
    }
}

#[test]
fn both_builds_must_be_captures() {
    let scratch = with_captures();
    for (target, from) in [("windows-plain.dll", "linux"), ("windows", "linux-instrumented.o")] {
        let outcome = scratch.profport(["port", "linux.profdata", target, "--from", from]);
        outcome.exits(2).complains("is not a capture").complains("profport capture");
    }
    scratch.write("emitted/a.ll", "source_filename = \"a.c\"\ndefine void @f() {\n  ret void\n}\n");
    let outcome = scratch.profport(["port", "linux.profdata", "emitted", "--from", "linux"]);
    outcome.exits(2).complains("-emit-llvm will not do");
}

#[test]
fn a_damaged_unit_is_named() {
    let scratch = with_captures();
    let (unit, dump) = (scratch.read("windows/calc.profunit"), scratch.read("linux/calc.ll"));
    for (bytes, cause) in [
        (unit[..unit.len() - 9].to_vec(), "damaged"),
        ([&unit[..16], &[99], &unit[17..]].concat(), "format version 99"),
        (Vec::new(), "calc.profunit"),
    ] {
        scratch.write("windows/calc.profunit", bytes);
        scratch.profport(TO_WINDOWS).exits(2).complains("calc.profunit").complains(cause);
    }
    scratch.write("windows/calc.profunit", unit);
    scratch.write("linux/calc.ll", &dump[..dump.len() / 3]);
    scratch.profport(TO_WINDOWS).exits(2).complains("calc.ll:").complains("ends inside this function");
}
