//! Copies an instrumented build and its capture to a directory, to be trained on another machine.

use std::fs::FileTimes;
use std::path::Path;
use std::time::Duration;

use super::training::TrainingBuild;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, has_extension};
use crate::binary::visit_members;
use crate::launcher::folder;
use crate::manifest::ownership::has_training_counters;
use crate::manifest::{CodeFile, Kind};

/// The subdirectory of the export that `pack --from` finds the graphs in.
const CAPTURE_DIRECTORY: &str = "profport-capture";

/// Fails if `export_directory` has files, which the export could overwrite.
pub fn check_export_directory(export_directory: &Path) -> Result<()> {
    if export_directory.is_file() || !folder::files_in(export_directory)?.is_empty() {
        let error =
            Error::new(ErrorKind::Incompatible, "is not an empty directory").in_file(export_directory);
        return Err(error.with_advice("Remove it, or give --export another directory."));
    }
    Ok(())
}

impl TrainingBuild {
    /// Copies the instrumented executables and shared libraries, or the static libraries if there are none, and returns their number.
    pub fn export(&self, capture_directory: &Path, export_directory: &Path) -> Result<usize> {
        folder::create(export_directory)?;
        let canonicalize = |path: &Path| path.canonicalize().map_err(|error| Error::io("read", path, &error));
        let (working_directory, export_directory) =
            (canonicalize(".".as_ref())?, canonicalize(export_directory)?);
        let (manifest, mut search) = (self.build.load_manifest()?, self.build.search_plan.resolve());
        search.add_outputs(manifest.steps.iter().flat_map(|step| &step.outputs).map(|output| &*output.path));
        let marker = self.directory.as_os_str().as_encoded_bytes();
        let is_instrumented = |file: &Input| {
            let mut is_found = false;
            visit_members(file, |_, bytes| is_found |= has_training_counters(bytes, marker));
            is_found
        };
        let files = search
            .find_new_code()
            .filter(|file| !has_extension(file.path(), &["rlib"]) && is_instrumented(file));
        let mut files = Vec::from_iter(files.filter_map(|file| CodeFile::read(file.path())));
        let kind = if files.iter().any(|file| file.contents.kind == Kind::Image) {
            Kind::Image
        } else {
            Kind::Archive
        };
        files.retain(|file| file.contents.kind == kind);
        if files.is_empty() {
            let error = Error::new(
                ErrorKind::Incompatible,
                "the build left no instrumented executable or library to export",
            );
            return Err(error.with_advice("Give a command that links the program, and does not remove it."));
        }
        // The cleanup removes only files that were modified after the training started.
        let times = FileTimes::new().set_modified(search.start_time - Duration::from_secs(2));
        for CodeFile { path, .. } in &files {
            let relative_path =
                [&export_directory, &working_directory].iter().find_map(|base| path.strip_prefix(base).ok());
            let destination =
                export_directory.join(relative_path.unwrap_or(path.file_name().unwrap_or_default().as_ref()));
            if destination != *path {
                copy_file(path, &destination)?;
                #[cfg(unix)]
                copy_links(path, &destination)?;
            }
            std::fs::set_times(&destination, times)
                .map_err(|error| Error::io("write", &destination, &error))?;
        }
        for entry in walkdir::WalkDir::new(capture_directory) {
            let entry = entry.map_err(|error| Error::walking(capture_directory, error))?;
            if let (true, Ok(relative_path)) =
                (entry.file_type().is_file(), entry.path().strip_prefix(capture_directory))
            {
                copy_file(entry.path(), &export_directory.join(CAPTURE_DIRECTORY).join(relative_path))?;
            }
        }
        Ok(files.len())
    }
}

fn copy_file(source: &Path, destination: &Path) -> Result<()> {
    folder::create(&destination.with_file_name(""))?;
    std::fs::copy(source, destination).map(drop).map_err(|error| Error::io("write", destination, &error))
}

/// A shared library is loaded by the name of a symbolic link beside it.
#[cfg(unix)]
fn copy_links(source: &Path, destination: &Path) -> Result<()> {
    for link in folder::files_in(&source.with_file_name(""))? {
        let new_link = destination.with_file_name(link.file_name().unwrap_or_default());
        if link.is_symlink() && !new_link.exists() && link.canonicalize().is_ok_and(|target| target == source)
        {
            std::os::unix::fs::symlink(source.file_name().unwrap_or_default(), &new_link)
                .map_err(|error| Error::io("write", &new_link, &error))?;
        }
    }
    Ok(())
}
