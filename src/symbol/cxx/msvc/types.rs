//! The MSVC grammar of types.

use super::{Parser, remember};
use crate::symbol::cxx::scanner::Nesting;
use crate::symbol::cxx::tree::{Id, Kind, LVALUE_THIS, RVALUE_THIS};

pub const BUILTINS: &[(&str, &str)] = &[
    ("X", "void"),
    ("H", "int"),
    ("D", "char"),
    ("_N", "bool"),
    ("I", "unsigned int"),
    ("_K", "unsigned long long"),
    ("_J", "long long"),
    ("C", "signed char"),
    ("E", "unsigned char"),
    ("F", "short"),
    ("G", "unsigned short"),
    ("J", "long"),
    ("K", "unsigned long"),
    ("M", "float"),
    ("N", "double"),
    ("O", "long double"),
    ("_L", "__int128"),
    ("_M", "unsigned __int128"),
    ("_W", "wchar_t"),
    ("_Q", "char8_t"),
    ("_S", "char16_t"),
    ("_U", "char32_t"),
    ("_P", "auto"),
    ("_T", "auto"),
    ("$$T", "nullptr_t"),
];

impl Parser<'_, '_> {
    pub(super) fn any_type(&mut self) -> Option<Id> {
        self.nested(|this| match *this.text.rest {
            [b'T' | b'U' | b'V', ..] => this.text.next().and_then(|_| this.type_name()),
            [b'W', ..] => this.text.take(2).and_then(|_| this.type_name()),
            [letter @ b'P'..=b'S', ..] => {
                let pointer = this.text.next().and_then(|_| this.pointer())?;
                this.tree.qualified(pointer, (letter - b'P').into())
            }
            [b'A' | b'B', ..] => this.reference(1, Kind::Reference),
            [b'$', b'$', b'Q' | b'R', ..] => this.reference(3, Kind::RvalueReference),
            [b'Y', ..] => this.array(),
            [b'$', b'$', b'B', ..] => this.text.take(3).and_then(|_| this.any_type()),
            [b'$', b'$', b'C', ..] => this.text.take(3).and_then(|_| this.qualified_type()),
            [b'?', b'A'..=b'D', ..] => this.text.next().and_then(|_| this.qualified_type()),
            // A placeholder such as `<auto>`.
            [b'?', ..] => {
                this.text.next().and_then(|_| this.type_name())?;
                this.tree.leaf(Kind::Builtin, b"auto")
            }
            [b'$', b'$', b'A', b'6', ..] => this.text.take(4).and_then(|_| this.function_type(0)),
            [b'$', b'$', b'A', ..] => {
                let qualifiers = this.text.expect("$$A8@@").and_then(|()| this.this_qualifiers())?;
                this.function_type(qualifiers)
            }
            _ => {
                let (_, name) = BUILTINS.iter().find(|(code, _)| this.text.eat(code))?;
                this.tree.leaf(Kind::Builtin, name.as_bytes())
            }
        })
    }

    /// `A` to `D` count through the same bits as our `CONST` and `VOLATILE`.
    fn qualifiers(&mut self, first_letter: u8) -> Option<u64> {
        self.text.next()?.checked_sub(first_letter).filter(|&bits| bits < 4).map(u64::from)
    }

    fn qualified_type(&mut self) -> Option<Id> {
        let qualifiers = self.qualifiers(b'A')?;
        let inner = self.any_type()?;
        self.tree.qualified(inner, qualifiers)
    }

    /// `__ptr64`, `__restrict` and `__unaligned`.
    fn skip_pointer_modifiers(&mut self) {
        self.text.take_while(|byte| matches!(byte, b'E' | b'I' | b'F'));
    }

    fn pointer(&mut self) -> Option<Id> {
        self.skip_pointer_modifiers();
        let (class, member) = if self.text.eat("8") {
            (self.type_name()?, self.this_qualifiers().and_then(|it| self.function_type(it))?)
        } else if (b'Q'..=b'T').contains(&self.text.peek(0)) {
            let qualifiers = self.qualifiers(b'Q')?;
            (self.type_name()?, self.any_type().and_then(|member| self.tree.qualified(member, qualifiers))?)
        } else {
            let pointee = self.pointee()?;
            return self.tree.branch(Kind::Pointer, &[pointee]);
        };
        self.tree.branch(Kind::MemberPointer, &[class, member])
    }

    fn reference(&mut self, code_length: usize, kind: Kind) -> Option<Id> {
        self.text.take(code_length);
        self.skip_pointer_modifiers();
        let referent = self.pointee()?;
        self.tree.branch(kind, &[referent])
    }

    fn pointee(&mut self) -> Option<Id> {
        if self.text.eat("6") { self.function_type(0) } else { self.qualified_type() }
    }

    fn array(&mut self) -> Option<Id> {
        let dimensions = self.text.next().and_then(|_| self.number())?;
        let lengths: Vec<u64> = (0..dimensions).map(|_| self.number()).collect::<Option<_>>()?;
        let element = self.any_type()?;
        lengths
            .into_iter()
            .rev()
            .try_fold(element, |element, length| self.tree.add(Kind::Array, b"", length, &[element]))
    }

    pub(super) fn variable_type(&mut self) -> Option<()> {
        self.any_type()?;
        self.skip_pointer_modifiers();
        if self.text.next()? >= b'Q' {
            self.type_name()?;
        }
        Some(())
    }

    pub(super) fn this_qualifiers(&mut self) -> Option<u64> {
        self.skip_pointer_modifiers();
        let category =
            [("G", LVALUE_THIS), ("H", RVALUE_THIS)].into_iter().find(|(code, _)| self.text.eat(code));
        Some(category.map_or(0, |(_, bit)| bit) | self.qualifiers(b'A')?)
    }

    fn function_type(&mut self, qualifiers: u64) -> Option<Id> {
        let parts = self.signature()?;
        self.tree.add(Kind::FunctionType, b"", qualifiers, &parts)
    }

    /// [result, parameters...]. The calling convention and `noexcept` are skipped.
    pub(super) fn signature(&mut self) -> Option<Vec<Id>> {
        self.text.next()?;
        let mut parts =
            vec![if self.text.eat("@") { self.tree.leaf(Kind::Builtin, b"void")? } else { self.any_type()? }];
        let mut is_over = self.text.eat("X");
        while !is_over && !self.text.eat("@") {
            is_over = self.text.eat("Z");
            parts.push(if is_over { self.tree.leaf(Kind::Builtin, b"...")? } else { self.parameter()? });
        }
        (self.text.eat("Z") || self.text.eat("_E")).then_some(parts)
    }

    fn parameter(&mut self) -> Option<Id> {
        if self.text.peek(0).is_ascii_digit() {
            return self.earlier.parameters.get(usize::from(self.text.next()? - b'0')).copied();
        }
        let before = self.text.rest.len();
        let parameter = self.any_type().and_then(|declared| self.tree.parameter(declared))?;
        if before - self.text.rest.len() > 1 {
            remember(&mut self.earlier.parameters, parameter);
        }
        Some(parameter)
    }
}
