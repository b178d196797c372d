//! The release workflow, the action and the metadata for `cargo binstall` agree on every name. A folder stands for GitHub.

use super::routes::script;
use crate::support::{Outcome, Scratch};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Each target, with its runner's system and architecture.
const HOSTS: [[&str; 3]; 4] = [
    ["x86_64-unknown-linux-gnu", "Linux", "X64"],
    ["aarch64-unknown-linux-gnu", "Linux", "ARM64"],
    ["x86_64-pc-windows-msvc", "Windows", "X64"],
    ["aarch64-apple-darwin", "macOS", "ARM64"],
];
/// `gh release create` and `gh release download`, for a tag.
const GH: &str = r#"#!/bin/bash -e
action=$2 tag=$3 && shift 3
for word; do
  case $before:$word in
    --repo:*) release=$GITHUB_SERVER_URL/$word/releases/download/$tag ;;
    *:--*) ;;
    *) files+=("$word") ;;
  esac
  before=$word
done
if [[ $action == create ]]; then mkdir -p "$release" && exec cp "${files[@]}" "$release"; fi
for pattern in "${files[@]}"; do cp "$release"/$pattern .; done"#;

fn read(file: &str) -> String {
    std::fs::read_to_string(format!("{ROOT}/{file}")).unwrap()
}

/// The script of a workflow's step.
fn step(workflow: &str, name: &str) -> String {
    let text = read(&format!(".github/workflows/{workflow}.yml"));
    let rest = text.split_once(&format!("- name: {name}")).unwrap().1.split_once("run: |\n").unwrap().1;
    Vec::from_iter(rest.lines().take_while(|line| line.starts_with("          "))).join("\n")
}

fn run(scratch: &Scratch, [target, system, architecture]: [&str; 3], script: &str) -> Outcome {
    let path = format!("{}:{}", scratch.path("tools").display(), std::env::var("PATH").unwrap());
    let mut shell = scratch.command("bash");
    shell.args(["-eo", "pipefail", "-c", script]).env("PATH", path);
    shell.envs([("TARGET", target), ("RUNNER_OS", system), ("RUNNER_ARCH", architecture)]);
    shell.envs([
        ("GITHUB_REF_TYPE", "tag"),
        ("GITHUB_REPOSITORY", "owner/profport"),
        ("GITHUB_ACTION_PATH", ROOT),
    ]);
    shell.envs(["GITHUB_REF_NAME", "REF"].map(|name| (name, format!("v{VERSION}"))));
    shell.envs(["GITHUB_SERVER_URL", "GITHUB_PATH", "RUNNER_TEMP"].map(|name| (name, scratch.path(name))));
    Outcome::of(&mut shell)
}

#[test]
fn the_action_and_binstall_find_what_the_workflow_releases() {
    let scratch = Scratch::new();
    script(&scratch, "tools/gh", GH);
    script(&scratch, "tools/7z", "#!/bin/sh\nexec cmake -E tar cf \"$2\" --format=zip \"$3\"");
    for name in
        ["Cargo.toml", "README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "cmake/Profport.cmake"]
    {
        scratch.write(name, read(name));
    }
    ["src/main.rs", "tests/cli.rs", "tests/compilers.rs", "tests/corpus.rs"]
        .iter()
        .for_each(|it| scratch.write(it, ""));
    let ending = |host: [&str; 3]| if host[1] == "Windows" { ".exe" } else { "" };
    // The binary itself would take long to compress.
    let program = format!("#!/bin/sh\nexec {} \"$@\"", env!("CARGO_BIN_EXE_profport"));
    assert_eq!(read(".github/workflows/release.yml").matches("{ runner: ").count(), HOSTS.len());
    for host in HOSTS {
        let workflow = read(".github/workflows/release.yml");
        assert!([" }", ","].iter().any(|end| workflow.contains(&format!("target: {}{end}", host[0]))));
        script(&scratch, &format!("target/{}/release/profport{}", host[0], ending(host)), &program);
        run(&scratch, host, &step("release", "Pack")).exits(0);
    }
    let linux = |script: &str| run(&scratch, HOSTS[0], script);
    linux(&format!("GITHUB_REF_NAME=v0.0.1\n{}", step("release", "Pack")))
        .exits(1)
        .complains("not the version");
    linux(&format!("cd dist\n{}", step("release", "Draft"))).exits(0);
    linux(&step("publish", "Tell cargo binstall")).exits(0);

    let metadata =
        scratch.tool(env!("CARGO"), ["metadata", "--no-deps", "--offline", "--format-version=1"]).json();
    let (package, action) = (&metadata["packages"][0], read("action.yml"));
    let install = action.split_once("run: ").unwrap().1.trim().trim_matches('\'');
    for host in HOSTS {
        let binstall = &package["metadata"]["binstall"];
        let setting =
            |key: &str| binstall["overrides"][host[0]][key].as_str().or(binstall[key].as_str()).unwrap();
        let values = [
            ("repo", package["repository"].as_str().unwrap()),
            ("name", "profport"),
            ("bin", "profport"),
            ("version", VERSION),
            ("target", host[0]),
            ("binary-ext", ending(host)),
            ("archive-suffix", if setting("pkg-fmt") == "zip" { ".zip" } else { ".tar.gz" }),
        ];
        let filled = |key| {
            values
                .iter()
                .fold(setting(key).to_owned(), |text, (name, it)| text.replace(&format!("{{ {name} }}"), it))
        };
        scratch
            .tool("cmake", ["-E", "tar", "tf", &filled("pkg-url")])
            .says(&format!("{}\n", filled("bin-dir")));
        let installed = format!("{install}; \"$(tail -1 GITHUB_PATH)/profport{}\" --version", ending(host));
        run(&scratch, host, &installed).exits(0).says(&format!("profport {VERSION}"));
    }
    linux(&format!("echo >>$(echo GITHUB_SERVER_URL/owner/*/*/*/*/*-$TARGET.tar.gz); {install}"))
        .exits(1)
        .says("FAILED");
}
