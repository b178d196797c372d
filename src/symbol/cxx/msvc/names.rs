//! The MSVC grammar of names and template arguments. Scopes are spelled innermost first.

use super::{Parser, remember};
use crate::symbol::cxx::operators::OPERATORS;
use crate::symbol::cxx::scanner::Nesting;
use crate::symbol::cxx::tree::{ANONYMOUS_NAMESPACE, Id, Kind, Tree};

const SPECIAL_NAMES: &[(&str, Kind, &str)] = &[
    ("0", Kind::Structor, "C"),
    ("1", Kind::Structor, "D"),
    ("_D", Kind::Structor, "D"),
    ("_E", Kind::Structor, "delete"),
    ("_G", Kind::Structor, "delete"),
    ("B", Kind::Operator, "cv"),
    ("_F", Kind::Identifier, "`default constructor closure'"),
    ("_O", Kind::Identifier, "`copy constructor closure'"),
];

/// An identifier, or what the compiler makes up for something that has none.
pub fn component<'a>(text: &'a [u8], tree: &mut Tree<'a>) -> Option<Id> {
    if text.starts_with(b"?A") {
        tree.leaf(Kind::Identifier, ANONYMOUS_NAMESPACE)
    } else if text.starts_with(b"<lambda_invoker") {
        tree.leaf(Kind::Identifier, b"__invoke")
    } else if let Some(number) = text.strip_prefix(b"<lambda_") {
        let number = number.iter().fold(0u64, |sum, &digit| sum.wrapping_mul(256).wrapping_add(digit.into()));
        tree.add(Kind::Unnamed, b"lambda", number, &[])
    } else if text.starts_with(b"<unnamed-") {
        tree.leaf(Kind::Unnamed, text)
    } else {
        tree.leaf(Kind::Identifier, text)
    }
}

impl Parser<'_, '_> {
    /// The first component of a symbol, which may be an operator, and is not remembered if a template.
    pub(super) fn own_component(&mut self) -> Option<Id> {
        if self.text.eat("?$") {
            self.instance()
        } else if self.text.eat("?") {
            self.special_name()
        } else {
            self.plain_component()
        }
    }

    fn special_name(&mut self) -> Option<Id> {
        if let Some(&(_, kind, text)) = SPECIAL_NAMES.iter().find(|(code, ..)| self.text.eat(code)) {
            return self.tree.leaf(kind, text.as_bytes());
        }
        if let Some((.., code)) = OPERATORS.iter().find(|(_, code, _)| self.text.eat(code)) {
            return self.tree.leaf(Kind::Operator, code.as_bytes());
        }
        // A literal operator, or a variable's dynamic initialiser or destructor.
        let code = self.text.take(3).filter(|code| matches!(code, [b'_', b'_', b'K' | b'E' | b'F']))?;
        let subject = if self.text.peek(0) == b'?' {
            self.symbol().filter(|_| self.text.eat("@"))?
        } else {
            self.plain_component()?
        };
        self.tree.add(Kind::Operator, if code == b"__K" { b"li" } else { code }, 0, &[subject])
    }

    pub(super) fn plain_component(&mut self) -> Option<Id> {
        if self.text.peek(0).is_ascii_digit() {
            return self.earlier.names.get(usize::from(self.text.next()? - b'0')).copied();
        }
        let is_back_referenced = self.style.is_back_referenced(self.text.rest);
        let id = if self.text.eat("?$") {
            self.instance()?
        } else {
            let text = self.text.take_while(|byte| byte != b'@');
            self.text.expect("@").filter(|()| !text.is_empty())?;
            component(text, self.tree)?
        };
        if is_back_referenced {
            remember(&mut self.earlier.names, id);
        }
        Some(id)
    }

    /// The scopes up to the closing `@`, or `None` inside for the global one.
    pub(super) fn scopes(&mut self) -> Option<Option<Id>> {
        let mut components = Vec::new();
        while !self.text.eat("@") {
            components.push(if self.at_function_scope() {
                self.function_scope()?
            } else {
                self.plain_component()?
            });
        }
        components.into_iter().rev().try_fold(None, |scope, component| match self.tree.kind(component) {
            Kind::Entity => Some(Some(component)),
            _ => self.attach(scope, component).map(Some),
        })
    }

    pub(super) fn at_function_scope(&self) -> bool {
        matches!(self.text.rest, [b'?', b'0'..=b'9' | b'@' | b'B'..=b'P', ..] | [b'?', b'A', b'@', b'?', b'?', ..])
    }

    /// The number of a block, which Itanium has no counterpart of, and the function around it.
    fn function_scope(&mut self) -> Option<Id> {
        self.text.next().and_then(|_| self.number()).and_then(|_| self.text.expect("?"))?;
        let function = self.symbol()?;
        self.tree.branch(Kind::Entity, &[function])
    }

    pub(super) fn type_name(&mut self) -> Option<Id> {
        let own = self.plain_component()?;
        let scope = self.scopes()?;
        self.attach(scope, own)
    }

    /// Puts a component in its scope. Arguments go on the whole qualified name, as in Itanium.
    pub(super) fn attach(&mut self, scope: Option<Id>, component: Id) -> Option<Id> {
        let name = self.tree.scoped(scope, self.tree.terminal(component))?;
        self.with_template(component, name)
    }

    /// `name` with the arguments of `component`, if it has any.
    pub(super) fn with_template(&mut self, component: Id, name: Id) -> Option<Id> {
        if self.tree.kind(component) != Kind::Instance {
            return Some(name);
        }
        let mut parts = self.tree.children(component).to_vec();
        parts[0] = name;
        self.tree.branch(Kind::Instance, &parts)
    }

    fn instance(&mut self) -> Option<Id> {
        self.nested(|this| {
            let outer = std::mem::take(&mut this.earlier);
            let mut parts = vec![this.own_component()?];
            while !this.text.eat("@") {
                let is_pack_mark = ["$$V", "$$$V", "$S", "$$Z"].iter().any(|mark| this.text.eat(mark));
                if !is_pack_mark {
                    parts.push(this.template_argument()?);
                }
            }
            this.earlier = outer;
            this.tree.branch(Kind::Instance, &parts)
        })
    }

    fn template_argument(&mut self) -> Option<Id> {
        if self.text.eat("$$Y") {
            return self.type_name();
        }
        if self.text.peek(0) != b'$' || self.text.peek(1) == b'$' {
            return self.any_type();
        }
        self.text.next();
        // The type of an `auto` parameter.
        if self.text.eat("M") {
            self.any_type()?;
        }
        self.value()
    }
}
