//! The reader on real and written dumps, and both forms of a unit under damage.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::*;
use crate::ir::graph::EdgeKind;

const DUMP: &[u8] = include_bytes!("../../../fixtures/calc/linux.ll");
/// Every release must read these files. A new version of the format adds a fixture, and leaves these.
const VERSION_1: &[u8] = include_bytes!("../../../fixtures/calc/windows-version-1.profunit");
const VERSION_2: &[u8] = include_bytes!("../../../fixtures/calc/linux-version-2.profunit");

fn only_function(body: &str) -> Function {
    let dump = format!(
        "source_filename = \"a.c\"\n@__profn_f = private constant [1 x i8] c\"f\"\ndefine void @f() {{\n\
         call void @llvm.instrprof.increment(ptr @__profn_f, i64 1, i32 1, i32 0)\n{body}\n}}\n"
    );
    Unit::parse(dump.as_bytes()).unwrap().functions.remove(0)
}

#[test]
fn the_compilers_hashes_are_reproduced_from_a_dump_and_from_version_1() {
    for (unit, functions) in [(Unit::parse(DUMP), 15), (Unit::decode(VERSION_1), 14)] {
        let reproduced: Vec<bool> =
            unit.unwrap().functions.iter().map(Function::hash_is_reproduced).collect();
        assert_eq!(reproduced, vec![true; functions]);
    }
}

fn as_stored(dump: &[u8]) -> Unit {
    let mut unit = Unit::parse(dump).unwrap();
    assert!(
        unit.functions.iter().any(|it| it.is_noinline) && !unit.functions.iter().all(|it| it.is_noinline)
    );
    unit.functions.iter_mut().for_each(|it| it.is_noinline = false);
    unit
}

/// This also holds the fingerprints of operands to the stored ones.
#[test]
fn version_2_holds_what_its_dump_does() {
    let unit = Unit::decode(VERSION_2).unwrap();
    assert_eq!(Origin::of(&unit).unwrap().map(|origin| origin.llvm), Some(22));
    assert_eq!(Unit { origin: Vec::new(), ..unit }, as_stored(DUMP));
}

#[test]
fn the_copy_that_is_kept_does_not_depend_on_the_order_of_the_units() {
    let unit = |callee: &str| {
        let function = only_function(&format!("{}ret void", "call void @g()\n".repeat(callee.len())));
        let (symbols, scopes) = (vec![b"f"[..].into(), callee.as_bytes().into()], vec![Scope::default()]);
        Unit { functions: vec![function], symbols, scopes, ..Unit::default() }
    };
    let [forward, backward] = [["g", "gg", "ggg"], ["ggg", "gg", "g"]].map(|callees| {
        let capture = Capture::of(callees.map(unit));
        capture.functions.iter().map(|function| function.anchors.len()).collect::<Vec<_>>()
    });
    assert_eq!((forward.len(), forward), (1, backward));
}

#[test]
fn a_stored_unit_reads_back() {
    let unit = Unit { origin: b"{}".into(), ..as_stored(DUMP) };
    let folder = tempfile::tempdir().unwrap();
    store_unit(folder.path(), "obj/calc.o", &unit, b"stamp").unwrap();
    let path = unit_path(folder.path(), "obj/calc.o");
    assert_eq!(Unit::decode(&std::fs::read(&path).unwrap()).unwrap(), unit);
    assert_eq!(stored_fingerprint(&path).unwrap(), b"stamp");
}

#[test]
fn a_changed_header_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    store_unit(folder.path(), "a.o", &Unit { origin: b"{}".into(), ..Unit::default() }, b"").unwrap();
    let stored = std::fs::read(unit_path(folder.path(), "a.o")).unwrap();
    let at = memchr::memmem::find(&stored, b"{}").unwrap();
    let changed = [&stored[..at], b"[]", &stored[at + 2..]].concat();
    assert!(Unit::decode(&changed).unwrap_err().to_string().contains("checksum"));
}

#[test]
fn an_address_is_taken_by_tables_and_operands_but_not_by_calls() {
    let dump = "source_filename = \"a.c\"
        @table = global [2 x ptr] [ptr @listed, ptr @variable]
        @variable = global [8 x i8] c\"@called \"
        @llvm.used = appending global [1 x ptr] [ptr @called]
        define void @f() {
          call void @called(ptr @passed)
          store ptr blockaddress(@f, %end), ptr @variable
          ret void
        }
        declare void @called(ptr)
        declare void @listed()
        declare void @passed()";
    let unit = Unit::parse(dump.as_bytes()).unwrap();
    let taken: Vec<&[u8]> = unit.address_taken.iter().map(|&it| &*unit.symbols[it as usize]).collect();
    assert_eq!(taken, [b"listed", b"passed"]);
}

