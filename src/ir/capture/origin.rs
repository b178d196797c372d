//! What a capture is of: which compiler, for which target and side, and whether the capturing came to its end.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Unit;
use crate::base::error::{Error, Result};
use crate::base::io::printable;

/// A file of this kind stands in a capture from the start of some work until its success. It holds the full path
/// of the source that is being captured, or nothing if a whole build is.
pub const UNFINISHED_EXTENSION: &str = "unfinished";

/// What a build does with profiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// It is instrumented.
    Trained,
    /// It is given a profile.
    Shipped,
    /// Neither. It is captured as it would be compiled with a profile.
    Plain,
}

/// How units were compiled. It is stored as JSON, and holds no path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Origin {
    /// `clang` or `rustc`.
    pub compiler: String,
    pub version: String,
    /// The major release of LLVM in that compiler.
    pub llvm: u32,
    pub target: String,
    pub side: Side,
    /// Those that shape graphs or counters, as the compiler proper formats them. Values of macros and of `--cfg` may be
    /// secrets, so they are removed when writing, and when reading the files of older releases.
    #[serde(serialize_with = "serialize_options", deserialize_with = "deserialize_options")]
    pub options: BTreeSet<String>,
}

/// Returns `option` without the value of the macro or `--cfg` that it defines. The name of a Cargo feature is kept.
fn strip_value(option: &str) -> &str {
    let Some(definition) = ["-D", "--cfg="].into_iter().find_map(|prefix| option.strip_prefix(prefix)) else {
        return option;
    };
    if option.starts_with("--cfg=feature=") {
        return option;
    }
    let value = definition.trim_start().trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
    &option[..option.len() - value.len()]
}

fn serialize_options<S: Serializer>(options: &BTreeSet<String>, serializer: S) -> Result<S::Ok, S::Error> {
    BTreeSet::from_iter(options.iter().map(|option| strip_value(option))).serialize(serializer)
}

fn deserialize_options<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeSet<String>, D::Error> {
    Ok(Vec::<String>::deserialize(deserializer)?.iter().map(|option| strip_value(option).into()).collect())
}

impl Origin {
    /// `None` for a unit of format version 1, and for a dump.
    pub fn of(unit: &Unit) -> Result<Option<Self>> {
        let read = (!unit.origin.is_empty()).then(|| serde_json::from_slice(&unit.origin));
        read.transpose().map_err(|error| Error::malformed(format!("has a damaged origin: {error}")))
    }

    /// `unit`, with this origin and the unit's own target.
    pub fn stamp(&self, unit: Unit) -> Unit {
        let origin = Self { target: unit.triple.clone(), ..self.clone() };
        Unit { origin: serde_json::to_vec(&origin).unwrap_or_default(), ..unit }
    }

    /// Adds it to a sorted list, in which those that differ only in their options are one.
    pub(super) fn join(mut self, origins: &mut Vec<Self>) {
        let key = |it: &Self| (it.compiler.clone(), it.version.clone(), it.target.clone(), it.side);
        match origins.binary_search_by_key(&key(&self), key) {
            Ok(at) => origins[at].options.append(&mut self.options),
            Err(at) => origins.insert(at, self),
        }
    }

    /// What was otherwise in the build of `trained` than in that of `target`, if both are known.
    pub fn differences(trained: &[Self], target: &[Self]) -> Vec<String> {
        let settings = |origins: &[Self]| -> BTreeSet<String> {
            let compilers = origins.iter().map(|it| format!("{} {}", it.compiler, it.version));
            compilers.chain(origins.iter().flat_map(|it| it.options.clone())).collect()
        };
        let (ours, theirs) = (settings(trained), settings(target));
        let only = |setting: &String, side| format!("`{}` only in {side}", printable(setting.as_bytes()));
        (ours.difference(&theirs).map(|setting| only(setting, "training")))
            .chain(theirs.difference(&ours).map(|setting| only(setting, "the target")))
            .filter(|_| !trained.is_empty() && !target.is_empty())
            .collect()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let side = match self.side {
            Side::Trained => "instrumented",
            Side::Shipped => "with a profile",
            Side::Plain => "without PGO",
        };
        let text =
            format!("{} {} (LLVM {}) for {}, {side}", self.compiler, self.version, self.llvm, self.target);
        f.write_str(&printable(text.as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_of_macros_and_cfg_options_are_neither_written_nor_read() {
        let [input, expected] = [
            [
                "-DKEY=secret",
                "-DMAX(secret)=1",
                "-DPIN secret",
                "--cfg=token = \"secret\"",
                "--cfg=feature=\"simd\"",
                "-std=c11",
            ],
            ["-DKEY", "-DMAX", "-DPIN", "--cfg=token", "--cfg=feature=\"simd\"", "-std=c11"],
        ]
        .map(|options| BTreeSet::from(options.map(String::from)));
        let create_json = |options: &BTreeSet<String>| serde_json::json!({"compiler": "", "version": "", "llvm": 22, "target": "", "side": "trained", "options": options});
        let origin: Origin = serde_json::from_value(create_json(&input)).unwrap();
        assert_eq!(origin.options, expected);
        assert_eq!(
            serde_json::to_value(Origin { options: input, ..origin }).unwrap(),
            create_json(&expected)
        );
    }
}
