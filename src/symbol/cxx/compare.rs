//! Whether a function of the trained build can be a given function of the target, and at what stretch.

use foldhash::HashMap;

use super::equivalences::Equivalences;
use super::identity::Identity;
use super::reasons::Reason;
use super::tree::{Id, Kind, Tree};

/// Shared nodes are walked once for each use, which a crafted name could multiply.
const MOST_STEPS: u32 = 1 << 14;

/// What had to be allowed for two identities to be one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Likeness {
    /// How many types were taken for others, or left open. 0 is the closest.
    pub stretch: u32,
    pub reason: Option<Reason>,
    /// Their lambdas are numbered in different ways, so the numbers say nothing.
    pub lambdas_unchecked: bool,
    /// Their lambdas are numbered in the same way, yet differently.
    pub lambdas_renumbered: bool,
}

/// By their digests: for lambdas of the trained build, the target's that each is known to be.
pub type KnownLambdas = HashMap<u64, u64>;

/// What is known to be alike, beyond equal spellings.
#[derive(Clone, Copy, Debug)]
pub struct Comparer<'c> {
    pub equivalences: &'c Equivalences,
    pub lambdas: &'c KnownLambdas,
}

impl<'c> Comparer<'c> {
    /// `None` if `target` is certainly another function.
    pub fn likeness(self, trained: &Identity<'_>, target: &Identity<'_>) -> Option<Likeness> {
        let mut walk = self.walk(trained, target);
        walk.entities(trained.root, target.root).then_some(walk.likeness)
    }

    /// The same for a target known by its readable name, which may lack its own template arguments too.
    pub fn likeness_by_name(self, trained: &Identity<'_>, target: &Identity<'_>) -> Option<Likeness> {
        let mut walk = self.walk(trained, target);
        let mut name = walk.ours.name_of(trained.root);
        if walk.ours.kind(name) == Kind::Instance && walk.theirs.kind(target.root) != Kind::Instance {
            name = walk.ours.first(name);
        }
        walk.nodes(name, target.root).then_some(walk.likeness)
    }

    fn walk(self, trained: &'c Identity<'_>, target: &'c Identity<'_>) -> Walk<'c> {
        Walk {
            ours: &trained.tree,
            theirs: &target.tree,
            known: self,
            likeness: Likeness::default(),
            steps: 0,
        }
    }
}

struct Walk<'w> {
    ours: &'w Tree<'w>,
    theirs: &'w Tree<'w>,
    known: Comparer<'w>,
    likeness: Likeness,
    steps: u32,
}

impl Walk<'_> {
    /// One side may have only a name, as for a function with C linkage.
    fn entities(&mut self, a: Id, b: Id) -> bool {
        if self.ours.kind(a) == self.theirs.kind(b) {
            self.nodes(a, b)
        } else {
            self.nodes(self.ours.name_of(a), self.theirs.name_of(b))
        }
    }

    fn nodes(&mut self, a: Id, b: Id) -> bool {
        let (ours, theirs) = (self.ours.node(a), self.theirs.node(b));
        if ours.digest == theirs.digest {
            return true;
        }
        if let Some(&known) = self.known.lambdas.get(&ours.digest) {
            return known == theirs.digest;
        }
        self.steps += 1;
        if let Some(origin) = self.known.equivalences.substitutes.get(&(ours.digest, theirs.digest)) {
            origin.note_use();
            self.likeness.stretch += 1;
            self.likeness.reason =
                Some(self.likeness.reason.map_or(origin.reason, |other| other.min(origin.reason)));
            return true;
        }
        if ours.kind != theirs.kind || self.steps > MOST_STEPS {
            return false;
        }
        let children = (self.ours.children(a), self.theirs.children(b));
        match ours.kind {
            Kind::Entity => self.entities(self.ours.first(a), self.theirs.first(b)),
            Kind::Unnamed if ours.text != theirs.text => {
                self.likeness.lambdas_unchecked = true;
                true
            }
            Kind::Unnamed => {
                self.likeness.lambdas_renumbered |= ours.value != theirs.value;
                self.parameters(children.0, children.1)
            }
            _ if (ours.text, ours.value, children.0.len())
                != (theirs.text, theirs.value, children.1.len()) =>
            {
                false
            }
            Kind::Function => {
                self.nodes(children.0[0], children.1[0])
                    && self.parameters(&children.0[1..], &children.1[1..])
            }
            _ => children.0.iter().zip(children.1).all(|(&a, &b)| self.nodes(a, b)),
        }
    }

    fn parameters(&mut self, ours: &[Id], theirs: &[Id]) -> bool {
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(&a, &b)| self.parameter(a, b))
    }

    /// A dependent parameter can be anything, though a reference stays a reference and a pointer a pointer.
    fn parameter(&mut self, a: Id, b: Id) -> bool {
        let before = self.likeness;
        if self.nodes(a, b) {
            return true;
        }
        self.likeness = Likeness { stretch: before.stretch + 1, ..before };
        may_become(self.ours, a, self.theirs, b) || may_become(self.theirs, b, self.ours, a)
    }
}

fn may_become(tree: &Tree<'_>, vague: Id, other_tree: &Tree<'_>, other: Id) -> bool {
    let other = other_tree.node(other);
    tree.node(vague).is_vague
        && match tree.kind(vague) {
            Kind::Dependent => true,
            Kind::RvalueReference => matches!(other.kind, Kind::Reference | Kind::RvalueReference),
            kind => kind == other.kind,
        }
}
