//! Passes a pack to all the code that trusts one. For tests and the fuzzer, to which a panic is a finding.

use super::read::{Pack, Packed};
use super::unit::port_unit;
use crate::base::error::Result;
use crate::base::io::Input;
use crate::ir::capture::Unit;
use crate::pairing::rules::Rules;

/// Has a training on Linux and one on Windows.
pub const PACK: &[u8] = include_bytes!("../../fixtures/calc/both-version-4.profpack");
pub const PACK_V2: &[u8] = include_bytes!("../../fixtures/calc/both-version-2.profpack");
pub const PACK_V1: &[u8] = include_bytes!("../../fixtures/calc/linux-version-1.profpack");
/// Each is of the pack of its version.
pub const RECEIPT: &[u8] = include_bytes!("../../fixtures/calc/windows-version-2.profreceipt");
pub const RECEIPT_V1: &[u8] = include_bytes!("../../fixtures/calc/windows-version-1.profreceipt");
pub const WINDOWS: &[u8] = include_bytes!("../../fixtures/calc/windows-version-1.profunit");

pub fn pack(bytes: &[u8]) -> Result<()> {
    let input = Input::from_bytes("pack", bytes.into());
    let (pack, rules) = (Pack::open(&input)?, Rules::load(&[] as &[&str])?);
    let whole = pack.trainings.iter().map(Packed::unpack).collect::<Result<Vec<_>>>();
    whole.iter().for_each(|trainings| drop(super::lengths::factors(trainings)));
    let (profile, _) = port_unit(&pack, vec![Unit::decode(WINDOWS)?], &rules)?;
    let options = crate::profile::WriteOptions { keep_summary: true, ..Default::default() };
    crate::profile::to_bytes(&profile, &options).and(whole).map(drop)
}
