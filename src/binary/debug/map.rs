//! The linker map that `link.exe /map` and `lld-link /map` write: the one record of static functions' symbols.

use std::ops::Range;

use memchr::memmem;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::decode_text;
use crate::binary::symbols::Listed;

/// How much of a file is searched for a heading.
const HEAD_BYTES: usize = 1 << 12;

/// Headings in the maps of lld for ELF and MinGW, of GNU ld, and of ld64.
const OTHER_MAPS: [&str; 6] = [
    " Size Align Out ",
    "Archive member included ",
    "Discarded input sections",
    "Linker script and memory map",
    "Merging program properties",
    "# Object files:",
];

/// A parsed map, borrowing from its text.
#[derive(Debug, Default)]
pub struct Map<'a> {
    /// 0 after a reproducible link with lld.
    pub timestamp: u32,
    /// Section numbers, and the offsets within them that hold code.
    pub code: Vec<(usize, Range<u64>)>,
    pub symbols: Vec<Listed<'a>>,
}

/// Whether this text is a map that can be read. Other linkers' maps are refused.
pub fn is_map(bytes: &[u8]) -> Result<bool> {
    let head = decode_text(&bytes[..bytes.len().min(HEAD_BYTES)]);
    let has = |heading: &str| memmem::find(&head, heading.as_bytes()).is_some();
    if OTHER_MAPS.into_iter().any(has) {
        return Err(Error::new(
            ErrorKind::WrongKind,
            "is a linker map of another form than the one that /map writes",
        )
        .with_advice("Give the image before it is stripped: its symbol table has the same names."));
    }
    Ok(has("Timestamp") && has("Preferred"))
}

impl<'a> Map<'a> {
    /// `text` has been through `decode_text`.
    pub fn parse(text: &'a [u8]) -> Result<Self> {
        let mut map = Self::default();
        let (mut in_symbols, mut is_local, mut is_whole) = (false, false, false);
        for (index, line) in text.split(|&byte| byte == b'\n').enumerate() {
            let words: Vec<&[u8]> =
                line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
            let bad_line = || Error::malformed("this line of the linker map is damaged").at_line(index + 1);
            match words[..] {
                [b"Timestamp", b"is", stamp, ..] => map.timestamp = hex(stamp).ok_or_else(bad_line)? as u32,
                [b"Address", b"Publics", ..] => in_symbols = true,
                [b"entry", b"point", ..] => is_whole = true,
                [b"Static", b"symbols"] => is_local = true,
                [b"Exports"] | [b"FIXUPS:", ..] | [b"Line", b"numbers", ..] => break,
                [first, ref rest @ ..] => match (place(first), rest) {
                    (None, _) => {}
                    (Some(place), [name, _, _, ..]) if in_symbols => {
                        map.symbols.push(Listed { name, is_code: map.is_code(place), is_local, place });
                    }
                    (Some((section, start)), [length, _, b"CODE"]) => {
                        let length = length.strip_suffix(b"H").and_then(hex).ok_or_else(bad_line)?;
                        map.add_code(section, start..start.saturating_add(length));
                    }
                    _ if in_symbols => return Err(bad_line()),
                    _ => {}
                },
                [] => {}
            }
        }
        if is_whole {
            Ok(map)
        } else {
            Err(Error::malformed("the linker map is cut short: it names no entry point"))
        }
    }

    fn add_code(&mut self, section: usize, range: Range<u64>) {
        match self.code.last_mut() {
            Some((last, code)) if *last == section => code.end = range.end,
            _ => self.code.push((section, range)),
        }
    }

    fn is_code(&self, (section, offset): (usize, u64)) -> bool {
        let found = self.code.binary_search_by_key(&section, |(section, _)| *section);
        found.is_ok_and(|index| self.code[index].1.contains(&offset))
    }
}

/// `0001:000004a0`
fn place(word: &[u8]) -> Option<(usize, u64)> {
    let colon = memchr::memchr(b':', word)?;
    Some((usize::try_from(hex(&word[..colon])?).ok()?, hex(&word[colon + 1..])?))
}

fn hex(digits: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As link.exe writes it, with the `f` column that lld leaves out.
    const MAP: &str = " demo\r\n\r\n Timestamp is 65a1b2c3 (Fri Jan 12 21:44:35 2024)\r\n\r\n\
        \x20Preferred load address is 0000000180000000\r\n\r\n\
        \x20Start         Length     Name                   Class\r\n\
        \x200001:00000000 00000040H .text$mn                CODE\r\n\
        \x200001:00000040 00000010H .text$x                 CODE\r\n\
        \x200002:00000000 00000020H .rdata                  DATA\r\n\r\n\
        \x20 Address         Publics by Value              Rva+Base               Lib:Object\r\n\r\n\
        \x200001:00000000       ?run@@YAHH@Z               0000000180001000 f   demo.obj\r\n\
        \x200002:00000008       ?table@@3PAHA              0000000180002008     demo.obj\r\n\r\n\
        \x20entry point at        0000:00000000\r\n\r\n Static symbols\r\n\r\n\
        \x200001:00000048       ?step@@YAHH@Z              0000000180001048 f   demo.obj\r\n";

    #[test]
    fn reads_public_and_static_symbols() {
        assert!(is_map(MAP.as_bytes()).unwrap());
        let map = Map::parse(MAP.as_bytes()).unwrap();
        assert_eq!((map.timestamp, &map.code[..]), (0x65a1_b2c3, &[(1, 0..0x50)][..]));
        let symbols: Vec<_> =
            map.symbols.iter().map(|symbol| (symbol.name, symbol.is_code, symbol.is_local)).collect();
        let expected: [(&[u8], _, _); 3] = [
            (b"?run@@YAHH@Z", true, false),
            (b"?table@@3PAHA", false, false),
            (b"?step@@YAHH@Z", true, true),
        ];
        assert_eq!(symbols, expected);
    }

    #[test]
    fn a_map_cut_within_its_publics_is_refused() {
        for length in 0..MAP.find("entry").unwrap() {
            assert!(Map::parse(&MAP.as_bytes()[..length]).is_err(), "{length}");
        }
    }
}
