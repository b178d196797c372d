//! Writing and then reading loses nothing that the form can hold.

use super::*;
use crate::base::error::ErrorKind;

const TEXT: WriteOptions =
    WriteOptions { text: true, drop_memprof: false, for_llvm: None, keep_summary: false };

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn newer_versions_and_text_keep_everything(mut profile in any_profile()) {
        for (version, options) in [12, 13, 14].map(|it| (it, WriteOptions::default())).into_iter().chain([(12, TEXT)]) {
            profile.format = Format::Indexed(version);
            let (file, warnings) = written(&profile, options).unwrap();
            let read = Profile::read(&file).unwrap();
            prop_assert_eq!(warnings, Vec::<String>::new());
            prop_assert_eq!(sorted(&read), sorted(&profile));
            prop_assert_eq!((read.flags, &read.traces, read.traces_seen), (profile.flags, &profile.traces, 7));
            if !options.text {
                prop_assert_eq!((read.format, &read.binary_ids), (profile.format, &profile.binary_ids));
                prop_assert_eq!(&read.vtable_names, &profile.vtable_names);
                prop_assert_eq!(read.stored_summary, Some(Summary::of(&profile.records, false)));
            }
        }
    }

    #[test]
    fn older_versions_keep_counters_calls_and_sizes(mut profile in any_profile(), version in 4..12u32) {
        profile.format = Format::Indexed(version);
        let (file, warnings) = written(&profile, WriteOptions::default()).unwrap();
        let read = Profile::read(&file).unwrap();
        prop_assert_eq!((read.format, read.records.len()), (profile.format, profile.records.len()));
        for (read, original) in sorted(&read).iter().zip(sorted(&profile)) {
            let [calls, sizes, vtables] = original.value_sites();
            prop_assert_eq!((read.key(), read.counter_bytes()), (original.key(), original.counter_bytes()));
            prop_assert_eq!(read.value_sites(), [calls, sizes, Vec::new()]);
            prop_assert!(vtables.is_empty() || warnings.iter().any(|warning| warning.contains("vtable")));
            prop_assert_eq!(read.bitmaps(), if version == 11 { original.bitmaps() } else { Bitmaps::default() });
        }
    }

    #[test]
    fn the_order_of_records_leaves_no_trace(mut profile in any_profile()) {
        let (forwards, _) = written(&profile, WriteOptions::default()).unwrap();
        profile.records.reverse();
        let (backwards, _) = written(&profile, WriteOptions::default()).unwrap();
        prop_assert_eq!(forwards.bytes(), backwards.bytes());
    }
}

#[test]
fn a_table_of_many_batches_reads_back() {
    let record =
        |n: u64| Record::new(format!("f{}", n / 2).into_bytes(), CfgHash(n), &[n], &Default::default());
    let profile = Profile::new(Format::Indexed(13), Flags::IR, (0..40_000).map(record).collect());
    let (file, _) = written(&profile, WriteOptions::default()).unwrap();
    assert!(sorted(&Profile::read(&file).unwrap()) == sorted(&profile));
}

#[test]
fn uniformity_bits_survive_in_version_14() {
    let mut record = Record::new(b"kernel".to_vec(), CfgHash(1), &[1], &Default::default());
    record.set_bitmaps(Bitmaps { conditions: &[], uniformity: &[0b101] });
    let profile = Profile::new(Format::Indexed(14), Flags::IR, vec![record]);
    let (file, _) = written(&profile, WriteOptions::default()).unwrap();
    assert_eq!(Profile::read(&file).unwrap().records, profile.records);
}

#[test]
fn an_older_compiler_gets_its_separator_in_names_and_references() {
    let spelled = |separator| {
        format!(":ir\nC:\\a.c{separator}f\n1\n1\n5\n1\n0\n1\n2\nC:\\a.c{separator}f:3\nb.c{separator}g:2\n")
    };
    for (from, llvm, to) in [(';', 14, ':'), (':', 19, ';')] {
        let options = WriteOptions { for_llvm: Some(llvm), ..WriteOptions::default() };
        let (file, _) = written(&Profile::read(&input(spelled(from))).unwrap(), options).unwrap();
        assert_eq!(
            Profile::read(&file).unwrap().records,
            Profile::read(&input(spelled(to))).unwrap().records
        );
    }
}

#[test]
fn what_cannot_be_carried_over_is_refused() {
    let refusal = |flags, options| {
        written(&Profile::new(Format::Indexed(12), Flags::IR | flags, Vec::new()), options).unwrap_err()
    };
    assert!(refusal(Flags::MEMPROF, WriteOptions::default()).to_string().contains("--drop-memprof"));
    let for_19 = WriteOptions { for_llvm: Some(19), ..WriteOptions::default() };
    assert_eq!(refusal(Flags::LOOP_ENTRIES, for_19).kind(), ErrorKind::Incompatible);

    for name in ["# comment", ":ir", "2", "$1", "two\nlines", " padded", "bell\x07"] {
        let record = Record::new(name.into(), CfgHash(1), &[1], &Default::default());
        let profile = Profile::new(Format::Text, Flags::IR, vec![record]);
        assert_eq!(written(&profile, TEXT).unwrap_err().kind(), ErrorKind::Unsupported, "{name}");
    }
}

#[test]
fn no_first_name_makes_text_look_like_another_kind_of_file() {
    for name in ["PERFILE2", "!<arch>", "\u{feff}f", "f:1:2"] {
        let record = Record::new(name.into(), CfgHash(1), &[1], &Default::default());
        let profile = Profile::new(Format::Text, Flags::default(), vec![record]);
        let (file, _) = written(&profile, TEXT).unwrap();
        assert_eq!(Profile::read(&file).unwrap().records, profile.records);
    }
}
