//! Real builds and other projects' profiles, which are too large to keep in the repository.

use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use super::Outcome;

/// The folder that holds `corpus/` and `public/`.
fn data_folder() -> String {
    let beside_checkout = || format!("{}/../shared", env!("CARGO_MANIFEST_DIR"));
    let folder = std::env::var("PROFPORT_TEST_DATA").unwrap_or_else(|_| beside_checkout());
    assert!(Path::new(&folder).join("corpus").is_dir(), "no corpus in {folder}: set PROFPORT_TEST_DATA");
    folder
}

/// The full path of another project's profile, such as `interpn/2025-11-10.profdata`.
pub fn public(name: &str) -> String {
    format!("{}/public/{name}", data_folder())
}

/// The full path of something in the corpus, such as `luau/msvc/instrumented/luau.exe`. Its program is
/// unpacked under `target/` on first use. Tests share the files, so they must not write there.
pub fn corpus(name: &str) -> String {
    static UNPACKING: Mutex<()> = Mutex::new(());
    let program = name.split('/').next().unwrap_or(name);
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("corpus");
    let _guard = UNPACKING.lock().unwrap_or_else(PoisonError::into_inner);
    if !root.join(program).is_dir() {
        std::fs::create_dir_all(&root).unwrap();
        let draft = tempfile::tempdir_in(&root).unwrap();
        let archive = format!("{}/corpus/{program}.tar.xz", data_folder());
        Outcome::of(Command::new("tar").arg("-xf").arg(archive).arg("-C").arg(draft.path())).exits(0);
        // Another test process may have got there first.
        let moved = std::fs::rename(draft.path().join(program), root.join(program));
        assert!(root.join(program).is_dir(), "cannot unpack {program}: {moved:?}");
    }
    format!("{}/{name}", root.display())
}
