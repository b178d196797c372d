//! The compiler as the oracle for what a build asks a profile for.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Scratch, text_profile};

impl Scratch {
    /// Writes `asked.proftext`, with a record for each function that this clang command would instrument.
    #[track_caller]
    pub fn write_asked_profile(&self, command: &[&str]) {
        let printing = "-print-after=pgo-instr-gen,ctx-instr-gen";
        let options = ["-c", "-o", "asked.tmp", "-fprofile-generate", "-mllvm", printing];
        let ir = self.tool(command[0], command[1..].iter().chain(&options)).stderr;
        let names: BTreeMap<&str, &str> = ir.lines().filter_map(name_variable).collect();
        let shapes: BTreeMap<&str, (u64, Vec<u64>)> = (ir.lines().filter_map(increment))
            .map(|(variable, cfg_hash, counters)| (names[variable], (cfg_hash, vec![1; counters])))
            .collect();
        assert!(!shapes.is_empty(), "no counters in:\n{ir}");
        let records: Vec<_> =
            shapes.iter().map(|(name, (hash, counts))| (name, *hash, &counts[..])).collect();
        self.write("asked.proftext", text_profile(&records));
    }

    /// The report of `check` for that profile.
    #[track_caller]
    pub fn check_asked(&self, targets: &[&str]) -> Value {
        self.check_report(["asked.proftext"].iter().chain(targets))
    }

    /// The target has exactly the functions of that profile, each with its CFG hash and counters.
    #[track_caller]
    pub fn has_what_was_asked(&self, target: &str, case: &[&str]) {
        let report = self.check_asked(&[target]);
        let counts = [&report["summary"]["applies"]["records"], &report["targets"][0]["functions"]];
        assert_eq!(counts, [&report["profile"]["records"]; 2], "{target} of {case:?}: {report:#}");
    }
}

/// `@__profn_f = private constant [5 x i8] c"a.c;f"` gives the variable and the name.
fn name_variable(line: &str) -> Option<(&str, &str)> {
    let (variable, value) = line.split_once(" = ").filter(|(variable, _)| variable.contains("__profn_"))?;
    Some((variable, value.split_once(" c\"")?.1.split('"').next()?))
}

/// The name variable, CFG hash and number of counters in a call that increments one.
fn increment(line: &str) -> Option<(&str, u64, usize)> {
    let arguments = line.split_once("call void @llvm.instrprof.increment(")?.1;
    let variable = arguments[arguments.find('@')?..].split(',').next()?;
    let (cfg_hash, rest) = arguments.split_once(", i64 ")?.1.split_once(", i32 ")?;
    Some((variable, cfg_hash.parse().ok()?, rest.split(',').next()?.parse().ok()?))
}
