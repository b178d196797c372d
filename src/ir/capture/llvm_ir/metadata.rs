//! A module's numbered metadata, parsed only where an instruction refers to it.

use foldhash::HashMap;

use super::syntax::{integer, items, name, reference, unescape, value};
use crate::base::error::{Error, Result};
use crate::base::io::limits;
use crate::ir::capture::Scope;
use crate::ir::capture::role::join_dependency_directory;

/// A `DILocation`, with its scope led up to the function that it is in.
#[derive(Clone, Copy, Default)]
pub struct Location {
    pub line: u32,
    pub column: u16,
    pub subprogram: u32,
    pub inlined_at: Option<u32>,
}

#[derive(Default)]
pub struct Metadata<'a> {
    nodes: HashMap<u32, &'a [u8]>,
    /// The subprogram around each scope seen so far.
    subprograms: HashMap<u32, u32>,
}

impl<'a> Metadata<'a> {
    /// Notes a line such as `!7 = distinct !DILocation(...)`.
    pub fn add(&mut self, line: &'a [u8]) {
        if let Some((number, at)) = reference(line).zip(line.iter().skip(1).position(|&byte| byte == b'!')) {
            self.nodes.insert(number, &line[at + 2..]);
        }
    }

    pub fn location(&mut self, number: u32) -> Result<Location> {
        let mut location = Location::default();
        for (key, value) in self.fields(number)? {
            match key {
                b"line" => location.line = integer(value).unwrap_or(0) as u32,
                b"column" => location.column = integer(value).unwrap_or(0) as u16,
                b"scope" => location.subprogram = self.subprogram(reference(value).unwrap_or(u32::MAX))?,
                b"inlinedAt" => location.inlined_at = reference(value),
                _ => {}
            }
        }
        Ok(location)
    }

    pub fn scope(&self, subprogram: u32) -> Result<Scope> {
        let text = |value: &[u8]| unescape(name(value).0).into();
        let mut scope = Scope::default();
        for (key, value) in self.fields(subprogram)? {
            match (key, reference(value)) {
                (b"name", _) => scope.name = text(value),
                (b"line", _) => scope.line = integer(value).unwrap_or(0) as u32,
                (b"file", Some(file)) => {
                    let name: Box<[u8]> = self.field(file, b"filename")?.map(text).unwrap_or_default();
                    let directory: Box<[u8]> = self.field(file, b"directory")?.map(text).unwrap_or_default();
                    scope.file = join_dependency_directory(&directory, name);
                }
                _ => {}
            }
        }
        Ok(scope)
    }

    /// Returns the numbers in a `branch_weights` or `function_entry_count` node.
    pub fn read_weights(&self, number: u32) -> Result<Vec<u64>> {
        self.node(number).map(parse_weights)
    }

    fn subprogram(&mut self, scope: u32) -> Result<u32> {
        if let Some(&known) = self.subprograms.get(&scope) {
            return Ok(known);
        }
        let mut outer = scope;
        for depth in 1.. {
            limits::SCOPE_DEPTH.check(depth)?;
            if !self.node(outer)?.starts_with(b"DILexicalBlock") {
                break;
            }
            outer = self.field(outer, b"scope")?.and_then(reference).unwrap_or(u32::MAX);
            outer = self.subprograms.get(&outer).copied().unwrap_or(outer);
        }
        self.subprograms.insert(scope, outer);
        Ok(outer)
    }

    fn node(&self, number: u32) -> Result<&'a [u8]> {
        self.nodes.get(&number).copied().ok_or_else(|| {
            Error::malformed(format!("metadata !{number} is not defined: the dump may be cut short"))
        })
    }

    fn fields(&self, number: u32) -> Result<impl Iterator<Item = (&'a [u8], &'a [u8])> + use<'a>> {
        let list = name(self.node(number)?).1.strip_prefix(b"(").filter(|list| list.ends_with(b")"));
        let list =
            list.ok_or_else(|| Error::malformed(format!("metadata !{number} is damaged or cut short")))?;
        Ok(items(list).filter_map(|item| {
            let (key, rest) = name(item);
            Some((key, rest.strip_prefix(b":")?.trim_ascii_start()))
        }))
    }

    fn field(&self, number: u32, wanted: &[u8]) -> Result<Option<&'a [u8]>> {
        Ok(self.fields(number)?.find(|&(key, _)| key == wanted).map(|(_, value)| value))
    }
}

pub fn parse_weights(node: &[u8]) -> Vec<u64> {
    let list = node.strip_prefix(b"{").unwrap_or_default();
    let read = |item: &[u8]| {
        let number = integer(value(item))?;
        Some(if item.trim_ascii_start().starts_with(b"i32") {
            u64::from(number as u32)
        } else {
            number as u64
        })
    };
    items(list).filter_map(read).collect()
}
