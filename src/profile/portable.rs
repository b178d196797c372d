//! Which part of a profile can be carried onto other graphs.

use super::{Flags, Profile};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::{percent, plural, share};

impl Profile<'_> {
    /// Drops any context-sensitive records, with a warning. Fails if what remains cannot be ported.
    pub fn keep_portable(&mut self) -> Result<Option<String>> {
        let (records, weight) = (self.records.len(), self.weight());
        if self.flags.has(Flags::IR) {
            self.records.retain(|record| !record.cfg_hash().has_context_sensitive_bit());
            self.flags = self.flags.without(Flags::CONTEXT_SENSITIVE);
        }
        let (dropped, kept) = (records - self.records.len(), self.weight());
        let kind = match self.flags {
            _ if kept == 0 && weight > 0 => {
                "only the second stage of a context-sensitive profile (-fcs-profile-generate), whose counters are \
                 placed after inlining"
            }
            _ if self.records.iter().all(|record| record.weight() == 0 && !record.is_pseudo()) => {
                return Err(Error::new(
                    ErrorKind::Incompatible,
                    "contains no counts, so there is nothing to port",
                )
                .with_advice("Check that the training run wrote its raw profiles."));
            }
            flags if !flags.has(Flags::IR) => {
                "a front-end profile (-fprofile-instr-generate), whose counters follow the source text"
            }
            flags if flags.has(Flags::BYTE_COVERAGE) => "a coverage profile, which has no counts",
            _ if dropped == 0 => return Ok(None),
            _ => {
                return Ok(Some(format!(
                    "only the IR part is ported, which omits {} with {} of the weight: their counters are placed \
                     after inlining. Where the target can be run, train that stage there, with -fcs-profile-generate",
                    plural(dropped, "context-sensitive record"),
                    percent(share(weight - kept, weight))
                )));
            }
        };
        Err(Error::new(ErrorKind::Unsupported, format!("is {kind}, so it cannot be ported")).with_advice(
            match self.flags.has(Flags::IR) {
                true => "`profport remap` can rename its records. To port, train with -fprofile-generate alone.",
                false => "Import it with `profport pack -o app.profpack PROFILE -- BUILD`, where BUILD is the build that it was trained on.",
            },
        ))
    }
}
