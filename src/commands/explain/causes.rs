//! Describes causes, in the words that `matching` defines them by.

use serde::Serialize;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::printable;
use crate::base::text::SCHEMA;
use crate::pairing::fit::Status;
use crate::pairing::matching::Cause;

#[derive(Debug, Serialize)]
pub struct CausesReport {
    pub schema: u32,
    pub causes: Vec<Description>,
}

#[derive(Debug, Serialize)]
pub struct Description {
    pub id: &'static str,
    pub text: &'static str,
    pub advice: &'static str,
}

impl CausesReport {
    /// The cause or status with this id, or every cause.
    pub fn new(id: Option<&str>) -> Result<Self> {
        let wanted =
            Cause::ALL.iter().filter(|cause| id.is_none_or(|id| id.eq_ignore_ascii_case(cause.id())));
        let describe =
            |cause: &Cause| Description { id: cause.id(), text: cause.sentence(), advice: cause.advice() };
        let status =
            Status::ALL.into_iter().find(|status| id.is_some_and(|id| id.eq_ignore_ascii_case(status.id())));
        let status = status.map(|it| Description { id: it.id(), text: it.meaning(), advice: cure(it) });
        let causes: Vec<_> = wanted.map(describe).chain(status).collect();
        if let (Some(id), []) = (id, &causes[..]) {
            let ids: Vec<_> = Cause::ALL.iter().map(|cause| cause.id()).collect();
            let advice = format!(
                "To explain a function, run `profport explain FUNCTION PROFILE TARGET...`. The causes are: {}.",
                ids.join(", ")
            );
            let cause = format!("`{}` is not the id of a cause", printable(id.as_bytes()));
            return Err(Error::new(ErrorKind::Incompatible, cause).with_advice(advice));
        }
        Ok(Self { schema: SCHEMA, causes })
    }
}

fn cure(status: Status) -> &'static str {
    match status {
        Status::Applies | Status::Replaced => "None is needed.",
        Status::Unverified => Cause::NoCfgHash.advice(),
        Status::Unknown => Cause::NotVisible.advice(),
        Status::Renamed => "Run `profport remap` with the target.",
        Status::CfgDiffers => Cause::ControlFlow.advice(),
        Status::Misapplied => Cause::CounterPlacement.advice(),
        Status::Ambiguous => Cause::SeveralCandidates.advice(),
        Status::Missing => Cause::NotInTarget.advice(),
    }
}
