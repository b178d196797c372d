//! Whether one training makes up for what the target misses of another.

use foldhash::HashMap;

use super::decode::Trained;

/// What a training ran, and what else its build has, by the functions of the source.
#[derive(Debug)]
pub struct Reach {
    /// For each, whether a copy of it ran enough to tell anything.
    is_sampled: HashMap<u64, bool>,
    /// The weight that the target misses of each.
    lost: Vec<(u64, u64)>,
    weight: u64,
}

impl Reach {
    pub(super) fn new(trained: &Trained<'_>, lost: &[u64]) -> Self {
        let (capture, mut is_sampled) = (trained.capture, HashMap::default());
        for body in capture.bodies() {
            *is_sampled.entry(body.origin_key()).or_default() |=
                trained.is_well_sampled(body.index) && trained.entry(body) > Some(0.0);
        }
        let lost =
            capture.ids().filter_map(|id| Some((capture.body(id).origin_key(), lost[trained.records[id]?])));
        Self { is_sampled, lost: lost.filter(|it| it.1 > 0).collect(), weight: trained.profile.weight() }
    }

    /// The place of the training that a verdict rests on, if `best` loses least. It cannot make up for what another
    /// loses in code that it has and did not run: that is another workload, which the target misses.
    pub fn telling(all: &[&Self], best: usize, max_loss: f64) -> usize {
        let uncovered = |it: &Self| {
            let lost = it.lost.iter().filter(|it| all[best].is_sampled.get(&it.0) == Some(&false));
            100.0 * lost.map(|it| it.1 as f64).sum::<f64>() / it.weight.max(1) as f64
        };
        let others = (0..all.len()).map(|at| (at, uncovered(all[at]))).filter(|it| it.1 > max_loss);
        others.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(best, |it| it.0)
    }
}
