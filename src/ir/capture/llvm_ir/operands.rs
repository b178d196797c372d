//! Fingerprints of what instructions work on, which tell `log(1)` from `log(2)` and `a++` from `b++`.
//!
//! Types, registers and the numbers that a compiler gives to literals stay out of them. They are stored, so a
//! change to how they are computed loses their help for older captures.

use foldhash::HashMap;

use super::syntax::{global, items, name, value};

/// The fingerprints of one function's values. 0 stands for none.
#[derive(Default)]
pub struct Operands<'a>(HashMap<&'a [u8], u32>);

impl<'a> Operands<'a> {
    /// Notes an instruction, and gives its fingerprint. `literals` has the module's strings by their variables.
    pub fn of(&mut self, result: Option<&'a [u8]>, list: &[u8], literals: &HashMap<&[u8], u32>) -> u8 {
        let of_operand = |operand: &[u8]| match (global(operand), value(operand)) {
            (Some(variable), last) => {
                let field = last.strip_suffix(b")").map_or(0, crc32fast::hash);
                literals.get(variable).copied().unwrap_or_else(|| crc32fast::hash(variable)) ^ field
            }
            (_, [b'%', local @ ..]) => self.0.get(name(local).0).copied().unwrap_or(0),
            (_, number @ ([b'1'..=b'9' | b'-', ..] | [b'0', b'x', ..])) if !operand.starts_with(b"align") => {
                crc32fast::hash(number)
            }
            _ => 0,
        };
        let known = items(list).map(of_operand).filter(|&hash| hash != 0);
        let hash = known.fold(0u32, |before, hash| before.rotate_left(7).wrapping_add(hash));
        self.0.extend(result.filter(|_| hash != 0).map(|result| (result, hash)));
        if hash == 0 { 0 } else { (hash % 255) as u8 + 1 }
    }
}
