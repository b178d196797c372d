//! Loss by target and by namespace, crate or directory, so that someone who owns it can be found.

use foldhash::HashMap;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use crate::base::io::printable;
use crate::pairing::fit::{Comparison, Tally, tally_by};
use crate::symbol::{PgoName, owner};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OwnerKind {
    Crate,
    /// The outermost namespace or class.
    Namespace,
    /// The folder of a static function's source file, or the file if its path has no folder.
    Source,
    /// Functions with none of these.
    Global,
}

/// The part of a program that a function belongs to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
pub struct Owner {
    pub name: String,
    pub kind: OwnerKind,
}

impl Owner {
    pub fn of(name: &[u8]) -> Self {
        let parts = PgoName::split(name);
        match (owner(name), parts.file) {
            (Some(name), _) if parts.scheme().is_rust() => Self { name, kind: OwnerKind::Crate },
            (Some(name), _) => Self { name, kind: OwnerKind::Namespace },
            (None, Some(file)) => {
                let end = file.iter().rposition(|byte| b"/\\".contains(byte)).map_or(file.len(), |at| at + 1);
                Self { name: printable(&file[..end]).into_owned(), kind: OwnerKind::Source }
            }
            (None, None) => Self { name: "(global)".into(), kind: OwnerKind::Global },
        }
    }
}

/// Heaviest first. Records that never ran are left out, which spares reading most names.
pub fn lost_by_owner(comparison: &Comparison<'_>) -> Vec<(Owner, Tally)> {
    let lost = comparison.all_in_parallel().filter(|it| it.lost > 0);
    let partial_sums: Vec<HashMap<Owner, Tally>> = lost
        .fold(HashMap::default, |mut sums, it| {
            *sums.entry(Owner::of(it.record.name())).or_default() += Tally::of_record(it.lost);
            sums
        })
        .collect();
    tally_by(partial_sums.into_iter().flatten())
}
