//! Turns Itanium syntax into the ABI-neutral tree: parameters filled in, packs spread, tags dropped.

use crate::symbol::cxx::reasons::Reason;
use crate::symbol::cxx::tree::{ANONYMOUS_NAMESPACE, Id, Kind, Node, Tree};

/// Adds what `root` of `syntax` means to `meaning`.
pub fn lower<'a>(syntax: &Tree<'a>, root: Id, meaning: &mut Tree<'a>) -> Option<Id> {
    meaning.marks = syntax.marks;
    let known = vec![None; syntax.nodes().len()];
    let steps_left = 4096 + 64 * known.len();
    Lowering { syntax, meaning, known, steps_left }.lower(root, Context::default())
}

struct Lowering<'t, 'a> {
    syntax: &'t Tree<'a>,
    meaning: &'t mut Tree<'a>,
    /// Results for nodes that mean the same in every context.
    known: Vec<Option<Id>>,
    /// Shared nodes that depend on context are visited once for each use, which a crafted name could multiply.
    steps_left: usize,
}

/// What template parameters stand for. A substitution repeats spelling, so it is read afresh in each function.
#[derive(Clone, Copy, Default)]
struct Context<'c> {
    arguments: &'c [Id],
    pack_element: Option<usize>,
}

impl Lowering<'_, '_> {
    fn lower(&mut self, id: Id, context: Context<'_>) -> Option<Id> {
        if let Some(known) = self.known[Tree::index(id)] {
            return Some(known);
        }
        self.steps_left = self.steps_left.checked_sub(1)?;
        let lowered = self.lower_afresh(id, context)?;
        if !self.syntax.node(id).is_open {
            self.known[Tree::index(id)] = Some(lowered);
        }
        Some(lowered)
    }

    fn lower_afresh(&mut self, id: Id, context: Context<'_>) -> Option<Id> {
        let syntax = self.syntax;
        let Node { kind, text, value, .. } = *syntax.node(id);
        match (kind, syntax.children(id)) {
            (Kind::Tagged, &[inner]) if syntax.kind(inner) == Kind::Abbreviation => {
                self.lower(inner, context)
            }
            (Kind::Identifier | Kind::Operator | Kind::Structor | Kind::Unnamed | Kind::Tagged, _) => {
                let component = self.component(id, context)?;
                self.meaning.scoped(None, component)
            }
            (Kind::Scoped, &[scope, component]) => {
                let parts = (self.lower(scope, context)?, self.component(component, context)?);
                let name = self.meaning.scoped(Some(parts.0), parts.1)?;
                // A member of a dependent class may be a typedef for anything.
                if syntax.node(scope).is_open {
                    self.meaning.branch(Kind::Dependent, &[name])
                } else {
                    Some(name)
                }
            }
            (Kind::Abbreviation, _) => self.abbreviation(text),
            (Kind::Function, [name, _, parameters @ ..]) => self.function(*name, parameters, value),
            (Kind::Parameter, _) => self.argument(value, context),
            (Kind::Expansion, &[pattern]) => self.expansion(pattern, context),
            (Kind::Value, _) => self.meaning.add(kind, b"", value, &[]),
            (Kind::Dependent, &[entity]) if text == b"ad" && syntax.kind(entity) == Kind::Entity => {
                self.lower(entity, context)
            }
            (Kind::Dependent, [_, members @ ..]) if text == b"tl" => {
                let members = self.spread(members, context)?;
                self.meaning.aggregate(&members)
            }
            (Kind::Dependent, &[_, member]) if text == b"di" => self.lower(member, context),
            (Kind::Qualified, &[inner]) => {
                self.lower(inner, context).and_then(|inner| self.meaning.qualified(inner, value))
            }
            (Kind::Reference | Kind::RvalueReference, &[inner]) => {
                self.lower(inner, context).and_then(|inner| self.meaning.reference(kind, inner))
            }
            (Kind::Array, &[element, length]) => {
                let parts = [self.lower(element, context)?, self.lower(length, context)?];
                match *self.meaning.node(parts[1]) {
                    Node { kind: Kind::Value, value, .. } => self.meaning.add(kind, b"", value, &parts[..1]),
                    _ => self.meaning.branch(Kind::Dependent, &parts),
                }
            }
            (Kind::FunctionType, [result, parameters @ ..]) => {
                let result = self.lower(*result, context)?;
                let parts = self.signature(result, parameters, context)?;
                self.meaning.add(kind, b"", value, &parts)
            }
            (Kind::Instance | Kind::Pack | Kind::Dependent, children) => {
                let parts = self.spread(children, context)?;
                self.meaning.add(
                    kind,
                    text,
                    value,
                    Some(&parts[..]).filter(|it| kind != Kind::Instance || !it.is_empty())?,
                )
            }
            (_, []) if kind != Kind::Special => self.meaning.add(kind, text, value, &[]),
            (_, &[child]) if kind != Kind::Special => {
                self.lower(child, context).and_then(|child| self.meaning.add(kind, text, value, &[child]))
            }
            (_, children) => {
                let parts: Vec<Id> =
                    children.iter().map(|&child| self.lower(child, context)).collect::<Option<_>>()?;
                // A thunk's offsets depend on the ABI's class layout.
                self.meaning.add(kind, text, if kind == Kind::Special { 0 } else { value }, &parts)
            }
        }
    }

