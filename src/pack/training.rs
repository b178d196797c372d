//! One training, and the names of the targets that trainings are made on.

use crate::ir::capture::Capture;
use crate::profile::Profile;
use crate::symbol::{Abi, Os, Platform};

/// Counts, with the graphs of the build that they were counted on.
#[derive(Debug)]
pub struct Training {
    pub name: String,
    pub profile: Profile<'static>,
    pub capture: Capture,
}

/// A triple without its vendor and version numbers, on which clang and rustc disagree: `aarch64-macos`.
pub fn target_name(triple: &str) -> String {
    let mut parts = triple.split('-');
    let processor = match parts.next().unwrap_or_default() {
        "" => "unknown",
        "arm64" => "aarch64",
        "amd64" => "x86_64",
        "i386" | "i486" | "i586" => "i686",
        other => other,
    };
    let is_vendor = |&(at, part): &(usize, &str)| at == 0 && !matches!(part, "linux" | "windows");
    let system = parts.enumerate().filter(|it| !is_vendor(it)).map(|(_, part)| {
        match part.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.') {
            "darwin" | "macosx" => "macos",
            other => other,
        }
    });
    Vec::from_iter([processor].into_iter().chain(system)).join("-")
}

/// As much of such a name as a binary shows.
pub fn system_name(platform: Platform) -> &'static str {
    match (platform.os, platform.abi) {
        (_, Some(Abi::Msvc)) => "-windows-msvc",
        (Some(Os::Windows), _) => "-windows-gnu",
        (Some(Os::Darwin), _) => "-macos",
        _ => "-linux-gnu",
    }
}

/// Whether two targets have the same system, and so as a rule the same standard library, and the same processor.
pub(super) fn likeness(one: &str, other: &str) -> (bool, bool) {
    let [one, other] = [one, other].map(|name| name.split_once('-').unwrap_or((name, "")));
    (one.1 == other.1, one.0 == other.0)
}

#[cfg(test)]
mod tests {
    use super::target_name;

    #[test]
    fn clang_and_rustc_give_a_target_one_name() {
        for (clang, rustc, name) in [
            ("x86_64-pc-linux-gnu", "x86_64-unknown-linux-gnu", "x86_64-linux-gnu"),
            ("x86_64-pc-windows-msvc19.33.0", "x86_64-pc-windows-msvc", "x86_64-windows-msvc"),
            ("x86_64-w64-windows-gnu", "x86_64-pc-windows-gnu", "x86_64-windows-gnu"),
            ("arm64-apple-macosx13.0.0", "aarch64-apple-darwin", "aarch64-macos"),
            ("aarch64-unknown-linux-android24", "aarch64-linux-android", "aarch64-linux-android"),
        ] {
            assert_eq!([clang, rustc].map(target_name), [name; 2]);
        }
    }
}
