//! From the name of a symbol back to the name that its function had when it was instrumented.

use crate::symbol::{PgoName, Scheme};

/// What a platform adds to every name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decoration {
    Elf,
    MachO,
    Coff,
    CoffI386,
}

/// The function that a symbol belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolOwner<'a> {
    pub symbol: &'a [u8],
    pub relation: Derivation,
}

/// What a symbol is to its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derivation {
    Itself,
    /// A local function that LTO gave a name of its own, and perhaps made global.
    Renamed,
    /// A fragment, a clone or a second name, whose linkage says nothing of the function's.
    Derived,
}

/// Code that the back end or the linker makes up, and that no profile can have a record for.
const SYNTHETIC_PREFIXES: &[&str] = &[
    "OUTLINED_FUNCTION_",
    "_mh_",
    "?dtor$",
    "?catch$",
    "$ehgcr",
    "$LN",
    "@ILT+",
    "__imp_",
    "__tailMerge_",
    "__llvm_retpoline_",
    "__x86.get_pc_thunk.",
    "__AArch64",
    "__ARMv",
    "__Thumbv",
    "__ThumbV",
    "__ARMV",
    "__LA25Thunk_",
    "__long_branch_",
    "__CortexA53843419_",
];
const SYNTHETIC_SUFFIXES: &[&str] = &["@plt", "$plt", "$exit_thunk", "$entry_thunk"];

/// Words that passes after instrumentation append with a dot, often followed by a number.
const LATE_SUFFIXES: &[&str] = &[
    "llvm",
    "cold",
    "warm",
    "eh",
    "part",
    "__part",
    "isra",
    "constprop",
    "lto_priv",
    "localalias",
    "specialized",
    "argprom",
    "argelim",
    "memprof",
    "cfi",
    "cfi_jt",
    "Tgm",
    "resume",
    "destroy",
    "cleanup",
    "thunk",
    "island",
];

impl Decoration {
    /// Removes the platform's additions alone.
    pub fn undo(self, symbol: &[u8]) -> &[u8] {
        match self {
            Self::Elf => memchr::memchr(b'@', symbol).filter(|&at| at > 0).map_or(symbol, |at| &symbol[..at]),
            Self::MachO => symbol.trim_prefix(b"_"),
            // ARM64EC marks its native entry points so.
            Self::Coff => symbol.trim_prefix(b"#"),
            // clang decorates stdcall and fastcall names itself, so `_f@4` is already the PGO name.
            Self::CoffI386 if has_argument_size(symbol) => symbol,
            Self::CoffI386 => symbol.trim_prefix(b"_"),
        }
    }

    /// `None` if the symbol is not from a function of the program.
    pub fn origin(self, symbol: &[u8]) -> Option<SymbolOwner<'_>> {
        let is_assembler_label = self == Self::MachO && matches!(symbol, [b'l' | b'L', ..]);
        if is_assembler_label || SYNTHETIC_SUFFIXES.iter().any(|end| symbol.ends_with(end.as_bytes())) {
            return None;
        }
        let whole = self.undo(weak_definition(symbol).unwrap_or(symbol));
        let is_veneer = whole.starts_with(b"__") && whole.ends_with(b"_veneer");
        if whole.is_empty()
            || is_veneer
            || SYNTHETIC_PREFIXES.iter().any(|start| whole.starts_with(start.as_bytes()))
        {
            return None;
        }
        let symbol = without_late_suffixes(whole.trim_suffix(b"$local"));
        let relation = match &whole[symbol.len()..] {
            [] => Derivation::Itself,
            [b'.', b'0'..=b'9', ..] => Derivation::Renamed,
            suffix if suffix.starts_with(b".llvm.") || suffix.starts_with(b".lto_priv.") => {
                Derivation::Renamed
            }
            _ => Derivation::Derived,
        };
        Some(SymbolOwner { symbol, relation })
    }
}

/// Whether an i386 name ends as stdcall, fastcall and vectorcall names do.
pub fn has_argument_size(symbol: &[u8]) -> bool {
    !symbol.starts_with(b"?") && memchr::memrchr(b'@', symbol).is_some_and(|at| is_number(&symbol[at + 1..]))
}

