//! The position in a name that the readers share, with a bound on their recursion.

use crate::base::io::limits;

#[derive(Debug)]
pub struct Scanner<'a> {
    pub rest: &'a [u8],
    depth: u64,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text, depth: 0 }
    }

    /// The byte `ahead` places on, or 0 past the end.
    pub fn peek(&self, ahead: usize) -> u8 {
        self.rest.get(ahead).copied().unwrap_or(0)
    }

    pub fn next(&mut self) -> Option<u8> {
        self.take(1).map(|taken| taken[0])
    }

    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let length = self.rest.iter().position(|&byte| !wanted(byte)).unwrap_or(self.rest.len());
        self.take(length).unwrap_or_default()
    }

    #[inline]
    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    #[inline]
    pub fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    /// Wraps at 64 bits, as MSVC does with template arguments.
    pub fn decimal(&mut self) -> Option<u64> {
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        let number =
            digits.iter().fold(0u64, |sum, digit| sum.wrapping_mul(10).wrapping_add((digit - b'0').into()));
        (!digits.is_empty()).then_some(number)
    }
}

/// A reader whose productions call each other.
pub trait Nesting<'a>: Sized {
    fn scanner(&mut self) -> &mut Scanner<'a>;

    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.scanner().depth += 1;
        let result = if self.scanner().depth <= limits::NAME_NESTING.most { read(self) } else { None };
        self.scanner().depth -= 1;
        result
    }
}
