//! The one place that decides which function is which.
//!
//! Each stage sees what those before it left over: the compiler's own lookup, other spellings of a name, and
//! then what two captures show. Last, records that would meet under one key are settled.

mod by_graphs;
mod by_names;
mod captures;
mod cause;
mod fit;
mod index;
mod index_keys;
mod kernels;
mod lookup;
mod matcher;
mod model;
mod names;
mod platforms;
mod renames;
mod trained;
mod variants;

pub use cause::Cause;
pub use fit::Fit;
pub use index::FunctionId;
pub use index_keys::{copy_key, generic_key, index_keys, inlined_key, own_keys};
pub use kernels::{are_versions, has_version_among, is_kernel, kernel_key};
use matcher::Matcher;
pub use model::{Confidence, Match, MatchOptions, Matching, Method, Pair};
pub use renames::{Renames, Step};
pub use trained::{trained_function, verify as verify_trained};

use crate::base::error::Result;
use crate::binary::Target;
use crate::pairing::rules::Rules;
use crate::profile::Profile;

/// Finds the function of `targets` that each record of `profile` was measured in.
pub fn run(
    profile: &Profile<'_>,
    targets: &[Target],
    rules: &Rules,
    options: MatchOptions<'_>,
) -> Result<Matching> {
    let mut matcher = Matcher::new(profile, targets, rules, options)?;
    let found = matcher.look_up();
    let is_reached = matcher.match_by_names(&found);
    matcher.copy_to_variants(&is_reached);
    if let Some(from) = options.from {
        matcher.match_by_graphs(from)?;
    }
    Ok(matcher.finish())
}

/// For each function of `target`, the function of `source` that the graphs alone show it to be.
#[cfg(test)]
pub fn pair_captures(
    source: &crate::ir::capture::Capture,
    target: &crate::ir::capture::Capture,
) -> Vec<Option<crate::ir::capture::FuncId>> {
    captures::pair(source, target, &[]).into_iter().map(|pair| Some(pair?.0)).collect()
}
