//! A C++ function apart from its mangling, and the keys that bring likely counterparts together.

use super::equivalences::Equivalences;
use super::msvc::declaration::AnonymousNamespaceStyle;
use super::reasons::Marks;
use super::tree::{Id, Kind, Tree, Variant, mix};
use super::{itanium, msvc, source_text};
use crate::base::io::limits;

/// Digests of an identity, strictest first. They are cheap to keep where the tree is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Keys {
    /// The Itanium spelling under fragment rules alone, if there are such rules.
    pub spelling: Option<u64>,
    pub exact: u64,
    /// Leaves open interchangeable types and the numbers of lambdas.
    pub loose: u64,
    /// The qualified name with its template arguments, exactly.
    pub exact_name: u64,
    /// The same, loosely.
    pub name: u64,
    /// The same, without the function's own template arguments.
    pub template: u64,
    /// For a member of a lambda, the digest of that lambda's type.
    pub lambda: Option<u64>,
    pub names_a_lambda: bool,
    pub variant: Variant,
    pub marks: Marks,
    /// Whether MSVC might replace a name so long by its hash.
    pub is_long: bool,
    /// Whether the Itanium name shows something that an MSVC name encodes and that debug info omits.
    pub has_hidden_syntax: bool,
}

#[derive(Debug)]
pub struct Identity<'a> {
    pub(super) tree: Tree<'a>,
    pub(super) root: Id,
    variant: Variant,
    spelling: Option<u64>,
    has_hidden_syntax: bool,
}

impl<'a> Identity<'a> {
    /// `None` if the symbol is not a C++ name, or cannot be parsed.
    pub fn of_symbol(symbol: &'a [u8], equivalences: &'a Equivalences) -> Option<Self> {
        Self::parse_symbol(symbol, AnonymousNamespaceStyle::default(), equivalences)
    }

    /// The same, where `style` says how an MSVC name counts its back references.
    pub fn parse_symbol(
        symbol: &'a [u8],
        style: AnonymousNamespaceStyle,
        equivalences: &'a Equivalences,
    ) -> Option<Self> {
        let mut tree =
            Tree::new(&equivalences.spellings, limits::NAME_BYTES.check(symbol.len() as u64).ok()?);
        if symbol.starts_with(b"?") {
            let (root, variant) = msvc::read(symbol, style, &mut tree)?;
            return Some(Self { tree, root, variant, spelling: None, has_hidden_syntax: false });
        }
        let mut syntax = Tree::new(&equivalences.fragments, symbol.len());
        let spelled = itanium::parse(symbol, &mut syntax)?;
        let root = itanium::lower(&syntax, spelled, &mut tree)?;
        let terminal = syntax.node(syntax.terminal(syntax.name_of(subject(&syntax, spelled))));
        let is_complete = terminal.kind == Kind::Structor && matches!(terminal.value, 1 | 3);
        let variant = if is_complete { Variant::Complete } else { Variant::Base };
        let (spelling, has_hidden_syntax) = (
            equivalences.has_fragments().then_some(syntax.node(spelled).digest),
            has_hidden_syntax(&syntax, spelled),
        );
        Some(Self { tree, root, variant, spelling, has_hidden_syntax })
    }

    /// A qualified name without parameters, as a PDB has it.
    pub fn of_readable(name: &'a [u8], equivalences: &'a Equivalences) -> Option<Self> {
        let mut tree = Tree::new(&equivalences.spellings, limits::NAME_BYTES.check(name.len() as u64).ok()?);
        let root = source_text::read_type(name, &mut tree)?;
        Some(Self { tree, root, variant: Variant::Base, spelling: None, has_hidden_syntax: false })
    }

    pub fn keys(&self) -> Keys {
        let tree = &self.tree;
        let (root, name) = (tree.node(self.root), self.name());
        let template = if tree.kind(name) == Kind::Instance { tree.first(name) } else { name };
        let is_special = u64::from(root.kind == Kind::Special);
        Keys {
            spelling: self.spelling,
            exact: root.digest,
            loose: root.loose,
            exact_name: tree.node(name).digest,
            name: mix(tree.node(name).loose, is_special),
            template: mix(tree.node(template).loose, is_special),
            lambda: Some(tree.first(template))
                .filter(|&scope| tree.is_unnamed_type(scope))
                .map(|it| tree.node(it).digest),
            names_a_lambda: tree.nodes().iter().any(|node| node.kind == Kind::Unnamed),
            variant: self.variant,
            marks: tree.marks,
            is_long: root.size >= 2048,
            has_hidden_syntax: self.has_hidden_syntax,
        }
    }

    /// Roughly the bytes that it takes written out in full.
    pub fn size(&self) -> u32 {
        self.tree.node(self.root).size
    }

    fn name(&self) -> Id {
        self.tree.name_of(subject(&self.tree, self.root))
    }

    /// The numbers of its lambdas, which rise with their order in the source.
    pub fn lambda_numbers(&self) -> Vec<u64> {
        self.tree.nodes().iter().filter(|node| node.kind == Kind::Unnamed).map(|node| node.value).collect()
    }

    /// A digest of scope and name alone, with no template arguments: the family of overloads and instances.
    pub fn family(&self) -> u64 {
        let nodes = self.components().into_iter().map(|component| self.tree.node(component));
        // The standard libraries' inline namespaces all have reserved names.
        let mut named: Vec<_> =
            nodes.filter(|node| node.kind != Kind::Unnamed).map(|node| node.text).collect();
        if named.len() > 2 && named[0] == b"std" && named[1].starts_with(b"__") {
            named.remove(1);
        }
        named.join(&0).into_iter().fold(0, |sum, byte| mix(sum, byte.into()))
    }

    /// The identifiers of its scopes, outermost first.
    pub fn scopes(&self) -> Vec<&'a [u8]> {
        let mut components = self.components();
        components.pop();
        let nodes = components.into_iter().map(|component| self.tree.node(component));
        nodes.take_while(|node| node.kind == Kind::Identifier).map(|node| node.text).collect()
    }

    fn components(&self) -> Vec<Id> {
        let (tree, mut components, mut rest) = (&self.tree, Vec::new(), Some(self.name()));
        while let Some(name) = rest {
            rest = match (tree.kind(name), tree.children(name)) {
                (Kind::Scoped, [scope @ .., component]) => {
                    components.push(*component);
                    scope.first().copied()
                }
                (_, children) => children.first().copied(),
            };
        }
        components.reverse();
        components
    }
}

/// Whether `function` is a template instance with an `auto` result or parameter, an empty pack, or several packs.
fn has_hidden_syntax(syntax: &Tree<'_>, function: Id) -> bool {
    let name = syntax.name_of(function);
    let mut packs = syntax.children(name).iter().filter(|&&argument| syntax.kind(argument) == Kind::Pack);
    syntax.kind(name) == Kind::Instance
        && (packs.next().is_some_and(|&pack| syntax.children(pack).is_empty() || packs.next().is_some())
            || syntax.nodes().iter().any(|node| node.kind == Kind::Builtin && node.text == b"auto"))
}

/// What a thunk or the like is made for.
fn subject(tree: &Tree<'_>, root: Id) -> Id {
    if tree.kind(root) == Kind::Special { subject(tree, tree.first(root)) } else { root }
}
