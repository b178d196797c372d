//! Tells the two C++ ABIs of Windows apart. The file format does not: MinGW writes PE and COFF too.

use memchr::memmem;
use object::{File, Object, ObjectSection, ObjectSymbol};

use crate::symbol::{Abi, PgoName, Scheme};

/// One scheme must have this many times the names of the other, which C code may borrow by accident.
const CLEAR_MAJORITY: usize = 10;

const RUNTIME_LIBRARIES: &[(&str, Abi)] = &[
    ("libstdc++", Abi::Itanium),
    ("libgcc_s", Abi::Itanium),
    ("libwinpthread", Abi::Itanium),
    ("libunwind", Abi::Itanium),
    ("cygwin1", Abi::Itanium),
    ("msys-2", Abi::Itanium),
    ("vcruntime", Abi::Msvc),
    ("msvcp", Abi::Msvc),
];

/// Each ABI's exception handling.
const RUNTIME_FUNCTIONS: &[(&str, Abi)] = &[
    ("__gxx_personality_", Abi::Itanium),
    ("_GCC_specific_handler", Abi::Itanium),
    ("__CxxFrameHandler", Abi::Msvc),
    ("_CxxThrowException", Abi::Msvc),
];

/// What a statically linked runtime, or the compiler, leaves in a section.
const RUNTIME_STRINGS: &[(&str, &str, Abi)] = &[
    (".rdata", "Mingw-w64 runtime failure", Abi::Itanium),
    (".data", ".?AVtype_info@@", Abi::Msvc),
    (".drectve", "/DEFAULTLIB:", Abi::Msvc),
];

/// The ABI that the names of a build's own functions show, if they agree.
pub fn of_names<'a>(names: impl Iterator<Item = &'a [u8]>) -> Option<Abi> {
    let (mut itanium, mut msvc) = (0, 0);
    for name in names {
        match PgoName::split(name).scheme() {
            Scheme::Itanium => itanium += 1,
            Scheme::Msvc => msvc += 1,
            _ => {}
        }
    }
    if itanium > msvc * CLEAR_MAJORITY {
        Some(Abi::Itanium)
    } else {
        (msvc > itanium * CLEAR_MAJORITY).then_some(Abi::Msvc)
    }
}

/// The ABI that a Windows binary's runtime and linker show, if they agree.
pub fn of_runtime(file: &File<'_>) -> Option<Abi> {
    let starting = |table: &'static [(&str, Abi)], name: &[u8]| {
        let starts = |prefix: &str| {
            name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
        };
        table.iter().find(|(prefix, _)| starts(prefix)).map(|&(_, abi)| abi)
    };
    let mut signs = Vec::new();
    for import in file.imports().into_iter().flatten().map_while(Result::ok) {
        signs.extend(starting(RUNTIME_LIBRARIES, import.library()));
        signs.extend(import.name().into_name().and_then(|name| starting(RUNTIME_FUNCTIONS, name)));
    }
    let undefined = file.symbols().filter(|symbol| symbol.is_undefined());
    signs.extend(undefined.filter_map(|symbol| starting(RUNTIME_FUNCTIONS, symbol.name_bytes().ok()?)));
    signs.extend(is_from_microsofts_linker(file).then_some(Abi::Msvc));
    if signs.is_empty() {
        signs.extend(RUNTIME_STRINGS.iter().filter_map(|&(section, text, abi)| {
            memmem::find(file.section_by_name(section)?.data().ok()?, text.as_bytes()).map(|_| abi)
        }));
    }
    signs.first().copied().filter(|first| signs.iter().all(|sign| sign == first))
}

/// Only link.exe writes the "Rich" header.
pub fn is_from_microsofts_linker(file: &File<'_>) -> bool {
    match file {
        File::Pe32(image) => image.rich_header_info().is_some(),
        File::Pe64(image) => image.rich_header_info().is_some(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_cxx_names_that_agree_are_evidence() {
        let abi = |names: &[&str]| of_names(names.iter().map(|name| name.as_bytes()));
        assert_eq!(abi(&["main", "a.cpp;?f@@YAXXZ"]), Some(Abi::Msvc));
        assert_eq!(abi(&["main", "_Z1fv"]), Some(Abi::Itanium));
        assert_eq!(abi(&["main", "_ZN4demo4main17h0123456789abcdefE"]), None);
        assert_eq!(abi(&["_Z1fv", "?f@@YAXXZ"]), None);
    }
}
