//! Seeded sequences of commands in one checkout. After each, no input has changed, no instrumented file remains, and
//! `check` passes exactly when the program has the counts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::whole_builds::{command, holds};
use crate::support::{Outcome, Scratch};

const LINK_OPTION: &str = "-Wl,-z,keep-text-section-prefix";
const TIMEOUT: Duration = Duration::from_secs(60);

struct Project {
    files: Vec<(&'static str, String)>,
    /// The two sources, which define `first_loop` and `second_loop`.
    sources: [&'static str; 2],
    build: String,
    program: &'static str,
}

fn create_c_project(build_file: (&'static str, String), build: &str) -> Project {
    let create_loop = |name| {
        format!(
            "extern volatile int sink; __attribute__((noinline)) void {name}(int count) {{ while (count--) if (count % 64) sink += count; else sink = 1, sink = 2; }}\n"
        )
    };
    let main = "volatile int sink; void second_loop(int); int main(void) { first_loop(9000 + sink); second_loop(9000); }\n";
    let files =
        vec![("app.c", create_loop("first_loop") + main), ("work.c", create_loop("second_loop")), build_file];
    Project { files, sources: ["app.c", "work.c"], build: build.into(), program: "./app" }
}

fn create_cargo_project(toolchain: &str) -> Project {
    let create_loop = |name| {
        format!(
            "#[inline(never)] pub fn {name}(count: u32) {{ for index in 0..count {{ if index % 64 > 0 {{ std::hint::black_box(index); }} else {{ std::hint::black_box(\"{name}\"); }} }} }}\n"
        )
    };
    let main = "fn main() { first_loop(std::hint::black_box(9000)); app::second_loop(9000); }\n";
    let files = vec![
        ("src/main.rs", create_loop("first_loop") + main),
        ("src/lib.rs", create_loop("second_loop")),
        ("Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n[workspace]".into()),
        (".cargo/config.toml", format!("build.rustflags = ['-Clink-arg={LINK_OPTION}']")),
    ];
    let build = format!("cargo +{toolchain} build --release --offline");
    Project { files, sources: ["src/main.rs", "src/lib.rs"], build, program: "target/release/app" }
}

struct Checkout {
    scratch: Scratch,
    /// The contents and modification time that each of the user's files must keep.
    inputs: BTreeMap<PathBuf, (Vec<u8>, SystemTime)>,
    history: Vec<String>,
}

impl Checkout {
    fn run(&mut self, line: &str) -> Outcome {
        self.history.push(line.into());
        let mut shell = command(&self.scratch, line);
        Outcome::of(
            shell
                .env_remove("CARGO_TARGET_DIR")
                .env_remove("RUSTFLAGS")
                .env_remove("CARGO_ENCODED_RUSTFLAGS"),
        )
    }

    fn write_input(&mut self, name: &str, contents: impl AsRef<[u8]>) {
        self.scratch.write(name, contents);
        self.protect_input(self.scratch.path(name));
    }

    fn protect_input(&mut self, path: PathBuf) {
        self.inputs
            .insert(path.clone(), (self.scratch.read(&path), path.metadata().unwrap().modified().unwrap()));
    }

    fn list_files(&self) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.scratch.path("")).into_iter();
        let entries = entries.filter_entry(|entry| entry.file_name() != ".profport").flatten();
        entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
    }

    fn wait_for_cleanup(&self) {
        let start_time = Instant::now();
        while self.scratch.path(".profport/profport-cleanup.json").exists() {
            assert!(start_time.elapsed() < TIMEOUT, "{:#?}", self.history);
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn has_counts(&self, program: &str) -> bool {
        let symbols = Outcome::of(self.scratch.command("llvm-objdump-22").args(["-t", program])).stdout;
        let is_hot =
            |name: &&str| symbols.lines().any(|line| line.contains(".text.hot") && line.contains(name));
        ["first_loop", "second_loop"].iter().all(is_hot)
    }
}

fn run_sequence(project: &Project, seed: u8, length: usize) {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut checkout = Checkout { scratch: Scratch::new(), inputs: BTreeMap::new(), history: Vec::new() };
    project.files.iter().for_each(|(name, text)| checkout.write_input(name, text));
    checkout.write_input("app.md", "notes");
    let Project { build, program, .. } = project;
    let train = |workload: &str| format!("profport train app.profpack --run '{workload}' -- {build}");
    let (use_line, mut originals) = (format!("profport use app.profpack -- {build}"), Vec::new());
    checkout.run(&train(program)).exits(0);
    let mut has_use_succeeded = false;
    for index in 0..length {
        let source = project.sources[random.next_u32() as usize % 2];
        let (text, signal) =
            (checkout.scratch.read_text(source), ["TERM", "KILL"][random.next_u32() as usize % 2]);
        let choice = if index == 0 { 0 } else { random.next_u32() % 12 };
        has_use_succeeded &= choice < 7;
        match choice {
            0..=2 => has_use_succeeded = checkout.run(&use_line).status == Some(0),
            3 => drop(checkout.run(build).exits(0)),
            4 => {
                checkout.write_input(source, text.replace("% 64", "% 64 % 99"));
                checkout.run(if signal == "TERM" { build } else { "true" }).exits(0);
            }
            5 => {
                let name = format!("app.saved-{index}");
                if checkout.run(&format!("cp {program} {name}")).status == Some(0) {
                    checkout.protect_input(checkout.scratch.path(name));
                }
            }
            6 => {
                let copy = Scratch::new();
                checkout.run(&format!("cp -a . '{}'", copy.path("").display())).exits(0);
                checkout.list_files().into_iter().for_each(|path| checkout.protect_input(path));
                originals.push(std::mem::replace(&mut checkout.scratch, copy));
            }
            7 => {
                checkout.write_input(source, "syntax error");
                assert_ne!(checkout.run(&use_line).status, Some(0));
                checkout.write_input(source, text);
            }
            8 => drop(checkout.run(&train(&format!("{program}; cp {program} installed")))),
            9 => drop(checkout.run(&train(&format!("{program}; false"))).exits(2)),
            10 => drop(checkout.run(&train(&format!("{program}; kill -{signal} $PPID")))),
            _ => {
                let delay = format!("0.{:02}", random.next_u32() % 60);
                checkout.run(&format!(
                    "profport train app.profpack -- sh -c '{build} & sleep {delay}; kill -{signal} $PPID'"
                ));
            }
        }
        checkout.wait_for_cleanup();
        let context = format!("seed {seed}: {:#?}", checkout.history);
        for (path, expected) in &checkout.inputs {
            let actual = (checkout.scratch.read(path), path.metadata().unwrap().modified().unwrap());
            assert!(actual == *expected, "{} has changed; {context}", path.display());
        }
        for path in checkout.list_files() {
            assert!(
                !holds(&checkout.scratch, path.to_str().unwrap(), "__llvm_prf_cnts"),
                "{}; {context}",
                path.display()
            );
        }
        let outcome = checkout.scratch.profport(["check", "app.profpack"]);
        assert_eq!(
            outcome.status == Some(0),
            has_use_succeeded && checkout.has_counts(program),
            "{outcome}{context}"
        );
    }
}

fn list_seeds(default_count: u8) -> std::ops::Range<u8> {
    0..std::env::var("PROFPORT_SEEDS").map_or(default_count, |count| count.parse().unwrap())
}

#[test]
fn make_keeps_the_invariants() {
    let rules = format!(
        "CFLAGS = -O2\napp: app.o libwork.a\n\t$(CC) -fuse-ld=lld {LINK_OPTION} -o $@.tmp $^ && mv $@.tmp $@\n\
         libwork.a: work.o\n\trm -f $@; ar rc $@ $^\n"
    );
    let project = create_c_project(("Makefile", rules), "make");
    list_seeds(3).for_each(|seed| run_sequence(&project, seed, 14));
}

#[test]
fn ninja_keeps_the_invariants() {
    let rules = format!(
        "rule cc\n command = clang-22 -O2 -c $in -o $out\nrule link\n command = clang-22 -fuse-ld=lld {LINK_OPTION} $in -o $out\n\
         build app.o: cc app.c\nbuild work.o: cc work.c\nbuild app: link app.o work.o\n"
    );
    let project = create_c_project(("build.ninja", rules), "ninja");
    list_seeds(2).for_each(|seed| run_sequence(&project, 100 + seed, 14));
}

/// Cargo's directory layout differs between releases, so each installed toolchain gets a sequence, nightly included.
#[test]
fn every_cargo_keeps_the_invariants() {
    let scratch = Scratch::new();
    let (toolchains, mut versions) = (scratch.tool("rustup", ["toolchain", "list"]).stdout, BTreeSet::new());
    for toolchain in toolchains.lines().filter_map(|line| line.split(' ').next()) {
        if versions.insert(scratch.tool("rustc", [&format!("+{toolchain}"), "-V"]).stdout) {
            let project = create_cargo_project(toolchain);
            list_seeds(1).for_each(|seed| run_sequence(&project, seed * 8 + versions.len() as u8, 10));
        }
    }
    assert!(!versions.is_empty());
}
