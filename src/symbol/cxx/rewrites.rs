//! Replaces one spelling by another while a tree is built, so that equivalent names get equal digests.

use foldhash::{HashMap, HashSet};

use super::pattern::{Bindings, Pattern};
use super::reasons::Declared;
use super::tree::{Id, Kind, Rewriter, Tree};

/// Rules may lead to other rules, but not without end.
const LONGEST_CHAIN: u8 = 8;

#[derive(Clone, Debug)]
struct Rewrite {
    from: Pattern,
    to: Pattern,
    origin: Declared,
}

#[derive(Clone, Debug, Default)]
pub struct Rewrites {
    list: Vec<Rewrite>,
    by_digest: HashMap<u64, usize>,
    /// Rewrites with variables, by the digest of their template's name.
    by_template: HashMap<u64, Vec<usize>>,
    /// Everything that an earlier rule holds. Replacing it now would put that rule out of reach.
    mentioned: HashSet<u64>,
    /// The loose digest shared by types that may stand for each other.
    classes: HashMap<u64, u64>,
    /// Holds the keys of the three maps, so that nearly all nodes of a name need no lookup.
    filter: DigestFilter,
}

/// A Bloom filter with one bit for each digest.
#[derive(Clone, Debug, Default)]
struct DigestFilter([u64; 32]);

impl DigestFilter {
    fn insert(&mut self, digest: u64) {
        self.0[(digest >> 6) as usize % 32] |= 1 << (digest % 64);
    }

    fn may_contain(&self, digest: u64) -> bool {
        self.0[(digest >> 6) as usize % 32] & 1 << (digest % 64) != 0
    }
}

/// One side of a rule, after the earlier rules have been applied to it.
struct Side {
    pattern: Pattern,
    digest: u64,
    template: u64,
    parts: Vec<u64>,
}

impl Rewrites {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Declares two spellings one. False if earlier rules use both, and so will miss the equivalence.
    pub(super) fn declare(&mut self, left: &Pattern, right: &Pattern, origin: &Declared) -> bool {
        let (Some(mut from), Some(mut to)) = (self.side(left), self.side(right)) else { return false };
        if from.digest == to.digest {
            return true;
        }
        let is_new = |side: &Side, other: &Side| {
            !self.mentioned.contains(&side.digest) && !other.parts.contains(&side.digest)
        };
        let mut is_complete = true;
        if from.pattern.variables().is_empty() {
            is_complete = is_new(&from, &to) || is_new(&to, &from);
            if !is_new(&from, &to) && is_complete {
                (from, to) = (to, from);
            }
            self.filter.insert(from.digest);
            self.by_digest.insert(from.digest, self.list.len());
        } else {
            self.filter.insert(from.template);
            self.by_template.entry(from.template).or_default().push(self.list.len());
        }
        self.mentioned.extend(from.parts.into_iter().chain(to.parts));
        self.list.push(Rewrite { from: from.pattern, to: to.pattern, origin: origin.clone() });
        is_complete
    }

    /// Gives two types one loose digest, and returns their exact ones.
    pub(super) fn join_classes(&mut self, left: &Pattern, right: &Pattern) -> Option<(u64, u64)> {
        let (left, right) = (self.side(left)?.digest, self.side(right)?.digest);
        self.filter.insert(left);
        self.filter.insert(right);
        let [old, new] = [left, right].map(|digest| *self.classes.entry(digest).or_insert(digest));
        self.classes.values_mut().filter(|class| **class == old).for_each(|class| *class = new);
        Some((left, right))
    }

    fn side(&self, pattern: &Pattern) -> Option<Side> {
        let mut tree = Tree::new(self, 1 << 10);
        let root = pattern.build(&mut tree, &Bindings::new())?;
        Some(Side {
            pattern: Pattern::of(&tree, root)?,
            digest: tree.node(root).digest,
            template: tree.node(tree.first(root)).digest,
            parts: tree.nodes().iter().map(|node| node.digest).collect(),
        })
    }
}

impl Rewriter for Rewrites {
    fn class_of(&self, digest: u64) -> Option<u64> {
        self.filter.may_contain(digest).then(|| self.classes.get(&digest).copied())?
    }

    fn rewritten<'a>(&'a self, tree: &mut Tree<'a>, id: Id) -> Option<Id> {
        let may_match = |id: Id| self.filter.may_contain(tree.node(id).digest);
        if !(may_match(id) || tree.kind(id) == Kind::Instance && may_match(tree.first(id)))
            || tree.rewrite_depth >= LONGEST_CHAIN
        {
            return Some(id);
        }
        let mut bindings = Bindings::new();
        let found = self.by_digest.get(&tree.node(id).digest).or_else(|| {
            let template = (tree.kind(id) == Kind::Instance).then_some(tree.first(id))?;
            self.by_template.get(&tree.node(template).digest)?.iter().find(|&&number| {
                bindings.clear();
                self.list[number].from.matches(tree, id, &mut bindings)
            })
        });
        let Some(&number) = found else { return Some(id) };
        let rewrite = &self.list[number];
        rewrite.origin.note_use();
        tree.marks.set(rewrite.origin.reason, 1 << (number % 32));
        tree.rewrite_depth += 1;
        let replacement = rewrite.to.build(tree, &bindings);
        tree.rewrite_depth -= 1;
        replacement
    }
}
