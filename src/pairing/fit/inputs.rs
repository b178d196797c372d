//! What the user asked to compare, and the commands that ask for it again.

use std::path::PathBuf;

use crate::base::io::printable;
use crate::base::text::path_text;
use crate::binary::Target;
use crate::profile::newest_version_read_by;

/// The arguments of a suggested command that the user must replace.
pub const PLACEHOLDERS: [&str; 7] = [
    "BUILD",
    "INSTRUMENTED-TARGET",
    "PACK",
    "TARGET-CAPTURE",
    "TRAINED-BUILD",
    "TRAINED-CAPTURE",
    "TRAINED-PROFILE",
];

/// A profile, the build to hold it against, and how to pair their functions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Inputs {
    /// An indexed, raw or text profile, or a pack.
    pub profile: PathBuf,
    /// Images, objects, archives, captures, other profiles or folders, which form a union; or folders of receipts.
    pub targets: Vec<PathBuf>,
    /// Rules files, or names of built-in sets. Sets that fit the two platforms are used anyway.
    pub rules: Vec<String>,
    /// The slice of a universal Mach-O to read; all of them if `None`.
    pub arch: Option<String>,
    /// The capture of the build that was trained.
    pub from: Option<PathBuf>,
    /// The major version of the LLVM that will read the profile; the newest if `None`.
    pub for_llvm: Option<u32>,
    /// The training to hold against receipts, in place of the one that the verdict rests on.
    pub(crate) training: Option<String>,
}

impl Inputs {
    /// These files, with every option at its default.
    pub fn new(profile: impl Into<PathBuf>, targets: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let targets = targets.into_iter().map(Into::into).collect();
        Self { profile: profile.into(), targets, ..Self::default() }
    }

    /// The release that will read a profile of `version`: the one given, or else a capture's that is too old for it.
    pub(crate) fn reader(&self, targets: &[Target], version: u32) -> Option<u32> {
        let captured = targets.iter().filter_map(|target| target.capture.as_ref()?.llvm()).min();
        self.for_llvm.or(captured.filter(|&llvm| version > newest_version_read_by(llvm)))
    }

    /// Everything named here that an output must not replace.
    pub(crate) fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let files = [&self.profile].into_iter().chain(&self.targets).chain(&self.from).cloned();
        files.chain(self.rules.iter().map(PathBuf::from))
    }

    /// The words of `profport port`, with a place for each capture that is yet to be made.
    pub(crate) fn port_command(mut self, is_pack: bool, has_target_capture: bool) -> Vec<String> {
        self.from = self.from.or((!is_pack).then(|| "TRAINED-CAPTURE".into()));
        if !has_target_capture {
            (self.targets, self.arch) = (vec!["TARGET-CAPTURE".into()], None);
        }
        self.command(&["port"])
    }

    /// The words of `profport COMMAND...` on these inputs.
    pub(crate) fn command(&self, command: &[&str]) -> Vec<String> {
        let mut words: Vec<String> =
            ["profport"].iter().chain(command).map(|&word| word.to_owned()).collect();
        words.extend([&self.profile].into_iter().chain(&self.targets).map(|path| path_text(path)));
        let text = |text: &String| printable(text.as_bytes()).into_owned();
        let options = (self.rules.iter().map(|rules| ("--rules", text(rules))))
            .chain(self.arch.iter().map(|arch| ("--arch", text(arch))))
            .chain(self.from.iter().map(|from| ("--from", path_text(from))))
            .chain(self.for_llvm.map(|llvm| ("--for-llvm", llvm.to_string())));
        words.extend(options.flat_map(|(option, value)| [option.to_owned(), value]));
        words
    }
}
