//! Which function is which. A profile stands in for the target, and equal hashes keep the CFG from helping.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::support::{Scratch, fixture, text_profile};

/// Checks records against a target that has these (name, CFG hash) pairs.
fn check(ours: &[(&str, u64)], theirs: &[(&str, u64)], rules: &str) -> Value {
    let scratch = Scratch::new();
    for (file, functions) in [("ours", ours), ("theirs", theirs)] {
        let records: Vec<_> = functions.iter().map(|&(name, hash)| (name, hash, &[1u64][..])).collect();
        scratch.write(file, text_profile(&records));
    }
    scratch.write("rules", rules);
    scratch.check_report(["ours", "theirs", "--rules", "rules"])
}

/// `status cause counterpart` for each of `ours`, in order.
fn verdicts(ours: &[(&str, u64)], theirs: &[(&str, u64)], rules: &str) -> Vec<String> {
    let report = check(ours, theirs, rules);
    let verdict = |&(name, _): &(&str, u64)| {
        let record = report["records"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
        let fields = [&record["status"], &record["cause"], &record["counterpart"]["name"]];
        fields.iter().filter_map(|field| field.as_str()).collect::<Vec<_>>().join(" ")
    };
    ours.iter().map(verdict).collect()
}

fn by_name(ours: &[&str], theirs: &[&str], rules: &str) -> Vec<String> {
    let [ours, theirs] = [ours, theirs].map(|names| names.iter().map(|&name| (name, 7)).collect::<Vec<_>>());
    verdicts(&ours, &theirs, rules)
}

/// The symbols that clang gives the functions of zoo.cpp, with the number that each function reports.
fn zoo(triple: &str) -> BTreeMap<String, String> {
    let text = std::fs::read_to_string(fixture(&format!("names/{triple}.txt"))).unwrap();
    let entry = |line: &str| line.split_once(' ').map(|(tag, name)| (name.to_owned(), tag.to_owned()));
    text.lines().filter_map(entry).collect()
}

/// The source lines of the functions that found no counterpart. A wrong one fails the test.
fn unpaired_in_zoo(from: &str, to: &str, rules: &str) -> BTreeSet<String> {
    let (ours, theirs) = (zoo(from), zoo(to));
    let [our_names, their_names] =
        [&ours, &theirs].map(|zoo| zoo.keys().map(|name| (&**name, 7)).collect::<Vec<_>>());
    let source = std::fs::read_to_string(fixture("names/zoo.cpp")).unwrap();
    let mut unpaired = BTreeSet::new();
    for record in check(&our_names, &their_names, rules)["records"].as_array().unwrap() {
        let tag = &ours[record["name"].as_str().unwrap()];
        match record["counterpart"]["name"].as_str() {
            Some(counterpart) => assert_eq!(&theirs[counterpart], tag, "{record}"),
            None => {
                let line = source.lines().nth(tag.parse::<usize>().unwrap() / 1000 - 1).unwrap();
                unpaired.insert(line.to_owned());
            }
        }
    }
    unpaired
}

const LINUX: &str = "x86_64-linux-gnu";
const MSVC: &str = "x86_64-pc-windows-msvc";
/// A profile does not say where it was trained, and the zoo has no library code to tell by.
const LONG_LONG: &str =
    "may long = long long\nmay unsigned long = unsigned long long\nmay __va_list_tag* = char*\n";

#[test]
fn every_corner_of_cxx_pairs_between_linux_and_msvc() {
    assert_eq!(unpaired_in_zoo(LINUX, MSVC, ""), BTreeSet::new());
    assert_eq!(unpaired_in_zoo(MSVC, LINUX, ""), BTreeSet::new());
}

#[test]
fn every_corner_of_cxx_pairs_from_linux_to_the_other_platforms() {
    assert_eq!(unpaired_in_zoo(LINUX, "x86_64-w64-windows-gnu", LONG_LONG), BTreeSet::new());
    assert_eq!(unpaired_in_zoo(LINUX, "arm64-apple-macos", LONG_LONG), BTreeSet::new());
    assert_eq!(
        unpaired_in_zoo(LINUX, "i686-pc-windows-msvc", "may unsigned long = unsigned int"),
        BTreeSet::new()
    );
}

#[test]
fn an_overload_is_never_given_anothers_counterpart() {
    // f(long) and f(long long), of which the target kept only the second.
    assert_eq!(
        by_name(&["_Z1fl", "_Z1fx"], &["?f@@YAX_J@Z"], ""),
        ["missing not-in-target", "renamed mangling-scheme ?f@@YAX_J@Z"]
    );
    // One f(long), which may have been written as `long` or as `int64_t`.
    assert_eq!(by_name(&["_Z1fl"], &["?f@@YAX_J@Z", "?f@@YAXJ@Z"], ""), ["ambiguous several-candidates"]);
    assert_eq!(by_name(&["_Z1fx"], &["?f@@YAXJ@Z"], ""), ["missing not-in-target"]);
}

#[test]
fn an_instance_keeps_its_own_integer_type_where_that_has_the_same_width() {
    let (long, long_long) = ("_Z1fImEvNSt3__14pairIiiEE", "_Z1fIyEvNSt3__14pairIiiEE");
    assert_eq!(
        by_name(&["_Z1fImEvSt4pairIiiE"], &[long, long_long], "may unsigned long = unsigned long long"),
        [format!("renamed standard-library {long}")]
    );
}

#[test]
fn a_lambda_with_another_number_needs_its_cfg_to_agree() {
    let (first, second) = ("a.cpp;_ZZ1fvENK3$_0clEv", "a.cpp;_ZZ1fvENK3$_1clEv");
    assert_eq!(verdicts(&[(first, 1)], &[(second, 2)], ""), ["missing not-in-target"]);
    assert_eq!(verdicts(&[(first, 1)], &[(second, 1)], ""), [format!("renamed mangling-detail {second}")]);
}

#[test]
fn each_difference_has_its_cause() {
    let cases = [
        ("_Z1fRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE", "_Z1fRKSs", "standard-library"),
        ("_Z1fRSt6vectorIiSaIiEE", "_Z1fRNSt3__16vectorIiNS_9allocatorIiEEEE", "standard-library"),
        (
            "_Z1fN9__gnu_cxx17__normal_iteratorIPiSt6vectorIiSaIiEEEE",
            "_Z1fNSt3__111__wrap_iterIPiEE",
            "standard-library",
        ),
        ("_ZNSt3__11fB8ne200100Ev", "_ZNSt3__11fB8ne210106Ev", "abi-tag"),
        ("_ZN1AC2Ev", "_ZN1AC1Ev", "constructor-variant"),
        ("a/x.c;f", r"C:\src\x.c;f", "source-path"),
        ("a/x.c;_ZL1fv.__uniq.12", "b/x.c;_ZL1fv.__uniq.34", "source-path"),
        ("x.c;f", "x.c:f", "name-separator"),
        ("x.c;f", "f", "linkage"),
        ("f", "_f@4", "mangling-scheme"),
        ("_ZN1AD0Ev", "??_GA@@UEAAPEAXI@Z", "mangling-scheme"),
        ("_ZThn8_N1A1fEv", "?f@A@@W7EAAXXZ", "mangling-scheme"),
        ("_ZN1a1f17h0000000000000001E", "_ZN1a1f17h0000000000000002E", "crate-hash"),
        ("a.1-cgu.0;_ZN1a1f17h0000000000000001E", "a.1-cgu.5;_ZN1a1f17h0000000000000001E", "codegen-unit"),
        ("_ZN1a1f17h0000000000000001E", "_RNvCs1_1a1f", "mangling-scheme"),
    ];
    for (ours, theirs, cause) in cases {
        assert_eq!(by_name(&[ours], &[theirs], ""), [format!("renamed {cause} {theirs}")]);
    }
}

#[test]
fn new_compilers_fall_back_to_the_colon() {
    assert_eq!(by_name(&["x.c:f"], &["x.c;f"], ""), ["applies x.c;f"]);
    assert_eq!(by_name(&["x.c:f", "x.c;f"], &["x.c;f"], ""), ["missing not-in-target", "applies x.c;f"]);
}

#[test]
fn statics_of_one_name_stay_with_their_files() {
    assert_eq!(
        by_name(
            &["/b/net/io.c;init", "/b/gfx/io.c;init", "/b/os/unix.c;init"],
            &["gfx/io.c;init", "net/io.c;init", "os/win.c;init"],
            ""
        ),
        ["renamed source-path net/io.c;init", "renamed source-path gfx/io.c;init", "missing not-in-target"]
    );
    assert_eq!(by_name(&["a/x.c;f", "b/x.c;f"], &["c/x.c;f"], ""), ["ambiguous several-candidates"; 2]);
}

#[test]
fn a_static_is_a_global_only_if_their_cfgs_agree() {
    assert_eq!(verdicts(&[("x.c;f", 1)], &[("f", 2)], ""), ["missing not-in-target"]);
}

#[test]
fn in_a_crate_that_kept_its_hash_another_symbol_is_another_instance() {
    let [kept, gone, new] = ["4keep17h0000000000000001E", "1f17h0000000000000002E", "1f17h0000000000000003E"]
        .map(|name| format!("_ZN1a{name}"));
    assert_eq!(by_name(&[&gone, &kept], &[&new, &kept], "")[0], "missing not-in-target");
}

#[test]
fn a_set_that_is_asked_for_also_leads_back_to_linux() {
    let scratch = Scratch::new();
    scratch.write("mingw", text_profile(&[("_Z1gy", 1, &[1])]));
    scratch.write("linux", text_profile(&[("_ZNSt6vectorIiSaIiEE7reserveEm", 1, &[1]), ("_Z1gm", 1, &[1])]));
    let status = |rules: &[&str]| {
        let report = scratch.check_report([&["mingw", "linux"], rules].concat());
        report["records"][0]["status"].clone()
    };
    assert_eq!([status(&[]), status(&["--rules", "linux-to-mingw"])], ["missing", "renamed"]);
}

#[test]
fn a_name_that_cannot_be_parsed_still_matches_exactly() {
    assert_eq!(by_name(&["_Z3f", "_Z9g"], &["_Z3f"], ""), ["applies _Z3f", "missing name-not-parsed"]);
}

#[test]
fn a_name_that_msvc_hashed_is_a_candidate_and_no_more() {
    let long = format!("_Z5000{}v", "f".repeat(5000));
    let hashed = "??@0123456789abcdef0123456789abcdef@";
    assert_eq!(
        by_name(&[&long, "_Z1gv"], &[hashed], ""),
        ["ambiguous several-candidates", "missing not-in-target"]
    );
}

#[test]
fn legacy_rust_instances_pair_only_where_the_cfg_tells_them_apart() {
    let names: Vec<String> = (0..6).map(|number| format!("_ZN1a1f17h000000000000000{number}E")).collect();
    let ours = [(&*names[0], 1), (&*names[1], 2), (&*names[2], 2)];
    let theirs = [(&*names[3], 2), (&*names[4], 2), (&*names[5], 1)];
    let ambiguous = "ambiguous several-candidates";
    assert_eq!(
        verdicts(&ours, &theirs, ""),
        [&format!("renamed crate-hash {}", names[5]), ambiguous, ambiguous]
    );
}

#[test]
fn llvms_fragment_rules_work_between_any_manglings() {
    let rules = "# as for llvm-cxxmap\nname 3old N2ns3newE\ntype i l\nencoding 1gv 1hv\n";
    assert_eq!(
        by_name(
            &["_ZN3old1fEi", "_Z1gv", "_ZN3old1kEv"],
            &["_ZN2ns3new1fEl", "_Z1hv", "?k@new@ns@@YAXXZ"],
            rules
        ),
        ["renamed rule _ZN2ns3new1fEl", "renamed rule _Z1hv", "renamed mangling-scheme ?k@new@ns@@YAXXZ"]
    );
}

#[test]
fn users_can_declare_their_own_types_the_same() {
    let (ours, theirs) = ("_Z1fN2os6HandleIiEE", "_Z1fN3win6HandleIiLb1EEE");
    assert_eq!(by_name(&[ours], &[theirs], ""), ["missing not-in-target"]);
    let rule = "same os::Handle<$T> = win::Handle<$T, true>";
    assert_eq!(by_name(&[ours], &[theirs], rule), [format!("renamed rule {theirs}")]);
}

#[test]
fn a_static_follows_its_cfg_into_another_file() {
    assert_eq!(
        verdicts(&[("unity_0.c;f", 1)], &[("unity_12.c;f", 1)], ""),
        ["renamed source-path unity_12.c;f"]
    );
    assert_eq!(verdicts(&[("sha1.c;f", 1)], &[("sha256.c;f", 2)], ""), ["missing not-in-target"]);
    let scratch = Scratch::new();
    scratch.write("ours", text_profile(&[("unity_0.c;f", 1, &[1, 2])]));
    scratch.write("theirs", text_profile(&[("hot.c;f", 1, &[0, 0])]));
    assert_eq!(scratch.check_report(["ours", "theirs"])["records"][0]["counterpart"]["name"], "hot.c;f");
}

#[test]
fn a_unique_internal_name_is_the_c_function_that_it_mangles() {
    let (unique, plain) = ("a.c;_ZL6crunchi.__uniq.123", "a.c;crunch");
    assert_eq!(by_name(&[unique], &[plain], ""), [format!("renamed source-path {plain}")]);
    assert_eq!(by_name(&[plain], &[unique], ""), [format!("renamed source-path {unique}")]);
}

#[test]
fn rust_instances_that_remap_left_over_are_not_missing() {
    let name = |path: &str, hash: u32| format!("_ZN1a{path}17h{hash:016}E");
    let ours = [name("1f", 2), name("1f", 3), name("4keep", 1)];
    let theirs = [name("1f", 4), name("1f", 5), name("4keep", 1)];
    let found = by_name(&ours.each_ref().map(String::as_str), &theirs.each_ref().map(String::as_str), "");
    assert_eq!(found[..2], ["ambiguous several-candidates"; 2]);
}
