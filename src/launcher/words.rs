//! Splits command lines and response files into words, as clang does.

use std::ffi::OsString;
use std::path::Path;

use bstr::{ByteSlice, ByteVec};

use crate::base::error::Result;
use crate::base::io::limits::{RESPONSE_FILE_DEPTH, RESPONSE_FILES};
use crate::base::io::{Input, decode_text};

/// The rules for quotes and backslashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    Posix,
    Windows,
}

impl Quoting {
    pub const HOST: Self = if cfg!(windows) { Self::Windows } else { Self::Posix };

    pub fn split(self, text: &[u8]) -> Vec<OsString> {
        let mut words = Vec::new();
        let mut word: Option<Vec<u8>> = None;
        let mut quote = None;
        let mut bytes = text.iter().copied().peekable();
        while let Some(byte) = bytes.next() {
            if byte.is_ascii_whitespace() && quote.is_none() {
                words.extend(word.take());
                continue;
            }
            let word = word.get_or_insert_default();
            match (self, byte) {
                (Self::Posix, b'\\') if quote != Some(b'\'') => word.extend(bytes.next()),
                (Self::Windows, b'\\') => {
                    // Backslashes are plain, except that before a quote they count in pairs.
                    let run = 1 + std::iter::from_fn(|| bytes.next_if_eq(&b'\\')).count();
                    let before_quote = bytes.peek() == Some(&b'"');
                    word.extend(std::iter::repeat_n(b'\\', if before_quote { run / 2 } else { run }));
                    word.extend(bytes.next_if(|_| before_quote && run % 2 == 1));
                }
                (Self::Windows, b'"') if quote.is_some() && bytes.peek() == Some(&b'"') => {
                    word.extend(bytes.next())
                }
                _ if quote == Some(byte) => quote = None,
                (_, b'"') | (Self::Posix, b'\'') if quote.is_none() => quote = Some(byte),
                _ => word.push(byte),
            }
        }
        words.into_iter().chain(word).map(ByteVec::into_os_string_lossy).collect()
    }

    /// A word as a response file has it.
    pub fn quoted(self, word: &[u8]) -> Vec<u8> {
        let mut text = vec![b'"'];
        for (at, &byte) in word.iter().enumerate() {
            let is_before_quote = || word[at..].iter().find(|&&it| it != b'\\').is_none_or(|&it| it == b'"');
            let is_escaped = byte == b'"' || (byte == b'\\' && (self == Self::Posix || is_before_quote()));
            text.extend(is_escaped.then_some(b'\\').into_iter().chain([byte]));
        }
        [&text[..], b"\" "].concat()
    }
}

/// The words of a response file for rustc.
pub fn lines(text: &[u8]) -> Vec<OsString> {
    text.lines().map(|line| line.to_os_str_lossy().into_owned()).collect()
}

/// Replaces each `@file` with the words that `split` finds in it. Paths are relative to `directory`.
pub fn expand(
    words: &[OsString],
    directory: &Path,
    split: &dyn Fn(&[u8]) -> Vec<OsString>,
) -> Result<Vec<OsString>> {
    let mut pending: Vec<(OsString, u64)> = words.iter().rev().map(|word| (word.clone(), 0)).collect();
    let (mut expanded, mut files) = (Vec::new(), 0);
    while let Some((word, depth)) = pending.pop() {
        // A word such as `@rpath/lib` names no file, and compilers pass it on.
        let named =
            word.as_encoded_bytes().strip_prefix(b"@").map(|name| directory.join(name.to_path_lossy()));
        let Some(path) = named.filter(|path| path.is_file()) else {
            expanded.push(word);
            continue;
        };
        files += 1;
        RESPONSE_FILE_DEPTH
            .check(depth + 1)
            .and(RESPONSE_FILES.check(files))
            .map_err(|error| error.in_file(&path))?;
        let inner = split(&decode_text(Input::open(&path)?.bytes()));
        pending.extend(inner.into_iter().rev().map(|word| (word, depth + 1)));
    }
    Ok(expanded)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::base::error::ErrorKind;

    #[test]
    fn posix_words() {
        let words = Quoting::Posix.split(b"cc  -DA=\\\"x\\\"\r\n\"a \\\"b\" 'c\\ d'e ''");
        assert_eq!(words, ["cc", "-DA=\"x\"", "a \"b", "c\\ de", ""]);
    }

    #[test]
    fn windows_words() {
        let words = Quoting::Windows.split(br#"C:\bin\cl "/IC:\a b\\" /DA=\"x\" it's "a""b" \\host\share"#);
        assert_eq!(words, [r"C:\bin\cl", r"/IC:\a b\", "/DA=\"x\"", "it's", "a\"b", r"\\host\share"]);
    }

    #[test]
    fn response_files_nest_but_not_for_ever() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in
            [("outer", "\u{feff}-a @inner\r\n-d"), ("inner", "-b -c"), ("loop", "@loop @loop")]
        {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let expand = |line| {
            expand(&Quoting::Posix.split(str::as_bytes(line)), folder.path(), &|text| {
                Quoting::Posix.split(text)
            })
        };
        assert_eq!(expand("@outer @rpath/x").unwrap(), ["-a", "-b", "-c", "-d", "@rpath/x"]);
        assert_eq!(expand("@loop").unwrap_err().kind(), ErrorKind::Limit);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_written_response_file_reads_back(words in prop::collection::vec("[a \\\\\"'\n]{0,6}", 0..5)) {
            for quoting in [Quoting::Posix, Quoting::Windows] {
                let text = Vec::from_iter(words.iter().flat_map(|word| quoting.quoted(word.as_bytes())));
                prop_assert_eq!(quoting.split(&text), Vec::from_iter(words.iter().map(OsString::from)));
            }
        }
    }
}
