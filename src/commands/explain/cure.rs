//! What to do about one record.

use serde::Serialize;

use crate::base::io::printable;
use crate::binary::Naming;
use crate::pairing::fit::{Comparison, Judged, Status};
use crate::pairing::matching::Cause;
use crate::pairing::rules::quoted;

#[derive(Debug, Default, Serialize)]
pub struct Cure {
    pub advice: Option<&'static str>,
    /// The words of the command that the advice is about; empty if there is none.
    pub command: Vec<String>,
    /// For an ambiguous record, a line of a rules file for each candidate.
    pub rules: Vec<String>,
}

impl Cure {
    pub fn of(comparison: &Comparison<'_>, it: &Judged<'_>) -> Self {
        let Some(cause) = it.judgement.cause else { return Self::default() };
        let flags = comparison.profile.flags;
        let (mut command, rules) = (Vec::new(), rule_lines(comparison, it));
        let has_other_graph =
            matches!(it.status(), Status::CfgDiffers | Status::Misapplied) && cause != Cause::HashRule;
        let prefers_port =
            || comparison.remap_cures(it) && (comparison.from.is_some() || comparison.crosses_platforms());
        let advice = if flags.can_be_ported() && (has_other_graph || prefers_port()) {
            command = comparison.port_command();
            "Port the profile as it was trained, with captures of both builds (`profport capture`)."
        } else if has_other_graph {
            Cause::ControlFlow.advice_for(flags)
        } else if comparison.remap_cures(it) || cause == Cause::ProfileVersion {
            command = comparison.remap_command();
            "Run `profport remap` with the target."
        } else if comparison.lacks_new_name(it) || it.status() == Status::Ambiguous && rules.is_empty() {
            "Pass the target's objects, its linker map (`/map`) or an instrumented build, which have complete \
             mangled names."
        } else if it.status() == Status::Renamed {
            "None is needed, as the function gets another record."
        } else {
            cause.advice_for(flags)
        };
        Self { advice: Some(advice), command, rules }
    }
}

fn rule_lines(comparison: &Comparison<'_>, it: &Judged<'_>) -> Vec<String> {
    let candidates = comparison.matching.candidates.get(&it.index).into_iter().flatten();
    let named =
        candidates.map(|id| id.resolve(&comparison.targets)).filter(|it| it.naming != Naming::Readable);
    let line =
        |name| Some(format!("{} {}", printable(&quoted(it.record.name())?), printable(&quoted(name)?)));
    named.filter_map(|function| line(&function.name)).collect()
}
