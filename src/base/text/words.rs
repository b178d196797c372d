//! Numbers, hashes, paths and long names, as reports and messages spell them.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::inert::printable;

/// The version of every JSON report. It rises when a field is removed or changes its meaning.
pub const SCHEMA: u32 = 1;

/// `1,234,567`
pub fn count(number: impl ToString) -> String {
    let digits = number.to_string();
    let mut text = String::with_capacity(digits.len() * 4 / 3);
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 record`, `1,200 records`
pub fn plural(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// `part` as a percentage of `whole`; 0 when there is no whole.
pub fn share(part: impl Into<u128>, whole: impl Into<u128>) -> f64 {
    match (part.into(), whole.into()) {
        (_, 0) => 0.0,
        (part, whole) if part == whole => 100.0,
        // Dividing last keeps a round percentage exact, which matters at a limit.
        (part, whole) => 100.0 * part as f64 / whole as f64,
    }
}

/// `12.3%`. Rounding never turns some into none, or most into all.
pub fn percent(share: f64) -> String {
    match share {
        _ if share > 0.0 && share < 0.05 => "<0.1%".to_owned(),
        _ if (99.95..100.0).contains(&share) => ">99.9%".to_owned(),
        _ => format!("{share:.1}%"),
    }
}

/// Inert words as a command for this host's shell.
pub fn command_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let words: Vec<String> = words.into_iter().map(|word| shell_word(word.as_ref()).into()).collect();
    words.join(" ")
}

/// Inert text as one word of such a command.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_alphanumeric() || "_-+=./:,@".contains(c) || (cfg!(windows) && c == '\\');
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else if cfg!(windows) {
        format!("\"{}\"", word.replace('"', "\"\"")).into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''")).into()
    }
}

/// Fits text into `width` columns by cutting out its middle, since names differ at both ends.
pub fn shorten(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    let room = width.saturating_sub(3);
    let head = bytes_within(text.chars(), room - room / 4);
    let tail = bytes_within(text.chars().rev(), room / 4);
    format!("{}...{}", &text[..head], &text[text.len() - tail..]).into()
}

/// How many bytes of `characters` fit in `width` columns.
pub fn bytes_within(characters: impl Iterator<Item = char>, width: usize) -> usize {
    let mut used = 0;
    let fitting = characters.take_while(|c| {
        used += c.width().unwrap_or(0);
        used <= width
    });
    fitting.map(char::len_utf8).sum()
}

/// A name exactly as it is, unless it is not UTF-8, which JSON cannot hold.
pub fn name_text(name: &[u8]) -> Cow<'_, str> {
    str::from_utf8(name).map_or_else(|_| printable(name), Cow::Borrowed)
}

/// A 64-bit hash, as `0x` and 16 hex digits.
#[derive(Clone, Copy, Debug, JsonSchema)]
pub struct Hex(#[schemars(with = "String", pattern("^0x[0-9a-f]{16}$"))] pub u64);

impl std::fmt::Display for Hex {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#018x}", self.0)
    }
}

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        // `format!` would pad a character at a time, for millions of hashes.
        let mut text = *b"0x0000000000000000";
        for (place, digit) in text[2..].iter_mut().rev().enumerate() {
            *digit = b"0123456789abcdef"[(self.0 >> (4 * place)) as usize & 15];
        }
        json.serialize_str(&String::from_utf8_lossy(&text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_in_threes() {
        assert_eq!([0, 999, 1000, 1234567].map(count), ["0", "999", "1,000", "1,234,567"]);
    }

    #[test]
    fn rounding_keeps_none_and_all_apart_from_nearly() {
        assert_eq!(
            [0.0, 0.01, 12.34, 99.99, 100.0].map(percent),
            ["0.0%", "<0.1%", "12.3%", ">99.9%", "100.0%"]
        );
    }

    #[test]
    fn shortening_counts_columns() {
        assert_eq!(shorten("abcdefghijklmnop", 11), "abcdef...op");
        assert_eq!(shorten("日本語日本語日本語", 11), "日本語...語");
        assert_eq!(shorten("short", 11), "short");
    }

    #[cfg(unix)]
    #[test]
    fn shell_words_are_quoted_only_where_needed() {
        assert_eq!(shell_word("out/a.dll"), "out/a.dll");
        assert_eq!(shell_word("it's $HOME"), r"'it'\''s $HOME'");
    }
}
