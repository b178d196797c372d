//! Reads text profiles, whatever their encoding, line ends and spacing.

use std::borrow::Cow;
use std::iter::Peekable;

use foldhash::HashMap;

use super::keywords::{FLAG_HEADERS, TRACES_HEADER, UNKNOWN_NAME};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Lines, decode_text, excerpt, limits};
use crate::profile::record::{Bitmaps, Body};
use crate::profile::{Flags, Format, Profile, Record, Site, Trace, ValueKind, ValueSites};
use crate::symbol::{CfgHash, NameHash};

pub fn read(bytes: &[u8]) -> Result<Profile<'_>> {
    match decode_text(bytes) {
        Cow::Borrowed(text) => Reader::new(text).read(Cow::Borrowed),
        Cow::Owned(text) => Reader::new(&text).read(|name| name.to_vec().into()),
    }
}

struct Reader<'t> {
    lines: Peekable<Lines<'t>>,
    /// The number of the line last taken.
    number: usize,
    /// Whether anything so far shows that this is meant to be a profile.
    is_profile: bool,
    functions: HashMap<&'t [u8], NameHash>,
    vtables: HashMap<&'t [u8], NameHash>,
}

impl<'t> Reader<'t> {
    fn new(text: &'t [u8]) -> Self {
        let (functions, vtables) = Default::default();
        Self { lines: Lines::new(text, 1).peekable(), number: 0, is_profile: false, functions, vtables }
    }

    fn read<'a>(mut self, keep: impl Fn(&'t [u8]) -> Cow<'a, [u8]>) -> Result<Profile<'a>> {
        let mut profile = Profile::new(Format::Text, Flags::default(), Vec::new());
        let read = self.headers(&mut profile).and_then(|()| {
            while let Some(name) = self.advance() {
                limits::NAME_BYTES.check(name.len() as u64)?;
                let within = |error: Error| error.within(format_args!("record `{}`", excerpt(name)));
                let (cfg_hash, body) = self.record().map_err(within)?;
                profile.records.push(Record::from_parts(keep(name), NameHash::of(name), cfg_hash, body));
            }
            Ok(())
        });
        read.map_err(|error| self.explain(error))?;

        if !self.functions.is_empty() {
            profile.records.iter().for_each(|record| _ = self.functions.remove(record.name()));
        }
        profile.mentioned_names = self.functions.into_keys().map(<[u8]>::to_vec).collect();
        profile.vtable_names = self.vtables.into_keys().map(<[u8]>::to_vec).collect();
        Ok(profile)
    }

    fn explain(&self, error: Error) -> Error {
        if self.is_profile || error.kind() != ErrorKind::Malformed {
            let advice = "This text profile is truncated or corrupt. Fix that line, or regenerate the file.";
            return error.at_line(self.number).with_advice(advice);
        }
        Error::new(ErrorKind::WrongKind, format!("is a text file, but not an LLVM text profile: {error}"))
            .at_line(self.number)
            .with_advice("Pass a .profdata, .profraw or .proftext file. The profile comes before any target.")
    }

    fn headers(&mut self, profile: &mut Profile<'_>) -> Result<()> {
        profile.states_its_kind = false;
        while let Some(header) = self.peek().and_then(|line| line.strip_prefix(b":")) {
            self.advance();
            let is = |name: &str| header.trim_ascii().eq_ignore_ascii_case(name.as_bytes());
            if let Some(&(_, flags, _)) = FLAG_HEADERS.iter().find(|(name, ..)| is(name)) {
                profile.flags = profile.flags | flags;
            } else if is("not_entry_first") {
                profile.flags = profile.flags.without(Flags::ENTRY_FIRST);
            } else if is(TRACES_HEADER) {
                self.is_profile = true;
                self.traces(profile)?;
            } else if !is("fe") {
                return Err(Error::malformed(format!("`:{}` is not a known header", excerpt(header))));
            }
            profile.states_its_kind |= is("fe") || profile.flags.counter_kind() != Flags::default();
            self.is_profile = true;
        }
        Ok(())
    }

    fn traces(&mut self, profile: &mut Profile<'_>) -> Result<()> {
        profile.flags = profile.flags | Flags::TEMPORAL;
        let count = self.number("the number of traces")?;
        profile.traces_seen = self.number("the number of traces seen")?;
        for _ in 0..count {
            let weight = self.number("a trace's weight")?;
            let names = self.line("a trace's functions")?.split(|&byte| byte == b',');
            let names = names.map(<[u8]>::trim_ascii).filter(|name| !name.is_empty());
            let functions = names.map(|name| mention(&mut self.functions, name)).collect::<Result<_>>()?;
            profile.traces.push(Trace { weight, functions });
        }
        Ok(())
    }

    fn record<'a>(&mut self) -> Result<(CfgHash, Body<'a>)> {
        let cfg_hash = CfgHash(self.parsed("the CFG hash", prefixed_number)?);
        self.is_profile = true;
        let count = limits::COUNTERS.check(self.number("the number of counters")?)?;
        if count == 0 {
            return Err(Error::malformed("it has no counters"));
        }
        let counters: Vec<u64> = (0..count).map(|_| self.number("a counter")).collect::<Result<_>>()?;

        let mut conditions = Vec::new();
        if let Some(length) = self.peek().and_then(bitmap_length) {
            self.advance();
            for _ in 0..limits::BITMAP_BYTES.check(length)? {
                conditions
                    .push(self.parsed("a bitmap byte", |line| u8::try_from(prefixed_number(line)?).ok())?);
            }
        }
        let sites =
            if self.peek().is_some_and(is_kind_count) { self.value_sites()? } else { Default::default() };
        let bitmaps = Bitmaps { conditions: &conditions, uniformity: &[] };
        Ok((cfg_hash, Body::with_sites(counters.into_iter(), bitmaps, &sites)))
    }

    fn value_sites(&mut self) -> Result<ValueSites> {
        let mut sites = ValueSites::default();
        let kinds = self.parsed("a function name, or 1 to 3 kinds of value sites", |line| {
            decimal(line).filter(|kinds| (1..=3).contains(kinds))
        })?;
        for _ in 0..kinds {
            let kind = ValueKind::from_number(self.number("a value kind")?)?;
            if !sites[kind as usize].is_empty() {
                return Err(Error::malformed("a kind of value site is listed twice"));
            }
            for _ in 0..limits::VALUE_SITES.check(self.number("the number of value sites")?)? {
                let values = self.number("the number of values")?;
                sites[kind as usize].push((0..values).map(|_| self.value(kind)).collect::<Result<Site>>()?);
            }
        }
        Ok(sites)
    }

    fn value(&mut self, kind: ValueKind) -> Result<(u64, u64)> {
        let (value, count) = self.parsed("`value:count`", |line| {
            let colon = memchr::memrchr(b':', line)?;
            let (value, count) = (line[..colon].trim_ascii(), decimal(line[colon + 1..].trim_ascii())?);
            (kind.holds_names() && !value.is_empty() || decimal(value).is_some()).then_some((value, count))
        })?;
        let value = match kind {
            ValueKind::MemorySize => decimal(value).unwrap_or_default(),
            ValueKind::IndirectCall => mention(&mut self.functions, value)?.0,
            ValueKind::Vtable => mention(&mut self.vtables, value)?.0,
        };
        Ok((value, count))
    }

    fn number(&mut self, what: &str) -> Result<u64> {
        self.parsed(what, decimal)
    }

    fn parsed<T>(&mut self, what: &str, parse: impl FnOnce(&'t [u8]) -> Option<T>) -> Result<T> {
        let line = self.line(what)?;
        parse(line).ok_or_else(|| Error::malformed(format!("expected {what}, found `{}`", excerpt(line))))
    }

    fn line(&mut self, what: &str) -> Result<&'t [u8]> {
        self.advance().ok_or_else(|| Error::malformed(format!("truncated: the file ends before {what}")))
    }

    fn peek(&mut self) -> Option<&'t [u8]> {
        self.lines.peek().map(|&(_, line)| line)
    }

    fn advance(&mut self) -> Option<&'t [u8]> {
        let (number, line) = self.lines.next()?;
        self.number = number;
        Some(line)
    }
}

