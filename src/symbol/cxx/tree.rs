//! The tree that a name is read into. Every node carries digests, so most comparisons are one integer.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::reasons::Marks;
use crate::base::io::limits;

/// What a node is. Children are in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Identifier,
    /// Its text is the Itanium code. [the type converted to, or the suffix of a literal operator]
    Operator,
    /// Its text is `C`, `D`, or `delete` for a deleting destructor.
    Structor,
    /// A lambda or unnamed class. Its text names the way of numbering. [the lambda's parameters]
    Unnamed,
    /// [scope, component], or [component] at global scope.
    Scoped,
    /// [template, arguments...]
    Instance,
    /// A function or variable used as a scope or template argument. [entity]
    Entity,
    /// Its value holds the qualifiers. [name, parameters...]
    Function,
    /// A thunk, vtable or other thing made for its child.
    Special,
    Builtin,
    Qualified,
    Pointer,
    Reference,
    RvalueReference,
    Array,
    /// [class, member]
    MemberPointer,
    /// [result, parameters...]
    FunctionType,
    /// A number, the bits of a floating-point one, or [members...].
    Value,
    Pack,
    /// A type or expression that only the compiler can work out, such as `typename T::size_type`.
    Dependent,
    /// `$T` in a rule.
    Variable,
    /// Itanium syntax only: an ABI tag on [component].
    Tagged,
    /// Itanium syntax only: `Sa`, `Ss` and their like.
    Abbreviation,
    /// Itanium syntax only: a template parameter by number.
    Parameter,
    /// Itanium syntax only: [pattern] repeated for each element of a pack.
    Expansion,
}

pub const CONST: u64 = 1;
pub const VOLATILE: u64 = 2;
pub const LVALUE_THIS: u64 = 4;
pub const RVALUE_THIS: u64 = 8;

pub const ANONYMOUS_NAMESPACE: &[u8] = b"(anonymous namespace)";

/// A node's place in its tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id(u32);

#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    pub value: u64,
    /// Equal for equal trees.
    pub digest: u64,
    /// Also equal for trees that differ in interchangeable types or in the numbers of lambdas.
    pub loose: u64,
    /// Holds a template parameter that a surrounding function gives its meaning.
    pub is_open: bool,
    /// Holds something dependent, so even the loose digest may differ in another mangling.
    pub is_vague: bool,
    /// Roughly the bytes it would take written out in full.
    pub size: u32,
    depth: u16,
    children: (u32, u32),
}

/// Nodes are shared and added children first. Adding fails once a name is past the limits.
#[derive(Debug)]
pub struct Tree<'a> {
    nodes: Vec<Node<'a>>,
    children: Vec<Id>,
    nodes_left: usize,
    rewriter: Option<&'a dyn Rewriter>,
    pub(super) rewrite_depth: u8,
    pub marks: Marks,
}

/// The rules that apply as a tree grows.
pub trait Rewriter: std::fmt::Debug + Sync {
    /// The loose digest that a type shares with those that may stand for it.
    fn class_of(&self, digest: u64) -> Option<u64>;

    /// The node that was just added, or what takes its place.
    fn rewritten<'a>(&'a self, tree: &mut Tree<'a>, id: Id) -> Option<Id>;
}

/// Which copy of a constructor or destructor a symbol is. Any other function counts as `Base`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// Leaves virtual bases alone. It holds the body, and is all that MSVC has of most.
    Base,
    /// For a whole object. Often an alias of the other, or a call to it.
    Complete,
}

pub fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x243f_6a88_85a3_08d3) * u128::from(b ^ 0x1319_8a2e_0370_7345);
    ((product >> 64) as u64 ^ product as u64).wrapping_add(a.rotate_left(23))
}

impl<'a> Tree<'a> {
    /// A tree for a name of `length` bytes, to which rules apply.
    pub fn new(rewriter: &'a dyn Rewriter, length: usize) -> Self {
        Self { rewriter: Some(rewriter), ..Self::without_rules(length) }
    }

    pub fn without_rules(length: usize) -> Self {
        let expected = length.min(1024) / 2 + 8;
        Self {
            nodes: Vec::with_capacity(expected),
            children: Vec::with_capacity(expected * 2),
            nodes_left: 4096 + length * 16,
            rewriter: None,
            rewrite_depth: 0,
            marks: Marks::default(),
        }
    }

