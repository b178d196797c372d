//! In a front-end profile the indexed version tells clang how to hash functions and number counters, so
//! changing it is a conversion. This module knows which conversions are sound.

use std::ops::RangeInclusive;

use super::releases::describe_releases;
use super::{Flags, Format, Profile, newest_version_read_by, oldest_llvm_reading};
use crate::base::error::{Error, ErrorKind, Result};
use crate::symbol::CfgHash;

/// One way in which clang has hashed functions and numbered their counters, oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum HashRule {
    Original,
    /// Also hashes scopes, jumps and comparisons.
    MoreSyntax,
    /// Mends the digest of long functions.
    WholeDigest,
    /// Adds counters for `&&` and `||`.
    LogicalOperators,
    /// Cuts hashes to 60 bits.
    Cut,
}

/// The rules that a profile may have been made by. Empty when inputs contradict each other.
pub type HashRules = RangeInclusive<HashRule>;

/// One uncut digest in 16 fits in 60 bits by chance. When this many all do, they were cut.
const DIGESTS_FOR_CERTAINTY: usize = 5;

impl HashRule {
    pub fn of_version(indexed_version: u32) -> Self {
        match indexed_version {
            ..=4 => Self::Original,
            5 => Self::MoreSyntax,
            6 => Self::WholeDigest,
            7..=12 => Self::LogicalOperators,
            13.. => Self::Cut,
        }
    }

    /// The indexed versions that select this rule.
    pub fn versions(self) -> RangeInclusive<u32> {
        match self {
            Self::Original => 4..=4,
            Self::MoreSyntax => 5..=5,
            Self::WholeDigest => 6..=6,
            Self::LogicalOperators => 7..=12,
            Self::Cut => 13..=newest_version_read_by(u32::MAX),
        }
    }

    /// The rules of the releases that write this form.
    pub(super) fn of_format(format: Format) -> HashRules {
        let rule_of = |&llvm: &u32| Self::of_version(newest_version_read_by(llvm));
        let releases = format.releases();
        rule_of(releases.start())..=rule_of(releases.end())
    }

    /// The releases that hash by one of `rules`, in words.
    pub fn describe(rules: &HashRules) -> String {
        let releases = |&version: &u32| Format::Indexed(version).releases();
        let (oldest, newest) =
            (releases(rules.start().versions().start()), releases(rules.end().versions().end()));
        describe_releases(*oldest.start()..=*newest.end())
    }

    /// The rules that are among both.
    pub fn common(one: &HashRules, other: &HashRules) -> HashRules {
        *one.start().max(other.start())..=*one.end().min(other.end())
    }

    /// The version nearest to `version` that selects one of `rules`, which must not be empty.
    pub fn nearest_version(rules: &HashRules, version: u32) -> u32 {
        version.clamp(*rules.start().versions().start(), *rules.end().versions().end())
    }
}

/// Whether a hash is an MD5 digest. That of a short function is up to ten six-bit codes instead, and is
/// the same whether cut or not.
fn is_digest(hash: CfgHash) -> bool {
    const CODES: RangeInclusive<u64> = 1..=33;
    let mut rests = (0..60).step_by(6).map(|shift| hash.0 >> shift).take_while(|&rest| rest != 0);
    // Small numbers that are no codes come from hand-written profiles.
    !hash.is_cut() || (hash.0 > u32::MAX.into() && rests.any(|rest| !CODES.contains(&(rest & 63))))
}

