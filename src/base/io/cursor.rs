//! The one fallible accessor that binary input goes through.

use crate::base::error::{Error, Result};

/// A position in borrowed bytes. Each read names its field, for the error if the bytes run out.
#[derive(Clone, Debug)]
pub struct Cursor<'a> {
    bytes: &'a [u8],
    offset: usize,
    big_endian: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], big_endian: bool) -> Self {
        Self { bytes, offset: 0, big_endian }
    }

    /// The distance from the start of the whole input.
    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.offset..]
    }

    pub fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    pub fn set_big_endian(&mut self, big_endian: bool) {
        self.big_endian = big_endian;
    }

    /// A cursor at `offset` from the start of the whole input.
    pub fn at(&self, offset: u64, field: &str) -> Result<Self> {
        let size = self.bytes.len();
        match usize::try_from(offset) {
            Ok(offset) if offset <= size => Ok(Self { offset, ..self.clone() }),
            _ => Err(Error::malformed(format!(
                "truncated or damaged: {field} should be at byte {offset}, and the file ends at {size}"
            ))),
        }
    }

    #[inline]
    pub fn take(&mut self, length: u64, field: &str) -> Result<&'a [u8]> {
        let taken = usize::try_from(length).ok().and_then(|length| self.rest().get(..length));
        let taken = taken.ok_or_else(|| self.cut_short(length, field))?;
        self.offset += taken.len();
        Ok(taken)
    }

    /// Takes `length` bytes, and the padding that makes them a multiple of eight.
    #[inline]
    pub fn take_padded(&mut self, length: u64, field: &str) -> Result<&'a [u8]> {
        let taken = self.take(length, field)?;
        self.take(length.wrapping_neg() % 8, field).map(|_| taken)
    }

    /// Takes a 64-bit length, then that many bytes with their padding.
    #[inline]
    pub fn take_sized(&mut self, field: &str) -> Result<&'a [u8]> {
        let length = self.u64(field)?;
        self.take_padded(length, field)
    }

    /// Takes `count` 64-bit words.
    #[inline]
    pub fn words(&mut self, count: u64, field: &str) -> Result<impl ExactSizeIterator<Item = u64> + use<'a>> {
        let big_endian = self.big_endian;
        let words = self.take(count.saturating_mul(8), field)?.as_chunks().0.iter();
        Ok(words
            .map(move |&word| if big_endian { u64::from_be_bytes(word) } else { u64::from_le_bytes(word) }))
    }

    /// The next `length` bytes as a cursor of their own, whose offsets still count from the same start.
    #[inline]
    pub fn split(&mut self, length: u64, field: &str) -> Result<Self> {
        let offset = self.offset;
        self.take(length, field)?;
        Ok(Self { bytes: &self.bytes[..self.offset], offset, big_endian: self.big_endian })
    }

    #[inline]
    pub fn u16(&mut self, field: &str) -> Result<u16> {
        self.little_endian(field).map(u16::from_le_bytes)
    }

    #[inline]
    pub fn u32(&mut self, field: &str) -> Result<u32> {
        self.little_endian(field).map(u32::from_le_bytes)
    }

    #[inline]
    pub fn u64(&mut self, field: &str) -> Result<u64> {
        self.little_endian(field).map(u64::from_le_bytes)
    }

    #[inline]
    fn little_endian<const N: usize>(&mut self, field: &str) -> Result<[u8; N]> {
        let mut word = *self.rest().first_chunk::<N>().ok_or_else(|| self.cut_short(N as u64, field))?;
        self.offset += N;
        if self.big_endian {
            word.reverse();
        }
        Ok(word)
    }

    #[cold]
    fn cut_short(&self, length: u64, field: &str) -> Error {
        let left = self.rest().len();
        Error::malformed(format!("truncated or damaged: {field} needs {length} bytes, and {left} are left"))
            .at_offset(self.offset)
    }
}
