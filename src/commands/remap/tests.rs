//! What must hold for any profile and any pairs.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

use super::*;
use crate::base::io::Input;
use crate::pairing::rules::Rules;
use crate::profile::tests::seeded;
use crate::profile::{Flags, Format, Profile, Record};
use crate::symbol::{CfgHash, NameHash};

/// So few names and hashes that records often meet under one key.
const NAME: &str = "[a-f]";

fn any_profile() -> impl Strategy<Value = Profile<'static>> {
    let calls = vec((NAME, 1..100u64), 0..3);
    btree_map((NAME, 0..2u64), (0..1000u64, calls), 1..10).prop_map(|records| {
        let records = records.into_iter().map(|((name, hash), (count, calls))| {
            let site = calls.iter().map(|(callee, times)| (NameHash::of(callee.as_bytes()).0, *times));
            Record::new(name.into(), CfgHash(hash), &[count], &[vec![site.collect()], vec![], vec![]])
        });
        Profile::new(Format::Indexed(12), Flags::IR, records.collect())
    })
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn weight_is_written_or_reported_as_dropped(
        original in any_profile(),
        lines in vec("(rename|rename|copy|reference) [a-f] [a-f]( 0x[01])?", 0..8),
    ) {
        let mut rules = Rules::load(&[] as &[&str]).unwrap();
        rules.add(&Input::from_bytes("rules", lines.join("\n").into())).unwrap();
        let (renames, mut profile) = (crate::pairing::matching::Renames::by_rules(&original, &rules), original.clone());
        let outcome = apply(&mut profile, &renames, &rules);

        let dropped: u64 = outcome.dropped.iter().map(|record| record.weight).sum();
        prop_assert_eq!(original.weight(), profile.weight() + dropped - outcome.copied_weight);
        prop_assert_eq!(
            original.records.len(),
            profile.records.len() + outcome.dropped.len() - outcome.copied_records
        );
        let keys: foldhash::HashSet<_> = profile.records.iter().map(Record::key).collect();
        prop_assert_eq!(keys.len(), profile.records.len());
    }
}
