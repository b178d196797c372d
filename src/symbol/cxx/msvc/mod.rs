//! Reads names of Microsoft's C++ ABI into the ABI-neutral tree.

pub mod declaration;
pub mod names;
pub mod types;
mod values;

use self::declaration::AnonymousNamespaceStyle;
use super::scanner::{Nesting, Scanner};
use super::tree::{Id, Kind, Tree, Variant};

/// A name or parameter type can be repeated by a digit, so the first ten are remembered.
pub const REMEMBERED: usize = 10;

/// What the digits stand for. Each template argument list starts afresh.
#[derive(Default)]
struct BackReferences {
    names: Vec<Id>,
    parameters: Vec<Id>,
}

struct Parser<'t, 'a> {
    text: Scanner<'a>,
    tree: &'t mut Tree<'a>,
    earlier: BackReferences,
    style: AnonymousNamespaceStyle,
}

impl<'a> Nesting<'a> for Parser<'_, 'a> {
    fn scanner(&mut self) -> &mut Scanner<'a> {
        &mut self.text
    }
}

/// The meaning of a symbol that starts with `?`.
pub fn read<'a>(
    symbol: &'a [u8],
    style: AnonymousNamespaceStyle,
    tree: &mut Tree<'a>,
) -> Option<(Id, Variant)> {
    let mut parser = Parser { text: Scanner::new(symbol), tree, earlier: BackReferences::default(), style };
    let root = parser.symbol().filter(|_| parser.text.rest.is_empty())?;
    let is_complete = symbol.starts_with(b"??_D") || symbol.starts_with(b"??_E");
    Some((root, if is_complete { Variant::Complete } else { Variant::Base }))
}

/// Splits the decorated name of a class, union or enum into its keyword and its components, innermost first and
/// with back references resolved. Returns `None` for a type that is local to a function.
pub fn split_tag_name(decorated_name: &[u8], style: AnonymousNamespaceStyle) -> Option<(&[u8], Vec<&[u8]>)> {
    let name = decorated_name.strip_prefix(b".?A")?;
    let (keyword, name) = name.split_at_checked(if name.starts_with(b"W") { 2 } else { 1 })?;
    let tree = &mut Tree::without_rules(name.len());
    let mut parser = Parser { text: Scanner::new(name), tree, earlier: BackReferences::default(), style };
    let (mut components, mut remembered) = (Vec::new(), Vec::<&[u8]>::new());
    while !parser.text.eat("@") {
        let start = parser.text.rest;
        if parser.at_function_scope() {
            return None;
        }
        parser.plain_component()?;
        components.push(match &start[..start.len() - parser.text.rest.len()] {
            [digit @ b'0'..=b'9'] => *remembered.get(usize::from(digit - b'0'))?,
            component => component.strip_suffix(b"@").inspect(|&component| {
                remembered.extend(style.is_back_referenced(component).then_some(component))
            })?,
        });
    }
    parser.text.rest.is_empty().then_some((keyword, components))
}

fn remember(table: &mut Vec<Id>, id: Id) {
    if table.len() < REMEMBERED {
        table.push(id);
    }
}

impl Parser<'_, '_> {
    fn symbol(&mut self) -> Option<Id> {
        self.nested(|this| {
            this.text.expect("?")?;
            let own = this.own_component()?;
            let scope = this.scopes()?;
            // `extern "C"`, and ARM64EC.
            this.text.eat("$$J0");
            this.text.eat("$$h");
            match this.text.next()? {
                b'9' => this.attach(scope, own),
                b'0'..=b'4' => this.variable_type().and_then(|()| this.attach(scope, own)),
                class => this.function(class, scope, own),
            }
        })
    }

    fn function(&mut self, class: u8, scope: Option<Id>, own: Id) -> Option<Id> {
        // Member letters come in runs of eight for each access: plain, static, virtual and thunk, two each.
        let (has_this, offsets) = match class {
            b'Y' | b'Z' => (false, 0),
            b'A'..=b'X' => ((class - b'A') % 8 / 2 != 1, usize::from((class - b'A') % 8 >= 6)),
            b'$' if self.text.eat("R") => self.text.next().map(|_| (true, 4))?,
            b'$' => self.text.next().filter(u8::is_ascii_digit).map(|_| (true, 2))?,
            _ => return None,
        };
        (0..offsets).try_for_each(|_| self.number().map(drop))?;
        let qualifiers = if has_this { self.this_qualifiers()? } else { 0 };
        let mut parts = self.signature()?;
        let terminal = *self.tree.node(self.tree.terminal(own));
        let mut own = own;
        if (terminal.kind, terminal.text) == (Kind::Operator, b"cv") {
            let conversion = self.tree.add(Kind::Operator, b"cv", 0, &parts[..1])?;
            own = self.with_template(own, conversion)?;
        } else if (terminal.kind, terminal.text) == (Kind::Structor, b"delete") {
            // Its flag says whether to free the memory; the Itanium one has no parameter.
            parts.truncate(1);
        }
        parts[0] = self.attach(scope, own)?;
        let function = self.tree.add(Kind::Function, b"", qualifiers, &parts)?;
        if offsets > 0 { self.tree.add(Kind::Special, b"thunk", 0, &[function]) } else { Some(function) }
    }

    /// A digit is 1 to 10; otherwise hex in the letters A to P, up to an `@`. `?` negates.
    fn number(&mut self) -> Option<u64> {
        let is_negative = self.text.eat("?");
        let magnitude = if self.text.peek(0).is_ascii_digit() {
            u64::from(self.text.next()? - b'0') + 1
        } else {
            let digits = self.text.take_while(|byte| (b'A'..=b'P').contains(&byte));
            self.text.expect("@")?;
            digits.iter().fold(0, |sum, digit| sum << 4 | u64::from(digit - b'A'))
        };
        Some(if is_negative { magnitude.wrapping_neg() } else { magnitude })
    }
}
