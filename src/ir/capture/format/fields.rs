//! Takes the values of a payload, whatever its version.

use serde::de::DeserializeOwned;

use crate::base::error::{Error, Result};
use crate::base::io::limits;

pub fn take<T: DeserializeOwned>(rest: &mut &[u8]) -> Result<T> {
    let value;
    (value, *rest) = postcard::take_from_bytes(rest).map_err(damaged)?;
    Ok(value)
}

/// An entry of one byte can take dozens in memory, so a table's length is checked before it is read.
pub fn take_table<T: DeserializeOwned>(rest: &mut &[u8]) -> Result<Vec<T>> {
    limits::UNIT_ENTRIES.check(postcard::from_bytes(rest).map_err(damaged)?)?;
    take(rest)
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::malformed(format!("is a damaged captured unit: {cause}")).with_advice("Capture the build again.")
}
