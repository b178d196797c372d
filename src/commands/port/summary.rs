//! How much of the input was carried exactly, inferred and left out.

use std::path::Path;

use serde::Serialize;

use crate::base::io::printable;
use crate::base::text::{SCHEMA, path_text, percent, share};
use crate::base::verdict::Verdict;
use crate::commands::receipts::TrainingUse;
use crate::ir::capture::Capture;
use crate::pack::{Offer, target_name};
use crate::port::{Basis, Estimates, Fate, Reach, Usage, has_library_counts};
use crate::profile::Profile;

/// If less of a record applies, the target may have only the code that was inlined into its function.
const MIN_COMPILED_SHARE: f64 = 0.99;

/// What `port` did.
#[derive(Debug, Serialize)]
pub struct PortReport {
    pub schema: u32,
    pub profile: InputProfile,
    /// The capture of the trained build.
    pub from: String,
    pub target: TargetCapture,
    pub output: OutputProfile,
    pub rules: Vec<String>,
    pub warnings: Vec<String>,
    /// Those of a pack. The weights are of the one that loses least, which `profile` names.
    pub trainings: Vec<TrainingUse>,
    /// All but `harness` add up to the input's weight.
    pub weight: Weights,
    /// Every record that lost weight, by the weight lost.
    pub left_out: Vec<LeftOut>,
    #[serde(flatten)]
    pub estimates: Estimates,
    /// Whether neither capture lacks a unit.
    #[serde(skip)]
    pub is_whole: bool,
}

#[derive(Debug, Serialize)]
pub struct InputProfile {
    pub path: String,
    /// Null unless it is a pack.
    pub training: Option<String>,
    pub records: usize,
    pub weight: u128,
}

#[derive(Debug, Serialize)]
pub struct TargetCapture {
    pub path: String,
    pub functions: usize,
    /// Those whose graph, as it was read, gives the compiler's CFG hash.
    pub hashes_recomputed: usize,
    /// Those that the trained build lacks, with a record estimated from their callers.
    pub estimated: usize,
    pub without_record: usize,
}