#[test]
fn operands_differ_by_constant_variable_and_field_but_not_by_type_or_register() {
    let operands = |call: &str| only_function(&format!("{call}\nret void")).anchors[0].operands;
    let distinct = [
        "call void @log(i32 1)",
        "call void @log(i32 2)",
        "call void @log(ptr @a)",
        "call void @log(ptr @b)",
        "%f = getelementptr i8, ptr %p, i64 8\ncall void @log(ptr %f)",
        "call void @log(ptr %p)",
    ];
    assert_eq!(std::collections::BTreeSet::from(distinct.map(operands)).len(), distinct.len());
    assert_eq!(operands("call void @log(ptr align 8 %7, i64 noundef 1)"), operands(distinct[0]));
}

#[test]
fn a_unit_that_compresses_too_well_to_be_trusted_still_reads_back() {
    let unit = Unit { triple: "a".repeat(33 << 20), ..Unit::default() };
    let folder = tempfile::tempdir().unwrap();
    store_unit(folder.path(), "a.o", &unit, b"").unwrap();
    assert!(Unit::decode(&std::fs::read(unit_path(folder.path(), "a.o")).unwrap()).unwrap() == unit);
}

#[test]
fn every_terminator_has_its_successors_in_the_compilers_order() {
    let function = only_function(
        "invoke void @g()\n to label %b unwind label %dispatch
         b:\n callbr void asm \"\", \"!i\"()\n to label %c [label %d]
         c:\n indirectbr ptr %p, [label %d, label %\"the end\"]
         d:\n switch i32 %n, label %c [\n i32 -7, label %\"the end\"\n ]
         dispatch:\n %s = catchswitch within none [label %handler] unwind label %cleanup
         handler:\n %h = catchpad within %s []\n catchret from %h to label %\"the end\"
         cleanup:\n %k = cleanuppad within none []\n cleanupret from %k unwind to caller
         \"the end\":\n ret void",
    );
    let edges: Vec<_> = function.graph.edges()[1..].iter().map(|it| (it.from.0, it.to.0, it.kind)).collect();
    use EdgeKind::{Abort, Case, Plain, Return, Unwind};
    #[rustfmt::skip]
    assert_eq!(edges, [
        (1, 2, Plain), (1, 5, Unwind), (2, 3, Plain), (2, 4, Plain), (3, 4, Plain), (3, 8, Plain), (4, 3, Plain),
        (4, 8, Case(-7)), (5, 7, Unwind), (5, 6, Plain), (6, 8, Plain), (7, 0, Abort), (8, 0, Return),
    ]);
}

#[test]
fn a_stored_unit_that_is_cut_anywhere_is_refused() {
    for stored in [VERSION_1, VERSION_2] {
        assert!((0..stored.len()).all(|length| Unit::decode(&stored[..length]).is_err()));
    }
}

#[test]
fn a_dump_that_is_cut_is_refused_unless_nothing_that_matters_is_lost() {
    let whole = Unit::parse(DUMP).unwrap();
    let first_function = memchr::memmem::find(DUMP, b"\ndefine").unwrap();
    for length in (first_function..DUMP.len()).step_by(211) {
        assert!(Unit::parse(&DUMP[..length]).ok().is_none_or(|unit| unit == whole), "cut at {length}");
    }
}

fn edits() -> impl Strategy<Value = Vec<(Index, u8)>> {
    vec((any::<Index>(), prop_oneof![any::<u8>(), 0..4u8, b'0'..=b'9', Just(b'\n'), Just(b'"')]), 1..4)
}

fn edited(bytes: &[u8], edits: Vec<(Index, u8)>) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    edits.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
    bytes
}

proptest! {
    #![proptest_config(crate::profile::tests::seeded(256))]

    #[test]
    fn a_changed_dump_is_refused_or_can_be_ported(edits in edits()) {
        if let Ok(changed) = Unit::parse(&edited(DUMP, edits)) {
            crate::port::tests::port_both_ways(changed, Unit::decode(VERSION_1).unwrap());
        }
    }

    /// The checksum would stop every change, so these are made beneath it.
    #[test]
    fn a_changed_stored_unit_is_refused_or_can_be_ported(edits in edits()) {
        let unit = Unit::decode(VERSION_1).unwrap();
        if let Ok(changed) = Unit::from_plain(UNIT_VERSION, &edited(&unit.to_plain().unwrap(), edits)) {
            crate::port::tests::port_both_ways(changed, unit);
        }
    }
}
