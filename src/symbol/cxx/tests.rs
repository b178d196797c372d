//! The readers on damaged and hostile names, and on readable ones. tests/cli/pairing.rs has the real pairs.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Comparer, Equivalences, Identity, Keys};

const ZOO: [&str; 2] = [
    include_str!("../../../fixtures/names/x86_64-linux-gnu.txt"),
    include_str!("../../../fixtures/names/x86_64-pc-windows-msvc.txt"),
];

fn symbols() -> Vec<&'static [u8]> {
    ZOO.iter()
        .flat_map(|list| list.lines())
        .filter_map(|line| Some(line.split_once(' ')?.1.as_bytes()))
        .collect()
}

fn keys(symbol: impl AsRef<[u8]>) -> Option<Keys> {
    Identity::of_symbol(symbol.as_ref(), &Equivalences::default()).map(|identity| identity.keys())
}

#[test]
fn a_readable_name_has_the_key_of_its_symbol() {
    let pairs = [
        ("?set@?$holder@U?$box@_K@@@@QEAAXU?$box@_K@@_K@Z", "holder<box<unsigned __int64> >::set"),
        ("_ZN6holderIPKcEC2Ev", "holder<const char *>::holder"),
        ("_ZN6holderIPKcEC2Ev", "holder<char const*>::holder<char const*>"),
        ("_ZN1a1a1bD2Ev", "a::a::b::~b"),
        ("_ZN12_GLOBAL__N_11sixEm", "`anonymous namespace'::s::operator[]"),
        ("_ZN1sltIiEEbv", "s::operator< <int>"),
        ("_Z1fIPFviELin3ELb1EEvv", "f<void (*)(int),-3,1>"),
    ];
    for (symbol, readable) in pairs {
        let equivalences = Equivalences::default();
        let identity = Identity::of_readable(readable.as_bytes(), &equivalences).expect(readable);
        assert_eq!(identity.keys().name, keys(symbol).expect(symbol).name, "{readable}");
    }
}

#[test]
fn names_nested_past_the_limit_are_refused() {
    let deep = |start: &str, level: &str, end: &str| format!("{start}{}{end}", level.repeat(100_000));
    for name in [
        deep("_Z1f", "P", "i"),
        deep("_Z1f", "I1g", ""),
        deep("_ZN", "1a", "Ev"),
        deep("?f@@YAX", "PEA", "H@Z"),
    ] {
        assert_eq!(keys(name), None);
    }
    assert!(Identity::of_readable(deep("", "a<", "").as_bytes(), &Equivalences::default()).is_none());
}

#[test]
fn a_name_that_doubles_at_each_step_is_read_or_refused_without_expanding_it() {
    let doubling = |first: &str, offset: u32| {
        let reference = |step: u32| char::from_digit(step + offset, 36).unwrap().to_ascii_uppercase();
        let steps: String = (0..32).map(|step| format!("FvS{0}_S{0}_E", reference(step))).collect();
        format!("_Z1fIiEv{first}{steps}")
    };
    assert!(keys(doubling("Pi", 0)).is_some());
    assert_eq!(keys(doubling("T_", 0)), None);
    assert_eq!(crate::symbol::readable(doubling("Pi", 0).as_bytes()), doubling("Pi", 0));
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_name_is_refused_or_is_like_itself(
        symbol in prop::sample::select(symbols()),
        place: prop::sample::Index,
        patch in "[0-9A-Za-z_@?$]{0,3}",
        is_cut: bool,
    ) {
        let (head, tail) = symbol.split_at(place.index(symbol.len()));
        let damaged = [head, patch.as_bytes(), if is_cut { &[] } else { &tail[1..] }].concat();
        let equivalences = Equivalences::default();
        if let Some(identity) = Identity::of_symbol(&damaged, &equivalences) {
            let comparer = Comparer { equivalences: &equivalences, lambdas: &Default::default() };
            prop_assert_eq!(comparer.likeness(&identity, &identity).map(|it| it.stretch), Some(0));
            prop_assert_eq!(Some(identity.keys()), keys(&damaged));
        }
    }
}
