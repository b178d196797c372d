//! Keeps account of what each input was, and so decides whether the sum may be written, and as what.

use std::ops::RangeInclusive;
use std::path::Path;

use foldhash::HashSet;
use serde::Serialize;

use super::files::{Files, FilesBy};
use super::sum::Addend;
use crate::base::error::{Error, ErrorKind, Result};
use crate::profile::{Flags, Format, HashRule, HashRules, NO_VALUES_WRITTEN, Profile, WriteOptions};

/// A program built by `train` keeps its counters in files with this suffix, and its value profiles in other files.
const COUNTER_FILE_SUFFIX: &str = ".counters.profraw";

/// What a damaged or unreadable input does to a merge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FailureMode {
    /// The merge fails.
    #[default]
    Fail,
    /// The input is left out whole, with a warning.
    Skip,
}

/// What became of the inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct InputCounts {
    pub merged: usize,
    pub empty: usize,
    pub unusable: usize,
}

impl std::ops::AddAssign for InputCounts {
    fn add_assign(&mut self, other: Self) {
        self.merged += other.merged;
        self.empty += other.empty;
        self.unusable += other.unusable;
    }
}

#[derive(Debug, Default)]
pub struct Ledger {
    options: WriteOptions,
    merged: usize,
    empty: Files,
    failures: Vec<Error>,
    warnings: FilesBy<String>,
    has_input_without_values: bool,
    flags: Flags,
    kinds: FilesBy<Flags>,
    formats: FilesBy<Format>,
    /// The highest version that any input calls for.
    version: u32,
    /// The versions in which each input's MC/DC bitmaps keep their meaning.
    bitmap_versions: HashSet<RangeInclusive<u32>>,
    /// These two matter only if the sum turns out to be a front-end profile.
    hash_rules: FilesBy<HashRules>,
    unconvertible: Option<Error>,
    with_memprof: Option<Error>,
}

impl Ledger {
    pub fn new(options: &WriteOptions) -> Self {
        Self { options: *options, ..Self::default() }
    }

    pub fn enter_failure(&mut self, error: Error) {
        self.failures.push(error);
    }

    pub fn warn(&mut self, path: &Path, warning: String) {
        self.warnings.push(warning, path);
    }

