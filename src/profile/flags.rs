//! The bits that say how a profile's counters were placed, and what else it holds.

use std::fmt;
use std::ops::BitOr;

use serde::Serialize;

/// Which part of the compiler placed the counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Instrumentation {
    Ir,
    FrontEnd,
}

impl fmt::Display for Instrumentation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Ir { "IR" } else { "front-end" })
    }
}

/// The variant bits above the version number. Unknown bits survive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(pub u64);

/// The flags that change what a counter means: each with its name, and the option that sets it.
const COUNTER_VARIANTS: [(Flags, &str, &str); 4] = [
    (Flags::ENTRY_FIRST, "entry-first", "-mllvm -pgo-instrument-entry"),
    (Flags::LOOP_ENTRIES, "loop-entry", "-mllvm -pgo-instrument-loop-entries"),
    (Flags::ENTRY_COVERAGE, "function-entry coverage", "-mllvm -pgo-function-entry-coverage"),
    (Flags::BYTE_COVERAGE, "one-byte coverage", "-mllvm -pgo-block-coverage or -enable-single-byte-coverage"),
];

impl Flags {
    pub const LOOP_ENTRIES: Self = Self(1 << 55);
    pub const IR: Self = Self(1 << 56);
    pub const CONTEXT_SENSITIVE: Self = Self(1 << 57);
    pub const ENTRY_FIRST: Self = Self(1 << 58);
    pub const CORRELATED: Self = Self(1 << 59);
    pub const BYTE_COVERAGE: Self = Self(1 << 60);
    pub const ENTRY_COVERAGE: Self = Self(1 << 61);
    pub const MEMPROF: Self = Self(1 << 62);
    pub const TEMPORAL: Self = Self(1 << 63);

    /// Splits a header's version word into the version number and the flags.
    pub fn split_version(word: u64) -> (u32, Self) {
        (word as u32, Self(word & !u64::from(u32::MAX)))
    }

    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    pub fn without(self, flag: Self) -> Self {
        Self(self.0 & !flag.0)
    }

    /// Whether the ordinary records hold edge counts of the graphs that a capture holds.
    pub fn can_be_ported(self) -> bool {
        self.has(Self::IR) && !self.has(Self::BYTE_COVERAGE)
    }

    pub fn instrumentation(self) -> Instrumentation {
        if self.has(Self::IR) { Instrumentation::Ir } else { Instrumentation::FrontEnd }
    }

    /// Returns the advice for a target whose kind of instrumentation differs from that of this profile.
    pub fn get_target_advice(self) -> &'static str {
        match self.instrumentation() {
            Instrumentation::Ir => {
                "Pass a binary built with -fprofile-generate (it need not run), or a capture."
            }
            Instrumentation::FrontEnd => {
                "Pass an executable, library or object built with -fprofile-instr-generate (it need not run). A capture \
                 always has IR instrumentation, whatever the build's flags."
            }
        }
    }

    /// Only the flags that decide what a counter means. Profiles may be summed where these are equal.
    pub fn counter_kind(self) -> Self {
        Self(self.0 & COUNTER_VARIANTS.iter().fold(Self::IR, |all, variant| all | variant.0).0)
    }

    /// Whether it moves counters to other edges in a way that `other` does not.
    pub fn places_counters_beyond(self, other: Self) -> bool {
        self.without(other).has(Self::ENTRY_FIRST | Self::LOOP_ENTRIES)
    }

    /// The name and compiler option of each way in which the counters differ from ordinary ones.
    fn counter_variants(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        // Function-entry coverage implies one-byte counters, which then need no mention.
        let own = if self.has(Self::ENTRY_COVERAGE) { self.without(Self::BYTE_COVERAGE) } else { self };
        COUNTER_VARIANTS.into_iter().filter(move |variant| own.has(variant.0)).map(|(_, name, by)| (name, by))
    }

    /// A name for each way in which the profile is more than plain counters.
    pub fn variant_names(self) -> impl Iterator<Item = &'static str> {
        let extras = [
            (Self::CONTEXT_SENSITIVE, "context-sensitive"),
            (Self::TEMPORAL, "temporal"),
            (Self::MEMPROF, "MemProf"),
        ];
        let extras = extras.into_iter().filter(move |extra| self.has(extra.0)).map(|(_, name)| name);
        self.counter_variants().map(|(name, _)| name).chain(extras)
    }

    /// The kind of counters with the options that make it, as in "IR (-fprofile-generate)".
    pub fn describe_counters(self) -> String {
        let option = if self.has(Self::IR) { "-fprofile-generate" } else { "-fprofile-instr-generate" };
        let (names, options): (String, String) =
            self.counter_variants().map(|(name, option)| (format!(", {name}"), format!(" {option}"))).unzip();
        format!("{}{names} ({option}{options})", self.instrumentation())
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
