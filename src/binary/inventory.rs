//! One image or object as a target: its records if it is instrumented, else its symbols and debug info.

use foldhash::HashSet;
use object::{Object, ObjectSection, SectionKind};
use rayon::prelude::*;

use super::debug::{GivenFiles, Wanted};
use super::instrumented::Records;
use super::parsed::Binary;
use super::symbols::{CodeSymbol, Symbols};
use super::{Container, Evidence, Target, TargetFunction, abi, debug, instrumented};
use crate::base::error::Result;
use crate::base::text::path_text;
use crate::symbol::{Abi, Os, PgoName, Platform};

/// Instrumented code takes under 100 bytes a counter; a static C++ or Rust runtime adds a fixed amount.
const MOST_CODE_BYTES_PER_COUNTER: u64 = 1 << 10;
const MOST_RUNTIME_CODE_BYTES: u64 = 1 << 21;

impl Binary<'_> {
    pub fn target(&self, given: &GivenFiles) -> Result<Target> {
        let mut symbols = Symbols::read(self)?;
        let mut target = Target::new(self.path, self.container, symbols.evidence, self.platform());
        target.is_object = !self.is_image();
        let records = instrumented::read(self, symbols.version_word, &mut target)?;
        // Beside records, debug info could add only the names of functions that were left uninstrumented.
        let wanted = if records.is_some() { Wanted::Symbols } else { Wanted::Everything };
        let described = debug::read(self, given, wanted, &mut symbols, &mut target)?;
        match records {
            Some(records) => self.add_records(records, &symbols.code, &mut target),
            None => (target.evidence, target.functions) = described.functions_with(&symbols),
        }
        target.vtables.extend(symbols.vtables);
        if self.container == Container::Coff {
            let names = target.functions.iter().map(|function| &*function.name);
            target.platform.abi = abi::of_names(names).or_else(|| abi::of_runtime(&self.file));
        }
        Ok(target.tidied())
    }

    fn platform(&self) -> Platform {
        let (os, abi) = match self.container {
            Container::Coff => (Os::Windows, None),
            Container::MachO => (Os::Darwin, Some(Abi::Itanium)),
            _ => (Os::Linux, Some(Abi::Itanium)),
        };
        Platform { os: Some(os), abi, pointer_bits: Some(self.pointer_bytes() * 8) }
    }

    /// Makes the records the target's functions, and sets apart whatever else the binary defines.
    fn add_records(&self, records: Records, code: &[CodeSymbol<'_>], target: &mut Target) {
        let recorded: HashSet<&[u8]> =
            records.functions.iter().map(|function| PgoName::split(&function.name).symbol).collect();
        // An alias, such as a complete constructor, has no record of its own.
        let recorded_places: HashSet<_> = code
            .iter()
            .filter(|symbol| recorded.contains(&*symbol.name))
            .map(|symbol| symbol.place)
            .collect();
        let unrecorded = code.par_iter().filter(|symbol| !recorded_places.contains(&symbol.place));
        target.uninstrumented = unrecorded.map(CodeSymbol::function).collect();
        if self.is_image() && self.has_far_more_code_than(&records.functions) {
            target.warn(format_args!(
                "most of its code is not instrumented: only {} functions are. If the rest is yours, give \
                 every file and library the instrumentation flag",
                records.functions.len()
            ));
        }
        if !self.is_image() {
            let name = path_text(self.path);
            target.raw_versions.extend(records.raw_version.map(|version| (version, name)));
        }
        target.evidence = Evidence::Instrumented;
        target.flags = records.flags;
        target.raw_version = records.raw_version;
        target.functions = records.functions;
    }

    fn has_far_more_code_than(&self, functions: &[TargetFunction]) -> bool {
        let counters: u64 = functions
            .iter()
            .filter_map(|function| function.shape)
            .map(|shape| u64::from(shape.counters))
            .sum();
        let code = self.file.sections().filter(|section| section.kind() == SectionKind::Text);
        let code_bytes = code.map(|section| section.size()).fold(0, u64::saturating_add);
        code_bytes.saturating_sub(MOST_RUNTIME_CODE_BYTES) / MOST_CODE_BYTES_PER_COUNTER > counters
    }
}
