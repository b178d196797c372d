//! `remap` on real builds: how much it wins back, and that its pairs are the right ones.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::support::{Scratch, corpus, public, share_of, text_profile};

fn trained(program: &str) -> String {
    corpus(&format!("{program}/linux/native.profdata"))
}

fn records(report: &Value) -> impl Iterator<Item = &Value> {
    report["records"].as_array().unwrap().iter()
}

fn weight_percent<'r>(report: &Value, records: impl Iterator<Item = &'r Value>) -> f64 {
    let weight: f64 = records.map(|record| record["weight"].as_f64().unwrap()).sum();
    100.0 * weight / report["profile"]["weight"].as_f64().unwrap()
}

/// Remaps into `out.profdata`, and returns the percentage of the input's weight that applies then.
fn applies_after_remap(scratch: &Scratch, program: &str, target: &str) -> f64 {
    let (profile, image) = (trained(program), corpus(&format!("{program}/{target}/instrumented")));
    let done = scratch
        .profport(["remap", &profile, &image, "-o", "out.profdata", "--format", "json"])
        .exits(0)
        .json();
    let applying = scratch.check_report(["out.profdata", &image])["summary"]["applies"]["weight"].as_f64();
    let weight = |part: &str| done[part]["weight"].as_f64().unwrap();
    let percent = 100.0 * (applying.unwrap() - weight("copied")) / weight("profile");
    println!("{program}, {target}: {percent:.2}% applies after remap");
    percent
}

#[test]
fn remapping_wins_back_most_of_the_weight() {
    let scratch = Scratch::new();
    for (program, target, least) in [
        ("luau", "msvc", 79.0),
        ("luau", "mingw", 93.0),
        ("luau", "macos", 62.0),
        ("rust-v0", "linux-bumped", 99.9),
        ("rust-v0", "msvc", 80.0),
        ("rust", "linux-bumped", 91.0),
        ("rust", "msvc", 58.0),
    ] {
        assert!(applies_after_remap(&scratch, program, target) >= least, "{program}, {target}");
    }
}

#[test]
fn remapping_from_a_pdb_wins_back_nearly_as_much() {
    let scratch = Scratch::new();
    scratch
        .profport(["remap", &trained("luau"), &corpus("luau/msvc/plain/luau.exe"), "-o", "out.profdata"])
        .exits(0);
    let percent =
        share_of(&scratch.check_report(["out.profdata", &corpus("luau/msvc/instrumented")]), "applies");
    println!("luau, msvc: {percent:.2}% applies after remap from the PDB");
    assert!(percent >= 79.0);
}

#[test]
fn names_reconstructed_from_a_pdb_equal_the_compilers() {
    let scratch = Scratch::new();
    // Clearing the function flag of each `S_PUB32` record hides the public symbols, so they are reconstructed too.
    let mut pdb = scratch.read(corpus("luau/msvc/plain/luau.pdb"));
    for offset in
        Vec::from_iter(memchr::memmem::find_iter(&pdb, b"\x0e\x11\x02\0\0\0").filter(|it| it % 4 == 2))
    {
        pdb[offset + 2] = 0;
    }
    scratch.write("hidden.pdb", pdb);
    let publics =
        scratch.tool("llvm-pdbutil-22", ["dump", "-publics", &corpus("luau/msvc/plain/luau.pdb")]).stdout;
    let publics = BTreeSet::from_iter(publics.split('`').filter(|name| name.starts_with('?')));
    scratch.write(
        "publics.proftext",
        text_profile(&Vec::from_iter(publics.iter().map(|name| (name, 1, &[1][..])))),
    );

    for (oracle, profile) in
        [("public symbols", "publics.proftext"), ("native profile", &corpus("luau/msvc/native.profdata"))]
    {
        let report = scratch.check_report([profile, "hidden.pdb"]);
        let reconstructed = records(&report)
            .filter(|it| symbol(&it["counterpart"]["name"]).is_some_and(|it| it.starts_with('?')));
        let (exact, wrong): (Vec<_>, Vec<_>) =
            reconstructed.partition(|it| symbol(&it["name"]) == symbol(&it["counterpart"]["name"]));
        println!("{oracle}: {} exact, and {} wrong: {wrong:#?}", exact.len(), wrong.len());
        let [exact_percent, wrong_percent] =
            [&exact, &wrong].map(|it| weight_percent(&report, it.iter().copied()));
        println!("{oracle}: {exact_percent:.2}% of the weight exact, and {wrong_percent:.2}% wrong");
        assert!(exact.len() >= 1000 && exact_percent >= 99.0 * wrong_percent, "{oracle}");
    }
}

