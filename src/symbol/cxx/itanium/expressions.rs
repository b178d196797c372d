//! The Itanium grammar of expressions. They are never evaluated, but their types count as substitutions.

use super::Parser;
use crate::symbol::cxx::scanner::Nesting;
use crate::symbol::cxx::tree::{Id, Kind};

/// What follows an expression's code: `e` an expression, `t` a type, `n` an identifier, `o` an operator,
/// and up to an `E`, `*` expressions or `a` template arguments.
fn operands(code: &[u8]) -> Option<&'static str> {
    Some(match code {
        b"tr" => "",
        b"ps" | b"ng" | b"ad" | b"de" | b"co" | b"nt" | b"pp" | b"mm" | b"dl" | b"da" | b"sz" | b"az"
        | b"te" | b"nx" | b"tw" | b"sZ" | b"aw" | b"gs" => "e",
        b"pl" | b"mi" | b"ml" | b"dv" | b"rm" | b"an" | b"or" | b"eo" | b"aS" | b"pL" | b"mI" | b"mL"
        | b"dV" | b"rM" | b"aN" | b"oR" | b"eO" | b"ls" | b"rs" | b"lS" | b"rS" | b"eq" | b"ne" | b"lt"
        | b"gt" | b"le" | b"ge" | b"ss" | b"aa" | b"oo" | b"cm" | b"pm" | b"ix" | b"dt" | b"pt" | b"ds"
        | b"dx" => "ee",
        b"qu" | b"dX" => "eee",
        b"st" | b"at" | b"ti" => "t",
        b"dc" | b"sc" | b"cc" | b"rc" => "te",
        b"cl" | b"cp" | b"il" => "*",
        b"tl" => "t*",
        b"di" => "ne",
        b"fl" | b"fr" => "oe",
        b"fL" | b"fR" => "oee",
        b"sP" => "a",
        _ => return None,
    })
}

impl Parser<'_, '_> {
    pub(super) fn expression(&mut self) -> Option<Id> {
        self.nested(|this| match this.text.rest {
            [b'L', ..] => this.literal(),
            [b'T', ..] => this.template_parameter(),
            [b'f', b'p', ..] | [b'f', b'L', b'0'..=b'9', ..] => this.function_parameter(),
            [b'0'..=b'9', ..] | [b'o' | b'd', b'n', ..] => {
                let name = this.unresolved_name()?;
                this.tree.branch(Kind::Dependent, &[name])
            }
            [b's', b'p', ..] => {
                let pattern = this.text.take(2).and_then(|_| this.expression())?;
                this.tree.branch(Kind::Expansion, &[pattern])
            }
            _ => {
                let code = this.text.take(if this.text.peek(0) == b'u' { 1 } else { 2 })?;
                let parts = this.operands_of(code)?;
                this.tree.add(Kind::Dependent, code, 0, &parts)
            }
        })
    }

    fn operands_of(&mut self, code: &[u8]) -> Option<Vec<Id>> {
        let shape = match code {
            b"sr" => return self.scoped_name(),
            b"nw" | b"na" => return self.new_expression(),
            b"rq" | b"rQ" => return self.requirements(code == b"rQ"),
            b"u" => "na",
            b"cv" => {
                let target = self.any_type()?;
                return if self.text.eat("_") {
                    self.until_end(vec![target], Self::expression)
                } else {
                    Some(vec![target, self.expression()?])
                };
            }
            b"pp" | b"mm" if self.text.eat("_") => "e",
            _ => operands(code)?,
        };
        let mut parts = Vec::new();
        for operand in shape.bytes() {
            match operand {
                b'e' => parts.push(self.expression()?),
                b't' => parts.push(self.any_type()?),
                b'n' => parts.push(self.identifier()?),
                b'o' => parts.push(self.operator()?),
                b'a' => parts = self.until_end(parts, Self::template_argument)?,
                _ => parts = self.until_end(parts, Self::expression)?,
            }
        }
        Some(parts)
    }

    fn function_parameter(&mut self) -> Option<Id> {
        if self.text.eat("fpT") {
            return self.tree.leaf(Kind::Dependent, b"this");
        }
        if self.text.take(2)? == b"fL" {
            self.text.decimal().and_then(|_| self.text.expect("p"))?;
        }
        self.qualifiers();
        let number = self.sequence_number()?;
        self.tree.add(Kind::Dependent, b"fp", number, &[])
    }

    fn scoped_name(&mut self) -> Option<Vec<Id>> {
        let mut parts = match self.text.peek(0) {
            _ if self.scopes_are_types => vec![self.any_type()?],
            b'N' => {
                let first = self.text.next().and_then(|_| self.any_type())?;
                self.until_end(vec![first], Self::unresolved_name)?
            }
            b'0'..=b'9' => self.until_end(Vec::new(), Self::unresolved_name)?,
            _ => vec![self.any_type()?],
        };
        parts.push(self.unresolved_name()?);
        Some(parts)
    }

    fn unresolved_name(&mut self) -> Option<Id> {
        if self.text.eat("dn") && !self.text.peek(0).is_ascii_digit() {
            return self.any_type();
        }
        self.text.eat("on");
        let name = if self.text.peek(0).is_ascii_digit() { self.identifier()? } else { self.operator()? };
        self.with_arguments(name)
    }

    fn new_expression(&mut self) -> Option<Vec<Id>> {
        let mut parts = Vec::new();
        while !self.text.eat("_") {
            parts.push(self.expression()?);
        }
        parts.push(self.any_type()?);
        let _has_initializer = self.text.eat("pi") || self.text.eat("il");
        self.until_end(parts, Self::expression)
    }

    fn requirements(&mut self, has_parameters: bool) -> Option<Vec<Id>> {
        let mut parts = Vec::new();
        while has_parameters && !self.text.eat("_") {
            parts.push(self.any_type()?);
        }
        self.until_end(parts, |this| match this.text.next()? {
            b'X' => {
                let expression = this.expression()?;
                this.text.eat("N");
                if this.text.eat("R") {
                    this.name(None)?;
                }
                Some(expression)
            }
            b'T' => this.any_type(),
            b'Q' => this.expression(),
            _ => None,
        })
    }

    /// An integer is [type] with its value; the address or name of something is an entity.
    pub(super) fn literal(&mut self) -> Option<Id> {
        self.text.expect("L")?;
        let literal = if self.text.eat("_Z") || self.text.eat("Z") {
            let entity = self.encoding()?;
            self.tree.branch(Kind::Entity, &[entity])?
        } else if self.text.rest.starts_with(b"Ul") {
            self.lambda()?
        } else if self.text.eat("f") || self.text.eat("d") {
            let digits = str::from_utf8(self.text.take_while(|byte| byte != b'E')).ok()?;
            self.tree.add(Kind::Value, b"", u64::from_str_radix(digits, 16).ok()?, &[])?
        } else {
            let of_type = self.any_type()?;
            let is_negative = self.text.eat("n");
            let start = self.text.rest;
            let number = self.text.decimal().unwrap_or(0);
            if self.text.peek(0) == b'E' {
                self.tree.add(
                    Kind::Value,
                    b"",
                    if is_negative { number.wrapping_neg() } else { number },
                    &[of_type],
                )?
            } else {
                self.text.rest = start;
                let digits = self.text.take_while(|byte| byte != b'E');
                self.tree.add(Kind::Dependent, digits, 0, &[of_type])?
            }
        };
        self.text.expect("E").map(|()| literal)
    }
}
