//! Finds the parameters that a source file declares as arrays.
//!
//! `T x[]` and `T *x` are one type in a PDB, yet have different MSVC names. Only the source tells them apart.

use std::sync::OnceLock;

use foldhash::HashMap;
use memchr::memmem;

use super::recorded_path;
use crate::base::io::Input;
use crate::symbol::cxx::is_identifier;

/// Bounds the distinct parameter lists that are kept for one name, which keeps the cost linear.
const MAX_OVERLOAD_COUNT: usize = 256;

/// How a parameter is declared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Declarator {
    /// By value, or through a typedef.
    #[default]
    Other,
    Pointer,
    Reference,
    Array,
}

/// The parameter lists of the functions that a file defines, by unqualified name.
type Definitions = HashMap<Box<[u8]>, Vec<Vec<Declarator>>>;

/// A source file that a module lists. It is read on first use, and only if its MD5 digest is the recorded one.
#[derive(Debug)]
pub struct ListedSource {
    path: Box<[u8]>,
    md5: [u8; 16],
    definitions: OnceLock<Definitions>,
}

impl ListedSource {
    pub fn new(path: &[u8], md5: [u8; 16]) -> Self {
        Self { path: path.into(), md5, definitions: OnceLock::new() }
    }

    /// Returns the parameter list of each definition of `name`, and nothing if the file is not on this machine.
    pub fn find_definitions(&self, name: &[u8]) -> &[Vec<Declarator>] {
        let definitions = self.definitions.get_or_init(|| {
            self.open_file().map(|input| scan_definitions(input.bytes())).unwrap_or_default()
        });
        definitions.get(name).map_or(&[], Vec::as_slice)
    }

    /// Tries the recorded path, and then each of its suffixes below the working directory.
    fn open_file(&self) -> Option<Input> {
        let portable_path = String::from_utf8_lossy(&self.path).replace('\\', "/");
        let suffixes =
            portable_path.match_indices('/').map(|(index, _)| &portable_path.as_bytes()[index + 1..]);
        let paths = [&*self.path].into_iter().chain(suffixes).map(recorded_path);
        let mut inputs = paths.filter(|path| path.is_file()).filter_map(|path| Input::open(&path).ok());
        inputs.find(|input| md5::compute(input.bytes()).0 == self.md5)
    }
}

/// Splits C++ into words and single punctuation characters, without comments and literals.
fn split_tokens(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        loop {
            text = text.trim_ascii_start();
            let find_end =
                |end: &[u8]| memmem::find(&text[2..], end).map_or(text.len(), |it| it + 2 + end.len());
            let skipped_length = match *text {
                [] => return None,
                [b'/', b'/', ..] => find_end(b"\n"),
                [b'/', b'*', ..] => find_end(b"*/"),
                [b'[', b'[', ..] => find_end(b"]]"),
                // A literal also ends with its line, which limits the effect of a digit separator or a raw string.
                [quote @ (b'"' | b'\''), ..] => {
                    let mut index = 1;
                    while text.get(index).is_some_and(|&byte| byte != quote && byte != b'\n') {
                        index += 1 + usize::from(text[index] == b'\\');
                    }
                    text.len().min(index + 1)
                }
                _ => {
                    let word_length = text.iter().take_while(|&&byte| is_identifier(&[byte])).count();
                    return text.split_off(..word_length.max(1));
                }
            };
            text = &text[skipped_length..];
        }
    })
}

/// A parenthesized list that is being scanned.
#[derive(Default)]
struct OpenList<'a> {
    /// The two tokens before the parenthesis.
    preceding: [&'a [u8]; 2],
    parameters: Vec<Declarator>,
    current: Declarator,
    word_count: usize,
    angle_depth: usize,
    is_in_default_argument: bool,
}

impl OpenList<'_> {
    fn add_token(&mut self, token: &[u8], previous_token: &[u8]) {
        match token {
            b"<" => self.angle_depth += 1,
            b">" => self.angle_depth = self.angle_depth.saturating_sub(1),
            _ if self.angle_depth > 0 => {}
            b"," => {
                self.parameters.push(std::mem::take(&mut self.current));
                (self.word_count, self.is_in_default_argument) = (0, false);
            }
            _ if self.is_in_default_argument || self.current == Declarator::Array => {}
            b"=" => self.is_in_default_argument = true,
            b"*" => self.current = Declarator::Pointer,
            b"&" => self.current = Declarator::Reference,
            // `x[i]` is an expression, and `T (&x)[3]` is no array.
            b"[" if self.word_count > 1 && previous_token != b")" => self.current = Declarator::Array,
            _ => self.word_count += usize::from(is_identifier(token)),
        }
    }
}

/// A definition is a name and a parenthesized list, followed by a body or by what can only precede one.
fn scan_definitions(text: &[u8]) -> Definitions {
    let (mut definitions, mut open_lists) = (Definitions::default(), Vec::<OpenList<'_>>::new());
    let (mut tokens, mut preceding) = (split_tokens(text).peekable(), [&b""[..]; 2]);
    while let Some(token) = tokens.next() {
        match token {
            b"(" => open_lists.push(OpenList { preceding, ..OpenList::default() }),
            b")" => {
                if let Some(OpenList { preceding: [before_name, name], mut parameters, current, .. }) =
                    open_lists.pop()
                    && before_name != b"?"
                    && matches!(
                        tokens.peek().copied(),
                        Some(b"{" | b":" | b"const" | b"noexcept" | b"override" | b"final")
                    )
                {
                    parameters.push(current);
                    let overloads = definitions.entry(name.into()).or_default();
                    if overloads.len() < MAX_OVERLOAD_COUNT && !overloads.contains(&parameters) {
                        overloads.push(parameters);
                    }
                }
            }
            _ => open_lists.last_mut().into_iter().for_each(|list| list.add_token(token, preceding[1])),
        }
        preceding = [preceding[1], token];
    }
    definitions
}

#[cfg(test)]
mod tests {
    use super::Declarator::{Array, Other, Pointer, Reference};
    use super::*;

    #[test]
    fn only_definitions_are_scanned() {
        for (source, expected) in [
            (
                "void f(int a[N * 2], char *b[], T *c, T &d, U e) {}",
                vec![vec![Array, Array, Pointer, Reference, Other]],
            ),
            (
                "int f(map<int, T[2]> a, int (&b)[2], int *c = &x[1]) const;",
                vec![vec![Other, Other, Pointer]],
            ),
            ("f([[maybe_unused]] int *a, void (*b)(int c[], int)) : m(a) {}", vec![vec![Pointer, Other]]),
            ("/* f(int a[]) { */ g(\"\\\" f(int a[]) {\"); x ? f(a[1]) : f(b); // f(int a[]) {", vec![]),
            ("))) f(int a[] '\\", vec![]),
        ] {
            assert_eq!(
                scan_definitions(source.as_bytes()).remove(&b"f"[..]).unwrap_or_default(),
                expected,
                "{source}"
            );
        }
    }
}
