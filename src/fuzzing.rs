//! One entry point for each parser, for the fuzz targets in tests/fuzz. Each takes any bytes, and passes what
//! was read on to the code that trusts it. A panic is a finding.

use std::path::Path;
use std::sync::LazyLock;

use crate::base::io::{FileKind, Input, Progress};
use crate::binary::{self, LoadOptions};
use crate::commands::load::exercise_receipt as judge_receipt;
use crate::commands::show::ShowReport;
use crate::ir::capture::{self, Unit};
use crate::pack::exercise;
use crate::pack::tampering::{tampered_pack, tampered_receipt};
use crate::pairing::fit::Inputs;
use crate::pairing::matching::Renames;
use crate::pairing::rules::Rules;
use crate::profile::{self, Flags, Format, Profile, Record, WriteOptions};
use crate::symbol::cxx::{Comparer, Equivalences, Identity};
use crate::symbol::{self, Abi, NameHash, Os, Platform};

const CALC_PROFILE: &[u8] = include_bytes!("../fixtures/calc/linux.profdata");

/// An indexed profile.
pub fn indexed(bytes: &[u8]) {
    profile_of_kind(bytes, FileKind::IndexedProfile);
}

/// A raw profile.
pub fn raw(bytes: &[u8]) {
    profile_of_kind(bytes, FileKind::RawProfile);
}

/// A text profile.
pub fn text(bytes: &[u8]) {
    profile_of_kind(bytes, FileKind::Text);
}

/// A rules file.
pub fn rules(bytes: &[u8]) {
    let mut rules = built_in_rules();
    if rules.add(&input(bytes)).is_err() {
        return;
    }
    let equivalences = linux_to_msvc(&rules);
    compare(
        b"_Z1fRKSt6vectorImSaImEEl",
        b"?f@@YAXAEBV?$vector@_KV?$allocator@_K@std@@@std@@_J@Z",
        &equivalences,
    );

    let file = input(CALC_PROFILE);
    let original = Profile::read(&file).expect("the fixture is sound");
    let (renames, mut profile) = (Renames::by_rules(&original, &rules), original.clone());
    crate::commands::remap::apply(&mut profile, &renames, &rules);
    assert_reads_back(&profile, &WriteOptions::default());
}

/// An image, object or archive, with its instrumented sections, symbols and debug information.
pub fn binaries(bytes: &[u8]) {
    in_scratch_folder(|folder| {
        let path = folder.join("binary");
        std::fs::write(&path, bytes).expect("the scratch folder is writable");
        let _ = binary::load(&[path], &LoadOptions::default(), &Progress::default());
    });
}

/// A dump of LLVM IR.
pub fn ir(bytes: &[u8]) {
    if let Ok(unit) = Unit::parse(bytes) {
        port_between(&unit, &unit);
    }
}

/// A stored unit. Its checksum would stop every mutation, so each half is also tried as the contents of one.
pub fn captures(bytes: &[u8]) {
    let _ = Unit::decode(bytes);
    let (trained, target) = bytes.split_at(bytes.len() / 2);
    if let [Ok(trained), Ok(target)] = [trained, target].map(|it| Unit::from_plain(capture::UNIT_VERSION, it))
    {
        port_between(&trained, &target);
    }
}

/// A pack. Its checksums would stop every mutation, so it is also tried as the contents of each block of one.
pub fn packs(bytes: &[u8]) {
    let _ = exercise::pack(bytes);
    if let Some((&place, contents)) = bytes.split_first() {
        let _ = exercise::pack(&tampered_pack(exercise::PACK, place.into(), |_| contents.into()));
    }
}

/// A receipt, likewise.
pub fn receipts(bytes: &[u8]) {
    let _ = judge_receipt(bytes);
    let _ = judge_receipt(&tampered_receipt(exercise::RECEIPT, |_| bytes.into()));
    let _ = judge_receipt(&tampered_receipt(exercise::RECEIPT_V1, |_| bytes.into()));
}