    pub fn node(&self, id: Id) -> &Node<'a> {
        &self.nodes[id.0 as usize]
    }

    pub fn nodes(&self) -> &[Node<'a>] {
        &self.nodes
    }

    pub fn index(id: Id) -> usize {
        id.0 as usize
    }

    pub fn kind(&self, id: Id) -> Kind {
        self.node(id).kind
    }

    pub fn children(&self, id: Id) -> &[Id] {
        let (start, end) = self.node(id).children;
        &self.children[start as usize..end as usize]
    }

    /// The first child of a node whose kind always has one.
    pub fn first(&self, id: Id) -> Id {
        self.children(id).first().copied().unwrap_or(id)
    }

    pub fn last(&self, id: Id) -> Id {
        self.children(id).last().copied().unwrap_or(id)
    }

    /// The last component of a name, without template arguments and tags.
    pub fn terminal(&self, name: Id) -> Id {
        match self.kind(name) {
            Kind::Instance | Kind::Tagged => self.terminal(self.first(name)),
            Kind::Scoped => self.terminal(self.last(name)),
            _ => name,
        }
    }

    pub fn is_unnamed_type(&self, id: Id) -> bool {
        self.kind(id) == Kind::Scoped && self.kind(self.last(id)) == Kind::Unnamed
    }

    /// The name of a function, or any other node itself.
    pub fn name_of(&self, entity: Id) -> Id {
        if self.kind(entity) == Kind::Function { self.first(entity) } else { entity }
    }

    pub fn leaf(&mut self, kind: Kind, text: &'a [u8]) -> Option<Id> {
        self.add(kind, text, 0, &[])
    }

    pub fn branch(&mut self, kind: Kind, children: &[Id]) -> Option<Id> {
        self.add(kind, b"", 0, children)
    }

    /// Adds a node, or what a rule puts in its place.
    pub fn add(&mut self, kind: Kind, text: &'a [u8], value: u64, children: &[Id]) -> Option<Id> {
        self.nodes_left = self.nodes_left.checked_sub(1 + children.len() / 4)?;
        let label = if text.is_empty() { kind as u64 } else { xxh3_64_with_seed(text, kind as u64) };
        let start = self.children.len() as u32;
        self.children.extend_from_slice(children);
        let digest = mix(label, value);
        let mut node = Node {
            kind,
            text,
            value,
            digest,
            loose: digest,
            is_open: kind == Kind::Parameter,
            is_vague: kind == Kind::Dependent,
            size: text.len() as u32 + 1,
            depth: 1,
            children: (start, self.children.len() as u32),
        };
        for child in children.iter().map(|&child| self.node(child)) {
            node.digest = mix(node.digest, child.digest);
            node.loose = mix(node.loose, child.loose);
            node.is_open |= child.is_open;
            node.is_vague |= child.is_vague;
            node.size = node.size.saturating_add(child.size);
            node.depth = node.depth.max(child.depth + 1);
        }
        match (kind, children) {
            (Kind::Unnamed, _) => (node.loose, node.is_vague, node.is_open) = (kind as u64, false, false),
            (Kind::Entity, &[entity]) => {
                let name = self.node(self.name_of(entity));
                (node.loose, node.is_vague, node.is_open) = (mix(label, name.loose), name.is_vague, false);
            }
            _ => node.loose = self.rewriter.and_then(|it| it.class_of(node.digest)).unwrap_or(node.loose),
        }
        limits::NAME_NESTING.check(node.depth.into()).ok()?;
        self.nodes.push(node);
        let id = Id(self.nodes.len() as u32 - 1);
        self.rewriter.map_or(Some(id), |rewriter| rewriter.rewritten(self, id))
    }

    pub fn scoped(&mut self, scope: Option<Id>, component: Id) -> Option<Id> {
        match scope {
            Some(scope) => self.branch(Kind::Scoped, &[scope, component]),
            None => self.branch(Kind::Scoped, &[component]),
        }
    }

    /// A qualified name made of plain identifiers.
    pub fn path(&mut self, identifiers: &[&'a [u8]]) -> Option<Id> {
        let mut scope = None;
        for identifier in identifiers {
            let component = self.leaf(Kind::Identifier, identifier)?;
            scope = Some(self.scoped(scope, component)?);
        }
        scope
    }

    /// The value of a class or array. Itanium leaves out the zeros at its end, so they count on neither side.
    pub fn aggregate(&mut self, members: &[Id]) -> Option<Id> {
        let is_zero = |&member: &Id| {
            self.kind(member) == Kind::Value
                && self.node(member).value == 0
                && self.children(member).is_empty()
        };
        let length = members.iter().rposition(|member| !is_zero(member)).map_or(0, |last| last + 1);
        self.branch(Kind::Value, &members[..length])
    }

    /// Applies `const` and `volatile` as the language does.
    pub fn qualified(&mut self, inner: Id, qualifiers: u64) -> Option<Id> {
        let Node { kind, value, .. } = *self.node(inner);
        match kind {
            _ if qualifiers == 0 => Some(inner),
            Kind::Reference | Kind::RvalueReference | Kind::FunctionType => Some(inner),
            Kind::Qualified => self.add(kind, b"", value | qualifiers, &[self.first(inner)]),
            Kind::Array => {
                let element = self.qualified(self.first(inner), qualifiers)?;
                self.add(kind, b"", value, &[element])
            }
            _ => self.add(Kind::Qualified, b"", qualifiers, &[inner]),
        }
    }

    /// A reference of the given kind, collapsed as the language does.
    pub fn reference(&mut self, kind: Kind, inner: Id) -> Option<Id> {
        match self.kind(inner) {
            Kind::Reference => Some(inner),
            Kind::RvalueReference => self.branch(kind, &[self.first(inner)]),
            _ => self.branch(kind, &[inner]),
        }
    }

    /// The type that a parameter declared with `declared` has in the function's signature.
    pub fn parameter(&mut self, declared: Id) -> Option<Id> {
        match self.kind(declared) {
            Kind::Qualified => Some(self.first(declared)),
            Kind::Array => self.branch(Kind::Pointer, &[self.first(declared)]),
            Kind::FunctionType => self.branch(Kind::Pointer, &[declared]),
            _ => Some(declared),
        }
    }
}
