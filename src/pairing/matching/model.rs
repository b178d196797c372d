//! What matching takes and what it finds.

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::cause::Cause;
use super::fit::Fit;
use super::index::FunctionId;
use super::renames::Renames;
use crate::ir::capture::{Capture, FuncId};

/// What is known of the builds beyond the profile and the targets.
#[derive(Clone, Copy, Debug, Default)]
pub struct MatchOptions<'a> {
    /// The capture of the build that was trained.
    pub from: Option<&'a Capture>,
    /// The LLVM release that will read the profile; the newest if not given.
    pub for_llvm: Option<u32>,
    /// The targets to pass over, by index, as they are alternatives to the others.
    pub rivals: &'a [usize],
}

/// What shows that two functions are one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// The compiler's own lookup finds the name.
    Lookup,
    /// A rule names the pair.
    Rule,
    /// The names mean the same, though they are spelled otherwise.
    Spelling,
    /// The names mean the same, where the target's was reconstructed from the types in its PDB.
    Reconstructed,
    /// The symbols correspond, and the target is assumed to have been compiled from the profile's source path.
    AssumedPath,
    /// The Rust paths are equal, and other instances are ruled out.
    RustPath,
    /// Both are defined in one place, with the same template or generic arguments.
    Definition,
    /// Paired callers call them at the same place.
    Callers,
    /// Their code is alike.
    Contents,
    /// The compile that ported it says so.
    Receipt,
}

/// How far a pair can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Confidence {
    /// Circumstances point to it.
    Likely,
    /// The names or the user state it.
    Certain,
}

impl Method {
    pub fn confidence(self) -> Confidence {
        match self {
            Self::Lookup | Self::Rule | Self::Spelling => Confidence::Certain,
            Self::Reconstructed
            | Self::AssumedPath
            | Self::RustPath
            | Self::Definition
            | Self::Callers
            | Self::Contents
            | Self::Receipt => Confidence::Likely,
        }
    }
}

/// A record's function in the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair {
    /// Of those under one name, the one that the record fits best.
    pub function: FunctionId,
    pub method: Method,
    /// Why the compiler will ask for another name, if it will.
    pub renamed: Option<Cause>,
    pub fit: Fit,
}

/// What was found for one record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    Paired(Pair),
    /// See `Matching::candidates`.
    Ambiguous,
    NotFound,
    /// Only the lookup could have found it.
    NotParsed,
    /// A context-sensitive record, of which the targets say nothing.
    SetAside,
}

impl Match {
    pub fn pair(self) -> Option<Pair> {
        if let Self::Paired(pair) = self { Some(pair) } else { None }
    }
}

/// How a profile and a set of targets correspond. Records are named by their index in the profile.
#[derive(Debug, Default)]
pub struct Matching {
    /// One for each record.
    pub matches: Vec<Match>,
    /// What each ambiguous record might be; the first few, where there are many.
    pub candidates: HashMap<usize, Vec<FunctionId>>,
    /// What puts the records under the target's names.
    pub renames: Renames<'static>,
    /// With `from`, for each function of each target that is a capture: the function of `from` that it is.
    pub sources: Vec<Vec<Option<FuncId>>>,
    /// For each target, how many of its functions no record reaches as the profile stands.
    pub without_record: Vec<usize>,
    /// Whether the two builds use different C++ standard libraries.
    pub has_other_library: bool,
    /// The rule files that were given, and the built-in sets that fit.
    pub rules_used: Vec<String>,
    /// The user's rules that matched nothing, as `file:line: text`.
    pub unused_rules: Vec<String>,
    pub warnings: Vec<String>,
}
