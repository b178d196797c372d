//! Decides whether a file of the user's build may be modified or removed. No other module does either.
//!
//! A file qualifies only on proof that a run of profport created it:
//! - the compiler named it as an output of the call that has just succeeded;
//! - a step records its path, and it still has the recorded digests; or
//! - it was written during this training, and holds code that this training instrumented. An archive that also has
//!   foreign members loses only the instrumented ones.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use foldhash::HashSet;
use memchr::memmem;

use super::Manifest;
use super::artifacts::Graph;
use super::contents::{Kind, open_file};
use super::search::Search;
use super::step::{Outcome, Step};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::FileKind;
use crate::binary::{digest_member, has_counters, visit_members};

/// Earlier than any source file, and distinct from the timestamps that Nix sets.
const OUTDATED_TIMESTAMP: Duration = Duration::from_secs(86_402);

/// Removes the `outputs` of a call that has just succeeded, so that the build does not keep them, and returns `error`.
pub fn discard_outputs<T>(outputs: &[PathBuf], error: Error) -> Result<T> {
    let is_regular_file = |path: &&PathBuf| path.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
    outputs.iter().filter(is_regular_file).try_for_each(|path| remove_file(path)).and(Err(error))
}

fn remove_file(path: &Path) -> Result<()> {
    std::fs::remove_file(path).map_err(|error| Error::io("remove", path, &error))
}

/// Makes `path` older than its sources, so that make and Ninja build it again. If that fails, the gate reports the file.
fn backdate_file(path: &Path) {
    let _ = std::fs::set_times(
        path,
        std::fs::FileTimes::new().set_modified(SystemTime::UNIX_EPOCH + OUTDATED_TIMESTAMP),
    );
}

/// make knows a libtool object only by the `.lo` file that names it, which is beside it or above `.libs`.
fn find_libtool_file(object: &Path) -> Option<PathBuf> {
    let (directory, name) = (object.parent()?, object.file_name()?.to_str()?);
    let path = directory.parent().filter(|_| directory.ends_with(".libs")).unwrap_or(directory).join(name);
    let text = std::fs::read_to_string(path.with_extension("lo")).ok()?;
    (text.contains("a libtool object file") && text.contains(&format!("{name}'")))
        .then(|| path.with_extension("lo"))
}

/// Returns true if the object or image `bytes` was instrumented by the training whose directory is `marker`.
pub fn has_training_counters(bytes: &[u8], marker: &[u8]) -> bool {
    has_counters(bytes) && memmem::find(bytes, marker).is_some()
}

fn depends_on_task(step: &Step) -> bool {
    matches!(step.outcome, Outcome::Profiled | Outcome::Linked | Outcome::Bypassed)
}

impl Manifest {
    /// Has the build tool rebuild what was made for another pack or task, and forgets those steps.
    pub fn invalidate_outputs(&mut self) -> Result<()> {
        Self::save_builds(&self.directory, &[])?;
        self.builds.clear();
        for step in self.steps.extract_if(.., |step| depends_on_task(step)) {
            let outputs = step.outputs.iter().filter(|_| step.outcome != Outcome::Bypassed);
            for output in outputs.filter(|output| output.is_unchanged()) {
                find_libtool_file(&output.path)
                    .iter()
                    .chain([&output.path])
                    .for_each(|path| backdate_file(path));
            }
            step.delete_record()?;
        }
        Ok(())
    }

    /// Removes the instrumented files of a training, and returns their number. Instrumented code holds `marker`, the
    /// path of the training's directory, as the default location of its raw profile.
    pub fn remove_instrumented_files(&self, mut search: Search, marker: &[u8]) -> Result<usize> {
        let outputs =
            Vec::from_iter(self.steps.iter().flat_map(|step| step.outputs.iter().map(move |it| (step, it))));
        search.add_outputs(outputs.iter().map(|(_, output)| &*output.path));
        let profiled = Vec::from_iter(
            outputs.iter().filter(|(step, _)| step.outcome == Outcome::Profiled).map(|it| it.1),
        );
        // Bitcode does not show the marker, but the digest of its bytes depends on it.
        let digests = HashSet::from_iter(profiled.iter().flat_map(|output| &output.contents.digests));
        let is_instrumented = |bytes: &[u8]| match FileKind::of(bytes, "".as_ref()) {
            FileKind::Bitcode => digests.contains(&digest_member(bytes).0),
            _ => has_training_counters(bytes, marker),
        };
        let mut paths =
            HashSet::from_iter(profiled.iter().filter(|it| it.is_unchanged()).map(|it| it.path.clone()));
        // A reproducible build sets the modification time of what it links.
        let linked =
            outputs.iter().filter(|(step, _)| step.is_instrumented).filter_map(|(_, it)| open_file(&it.path));
        let (graph, mut mixed_archives) = (Graph::new(&self.steps), BTreeMap::new());
        for file in search.find_new_code().chain(linked) {
            let (mut instrumented_names, mut has_foreign_member) = (Vec::new(), false);
            visit_members(&file, |name, bytes| match is_instrumented(bytes) {
                true => instrumented_names.push(name.map_or_default(Path::to_owned)),
                false => has_foreign_member |= name.is_some() && !graph.has_code(digest_member(bytes).0),
            });
            match has_foreign_member {
                _ if instrumented_names.is_empty() => {}
                true => drop(mixed_archives.insert(file.path().to_owned(), instrumented_names)),
                false => paths.extend([file.path().to_owned()]),
            }
        }
        let objects =
            profiled.iter().filter(|it| it.contents.kind == Kind::Object && paths.contains(&it.path));
        objects.filter_map(|object| find_libtool_file(&object.path)).for_each(|path| backdate_file(&path));
        // One file that cannot be removed must not keep the others.
        let results = mixed_archives.iter().map(|(path, names)| remove_members(path, names));
        let results = Vec::from_iter(results.chain(paths.iter().map(|path| remove_file(path))));
        results.into_iter().collect::<Result<()>>().map(|()| paths.len())
    }
}

/// For an archive that may hold the only copy of its other members.
fn remove_members(archive: &Path, names: &[PathBuf]) -> Result<()> {
    let archiver = which::which("llvm-ar").unwrap_or_else(|_| "ar".into());
    if !Command::new(archiver).arg("d").arg(archive).args(names).status().is_ok_and(|status| status.success())
    {
        let error = Error::new(ErrorKind::Io, "has instrumented members, which `ar d` cannot remove");
        return Err(error.in_file(archive).with_advice("Remove the archive, and build it again."));
    }
    backdate_file(archive);
    Ok(())
}
