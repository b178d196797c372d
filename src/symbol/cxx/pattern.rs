//! A piece of a name that a rule owns, perhaps with variables.

use super::source_text;
use super::tree::{Id, Kind, Tree};

/// The most that one side of a rule may spell out.
const LARGEST: u32 = 1 << 14;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    kind: Kind,
    text: Vec<u8>,
    value: u64,
    children: Vec<Pattern>,
}

/// The nodes that variables stand for.
pub(super) type Bindings<'p> = Vec<(&'p [u8], Id)>;

impl Pattern {
    /// Reads a type or namespace as C++ spells it, with `$T` for any type.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut tree = Tree::without_rules(text.len());
        let root = source_text::read_type(text, &mut tree)?;
        Self::of(&tree, root)
    }

    pub(super) fn of(tree: &Tree<'_>, id: Id) -> Option<Self> {
        let node = Some(tree.node(id)).filter(|node| node.size <= LARGEST)?;
        let children = tree.children(id).iter().map(|&child| Self::of(tree, child)).collect::<Option<_>>()?;
        Some(Self { kind: node.kind, text: node.text.to_vec(), value: node.value, children })
    }

    pub fn variables(&self) -> Vec<&[u8]> {
        match self.kind {
            Kind::Variable => vec![&self.text],
            _ => self.children.iter().flat_map(Self::variables).collect(),
        }
    }

    /// Whether it is `name<...>` with no variable in the name.
    pub fn is_instance_of_one_template(&self) -> bool {
        self.kind == Kind::Instance && self.children[0].variables().is_empty()
    }

    pub fn is_builtin(&self) -> bool {
        self.kind == Kind::Builtin
    }

    pub(super) fn matches<'p>(&'p self, tree: &Tree<'_>, id: Id, bindings: &mut Bindings<'p>) -> bool {
        let node = tree.node(id);
        if self.kind == Kind::Variable {
            let earlier = bindings.iter().find(|(name, _)| *name == self.text).map(|&(_, bound)| bound);
            bindings.push((&self.text, id));
            return earlier.is_none_or(|bound| tree.node(bound).digest == node.digest);
        }
        (self.kind, &*self.text, self.value, self.children.len())
            == (node.kind, node.text, node.value, tree.children(id).len())
            && self
                .children
                .iter()
                .zip(tree.children(id))
                .all(|(child, &id)| child.matches(tree, id, bindings))
    }

    /// Adds the pattern to `tree`. A variable with no binding stays a variable.
    pub(super) fn build<'a>(&'a self, tree: &mut Tree<'a>, bindings: &Bindings<'_>) -> Option<Id> {
        if let Some(&(_, bound)) =
            bindings.iter().find(|(name, _)| self.kind == Kind::Variable && *name == self.text)
        {
            return Some(bound);
        }
        let children: Vec<Id> =
            self.children.iter().map(|child| child.build(tree, bindings)).collect::<Option<_>>()?;
        match (self.kind, &children[..]) {
            (Kind::Qualified, &[inner]) if tree.kind(inner) == Kind::Qualified => {
                tree.qualified(inner, self.value)
            }
            _ => tree.add(self.kind, &self.text, self.value, &children),
        }
    }
}
