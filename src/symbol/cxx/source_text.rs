//! Reads names and types as C++ source spells them: in rules, and in PDBs, which keep no mangled name for some.

use super::msvc;
use super::operators::OPERATORS;
use super::scanner::{Nesting, Scanner};
use super::tree::{ANONYMOUS_NAMESPACE, CONST, Id, Kind, Tree, VOLATILE};

/// (as written, as the readers of mangled names have it), a longer spelling before any that it starts with.
const BUILTINS: &[(&str, &str)] = &[
    ("unsigned long long", "unsigned long long"),
    ("unsigned __int64", "unsigned long long"),
    ("unsigned __int128", "unsigned __int128"),
    ("unsigned long", "unsigned long"),
    ("unsigned int", "unsigned int"),
    ("unsigned short", "unsigned short"),
    ("unsigned char", "unsigned char"),
    ("unsigned", "unsigned int"),
    ("signed char", "signed char"),
    ("long long", "long long"),
    ("long double", "long double"),
    ("__int64", "long long"),
    ("std::nullptr_t", "nullptr_t"),
];
const ONE_WORD_BUILTINS: &[&str] = &[
    "void",
    "bool",
    "char",
    "short",
    "int",
    "long",
    "float",
    "double",
    "wchar_t",
    "char8_t",
    "char16_t",
    "char32_t",
    "__int128",
    "__float128",
    "nullptr_t",
];

struct Parser<'t, 'a> {
    text: Scanner<'a>,
    tree: &'t mut Tree<'a>,
}

impl<'a> Nesting<'a> for Parser<'_, 'a> {
    fn scanner(&mut self) -> &mut Scanner<'a> {
        &mut self.text
    }
}

/// A type, or the qualified name of a namespace or function.
pub fn read_type<'a>(text: &'a [u8], tree: &mut Tree<'a>) -> Option<Id> {
    let mut parser = Parser { text: Scanner::new(text), tree };
    parser.any_type().filter(|_| parser.text.rest.trim_ascii().is_empty())
}

/// The arguments of a list such as `<int,3>`.
pub fn read_template_arguments<'a>(text: &'a [u8], tree: &mut Tree<'a>) -> Option<Vec<Id>> {
    let placeholder = tree.branch(Kind::Pack, &[])?;
    let mut parser = Parser { text: Scanner::new(text.strip_prefix(b"<")?), tree };
    let mut parts = parser.list(placeholder, ">").filter(|_| parser.text.rest.is_empty())?;
    Some(parts.split_off(1))
}

