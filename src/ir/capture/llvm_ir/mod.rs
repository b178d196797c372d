//! Reads the textual IR that the compiler prints after its instrumenting pass, LLVM 14 to 23.
//!
//! It is no general IR parser: it knows the few instructions that matter, and passes over the rest.

mod condition;
mod frames;
mod function;
mod metadata;
mod module;
mod operands;
mod profiled;
mod splits;
mod syntax;

use self::module::Module;
pub use self::profiled::{list_weight_sums, profiled_symbols};
use self::syntax::{DumpLines, name, value, word};
use super::{Function, Unit};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::decode_text;

impl Unit {
    /// Reads a dump, which may have the compiler's messages around it, and may hold several modules.
    pub fn parse(dump: &[u8]) -> Result<Self> {
        let text = decode_text(dump);
        let mut lines = DumpLines::new(&text, 0);
        if !lines.any(is_start) {
            return Err(Error::new(ErrorKind::WrongKind, "is not a dump of an LLVM module"));
        }
        let mut unit = Self { has_operands: true, ..Self::default() };
        while read_module(&mut lines, &mut unit)? {}
        unit.validate()?;
        Ok(unit)
    }
}

fn is_start(line: &[u8]) -> bool {
    line.starts_with(b"source_filename")
}

/// Adds the module whose first line was just read to `unit`, and says whether another has started.
fn read_module(lines: &mut DumpLines<'_>, unit: &mut Unit) -> Result<bool> {
    let mut module = Module::new(unit);
    // Metadata comes last, so functions wait for a second pass.
    let mut definitions = Vec::new();
    let (mut has_next, mut is_noinline) = (false, false);
    while !has_next && let Some(line) = lines.next() {
        match (line[0], word(line)) {
            (b'!', _) => module.metadata.add(line),
            (b'@', _) => module.read_global(&line[1..]),
            (_, (b"target", rest)) if rest.starts_with(b"triple") => {
                module.unit.triple = String::from_utf8_lossy(name(value(rest)).0).into_owned();
            }
            (_, (b"define", header)) if header.ends_with(b"{") => {
                let body = lines.clone();
                if !lines.any(|line| line == b"}") {
                    return Err(Error::malformed("the dump ends inside this function").at_line(body.number));
                }
                module.add_function(header);
                definitions.push((header, body, std::mem::take(&mut is_noinline)));
            }
            (_, (b"declare", header)) => {
                is_noinline = false;
                module.add_function(header);
            }
            (b';', _) if line.starts_with(b"; Function Attrs:") => {
                is_noinline = line.split(|&byte| byte == b' ').any(|word| word == b"noinline");
            }
            _ => has_next = is_start(line),
        }
    }
    if definitions.len() < module.pgo_names.len() {
        return Err(Error::malformed(
            "a function with counters is not defined: the dump is cut short or damaged",
        )
        .at_line(lines.number));
    }
    for (header, mut body, is_noinline) in definitions {
        let function =
            function::read(header, &mut body, &mut module).map_err(|error| error.at_line(body.number))?;
        module.unit.functions.extend(function.map(|it| Function { is_noinline, ..it }));
    }
    module.finish();
    Ok(has_next)
}
