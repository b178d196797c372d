//! Names from users' files, as text that can neither steer a terminal nor start a line of a log.

use std::borrow::Cow;
use std::path::Path;

/// Whether a character can steer a terminal, or reorder the text around it.
pub fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out invalid UTF-8, control characters and direction overrides, so that a name stays inert text.
pub fn printable(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && !text.contains(is_active)
    {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if is_active(c) { text.extend(c.escape_default()) } else { text.push(c) }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    Cow::Owned(text)
}

/// A path as inert text.
pub fn path_text(path: &Path) -> String {
    printable(path.as_os_str().as_encoded_bytes()).into_owned()
}
