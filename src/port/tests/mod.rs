//! What holds of every port, however alike or unlike the two programs are.

mod programs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use self::programs::{FUNCTIONS, program, train};
use super::neutral::neutralise;
use super::{PortedRecords, Scope, Trained, onto};
use crate::base::io::Progress;
use crate::ir::capture::{AnchorKind, Capture, FuncId, Function, Unit};
use crate::ir::graph::Loops;
use crate::profile::tests::seeded;
use crate::profile::{Flags, Format, Profile, Record, Summary};

fn run() -> impl Strategy<Value = (Vec<u8>, u64)> {
    (vec(any::<u8>(), 0..200), prop_oneof![Just(1), Just(1001), Just(1 << 40)])
}

fn ported(
    profile: &Profile<'_>,
    from: &Capture,
    target: &Capture,
    sources: &[Option<FuncId>],
) -> PortedRecords {
    onto(&Trained::new(profile, from, Scope::Program), target, sources, &Progress::default())
}

fn counters<'a>(records: impl IntoIterator<Item = &'a Record<'a>>) -> Vec<Vec<u64>> {
    records.into_iter().map(|record| record.counters().collect()).collect()
}

fn each_to_itself(capture: &Capture) -> Vec<Option<FuncId>> {
    capture.ids().map(Some).collect()
}

/// Ports counters that conserve nothing between two units, and checks that every record fits its function.
pub fn port_both_ways(one: Unit, other: Unit) {
    let captures = [one, other].map(|unit| Capture::of([unit]));
    for [from, target] in [[&captures[0], &captures[1]], [&captures[1], &captures[0]]] {
        let record = |function: &Function| {
            let counters: Vec<u64> = (0..function.counters).map(|at| 1000 >> (at % 7)).collect();
            Record::new(function.name.to_vec(), function.cfg_hash, &counters, &Default::default())
        };
        let profile =
            Profile::new(Format::Indexed(13), Flags::IR, from.functions.iter().map(record).collect());
        let result = ported(&profile, from, target, &crate::pairing::matching::pair_captures(from, target));
        for (function, record) in target.functions.iter().zip(result.records) {
            assert!(record.is_none_or(|record| record.counters().len() == function.counters as usize));
        }
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn flow_is_conserved_between_unrelated_programs(
        from in program(), target in program(), (choices, scale) in run(), is_paired in any::<[bool; 4]>()
    ) {
        let (from, target) = (from.capture(), target.capture());
        let profile = train(&from, &choices, scale);
        let sources: Vec<_> = from.ids().zip(is_paired).map(|(index, is_paired)| is_paired.then_some(index)).collect();
        let result = ported(&profile, &from, &target, &sources);
        for (function, record) in target.functions.iter().zip(&result.records) {
            let Some(record) = record else { continue };
            let counters: Vec<u64> = record.counters().collect();
            prop_assert_eq!((record.cfg_hash(), counters.len()), (function.cfg_hash, function.counters as usize));
            // The edges without a counter follow from conservation, which fails by making one negative.
            let counts = function.graph.edge_counts(&counters);
            prop_assert!(counts.iter().all(|&count| count >= 0), "{counts:?}");
            prop_assert!(counts[0] > 0 || counts.iter().all(|&count| count == 0), "never entered: {counts:?}");
            for anchor in &function.anchors {
                if let AnchorKind::Select { counter, .. } = anchor.kind {
                    let block: i128 = counts[function.graph.leaving(anchor.block)].iter().sum();
                    prop_assert!(i128::from(counters[counter as usize]) <= block);
                }
            }
        }
        for fate in &result.fates {
            prop_assert!(fate.exact >= 0.0 && fate.inferred >= 0.0 && fate.exact + fate.inferred <= 1.0 + 1e-9, "{fate:?}");
        }
        let again = ported(&profile, &from, &target, &sources);
        prop_assert_eq!(counters(result.records.iter().flatten()), counters(again.records.iter().flatten()));
    }

    #[test]
    fn a_build_gets_its_own_counts_back(program in program(), (choices, scale) in run()) {
        let capture = program.capture();
        let profile = train(&capture, &choices, scale);
        let result = ported(&profile, &capture, &capture, &each_to_itself(&capture));
        prop_assert_eq!(counters(result.records.iter().flatten()), counters(&profile.records));
        prop_assert!(result.fates.iter().all(|fate| fate.exact == 1.0));
        prop_assert!(result.bases.iter().all(|basis| basis.inferred + basis.estimated == 0.0));
    }

    #[test]
    fn estimates_for_a_new_branch_are_bounded(
        old in program(), other in program(), choices in vec(any::<u8>(), 1..200),
        edited in 0..FUNCTIONS as usize, place in any::<Index>(), callee in 0..=FUNCTIONS, loops in any::<bool>()
    ) {
        let (from, mut new) = (old.capture(), old);
        let call = new.edit(edited, place, callee, loops, &other);
        let (target, profile) = (new.capture(), train(&from, &choices, 1001));
        let sources = [each_to_itself(&from), vec![None]].concat();
        let trained = Trained::new(&profile, &from, Scope::Program);
        let result = onto(&trained, &target, &sources, &Progress::default());

        // Measured code is not raised.
        for (at, (before, after)) in profile.records.iter().zip(&result.records).enumerate() {
            prop_assert!(at == edited || after.as_ref().is_none_or(|it| it.weight() <= before.weight()));
        }
        // The new call is held to its callee's count.
        let graph = &target.functions[edited].graph;
        let edges = graph.edge_counts(&counters(&result.records[edited])[0]);
        let calls = edges[graph.leaving(call)].iter().sum::<i128>() as f64;
        let copies = from.bodies().filter(|body| body.origin_key() == target.body(FuncId(callee)).origin_key());
        prop_assert!(callee == FUNCTIONS || calls <= copies.filter_map(|body| trained.entry(body)).sum(), "{calls}");
        // The new function is not cold.
        prop_assert!(result.records[FUNCTIONS as usize].as_ref().is_none_or(|record| record.weight() > 0));
        prop_assert_eq!(result.summary, Summary::of(&profile.records, false));
    }

    #[test]
    fn the_compiler_gets_conserved_counts_and_no_idle_loop(program in program(), (choices, scale) in run()) {
        let capture = program.capture();
        let mut result = ported(&train(&capture, &choices, scale), &capture, &capture, &each_to_itself(&capture));
        neutralise(&mut result, &capture, Scope::Unit);
        for (function, record) in capture.functions.iter().zip(&result.records) {
            let Some(record) = record else { continue };
            let (graph, loops) = (&function.graph, Loops::of(&function.graph));
            let edges = graph.edge_counts(&Vec::from_iter(record.counters()));
            prop_assert!(edges[0] > 0 && edges.iter().all(|&count| count >= 0), "{edges:?}");
            for header in graph.blocks().filter(|&it| loops.header(it) == it && graph.reached_without_unwinding()[it]) {
                prop_assert!(edges[graph.leaving(header)].iter().sum::<i128>() > 0, "{header:?} of {edges:?}");
            }
        }
    }

    #[test]
    fn counters_on_other_edges_get_what_training_would_give(program in program(), (choices, scale) in run()) {
        let (from, target) = (program.capture(), program.with_other_counters().capture());
        let result = ported(&train(&from, &choices, scale), &from, &target, &each_to_itself(&from));
        let native = train(&target, &choices, scale);
        prop_assert_eq!(counters(result.records.iter().flatten()), counters(&native.records));
    }
}
