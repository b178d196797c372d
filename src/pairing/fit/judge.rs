//! Gives every record its status and cause, from what matching found.

use rayon::prelude::*;

use super::absence::Absence;
use super::status::Status;
use crate::binary::{Naming, Target};
use crate::pairing::matching::{Cause, Fit, FunctionId, Match, MatchOptions, Matching, Pair};
use crate::profile::{Format, Profile, newest_version_read_by};

/// The verdict on one record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Judgement {
    pub status: Status,
    /// `None` only for `applies` and `replaced`.
    pub cause: Option<Cause>,
}

/// One for each record; `None` for those that are set aside.
pub fn judge(
    profile: &Profile<'_>,
    targets: &[Target],
    matching: &Matching,
    options: MatchOptions<'_>,
) -> Vec<Option<Judgement>> {
    let in_use = targets.iter().enumerate().filter(|(at, _)| !options.rivals.contains(at));
    let absence = Absence::new(in_use.map(|(_, target)| target).collect(), matching.has_other_library);
    let is_too_new = matches!((profile.format, options.for_llvm),
        (Format::Indexed(version), Some(llvm)) if version > newest_version_read_by(llvm));
    let is_readable = |id: &FunctionId| id.resolve(targets).naming == Naming::Readable;
    let judge = |(record, &found): (usize, &Match)| {
        let absent = |was_parsed| absence.judge(profile.records[record].name(), was_parsed);
        let (status, cause) = match found {
            Match::SetAside => return None,
            _ if is_too_new => (Status::Missing, Cause::ProfileVersion),
            Match::Paired(pair) => return Some(of_pair(pair)),
            // Overloads that a PDB cannot tell apart do not show that the name has changed.
            Match::Ambiguous
                if matching.candidates[&record].iter().all(is_readable)
                    && absent(true).0 == Status::Unknown =>
            {
                (Status::Unknown, Cause::NotVisible)
            }
            Match::Ambiguous => (Status::Ambiguous, Cause::SeveralCandidates),
            Match::NotFound | Match::NotParsed => absent(found == Match::NotFound),
        };
        Some(Judgement { status, cause: Some(cause) })
    };
    matching.matches.par_iter().enumerate().map(judge).collect()
}

fn of_pair(Pair { renamed, fit, .. }: Pair) -> Judgement {
    let of_fit = match fit {
        Fit::Misread => {
            return Judgement { status: Status::Misapplied, cause: Some(Cause::CounterPlacement) };
        }
        Fit::Equal | Fit::OtherValueSites => None,
        Fit::NoShape => Some(Cause::NoCfgHash),
        Fit::RuleNotKnown | Fit::OtherRule => Some(Cause::HashRule),
        Fit::OtherCounters => Some(Cause::CounterCount),
        Fit::OtherHash => Some(Cause::ControlFlow),
    };
    let status = match (renamed, of_fit) {
        _ if fit.is_excluded() => Status::CfgDiffers,
        (Some(_), _) => Status::Renamed,
        (None, Some(_)) => Status::Unverified,
        (None, None) => Status::Applies,
    };
    Judgement { status, cause: renamed.or(of_fit) }
}
