//! Brings the manifest up to date when a run has ended.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::artifacts::Graph;
use super::contents::{CodeFile, Contents, Kind};
use super::search::Search;
use super::step::{Outcome, Step};
use super::{BuildRecord, Manifest, RunId};
use crate::base::error::Result;

impl Manifest {
    /// Adds what `search` finds to `run`, and makes its build the last one. Returns false if nothing ties `run` to that
    /// build, because it has compiled nothing and its command is new.
    pub fn end_run(
        &mut self,
        run: RunId,
        command: u64,
        mut search: Search,
        has_succeeded: bool,
    ) -> Result<bool> {
        let is_own = |step: &&Step| step.runs.contains(&run);
        search.add_outputs(self.steps.iter().filter(is_own).flat_map(|it| &it.outputs).map(|it| &*it.path));
        let new_files = search.find_new_code();
        let new_files = Vec::from_iter(
            new_files.map(|file| CodeFile { path: file.path().into(), contents: Contents::of(&file) }),
        );
        self.locate_outputs(run, new_files)?;

        let (runs, build_command) = self.find_continued_runs(run, command);
        self.builds.retain(|build| build.command != build_command && !build.runs.contains(&run));
        self.builds.push(BuildRecord { command: build_command, runs, has_succeeded });
        Self::save_builds(&self.directory, &self.builds)?;
        self.retire_steps(run).map(|()| build_command == command)
    }

    fn has_built_code(&self, run: RunId) -> bool {
        self.steps
            .iter()
            .any(|step| step.runs.contains(&run) && !step.is_internal && !step.outputs.is_empty())
    }

    /// Attributes each of `new_files` to the step that wrote its code.
    fn locate_outputs(&mut self, run: RunId, new_files: Vec<CodeFile>) -> Result<()> {
        let graph = Graph::new(&self.steps);
        let own_steps = self.steps.iter().filter(|step| step.runs.contains(&run));
        let recorded = HashSet::from_iter(own_steps.flat_map(|step| &step.outputs));
        let (mut copies, mut containers, mut foreign) =
            (HashMap::<_, Vec<_>>::default(), Vec::new(), Vec::new());
        let mut has_copies = false;
        for file in new_files.iter().filter(|file| !recorded.contains(file)).cloned() {
            let producers = graph.find_producers(&file, None);
            match graph.find_latest_writer(&file.contents) {
                Some(index) if self.steps[index].outputs.contains(&file) => has_copies = true,
                // Small objects often have equal code by chance, so only a renamed one is followed.
                Some(index)
                    if file.contents.kind == Kind::Object && self.steps[index].has_existing_output() => {}
                Some(index) => copies.entry(index).or_default().push(file),
                None if producers.is_empty() => foreign.push(file),
                None => containers.push(Step {
                    outcome: Outcome::Linked,
                    is_internal: producers.iter().all(|&index| self.steps[index].is_internal),
                    inputs: vec![file.clone()],
                    outputs: vec![file],
                    ..Step::default()
                }),
            }
        }
        // An installation copies recorded files, and may bring prebuilt libraries with them.
        let is_bypassed =
            !self.has_built_code(run) && !has_copies && copies.is_empty() && containers.is_empty();
        let new_files = HashSet::from_iter(&new_files);
        for (index, step) in self.steps.iter_mut().enumerate() {
            let mut outputs = step.outputs.clone();
            outputs.extend(copies.remove(&index).unwrap_or_default());
            let mut is_temporary = step.is_temporary;
            if step.runs.contains(&run) {
                // A build may write to a temporary name, and use that name again.
                let is_unchanged = |output: &CodeFile| new_files.contains(output) || output.is_unchanged();
                if outputs.iter().any(is_unchanged) {
                    outputs.retain(is_unchanged);
                }
                is_temporary = !outputs.is_empty() && !outputs.iter().any(|output| output.path.exists());
            }
            if outputs != step.outputs || is_temporary != step.is_temporary {
                (step.outputs, step.is_temporary) = (outputs, is_temporary);
                step.save(&self.directory)?;
            }
        }
        foreign.retain(|file| is_bypassed && file.contents.kind != Kind::Archive);
        let foreign = foreign.into_iter().map(|file| Step { outputs: vec![file], ..Step::default() });
        for step in containers.into_iter().chain(foreign) {
            self.steps.push_mut(Step { runs: vec![run], ..step }).save(&self.directory)?;
        }
        Ok(())
    }

