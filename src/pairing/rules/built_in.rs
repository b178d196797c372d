//! The rule sets in `rules/`, which are part of the binary.

pub const STANDARD_LIBRARIES: &str = "standard-libraries.txt";

macro_rules! sets {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../../rules/", $name)))),*] };
}

/// (file name, text)
pub const SETS: &[(&str, &str)] = sets![
    "standard-libraries.txt",
    "linux-to-msvc.txt",
    "linux-to-mingw.txt",
    "linux-to-macos.txt",
    "64-to-32-bit.txt",
    "untrained-is-cold.txt"
];

/// The place of a set in `SETS`; the `.txt` is optional.
pub fn find(name: &str) -> Option<usize> {
    SETS.iter().position(|(known, _)| known.strip_suffix(".txt") == Some(name.trim_suffix(".txt")))
}
