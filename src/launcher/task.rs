//! What profport is to do with a compiler's call.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::error::Result;

/// The files that `use` was given.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Use {
    pub pack: PathBuf,
    pub rules: Vec<PathBuf>,
    pub receipts: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Task {
    Use(Use),
    /// Store the graphs in this folder.
    Capture(PathBuf),
    /// Instrument the code to write its counts into `raw`, and store the graphs.
    Train {
        capture: PathBuf,
        raw: PathBuf,
    },
    /// Store the graphs in `directory`, with the counts that clang takes from the front-end `profile`, if there is one.
    Import {
        directory: PathBuf,
        profile: Option<PathBuf>,
    },
    /// Run the call as it is.
    Nothing,
}

/// Where profport stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// The user has put it before this compiler.
    Alone,
    /// It runs the whole build, and keeps its notes in this folder.
    Build(PathBuf),
    /// A cache or a farm calls it for another profport, and also has questions of its own for the compiler. When it
    /// preprocesses, this option gives it the text that the compile will have.
    BehindRelay(Option<String>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub task: Task,
    pub place: Place,
}

impl Use {
    /// What a build must depend on.
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.pack].into_iter().chain(self.rules.iter().filter(|path| is_file(path)))
    }

    /// The same files under other names.
    pub fn respelled(&self, spelled: impl Fn(&Path) -> Result<PathBuf>) -> Result<Self> {
        let rules =
            self.rules.iter().map(|path| if is_file(path) { spelled(path) } else { Ok(path.clone()) });
        let receipts = self.receipts.as_deref().map(&spelled).transpose()?;
        Ok(Self { pack: spelled(&self.pack)?, rules: rules.collect::<Result<_>>()?, receipts })
    }
}

/// As against the name of a built-in set of rules.
fn is_file(rules: &Path) -> bool {
    rules.is_file() || rules.components().count() > 1
}

impl Settings {
    pub fn build_folder(&self) -> Option<&Path> {
        if let Place::Build(folder) = &self.place { Some(folder) } else { None }
    }
}
