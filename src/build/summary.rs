//! What the compilers of one run did.

use std::collections::BTreeSet;

use crate::base::error::{Error, ErrorKind, Result};
use crate::manifest::{Manifest, Outcome, RunId};

#[derive(Debug, Default)]
pub struct CallSummary {
    /// Whether any call of clang or rustc compiled through a shim.
    pub has_wrapped: bool,
    pub has_profiled: bool,
    pub has_unoptimized: bool,
    unsupported_names: BTreeSet<String>,
}

impl CallSummary {
    pub fn new(manifest: &Manifest, run: RunId) -> Self {
        let outcomes =
            Vec::from_iter(manifest.steps.iter().filter(|it| it.runs.contains(&run)).map(|it| &it.outcome));
        let [has_profiled, has_unoptimized, has_passed_through] =
            [Outcome::Profiled, Outcome::Unoptimized, Outcome::PassedThrough]
                .map(|it| outcomes.contains(&&it));
        let get_name = |outcome: &&Outcome| {
            if let Outcome::Unsupported(name) = outcome { Some(name.clone()) } else { None }
        };
        Self {
            has_wrapped: has_profiled || has_unoptimized || has_passed_through,
            has_profiled,
            has_unoptimized,
            unsupported_names: outcomes.iter().filter_map(get_name).collect(),
        }
    }

    pub fn describe_unsupported(&self) -> Option<String> {
        let names = Vec::from_iter(self.unsupported_names.iter().map(String::as_str)).join(", ");
        (!names.is_empty()).then(|| {
            format!("{names} is not supported, and compiled without PGO: set CC=clang CXX=clang++, and clean the build.")
        })
    }

    /// Fails unless a call was instrumented or captured.
    pub fn require_profiled(&self, warnings: &mut Vec<String>) -> Result<()> {
        match self.describe_unsupported() {
            warning if self.has_profiled => warnings.extend(warning),
            None if self.has_unoptimized => {
                return Err(Error::new(ErrorKind::Incompatible, "the build compiled nothing with optimisation")
                    .with_advice("Build the configuration that you ship: add --release, -O2 or -DCMAKE_BUILD_TYPE=Release."));
            }
            _ => return Err(self.create_bypass_error()),
        }
        Ok(())
    }

    pub fn create_bypass_error(&self) -> Error {
        let advice = "If the build was up to date, clean it. If it was configured without profport, configure a new build \
                      directory within the command. If a CMake toolchain file gives the compiler's full path, add \
                      -DCMAKE_C_COMPILER_LAUNCHER='profport;use;PACK;--', and the same for CMAKE_C_LINKER_LAUNCHER and for CXX.";
        Error::new(ErrorKind::Compiler, "the build ran no clang or rustc through profport")
            .with_advice(self.describe_unsupported().unwrap_or(advice.into()))
    }
}