#[derive(Debug, Serialize)]
pub struct OutputProfile {
    pub path: String,
    /// Null for text.
    pub version: Option<u32>,
    pub records: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct Weights {
    pub exact: u128,
    pub inferred: u128,
    /// A standard library's internals or a processor's kernels, whose work the target's own do.
    pub replaced: u128,
    pub left_out: u128,
    /// Tests and benchmarks that the target does not contain. It is not part of the input's weight.
    pub harness: u128,
}

#[derive(Debug, Serialize)]
pub struct LeftOut {
    pub name: String,
    pub cfg_hash: String,
    pub weight: u64,
    #[serde(skip)]
    pub raw_name: Box<[u8]>,
}

/// What became of the weight of one training.
#[derive(Debug)]
pub struct Carriage {
    name: Option<String>,
    target: String,
    records: usize,
    weight: Weights,
    left_out: Vec<LeftOut>,
    reach: Reach,
}

impl Weights {
    fn whole(&self) -> u128 {
        self.exact + self.inferred + self.replaced + self.left_out
    }
}

impl Carriage {
    pub fn new(
        (profile, trained): (&Profile<'_>, &Capture),
        name: Option<String>,
        fates: &[Fate],
        (offer, target): (&Offer, &Capture),
    ) -> Self {
        let arrived = Vec::from_iter(fates.iter().map(|fate| fate.exact + fate.inferred));
        let usage = Usage::new(profile, trained);
        let mut replaced = if has_library_counts(target, &offer.profile) {
            usage.replaced(&arrived)
        } else {
            vec![0.0; arrived.len()]
        };
        let busy =
            target.ids().filter(|&id| offer.bases[id].total() > 0.0).map(|id| &*target.functions[id].name);
        usage.superseded(busy).into_iter().for_each(|at| replaced[at] = 1.0);
        let is_compiled = Vec::from_iter(arrived.iter().map(|&share| share >= MIN_COMPILED_SHARE));
        let harness_shares = usage.get_harness_shares(&is_compiled, &arrived);
        let (mut weight, mut left_out, mut losses) = (Weights::default(), Vec::new(), Vec::new());
        for (at, (record, fate)) in profile.records.iter().zip(fates).enumerate() {
            let [exact, inferred, rest] = fate.split(record.weight());
            let harness = rest.min((harness_shares[at] * rest as f64).round() as u64);
            let rest = rest - harness;
            weight.harness += u128::from(harness);
            let replaced = rest.min((replaced[at] * record.weight() as f64).round() as u64);
            let lost = rest - replaced;
            losses.push(lost);
            weight.exact += u128::from(exact);
            weight.inferred += u128::from(inferred);
            weight.replaced += u128::from(replaced);
            weight.left_out += u128::from(lost);
            left_out.extend((lost > 0).then(|| LeftOut {
                name: printable(record.name()).into_owned(),
                cfg_hash: record.cfg_hash().to_string(),
                weight: lost,
                raw_name: record.name().into(),
            }));
        }
        left_out.sort_unstable_by(|a, b| {
            b.weight.cmp(&a.weight).then_with(|| (&a.name, &a.cfg_hash).cmp(&(&b.name, &b.cfg_hash)))
        });
        Self {
            name,
            target: target_name(&trained.triple),
            records: profile.records.len(),
            weight,
            left_out,
            reach: usage.reach(&losses),
        }
    }

    fn lost_percent(&self) -> f64 {
        share(self.weight.left_out, self.weight.whole())
    }
}

impl PortReport {
    /// `chosen` has the basis of each function of the target, and the place in `carriages` of the training that gave it.
    pub(crate) fn new(
        [input, output]: [&Path; 2],
        mut carriages: Vec<Carriage>,
        [from, target]: [&Capture; 2],
        result: &Profile<'_>,
        chosen: &[(Basis, usize)],
    ) -> Self {
        let (functions, records) = (target.functions.len(), result.records.len());
        let bases = Vec::from_iter(chosen.iter().map(|it| it.0));
        let counted = Vec::from_iter(
            result.records.iter().filter_map(|it| Some(chosen[target.find(it.name(), it.cfg_hash())?])),
        );
        let weigh = |sum: f64, (it, _): &(Basis, usize)| sum + it.total();
        let trainings = carriages.iter().enumerate().filter_map(|(at, it)| {
            let gave = counted.iter().filter(|it| it.1 == at).fold(0.0, weigh);
            Some(TrainingUse {
                name: it.name.clone()?,
                target: it.target.clone(),
                gave_percent: 100.0 * gave / chosen.iter().fold(0.0, weigh).max(1.0),
                lost_percent: it.lost_percent(),
            })
        });
        let trainings = trainings.collect();
        let lost = |&at: &usize| carriages[at].lost_percent();
        let best = (0..carriages.len()).min_by(|a, b| lost(a).total_cmp(&lost(b))).unwrap_or(0);
        let telling =
            Reach::telling(&Vec::from_iter(carriages.iter().map(|it| &it.reach)), best, lost(&best));
        let Carriage { name, records: trained_records, weight, left_out, .. } =
            carriages.swap_remove(telling);
        Self {
            schema: SCHEMA,
            profile: InputProfile {
                path: path_text(input),
                training: name,
                records: trained_records,
                weight: weight.whole(),
            },
            trainings,
            from: path_text(&from.path),
            target: TargetCapture {
                path: path_text(&target.path),
                functions,
                hashes_recomputed: target.hashes_recomputed,
                estimated: counted.iter().filter(|it| it.0.is_new).count(),
                without_record: functions - records,
            },
            output: OutputProfile { path: path_text(output), version: None, records },
            rules: Vec::new(),
            warnings: Vec::new(),
            weight,
            left_out,
            estimates: Estimates::new(target, &bases),
            is_whole: from.is_whole() && target.is_whole(),
        }
    }

    /// The percentage of the input's weight that the target misses.
    pub fn left_out_percent(&self) -> f64 {
        share(self.weight.left_out, self.profile.weight)
    }

    /// The outcome under the limits that are given, with a sentence for each that is missed.
    pub fn verdict(&self, max_loss: Option<f64>, max_estimated: Option<f64>) -> (Verdict, Vec<String>) {
        let limits = [
            (max_loss, self.left_out_percent(), "the weight is left out"),
            (max_estimated, self.estimates.estimated_percent, "the target's weight is estimated"),
        ];
        let missed = Vec::from_iter(limits.into_iter().filter_map(|(limit, share, finding)| {
            let limit = limit.filter(|&limit| Verdict::of(share, 0.0, limit) == Verdict::Fail)?;
            Some(format!("{} of {finding}, which is over the limit of {limit}%", percent(share)))
        }));
        // No limit can be shown to hold for units that a capture lacks. The report has warned of them.
        let is_unproven = !self.is_whole && max_loss.or(max_estimated).is_some();
        (if is_unproven || !missed.is_empty() { Verdict::Fail } else { Verdict::Pass }, missed)
    }
}
