//! Looks names up in the union of the targets.

use foldhash::HashMap;
use rayon::iter::Either;
use rayon::prelude::*;

use crate::binary::{Target, TargetFunction};
use crate::symbol::{CfgHash, NameHash, NameIndex};

/// Up to this many functions of one name are simply tried in turn.
const FEW_NAMESAKES: usize = 16;

/// A function's place in a list of targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId {
    pub target: u32,
    pub index: u32,
}

impl FunctionId {
    pub fn resolve(self, targets: &[Target]) -> &TargetFunction {
        &targets[self.target as usize].functions[self.index as usize]
    }
}

/// The targets' functions by name. A *slot* numbers a function across all targets.
#[derive(Debug)]
pub struct Index<'t> {
    pub targets: &'t [Target],
    rivals: &'t [usize],
    /// The slot of each target's first function.
    starts: Vec<u32>,
    names: NameIndex,
    /// The names that many functions have, by first slot.
    crowds: HashMap<u32, Crowd>,
}

/// The many functions of one name.
#[derive(Debug, Default)]
struct Crowd {
    /// By CFG hash, cut so that it is the same under each front-end rule.
    by_hash: HashMap<CfgHash, Vec<u32>>,
    /// The first without a shape, the first ordinary one, and the first context-sensitive one.
    first_of_kind: [Option<u32>; 3],
}

impl<'t> Index<'t> {
    /// `rivals` are the targets to pass over.
    pub fn new(targets: &'t [Target], rivals: &'t [usize]) -> Self {
        let (mut starts, mut names) = (Vec::new(), Vec::new());
        for (at, target) in targets.iter().enumerate() {
            starts.push(names.len() as u32);
            if !rivals.contains(&at) {
                names.par_extend(target.functions.par_iter().map(|function| function.name_hash));
            }
        }
        let index =
            Self { targets, rivals, starts, names: NameIndex::new(&names), crowds: HashMap::default() };
        let is_crowded =
            |&slot: &u32| index.is_first(slot) && index.namesakes(slot).nth(FEW_NAMESAKES).is_some();
        let crowded = (0..index.slots() as u32).filter(is_crowded);
        Self { crowds: crowded.map(|first| (first, index.crowd(first))).collect(), ..index }
    }

    fn crowd(&self, first: u32) -> Crowd {
        let mut crowd = Crowd::default();
        for slot in self.namesakes(first) {
            let hash = self.function(slot).shape.map(|shape| shape.cfg_hash);
            let kind = hash.map_or(0, |hash| 1 + usize::from(hash.has_context_sensitive_bit()));
            crowd.first_of_kind[kind].get_or_insert(slot);
            if let Some(hash) = hash {
                crowd.by_hash.entry(hash.cut()).or_default().push(slot);
            }
        }
        crowd
    }

    pub fn is_in_use(&self, target: usize) -> bool {
        !self.rivals.contains(&target)
    }

    pub fn targets_in_use(&self) -> impl Iterator<Item = &'t Target> + Clone + '_ {
        self.targets.iter().enumerate().filter(|&(at, _)| self.is_in_use(at)).map(|(_, target)| target)
    }

    pub fn slots(&self) -> usize {
        self.names.len()
    }

    pub fn id(&self, slot: u32) -> FunctionId {
        let target = self.starts.partition_point(|&start| start <= slot) - 1;
        FunctionId { target: target as u32, index: slot - self.starts[target] }
    }

    pub fn function(&self, slot: u32) -> &'t TargetFunction {
        self.id(slot).resolve(self.targets)
    }

    /// The first slot with this name, which stands for the name.
    pub fn find(&self, name: NameHash) -> Option<u32> {
        self.names.first(name)
    }

    pub fn is_first(&self, slot: u32) -> bool {
        self.names.is_first(slot)
    }

    /// `first` and every later slot with its name: one for each CFG, in each target.
    pub fn namesakes(&self, first: u32) -> impl Iterator<Item = u32> + '_ {
        self.names.namesakes(first)
    }

    /// The namesakes of `first` among which the best fit for `hash` must be. A function with another hash fits
    /// no better than the first of its kind, so of a crowd only that one is tried.
    pub fn contenders(&self, first: u32, hash: CfgHash) -> impl Iterator<Item = u32> + '_ {
        let Some(crowd) = self.crowds.get(&first) else { return Either::Left(self.namesakes(first)) };
        let with_hash = crowd.by_hash.get(&hash.cut()).into_iter().flatten();
        Either::Right(with_hash.chain(crowd.first_of_kind.iter().flatten()).copied())
    }
}
