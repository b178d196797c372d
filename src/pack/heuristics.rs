//! One small case for each rule of the porter, ported as a whole program and as one unit.
//!
//! `scripts/make-heuristics-fixtures.py` makes each case's dumps and profiles from its source.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use super::{Pack, Training, port_unit, write};
use crate::base::io::{Input, Progress};
use crate::binary::Target;
use crate::ir::capture::{Capture, Unit};
use crate::pairing::rules::Rules;
use crate::port::{self, Scope};
use crate::profile::{Profile, Record};

struct Case<'a>(&'a Path);

impl Case<'_> {
    fn unit(&self, side: &str) -> Unit {
        Unit::parse(&std::fs::read(self.0.join(format!("{side}.ll"))).unwrap()).unwrap()
    }

    fn profile(&self, side: &str) -> Profile<'static> {
        // Records borrow from their file.
        let input = Box::new(Input::open(&self.0.join(format!("{side}.proftext"))).unwrap());
        Profile::read(Box::leak(input)).unwrap()
    }

    /// For the program and for the unit, and the weights that the port of the program reports.
    fn ported(&self, rules: &[&str]) -> ([Profile<'static>; 2], String) {
        let (rules, progress) = (Rules::load(rules).unwrap(), Progress::default());
        let (profile, capture) = (self.profile("trained"), Capture::of([self.unit("trained")]));
        let targets = [Target::of_capture(Capture::of([self.unit("target")]))];
        let (ported, matching) =
            port::between((&profile, &capture), &targets, &rules, Scope::Program, &progress).unwrap();
        let fates = profile.records.iter().zip(&ported.fates);
        let left_out: u64 = fates.map(|(record, fate)| fate.split(record.weight())[2]).sum();
        let estimated: f64 = ported.bases.iter().map(|basis| basis.estimated).sum();
        let weights = format!("weight {}, left out {left_out}, estimated {estimated:.0}", profile.weight());
        let program = ported.into_profile(&profile, &targets[0], &matching);

        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("case.profpack");
        write(&path, &mut [Training { name: "case".into(), profile, capture }], &progress).unwrap();
        let input = Input::open(&path).unwrap();
        let (unit, _) = port_unit(&Pack::open(&input).unwrap(), vec![self.unit("target")], &rules).unwrap();
        ([program, unit], weights)
    }
}

fn record<'a>(profile: &'a Profile<'static>, name: &[u8]) -> Option<&'a Record<'static>> {
    profile.records.iter().find(|record| record.name() == name)
}

/// In percent, as `llvm-profdata overlap` gives it for edges.
fn overlap(ported: &Profile<'static>, fresh: &Profile<'static>) -> f64 {
    let share = |count: u64, profile: &Profile<'_>| count as f64 / profile.weight().max(1) as f64;
    let common = fresh
        .records
        .iter()
        .filter_map(|own| Some(own.counters().zip(record(ported, own.name())?.counters())));
    common.flatten().fold(0.0, |sum, (own, other)| sum + 100.0 * share(own, fresh).min(share(other, ported)))
}

fn counts(profile: &Profile<'static>, name: &[u8]) -> String {
    let Some(record) = record(profile, name) else { return "no record".to_owned() };
    let values = record.value_sites().into_iter().flatten().flatten();
    let values = values.map(|(value, count)| format!("{:x}:{count}", value & 0xffff));
    Vec::from_iter(record.counters().map(|count| count.to_string()).chain(values)).join(" ")
}

/// The scores are of the counts that the porter believes. `safe` has what the compiler gets in their place, if that differs.
#[test]
fn each_case_is_ported_as_its_snapshot_says() {
    let entries =
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/heuristics")).unwrap();
    let folders =
        BTreeSet::from_iter(entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()));
    assert!(!folders.is_empty());
    for folder in folders {
        let case = Case(&folder);
        let ((believed, weights), (safe, _)) = (case.ported(&["untrained-is-cold"]), case.ported(&[]));
        let fresh = case.profile("target");
        let [program, unit] = believed.each_ref().map(|ported| overlap(ported, &fresh));
        let mut text = format!("overlap {program:.1}% for the program, {unit:.1}% for the unit\n{weights}\n");
        for name in BTreeSet::from_iter(fresh.records.iter().map(Record::name)) {
            write!(text, "\n{}\n  fresh   {}", String::from_utf8_lossy(name), counts(&fresh, name)).unwrap();
            for (at, scope) in ["program", "unit   "].into_iter().enumerate() {
                let (believed, safe) = (counts(&believed[at], name), counts(&safe[at], name));
                let changed = if safe == believed { String::new() } else { format!("; safe: {safe}") };
                write!(text, "\n  {scope} {believed}{changed}").unwrap();
            }
        }
        insta::with_settings!({ snapshot_path => &folder, prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::allow_duplicates!(insta::assert_snapshot!("ported", text));
        });
    }
}
