//! The source files that each module of a PDB lists, with their checksums.
//!
//! `pdb2` panics if a module's line data extends past its stream, so these records are read here.

use std::ops::Range;

use pdb2::{StreamIndex, StringRef};

use super::pdb_types::Reader;

const DBI_HEADER_BYTES: usize = 64;
const MODULE_HEADER_BYTES: usize = 64;
const DEBUG_S_FILECHKSMS: u32 = 0xf4;
const CHECKSUM_MD5: u8 = 1;

/// Returns each module's stream and the range of its line data, in the order of the modules in `dbi_stream`.
pub fn list_line_data(dbi_stream: &[u8]) -> impl Iterator<Item = (StreamIndex, Range<usize>)> {
    let mut reader = Reader::new(dbi_stream.get(DBI_HEADER_BYTES..).unwrap_or_default());
    std::iter::from_fn(move || {
        let mut header = Reader::new(&reader.read_bytes(MODULE_HEADER_BYTES)?[34..]);
        let name_bytes = reader.read_name()?.len() + reader.read_name()?.len() + 2;
        reader.skip_padding(name_bytes);
        let stream = StreamIndex(header.read_u16()?);
        let [symbol_bytes, old_line_bytes, line_bytes] =
            [(); 3].map(|()| header.read_u32().unwrap_or(0) as usize);
        let start = symbol_bytes.saturating_add(old_line_bytes);
        Some((stream, start..start.saturating_add(line_bytes)))
    })
}

/// Returns the name and the MD5 digest of each file in `line_data` that has one, up to the first damaged entry.
pub fn list_md5_checksums(line_data: &[u8]) -> impl Iterator<Item = (StringRef, [u8; 16])> {
    let mut reader = Reader::new(line_data);
    let mut subsections = std::iter::from_fn(|| {
        let (kind, byte_count) = (reader.read_u32()?, reader.read_u32()? as usize);
        let contents = reader.read_bytes(byte_count)?;
        reader.skip_padding(byte_count);
        Some((kind, contents))
    });
    let contents = subsections.find(|&(kind, _)| kind == DEBUG_S_FILECHKSMS).map(|(_, contents)| contents);
    let mut reader = Reader::new(contents.unwrap_or_default());
    let entries = std::iter::from_fn(move || {
        let (name, [byte_count, kind]) = (StringRef(reader.read_u32()?), reader.read_u16()?.to_le_bytes());
        let checksum = reader.read_bytes(byte_count.into())?;
        reader.skip_padding(6 + checksum.len());
        Some(checksum.try_into().ok().filter(|_| kind == CHECKSUM_MD5).map(|md5| (name, md5)))
    });
    entries.flatten()
}
