//! `profport explain`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::options::{CompareArgs, ReportArgs};
use super::progress::with_progress;
use crate::base::error::Result;
use crate::commands::explain::CausesReport;
use crate::symbol::CfgHash;

/// Explain the status of one function's record, or describe a cause
#[derive(Debug, Args)]
#[command(
    override_usage = "profport explain [OPTIONS] <FUNCTION> <PROFILE> [TARGET]...\n       profport explain [CAUSE-ID]"
)]
pub struct ExplainArgs {
    /// A mangled or demangled name, a part of one, or a name hash; alone, the id of a cause [default: all causes]
    #[arg(value_name = "FUNCTION")]
    subject: Option<String>,
    /// An indexed, raw or text profile, or a pack
    profile: Option<PathBuf>,
    /// An image, object, archive, capture, other profile, directory of binaries or directory of receipts; several form a union [default: as for check]
    #[arg(value_name = "TARGET")]
    targets: Vec<PathBuf>,
    /// If several functions match, explain this many, heaviest first
    #[arg(long, value_name = "N", default_value_t = 1)]
    top: usize,
    /// Explain the record with this CFG hash, where several have one name
    #[arg(long, value_name = "HASH", value_parser = cfg_hash)]
    cfg_hash: Option<CfgHash>,
    #[command(flatten)]
    compare: CompareArgs,
    #[command(flatten)]
    report: ReportArgs,
}

impl ExplainArgs {
    pub fn run(self) -> Result<ExitCode> {
        if let (Some(function), Some(profile)) = (&self.subject, self.profile) {
            let inputs = self.compare.inputs(profile, self.targets)?;
            let report = with_progress(|progress| {
                crate::commands::explain::run(function, self.cfg_hash, &inputs, self.top, progress)
            })?;
            self.report.deliver(&report, &Vec::from_iter(inputs.paths()))?;
        } else {
            self.report.deliver(&CausesReport::new(self.subject.as_deref())?, &[] as &[PathBuf])?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// In hex as reports spell it, or in decimal as compilers do.
fn cfg_hash(text: &str) -> Result<CfgHash, std::num::ParseIntError> {
    text.strip_prefix("0x")
        .map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16))
        .map(CfgHash)
}
