//! Finding LLVM's tools, and using llvm-profdata as the oracle for what a profile holds.

use super::Scratch;

/// The full path of something that `.ci/run` installs beside Debian's packages.
pub fn installed(name: &str) -> String {
    format!("{}/{name}", std::env::var("PROFPORT_TOOLS").as_deref().unwrap_or("/opt"))
}

/// The C compiler of a major release. Debian has none after 22.
pub fn clang(release: u32) -> String {
    if release <= 22 {
        format!("clang-{release}")
    } else {
        installed(&format!("llvm{release}/bin/clang-{release}"))
    }
}

impl Scratch {
    /// Everything that llvm-profdata reads in a profile, as text.
    #[track_caller]
    pub fn as_llvm_reads(&self, release: u32, profile: &str) -> String {
        self.tool(format!("llvm-profdata-{release}"), ["merge", "-j", "1", "--text", profile]).stdout
    }

    /// In percent, how far two profiles agree in one `kind` of count: `Edge`, `IndirectCall` or `MemOP`.
    #[track_caller]
    pub fn overlap(&self, kind: &str, one: &str, other: &str) -> f64 {
        let report = self.tool("llvm-profdata-22", ["overlap", one, other]).stdout;
        let (_, figure) = report.split_once(&format!("{kind} profile overlap: ")).expect(&report);
        figure.split('%').next().unwrap().parse().unwrap()
    }

    /// Merges `inputs` into `ours.profdata`, and checks that llvm-profdata finds in it what it makes of them.
    #[track_caller]
    pub fn merge_as_llvm_does(&self, release: u32, inputs: &str) {
        self.profport(["merge", "-o", "ours.profdata", "--for-llvm", &release.to_string(), inputs]).exits(0);
        let (ours, theirs) =
            (self.as_llvm_reads(release, "ours.profdata"), self.as_llvm_reads(release, inputs));
        assert!(
            ours == theirs,
            "{inputs}: {:?}",
            ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs)
        );
    }
}
