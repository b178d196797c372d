//! What a gate concludes.

use schemars::JsonSchema;
use serde::Serialize;

/// The outcome of a check. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The loss is within the limits, even if all that is not known is lost too.
    Pass,
    /// The loss may or may not be within the limits: the target shows too little.
    Inconclusive,
    /// More is lost than the limits allow, or the profile holds no counts.
    Fail,
}

impl Verdict {
    /// The one rule of every gate: `share` may not exceed `limit`, and might by as much as is `not_known`.
    pub(crate) fn of(share: f64, not_known: f64, limit: impl Into<Option<f64>>) -> Self {
        match limit.into() {
            Some(limit) if share > limit => Self::Fail,
            Some(limit) if share + not_known > limit => Self::Inconclusive,
            _ => Self::Pass,
        }
    }

    /// A gate that cannot tell stays shut. `strict` gives that the status of a failure.
    pub(crate) fn exit_status(self, strict: bool) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Inconclusive if !strict => 3,
            Self::Inconclusive | Self::Fail => 1,
        }
    }

    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Inconclusive => "inconclusive",
            Self::Fail => "fail",
        }
    }
}
