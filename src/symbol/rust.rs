//! Rust names apart from the hashes that cargo changes with every target, compiler, version or setting.

use super::{PgoName, Scheme};

/// Their generic functions are compiled into, and hashed with, the crates that use them.
pub const STANDARD_CRATES: [&str; 3] = ["alloc", "core", "std"];

/// rustc orders these by a hash, so `dyn A + Send + Sync` differs between targets.
const AUTO_TRAITS: [&str; 5] = [
    "core::marker::Send",
    "core::marker::Sync",
    "core::marker::Unpin",
    "core::panic::unwind_safe::UnwindSafe",
    "core::panic::unwind_safe::RefUnwindSafe",
];

/// A Rust function without its hashes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RustName<'a> {
    /// Under v0 mangling this names one instance; under legacy mangling all instances of a generic share it.
    pub path: String,
    /// The crate for which the instance was compiled, where the name tells.
    pub home: Option<&'a [u8]>,
    pub unit: Option<CodegenUnit<'a>>,
}

/// The file prefix of a local Rust function: `crate.hash-cgu.number`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CodegenUnit<'a> {
    pub crate_name: &'a [u8],
    pub crate_hash: &'a [u8],
    pub number: &'a [u8],
}

impl<'a> CodegenUnit<'a> {
    pub fn parse(file: &'a [u8]) -> Option<Self> {
        let at = memchr::memmem::rfind(file, b"-cgu.")?;
        let dot = memchr::memchr(b'.', &file[..at])?;
        Some(Self { crate_name: &file[..dot], crate_hash: &file[dot + 1..at], number: &file[at + 5..] })
    }
}

impl<'a> RustName<'a> {
    /// Takes a whole PGO name.
    pub fn parse(name: &'a [u8]) -> Option<Self> {
        let name = Some(PgoName::split(name)).filter(|name| name.scheme().is_rust())?;
        let symbol = str::from_utf8(name.symbol).ok()?;
        let path = with_ordered_auto_traits(format!("{:#}", rustc_demangle::try_demangle(symbol).ok()?));
        let unit = name.file.and_then(CodegenUnit::parse);
        let instantiator = if name.scheme() == Scheme::RustV0 { instantiating_crate(symbol) } else { None };
        Some(Self { path, home: instantiator.or(unit.map(|unit| unit.crate_name)), unit })
    }

    /// The first crate that the path mentions.
    pub fn crate_name(&self) -> &str {
        let before = self.path.split("::").next().unwrap_or_default();
        before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
    }

    /// The path without generic arguments and brackets, which both manglings agree on.
    pub fn outline(&self) -> String {
        let mut outline = String::with_capacity(self.path.len());
        let mut hidden_depth = 0usize;
        let mut characters = self.path.chars().peekable();
        while let Some(character) = characters.next() {
            match character {
                '-' if characters.next_if_eq(&'>').is_some() => {}
                '<' if hidden_depth > 0 => hidden_depth += 1,
                '<' if outline.ends_with(|c: char| c.is_alphanumeric() || c == '_' || c == ':') => {
                    outline.truncate(outline.trim_end_matches(':').len());
                    hidden_depth = 1;
                }
                '>' => hidden_depth = hidden_depth.saturating_sub(1),
                '#' => while characters.next_if(char::is_ascii_digit).is_some() {},
                '<' | '{' | '}' => {}
                _ if hidden_depth == 0 => outline.push(character),
                _ => {}
            }
        }
        outline
    }
}

fn with_ordered_auto_traits(path: String) -> String {
    if !path.contains("dyn ") {
        return path;
    }
    let (mut ordered, mut rest) = (String::with_capacity(path.len()), path.as_str());
    while let Some(first) = rest.chars().next() {
        let mut run = Vec::new();
        while let Some(found) = AUTO_TRAITS.into_iter().find(|name| rest.starts_with(name)) {
            run.push(found);
            rest = &rest[found.len()..];
            let next = rest.strip_prefix('+').or_else(|| rest.strip_prefix(" + "));
            match next.filter(|next| AUTO_TRAITS.iter().any(|name| next.starts_with(name))) {
                Some(next) => rest = next,
                None => break,
            }
        }
        if run.is_empty() {
            ordered.push(first);
            rest = &rest[first.len_utf8()..];
        }
        run.sort_unstable();
        ordered.push_str(&run.join(" + "));
    }
    ordered
}

