//! Reads Itanium C++ names: first as they are spelled, which fragment rules act on, then as what they mean.

mod expressions;
mod meaning;
mod names;
mod types;

pub use meaning::lower;

use super::scanner::{Nesting, Scanner};
use super::tree::{Id, Kind, Tree};

/// How one of LLVM's fragment rules is parsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FragmentKind {
    Name,
    Type,
    Encoding,
}

struct Parser<'t, 'a> {
    text: Scanner<'a>,
    tree: &'t mut Tree<'a>,
    substitutions: Vec<Id>,
    /// In `operator T<int>` the arguments belong to the operator, not to `T`.
    in_conversion: bool,
    /// GCC spells the scope in `T::x` as a whole type, and clang as a list of names.
    scopes_are_types: bool,
}

impl<'a> Nesting<'a> for Parser<'_, 'a> {
    fn scanner(&mut self) -> &mut Scanner<'a> {
        &mut self.text
    }
}

/// The syntax tree of a symbol that starts with `_Z`.
pub fn parse<'a>(symbol: &'a [u8], tree: &mut Tree<'a>) -> Option<Id> {
    [false, true].into_iter().find_map(|scopes_are_types| {
        let mut parser = Parser { scopes_are_types, ..Parser::new(symbol.strip_prefix(b"_Z")?, tree) };
        let root = parser.encoding()?;
        match parser.text.rest {
            [] => Some(root),
            suffix @ [b'.', ..] => tree.add(Kind::Special, suffix, 0, &[root]),
            _ => None,
        }
    })
}

pub fn parse_fragment<'a>(kind: FragmentKind, text: &'a [u8], tree: &mut Tree<'a>) -> Option<Id> {
    let mut parser = Parser::new(text, tree);
    let root = match kind {
        FragmentKind::Name if text == b"St" => return tree.leaf(Kind::Identifier, b"std"),
        FragmentKind::Name if text.starts_with(b"S") => parser.any_type(),
        FragmentKind::Name => parser.name(None).map(|(name, _)| name),
        FragmentKind::Type => parser.any_type(),
        FragmentKind::Encoding => parser.encoding(),
    };
    root.filter(|_| parser.text.rest.is_empty())
}

impl<'t, 'a> Parser<'t, 'a> {
    fn new(text: &'a [u8], tree: &'t mut Tree<'a>) -> Self {
        let substitutions = Vec::with_capacity(32);
        Self { text: Scanner::new(text), tree, substitutions, in_conversion: false, scopes_are_types: false }
    }

    fn remember(&mut self, id: Id) -> Id {
        self.substitutions.push(id);
        id
    }

    /// Appends items to `list` up to and including an `E`.
    fn until_end(&mut self, mut list: Vec<Id>, item: fn(&mut Self) -> Option<Id>) -> Option<Vec<Id>> {
        while !self.text.eat("E") {
            list.push(item(self)?);
        }
        Some(list)
    }

    /// A function is [name, result, parameters...] here, with an empty pack where no result is spelled.
    fn encoding(&mut self) -> Option<Id> {
        self.nested(|this| {
            if matches!(this.text.peek(0), b'T' | b'G') {
                return this.special();
            }
            let (name, qualifiers) = this.name(None)?;
            let is_over = |this: &Self| matches!(this.text.peek(0), 0 | b'E' | b'.' | b'Q');
            if is_over(this) {
                return Some(name);
            }
            if this.text.eat("Ua9enable_ifI") {
                this.until_end(Vec::new(), Self::template_argument)?;
            }
            let terminal = this.tree.node(this.tree.terminal(name));
            let is_special =
                terminal.kind == Kind::Structor || terminal.kind == Kind::Operator && terminal.text == b"cv";
            let has_result = this.tree.kind(name) == Kind::Instance && !is_special;
            let mut parts =
                vec![name, if has_result { this.any_type()? } else { this.tree.branch(Kind::Pack, &[])? }];
            if !this.text.eat("v") {
                while !is_over(this) {
                    parts.push(this.any_type()?);
                }
            }
            if this.text.eat("Q") {
                this.expression()?;
            }
            this.tree.add(Kind::Function, b"", qualifiers, &parts)
        })
    }

    fn special(&mut self) -> Option<Id> {
        if matches!(self.text.rest, [b'T', b'h' | b'v' | b'c', ..]) {
            self.text.next();
            let offsets = if self.text.eat("c") {
                self.call_offset()? ^ self.call_offset()? << 32
            } else {
                self.call_offset()?
            };
            let function = self.encoding()?;
            return self.tree.add(Kind::Special, b"thunk", offsets, &[function]);
        }
        let code = self.text.take(2)?;
        let subject = match code {
            b"TV" | b"TT" | b"TI" | b"TS" => self.any_type()?,
            b"TH" | b"TW" | b"GV" => self.name(None)?.0,
            b"GT" => self.text.next().and_then(|_| self.encoding())?,
            _ => return None,
        };
        self.tree.add(Kind::Special, code, 0, &[subject])
    }

    fn call_offset(&mut self) -> Option<u64> {
        let numbers = if self.text.next()? == b'v' { 2 } else { 1 };
        (0..numbers).try_fold(0, |sum: u64, _| {
            self.text.eat("n");
            let number = self.text.decimal()?;
            self.text.expect("_").map(|()| sum << 16 ^ number)
        })
    }
}
