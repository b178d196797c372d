//! How much of the target's weight no measurement backs: the signal to train again.

use schemars::JsonSchema;
use serde::Serialize;

use super::account::Basis;
use crate::base::io::printable;
use crate::ir::capture::Capture;

/// The estimates in a port.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Estimates {
    /// The percentage of the target's expected weight that rests on branch probabilities.
    pub estimated_percent: f64,
    /// The target's expected weight by provenance. The profile has less of the estimated part if that is very large.
    pub target_weight: TargetWeight,
    /// The functions without a trained counterpart that trained code can reach. How long they run is not known.
    pub reachable_new_functions: usize,
    /// Their basic blocks.
    pub reachable_new_blocks: usize,
    /// Every function with estimated weight, and every such new one, heaviest first.
    pub estimated: Vec<EstimatedFunction>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TargetWeight {
    pub measured: u64,
    pub inferred: u64,
    pub estimated: u64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct EstimatedFunction {
    pub name: String,
    /// Its estimated weight.
    pub weight: u64,
    /// That, as a percentage of the target's weight.
    pub percent: f64,
    /// Whether it has no trained counterpart.
    pub new: bool,
    #[serde(skip)]
    pub raw_name: Box<[u8]>,
}

impl Estimates {
    /// `bases` has one entry for each function of `target`.
    pub fn new(target: &Capture, bases: &[Basis]) -> Self {
        Self::of(
            target
                .functions
                .iter()
                .zip(bases)
                .map(|(it, &basis)| (&*it.name, it.graph.blocks().len(), basis)),
        )
    }

    /// From the name, the number of blocks and the basis of each function.
    pub fn of<'a>(functions: impl Iterator<Item = (&'a [u8], usize, Basis)> + Clone) -> Self {
        let sum =
            |part: fn(Basis) -> f64| functions.clone().fold(0.0, |total, it| total + part(it.2)).round();
        let [measured, inferred, guessed] =
            [sum(|it| it.measured), sum(|it| it.inferred), sum(|it| it.estimated)];
        let percent = |weight: f64| 100.0 * weight / (measured + inferred + guessed).max(1.0);
        let listed = functions.clone().filter(|(.., basis)| basis.is_new || basis.estimated >= 0.5);
        let mut estimated = Vec::from_iter(listed.map(|(name, _, basis)| EstimatedFunction {
            name: printable(name).into_owned(),
            weight: basis.estimated.round() as u64,
            percent: percent(basis.estimated.round()),
            new: basis.is_new,
            raw_name: name.into(),
        }));
        estimated.sort_by(|a, b| b.weight.cmp(&a.weight).then_with(|| a.name.cmp(&b.name)));
        let new_blocks = || functions.clone().filter(|it| it.2.is_new).map(|it| it.1);
        Self {
            estimated_percent: percent(guessed),
            target_weight: TargetWeight {
                measured: measured as u64,
                inferred: inferred as u64,
                estimated: guessed as u64,
            },
            reachable_new_functions: new_blocks().count(),
            reachable_new_blocks: new_blocks().sum(),
            estimated,
        }
    }
}
