//! The list of build ids that raw and indexed profiles carry.

use crate::base::error::Result;
use crate::base::io::Cursor;

/// Reads `list` to its end.
pub fn read(mut list: Cursor<'_>) -> Result<Vec<Vec<u8>>> {
    let mut ids = Vec::new();
    while !list.rest().is_empty() {
        let length = list.u64("the length of a binary id")?;
        let id = list.take(length, "a binary id")?;
        ids.extend((!id.is_empty()).then(|| id.to_vec()));
        // LLVM 13 left out the padding.
        let padding = (id.len().wrapping_neg() % 8).min(list.rest().len());
        list.take(padding as u64, "padding")?;
    }
    Ok(ids)
}

pub fn encode(ids: &[Vec<u8>]) -> Vec<u8> {
    let mut list = Vec::new();
    for id in ids {
        list.extend((id.len() as u64).to_le_bytes());
        list.extend(id);
        list.resize(list.len().next_multiple_of(8), 0);
    }
    list
}
