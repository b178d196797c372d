//! A kill, a full disk or a folder that cannot be written leaves the old output whole, and no other file.
#![cfg(target_os = "linux")]

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;

use crate::support::{Outcome, Scratch};

/// Holds an input whose output is large, and an older output.
fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in", (0..2000).map(|number| format!("f{number}\n1\n1\n1\n")).collect::<String>());
    scratch.write("out", "older");
    scratch
}

#[track_caller]
fn assert_untouched(scratch: &Scratch) {
    assert_eq!(
        (scratch.files(), scratch.read_text("out")),
        (vec!["in".into(), "out".into()], "older".into())
    );
}

fn merge_after(scratch: &Scratch, setup: &str) -> Outcome {
    let script = format!("{setup}; exec \"$0\" merge -o out in");
    Outcome::of(scratch.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_profport")]))
}

#[test]
fn a_kill_in_mid_write() {
    let scratch = scratch();
    // Passing the limit on file size raises a signal that ends the process on the spot.
    assert_eq!(merge_after(&scratch, "ulimit -c 0; ulimit -f 8").status, None);
    assert_untouched(&scratch);
}

#[test]
fn a_full_disk() {
    let scratch = scratch();
    merge_after(&scratch, "trap '' XFSZ; ulimit -f 8")
        .exits(2)
        .complains("out: cannot write")
        .complains("still stands");
    scratch.profport(["merge", "-o", "/dev/full", "in"]).exits(2).complains("No space left");
    assert_untouched(&scratch);
}

#[test]
fn a_read_only_folder_or_file() {
    const NOBODY: u32 = 65534;
    let (scratch, tools) = (scratch(), Scratch::new());
    let set_mode = |path, mode| std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    // Root may write anywhere, so it hands over to another user, who must be able to reach the program.
    scratch.tool("cp", [env!("CARGO_BIN_EXE_profport").as_ref(), tools.path("profport").as_os_str()]);
    set_mode(tools.path(""), 0o755);
    for (folder, file) in [(0o555, 0o666), (0o777, 0o444)] {
        set_mode(scratch.path(""), folder);
        set_mode(scratch.path("out"), file);
        let mut merge = scratch.command(tools.path("profport"));
        if scratch.path("in").metadata().unwrap().uid() == 0 {
            merge.uid(NOBODY);
        }
        Outcome::of(merge.args(["merge", "-o", "out", "in"]))
            .exits(2)
            .complains("out: cannot write: Permission denied");
        assert_untouched(&scratch);
    }
}

#[test]
fn standard_output_gets_the_profile_alone() {
    let scratch = scratch();
    scratch.profport(["merge", "--text", "-o", "text", "in"]).exits(0);
    for name in ["-", "/dev/stdout"] {
        assert_eq!(
            scratch.profport(["merge", "--text", "-o", name, "in"]).exits(0).stdout,
            scratch.read_text("text")
        );
    }
    scratch.profport(["merge", "in"]).exits(2).complains("-o FILE");
}

#[test]
fn a_report_to_an_open_stream_joins_its_log() {
    let scratch = scratch();
    for (stream, name) in [(2, "/dev/stderr"), (3, "/dev/fd/3")] {
        let script = format!(
            r#"echo before >log; {{ "$0" show in -o {name}; echo after >&{stream}; }} {stream}>>log"#
        );
        scratch.tool("sh", ["-c", &script, env!("CARGO_BIN_EXE_profport")]);
        let log = scratch.read_text("log");
        assert!(log.starts_with("before\n") && log.contains("2,000") && log.ends_with("after\n"), "{log}");
    }
}

#[test]
fn no_file_that_is_read_is_replaced() {
    let scratch = scratch();
    scratch.write("list", "in");
    scratch.write("pairs", "f1 g1");
    scratch.write("capture/deep/a.ll", "");
    for command in [
        "merge -f list -o list",
        "merge in -r pairs -o pairs",
        "port in capture --from capture -o capture/deep/a.ll",
    ] {
        scratch.profport(command.split(' ')).exits(2).complains("is an input");
    }
}

#[test]
fn a_line_break_in_a_path_starts_no_line() {
    let scratch = scratch();
    scratch.write("runs/a\n::error::cut", ":ir\nf\n1\n");
    scratch.write("runs/b\n::error::twice", ":ir\nf\n1\n1\n1\nf\n1\n2\n1\n1\n");
    for command in
        ["merge -o out runs", "merge -o out runs --failure-mode=all", "show runs/b\n::error::twice"]
    {
        let outcome = scratch.profport(command.split(' ')).complains(r"\n::error::");
        assert!(!outcome.stderr.contains("\n::error::"), "{outcome}");
    }
}
