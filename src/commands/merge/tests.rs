//! What must hold for any inputs.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

use super::*;
use crate::base::io::Progress;
use crate::profile::tests::{seeded, sorted};
use crate::profile::{self, Flags, Format, Profile, Record, WriteOptions};
use crate::symbol::CfgHash;

/// Profiles of one program, whose records agree in shape. Callees repeat, as unknown ones do.
fn any_runs() -> impl Strategy<Value = Vec<(u64, Profile<'static>)>> {
    let site = || vec((0..5u64, 1..1000u64), 0..4);
    let run =
        btree_map((0..12u8, 0..2u64), (vec(0..1000u64, 3), site(), site()), 1..16).prop_map(|records| {
            let records = records.into_iter().map(|((name, hash), (counters, calls, sizes))| {
                Record::new(vec![b'a' + name], CfgHash(hash), &counters, &[vec![calls], vec![sizes], vec![]])
            });
            Profile::new(Format::Indexed(12), Flags::IR, records.collect())
        });
    vec((1..4u64, run), 1..12)
}

fn merged(sources: &[InputFile], threads: usize) -> Profile<'static> {
    let (options, mut warnings) = (WriteOptions::default(), Vec::new());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let merged =
        pool.install(|| merge(sources, FailureMode::Fail, &options, &Progress::default(), &mut warnings));
    assert_eq!(warnings, Vec::<String>::new());
    merged.unwrap().0
}

fn value_total(profile: &Profile<'_>) -> u64 {
    profile.records.iter().flat_map(Record::value_sites).flatten().flatten().map(|(_, count)| count).sum()
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn totals_add_up_whatever_the_order_and_the_threads(runs in any_runs(), turn in 0..12usize) {
        let folder = tempfile::tempdir().unwrap();
        let (mut sources, workload) = (Vec::new(), std::sync::Arc::<std::path::Path>::from(folder.path()));
        for (number, (weight, run)) in runs.iter().enumerate() {
            let path = folder.path().join(number.to_string());
            profile::write(run, &path, &WriteOptions::default()).unwrap();
            sources.push(InputFile { path, weight: *weight, bytes: 0, training: None, workload: workload.clone() });
        }
        let sum = merged(&sources, 1);
        prop_assert_eq!(sum.weight(), runs.iter().map(|(weight, run)| weight * run.weight()).sum::<u64>());
        prop_assert_eq!(value_total(&sum), runs.iter().map(|(weight, run)| weight * value_total(run)).sum::<u64>());

        sources.reverse();
        sources.rotate_left(turn % runs.len());
        prop_assert_eq!(sorted(&merged(&sources, 3)), sorted(&sum));
    }
}
