//! The Itanium grammar of names, substitutions and template arguments.

use super::Parser;
use crate::symbol::cxx::scanner::Nesting;
use crate::symbol::cxx::tree::{Id, Kind, LVALUE_THIS, RVALUE_THIS};

/// Marks a C++20 module's name, which takes a place among the substitutions but is no scope.
const MODULE: &[u8] = b"module";

impl<'a> Parser<'_, 'a> {
    /// A name within `scope`, and the qualifiers that it gives a member function.
    pub(super) fn name(&mut self, scope: Option<Id>) -> Option<(Id, u64)> {
        self.nested(|this| {
            if this.text.eat("N") {
                return this.nested_name(scope);
            }
            if this.text.eat("Z") {
                return this.local_name();
            }
            let mut scope = scope;
            if this.text.eat("St") {
                scope = Some(this.tree.leaf(Kind::Identifier, b"std")?);
            }
            if this.text.peek(0) == b'S' {
                let known = this.substitution()?;
                if !this.is_module(known) {
                    return Some((this.with_arguments(known)?, 0));
                }
            }
            let name = this.component_in(scope)?;
            if this.text.peek(0) == b'I' {
                this.remember(name);
            }
            Some((this.with_arguments(name)?, 0))
        })
    }

    fn nested_name(&mut self, mut prefix: Option<Id>) -> Option<(Id, u64)> {
        self.text.eat("H");
        let mut qualifiers = self.qualifiers();
        if self.text.eat("R") {
            qualifiers |= LVALUE_THIS;
        } else if self.text.eat("O") {
            qualifiers |= RVALUE_THIS;
        }
        while !self.text.eat("E") {
            let longer = match self.text.rest {
                [b'S', b't', ..] => {
                    self.text.take(2);
                    prefix = Some(self.tree.leaf(Kind::Identifier, b"std")?);
                    continue;
                }
                [b'S', ..] => {
                    let known = self.substitution()?;
                    prefix = if self.is_module(known) { prefix } else { Some(known) };
                    continue;
                }
                [b'T', ..] => self.template_parameter()?,
                [b'I', ..] => self.with_arguments(prefix?)?,
                [b'D', b't' | b'T', ..] => self.decltype()?,
                _ => self.component_in(prefix)?,
            };
            prefix = Some(longer);
            // `M` follows the member in whose initialiser a lambda stands.
            self.text.eat("M");
            if self.text.peek(0) != b'E' {
                self.remember(longer);
            }
        }
        Some((prefix?, qualifiers))
    }

    fn local_name(&mut self) -> Option<(Id, u64)> {
        let function = self.encoding()?;
        self.text.expect("E")?;
        let is_default_argument = matches!(self.text.rest, [b'd', b'_' | b'0'..=b'9', ..]);
        if is_default_argument {
            self.text.next();
            self.sequence_number()?;
        }
        let scope = self.tree.branch(Kind::Entity, &[function])?;
        let entity = if self.text.eat("s") { (scope, 0) } else { self.name(Some(scope))? };
        // The discriminator among local classes of one name.
        match self.text.rest {
            [b'_', b'0'..=b'9', ..] => drop(self.text.take(2)),
            [b'_', b'_', b'0'..=b'9', ..] => drop(self.text.take(2).and_then(|_| self.sequence_number())?),
            _ => {}
        }
        Some(entity)
    }

    /// `_` is 0, `0_` is 1, and so on.
    pub(super) fn sequence_number(&mut self) -> Option<u64> {
        let number = self.text.decimal().map_or(0, |number| number.wrapping_add(1));
        self.text.expect("_").map(|()| number)
    }

    fn is_module(&self, id: Id) -> bool {
        self.tree.kind(id) == Kind::Special && self.tree.node(id).text == MODULE
    }

    fn component_in(&mut self, scope: Option<Id>) -> Option<Id> {
        while self.text.eat("W") {
            self.text.eat("P");
            let name = self.identifier()?;
            let module = self.tree.add(Kind::Special, MODULE, 0, &[name])?;
            self.remember(module);
        }
        // A constrained friend, and internal linkage, which the file prefix already tells.
        self.text.eat("F");
        self.text.eat("L");
        let component = self.component()?;
        let component = self.with_tags(component)?;
        scope.map_or(Some(component), |scope| self.tree.scoped(Some(scope), component))
    }

    fn component(&mut self) -> Option<Id> {
        match self.text.rest {
            [b'0'..=b'9', ..] => self.identifier(),
            [b'U', b't', ..] => {
                self.text.take(2);
                let number = self.sequence_number()?;
                self.tree.add(Kind::Unnamed, b"Ut", number, &[])
            }
            [b'U', b'l', ..] => self.lambda(),
            [b'C', b'I' | b'1'..=b'5', ..] | [b'D', b'0'..=b'5', ..] => {
                let letter = self.text.take(1)?;
                let is_inherited = self.text.eat("I");
                let variant = self.text.next()?.checked_sub(b'0')?;
                if is_inherited {
                    self.name(None)?;
                }
                self.tree.add(Kind::Structor, letter, variant.into(), &[])
            }
            _ => self.operator(),
        }
    }

    pub(super) fn lambda(&mut self) -> Option<Id> {
        self.text.expect("Ul")?;
        while self.at_parameter_declaration() {
            self.parameter_declaration()?;
        }
        let mut parameters = Vec::new();
        while !self.text.eat("E") {
            if self.text.eat("Q") {
                self.expression()?;
            } else {
                parameters.push(self.any_type()?);
            }
        }
        let number = self.sequence_number()?;
        self.tree.add(Kind::Unnamed, b"Ul", number, &parameters)
    }

    pub(super) fn operator(&mut self) -> Option<Id> {
        let code = self
            .text
            .take(2)
            .filter(|code| code[0].is_ascii_lowercase() && code[1].is_ascii_alphanumeric())?;
        let operand = match code {
            b"cv" => {
                let outer = std::mem::replace(&mut self.in_conversion, true);
                let result = self.any_type();
                self.in_conversion = outer;
                result?
            }
            b"li" | [b'v', b'0'..=b'9'] => self.identifier()?,
            _ => return self.tree.leaf(Kind::Operator, code),
        };
        self.tree.add(Kind::Operator, code, 0, &[operand])
    }

    pub(super) fn source_name(&mut self) -> Option<&'a [u8]> {
        let length = self.text.decimal().filter(|&length| length > 0)?;
        self.text.take(length.try_into().ok()?)
    }

    pub(super) fn identifier(&mut self) -> Option<Id> {
        let text = self.source_name()?;
        self.tree.leaf(Kind::Identifier, text)
    }

    fn with_tags(&mut self, mut component: Id) -> Option<Id> {
        while self.text.eat("B") {
            let tag = self.source_name()?;
            component = self.tree.add(Kind::Tagged, tag, 0, &[component])?;
        }
        Some(component)
    }

    pub(super) fn substitution(&mut self) -> Option<Id> {
        if self.text.peek(1).is_ascii_lowercase() {
            let code = self.text.take(2)?;
            let plain = self.tree.leaf(Kind::Abbreviation, code)?;
            let tagged = self.with_tags(plain)?;
            return Some(if tagged == plain { plain } else { self.remember(tagged) });
        }
        self.text.expect("S")?;
        let digits = self.text.take_while(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
        self.text.expect("_")?;
        let number = digits.iter().try_fold(0usize, |sum, &digit| {
            sum.checked_mul(36)?.checked_add(char::from(digit).to_digit(36)? as usize)
        })?;
        self.substitutions.get(number.checked_add(usize::from(!digits.is_empty()))?).copied()
    }

    pub(super) fn template_parameter(&mut self) -> Option<Id> {
        self.text.expect("T")?;
        if self.text.eat("L") {
            // A parameter of an inner template, which no argument of this name fills.
            let place = self.sequence_number()? << 32 ^ self.sequence_number()?;
            return self.tree.add(Kind::Dependent, b"TL", place, &[]);
        }
        let number = self.sequence_number()?;
        self.tree.add(Kind::Parameter, b"", number, &[])
    }

    /// `template` with the argument list that follows, if one does.
    pub(super) fn with_arguments(&mut self, template: Id) -> Option<Id> {
        if !self.text.eat("I") {
            return Some(template);
        }
        let outer = std::mem::take(&mut self.in_conversion);
        let mut parts = vec![template];
        while !self.text.eat("E") {
            if self.text.eat("Q") {
                self.expression()?;
            } else {
                parts.push(self.template_argument()?);
            }
        }
        self.in_conversion = outer;
        self.tree.branch(Kind::Instance, &parts)
    }

    pub(super) fn template_argument(&mut self) -> Option<Id> {
        self.nested(|this| {
            if this.at_parameter_declaration() {
                this.parameter_declaration()?;
            }
            if this.text.eat("X") {
                this.expression().filter(|_| this.text.eat("E"))
            } else if this.text.eat("J") {
                let elements = this.until_end(Vec::new(), Self::template_argument)?;
                this.tree.branch(Kind::Pack, &elements)
            } else if this.text.peek(0) == b'L' {
                this.literal()
            } else {
                this.any_type()
            }
        })
    }

    fn at_parameter_declaration(&self) -> bool {
        matches!(self.text.rest, [b'T', b'y' | b'k' | b'n' | b't' | b'p', ..])
    }

    /// Skipped: only clang 18 and later spell these, so they must not count.
    fn parameter_declaration(&mut self) -> Option<()> {
        self.nested(|this| match this.text.take(2)? {
            b"Ty" => Some(()),
            b"Tk" => this.name(None).map(drop),
            b"Tn" => this.any_type().map(drop),
            b"Tp" => this.parameter_declaration(),
            b"Tt" => {
                while !this.text.eat("E") {
                    if this.text.eat("Q") {
                        this.expression().map(drop)?
                    } else {
                        this.parameter_declaration()?
                    }
                }
                Some(())
            }
            _ => None,
        })
    }
}
