//! Writes text profiles line for line as llvm-profdata does, so that the two can be compared.

use std::io::{self, Write};
use std::path::Path;

use foldhash::HashMap;
use rayon::prelude::*;

use super::keywords::{FLAG_HEADERS, TRACES_HEADER, UNKNOWN_NAME};
use super::read::continues_a_record;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{FileKind, printable};
use crate::profile::values::Group;
use crate::profile::{Flags, Profile, Record, ValueKind};
use crate::symbol::NameHash;

/// A profile that is known to have a text form.
#[derive(Debug)]
pub struct Writer<'p, 'a> {
    profile: &'p Profile<'a>,
    names: HashMap<NameHash, &'p [u8]>,
}

impl<'p, 'a> Writer<'p, 'a> {
    /// Refuses names that would read back as something else, and warns of what text cannot hold.
    pub fn new(profile: &'p Profile<'a>, warnings: &mut Vec<String>) -> Result<Self> {
        if let Some((_, name)) = profile.known_names().find(|(_, name)| !fits_on_a_line(name)) {
            let cause = format!("the name `{}` cannot be written in a text profile", printable(name));
            return Err(Error::new(ErrorKind::Unsupported, cause).with_advice("Remove --text."));
        }
        let writer = Self { profile, names: profile.known_names().collect() };

        let in_sites = profile.records.iter().flat_map(Record::references);
        let in_traces = profile.traces.iter().flat_map(|trace| &trace.functions);
        let nameless = in_sites.filter(|hash| hash.0 != 0 && writer.name(hash.0) == UNKNOWN_NAME).count()
            + in_traces.filter(|&&hash| hash.0 != 0 && writer.name_in_trace(hash) == UNKNOWN_NAME).count();
        if nameless > 0 {
            warnings.push(format!(
                "text refers to functions and vtables by name, so references without one are lost: {nameless}"
            ));
        }
        if profile.flags.has(Flags::ENTRY_COVERAGE) {
            warnings.push("the text format has no flag for function-entry coverage".to_owned());
        }
        if profile.records.iter().any(|record| !record.bitmaps().uniformity.is_empty()) {
            warnings.push("the text format cannot store the uniformity bits of GPU code".to_owned());
        }
        Ok(writer)
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut unwritten = self.profile.flags;
        for (header, flags, comment) in FLAG_HEADERS {
            if unwritten.0 & flags.0 == flags.0 {
                unwritten = unwritten.without(flags);
                writeln!(out, "# {comment}\n:{header}")?;
            }
        }
        if unwritten.has(Flags::TEMPORAL) {
            unwritten = unwritten.without(Flags::TEMPORAL);
            self.write_traces(out)?;
        }
        let mut records: Vec<&Record<'_>> = self.profile.records.iter().collect();
        records.par_sort_unstable_by_key(|record| (record.name(), record.cfg_hash()));
        if unwritten == self.profile.flags && !records.first().is_some_and(|it| can_open_a_file(it.name())) {
            writeln!(out, ":fe")?;
        }
        records.into_iter().try_for_each(|record| self.write_record(record, out))
    }

    fn write_traces(&self, out: &mut dyn Write) -> io::Result<()> {
        let traces = self.profile.traces.iter().filter(|trace| !trace.functions.is_empty());
        writeln!(out, ":{TRACES_HEADER}\n# Num Temporal Profile Traces:\n{}", traces.clone().count())?;
        writeln!(out, "# Temporal Profile Trace Stream Size:\n{}", self.profile.traces_seen)?;
        for trace in traces {
            writeln!(out, "# Weight:\n{}", trace.weight)?;
            for &function in &trace.functions {
                out.write_all(self.name_in_trace(function))?;
                out.write_all(b",")?;
            }
            writeln!(out)?;
        }
        writeln!(out)
    }

    fn write_record(&self, record: &Record<'_>, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(record.name())?;
        writeln!(out, "\n# Func Hash:\n{}", record.cfg_hash().0)?;
        writeln!(out, "# Num Counters:\n{}\n# Counter Values:", record.counters().len())?;
        record.counters().try_for_each(|count| writeln!(out, "{count}"))?;

        let bitmap = record.bitmaps().conditions;
        if !bitmap.is_empty() {
            writeln!(out, "# Num Bitmap Bytes:\n${}\n# Bitmap Byte Values:", bitmap.len())?;
            bitmap.iter().try_for_each(|byte| writeln!(out, "{byte:#x}"))?;
            writeln!(out)?;
        }
        let kinds = record.value_groups().count();
        if kinds > 0 {
            writeln!(out, "# Num Value Kinds:\n{kinds}")?;
            record.value_groups().try_for_each(|group| self.write_sites(group, out))?;
        }
        writeln!(out)
    }

    fn write_sites(&self, group: Group<'_>, out: &mut dyn Write) -> io::Result<()> {
        let label = match group.kind {
            ValueKind::IndirectCall => "IPVK_IndirectCallTarget",
            ValueKind::MemorySize => "IPVK_MemOPSize",
            ValueKind::Vtable => "IPVK_VTableTarget",
        };
        writeln!(
            out,
            "# ValueKind = {label}:\n{}\n# NumValueSites:\n{}",
            group.kind as u8,
            group.lengths.len()
        )?;
        for site in group.sites() {
            writeln!(out, "{}", site.len())?;
            for (value, count) in site {
                if group.kind.holds_names() {
                    out.write_all(self.name(value))
                } else {
                    write!(out, "{value}")
                }?;
                writeln!(out, ":{count}")?;
            }
        }
        Ok(())
    }

    fn name(&self, hash: u64) -> &'p [u8] {
        self.names.get(&NameHash(hash)).copied().unwrap_or(UNKNOWN_NAME)
    }

    fn name_in_trace(&self, hash: NameHash) -> &'p [u8] {
        Some(self.name(hash.0)).filter(|name| !name.contains(&b',')).unwrap_or(UNKNOWN_NAME)
    }
}

fn fits_on_a_line(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !b"#:".contains(first))
        && name.trim_ascii().len() == name.len()
        && !name.iter().any(u8::is_ascii_control)
        && !continues_a_record(name)
}

/// Whether a file that starts with this name, and no header, is still recognised as text.
fn can_open_a_file(name: &[u8]) -> bool {
    name.is_ascii() && FileKind::of(&[name, b"\n"].concat(), Path::new("")) == FileKind::Text
}
