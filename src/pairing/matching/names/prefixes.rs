//! The file prefix that the compiler will give a local function, where the target does not show it exactly.

use foldhash::HashMap;

use super::files::{FileClasses, is_elsewhere};
use crate::binary::{Naming, PathCertainty, SourcePath};
use crate::symbol::PgoName;

/// The target's prefix, relative to that in the profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix<'p> {
    Unchanged,
    /// Taken to be unchanged, although the target shows another path, or none.
    Assumed,
    Changed(&'p [u8]),
    ChangedToUnknown,
    Unknown,
}

/// Maps the source files of the profile to the translation units of the target.
#[derive(Debug)]
pub struct TargetPaths<'p> {
    classes: FileClasses,
    /// `None` for a class with several different paths.
    by_class: HashMap<u64, Option<&'p SourcePath>>,
}

impl<'p> TargetPaths<'p> {
    pub fn new(trained_files: &[&[u8]], source_paths: &[&'p SourcePath]) -> Self {
        let paths = Vec::from_iter(source_paths.iter().map(|source| &*source.path));
        let classes = FileClasses::new(if paths.is_empty() { &[] } else { trained_files }, &paths);
        let mut by_class = HashMap::default();
        for &source in source_paths {
            if let Some(class) = classes.target_class(&source.path) {
                let earlier: &mut Option<&SourcePath> = by_class.entry(class).or_insert(Some(source));
                earlier.take_if(|earlier| earlier.path != source.path);
            }
        }
        Self { classes, by_class }
    }

    /// `ours` is a name in the profile, `theirs` its counterpart, and `naming` how much the target shows of that.
    pub fn choose_prefix(&self, ours: PgoName<'_>, theirs: PgoName<'p>, naming: Naming) -> Prefix<'p> {
        if path_hash(ours).zip(path_hash(theirs)).is_some_and(|(ours, theirs)| ours != theirs) {
            return theirs
                .file
                .filter(|_| naming == Naming::Located)
                .map_or(Prefix::ChangedToUnknown, Prefix::Changed);
        }
        let Some(trained_path) = ours.file else { return Prefix::Unchanged };
        let unit = self.classes.trained_class(trained_path).and_then(|class| *self.by_class.get(&class)?);
        let unit = unit
            .filter(|unit| theirs.file.map_or(naming == Naming::Reconstructed, |file| *file == *unit.path));
        let certainty = unit.map_or(PathCertainty::Unverified, |unit| unit.certainty);
        match (unit.map(|unit| &*unit.path).or(theirs.file), naming) {
            (Some(path), _) if path == trained_path => Prefix::Unchanged,
            (Some(path), _) if certainty < PathCertainty::Exact && may_be_recorded_as(trained_path, path) => {
                // A reconstructed anonymous namespace has the hash of `path`, and so suits no other prefix.
                let has_path_hash =
                    naming == Naming::Reconstructed && theirs.find_anonymous_namespace().is_some();
                if has_path_hash { Prefix::Unknown } else { Prefix::Assumed }
            }
            (Some(path), _) if certainty >= PathCertainty::Verified => Prefix::Changed(path),
            (Some(path), Naming::Located) if is_elsewhere(trained_path, path) => Prefix::Changed(path),
            (_, Naming::Reconstructed) => Prefix::Unknown,
            _ => Prefix::Assumed,
        }
    }
}

/// What `-funique-internal-linkage-names` adds to the symbol of a static function.
pub fn path_hash(name: PgoName<'_>) -> Option<&[u8]> {
    let (marker, symbol) = (b".__uniq.", name.symbol);
    symbol[memchr::memmem::find(symbol, marker)? + marker.len()..].split(|&byte| byte == b'.').next()
}

/// Whether debug info may have `recorded` for a file that the command line gave as `given`. clang drops a leading
/// `./`, and on Windows it writes the last separator as a backslash.
fn may_be_recorded_as(given: &[u8], recorded: &[u8]) -> bool {
    let mut given = given.strip_prefix(b"./").unwrap_or(given).to_vec();
    if given == recorded {
        return true;
    }
    memchr::memrchr(b'/', &given).inspect(|&last| given[last] = b'\\');
    given == recorded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_changes_only_to_a_verified_path() {
        use PathCertainty::{Exact, Unverified, Verified};
        let windows_path = Prefix::Changed(br"C:\work\src\a.cpp");
        for (trained, units, certainty, expected) in [
            ("src/a.cpp", &["src/a.cpp"][..], Unverified, Prefix::Unchanged),
            ("./src/a.cpp", &["src/a.cpp"], Verified, Prefix::Assumed),
            ("src/a.cpp", &[r"src\a.cpp"], Verified, Prefix::Assumed),
            ("src/a.cpp", &[r"src\a.cpp"], Exact, Prefix::Changed(br"src\a.cpp")),
            ("../src/a.cpp", &[r"C:\work\src\a.cpp", r"C:\work\test\a.cpp"], Verified, windows_path),
            ("/home/src/a.cpp", &["/mapped/src/a.cpp"], Unverified, Prefix::Unknown),
            ("a.cpp", &["net/a.cpp", "gfx/a.cpp"], Verified, Prefix::Unknown),
            ("unix.cpp", &["windows.cpp"], Verified, Prefix::Unknown),
        ] {
            let units = Vec::from_iter(
                units.iter().map(|path| SourcePath { path: path.as_bytes().into(), certainty }),
            );
            let paths = TargetPaths::new(&[trained.as_bytes()], &Vec::from_iter(&units));
            let ours = PgoName { file: Some(trained.as_bytes()), separator: b';', symbol: b"_ZL1fv" };
            let actual = paths.choose_prefix(ours, PgoName::split(b"?f@@YAXXZ"), Naming::Reconstructed);
            assert_eq!(actual, expected, "{trained}");
        }
    }
}
