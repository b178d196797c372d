//! Finds the targets of a `remap` that names none: the images beside the profile that are built for the rules' target
//! platform.

use std::path::{Path, PathBuf};

use object::FileKind;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, Progress};
use crate::binary::{self, LoadOptions, Target};
use crate::pairing::fit::Inputs;
use crate::pairing::rules::PlatformPattern;
use crate::symbol::{Os, Platform};

/// Returns the executables and shared libraries that match all of `patterns`, in path order. Subdirectories are not
/// searched.
pub fn find_images(
    inputs: &Inputs,
    patterns: &[PlatformPattern],
    progress: &Progress,
) -> Result<Vec<PathBuf>> {
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let matches_patterns = |platform| patterns.iter().all(|pattern| pattern.describes(platform));
    let is_match = |target: &Target| !target.is_object && matches_patterns(target.platform);
    let options = LoadOptions { arch: inputs.arch.clone() };
    let mut images = Vec::new();
    for path in list_sibling_files(&inputs.profile)? {
        // The header excludes other operating systems. The C++ ABI is known only after loading.
        if !read_header_platform(&path).is_some_and(matches_patterns) {
            continue;
        }
        match binary::load(std::slice::from_ref(&path), &options, progress) {
            Ok(targets) => images.extend(targets.iter().any(is_match).then_some(path)),
            // Skipping a corrupt image would report its functions as missing.
            Err(error) if error.kind() == ErrorKind::Malformed => return Err(error),
            Err(_) => {}
        }
    }
    Ok(images)
}

/// The paths have the same prefix as `profile`, so reports show `app.dll` and not `./app.dll`.
fn list_sibling_files(profile: &Path) -> Result<Vec<PathBuf>> {
    let directory = profile.with_file_name(".");
    let list_entries = || -> std::io::Result<Vec<PathBuf>> {
        directory.read_dir()?.map(|entry| Ok(profile.with_file_name(entry?.file_name()))).collect()
    };
    let mut paths = list_entries().map_err(|error| Error::io("read", &directory, &error))?;
    paths.retain(|path| path.is_file());
    paths.sort();
    Ok(paths)
}

/// Returns `None` if `path` is unreadable, or is not in an image format.
fn read_header_platform(path: &Path) -> Option<Platform> {
    let (os, pointer_bits) = match FileKind::parse(Input::open(path).ok()?.bytes()).ok()? {
        FileKind::Pe32 => (Os::Windows, 32),
        FileKind::Pe64 => (Os::Windows, 64),
        FileKind::Elf32 => (Os::Linux, 32),
        FileKind::Elf64 => (Os::Linux, 64),
        FileKind::MachO32 => (Os::Darwin, 32),
        FileKind::MachO64 | FileKind::MachOFat32 | FileKind::MachOFat64 => (Os::Darwin, 64),
        _ => return None,
    };
    Some(Platform { os: Some(os), abi: None, pointer_bits: Some(pointer_bits) })
}
