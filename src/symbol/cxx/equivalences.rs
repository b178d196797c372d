//! Everything that rules declare about C++ spellings, in the form that reading and comparing use.

use foldhash::HashMap;

use super::itanium::{self, FragmentKind};
use super::pattern::Pattern;
use super::reasons::Declared;
use super::rewrites::Rewrites;
use super::tree::Tree;

/// Equivalent pieces of Itanium names.
#[derive(Clone, Debug, Default)]
pub struct Fragments(Rewrites);

impl Fragments {
    pub fn parse(kind: FragmentKind, text: &[u8]) -> Option<Pattern> {
        let mut tree = Tree::without_rules(text.len());
        let root = itanium::parse_fragment(kind, text, &mut tree)?;
        Pattern::of(&tree, root)
    }

    /// False if earlier rules use both fragments.
    pub fn declare(&mut self, left: &Pattern, right: &Pattern, origin: &Declared) -> bool {
        self.0.declare(left, right, origin)
    }
}

#[derive(Debug, Default)]
pub struct Equivalences {
    pub(super) fragments: Rewrites,
    pub(super) spellings: Rewrites,
    /// By the digests of a type in the trained build and of what it may be in the target.
    pub(super) substitutes: HashMap<(u64, u64), Declared>,
    /// Each built-in integer type has one width in both builds, so a name with the same types is the same function.
    pub integers_keep_their_widths: bool,
}

impl Equivalences {
    pub fn new(fragments: &Fragments) -> Self {
        Self { fragments: fragments.0.clone(), ..Self::default() }
    }

    pub fn has_fragments(&self) -> bool {
        !self.fragments.is_empty()
    }

    /// Two spellings of one thing, wherever either occurs.
    pub fn declare_same(&mut self, left: &Pattern, right: &Pattern, origin: &Declared) {
        self.spellings.declare(left, right, origin);
    }

    /// `trained` in the profile may be `target` in the build, or stay as it is.
    /// With `continues`, so may whatever an earlier declaration turns into `trained`.
    pub fn declare_may(&mut self, trained: &Pattern, target: &Pattern, origin: &Declared, continues: bool) {
        let Some((from, to)) = self.spellings.join_classes(trained, target) else { return };
        let earlier = self.substitutes.keys().filter(|&&(_, middle)| continues && middle == from);
        let starts: Vec<u64> = earlier.map(|&(start, _)| start).chain([from]).collect();
        for start in starts {
            self.substitutes.entry((start, to)).or_insert_with(|| origin.clone());
        }
    }
}
