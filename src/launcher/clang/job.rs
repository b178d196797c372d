//! One run of the compiler proper, `clang -cc1`, whose options have one spelling each whatever the driver.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::options::{self, ACTION, LOCATES, MAKES_CODE, SHAPES, Traits, matches};
use crate::base::error::Result;
use crate::ir::capture::{Origin, Side};
use crate::launcher::call::Call;
use crate::launcher::caveat::Caveat;
use crate::launcher::memory::stamp;
use crate::launcher::process::program_name;
use crate::launcher::scratch::Scratch;
use crate::profile::Format;
use crate::symbol::digest;

/// What a compiler can do.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Abilities {
    /// Otherwise it prints IR only among its messages.
    pub prints_to_folder: bool,
    pub reads_pipe: bool,
    /// `__LLVM_INSTR_PROFILE_USE`, when it is given a profile.
    pub defines_macro: bool,
    pub heeds_loop_locations: bool,
    /// The last indexed version that it reads.
    pub newest_profile: u32,
}

/// An option with its values.
#[derive(Clone, Debug)]
pub struct JobOption {
    pub words: Vec<OsString>,
    pub text: String,
    pub traits: Traits,
    pub reason: &'static str,
}

#[derive(Clone, Debug)]
pub struct Job {
    pub call: Call,
    pub program: OsString,
    /// All but the input and output.
    pub options: Vec<JobOption>,
    pub language: OsString,
    /// Spelled as the compiler gets it: that spelling is in the names of its static functions.
    pub source: PathBuf,
    pub output: PathBuf,
    /// What the whole command makes of it, where `output` is only a step on the way.
    pub product: PathBuf,
    pub version: String,
    pub abilities: Abilities,
}

impl JobOption {
    fn new(words: Vec<OsString>) -> Self {
        // LLVM's own options may have one dash or two.
        let text = words.join(" ".as_ref()).to_string_lossy().replacen("-mllvm --", "-mllvm -", 1);
        let (traits, reason) = options::look_up(&text);
        Self { words, text, traits, reason }
    }
}

impl Job {
    /// `None` for another tool. `banner` is the line in which the driver gives its version.
    pub(super) fn parse(words: &[OsString], banner: &str, call: &Call) -> Option<Self> {
        let [program, mode, rest @ ..] = words else { return None };
        let input = rest.iter().rposition(|word| word == "-x").filter(|_| mode == "-cc1")?;
        let [_, language, source, after @ ..] = &rest[input..] else { return None };
        let mut options: Vec<Vec<OsString>> = Vec::new();
        for word in rest[..input].iter().chain(after) {
            let is_value = |option: &[OsString]| {
                !word.as_encoded_bytes().starts_with(b"-")
                    || matches!(option, [name] if ["-mllvm", "-target-feature", "-o", "-dependency-file"].iter().any(|it| name == it))
            };
            match options.last_mut() {
                Some(option) if is_value(option) => option.push(word.clone()),
                _ => options.push(vec![word.clone()]),
            }
        }
        let output =
            options.extract_if(.., |option| option[0] == "-o").last().and_then(|mut option| option.pop());
        let resources =
            options.iter().find(|option| option[0] == "-resource-dir").and_then(|option| option.last());
        // A vendor that renames clang still keeps its headers in a folder that is named for the release.
        let stated = banner.split("clang version ").nth(1).and_then(|rest| rest.split(' ').next());
        let output = PathBuf::from(output.unwrap_or_default());
        Some(Self {
            call: Call { arguments: Vec::new(), seen: Vec::new(), ..call.clone() },
            program: program.clone(),
            version: stated.map(str::to_owned).or(resources.map(program_name)).unwrap_or_default(),
            options: options.into_iter().map(JobOption::new).collect(),
            language: language.clone(),
            source: source.into(),
            product: output.clone(),
            output,
            abilities: Abilities::default(),
        })
    }

    pub(super) fn has(&self, patterns: &[&str]) -> bool {
        self.options.iter().any(|option| matches(&option.text, patterns))
    }

    /// Whether any option has one of these traits.
    pub(super) fn is(&self, traits: Traits) -> bool {
        self.options.iter().any(|option| option.traits & traits != 0)
    }

    /// The last word of each option that matches, less any name before `=`.
    pub(super) fn values(&self, patterns: &[&str]) -> impl Iterator<Item = &Path> {
        self.options.iter().filter(|option| matches(&option.text, patterns)).filter_map(
            |option| match &option.words[..] {
                [_] => option.text.rsplit('=').next().map(Path::new),
                words => words.last().map(Path::new),
            },
        )
    }

    pub(super) fn without(&self, traits: Traits, patterns: &[&str]) -> Self {
        let mut job = self.clone();
        job.options.retain(|option| option.traits & traits == 0 && !matches(&option.text, patterns));
        job
    }

