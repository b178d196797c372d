//! Captures one compilation of a crate, into a folder of its own: the number of its codegen units can fall.

use std::path::Path;
use std::process::ExitStatus;

use super::aside::read_dump;
use super::command::RustcCommand;
use super::toolchain::Toolchain;
use crate::base::error::Result;
use crate::ir::capture::{Digests, Fingerprint, Side, UNIT_EXTENSION, store_unit};
use crate::launcher::dumps::AFTER_INSTRUMENTING;
use crate::launcher::folder::{self, Unfinished};
use crate::launcher::log;
use crate::launcher::process::run;
use crate::launcher::scratch::Scratch;

impl RustcCommand {
    /// Runs the command. On success, the folder `units` holds the crate's units and no others.
    pub(super) fn capture(&self, units: &Path) -> Result<ExitStatus> {
        let mark = Unfinished::begin(units, self.sources().first().map(|root| &**root))?;
        let (toolchain, digests) = (Toolchain::of(&self.call)?, Digests::default());
        let origin = self.origin(&toolchain);
        let in_passing = origin.side == Side::Trained && toolchain.prints_to_folder;
        let scratch = in_passing.then(|| Scratch::for_output(&self.output_stem())).transpose()?;
        let status = run(&mut match &scratch {
            Some(scratch) => {
                log::route("in passing", "it prints its IR as it compiles");
                let options =
                    [toolchain.printing(AFTER_INSTRUMENTING, scratch), self.tracking_locations(&toolchain)];
                self.process(&options.concat(), scratch)?
            }
            None => {
                log::route("aside", "it is not instrumented, or prints only among its messages");
                self.call.as_given()
            }
        })?;
        if !status.success() {
            return Ok(status);
        }
        folder::retain(units, UNIT_EXTENSION, |_| false)?;
        let dumped =
            scratch.map_or_else(|| self.dump(&toolchain), |scratch| read_dump(&origin, &scratch.path, &[]));
        let fingerprint = Fingerprint::new(None, self.sources(), Vec::new(), &digests).to_bytes();
        for (name, unit) in
            dumped.map_err(|error| error.within(format_args!("crate {}", self.crate_name())))?
        {
            store_unit(units, &name, &unit, &fingerprint)?;
        }
        mark.finish().map(|()| status)
    }
}
