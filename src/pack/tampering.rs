//! Changes packs and receipts beneath their checksums, which would otherwise stop every change that a test makes.

use super::block::{seal, seal_plain, unseal, unseal_plain};
use super::receipt::SIGNATURE as RECEIPT_SIGNATURE;
use super::stored::Head;
use super::write::{front, listed};
use crate::base::io::PACK_SIGNATURE;

/// A sound `pack` of the newest version, with the contents of its head (for a `place` of 0) or of a block changed.
pub fn tampered_pack(pack: &[u8], place: usize, change: impl FnOnce(Vec<u8>) -> Vec<u8>) -> Vec<u8> {
    let changed = |block: &[u8]| seal_plain(&change(unseal_plain(block).unwrap())).unwrap();
    let (length, rest) = pack[PACK_SIGNATURE.len() + 4..].split_first_chunk().unwrap();
    let (sealed_head, rest) = rest[16..].split_at(u32::from_le_bytes(*length) as usize);
    let mut head: Head = unseal(sealed_head).unwrap();
    let (indexes, mut rest) =
        rest.split_at(head.trainings.iter().map(|it| it.index_entries as usize * 8).sum());
    let Some(place) = (place % (head.blocks.len() + 1)).checked_sub(1) else {
        return [&front(&changed(sealed_head), indexes), rest].concat();
    };
    let mut blocks =
        Vec::from_iter(head.blocks.iter().map(|it| rest.split_off(..it.bytes as usize).unwrap().to_vec()));
    blocks[place] = changed(&blocks[place]);
    head.blocks[place] = listed(&blocks[place]);
    [front(&seal(&head).unwrap(), indexes), blocks.concat()].concat()
}

pub fn tampered_receipt(receipt: &[u8], change: impl FnOnce(Vec<u8>) -> Vec<u8>) -> Vec<u8> {
    let (start, block) = receipt.split_at(RECEIPT_SIGNATURE.len() + 4);
    [start, &seal_plain(&change(unseal_plain(block).unwrap())).unwrap()].concat()
}
