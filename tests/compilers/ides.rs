//! What MSBuild's file tracker and Xcode's index store need of a shim. Neither tool runs here.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use super::routes::{has_counts, script, trained};
use crate::support::{Outcome, Scratch};

/// Every file with its date, and every folder.
fn contents(scratch: &Scratch) -> BTreeMap<PathBuf, Option<SystemTime>> {
    let entries = walkdir::WalkDir::new(scratch.path("")).into_iter().map(Result::unwrap);
    let date = |file: std::fs::Metadata| file.is_file().then(|| file.modified().unwrap());
    entries.map(|it| (it.path().to_owned(), date(it.path().metadata().unwrap()))).collect()
}

/// The tracker compiles a source again if a file that it read is newer than the newest that it wrote. So a shared file
/// that calls write to would hide a changed header, and one that they also read would never let the build rest.
#[test]
fn a_call_opens_the_pack_and_writes_only_its_own_objects_and_receipts() {
    let scratch = trained();
    scratch
        .profport(["shims", "app.profpack", "-o", "shims", "--receipts", "receipts", "clang-cl-22"])
        .exits(0);
    ["one.c", "two.c", "debug.c"].iter().for_each(|name| scratch.copy("program.c", name));
    scratch.write("data.c", "int without_code;");
    ["home", "receipts"].iter().for_each(|name| std::fs::create_dir(scratch.path(name)).unwrap());
    for (level, units) in
        [("/O2", &["program"][..]), ("/O2", &["one", "two"]), ("/O2", &["data"]), ("/Od", &["debug"])]
    {
        let before = contents(&scratch);
        let mut call = scratch.command("strace");
        call.args([
            "-f",
            "-e",
            "trace=openat",
            "-e",
            "status=successful",
            "shims/clang-cl-22",
            "/c",
            "/Z7",
            level,
        ]);
        call.args(units.iter().map(|unit| format!("{unit}.c")));
        call.envs(["TMPDIR", "XDG_CACHE_HOME"].map(|name| (name, scratch.path("home"))));
        Outcome::of(&mut call).exits(0).complains("app.profpack\", O_RDONLY");

        let mut written = contents(&scratch);
        written.retain(|path, date| before.get(path) != Some(date));
        assert_eq!(written.len(), 2 * units.len(), "{written:?}");
        for unit in units {
            assert!(written.contains_key(&scratch.path(format!("{unit}.obj"))));
            assert!(written.keys().any(|it| it.to_string_lossy().contains(&format!("receipts/{unit}_c-"))));
        }
    }
}

/// Stands for Apple's clang. Its driver hands the index's options to the compiler proper, which writes to the store.
const INDEXING: &str = r#"#!/bin/bash
while (($#)); do
  case $1 in
    -index-*) index+=" \"$1\" \"$2\""; shift ;;
    *) words+=("$1") ;;
  esac
  shift
done
if [[ ${words[0]} == '-###' ]]; then
  clang-22 "${words[@]}" 2>&1 | sed -E "s|^ \"[^\"]*\" \"-cc1\"| \"$0\" \"-cc1\"$index|" >&2
  exit
fi
[[ $index ]] && echo "${words[0]%%=*}$index" >>store
exec clang-22 "${words[@]}""#;

#[test]
fn only_the_users_command_writes_to_the_index_store() {
    let scratch = trained();
    script(&scratch, "apple-clang", INDEXING);
    scratch
        .profport(["shims", "app.profpack", "-o", "shims", "--receipts", "receipts", "./apple-clang"])
        .exits(0);
    for (option, route) in [("-g", "pipe: "), ("-fmodules", "aside: ")] {
        ["store", "log"].iter().for_each(|name| scratch.write(name, ""));
        let mut call = scratch.command(scratch.path("shims/apple-clang"));
        call.args([
            "-O2",
            option,
            "-index-store-path",
            "store",
            "-index-unit-output-path",
            "/app.build/program.o",
        ]);
        Outcome::of(call.args(["-c", "program.c"]).env("PROFPORT_LOG", "log")).exits(0);
        assert!(scratch.read_text("log").starts_with(route) && has_counts(&scratch.read("program.o")));
        assert_eq!(
            scratch.read_text("store"),
            "-fprofile-instr-use \"-index-store-path\" \"store\" \"-index-unit-output-path\" \"/app.build/program.o\"\n"
        );
    }
}
