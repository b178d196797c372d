//! The lexical side of textual IR: lines, names, numbers and lists.

use std::borrow::Cow;

use memchr::memchr;

use crate::base::io;

/// The lines of a text that are neither blank nor debug records, trimmed.
#[derive(Clone)]
pub struct DumpLines<'a> {
    numbered: io::Lines<'a>,
    /// That of the last line given.
    pub number: usize,
}

impl<'a> DumpLines<'a> {
    pub fn new(text: &'a [u8], number: usize) -> Self {
        Self { numbered: io::Lines::new(text, number), number }
    }
}

impl<'a> Iterator for DumpLines<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let line;
        (self.number, line) = self.numbered.next()?;
        Some(line)
    }
}

/// The first word, and what follows it.
pub fn word(text: &[u8]) -> (&[u8], &[u8]) {
    let end = text.iter().position(|byte| matches!(byte, b' ' | b'\t' | b',')).unwrap_or(text.len());
    (&text[..end], text[end..].trim_ascii_start())
}

/// A quoted or bare name as it is spelled, without quotes, and what follows it.
pub fn name(text: &[u8]) -> (&[u8], &[u8]) {
    if let Some(quoted) = text.strip_prefix(b"\"") {
        return memchr(b'"', quoted).map_or((quoted, &[]), |end| (&quoted[..end], &quoted[end + 1..]));
    }
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-');
    text.split_at(text.iter().position(|byte| !is_part(byte)).unwrap_or(text.len()))
}

/// Resolves the `\\` and `\XX` escapes of a name or string.
pub fn unescape(mut spelled: &[u8]) -> Cow<'_, [u8]> {
    let mut plain = Vec::new();
    while let Some(at) = memchr(b'\\', spelled) {
        let digit = |offset: usize| spelled.get(at + offset).and_then(|&byte| char::from(byte).to_digit(16));
        let (byte, length) =
            digit(1).zip(digit(2)).map_or((b'\\', 2), |(high, low)| ((high * 16 + low) as u8, 3));
        plain.extend_from_slice(&spelled[..at]);
        plain.push(byte);
        spelled = spelled.get(at + length..).unwrap_or_default();
    }
    if plain.is_empty() { spelled.into() } else { [&plain, spelled].concat().into() }
}

/// The integer that `text` starts with, wrapped to 64 bits.
pub fn integer(text: &[u8]) -> Option<i64> {
    let digits = text.trim_prefix(b"-");
    digits.first().filter(|byte| byte.is_ascii_digit())?;
    let value = (digits.iter().take_while(|byte| byte.is_ascii_digit()))
        .fold(0i64, |value, digit| value.wrapping_mul(10).wrapping_add((digit - b'0').into()));
    Some(if digits.len() < text.len() { value.wrapping_neg() } else { value })
}

/// The number of the metadata node that `text` starts with, as in `!12`.
pub fn reference(text: &[u8]) -> Option<u32> {
    integer(text.strip_prefix(b"!")?)?.try_into().ok()
}

/// The node that ends a line under a name such as `dbg`.
pub fn attachment(line: &[u8], wanted: &[u8]) -> Option<u32> {
    let mut rest = line;
    loop {
        let node = memchr::memrchr(b'!', rest)?;
        let label = memchr::memrchr(b'!', &rest[..node])?;
        if rest[label + 1..node].trim_ascii_end() == wanted {
            return reference(&rest[node..]);
        }
        rest = &rest[..label];
    }
}

/// The position of the first byte outside all quotes and brackets that `is_wanted`, or of a closing
/// bracket that was never opened.
fn find_outermost(text: &[u8], mut is_wanted: impl FnMut(usize) -> bool) -> Option<usize> {
    let (mut at, mut depth) = (0, 0usize);
    while let Some(&byte) = text.get(at) {
        match byte {
            b'"' => at += memchr(b'"', &text[at + 1..])? + 1,
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' if depth == 0 => return Some(at),
            b')' | b']' | b'}' | b'>' => depth -= 1,
            _ if depth == 0 && is_wanted(at) => return Some(at),
            _ => {}
        }
        at += 1;
    }
    None
}

/// The items of a list, up to its closing bracket or the end of the text.
pub fn items(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = find_outermost(text, |at| text[at] == b',').unwrap_or(text.len());
        rest = text[end..].strip_prefix(b",");
        Some(text[..end].trim_ascii())
    })
}

/// The value of an operand such as `i32 noundef 7`.
pub fn value(operand: &[u8]) -> &[u8] {
    operand.rsplit(u8::is_ascii_whitespace).next().unwrap_or_default()
}

/// The function that a call or definition names.
pub struct Callee<'a> {
    /// `None` for a call through a pointer.
    pub symbol: Option<&'a [u8]>,
    /// All that follows the opening parenthesis.
    pub arguments: &'a [u8],
}

/// `None` for inline assembly and for calls through a constant expression.
pub fn callee(text: &[u8]) -> Option<Callee<'_>> {
    let at = find_outermost(text, |at| {
        matches!(text[at], b'@' | b'%') && name(&text[at + 1..]).1.starts_with(b"(")
    })?;
    let (symbol, rest) = name(&text[at + 1..]);
    Some(Callee { symbol: (text[at] == b'@').then_some(symbol), arguments: rest.strip_prefix(b"(")? })
}

/// The first global that `text` mentions.
pub fn global(text: &[u8]) -> Option<&[u8]> {
    globals(text).next().map(|(_, name, _)| name)
}

/// Each global that `text` mentions, between the text since the last one and all that follows.
pub fn globals(mut text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8], &[u8])> {
    std::iter::from_fn(move || {
        let mut at = 0;
        loop {
            at += memchr::memchr2(b'@', b'"', &text[at..])?;
            if text[at] == b'@' {
                let (before, (name, after)) = (&text[..at], name(&text[at + 1..]));
                text = after;
                return Some((before, name, after));
            }
            at += memchr(b'"', &text[at + 1..])? + 2;
        }
    })
}

/// The blocks that a terminator's text names, in order.
pub fn labels(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        loop {
            let at = memchr(b'%', text)?;
            let is_label = text[..at].trim_ascii_end().ends_with(b"label");
            let (label, rest) = name(&text[at + 1..]);
            text = rest;
            if is_label {
                return Some(label);
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_callee_is_found_behind_any_return_type() {
        let symbol = |text: &'static str| callee(text.as_bytes()).map(|callee| callee.symbol);
        assert_eq!(symbol("noundef %struct.S @f(ptr @g)"), Some(Some(&b"f"[..])));
        assert_eq!(symbol("i32 (ptr, ...) @\"?f@@YA(Z\"(ptr %0)"), Some(Some(&b"?f@@YA(Z"[..])));
        assert_eq!(symbol("range(i32 0, 2) { i64, %\"a<b\" } %7(i32 1)"), Some(None));
        assert_eq!(symbol("void asm sideeffect \"call @f()\", \"\"()"), None);
    }

    #[test]
    fn lists_split_outside_brackets_and_strings() {
        let found: Vec<_> = items(b"name: \"a, b)\", type: !{!1, !2}, line: 3), !dbg !4").collect();
        assert_eq!(found, [&b"name: \"a, b)\""[..], b"type: !{!1, !2}", b"line: 3"]);
    }

    #[test]
    fn escapes_are_resolved() {
        assert_eq!(&*unescape(br"C:\\src\5Ca.c;\01f"), b"C:\\src\\a.c;\x01f");
    }
}
