//! Finds the artifacts of a build, and the steps whose code reached each.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::contents::{CodeFile, Contents, Kind};
use super::step::{Outcome, RunId, Step};

/// Of several artifacts that hold the same code, the greatest status counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ArtifactStatus {
    /// The file no longer exists.
    Gone,
    /// The build itself removed the file, so the report has what was recorded at link time.
    Temporary,
    /// The file has the code that was linked.
    Current,
    /// The file has profile counters.
    Instrumented,
    /// The file was replaced without `profport use`.
    Rebuilt,
}

#[derive(Debug)]
pub struct Artifact<'a> {
    /// Of its copies, the one that shows its status.
    pub path: &'a Path,
    pub status: ArtifactStatus,
    /// The index of the step that wrote it.
    pub step: usize,
}

/// Steps, indexed by their outputs.
#[derive(Debug)]
pub struct Graph<'a> {
    pub steps: &'a [Step],
    by_file: HashMap<&'a CodeFile, usize>,
    by_contents: HashMap<&'a Contents, Vec<usize>>,
    profiled_by_path: HashMap<&'a Path, usize>,
    digests: HashSet<u64>,
}

impl<'a> Graph<'a> {
    /// `steps` are in order of time, so that the latest writer of a file counts.
    pub fn new(steps: &'a [Step]) -> Self {
        let (mut by_file, mut by_contents) = (HashMap::default(), HashMap::<_, Vec<_>>::default());
        let mut profiled_by_path = HashMap::default();
        for (index, step) in steps.iter().enumerate() {
            let profiled_objects =
                step.outputs.iter().filter(|_| step.outcome == Outcome::Profiled && !step.is_link);
            profiled_by_path.extend(profiled_objects.map(|output| (&*output.path, index)));
            by_file.extend(step.outputs.iter().map(|output| (output, index)));
        }
        by_file
            .iter()
            .for_each(|(output, &index)| by_contents.entry(&output.contents).or_default().push(index));
        let digests = by_contents.keys().flat_map(|contents| contents.digests.iter().copied()).collect();
        Self { steps, by_file, by_contents, profiled_by_path, digests }
    }

    /// Returns the steps that wrote `file`, an original of it, or else its members. `reader` is never among them.
    pub fn find_producers(&self, file: &CodeFile, reader: Option<usize>) -> Vec<usize> {
        let find = |contents: &Contents| {
            let indices = self.by_contents.get(contents).into_iter().flatten().copied();
            indices.filter(|&index| Some(index) != reader).collect::<Vec<_>>()
        };
        let kind = if file.contents.kind == Kind::Archive { Kind::Object } else { file.contents.kind };
        match self.by_file.get(file) {
            Some(&index) if Some(index) != reader => vec![index],
            _ => Some(find(&file.contents)).filter(|found| !found.is_empty()).unwrap_or_else(|| {
                let members = BTreeSet::from_iter(&file.contents.digests)
                    .into_iter()
                    .map(|&digest| Contents { kind, digests: vec![digest] });
                members.flat_map(|member| find(&member)).collect()
            }),
        }
    }

    pub fn find_latest_writer(&self, contents: &Contents) -> Option<usize> {
        self.by_contents.get(contents)?.iter().copied().max()
    }