    /// Passes an input on if it has something to add.
    pub fn admit<'a>(&mut self, read: Result<Addend<'a>>) -> Option<Addend<'a>> {
        let addend = read.map_err(|error| self.enter_failure(error)).ok()?;
        let (path, profile) = (&addend.source.path, &addend.profile);
        let is_counter_file = path.as_os_str().as_encoded_bytes().ends_with(COUNTER_FILE_SUFFIX.as_bytes());
        for warning in &profile.warnings {
            let lacks_values = warning == NO_VALUES_WRITTEN;
            self.has_input_without_values |= lacks_values;
            if !(lacks_values && is_counter_file) {
                self.warn(path, warning.clone());
            }
        }
        if let Err(error) = self.options.check_memprof(profile) {
            self.with_memprof.get_or_insert(error.in_file(path));
        }
        if profile.records.is_empty() && profile.traces.is_empty() && !profile.flags.has(Flags::MEMPROF) {
            self.empty.push(path);
            return None;
        }
        self.merged += 1;
        self.flags = self.flags | profile.flags;
        self.formats.push(profile.format, path);
        if profile.states_its_kind {
            self.kinds.push(profile.flags.counter_kind(), path);
        }
        self.bitmap_versions.extend(profile.bitmap_versions());
        self.enter_version(profile, path);
        Some(addend)
    }

    fn enter_version(&mut self, profile: &Profile<'_>, path: &Path) {
        let chosen = self.options.for_llvm.map(|llvm| profile.version_for(llvm)).transpose();
        let chosen = chosen.unwrap_or_else(|error| {
            self.unconvertible.get_or_insert(error.in_file(path));
            None
        });
        self.version = self.version.max(chosen.unwrap_or_else(|| profile.default_version()));
        if let Some(rules) = profile.hash_rules() {
            self.hash_rules.push(chosen.map(HashRule::of_version).map_or(rules, |rule| rule..=rule), path);
        }
    }

    /// Reports on the inputs, and gives `sum` its flags and version, unless it must not be written.
    pub fn close(
        mut self,
        sum: &mut Profile<'_>,
        mode: FailureMode,
        warnings: &mut Vec<String>,
    ) -> Result<InputCounts> {
        let counts =
            InputCounts { merged: self.merged, empty: self.empty.count, unusable: self.failures.len() };
        warnings.extend(self.warnings.0.iter().map(|(warning, files)| format!("{files}: {warning}")));
        if self.empty.count > 0 {
            warnings.push(format!("{}: empty, with no records\n{}", self.empty, Profile::WHY_EMPTY));
        }
        let failures = std::mem::take(&mut self.failures);
        if !failures.is_empty() && (mode == FailureMode::Fail || self.merged == 0) {
            return Err(failure(failures, counts));
        }
        warnings.extend(failures.iter().map(|error| format!("left out {}", error.without_advice())));
        self.with_memprof.take().map_or(Ok(()), Err)?;
        if sum.records.is_empty() {
            return Err(Error::new(ErrorKind::Incompatible, "no usable data: no input holds any record"));
        }
        if self.kinds.0.len() > 1 {
            let kinds = self.kinds.lines(|kind| kind.describe_counters());
            let cause =
                format!("these kinds of profile count different things, and must not be summed:{kinds}");
            let advice = "Build everything with the same options, or merge each kind on its own.";
            return Err(Error::new(ErrorKind::Incompatible, cause).with_advice(advice));
        }
        warnings.extend(self.mixed_releases());
        if !self.has_input_without_values {
            warnings.extend(sum.lost_values());
        }
        sum.flags = self.flags;
        let bitmap_versions = std::mem::take(&mut self.bitmap_versions);
        if self.flags.has(Flags::IR) {
            sum.format = Format::Indexed(self.version);
        } else {
            self.settle_hash_rule(sum, warnings)?;
        }
        let version = sum.default_version();
        if bitmap_versions.iter().any(|versions| !versions.contains(&version)) {
            warnings
                .push(format!("MC/DC bitmaps are left out: some have no such meaning in version {version}"));
            sum.drop_bitmaps();
        }
        Ok(counts)
    }

    fn mixed_releases(&self) -> Option<String> {
        let releases = self.formats.0.keys().map(|format| format.releases());
        let (oldest, newest) = releases.fold((0, u32::MAX), |(oldest, newest), releases| {
            (oldest.max(*releases.start()), newest.min(*releases.end()))
        });
        (oldest > newest).then(|| {
            let formats = self.formats.lines(|format| format.with_releases());
            format!(
                "inputs of different LLVM versions were mixed:{formats}\n\
                 If some are left over from an older toolchain, delete them and merge again."
            )
        })
    }

    fn settle_hash_rule(self, sum: &mut Profile<'_>, warnings: &mut Vec<String>) -> Result<()> {
        self.unconvertible.map_or(Ok(()), Err)?;
        let any = HashRule::Original..=HashRule::Cut;
        let common = self.hash_rules.0.keys().fold(any, |common, rules| HashRule::common(&common, rules));
        if common.is_empty() {
            let rules = self.hash_rules.lines(HashRule::describe);
            let cause = format!("these front-end profiles hash functions by different rules:{rules}");
            let advice = match self.options.for_llvm {
                None => "Pass --for-llvm N with the major version of the clang that will read the result.",
                Some(_) => "The older ones cannot be converted. Leave them out, or train again.",
            };
            return Err(Error::new(ErrorKind::Incompatible, cause).with_advice(advice));
        }
        let version = HashRule::nearest_version(&common, self.version);
        // A few long functions may all fit the cut hashes of version 13 by chance.
        let is_guessed =
            |it: &Format| matches!((it, version), (Format::Raw(..=5), _) | (Format::Raw(10), 13));
        if self.options.for_llvm.is_some() {
            sum.convert_hashes(version);
        } else if common.start() != common.end() && self.formats.0.keys().all(is_guessed) {
            warnings.push(format!(
                "these raw profiles fit several front-end hash rules ({}), and version {version} is assumed; pass \
                 --for-llvm N with the version of the clang that built the program",
                HashRule::describe(&common)
            ));
        }
        sum.format = Format::Indexed(version);
        Ok(())
    }
}

/// One error for all inputs that could not be used, which must be some.
fn failure(mut failures: Vec<Error>, counts: InputCounts) -> Error {
    let error = if let [_, _, ..] = failures[..] {
        let lines: String = failures.iter().map(|error| format!("\n  {}", error.without_advice())).collect();
        let inputs = counts.merged + counts.empty + counts.unusable;
        let error = Error::new(
            failures[0].kind(),
            format!("{} of {inputs} inputs cannot be used:{lines}", failures.len()),
        );
        let advice: indexmap::IndexSet<&str> = failures.iter().filter_map(Error::advice).collect();
        advice.into_iter().fold(error, Error::with_note)
    } else {
        failures.remove(0)
    };
    if counts.merged == 0 {
        error
    } else {
        error.with_note("To merge the other inputs anyway, pass --failure-mode=all.")
    }
}
