//! The Itanium grammar of types.

use super::Parser;
use crate::symbol::cxx::scanner::Nesting;
use crate::symbol::cxx::tree::{CONST, Id, Kind, LVALUE_THIS, RVALUE_THIS, VOLATILE};

fn builtin(code: &[u8]) -> Option<(&'static str, usize)> {
    let name = match code {
        [b'v', ..] => "void",
        [b'w', ..] => "wchar_t",
        [b'b', ..] => "bool",
        [b'c', ..] => "char",
        [b'a', ..] => "signed char",
        [b'h', ..] => "unsigned char",
        [b's', ..] => "short",
        [b't', ..] => "unsigned short",
        [b'i', ..] => "int",
        [b'j', ..] => "unsigned int",
        [b'l', ..] => "long",
        [b'm', ..] => "unsigned long",
        [b'x', ..] => "long long",
        [b'y', ..] => "unsigned long long",
        [b'n', ..] => "__int128",
        [b'o', ..] => "unsigned __int128",
        [b'f', ..] => "float",
        [b'd', ..] => "double",
        [b'e', ..] => "long double",
        [b'g', ..] => "__float128",
        [b'z', ..] => "...",
        [b'D', b'u', ..] => "char8_t",
        [b'D', b's', ..] => "char16_t",
        [b'D', b'i', ..] => "char32_t",
        [b'D', b'n', ..] => "nullptr_t",
        [b'D', b'h', ..] => "__fp16",
        [b'D', b'a' | b'c', ..] => "auto",
        _ => return None,
    };
    Some((name, if code[0] == b'D' { 2 } else { 1 }))
}

impl Parser<'_, '_> {
    pub(super) fn any_type(&mut self) -> Option<Id> {
        if let Some((name, length)) = builtin(self.text.rest) {
            self.text.take(length);
            return self.tree.leaf(Kind::Builtin, name.as_bytes());
        }
        self.nested(|this| {
            let id = match this.text.rest {
                [b'S', letter, ..] if *letter != b't' => {
                    let before = this.text.rest;
                    let known = this.substitution()?;
                    if this.tree.kind(known) == Kind::Special {
                        this.text.rest = before;
                        this.name(None)?.0
                    } else if this.text.peek(0) == b'I' && !this.in_conversion_to(known) {
                        this.with_arguments(known)?
                    } else {
                        return Some(known);
                    }
                }
                [b'D', b'F' | b'B' | b'U', ..] => {
                    let start = this.text.rest;
                    this.text.take(2).and_then(|_| this.text.decimal()).and_then(|_| this.text.next())?;
                    return this.tree.leaf(Kind::Builtin, &start[..start.len() - this.text.rest.len()]);
                }
                _ => this.compound_type()?,
            };
            Some(this.remember(id))
        })
    }

    fn in_conversion_to(&self, id: Id) -> bool {
        self.in_conversion && self.tree.kind(id) == Kind::Parameter
    }

