//! Ways in which cargo users lose a profile. For each, the first screen names the cause and the next step.

use crate::support::{Outcome, Scratch, share_of};

const ENGINE: &str = "
pub mod steps {
    #[inline(never)]
    pub fn collatz(mut n: u64) -> u64 {
        let mut steps = 0;
        while n > 1 { n = crate::moves::next(n); steps += 1; }
        steps
    }
}
mod moves {
    #[inline(never)]
    pub fn next(n: u64) -> u64 { if n % 2 == 0 { std::hint::black_box(n / 2) } else { 3 * n + 1 } }
}
";

/// Enough modules, each large enough, that rustc keeps them in units of their own.
fn application() -> String {
    let module = |number| {
        let mixing = "if std::hint::black_box(n) % 7 == 0 { n = n.wrapping_mul(31) + 1; }\n".repeat(120);
        format!(
            "mod m{number} {{
                #[inline(never)] fn mix(mut n: u64) -> u64 {{ {mixing} n + {number} }}
                #[inline(never)] pub fn run(n: u64) -> u64 {{ engine::steps::collatz(n) ^ mix(n) }}
            }}\n"
        )
    };
    let calls: String = (0..4).map(|number| format!("std::hint::black_box(m{number}::run(n));")).collect();
    format!("{}fn main() {{ for n in 1..500 {{ {calls} }} }}", (0..4).map(module).collect::<String>())
}

struct Project(Scratch);

impl Project {
    fn new() -> Self {
        let scratch = Scratch::new();
        scratch
            .write("engine/Cargo.toml", "[package]\nname = 'engine'\nversion = '1.0.0'\nedition = '2021'\n");
        scratch.write("engine/src/lib.rs", ENGINE);
        scratch.write("src/main.rs", application());
        Self(scratch)
    }

    fn cargo_build(&self, version: &str, units: u32, rustflags: &str) -> Outcome {
        let manifest = format!(
            "[package]\nname = 'app'\nversion = '{version}'\nedition = '2021'\n\
             [dependencies]\nengine.path = 'engine'\n[profile.release]\ncodegen-units = {units}\n[workspace]\n"
        );
        self.0.write("Cargo.toml", manifest);
        let mut cargo = self.0.command(env!("CARGO"));
        cargo.args(["build", "--release", "--offline", "--target-dir", "out"]);
        Outcome::of(cargo.env_remove("CARGO_ENCODED_RUSTFLAGS").env("RUSTFLAGS", rustflags)).exits(0)
    }

    /// Builds an instrumented `out/release/app`, and adds its run to `p.profdata` if asked.
    fn instrument(&self, version: &str, units: u32, train: bool) {
        self.cargo_build(version, units, &format!("-Cprofile-generate={}", self.0.path("raw").display()));
        if train {
            self.0.tool(self.0.path("out/release/app"), [""; 0]);
            self.0.profport(["merge", "raw", "-o", "p.profdata"]).exits(0);
        }
    }

    fn check(&self) -> Outcome {
        self.0.first_screen(["check", "p.profdata", "out/release/app", "--max-loss", "1"])
    }

    /// Remaps the profile, and returns the report on the result.
    fn remap(&self) -> serde_json::Value {
        self.0.profport(["remap", "p.profdata", "out/release/app"]).exits(0);
        self.0.check_report(["p.remapped.profdata", "out/release/app"])
    }
}

#[test]
fn a_version_bump_changes_every_symbol_of_the_crate() {
    let project = Project::new();
    project.instrument("1.0.0", 1, true);
    project.instrument("1.0.1", 1, false);
    project
        .check()
        .exits(1)
        .says("crate-hash")
        .says("These crates changed hash: `app`.")
        .says("profport remap");
    assert!(share_of(&project.remap(), "applies") > 99.9);

    let warnings_with = |profile: &str| {
        let flags = format!(
            "-Cprofile-use={} -Cllvm-args=-pgo-warn-missing-function",
            project.0.path(profile).display()
        );
        project.cargo_build("1.0.1", 1, &flags)
    };
    warnings_with("p.profdata").complains("3mix");
    warnings_with("p.remapped.profdata").omits("3mix").omits("mismatch");
}

#[test]
fn a_profile_piles_up_the_records_of_old_builds() {
    let project = Project::new();
    project.instrument("1.0.0", 1, true);
    let weight_of_one_run = |profile: &str| {
        let report = project.0.check_report([profile, "out/release/app"]);
        let records = report["records"].as_array().unwrap().iter();
        let mixers = records.filter(|it| it["name"].as_str().unwrap().contains("3mix"));
        mixers.map(|it| it["weight"].as_u64().unwrap()).sum::<u64>()
    };
    let one_run = weight_of_one_run("p.profdata");
    project.instrument("1.0.1", 1, true);
    project.instrument("1.0.2", 1, false);
    project.check().exits(1).says("2 builds of `app`").says("profport remap");
    assert!(share_of(&project.remap(), "applies") > 99.9);
    assert_eq!(weight_of_one_run("p.remapped.profdata"), one_run);
}

#[test]
fn the_release_has_fewer_codegen_units_than_the_training_build() {
    let project = Project::new();
    project.instrument("1.0.0", 16, true);
    project.instrument("1.0.0", 1, false);
    project.check().exits(1).says("numbers of codegen units differ").says("and 1 in the target").says("Next");
    project
        .0
        .profport(["check", "p.profdata", "out/release/app"])
        .says("heaviest lost functions")
        .says("engine::moves::next");
}
