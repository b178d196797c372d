//! Follows the work of a kernel to its version for another processor.
//!
//! One unit cannot know which versions the target has, or which it will choose. So each version that training left
//! idle runs as often as the one that did the work.

use foldhash::HashMap;
use rayon::prelude::*;

use super::decode::Trained;
use super::params::*;
use crate::ir::capture::{Body, FuncId};
use crate::ir::graph::Id;
use crate::pairing::matching::{are_versions, is_kernel, kernel_key};

/// The trained functions that ran, heaviest first, by `kernel_key`.
pub struct Kernels<'a>(HashMap<u64, Vec<(u64, Body<'a>)>>);

impl<'a> Kernels<'a> {
    pub fn of(trained: &Trained<'a>) -> Self {
        let kernel = |at| {
            let body = trained.capture.body(FuncId::at(at));
            (trained.is_well_sampled(body.index) && is_kernel(body))
                .then(|| (kernel_key(body), trained.weight(body.index), body))
        };
        let mut found: Vec<_> = (0..trained.records.len()).into_par_iter().filter_map(kernel).collect();
        found.sort_by_key(|&(_, weight, _)| std::cmp::Reverse(weight));
        let mut groups = HashMap::<_, Vec<_>>::default();
        found.into_iter().for_each(|(key, weight, body)| groups.entry(key).or_default().push((weight, body)));
        Self(groups)
    }

    /// The version that did the work which `target` may do. `own_weight` is what training gave `target` itself, which
    /// may have been only the odd ends of the data.
    pub fn trained_version(&self, target: Body<'_>, own_weight: u64) -> Option<Body<'a>> {
        if self.0.is_empty() {
            return None;
        }
        let versions = self.0.get(&kernel_key(target))?.iter().take(MAX_MOVE_CANDIDATES);
        let mut heavier =
            versions.take_while(|it| it.0 as f64 > own_weight as f64 * MAX_DUPLICATION).map(|it| it.1);
        // What ran and has no mark is the function that chooses a kernel.
        let is_other = |it: Body<'_>| target.frame > 0 || it.function().name != target.function().name;
        heavier
            .find(|&it| is_other(it) && are_versions(it, target))
            .filter(|_| own_weight == 0 || is_kernel(target))
    }
}