impl Profile<'_> {
    /// The rules that fit the file's form and hashes. `None` for IR, where the version is only a container.
    pub fn hash_rules(&self) -> Option<HashRules> {
        if self.flags.has(Flags::IR) || self.flags.has(Flags::MEMPROF) && self.records.is_empty() {
            return None;
        }
        let rules = HashRule::of_format(self.format);
        Some(if rules.start() == rules.end() || *rules.end() != HashRule::Cut {
            rules
        } else if self.has_uncut_hashes() {
            *rules.start()..=HashRule::LogicalOperators
        } else if self.digests().nth(DIGESTS_FOR_CERTAINTY - 1).is_some() {
            HashRule::Cut..=HashRule::Cut
        } else {
            rules
        })
    }

    /// The rule to assume when no compiler is named.
    pub(super) fn likely_hash_rule(&self) -> Option<HashRule> {
        let rules = self.hash_rules()?;
        Some(match self.format {
            // Both rules then give the same hashes, and more releases read the older. Text names no release, but
            // the rules before LLVM 12's are too rare to assume.
            Format::Raw(10) | Format::Text if self.digests().next().is_none() => HashRule::LogicalOperators,
            Format::Raw(10) | Format::Text => *rules.end(),
            _ => *rules.start(),
        })
    }

    /// The indexed version for this major release of LLVM, or why its hashes cannot be made to fit.
    /// If that version's rule is not among `hash_rules`, `convert_hashes` converts the profile.
    pub fn version_for(&self, llvm: u32) -> Result<u32> {
        let (default, newest) = (self.default_version(), newest_version_read_by(llvm));
        let Some(rules) = self.hash_rules() else { return Ok(default.min(newest)) };
        let wanted = HashRule::of_version(newest);
        let is_convertible = match wanted {
            HashRule::Cut => rules.contains(&HashRule::LogicalOperators),
            HashRule::LogicalOperators => rules.contains(&HashRule::Cut) && self.digests().next().is_none(),
            _ => false,
        };
        if is_convertible || rules.contains(&wanted) {
            Ok(HashRule::nearest_version(&(wanted..=wanted), default).min(newest))
        } else if *rules.end() < wanted {
            // Compilers keep the older rules for older files.
            Ok(default)
        } else {
            let oldest = oldest_llvm_reading(*rules.start().versions().start());
            let cause = format!(
                "this front-end profile cannot be converted for LLVM {llvm}: its function hashes follow the \
                 rule of LLVM {oldest} and later, and the older hashes cannot be recovered from them"
            );
            Err(Error::new(ErrorKind::Incompatible, cause).with_advice(format!(
                "Train with clang {llvm}, or use IR instrumentation (-fprofile-generate), whose profiles convert freely."
            )))
        }
    }

    /// Whether `convert_hashes` has anything to do.
    pub(super) fn needs_conversion(&self, version: u32) -> bool {
        !self.flags.has(Flags::IR)
            && HashRule::of_version(version) == HashRule::Cut
            && self.has_uncut_hashes()
    }

    /// Gives the records the hashes for an indexed version that `version_for` chose.
    pub fn convert_hashes(&mut self, version: u32) {
        if self.needs_conversion(version) {
            for record in &mut self.records {
                record.set_cfg_hash(record.cfg_hash().cut());
            }
            self.sum_repeats();
        }
    }

    /// Whether the version selects cut hashes though some are not, as after llvm-profdata 22 has merged an older
    /// profile. No compiler uses those records.
    pub fn has_misversioned_hashes(&self) -> bool {
        matches!(self.format, Format::Indexed(version) if self.needs_conversion(version))
    }

    /// Cuts such hashes, if this major release reads cut ones.
    pub fn mend_hashes(&mut self, llvm: u32) {
        if self.has_misversioned_hashes() {
            self.convert_hashes(newest_version_read_by(llvm));
        }
    }

    /// Whether a CFG hash is longer than 60 bits.
    fn has_uncut_hashes(&self) -> bool {
        self.records.iter().any(|record| !record.cfg_hash().is_cut())
    }

    fn digests(&self) -> impl Iterator<Item = CfgHash> {
        self.records.iter().map(|record| record.cfg_hash()).filter(|&hash| is_digest(hash))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::Record;

    const SHORT: u64 = 0x0002_8a4d_1458;
    const UNCUT: u64 = 0xfedc_ba98_7654_3210;
    const CUT: u64 = 0x0edc_ba98_7654_3210;

    fn front_end(format: Format, hashes: &[u64]) -> Profile<'static> {
        let record = |(name, &hash)| Record::new(vec![name], CfgHash(hash), &[1], &Default::default());
        Profile::new(format, Flags::default(), (b'a'..).zip(hashes).map(record).collect())
    }

    #[test]
    fn hashes_choose_the_default_version() {
        let version = |format, hashes: &[u64]| front_end(format, hashes).default_version();
        assert_eq!(version(Format::Raw(10), &[SHORT, CUT]), 13);
        assert_eq!(version(Format::Raw(10), &[CUT, UNCUT]), 12);
        assert_eq!(version(Format::Raw(10), &[SHORT]), 12);
        assert_eq!([SHORT, UNCUT, CUT].map(|hash| version(Format::Text, &[hash])), [7, 7, 13]);
        assert_eq!([4, 5, 8, 9, 11].map(|raw| version(Format::Raw(raw), &[UNCUT])), [4, 5, 7, 11, 14]);
    }

    #[test]
    fn converts_only_where_sound() {
        let version = |format, hashes: &[u64], llvm| front_end(format, hashes).version_for(llvm).ok();
        assert_eq!(version(Format::Indexed(12), &[UNCUT], 14), Some(7));
        assert_eq!(version(Format::Indexed(12), &[UNCUT], 22), Some(13));
        assert_eq!(version(Format::Indexed(14), &[CUT], 22), Some(13));
        assert_eq!(version(Format::Indexed(5), &[UNCUT], 22), Some(5));
        assert_eq!(version(Format::Indexed(13), &[SHORT], 19), Some(12));
        assert_eq!(version(Format::Indexed(13), &[SHORT, CUT], 19), None);
        assert_eq!(version(Format::Indexed(7), &[SHORT], 11), None);
        assert_eq!(version(Format::Raw(10), &[CUT], 19), Some(12));
        assert_eq!(version(Format::Raw(10), &[CUT; 5], 19), None);
        assert_eq!(version(Format::Raw(5), &[UNCUT], 11), Some(6));
    }

    #[test]
    fn converting_to_version_13_cuts_hashes() {
        let mut profile = front_end(Format::Indexed(12), &[UNCUT]);
        profile.convert_hashes(13);
        assert_eq!(profile.records[0].cfg_hash(), CfgHash(CUT));
    }
}