pub fn is_identifier(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().copied().all(is_word_byte)
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

impl<'a> Parser<'_, 'a> {
    /// Takes `token` if it comes next, with any spacing before and between its words.
    fn eat(&mut self, token: &str) -> bool {
        let start = self.text.rest;
        let is_there = token.split(' ').all(|word| {
            self.text.rest = self.text.rest.trim_ascii_start();
            self.text.eat(word) && !(word.bytes().all(is_word_byte) && is_word_byte(self.text.peek(0)))
        });
        if !is_there {
            self.text.rest = start;
        }
        is_there
    }

    fn word(&mut self) -> Option<&'a [u8]> {
        self.text.rest = self.text.rest.trim_ascii_start();
        Some(self.text.take_while(is_word_byte)).filter(|word| !word.is_empty())
    }

    fn qualifiers(&mut self) -> u64 {
        let next = || [("const", CONST), ("volatile", VOLATILE)].into_iter().find(|(word, _)| self.eat(word));
        std::iter::from_fn(next).fold(0, |bits, (_, bit)| bits | bit)
    }

    fn any_type(&mut self) -> Option<Id> {
        self.nested(|this| {
            let leading = this.qualifiers();
            let base = this.base_type()?;
            let base = this.tree.qualified(base, leading)?;
            let base = this.pointers(base)?;
            // In `R (*)(A)` and `T (&)[3]` what is in the brackets applies last.
            let inner =
                ["( * )", "( __cdecl * )", "( & )"].into_iter().find(|declarator| this.eat(declarator));
            let whole = this.suffixes(base)?;
            match inner {
                Some("( & )") => this.tree.reference(Kind::Reference, whole),
                Some(_) => this.tree.branch(Kind::Pointer, &[whole]),
                None => Some(whole),
            }
        })
    }

    fn pointers(&mut self, mut id: Id) -> Option<Id> {
        loop {
            let qualifiers = self.qualifiers();
            id = self.tree.qualified(id, qualifiers)?;
            let marks = [("*", Kind::Pointer), ("&&", Kind::RvalueReference), ("&", Kind::Reference)];
            let Some((_, kind)) = marks.into_iter().find(|(mark, _)| self.eat(mark)) else { return Some(id) };
            id = self.tree.branch(kind, &[id])?;
        }
    }

    fn suffixes(&mut self, base: Id) -> Option<Id> {
        if self.eat("[") {
            let length = self.text.decimal().unwrap_or(0);
            let element = self.eat("]").then(|| self.nested(|this| this.suffixes(base)))??;
            return self.tree.add(Kind::Array, b"", length, &[element]);
        }
        if self.eat("( void )") {
            return self.tree.branch(Kind::FunctionType, &[base]);
        }
        if self.eat("(") {
            let parts = self.list(base, ")")?;
            return self.tree.branch(Kind::FunctionType, &parts);
        }
        Some(base)
    }

    fn list(&mut self, first: Id, close: &str) -> Option<Vec<Id>> {
        let mut parts = vec![first];
        while !self.eat(close) {
            if parts.len() > 1 && !self.eat(",") {
                return None;
            }
            parts.push(self.any_type()?);
        }
        Some(parts)
    }

    fn base_type(&mut self) -> Option<Id> {
        let _is_elaborated = ["class", "struct", "union", "enum"].iter().any(|keyword| self.eat(keyword));
        let builtin = BUILTINS.iter().find(|(written, _)| self.eat(written)).map(|(_, name)| name);
        if let Some(name) = builtin.or_else(|| ONE_WORD_BUILTINS.iter().find(|name| self.eat(name))) {
            return self.tree.leaf(Kind::Builtin, name.as_bytes());
        }
        let constants = [("false", 0), ("true", 1), ("nullptr", 0)];
        if let Some((_, value)) = constants.into_iter().find(|(word, _)| self.eat(word)) {
            return self.tree.add(Kind::Value, b"", value, &[]);
        }
        self.text.rest = self.text.rest.trim_ascii_start();
        match self.text.peek(0) {
            b'-' | b'0'..=b'9' => {
                let is_negative = self.text.eat("-");
                let number = self.text.decimal()?;
                self.text.take_while(|suffix| matches!(suffix, b'U' | b'L'));
                self.tree.add(Kind::Value, b"", if is_negative { number.wrapping_neg() } else { number }, &[])
            }
            b'\'' => match *self.text.take(3)? {
                [_, character, b'\''] if character != b'\\' => {
                    self.tree.add(Kind::Value, b"", character.into(), &[])
                }
                _ => None,
            },
            b'$' => self.word().and_then(|name| self.tree.leaf(Kind::Variable, name)),
            _ => self.qualified_name(),
        }
    }

    fn qualified_name(&mut self) -> Option<Id> {
        let mut scope = None;
        self.eat("::");
        loop {
            let component = self.component(scope)?;
            let mut name = self.tree.scoped(scope, component)?;
            if self.eat("<") {
                let parts = self.list(name, ">")?;
                // A constructor is printed with the arguments of its class.
                let repeats_class = self.tree.kind(component) == Kind::Structor
                    && scope.is_some_and(|class| self.has_arguments(class, &parts[1..]));
                if !repeats_class {
                    name = self.tree.branch(Kind::Instance, &parts)?;
                }
            }
            if !self.eat("::") {
                return Some(name);
            }
            scope = Some(name);
        }
    }

    fn has_arguments(&self, class: Id, arguments: &[Id]) -> bool {
        let digest = |id: &Id| self.tree.node(*id).digest;
        self.tree.kind(class) == Kind::Instance
            && self.tree.children(class)[1..].iter().map(digest).eq(arguments.iter().map(digest))
    }

    fn component(&mut self, scope: Option<Id>) -> Option<Id> {
        if self.eat("`anonymous namespace'")
            || self.eat("`anonymous-namespace'")
            || self.eat("(anonymous namespace)")
        {
            return self.tree.leaf(Kind::Identifier, ANONYMOUS_NAMESPACE);
        }
        if self.eat("~") {
            return self.word().and_then(|_| self.tree.leaf(Kind::Structor, b"D"));
        }
        if self.eat("operator") {
            return match OPERATORS.iter().find(|(written, ..)| self.eat(written)) {
                Some((.., code)) => self.tree.leaf(Kind::Operator, code.as_bytes()),
                None => self.any_type().and_then(|target| self.tree.add(Kind::Operator, b"cv", 0, &[target])),
            };
        }
        if self.text.peek(0) == b'<' {
            let made_up = self.text.take(memchr::memchr(b'>', self.text.rest)? + 1)?;
            return msvc::names::component(made_up, self.tree);
        }
        let word = self.word()?;
        // `a::a::f` has a namespace in the middle, so only a last component can be a constructor.
        let is_constructor = scope
            .is_some_and(|class| self.tree.node(self.tree.terminal(class)).text == word)
            && !self.text.rest.starts_with(b"::");
        if is_constructor {
            self.tree.leaf(Kind::Structor, b"C")
        } else {
            self.tree.leaf(Kind::Identifier, word)
        }
    }
}