#[test]
fn indirect_calls_follow_their_targets() {
    let scratch = Scratch::new();
    applies_after_remap(&scratch, "luau", "msvc");
    let overlap =
        scratch.tool("llvm-profdata-22", ["overlap", &corpus("luau/msvc/native.profdata"), "out.profdata"]);
    let (_, rest) = overlap.stdout.split_once("IndirectCall profile overlap: ").unwrap();
    let percent: f64 = rest.split('%').next().unwrap().parse().unwrap();
    println!("indirect-call overlap: {percent}%");
    assert!(percent >= 90.0);
}

#[test]
fn written_rules_give_the_same_records_without_the_target() {
    let scratch = Scratch::new();
    for (program, target) in [("luau", "msvc"), ("luau", "macos"), ("rust", "msvc")] {
        applies_after_remap(&scratch, program, target);
        let (profile, image) = (trained(program), corpus(&format!("{program}/{target}/instrumented")));
        scratch.profport(["check", &profile, &image, "--write-rules", "pairs.txt"]).exits(1);
        scratch.profport(["remap", &profile, "--rules", "pairs.txt", "-o", "again.profdata"]).exits(0);
        assert!(scratch.read("again.profdata") == scratch.read("out.profdata"), "{program}, {target}");
    }
}

/// The file name and line at which each symbol of a folder of IR dumps is defined.
fn definition_sites(folder: &str) -> BTreeMap<String, BTreeSet<(String, String)>> {
    let mut sites: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for file in walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap).filter(|it| it.path().is_file())
    {
        let text = std::fs::read_to_string(file.path()).unwrap();
        let nodes: BTreeMap<&str, &str> = text
            .lines()
            .filter(|line| line.starts_with('!'))
            .filter_map(|line| line.split_once(" = "))
            .collect();
        let field =
            |node: &str, name: &str| Some(node.split_once(name)?.1.split([',', ')']).next()?.to_owned());
        let site = |line: &str| {
            let name = line.strip_prefix("define ")?.split_once('@')?.1.split('(').next()?.trim_matches('"');
            let subprogram = nodes[line.split_once("!dbg ")?.1.split(' ').next()?];
            let path = field(nodes[&*field(subprogram, " file: ")?], "filename: ")?;
            Some((
                name.to_owned(),
                (path.rsplit(['/', '\\', '"']).nth(1)?.to_owned(), field(subprogram, " line: ")?),
            ))
        };
        for (name, site) in text.lines().filter_map(site) {
            sites.entry(name).or_default().insert(site);
        }
    }
    sites
}

fn symbol(name: &Value) -> Option<&str> {
    name.as_str()?.rsplit(';').next()
}

#[test]
fn paired_functions_are_defined_in_the_same_place() {
    let (scratch, ours) = (Scratch::new(), definition_sites(&corpus("luau/linux/ir")));
    for target in ["msvc", "mingw", "macos"] {
        let theirs = definition_sites(&corpus(&format!("luau/{target}/ir")));
        let report = scratch.check_report([trained("luau"), corpus(&format!("luau/{target}/instrumented"))]);
        let agree = |record: &&Value| {
            let sites =
                (ours.get(symbol(&record["name"])?)?, theirs.get(symbol(&record["counterpart"]["name"])?)?);
            Some(!sites.0.is_disjoint(sites.1))
        };
        let with = |wanted| weight_percent(&report, records(&report).filter(|it| agree(it) == Some(wanted)));
        println!("{target}: {:.3}% in pairs that are defined apart", with(false));
        assert!(with(true) > 90.0 && with(false) < 0.1, "{target}");
    }
}

