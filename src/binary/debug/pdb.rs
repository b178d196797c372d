//! A PDB: which link it is from, and its public symbols.

use std::io::Cursor;

use pdb2::{FallibleIterator, MachineType, PDB, SymbolData};

use super::pdb_functions::PdbFunctions;
use super::pdb_modules;
use crate::base::error::Result;
use crate::binary::BuiltUnit;
use crate::binary::linker_names::Decoration;
use crate::binary::parsed::damaged;
use crate::binary::symbols::{Listed, Symbols};

const PUBLIC_KIND: u16 = 0x110e;

/// The GUID and age, as the image states them.
pub fn identity(bytes: &[u8]) -> Result<([u8; 16], u32)> {
    let read = || -> pdb2::Result<_> {
        let mut file = PDB::open(Cursor::new(bytes))?;
        let information = file.pdb_information()?;
        // Tools that edit a PDB after the link raise this age, but not the other.
        Ok((information.guid.to_bytes_le(), file.debug_information()?.age().unwrap_or(information.age)))
    };
    read().map_err(damaged("PDB"))
}

/// An open PDB.
#[derive(Debug)]
pub struct Pdb<'a> {
    file: PDB<'a, Cursor<&'a [u8]>>,
    machine: Option<MachineType>,
}

impl<'a> Pdb<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let mut file = PDB::open(Cursor::new(bytes)).map_err(damaged("PDB"))?;
        let machine = file.debug_information().map_err(damaged("PDB"))?.machine_type().ok();
        Ok(Self { file, machine })
    }

    pub fn pointer_bits(&self) -> Option<u8> {
        match self.machine? {
            MachineType::X86 | MachineType::ArmNT => Some(32),
            MachineType::Amd64 | MachineType::Arm64 => Some(64),
            _ => None,
        }
    }

    pub fn publics(&mut self) -> Result<Symbols<'static>> {
        let table = self.file.global_symbols().map_err(damaged("PDB"))?;

        let mut listed = Vec::new();
        let mut records = table.iter().filter(|record| Ok(record.raw_kind() == PUBLIC_KIND));
        while let Some(record) = records.next().map_err(damaged("PDB"))? {
            if let Ok(SymbolData::Public(public)) = record.parse() {
                let place = (public.offset.section.into(), public.offset.offset.into());
                listed.push(Listed {
                    name: public.name.as_bytes(),
                    is_code: public.function || public.code,
                    is_local: false,
                    place,
                });
            }
        }
        let is_i386 = self.machine == Some(MachineType::X86);
        Ok(Symbols::listed(&listed, if is_i386 { Decoration::CoffI386 } else { Decoration::Coff }))
    }

    pub fn units(&mut self) -> Result<Vec<BuiltUnit>> {
        let publics = self.publics()?;
        pdb_modules::units(&mut self.file, &publics).map_err(damaged("PDB"))
    }

    /// The functions that `symbols` lacks, or `None` for a PDB of public symbols alone.
    /// Local symbols, which come from a linker map, gain their source file.
    pub fn undecorated(&mut self, symbols: &mut Symbols<'_>) -> Result<Option<PdbFunctions>> {
        let is_64_bit = self.pointer_bits() != Some(32);
        pdb_modules::read(&mut self.file, symbols, is_64_bit).map_err(damaged("PDB"))
    }
}
