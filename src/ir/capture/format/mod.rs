//! The capture format: one self-contained file for each unit.
//!
//! The header is the signature, the version, the fingerprint after its length, and from version 2 the origin after its
//! length and a CRC-32 of all that. Those numbers have 32 bits, and are little-endian. The version's stored types
//! follow, in postcard encoding inside a zlib stream, whose checksum guards them.

mod fields;
mod v1;
mod v2;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;

use self::fields::damaged;
use super::Unit;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::limits::Limit;
use crate::base::io::{Cursor, Input, limits, write_atomically};
use crate::symbol::NameHash;

pub const UNIT_EXTENSION: &str = "profunit";
const SIGNATURE: &[u8] = b"\x89profport unit\r\n";
/// The version that is written.
pub const UNIT_VERSION: u32 = 2;
const LARGEST_EXPANSION: u64 = 64;
const ALWAYS_INFLATED: u64 = 1 << 25;

/// The file of the unit that `key` identifies, such as the path of its object.
pub fn unit_path(folder: &Path, key: &str) -> PathBuf {
    let last_part = key.rsplit(['/', '\\']).next().unwrap_or_default();
    let portable = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let label: String = last_part.chars().take(48).map(portable).collect();
    folder.join(format!("{label}-{:016x}.{UNIT_EXTENSION}", NameHash::of(key.as_bytes()).0))
}

/// Writes a unit whole or not at all. `fingerprint` is whatever tells the caller later that it is up to date.
pub fn store_unit(folder: &Path, key: &str, unit: &Unit, fingerprint: &[u8]) -> Result<()> {
    let plain = unit.to_plain()?;
    std::fs::create_dir_all(folder).map_err(|error| Error::io("create", folder, &error))?;
    write_atomically(&unit_path(folder, key), |file| {
        let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
        let header =
            [SIGNATURE, &UNIT_VERSION.to_le_bytes(), &sized(fingerprint), &sized(&unit.origin)].concat();
        file.write_all(&header)?;
        file.write_all(&crc32fast::hash(&header).to_le_bytes())?;
        let mut payload = deflate(&plain, Compression::new(3))?;
        if plain.len() as u64 > most_inflated(&payload) {
            payload = deflate(&plain, Compression::none())?;
        }
        file.write_all(&payload)
    })
}

/// The fingerprint that a unit was stored with, if it is there, undamaged and in the current format.
pub fn stored_fingerprint(unit_path: &Path) -> Option<Vec<u8>> {
    let input = Input::open(unit_path).ok()?;
    let Parts { version, fingerprint, payload, .. } = split(input.bytes()).ok()?;
    (version == UNIT_VERSION && inflate(payload).is_ok()).then(|| fingerprint.to_vec())
}

/// The fingerprint in a unit's header, whatever its version.
pub(super) fn fingerprint_in(bytes: &[u8]) -> Option<&[u8]> {
    split(bytes).ok().map(|parts| parts.fingerprint)
}

impl Unit {
    /// Reads the bytes of a stored unit.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let Parts { version, origin, payload, .. } = split(bytes)?;
        Ok(Self { origin: origin.to_vec(), ..Self::from_plain(version, &inflate(payload)?)? })
    }

    /// All of a valid unit but its origin, in the current version and not compressed.
    pub fn to_plain(&self) -> Result<Vec<u8>> {
        let plain = v2::write(self).map_err(|error| Error::malformed(error.to_string()))?;
        limits::UNIT_BYTES.check(plain.len() as u64).map(|_| plain)
    }

    /// Reads what `to_plain` gave when the format was at `version`.
    pub fn from_plain(version: u32, plain: &[u8]) -> Result<Self> {
        let unit = if known(version)? == 1 { v1::read(plain) } else { v2::read(plain) }?;
        unit.validate().map_err(damaged)?;
        Ok(unit)
    }
}

struct Parts<'a> {
    version: u32,
    fingerprint: &'a [u8],
    origin: &'a [u8],
    payload: &'a [u8],
}

fn split(bytes: &[u8]) -> Result<Parts<'_>> {
    let mut cursor = Cursor::new(bytes, false);
    if cursor.take(SIGNATURE.len() as u64, "the signature")? != SIGNATURE {
        return Err(damaged("it does not start with the signature"));
    }
    let version = known(cursor.u32("the version")?)?;
    let mut sized = |field| cursor.u32(field).and_then(|length| cursor.take(length.into(), field));
    let (fingerprint, mut origin) = (sized("the fingerprint")?, &[][..]);
    if version > 1 {
        origin = sized("the origin")?;
        if crc32fast::hash(&bytes[..cursor.offset()]) != cursor.u32("the header's checksum")? {
            return Err(damaged("its header does not match its checksum"));
        }
    }
    Ok(Parts { version, fingerprint, origin, payload: cursor.rest() })
}

fn known(version: u32) -> Result<u32> {
    if (1..=UNIT_VERSION).contains(&version) {
        return Ok(version);
    }
    let cause = format!(
        "is a captured unit of format version {version}, and this profport reads 1 to {UNIT_VERSION}"
    );
    Err(Error::new(ErrorKind::Unsupported, cause)
        .with_advice("Use the profport that wrote it, or capture the build again."))
}

/// A small file must not be able to claim the memory that a very large unit may.
fn most_inflated(payload: &[u8]) -> u64 {
    (payload.len() as u64 * LARGEST_EXPANSION).clamp(ALWAYS_INFLATED, limits::UNIT_BYTES.most)
}

fn deflate(plain: &[u8], level: Compression) -> std::io::Result<Vec<u8>> {
    let mut stream = ZlibEncoder::new(Vec::new(), level);
    stream.write_all(plain)?;
    stream.finish()
}

fn inflate(payload: &[u8]) -> Result<Vec<u8>> {
    let (mut plain, limit) = (Vec::new(), Limit { most: most_inflated(payload), ..limits::UNIT_BYTES });
    ZlibDecoder::new(payload).take(limit.most + 1).read_to_end(&mut plain).map_err(damaged)?;
    limit.check(plain.len() as u64)?;
    Ok(plain)
}