/// The same workload ran on both sides, so a right pair with an equal CFG has about the same weight.
#[test]
fn rust_pairs_agree_with_the_native_profile() {
    let scratch = Scratch::new();
    for build in ["rust/msvc", "rust-v0/msvc"] {
        let [native, image] =
            ["native.profdata", "instrumented"].map(|name| corpus(&format!("{build}/{name}")));
        let native = scratch.check_report([&native, &image]);
        let weight = |record: &Value| record["weight"].as_f64().unwrap();
        let weights: BTreeMap<_, _> = records(&native).map(|it| (it["name"].as_str(), weight(it))).collect();
        let report = scratch.check_report([&trained(build.split('/').next().unwrap()), &image]);
        let wrong = records(&report).filter(|it| it["status"] == "renamed").filter(|it| {
            let (ours, theirs) = (weight(it), weights[&it["counterpart"]["name"].as_str()]);
            ours.max(theirs) > 1.25 * ours.min(theirs)
        });
        let percent = weight_percent(&report, wrong);
        println!("{build}: {percent:.3}% in pairs whose weights differ by a quarter");
        assert!(percent < 1.0, "{build}");
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

#[test]
fn a_pdb_finds_what_the_instrumented_image_finds() {
    let (scratch, profile) = (Scratch::new(), trained("luau"));
    let [plain, sure] = ["plain", "instrumented"]
        .map(|it| scratch.check_report([&profile, &corpus(&format!("luau/msvc/{it}"))]));
    assert!(share_of(&plain, "renamed") + share_of(&plain, "unverified") >= 90.0);
    let counterparts = records(&plain).zip(records(&sure)).filter_map(|(record, surely)| {
        symbol(&record["counterpart"]["name"]).zip(symbol(&surely["counterpart"]["name"]))
    });
    let (found, right): (Vec<_>, Vec<_>) =
        counterparts.filter(|(found, right)| found != right && !found.starts_with('?')).unzip();
    let demangled = scratch.tool("llvm-undname-22", &right).stdout;
    assert!(!found.is_empty() && demangled.trim_end().split("\n\n").count() == found.len());
    for (found, right) in found.iter().zip(demangled.split("\n\n")) {
        // A PDB spells types and lambdas in its own way, but has the same identifiers in the same order.
        let mut rest = words(right.lines().nth(1).unwrap());
        let is_spelling =
            |word: &&str| ["const", "long", "unnamed", "tag"].contains(word) || word.parse::<u64>().is_ok();
        let agrees = words(found).filter(|word| !is_spelling(word)).all(|word| rest.any(|it| it == word));
        assert!(agrees, "{found}\n{right}");
    }
    scratch
        .profport(["remap", &profile, &corpus("luau/msvc/plain"), "-o", "out.profdata"])
        .exits(0)
        .says("/map");
}

#[test]
fn a_profile_loses_nothing_in_its_own_plain_build() {
    let scratch = Scratch::new();
    for build in [
        "lua/linux",
        "lua/mingw",
        "lua/msvc",
        "luau/linux",
        "luau/mingw",
        "luau/msvc",
        "rust/linux",
        "rust/msvc",
    ] {
        let report =
            scratch.check_report(["native.profdata", "plain"].map(|it| corpus(&format!("{build}/{it}"))));
        let claimed: Vec<_> =
            records(&report).filter(|it| it["status"] != "unverified" && it["status"] != "unknown").collect();
        assert!(claimed.is_empty(), "{build}: {claimed:#?}");
        assert_eq!(report["findings"], serde_json::json!([]), "{build}");
    }
}

#[test]
fn of_seven_piled_builds_one_set_is_kept_and_nothing_is_summed() {
    let (scratch, piled, one) =
        (Scratch::new(), public("interpn/2025-11-10.profdata"), public("interpn/2025-10-11.profdata"));
    let done =
        scratch.profport(["remap", &piled, &one, "-o", "out.profdata", "--format", "json"]).exits(0).json();
    assert!(done["dropped"]["records"].as_u64().unwrap() > 0);
    let [before, after] = [&piled, "out.profdata"].map(|profile| scratch.check_report([profile, &one]));
    let weights: BTreeSet<_> = records(&before).map(|it| it["weight"].as_u64()).collect();
    assert!(records(&after).all(|it| weights.contains(&it["weight"].as_u64())));
    assert_eq!(after["summary"]["renamed"]["records"], 0);
}