    pub(super) fn generates_code(&self) -> bool {
        self.options
            .iter()
            .rfind(|it| it.traits & ACTION != 0)
            .is_some_and(|action| action.traits & MAKES_CODE != 0)
    }

    /// IR had its chance when it was made from source, and clang gives code for a GPU no profile of the host's.
    pub(super) fn takes_counts(&self) -> bool {
        !["ir", "cl", "clcpp", "hlsl"].iter().any(|it| self.language == *it)
            && !self.has(&[
                "-fcuda-is-device",
                "-fopenmp-is-device",
                "-fopenmp-is-target-device",
                "-fsycl-is-device",
            ])
    }

    pub(super) fn is_optimised(&self) -> bool {
        self.options.iter().rfind(|it| it.text.starts_with("-O")).is_some_and(|level| level.text != "-O0")
    }

    /// Some releases keep apart nested loops that carry metadata, even if that holds only locations. From C++11 on,
    /// loops carry metadata anyway.
    pub(super) fn is_changed_by_locations(&self) -> bool {
        let is_modern = self.language.to_string_lossy().contains("++")
            && !self.has(&["-std=c++98", "-std=gnu++98", "-std=c++03", "-std=gnu++03", "-fno-finite-loops"]);
        self.abilities.heeds_loop_locations && !self.is(LOCATES) && !is_modern
    }

    pub(super) fn side(&self) -> Side {
        match () {
            () if self.has(&["-fprofile-instrument=llvm"]) => Side::Trained,
            () if self.has(&["-fprofile-instrument-use-path=*"]) => Side::Shipped,
            () => Side::Plain,
        }
    }

    /// The release that it says it is, or the nearest that reads the same profiles: vendors renumber LLVM.
    pub(super) fn llvm(&self) -> u32 {
        let stated: u32 = self.version.split('.').next().and_then(|major| major.parse().ok()).unwrap_or(0);
        let (first, last) = Format::Indexed(self.abilities.newest_profile).releases().into_inner();
        stated.clamp(first, last)
    }

    pub(super) fn origin(&self) -> Origin {
        let spelled = |option: &JobOption| {
            let text = option.text.replacen("-D ", "-D", 1).replacen("-U ", "-U", 1);
            // A value that is more than a word or a number may be a path, or private.
            let is_plain = |value: &str| value.len() <= 40 && !value.contains(['/', '\\', '"']);
            match text.split_once('=') {
                Some((name, value)) if !is_plain(value) || name == "-fprofile-list" => name.to_owned(),
                Some((name, "true" | "1")) if name.starts_with("-mllvm") => name.to_owned(),
                _ => text,
            }
        };
        let options = self.options.iter().filter(|option| option.traits & SHAPES != 0).map(spelled).collect();
        let (compiler, version) = ("clang".to_owned(), self.version.clone());
        Origin { compiler, version, llvm: self.llvm(), target: String::new(), side: self.side(), options }
    }

    pub fn caveats(&self) -> impl Iterator<Item = Caveat> + use<> {
        let caveats = [
            (!self.is_optimised(), Caveat::Unoptimised),
            (self.has(&["-fprofile-instrument=clang"]), Caveat::FrontEndInstrumented),
            (self.has(&["-fprofile-sample-use=*"]), Caveat::SampleProfiled),
        ];
        caveats.into_iter().filter_map(|(holds, caveat)| holds.then_some(caveat))
    }

    /// What it shows of its compiler, beyond the words that run that.
    pub(super) fn compiler_says(&self) -> u64 {
        digest((&self.version, stamp(self.program.as_ref())))
    }

    /// A path as the command spells it, from anywhere.
    pub(super) fn full(&self, path: &Path) -> PathBuf {
        self.call
            .directory
            .join(self.values(&["-working-directory*"]).last().unwrap_or("".as_ref()))
            .join(path)
    }

    /// For the files that the user's own command is told of.
    pub(super) fn scratch(&self) -> Result<Scratch> {
        let mut scratch = Scratch::for_output(&self.full(&self.product))?;
        if self.has(&["-working-directory*"]) {
            scratch.relative = scratch.path.clone();
        }
        Ok(scratch)
    }

    /// Tells this compilation from any other. It stays the same when `root` is moved, and ends in the source's name.
    pub fn key(&self, root: &Path) -> String {
        let within_root = |path: &Path| {
            let path: PathBuf = self.full(path).components().collect();
            path.strip_prefix(root).unwrap_or(&path).display().to_string()
        };
        match self.product == self.output {
            true => format!("{}/{}", within_root(&self.output), program_name(&self.source)),
            false => format!(
                "{} {}/{}",
                within_root(".".as_ref()),
                self.product.display(),
                within_root(&self.source)
            ),
        }
    }
}