/// Hashes a name that a value site or trace refers to, and remembers it.
fn mention<'t>(names: &mut HashMap<&'t [u8], NameHash>, name: &'t [u8]) -> Result<NameHash> {
    limits::NAME_BYTES.check(name.len() as u64)?;
    Ok(if name == UNKNOWN_NAME {
        NameHash(0)
    } else {
        *names.entry(name).or_insert_with(|| NameHash::of(name))
    })
}

/// Whether `line`, after a record's counters, would be read as more of that record and not as a name.
pub(super) fn continues_a_record(line: &[u8]) -> bool {
    is_kind_count(line) || bitmap_length(line).is_some()
}

fn is_kind_count(line: &[u8]) -> bool {
    decimal(line).is_some_and(|number| number <= u32::MAX.into())
}

/// `$N`. Swift's names begin with `$` too.
fn bitmap_length(line: &[u8]) -> Option<u64> {
    prefixed_number(line.strip_prefix(b"$")?.trim_ascii())
}

fn decimal(digits: &[u8]) -> Option<u64> {
    in_radix(digits, 10)
}

/// A number that may have a prefix for its base, as in C.
fn prefixed_number(text: &[u8]) -> Option<u64> {
    match text {
        [b'0', b'x' | b'X', digits @ ..] => in_radix(digits, 16),
        [b'0', b'b' | b'B', digits @ ..] => in_radix(digits, 2),
        [b'0', b'o', digits @ ..] | [b'0', digits @ ..] if !digits.is_empty() => in_radix(digits, 8),
        _ => decimal(text),
    }
}

fn in_radix(digits: &[u8], radix: u32) -> Option<u64> {
    let append = |number: u64, &digit: &u8| {
        number.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
    };
    digits.iter().try_fold(0, append).filter(|_| !digits.is_empty())
}
