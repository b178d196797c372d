//! The manifest without a compiler: checked-in binaries stand for the outputs of steps.

use std::path::PathBuf;
use std::time::SystemTime;

use super::*;

const IMAGE: &[u8] = include_bytes!("../../fixtures/calc/windows-plain.dll");
const OTHER_IMAGE: &[u8] = include_bytes!("../../fixtures/targets/library.so");
const OBJECT: &[u8] = include_bytes!("../../fixtures/calc/linux-instrumented.o");

struct Checkout {
    _guard: tempfile::TempDir,
    root: PathBuf,
}

impl Checkout {
    fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let root = guard.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("manifest")).unwrap();
        Self { _guard: guard, root }
    }

    fn write(&self, name: &str, bytes: &[u8]) -> CodeFile {
        std::fs::write(self.root.join(name), bytes).unwrap();
        CodeFile::read(&self.root.join(name)).unwrap()
    }

    fn record(&self, run: RunId, outcome: Outcome, output: CodeFile, inputs: &[CodeFile]) {
        let mut step = Step {
            runs: vec![run],
            outcome,
            outputs: vec![output],
            inputs: inputs.into(),
            ..Step::default()
        };
        step.save(&self.root.join("manifest")).unwrap();
    }

    fn load(&self) -> Manifest {
        Manifest::load(&self.root.join("manifest")).unwrap()
    }

    fn create_search(&self) -> Search {
        Search { start_time: SystemTime::UNIX_EPOCH, directories: [(self.root.clone(), 1)].into() }
    }

    /// Compiles `a.o`, and links it into `app`.
    fn build(&self, run: RunId, image: &[u8]) {
        let object = self.write("a.o", OBJECT);
        self.record(run, Outcome::Profiled, object.clone(), &[]);
        self.record(run, Outcome::Linked, self.write("app", image), &[object]);
    }

    fn end_run(&self, run: RunId) {
        self.load().end_run(run, 0, self.create_search(), true).unwrap();
    }

    /// Returns the name, the status and the step count of each artifact.
    fn list_artifacts(&self) -> Vec<(String, ArtifactStatus, usize)> {
        let manifest = self.load();
        let graph = Graph::new(&manifest.steps);
        let describe = |it: &Artifact<'_>| {
            (
                it.path.file_name().unwrap().display().to_string(),
                it.status,
                graph.find_closure([it.step]).len(),
            )
        };
        graph.find_artifacts(&manifest.get_last_runs()).iter().map(describe).collect()
    }
}

#[test]
fn an_artifact_has_the_status_of_its_worst_copy() {
    let checkout = Checkout::new();
    checkout.build(1, IMAGE);
    checkout.write("installed", IMAGE);
    checkout.end_run(1);
    assert_eq!(checkout.list_artifacts(), [("app".into(), ArtifactStatus::Current, 2)]);
    std::fs::remove_file(checkout.root.join("app")).unwrap();
    assert_eq!(checkout.list_artifacts(), [("installed".into(), ArtifactStatus::Current, 2)]);
    checkout.write("app", OTHER_IMAGE);
    assert_eq!(checkout.list_artifacts(), [("app".into(), ArtifactStatus::Rebuilt, 2)]);
}

#[test]
fn a_later_run_replaces_the_steps_of_its_outputs() {
    let checkout = Checkout::new();
    for (run, image) in [(1, IMAGE), (2, OTHER_IMAGE), (3, OTHER_IMAGE)] {
        checkout.build(run, image);
        checkout.end_run(run);
        assert_eq!(checkout.list_artifacts(), [("app".into(), ArtifactStatus::Current, 2)]);
        assert_eq!(checkout.load().steps.len(), 2);
    }
}

#[test]
fn only_a_file_with_its_recorded_digest_is_backdated() {
    let checkout = Checkout::new();
    checkout.build(1, IMAGE);
    checkout.write("app", OTHER_IMAGE);
    checkout.write("copy.o", OBJECT);
    checkout.load().invalidate_outputs().unwrap();
    let get_age = |name: &str| {
        checkout.root.join(name).metadata().unwrap().modified().unwrap().elapsed().unwrap_or_default()
    };
    assert_eq!(["a.o", "app", "copy.o"].map(|name| get_age(name).as_secs() > 86_400), [true, false, false]);
}

#[test]
fn only_code_with_counters_and_the_marker_of_this_training_is_removed() {
    let checkout = Checkout::new();
    let marker = b"/checkout/.profport/profport-training";
    checkout.write("ours.o", &[OBJECT, marker].concat());
    checkout.write("coverage.o", OBJECT);
    checkout.write("plain.dll", &[IMAGE, marker].concat());
    checkout.write("log.txt", marker);
    let later = Search {
        start_time: SystemTime::now() + std::time::Duration::from_secs(60),
        ..checkout.create_search()
    };
    assert_eq!(checkout.load().remove_instrumented_files(later, marker).unwrap(), 0);
    assert_eq!(checkout.load().remove_instrumented_files(checkout.create_search(), marker).unwrap(), 1);
    assert!(!checkout.root.join("ours.o").exists());
}

#[test]
fn a_truncated_step_is_an_error_that_names_its_file() {
    let checkout = Checkout::new();
    checkout.build(1, IMAGE);
    let path = checkout.load().steps[0].record_path.clone();
    let bytes = std::fs::read(&path).unwrap();
    for length in 0..bytes.len() {
        std::fs::write(&path, &bytes[..length]).unwrap();
        assert_eq!(Manifest::load(&checkout.root.join("manifest")).unwrap_err().path(), Some(&*path));
    }
}
