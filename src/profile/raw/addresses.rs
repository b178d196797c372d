//! Turns the run-time addresses in a raw profile's value sites into name hashes.

use foldhash::{HashMap, HashMapExt};

use super::sections::Sections;
use crate::base::error::Result;
use crate::profile::ValueKind;
use crate::profile::layout::RawRecord;
use crate::symbol::NameHash;

/// A program built by `train` stores an address as this base plus its 32-bit signed distance from the names section, so
/// that the values of processes with different load addresses can be merged. See `launcher/runtime_hook.c`.
const RELATIVE_ADDRESS_BASE: u64 = 0xfe00_0000_8000_0000;

/// What one binary's addresses stand for. Calls into another binary stay unknown.
pub struct Addresses {
    functions: HashMap<u64, NameHash>,
    /// Start, size and name, in order.
    vtables: Vec<(u64, u64, NameHash)>,
    names_address: u64,
}

impl Addresses {
    pub fn of(sections: &Sections<'_>, records: &[RawRecord]) -> Result<Self> {
        let addressed = records.iter().filter(|record| record.function_address != 0);
        let mut functions = HashMap::with_capacity(addressed.clone().count());
        for record in addressed {
            // Where the linker folded functions into one, LLVM takes the smallest hash.
            let name = functions.entry(record.function_address).or_insert(record.name_hash);
            *name = record.name_hash.min(*name);
        }
        let (mut section, mut vtables) = (sections.vtables.clone(), Vec::new());
        while !section.rest().is_empty() {
            let mut record = section.split(sections.machine.vtable_stride() as u64, "a vtable")?;
            let name = NameHash(record.u64("a vtable")?);
            let start = match sections.machine.pointer_bytes {
                8 => record.u64("a vtable")?,
                _ => record.u32("a vtable")?.into(),
            };
            vtables.push((start, record.u32("a vtable")?.into(), name));
        }
        vtables.retain(|&(start, ..)| start != 0);
        vtables.sort_unstable();
        Ok(Self { functions, vtables, names_address: sections.names_address })
    }

    /// The value as an indexed profile holds it.
    pub fn resolve(&self, kind: ValueKind, value: u64) -> u64 {
        let value = match i32::try_from(value.wrapping_sub(RELATIVE_ADDRESS_BASE).cast_signed()) {
            Ok(distance) => self.names_address.wrapping_add_signed(distance.into()),
            Err(_) => value,
        };
        match kind {
            ValueKind::MemorySize => value,
            ValueKind::IndirectCall => self.functions.get(&value).map_or(0, |name| name.0),
            ValueKind::Vtable => {
                let before = &self.vtables[..self.vtables.partition_point(|&(start, ..)| start <= value)];
                before.last().filter(|&&(start, size, _)| value - start < size).map_or(0, |(.., name)| name.0)
            }
        }
    }
}
