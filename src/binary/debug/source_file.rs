//! The paths that a binary records: the source file of a unit, and where other files were at build time.

use std::path::PathBuf;

use crate::binary::{Naming, TargetFunction};

/// A unit's source file, as the prefix of its local functions.
#[derive(Clone, Copy, Debug)]
pub struct SourceFile<'a> {
    pub prefix: Option<&'a [u8]>,
    pub naming: Naming,
}

impl<'a> SourceFile<'a> {
    pub const NOT_KNOWN: Self = Self { prefix: None, naming: Naming::SymbolOnly };

    /// From the name and the working folder that debug info gives a unit.
    pub fn of_unit(name: &'a [u8], folder: &[u8]) -> Self {
        let base = base_name(name);
        // rustc writes `root.rs/@/codegen-unit`.
        if let [.., b'@', b'/' | b'\\'] = name[..name.len() - base.len()] {
            return Self { prefix: Some(base), naming: Naming::SymbolOnly };
        }
        // `-ffile-prefix-map` rewrites debug info but no PGO name, and its made-up paths lead nowhere.
        let folder = recorded_path(folder);
        let is_real = matches!(name, [_, b':', b'\\' | b'/', ..])
            || (folder.is_absolute() && folder.join(recorded_path(name)).is_file());
        Self { prefix: Some(name), naming: if is_real { Naming::Located } else { Naming::SymbolOnly } }
    }

    pub fn function(self, symbol: &[u8]) -> TargetFunction {
        TargetFunction::named(self.prefix, symbol, self.naming)
    }
}

/// The last part of a path that may be from any system.
pub fn base_name(path: &[u8]) -> &[u8] {
    memchr::memrchr2(b'/', b'\\', path).map_or(path, |at| &path[at + 1..])
}

/// Empty for a path on another host, which Windows would contact if a binary could make us look there.
pub fn recorded_path(bytes: &[u8]) -> PathBuf {
    match bytes {
        [b'/' | b'\\', b'/' | b'\\' | b'?', ..] => PathBuf::new(),
        _ => String::from_utf8_lossy(bytes).into_owned().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_believed_only_if_no_prefix_map_can_have_made_it() {
        let here = env!("CARGO_MANIFEST_DIR");
        for (name, folder, prefix, naming) in [
            ("src/lib.rs", here, "src/lib.rs", Naming::Located),
            (r"C:\src\a.c", ".", r"C:\src\a.c", Naming::Located),
            ("src/lib.rs", ".", "src/lib.rs", Naming::SymbolOnly),
            ("/usr/src/made-up/a.c", here, "/usr/src/made-up/a.c", Naming::SymbolOnly),
            ("src/lib.rs/@/app.1f-cgu.0", here, "app.1f-cgu.0", Naming::SymbolOnly),
        ] {
            let file = SourceFile::of_unit(name.as_bytes(), folder.as_bytes());
            assert_eq!((file.prefix, file.naming), (Some(prefix.as_bytes()), naming));
        }
    }

    #[test]
    fn no_recorded_path_leads_to_another_host() {
        assert_eq!(recorded_path(br"\\host\share\a.pdb"), PathBuf::new());
    }
}
