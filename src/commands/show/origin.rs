//! The languages and platform that a profile's names suggest. A profile states neither.

use memchr::memmem;
use serde::Serialize;

use crate::profile::{Profile, Record};
use crate::symbol::{Abi, Os, Platform, Scheme, StandardLibrary, sample};

/// Each field is null where the names do not tell, or disagree.
#[derive(Debug, Serialize)]
pub struct TrainedOn {
    /// The commonest first. An unmangled name counts as C.
    pub languages: Vec<&'static str>,
    pub os: Option<&'static str>,
    pub cxx_abi: Option<&'static str>,
    pub standard_library: Option<&'static str>,
    #[serde(skip)]
    pub has_both_abis: bool,
}

impl TrainedOn {
    pub fn of(profile: &Profile<'_>) -> Self {
        let all_names = || profile.records.iter().map(Record::name);
        let names: Vec<_> = sample(all_names()).map(|name| (name.scheme(), name.symbol)).collect();
        let has = |scheme| names.iter().any(|name| name.0 == scheme);
        // Rust's standard library has a module for each family of systems.
        let has_rust_module = |parts: [&str; 3]| {
            let symbols = || names.iter().filter(|name| name.0.is_rust()).map(|name| name.1);
            parts
                .iter()
                .map(memmem::Finder::new)
                .any(|part| symbols().any(|symbol| part.find(symbol).is_some()))
        };
        let platform = Platform::suggested_by(all_names());
        Self {
            languages: languages(&names),
            os: match platform.os {
                Some(Os::Linux) => Some("linux"),
                Some(Os::Windows) => Some("windows"),
                Some(Os::Darwin) => Some("macos"),
                None => only([
                    (
                        "windows",
                        has_rust_module(["3sys3pal7windows", "3std3sys7windows", "sys..pal..windows"]),
                    ),
                    ("unix", has_rust_module(["3sys3pal4unix", "3std3sys4unix", "sys..pal..unix"])),
                ]),
            },
            cxx_abi: platform.abi.map(|abi| if abi == Abi::Msvc { "msvc" } else { "itanium" }),
            standard_library: StandardLibrary::used_by(all_names()).map(|library| match library {
                StandardLibrary::Gnu => "libstdc++",
                StandardLibrary::Llvm => "libc++",
                StandardLibrary::Microsoft => "Microsoft's STL",
            }),
            has_both_abis: has(Scheme::Itanium) && has(Scheme::Msvc),
        }
    }

    /// As in "C++, C; Linux; Itanium ABI; libstdc++".
    pub fn sentence(&self) -> String {
        let os = match (self.os, self.cxx_abi, self.standard_library) {
            (Some("windows"), Some("itanium"), _) => "Windows (MinGW)",
            (Some("windows"), ..) => "Windows",
            (Some("linux"), ..) => "Linux",
            (Some("macos"), ..) => "macOS",
            (Some(_), ..) => "Linux, macOS or another Unix",
            (None, Some(_), Some("libc++")) => "macOS, or another system that uses libc++",
            (None, Some(_), _) => "Linux, macOS or MinGW",
            (None, None, _) => "no particular platform",
        };
        let abi = self.cxx_abi.map(|abi| if abi == "msvc" { "MSVC ABI" } else { "Itanium ABI" });
        let languages = self.languages.join(", ");
        [&*languages, os].into_iter().chain(abi).chain(self.standard_library).collect::<Vec<_>>().join("; ")
    }
}

fn languages(names: &[(Scheme, &[u8])]) -> Vec<&'static str> {
    let language = |&(scheme, symbol): &(Scheme, &[u8])| match (scheme, symbol) {
        (Scheme::Itanium | Scheme::Msvc, _) => Some("C++"),
        (Scheme::RustLegacy | Scheme::RustV0, _) => Some("Rust"),
        (Scheme::Plain, [b'-' | b'+', b'[', ..]) => Some("Objective-C"),
        (Scheme::Plain, [b'$', b's' | b'S', ..]) => Some("Swift"),
        // Every language has these.
        (Scheme::Plain, b"main" | [b'_', b'_' | b'G', ..]) => None,
        (Scheme::Plain, _) => Some("C"),
    };
    let mut counts = ["C++", "Rust", "Objective-C", "Swift", "C"].map(|language| (language, 0));
    for found in names.iter().filter_map(language) {
        counts.iter_mut().filter(|(language, _)| *language == found).for_each(|(_, count)| *count += 1);
    }
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let found: Vec<_> =
        counts.into_iter().filter(|&(_, count)| count > 0).map(|(language, _)| language).collect();
    if found.is_empty() && !names.is_empty() { vec!["C"] } else { found }
}

/// The one candidate that there is evidence for.
fn only<const N: usize>(candidates: [(&'static str, bool); N]) -> Option<&'static str> {
    let mut supported =
        candidates.into_iter().filter(|&(_, has_evidence)| has_evidence).map(|(name, _)| name);
    supported.next().filter(|_| supported.next().is_none())
}
