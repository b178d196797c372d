//! Splits a line into fields, and writes a name so that it reads back as one.

use std::borrow::Cow;

use crate::base::error::{Error, Result};

/// The fields of a line, up to a comment. A field in double quotes may hold spaces, with `""` for a quote.
pub fn split(line: &[u8]) -> Result<Vec<Cow<'_, [u8]>>> {
    let (mut fields, mut rest) = (Vec::with_capacity(2), line.trim_ascii());
    while !rest.is_empty() && rest != b"#" && !rest.starts_with(b"# ") {
        let (field, after) = match rest.strip_prefix(b"\"") {
            Some(inside) => unquote(inside).map(|(field, after)| (Cow::Owned(field), after))?,
            None => {
                let (field, after) = rest.split_at(memchr::memchr2(b' ', b'\t', rest).unwrap_or(rest.len()));
                (Cow::Borrowed(field), after)
            }
        };
        fields.push(field);
        rest = after.trim_ascii_start();
    }
    Ok(fields)
}

fn unquote(mut rest: &[u8]) -> Result<(Vec<u8>, &[u8])> {
    let mut field = Vec::new();
    loop {
        let end = memchr::memchr(b'"', rest)
            .ok_or_else(|| Error::malformed("a quoted name has no closing quote"))?;
        field.extend_from_slice(&rest[..end]);
        match &rest[end + 1..] {
            [b'"', after @ ..] => {
                field.push(b'"');
                rest = after;
            }
            after => return Ok((field, after)),
        }
    }
}

/// `None` for a name that no line can hold.
pub fn quoted(name: &[u8]) -> Option<Cow<'_, [u8]>> {
    if name.is_empty() || memchr::memchr2(b'\n', b'\r', name).is_some() {
        return None;
    }
    if !matches!(name[0], b'"' | b'#') && !name.iter().any(u8::is_ascii_whitespace) {
        return Some(Cow::Borrowed(name));
    }
    let inside = name.split(|&byte| byte == b'"').collect::<Vec<_>>().join(&b"\"\""[..]);
    Some(Cow::Owned([b"\"", &inside[..], b"\""].concat()))
}
