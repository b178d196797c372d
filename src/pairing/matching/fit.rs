//! Whether the compiler would accept a record for a function, once it has found the name.

use super::index::Index;
use crate::binary::{Evidence, Shape, Target};
use crate::profile::{Flags, Format, Profile, Record};
use crate::symbol::CfgHash;

/// Below this a front-end hash is a few packed codes, which the cut cannot change.
const SMALLEST_DIGEST: u64 = 1 << 54;

/// Best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Equal,
    OtherValueSites,
    /// The use build will hash by another rule than the target shows.
    RuleNotKnown,
    NoShape,
    OtherRule,
    OtherCounters,
    OtherHash,
    /// The compiler accepts the record, but captures show that it reads the counters as other edges.
    Misread,
}

impl Fit {
    pub fn is_excluded(self) -> bool {
        self >= Self::OtherRule
    }
}

/// How the use build will hash, which for front-end profiles their version decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum HashRule {
    Ir,
    /// Up to version 5; no supported compiler instruments by these rules.
    Early,
    Long {
        looks_cut: bool,
    },
    Short,
    /// Raw or text: the version will be chosen to suit the hashes.
    Open,
}

/// Compares records with shapes.
#[derive(Debug)]
pub struct Fitter {
    rule: HashRule,
    /// For each target, whether it shows uncut front-end hashes.
    shows_long_hashes: Vec<bool>,
}

impl Fitter {
    pub fn new(profile: &Profile<'_>, targets: &[Target]) -> Self {
        let rule = match profile.format {
            _ if profile.flags.has(Flags::IR) => HashRule::Ir,
            Format::Indexed(..=5) => HashRule::Early,
            Format::Indexed(..=12) => {
                HashRule::Long { looks_cut: profile.records.iter().all(|record| record.cfg_hash().is_cut()) }
            }
            Format::Indexed(_) => HashRule::Short,
            Format::Raw(_) | Format::Text => HashRule::Open,
        };
        let shows_long = |target: &Target| {
            let mut shapes = target.functions.iter().filter_map(|function| function.shape);
            rule != HashRule::Ir && shapes.any(|shape| !shape.cfg_hash.is_cut())
        };
        Self { rule, shows_long_hashes: targets.iter().map(shows_long).collect() }
    }

    /// A number that a record and a shape share if they fit, as evidence of identity.
    pub fn fingerprint(&self, cfg_hash: CfgHash, counters: usize) -> u64 {
        let hash = if self.rule == HashRule::Ir { cfg_hash.0 } else { cfg_hash.cut().0 };
        hash ^ (counters as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    /// The function under the name at `first` that suits `record` best.
    pub fn best(&self, record: &Record<'_>, index: &Index<'_>, first: u32) -> (Fit, u32) {
        let mut best = (Fit::OtherHash, first);
        for slot in index.contenders(first, record.cfg_hash()) {
            best = best.min((self.fit(record, index, slot), slot));
            if best.0 == Fit::Equal {
                break;
            }
        }
        best
    }

    pub fn fit(&self, record: &Record<'_>, index: &Index<'_>, slot: u32) -> Fit {
        let id = index.id(slot);
        let Some(shape) = id.resolve(index.targets).shape else { return Fit::NoShape };
        let (ours, theirs) = (record.cfg_hash(), shape.cfg_hash);
        let is_long = self.shows_long_hashes[id.target as usize];
        let is_profile = index.targets[id.target as usize].evidence == Evidence::Profile;
        match self.rule {
            HashRule::Ir if ours.has_context_sensitive_bit() != theirs.has_context_sensitive_bit() => {
                Fit::NoShape
            }
            HashRule::Ir if ours != theirs => Fit::OtherHash,
            _ if is_profile && ours == theirs => counts_fit(record, shape),
            HashRule::Early => Fit::RuleNotKnown,
            _ if ours.cut() != theirs.cut() => Fit::OtherHash,
            HashRule::Short if !ours.is_cut() => Fit::OtherRule,
            HashRule::Long { .. } if is_long && ours != theirs => Fit::OtherRule,
            HashRule::Long { looks_cut: true } if !is_long && ours.0 >= SMALLEST_DIGEST => Fit::RuleNotKnown,
            _ => counts_fit(record, shape),
        }
    }
}

fn counts_fit(record: &Record<'_>, shape: Shape) -> Fit {
    if record.is_pseudo() {
        Fit::Equal
    } else if record.counters().len() != shape.counters as usize {
        Fit::OtherCounters
    } else if record.value_site_counts() != shape.value_sites {
        Fit::OtherValueSites
    } else {
        Fit::Equal
    }
}
