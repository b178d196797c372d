//! The flags by which CodeView says that a COFF object had a profile, and that a function got counts.

use foldhash::HashMap;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

use crate::base::error::Result;
use crate::base::io::Cursor;
use crate::binary::parsed::{Binary, damaged};

const SIGNATURE: u32 = 4;
const SYMBOLS_SUBSECTION: u32 = 0xf1;
const COMPILER_RECORD: u16 = 0x113c;
const PROCEDURE_RECORDS: [u16; 4] = [0x110f, 0x1110, 0x1146, 0x1147];
const FRAME_RECORD: u16 = 0x1012;
/// Where a procedure record has its address, and a frame record its flags.
const ADDRESS_OFFSET: usize = 28;
const FRAME_FLAGS_OFFSET: u64 = 22;
const GIVEN_A_PROFILE: u32 = 1 << 18;
const HAS_COUNTS: u32 = 1 << 19;

#[derive(Debug, Default)]
pub struct PgoFlags {
    pub was_given_profile: Option<bool>,
    /// By section and address.
    pub has_counts: HashMap<(usize, u64), bool>,
}

pub fn read(binary: &Binary<'_>) -> Result<PgoFlags> {
    let mut flags = PgoFlags::default();
    for section in binary.file.sections().filter(|section| section.name() == Ok(".debug$S")) {
        let place = |(offset, relocation): (u64, object::Relocation)| {
            let RelocationTarget::Symbol(index) = relocation.target() else { return None };
            let symbol = binary.file.symbol_by_index(index).ok()?;
            Some((offset as usize, (symbol.section_index()?.0, symbol.address())))
        };
        let places: HashMap<_, _> = section.relocations().filter_map(place).collect();
        let mut bytes = Cursor::new(section.data().map_err(damaged("CodeView section"))?, false);
        if bytes.u32("a CodeView section").ok() != Some(SIGNATURE) {
            continue;
        }
        while !bytes.rest().is_empty() {
            let (kind, length) = (bytes.u32("a CodeView subsection")?, bytes.u32("a CodeView subsection")?);
            let records = bytes.split(length.into(), "a CodeView subsection")?;
            bytes.take(u64::from(length.wrapping_neg() % 4).min(bytes.rest().len() as u64), "padding")?;
            if kind == SYMBOLS_SUBSECTION {
                flags.add_records(records, &places)?;
            }
        }
    }
    Ok(flags)
}

impl PgoFlags {
    fn add_records(&mut self, mut records: Cursor<'_>, places: &HashMap<usize, (usize, u64)>) -> Result<()> {
        const FIELD: &str = "a CodeView record";
        let mut procedure = None;
        while !records.rest().is_empty() {
            let length = records.u16(FIELD)?;
            let mut record = records.split(length.into(), FIELD)?;
            match record.u16(FIELD)? {
                COMPILER_RECORD => self.was_given_profile = Some(record.u32(FIELD)? & GIVEN_A_PROFILE != 0),
                FRAME_RECORD => {
                    record.take(FRAME_FLAGS_OFFSET, FIELD)?;
                    let has_counts = record.u32(FIELD)? & HAS_COUNTS != 0;
                    self.has_counts.extend(procedure.take().map(|&place| (place, has_counts)));
                }
                kind if PROCEDURE_RECORDS.contains(&kind) => {
                    procedure = places.get(&(record.offset() + ADDRESS_OFFSET))
                }
                _ => {}
            }
        }
        Ok(())
    }
}