    /// Returns the files beneath `directory` whose code, or some of it, has reached `steps` without PGO.
    pub fn find_unprofiled_files(
        &self,
        steps: impl IntoIterator<Item = usize>,
        directory: &Path,
    ) -> Vec<&'a CodeFile> {
        let find = |step: &'a Step| {
            let is_unprofiled =
                matches!(step.outcome, Outcome::Unsupported(_) | Outcome::Unoptimized | Outcome::Bypassed);
            let inputs = step.inputs.iter().filter(|input| {
                input.contents.kind != Kind::Other
                    && input.path.starts_with(directory)
                    && !self.has_all_code(&input.contents)
            });
            inputs.chain(step.outputs.first().filter(|_| is_unprofiled))
        };
        Vec::from_iter(HashSet::from_iter(steps.into_iter().flat_map(|index| find(&self.steps[index]))))
    }

    pub fn has_all_code(&self, contents: &Contents) -> bool {
        contents.digests.iter().all(|&digest| self.has_code(digest))
    }

    /// Returns true if a step wrote an object or an archive member with this digest.
    pub fn has_code(&self, digest: u64) -> bool {
        self.digests.contains(&digest)
    }

    /// Returns the steps whose outputs step `index` took code from. A shared library keeps its own code.
    pub fn find_dependencies(&self, index: usize) -> impl Iterator<Item = usize> {
        let step = &self.steps[index];
        let inputs =
            step.inputs.iter().filter(|it| it.contents.kind != Kind::Image || step.outputs.contains(it));
        inputs.flat_map(move |input| self.find_producers(input, Some(index)))
    }

    /// Returns the steps that profiled a file which step `index` linked after something else had replaced it.
    pub fn find_overwritten(&self, index: usize) -> impl Iterator<Item = usize> {
        let is_foreign = |input: &&CodeFile| {
            self.by_file
                .get(*input)
                .is_none_or(|&writer| matches!(self.steps[writer].outcome, Outcome::Unsupported(_)))
        };
        self.steps[index]
            .inputs
            .iter()
            .filter(is_foreign)
            .filter_map(|input| self.profiled_by_path.get(&*input.path).copied())
    }

    /// Returns `roots` with all steps whose code reached them.
    pub fn find_closure(&self, roots: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(index) = pending.pop() {
            if found.insert(index) {
                pending.extend(self.find_dependencies(index));
            }
        }
        found
    }

    pub fn find_steps(&self, runs: &BTreeSet<RunId>) -> Vec<usize> {
        Vec::from_iter(
            (0..self.steps.len()).filter(|&index| self.steps[index].runs.iter().any(|it| runs.contains(it))),
        )
    }

    /// Returns the steps whose outputs another step has linked.
    pub fn find_consumed(&self) -> HashSet<usize> {
        (0..self.steps.len()).flat_map(|index| self.find_dependencies(index)).collect()
    }

    /// Returns the outputs of `runs` that no other step has consumed or replaced, sorted by path.
    pub fn find_artifacts(&self, runs: &BTreeSet<RunId>) -> Vec<Artifact<'a>> {
        let (consumed, mut candidates) = (self.find_consumed(), self.find_steps(runs));
        candidates.retain(|index| !self.steps[*index].is_internal && !consumed.contains(index));
        let mut artifacts: Vec<_> =
            candidates.into_par_iter().filter_map(|index| self.inspect(index)).collect();
        // Most temporary outputs are a configure script's tests.
        artifacts.retain(|artifact| {
            let is_profiled = |index: usize| self.steps[index].outcome == Outcome::Profiled;
            artifact.status != ArtifactStatus::Temporary
                || self.find_closure([artifact.step]).into_iter().any(is_profiled)
        });
        artifacts.sort_by_key(|artifact| artifact.path);
        artifacts
    }

    /// Compares the outputs of step `index` with the file system. Returns `None` if a later step has replaced one.
    fn inspect(&self, index: usize) -> Option<Artifact<'a>> {
        let step = &self.steps[index];
        let get_status = |output: &CodeFile| {
            let Some(contents) = Contents::read(&output.path) else {
                let status = if step.is_temporary { ArtifactStatus::Temporary } else { ArtifactStatus::Gone };
                return (self.by_file[output] == index).then_some(status);
            };
            let writer = self.by_file.get(&CodeFile { path: output.path.clone(), contents }).copied();
            match writer.map(|writer| &self.steps[writer].outcome) {
                _ if writer == Some(index) && step.is_instrumented => Some(ArtifactStatus::Instrumented),
                _ if writer == Some(index) => Some(ArtifactStatus::Current),
                None => Some(ArtifactStatus::Rebuilt),
                Some(Outcome::Unsupported(_)) if step.outcome == Outcome::Profiled => {
                    Some(ArtifactStatus::Rebuilt)
                }
                Some(_) => None,
            }
        };
        let copies: Option<Vec<_>> =
            step.outputs.iter().map(|it| Some((get_status(it)?, &it.path))).collect();
        let (status, path) = copies?
            .into_iter()
            .max_by_key(|&(status, path)| (status, std::cmp::Reverse(path.as_os_str().len())))?;
        Some(Artifact { path, status, step: index })
    }
}