/// A v0 symbol may end in a crate, or a reference back to one, which the demangler reads but does not print.
fn instantiating_crate(symbol: &str) -> Option<&[u8]> {
    let symbol = symbol.split('.').next()?;
    let bytes = symbol.as_bytes();
    let crate_ending_at = |start: usize| match bytes[start] {
        b'C' => crate_root(&bytes[start..]).filter(|(_, rest)| rest.is_empty()),
        b'B' => {
            let (offset, _) = base_62(&bytes[start + 1..]).filter(|(_, rest)| rest.is_empty())?;
            crate_root(bytes.get(usize::try_from(offset).ok()?.checked_add(2)?..)?)
        }
        _ => None,
    };
    // A crate's name and hash are short, which bounds the search.
    (3..bytes.len()).rev().take(128).find_map(|start| {
        let (name, _) = crate_ending_at(start)?;
        rustc_demangle::try_demangle(&symbol[..start]).is_ok().then_some(name)
    })
}

/// `C`, an optional hash, and a counted name. Returns the name and what follows.
fn crate_root(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut rest = text.strip_prefix(b"C")?;
    if let Some(hash) = rest.strip_prefix(b"s") {
        rest = base_62(hash)?.1;
    }
    let (digits, rest) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
    rest.trim_prefix(b"_").split_at_checked(str::from_utf8(digits).ok()?.parse().ok()?)
}

fn base_62(text: &[u8]) -> Option<(u64, &[u8])> {
    let end = memchr::memchr(b'_', text)?;
    let number = text[..end].iter().try_fold(0u64, |sum, &digit| {
        let value = char::from(digit).to_digit(36)? + if digit.is_ascii_uppercase() { 26 } else { 0 };
        Some(sum.wrapping_mul(62).wrapping_add(value.into()))
    })?;
    Some((number.wrapping_add(u64::from(end > 0)), &text[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(name: &str) -> RustName<'_> {
        RustName::parse(name.as_bytes()).unwrap()
    }

    #[test]
    fn hashes_and_units_are_set_aside() {
        let name = parse("app.0123456789abcdef-cgu.04;_ZN5shape4area17h0123456789abcdefE");
        assert_eq!((&*name.path, name.home), ("shape::area", Some(&b"app"[..])));
        assert_eq!(name.unit.unwrap().number, b"04");
        assert_eq!(RustName::parse(b"_ZN5shape4areaEv"), None);
    }

    #[test]
    fn the_instantiating_crate_is_found_spelled_or_referred_to() {
        assert_eq!(parse("_RINvCs1a_5shape4areahECs2b_3app").home, Some(&b"app"[..]));
        assert_eq!(parse("_RINvCs1a_5shape4areahEB2_").home, Some(&b"shape"[..]));
        assert_eq!(parse("_RNvCs1a_5shape4area").home, None);
    }

    #[test]
    fn auto_traits_have_one_order() {
        let order = |path: &str| with_ordered_auto_traits(path.to_owned());
        assert_eq!(
            order("f<dyn a::T+core::marker::Sync+core::marker::Send>"),
            order("f<dyn a::T+core::marker::Send+core::marker::Sync>")
        );
        assert_ne!(order("f<dyn a::T+core::marker::Sync>"), order("f<dyn a::T+core::marker::Send>"));
    }

    #[test]
    fn both_manglings_share_an_outline() {
        let legacy = parse("_ZN5alloc3vec16Vec$LT$T$C$A$GT$6resize17h0123456789abcdefE");
        let v0 = parse("_RNvMs1_NtCs1a_5alloc3vecINtNtCs1a_5alloc3vec3VechE6resize");
        assert_eq!((legacy.outline(), v0.crate_name()), (v0.outline(), "alloc"));
    }
}