/// COFF keeps the body of a weak function `f` under `.weak.f.default`, plus another name to make it unique.
fn weak_definition(symbol: &[u8]) -> Option<&[u8]> {
    let rest = symbol.strip_prefix(b".weak.")?;
    Some(&rest[..memchr::memmem::find(rest, b".default")?])
}

fn without_late_suffixes(mut symbol: &[u8]) -> &[u8] {
    let is_late = |word: &[u8]| LATE_SUFFIXES.iter().any(|late| late.as_bytes() == word);
    while let Some((stem, word)) = split_suffix(symbol) {
        let is_clash_number = || is_number(word) && !is_numbered_by_front_end(stem);
        if !is_late(word) && !is_clash_number() {
            break;
        }
        symbol = stem;
    }
    symbol
}

/// Whether a number after `stem` was there before instrumentation, and so is part of the PGO name.
fn is_numbered_by_front_end(stem: &[u8]) -> bool {
    match split_suffix(stem) {
        Some((_, word)) if LATE_SUFFIXES.iter().any(|late| late.as_bytes() == word) => false,
        Some((_, b"__uniq" | b"omp_outlined")) => true,
        _ => {
            let is_plain = PgoName { file: None, separator: b';', symbol: stem }.scheme() == Scheme::Plain;
            is_plain && (stem.starts_with(b"__") || stem.starts_with(b".") || stem.starts_with(b"_GLOBAL__"))
        }
    }
}

fn split_suffix(symbol: &[u8]) -> Option<(&[u8], &[u8])> {
    memchr::memrchr(b'.', symbol).filter(|&at| at > 0).map(|at| (&symbol[..at], &symbol[at + 1..]))
}

fn is_number(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

#[cfg(test)]
mod tests {
    use super::Decoration::{self, Coff, CoffI386, Elf, MachO};

    fn origin(decoration: Decoration, symbol: &str) -> Option<&str> {
        decoration.origin(symbol.as_bytes()).map(|origin| str::from_utf8(origin.symbol).unwrap())
    }

    #[test]
    fn additions_after_instrumentation_are_removed() {
        for (decoration, symbol, expected) in [
            (MachO, "__Z3fooi", "_Z3fooi"),
            (MachO, "_foo.cold.1", "foo"),
            (Elf, "foo.llvm.123456.cold", "foo"),
            (Elf, "__foo.llvm.1", "__foo"),
            (Elf, "_ZL3foov.17", "_ZL3foov"),
            (Elf, "_ZL3foov.__uniq.123.llvm.9", "_ZL3foov.__uniq.123"),
            (Elf, "foo@@V_1.2", "foo"),
            (Elf, "foo$local", "foo"),
            (Coff, ".weak.foo.default.main", "foo"),
            (CoffI386, "_foo", "foo"),
            (CoffI386, "__ZN1a1bEv", "_ZN1a1bEv"),
        ] {
            assert_eq!(origin(decoration, symbol), Some(expected));
        }
    }

    #[test]
    fn what_the_front_end_spelled_stays() {
        for (decoration, symbol) in [
            (Elf, "_GLOBAL__sub_I_a.cpp"),
            (Elf, "__cxx_global_var_init.12"),
            (Elf, "main.omp_outlined.2"),
            (Elf, "foo.avx2"),
            (Elf, "_ZThn8_N1a1bEv"),
            (Elf, "_ZN34_$LT$a..B$u20$as$u20$core..Dup$GT$4drop17h0123456789abcdefE"),
            (MachO, "-[Shape area]"),
            (Coff, "_private"),
            (CoffI386, "_sc@4"),
            (CoffI386, "@fc@4"),
            (CoffI386, "?foo@@YAHH@Z"),
        ] {
            assert_eq!(origin(decoration, symbol), Some(symbol));
        }
    }

    #[test]
    fn made_up_code_is_no_function() {
        for (decoration, symbol) in [
            (MachO, "ltmp0"),
            (MachO, "_OUTLINED_FUNCTION_3"),
            (MachO, "__mh_execute_header"),
            (Elf, "__AArch64ADRPThunk_foo"),
            (Elf, "__foo_veneer"),
            (Elf, "puts@plt"),
            (Coff, "?dtor$2@?0??foo@@YAXXZ@4HA"),
        ] {
            assert_eq!(origin(decoration, symbol), None, "{symbol}");
        }
    }
}
