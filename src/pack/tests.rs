//! Porting one unit from the released pack.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::exercise::{self, PACK, PACK_V1, PACK_V2, RECEIPT, RECEIPT_V1, WINDOWS};
use super::tampering::{tampered_pack, tampered_receipt};
use super::{Pack, Receipt, port_unit};
use crate::base::io::Input;
use crate::commands::load;
use crate::ir::capture::{Capture, Unit};
use crate::pairing::matching::own_keys;
use crate::pairing::rules::Rules;
use crate::profile::{Profile, Summary};

fn ported(units: Vec<Unit>, llvm: u32) -> (Receipt, Profile<'static>) {
    let (input, rules) =
        (Input::from_bytes("pack", PACK_V1.into()), Rules::load(&["untrained-is-cold"]).unwrap());
    let (profile, receipt) = port_unit(&Pack::open(&input).unwrap(), units, &rules).unwrap();
    let options =
        crate::profile::WriteOptions { for_llvm: Some(llvm), keep_summary: true, ..Default::default() };
    (receipt, Profile::from_indexed(&crate::profile::to_bytes(&profile, &options).unwrap()).unwrap())
}

/// If this fails, a key has changed its meaning, and that needs a new version of the format.
#[test]
fn the_index_of_a_released_pack_finds_each_function_by_each_key() {
    let capture = Capture::of([Unit::parse(include_bytes!("../../fixtures/calc/linux.ll")).unwrap()]);
    for bytes in [PACK_V1, PACK_V2, PACK] {
        let input = Input::from_bytes("pack", bytes.into());
        let pack = Pack::open(&input).unwrap();
        let linux = pack.training(Some("x86_64-linux-gnu")).unwrap();
        for id in capture.ids() {
            let [name, without_folders, others @ ..] = own_keys(capture.body(id));
            let number = linux.find(name).next().unwrap();
            let mut keys = others.into_iter().chain((pack.version > 1).then_some(without_folders));
            assert!(keys.all(|key| linux.find(key).any(|found| found == number)));
        }
    }
}

#[test]
fn a_function_gets_the_same_counts_alone_as_with_the_rest_and_always_the_whole_summary() {
    let (_, whole) = ported(vec![Unit::decode(WINDOWS).unwrap()], 22);
    let trained = Profile::from_indexed(include_bytes!("../../fixtures/calc/linux.profdata")).unwrap();
    for name in ["?skipSpace@Lexer@calc@@AEAAXXZ", "calc_checksum", "no such function"] {
        let mut unit = Unit::decode(WINDOWS).unwrap();
        unit.functions.retain(|function| *function.name == *name.as_bytes());
        let (receipt, alone) = ported(vec![unit], 14);
        let expected = whole.records.iter().filter(|record| record.name() == name.as_bytes());
        assert_eq!(Vec::from_iter(&alone.records), Vec::from_iter(expected), "{name}");
        assert_eq!(alone.stored_summary, Some(Summary::of(&trained.records, false)));
        assert_eq!(receipt.functions.len(), alone.records.len());
        assert_eq!(alone.oldest_llvm().map(|llvm| llvm <= 14), Some(true));
    }
}

proptest! {
    #![proptest_config(crate::profile::tests::seeded(128))]

    #[test]
    fn a_changed_pack_or_receipt_is_used_or_refused_by_name(
        place in 0..7_usize,
        edits in vec((any::<Index>(), prop_oneof![any::<u8>(), 0..4u8]), 1..4),
    ) {
        let edit = |mut bytes: Vec<u8>| {
            edits.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
            bytes
        };
        let outcomes = [
            exercise::pack(&tampered_pack(PACK, place, edit)),
            load::exercise_receipt(&tampered_receipt([RECEIPT, RECEIPT_V1][place % 2], edit)),
        ];
        for error in outcomes.into_iter().filter_map(Result::err) {
            prop_assert!(error.path().is_some(), "{error}");
        }
    }
}
