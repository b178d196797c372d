//! Lists of names: one chunk for each object file, plain or compressed.

use std::io::Read;

use flate2::bufread::ZlibDecoder;

use crate::base::error::{Error, Result};
use crate::base::io::limits;

const SEPARATOR: u8 = 1;

struct Chunk<'a> {
    plain_length: u64,
    is_compressed: bool,
    payload: &'a [u8],
}

/// Calls `each` with every name in `blob`. Names can repeat, and need not have a record.
pub fn read_names(blob: &[u8], mut each: impl FnMut(&[u8])) -> Result<()> {
    // Sizes are checked first, so that a refusal costs no work.
    let mut decompressed = 0u64;
    each_chunk(blob, |chunk| {
        decompressed = decompressed.saturating_add(if chunk.is_compressed { chunk.plain_length } else { 0 });
        limits::DECOMPRESSED_BYTES.check(decompressed).map(drop)
    })?;

    let (mut buffer, mut names) = (Vec::new(), 0);
    each_chunk(blob, |chunk| {
        let mut rest = chunk.plain(&mut buffer)?;
        names += memchr::memchr_iter(SEPARATOR, rest).count() as u64 + 1;
        limits::LISTED_NAMES.check(names)?;
        while !rest.is_empty() {
            let length = memchr::memchr(SEPARATOR, rest).unwrap_or(rest.len());
            if limits::NAME_BYTES.check(length as u64)? > 0 {
                each(&rest[..length]);
            }
            rest = rest.get(length + 1..).unwrap_or_default();
        }
        Ok(())
    })
}

/// `names` as one plain chunk, which an LLVM built without zlib reads too.
pub fn names_blob(names: &[Vec<u8>]) -> Vec<u8> {
    let payload = names.join(&SEPARATOR);
    if payload.is_empty() {
        return payload;
    }
    let (mut blob, mut length) = (Vec::new(), payload.len());
    while length >= 0x80 {
        blob.push(length as u8 | 0x80);
        length >>= 7;
    }
    blob.extend([length as u8, 0]);
    blob.extend(payload);
    blob
}

fn each_chunk<'a>(mut blob: &'a [u8], mut each: impl FnMut(Chunk<'a>) -> Result<()>) -> Result<()> {
    // Linkers pad between chunks with zeros.
    while let Some(start) = blob.iter().position(|&byte| byte != 0) {
        blob = &blob[start..];
        each(Chunk::take(&mut blob).ok_or_else(|| damaged("a chunk runs past its end"))?)?;
    }
    Ok(())
}

impl<'a> Chunk<'a> {
    fn take(blob: &mut &'a [u8]) -> Option<Self> {
        let (plain_length, compressed_length) = (take_leb128(blob)?, take_leb128(blob)?);
        let is_compressed = compressed_length != 0;
        let stored = usize::try_from(if is_compressed { compressed_length } else { plain_length }).ok()?;
        Some(Self { plain_length, is_compressed, payload: blob.split_off(..stored)? })
    }

    fn plain<'s>(&'s self, buffer: &'s mut Vec<u8>) -> Result<&'s [u8]> {
        if !self.is_compressed {
            return Ok(self.payload);
        }
        buffer.clear();
        // Asking for one byte more makes the decoder reach the checksum, and exposes a longer stream.
        match ZlibDecoder::new(self.payload).take(self.plain_length + 1).read_to_end(buffer) {
            Ok(length) if length as u64 == self.plain_length => Ok(buffer),
            Ok(_) => Err(damaged("a chunk does not decompress to its stated length")),
            Err(error) => Err(damaged(&error.to_string())),
        }
    }
}

fn take_leb128(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..63).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

fn damaged(cause: &str) -> Error {
    Error::malformed(format!("the list of names is damaged: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::error::ErrorKind;

    fn names(blob: &[u8]) -> Result<Vec<Vec<u8>>> {
        let mut names = Vec::new();
        read_names(blob, |name| names.push(name.to_vec())).map(|()| names)
    }

    fn compressed(plain: &[u8], stated_length: u8) -> Vec<u8> {
        let mut payload = Vec::new();
        flate2::read::ZlibEncoder::new(plain, Default::default()).read_to_end(&mut payload).unwrap();
        [&[stated_length, payload.len() as u8], &payload[..]].concat()
    }

    #[test]
    fn reads_plain_and_compressed_chunks_between_padding() {
        let long = vec![b'x'; 300];
        let plain = names_blob(&[b"a".to_vec(), long.clone()]);
        let blob = [&[0][..], &plain, &[0, 0], &compressed(b"b\x01c", 3), &[0]].concat();
        assert_eq!(names(&blob).unwrap(), [b"a".to_vec(), long, b"b".to_vec(), b"c".to_vec()]);
    }

    #[test]
    fn refuses_lengths_that_lie() {
        for blob in [b"\x05\0abc".to_vec(), vec![0xff; 20], compressed(b"abc", 2), compressed(b"abc", 4)] {
            assert_eq!(names(&blob).unwrap_err().kind(), ErrorKind::Malformed, "{blob:?}");
        }
        assert_eq!(names(b"\xff\xff\xff\xff\x7f\x01x").unwrap_err().kind(), ErrorKind::Limit);
    }
}
