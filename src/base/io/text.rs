//! Text on its way in from files, and on its way out to people.

use std::borrow::Cow;

use crate::base::text::printable;

/// Drops a byte-order mark and turns UTF-16 into UTF-8. Other bytes pass, since names need not be UTF-8.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, [u8]> {
    match bytes {
        [0xFF, 0xFE, text @ ..] => String::from_utf16le_lossy(text).into_bytes().into(),
        [0xFE, 0xFF, text @ ..] => String::from_utf16be_lossy(text).into_bytes().into(),
        _ => bytes.trim_prefix(b"\xEF\xBB\xBF").into(),
    }
}

/// The lines of a text that are neither empty nor `#` comments, trimmed, each with its number.
#[derive(Clone, Debug)]
pub struct Lines<'t> {
    rest: &'t [u8],
    number: usize,
}

impl<'t> Lines<'t> {
    /// Lines may end in LF, CRLF or CR.
    pub fn new(text: &'t [u8], first_number: usize) -> Self {
        Self { rest: text, number: first_number }
    }
}

impl<'t> Iterator for Lines<'t> {
    type Item = (usize, &'t [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        while !self.rest.is_empty() {
            let length = memchr::memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len());
            let (line, rest) = self.rest.split_at(length);
            self.rest = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default();
            self.number += 1;
            match line.trim_ascii() {
                [] | [b'#', ..] => {}
                line => return Some((self.number - 1, line)),
            }
        }
        None
    }
}

/// The first few of `names`, for a message.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 5;
    let shown = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}

/// The start of a line or a name, as inert text for a message.
pub fn excerpt(text: &[u8]) -> String {
    const LONGEST: usize = 120;
    let ellipsis = if text.len() > LONGEST { "..." } else { "" };
    format!("{}{ellipsis}", printable(&text[..text.len().min(LONGEST)]))
}
