//! The platforms at both ends, which choose the built-in rules.

use crate::binary::Target;
use crate::profile::{Profile, Record};
use crate::symbol::{Os, Platform, StandardLibrary};

#[derive(Debug)]
pub struct Platforms {
    pub trained: Platform,
    pub targets: Vec<Platform>,
    pub have_other_library: bool,
}

impl Platforms {
    pub fn of(profile: &Profile<'_>, targets: &[&Target]) -> Self {
        let names = || profile.records.iter().map(Record::name);
        let ours = StandardLibrary::used_by(names());
        let mut platforms =
            Self { trained: Platform::suggested_by(names()), targets: Vec::new(), have_other_library: false };
        for target in targets {
            let theirs = StandardLibrary::used_by(target.functions.iter().map(|function| &*function.name));
            let mut platform = target.platform;
            // libc++ in a profile may mean macOS. Against libstdc++ its rules are safe to try: both sides
            // mangle alike, so a type that has not changed matches as it is.
            match (ours, theirs) {
                (Some(StandardLibrary::Gnu), Some(StandardLibrary::Llvm)) => {
                    platform.os = platform.os.or(Some(Os::Darwin))
                }
                (Some(StandardLibrary::Llvm), Some(StandardLibrary::Gnu)) => {
                    platforms.trained.os = Some(Os::Darwin)
                }
                _ => {}
            }
            platforms.have_other_library |= theirs.is_some() && theirs != ours;
            platforms.targets.push(platform);
        }
        platforms
    }
}