    fn compound_type(&mut self) -> Option<Id> {
        match self.text.rest {
            [b'r' | b'V' | b'K', ..] => {
                let qualifiers = self.qualifiers();
                if self.at_function_type() {
                    return self.function_type(qualifiers);
                }
                let inner = self.any_type()?;
                self.tree.add(Kind::Qualified, b"", qualifiers, &[inner])
            }
            _ if self.at_function_type() => self.function_type(0),
            [b'P', ..] => self.wrapping(1, Kind::Pointer),
            [b'R', ..] => self.wrapping(1, Kind::Reference),
            [b'O', ..] => self.wrapping(1, Kind::RvalueReference),
            [b'D', b'p', ..] => self.wrapping(2, Kind::Expansion),
            [b'C', ..] => {
                self.text.next();
                let element = self.any_type()?;
                self.clang_extension(b"_Complex", &[element])
            }
            [b'A', ..] => self.array(),
            [b'M', ..] => {
                self.text.next();
                let parts = [self.any_type()?, self.any_type()?];
                self.tree.branch(Kind::MemberPointer, &parts)
            }
            [b'T', b's' | b'u' | b'e', ..] => self.text.take(2).and_then(|_| Some(self.name(None)?.0)),
            [b'T', ..] => {
                let parameter = self.template_parameter()?;
                if self.text.peek(0) != b'I' || self.in_conversion {
                    return Some(parameter);
                }
                self.remember(parameter);
                self.with_arguments(parameter)
            }
            [b'D', b't' | b'T', ..] => self.decltype(),
            [b'D', b'k' | b'K', ..] => {
                let concept = self.text.take(2).and_then(|_| self.name(None))?.0;
                self.tree.add(Kind::Dependent, b"Dk", 0, &[concept])
            }
            [b'D', b'v', ..] => {
                let length =
                    self.text.take(2).and_then(|_| self.text.decimal()).filter(|_| self.text.eat("_"))?;
                let arguments = [self.any_type()?, self.tree.add(Kind::Value, b"", length, &[])?];
                self.clang_extension(b"__vector", &arguments)
            }
            [b'u', ..] => {
                let name = self.text.next().and_then(|_| self.identifier())?;
                // With arguments it is a built-in trait such as `__remove_cv(T)`.
                let whole = self.with_arguments(name)?;
                if whole == name { Some(name) } else { self.tree.add(Kind::Dependent, b"u", 0, &[whole]) }
            }
            [b'U', b'0'..=b'9', ..] => {
                let qualifier = self.text.next().and_then(|_| self.identifier())?;
                let parts = [self.with_arguments(qualifier)?, self.any_type()?];
                self.tree.add(Kind::Dependent, b"U", 0, &parts)
            }
            _ => Some(self.name(None)?.0),
        }
    }

    fn wrapping(&mut self, code_length: usize, kind: Kind) -> Option<Id> {
        let inner = self.text.take(code_length).and_then(|_| self.any_type())?;
        self.tree.branch(kind, &[inner])
    }

    /// Spelled as clang spells it for MSVC, which has no code for these types.
    fn clang_extension(&mut self, name: &'static [u8], arguments: &[Id]) -> Option<Id> {
        let (scope, name) =
            (self.tree.leaf(Kind::Identifier, b"__clang")?, self.tree.leaf(Kind::Identifier, name)?);
        let template = self.tree.scoped(Some(scope), name)?;
        self.tree.branch(Kind::Instance, &[&[template], arguments].concat())
    }

    /// [element], or [element, length] where the length is an expression.
    fn array(&mut self) -> Option<Id> {
        self.text.expect("A")?;
        let length = self.text.decimal();
        let computed = if self.text.peek(0) == b'_' { None } else { Some(self.expression()?) };
        self.text.expect("_")?;
        let parts: Vec<Id> = [self.any_type()?].into_iter().chain(computed).collect();
        self.tree.add(Kind::Array, b"", length.unwrap_or(0), &parts)
    }

    pub(super) fn qualifiers(&mut self) -> u64 {
        self.text.eat("r");
        let volatile = if self.text.eat("V") { VOLATILE } else { 0 };
        volatile | if self.text.eat("K") { CONST } else { 0 }
    }

    fn at_function_type(&self) -> bool {
        matches!(self.text.rest, [b'F', ..] | [b'D', b'o' | b'O' | b'w' | b'x', ..])
    }

    /// Exception specifications are skipped: they count only from C++17, and the ABIs differ on them.
    fn function_type(&mut self, mut qualifiers: u64) -> Option<Id> {
        if self.text.eat("DO") {
            self.until_end(Vec::new(), Self::expression)?;
        } else if self.text.eat("Dw") {
            self.until_end(Vec::new(), Self::any_type)?;
        }
        self.text.eat("Do");
        self.text.eat("Dx");
        self.text.expect("F")?;
        self.text.eat("Y");
        let mut parts = vec![self.any_type()?];
        self.text.eat("v");
        while !self.text.eat("E") {
            match self.text.rest {
                [b'R', b'E', ..] => qualifiers |= self.text.next().map(|_| LVALUE_THIS)?,
                [b'O', b'E', ..] => qualifiers |= self.text.next().map(|_| RVALUE_THIS)?,
                _ => parts.push(self.any_type()?),
            }
        }
        self.tree.add(Kind::FunctionType, b"", qualifiers, &parts)
    }

    pub(super) fn decltype(&mut self) -> Option<Id> {
        let code = self.text.take(2)?;
        let expression = self.expression().filter(|_| self.text.eat("E"))?;
        self.tree.add(Kind::Dependent, code, 0, &[expression])
    }
}