/// Two PGO names, on a line each.
pub fn names(bytes: &[u8]) {
    static EQUIVALENCES: LazyLock<Equivalences> = LazyLock::new(|| linux_to_msvc(&built_in_rules()));
    let mut lines = bytes.splitn(2, |&byte| byte == b'\n');
    let [one, other] = [(); 2].map(|()| lines.next().unwrap_or_default());
    for name in [one, other] {
        assert!(!symbol::readable(name).contains(crate::base::io::is_active));
        let _ = (symbol::owner(name), symbol::family(name));
    }
    compare(one, other, &EQUIVALENCES);
}

fn input(bytes: &[u8]) -> Input {
    Input::from_bytes("input", bytes.to_vec())
}

fn in_scratch_folder<T>(work: impl FnOnce(&Path) -> T) -> T {
    work(tempfile::tempdir().expect("there is a folder for temporary files").path())
}

fn profile_of_kind(bytes: &[u8], kind: FileKind) {
    let file = input(bytes);
    let Some(Ok(mut profile)) = (file.kind() == kind).then(|| Profile::read(&file)) else { return };
    ShowReport::new(&profile, None, &[], file.path(), None, 1).expect("every profile can be shown");
    let options = WriteOptions { drop_memprof: true, ..WriteOptions::default() };
    assert_reads_back(&profile, &options);
    // Text has no place for a stored name hash, which a damaged indexed file may have wrong.
    if profile.records.iter().all(|record| record.name_hash() == NameHash::of(record.name())) {
        assert_reads_back(&profile, &WriteOptions { text: true, ..options });
    }
    // One name for all makes records meet, as those of several inputs do in a merge.
    profile.rename_and_sum(|_, _| Some(b"one".to_vec()));
    assert_reads_back(&profile, &options);
}

/// Whatever the writer accepts, the reader must, and must find the same counters.
fn assert_reads_back(profile: &Profile<'_>, options: &WriteOptions) {
    let totals = |profile: &Profile<'_>| (profile.flags.instrumentation(), profile.weight());
    in_scratch_folder(|folder| {
        let path = folder.join("profile");
        if profile::write(profile, &path, options).is_ok() {
            let file = Input::open(&path).expect("it was just written");
            let read = Profile::read(&file).expect("a written profile is sound");
            assert_eq!((totals(&read), read.records.len()), (totals(profile), profile.records.len()));
        }
    });
}

fn built_in_rules() -> Rules {
    Rules::load(&[] as &[&str]).expect("the built-in rules are sound")
}

fn linux_to_msvc(rules: &Rules) -> Equivalences {
    let platform = |os, abi| Platform { os: Some(os), abi: Some(abi), pointer_bits: Some(64) };
    let target = platform(Os::Windows, Abi::Msvc);
    rules.between(platform(Os::Linux, Abi::Itanium), [target].into_iter()).equivalences
}

fn compare(one: &[u8], other: &[u8], equivalences: &Equivalences) {
    let Some(one) = Identity::of_symbol(one, equivalences) else { return };
    one.keys();
    let comparer = Comparer { equivalences, lambdas: &Default::default() };
    if let Some(other) = Identity::of_symbol(other, equivalences) {
        comparer.likeness(&one, &other);
    } else if let Some(other) = Identity::of_readable(other, equivalences) {
        comparer.likeness_by_name(&one, &other);
    }
}

/// Stores both units, and ports a profile of the first to the second.
fn port_between(trained: &Unit, target: &Unit) {
    // Nothing has checked a unit's numbers yet.
    let record = |function: &capture::Function| {
        let counters = vec![100; function.counters.clamp(1, 1000) as usize];
        Record::new(function.name.to_vec(), function.cfg_hash, &counters, &Default::default())
    };
    let profile =
        Profile::new(Format::Indexed(13), Flags::IR, trained.functions.iter().map(record).collect());
    let _ = in_scratch_folder(|folder| {
        let mut inputs = Inputs::new(folder.join("profile"), [folder.join("target")]);
        profile::write(&profile, &inputs.profile, &WriteOptions::default())?;
        capture::store_unit(inputs.from.insert(folder.join("trained")), "unit", trained, &[])?;
        capture::store_unit(&inputs.targets[0], "unit", target, &[])?;
        crate::port(&inputs, &folder.join("ported"))
    });
}
