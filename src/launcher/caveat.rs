//! The warnings that a capture draws when it succeeds.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::process::write_file;
use crate::base::error::Result;
use crate::base::io::some_of;

const FILE_NAME: &str = "caveats.json";

/// Why a capture may not show the build that the user has in mind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Caveat {
    Unoptimised,
    FrontEndInstrumented,
    SampleProfiled,
    SeveralArchitectures,
}

impl Caveat {
    /// Stores `affected` beside the units in `directory`, if there are any.
    pub fn save(affected: &[(Self, String)], directory: &Path) -> Result<()> {
        let text = serde_json::to_vec(affected).unwrap_or_default();
        if directory.is_dir() { write_file(&directory.join(FILE_NAME), &text) } else { Ok(()) }
    }

    pub fn load(directory: &Path) -> Vec<(Self, String)> {
        serde_json::from_slice(&std::fs::read(directory.join(FILE_NAME)).unwrap_or_default())
            .unwrap_or_default()
    }

    /// One warning for each caveat, which names the sources or crates that it holds for.
    pub fn warnings(affected: impl IntoIterator<Item = (Self, String)>) -> Vec<String> {
        let mut names: BTreeMap<Self, Vec<String>> = BTreeMap::new();
        affected.into_iter().for_each(|(caveat, name)| names.entry(caveat).or_default().push(name));
        names.into_iter().map(|(caveat, names)| caveat.warning(&some_of(&names))).collect()
    }

    fn warning(self, what: &str) -> String {
        let (fact, consequence) = match self {
            Self::Unoptimised => (
                "compiled without optimisation",
                "An optimised build has other CFGs: build the configuration that you ship",
            ),
            Self::FrontEndInstrumented => (
                "compiled with front-end instrumentation",
                "A capture shows IR instrumentation (-fprofile-generate), and serves only profiles of that kind",
            ),
            Self::SampleProfiled => (
                "compiled with a sample profile",
                "The capture shows the build without it, as -fprofile-use would compile it",
            ),
            Self::SeveralArchitectures => (
                "compiled for several architectures",
                "The capture shows the first: configure a build for one architecture to capture another",
            ),
        };
        format!("{what}: {fact}. {consequence}")
    }
}