    fn component(&mut self, id: Id, context: Context<'_>) -> Option<Id> {
        let syntax = self.syntax;
        let Node { kind, text, value, .. } = *syntax.node(id);
        match kind {
            Kind::Identifier if text.starts_with(b"_GLOBAL__N") => {
                self.meaning.leaf(kind, ANONYMOUS_NAMESPACE)
            }
            Kind::Identifier => {
                match text.strip_prefix(b"$_").and_then(|it| str::from_utf8(it).ok()?.parse().ok()) {
                    Some(number) => self.meaning.add(Kind::Unnamed, b"$_", number, &[]),
                    None => self.meaning.leaf(kind, text),
                }
            }
            Kind::Tagged => {
                let tag = text.iter().fold(0u32, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
                self.meaning.marks.set(Reason::AbiTag, tag);
                self.component(syntax.first(id), context)
            }
            Kind::Structor => self.meaning.leaf(kind, if value == 0 { b"delete" } else { text }),
            Kind::Unnamed => {
                let parameters = self.spread(syntax.children(id), Context::default())?;
                self.meaning.add(kind, text, value, &parameters)
            }
            Kind::Operator => {
                // MSVC has one code for an operator's unary and binary forms.
                let code = match text {
                    b"ps" => b"pl",
                    b"ng" => b"mi",
                    b"ad" => b"an",
                    b"de" => b"ml",
                    _ => text,
                };
                let operand = match (text, syntax.children(id)) {
                    (b"cv", &[target]) => self.lower(target, context)?,
                    (_, &[suffix]) => self.component(suffix, context)?,
                    _ => return self.meaning.leaf(kind, code),
                };
                self.meaning.add(kind, code, 0, &[operand])
            }
            _ => self.lower(id, context),
        }
    }

    fn function(&mut self, name: Id, parameters: &[Id], qualifiers: u64) -> Option<Id> {
        let syntax = self.syntax;
        let own = if syntax.kind(name) == Kind::Instance { &syntax.children(name)[1..] } else { &[] };
        let arguments: Vec<Id> =
            own.iter().map(|&it| self.lower(it, Context::default())).collect::<Option<_>>()?;
        let context = Context { arguments: &arguments, pack_element: None };
        let name = self.lower(name, context)?;
        let parts = self.signature(name, parameters, context)?;
        self.meaning.add(Kind::Function, b"", qualifiers, &parts)
    }

    fn signature(&mut self, first: Id, parameters: &[Id], context: Context<'_>) -> Option<Vec<Id>> {
        let mut parts = self.spread(parameters, context)?;
        for part in &mut parts {
            *part = self.meaning.parameter(*part)?;
        }
        parts.insert(0, first);
        Some(parts)
    }

    /// Lowers a list, with packs spread out in it, since MSVC does not mark where a pack begins.
    fn spread(&mut self, items: &[Id], context: Context<'_>) -> Option<Vec<Id>> {
        let mut parts = Vec::with_capacity(items.len() + 1);
        for &item in items {
            let lowered = self.lower(item, context)?;
            match self.meaning.kind(lowered) {
                Kind::Pack => parts.extend_from_slice(self.meaning.children(lowered)),
                _ => parts.push(lowered),
            }
            self.steps_left = self.steps_left.checked_sub(self.meaning.children(lowered).len())?;
        }
        Some(parts)
    }

    fn argument(&mut self, number: u64, context: Context<'_>) -> Option<Id> {
        let argument = usize::try_from(number).ok().and_then(|number| context.arguments.get(number));
        let filled = match (argument, context.pack_element) {
            (Some(&pack), Some(element)) if self.meaning.kind(pack) == Kind::Pack => {
                self.meaning.children(pack).get(element)
            }
            _ => argument,
        };
        filled.copied().or_else(|| self.meaning.add(Kind::Dependent, b"T", number, &[]))
    }

    fn expansion(&mut self, pattern: Id, context: Context<'_>) -> Option<Id> {
        let Some(length) = self.pack_length(pattern, context) else {
            let pattern = self.lower(pattern, context)?;
            return self.meaning.add(Kind::Dependent, b"Dp", 0, &[pattern]);
        };
        let element = |element| self.lower(pattern, Context { pack_element: Some(element), ..context });
        let elements: Vec<Id> = (0..length).map(element).collect::<Option<_>>()?;
        self.meaning.branch(Kind::Pack, &elements)
    }

    fn pack_length(&mut self, pattern: Id, context: Context<'_>) -> Option<usize> {
        let syntax = self.syntax;
        self.steps_left = self.steps_left.checked_sub(1)?;
        match *syntax.node(pattern) {
            Node { is_open: false, .. } | Node { kind: Kind::Expansion, .. } => None,
            Node { kind: Kind::Parameter, value, .. } => {
                let &argument = context.arguments.get(usize::try_from(value).ok()?)?;
                (self.meaning.kind(argument) == Kind::Pack).then(|| self.meaning.children(argument).len())
            }
            _ => syntax.children(pattern).iter().find_map(|&child| self.pack_length(child, context)),
        }
    }

    fn abbreviation(&mut self, code: &[u8]) -> Option<Id> {
        let name: &[u8] = match code {
            b"Sa" => b"allocator",
            b"Sb" | b"Ss" => b"basic_string",
            b"Si" => b"basic_istream",
            b"So" => b"basic_ostream",
            b"Sd" => b"basic_iostream",
            _ => return None,
        };
        let template = self.meaning.path(&[b"std", name])?;
        let helpers: &[&[u8]] = match code {
            b"Sa" | b"Sb" => return Some(template),
            b"Ss" => &[b"char_traits", b"allocator"],
            _ => &[b"char_traits"],
        };
        let mut parts = vec![template, self.meaning.leaf(Kind::Builtin, b"char")?];
        for helper in helpers {
            let helper = self.meaning.path(&[b"std", helper])?;
            parts.push(self.meaning.branch(Kind::Instance, &[helper, parts[1]])?);
        }
        self.meaning.branch(Kind::Instance, &parts)
    }
}
