//! `use` for one compilation of a crate: dumps its codegen units aside, ports them, and compiles with that profile.

use super::aside::OTHER_PGO;
use super::command::RustcCommand;
use super::toolchain::Toolchain;
use crate::base::error::{ErrorKind, Result};
use crate::launcher::dumps::{self, AFTER_READING};
use crate::launcher::porter::{Compiled, Porter, confirm, describe_conflict};
use crate::launcher::process::{joined, run, write_file};
use crate::launcher::scratch::Scratch;
use crate::launcher::task::Use;
use crate::launcher::{log, relay};

/// Rust's code tests one length many times. Jump threading then leaves a count of zero before a loop that training did
/// not run, whatever counts it was given, and LLVM would optimise that loop for size.
const NO_SIZE_OPTIMIZATION: &str = "-Cllvm-args=-pgso=false";

impl RustcCommand {
    /// Compiles with the pack, through any cache.
    pub(super) fn optimise(
        &self,
        using: &Use,
        porter: &Porter,
        warnings: &mut Vec<String>,
    ) -> Result<Compiled> {
        if let Some(option) = OTHER_PGO.iter().find(|option| self.has(option)) {
            return Err(describe_conflict(option, "use"));
        }
        let toolchain = Toolchain::of(&self.call)?;
        relay::through(&self.call, (using, porter), (|| toolchain.says, None), warnings, || {
            self.compile(&toolchain, porter)
        })
    }

    fn compile(&self, toolchain: &Toolchain, porter: &Porter) -> Result<Compiled> {
        log::route("aside", "rustc cannot read IR");
        let units = match self.dump(toolchain) {
            Ok(units) => units.into_iter().map(|(_, unit)| unit).collect(),
            // If the fault is in the source, the compiler says so in its own way.
            Err(error) if error.kind() == ErrorKind::Compiler => {
                let scratch = Scratch::anywhere()?;
                let status = run(&mut self.with_outputs_in(&scratch.path).process(&[], &scratch)?)?;
                let error = error.within(format_args!("crate {}", self.crate_name()));
                return if status.success() { Err(error) } else { Ok((status, Vec::new())) };
            }
            Err(error) => return Err(error),
        };
        let (bytes, mut receipts) = porter.port(vec![units])?;
        let scratch = Scratch::for_output(&self.output_stem())?;
        let profile = scratch.spelled(&porter.profile_name());
        write_file(&profile, &bytes)?;
        let using = vec![joined("-Cprofile-use=", &profile)];
        let mut options = using.clone();
        options.extend(porter.keeps_untrained_code_fast().then(|| NO_SIZE_OPTIMIZATION.into()));
        if porter.wants_receipts && toolchain.prints_to_folder {
            options.extend(toolchain.printing(AFTER_READING, &scratch));
        }
        let status = run(&mut self.process(&options, &scratch)?)?;
        self.forget_dependency(&profile)?;
        if !status.success() || !porter.wants_receipts {
            return Ok((status, Vec::new()));
        }
        if dumps::files(&scratch.path, "after").is_empty() {
            let (aside, messages) = self.until_printed(using, AFTER_READING, toolchain)?;
            confirm(&mut receipts, &aside.path, messages.bytes())?;
        } else {
            confirm(&mut receipts, &scratch.path, &[])?;
        }
        Ok((status, receipts))
    }
}
