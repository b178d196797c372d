//! The facts about a build that decide how it spells names.

use super::{PgoName, Scheme, owner};

/// A C++ ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Abi {
    Itanium,
    Msvc,
}

/// An operating system. Every ELF platform counts as Linux.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Os {
    Linux,
    Windows,
    Darwin,
}

/// What the evidence shows of a platform; `None` is "not known".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Platform {
    pub os: Option<Os>,
    pub abi: Option<Abi>,
    pub pointer_bits: Option<u8>,
}

impl Platform {
    /// What a set of PGO names suggests, for a profile, which states no platform.
    pub fn suggested_by<'a>(names: impl ExactSizeIterator<Item = &'a [u8]>) -> Self {
        let (mut itanium, mut msvc, mut libcxx, mut long_sizes) = (false, false, false, 0i64);
        for name in sample(names) {
            match name.scheme() {
                Scheme::Msvc => msvc = true,
                Scheme::Itanium => itanium = true,
                _ => {}
            }
            match ((!msvc).then_some(name).and_then(StandardLibrary::of), name.symbol) {
                (Some(StandardLibrary::Llvm), _) => libcxx = true,
                // The library's functions that end in a `size_t` show which type that is.
                (Some(StandardLibrary::Gnu), [.., b'E', b'm']) => long_sizes += 1,
                (Some(StandardLibrary::Gnu), [.., b'E', b'y']) => long_sizes -= 1,
                _ => {}
            }
        }
        let (os, abi) = match (itanium, msvc) {
            (false, true) => (Some(Os::Windows), Some(Abi::Msvc)),
            (true, false) if libcxx => (None, Some(Abi::Itanium)),
            (true, false) => (
                (long_sizes != 0).then_some(if long_sizes > 0 { Os::Linux } else { Os::Windows }),
                Some(Abi::Itanium),
            ),
            _ => (None, None),
        };
        Self { os, abi, pointer_bits: None }
    }
}

/// An implementation of the C++ standard library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StandardLibrary {
    Gnu,
    Llvm,
    Microsoft,
}

impl StandardLibrary {
    /// The library that a function belongs to, if it does.
    pub fn of(name: PgoName<'_>) -> Option<Self> {
        if name.symbol.starts_with(b"?") {
            let may_be = memchr::memmem::find(name.symbol, b"std@@").is_some();
            return (may_be && owner(name.symbol).is_some_and(|it| it == "std")).then_some(Self::Microsoft);
        }
        let qualified = name.symbol.strip_prefix(b"_Z")?;
        let start = qualified.iter().position(|byte| !b"ZNKVRO".contains(byte))?;
        match &qualified[start..] {
            rest if [&b"St3__1"[..], b"St3__2", b"St4__Cr", b"St6__ndk1"]
                .iter()
                .any(|it| rest.starts_with(it)) =>
            {
                Some(Self::Llvm)
            }
            [b'S', b't' | b'a' | b'b' | b's' | b'i' | b'o' | b'd', ..] => Some(Self::Gnu),
            rest => rest.starts_with(b"9__gnu_cxx").then_some(Self::Gnu),
        }
    }

    /// The library that a build uses. libc++ has a few functions directly in `std`, as libstdc++ has most.
    pub fn used_by<'a>(names: impl ExactSizeIterator<Item = &'a [u8]>) -> Option<Self> {
        sample(names).filter_map(Self::of).max_by_key(|&library| library as u8)
    }
}

/// Enough names to tell a platform by, evenly spread.
pub fn sample<'a>(names: impl ExactSizeIterator<Item = &'a [u8]>) -> impl Iterator<Item = PgoName<'a>> {
    let step = names.len() / 20_000 + 1;
    names.step_by(step).map(PgoName::split)
}
