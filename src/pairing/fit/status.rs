//! What becomes of a record in a build.

/// A record gets the first status that fits, so records and weight add up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    Misapplied,
    Applies,
    Replaced,
    Unverified,
    Renamed,
    CfgDiffers,
    Ambiguous,
    Unknown,
    Missing,
}

impl Status {
    /// From what is sure to work, through what is not known, to what is lost.
    pub const ALL: [Self; 9] = [
        Self::Applies,
        Self::Replaced,
        Self::Unverified,
        Self::Unknown,
        Self::Renamed,
        Self::CfgDiffers,
        Self::Misapplied,
        Self::Ambiguous,
        Self::Missing,
    ];

    pub fn id(self) -> &'static str {
        match self {
            Self::Misapplied => "misapplied",
            Self::Applies => "applies",
            Self::Replaced => "replaced",
            Self::Unverified => "unverified",
            Self::Renamed => "renamed",
            Self::CfgDiffers => "cfg-differs",
            Self::Ambiguous => "ambiguous",
            Self::Unknown => "unknown",
            Self::Missing => "missing",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Applies => "the compiler will use these counts",
            Self::Replaced => "the target's own library or kernels do this work",
            Self::Unverified => "name found, no CFG hash to compare",
            Self::Unknown => "not visible: stripped or inlined?",
            Self::Renamed => "lost: has another name in the target",
            Self::CfgDiffers => "lost: has another CFG in the target",
            Self::Misapplied => "lost: counts would land on other edges",
            Self::Ambiguous => "lost: has several possible counterparts",
            Self::Missing => "lost: the target never looks it up",
        }
    }

    /// The same for a finished build, which is judged by its receipts.
    pub fn meaning_in_build(self) -> &'static str {
        match self {
            Self::Applies => "the compiler applied these counts",
            Self::Unverified => "applied, but not known to ship",
            Self::CfgDiffers => "lost: the compiler rejected them",
            Self::Missing => "lost: no compilation applied them",
            _ => self.meaning(),
        }
    }

    /// The evidence shows that the build gains nothing from the record.
    pub fn is_lost(self) -> bool {
        !matches!(self, Self::Applies | Self::Replaced) && !self.is_not_known()
    }

    /// The evidence shows neither that the record applies nor that it is lost.
    pub fn is_not_known(self) -> bool {
        matches!(self, Self::Unverified | Self::Unknown)
    }
}