    /// Returns `run` with the runs of the earlier builds that it continues: those whose files it has replaced or
    /// linked. A run that built nothing continues the build of the same command, or else the last one with PGO, and
    /// takes its command.
    fn find_continued_runs(&self, run: RunId, mut command: u64) -> (BTreeSet<RunId>, u64) {
        let mut earlier_builds = self.builds.iter().rev().filter(|build| !build.runs.contains(&run));
        let continued_builds: Vec<&BuildRecord> = if self.has_built_code(run) {
            let own_steps = self.steps.iter().filter(|step| step.runs.contains(&run) && !step.is_internal);
            let own_paths = HashSet::from_iter(
                own_steps.flat_map(|it| it.outputs.iter().chain(&it.inputs)).map(|it| &it.path),
            );
            let shared_steps =
                self.steps.iter().filter(|it| it.outputs.iter().any(|it| own_paths.contains(&it.path)));
            let shared_runs = BTreeSet::from_iter(shared_steps.flat_map(|step| step.runs.iter().copied()));
            earlier_builds.filter(|build| !build.runs.is_disjoint(&shared_runs)).collect()
        } else {
            let same_command = earlier_builds.clone().find(|build| build.command == command);
            let profiled_steps = self.steps.iter().filter(|step| step.outcome == Outcome::Profiled);
            let profiled_runs =
                BTreeSet::from_iter(profiled_steps.flat_map(|step| step.runs.iter().copied()));
            let last_profiled = earlier_builds.clone().find(|build| !build.runs.is_disjoint(&profiled_runs));
            let continued = same_command.or(last_profiled).or_else(|| earlier_builds.next());
            continued.into_iter().inspect(|build| command = build.command).collect()
        };
        let recorded_runs = HashSet::from_iter(self.steps.iter().flat_map(|step| &step.runs));
        let runs = continued_builds.into_iter().flat_map(|build| &build.runs);
        (runs.filter(|it| recorded_runs.contains(it)).copied().chain([run]).collect(), command)
    }

    /// Keeps linked objects and removed outputs from becoming artifacts later, and deletes the steps that nothing needs.
    fn retire_steps(&mut self, run: RunId) -> Result<()> {
        let (graph, has_built_code) = (Graph::new(&self.steps), self.has_built_code(run));
        let known_runs = HashSet::from_iter(self.builds.iter().flat_map(|build| &build.runs));
        let mut latest_runs = HashMap::default();
        for step in self.steps.iter().filter(|step| !matches!(step.outcome, Outcome::Unsupported(_))) {
            latest_runs.extend(step.outputs.first().map(|output| (&output.path, step.get_latest_run())));
        }
        let is_obsolete = |step: &Step| match step.outputs.first() {
            None => !step.runs.contains(&run),
            Some(output) if latest_runs.get(&output.path) > Some(&step.get_latest_run()) => true,
            Some(_) => !step.runs.iter().any(|it| known_runs.contains(it)) && !step.has_existing_output(),
        };
        let needed =
            graph.find_closure((0..self.steps.len()).filter(|&index| !is_obsolete(&self.steps[index])));
        let consumed = graph.find_consumed();
        for (index, mut step) in std::mem::take(&mut self.steps).into_iter().enumerate() {
            if !needed.contains(&index) {
                step.delete_record()?;
                continue;
            }
            let is_removed = || has_built_code && !step.runs.contains(&run) && !step.has_existing_output();
            if !step.is_internal && (consumed.contains(&index) || is_removed()) {
                step.is_internal = true;
                step.save(&self.directory)?;
            }
            self.steps.push(step);
        }
        Ok(())
    }
}
