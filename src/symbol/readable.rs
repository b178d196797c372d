//! Names as a programmer would write and group them.

use std::sync::LazyLock;

use super::cxx::{ANONYMOUS_NAMESPACE, Equivalences, Identity};
use super::{NameHash, PgoName, RustName};
use crate::base::io::printable;

/// Demanglers expand repeats, so a short name can print as a huge one. Longer names are shown as they are.
const LONGEST_DEMANGLED: u32 = 1 << 18;

static NO_RULES: LazyLock<Equivalences> = LazyLock::new(Equivalences::default);

/// The demangled symbol of a PGO name, without its file prefix, as inert text.
pub fn readable(name: &[u8]) -> String {
    let parts = PgoName::split(name);
    let symbol = printable(parts.symbol);
    // Our own reader has limits on depth and size, and so vouches for a name before a demangler gets it.
    let is_safe =
        || Identity::of_symbol(parts.symbol, &NO_RULES).is_some_and(|it| it.size() <= LONGEST_DEMANGLED);
    if parts.scheme().is_cxx() && !is_safe() {
        return symbol.into_owned();
    }
    printable(symbolic_demangle::demangle(&symbol).as_bytes()).into_owned()
}

/// The crate of a Rust function, or the outermost namespace or class of a C++ one, if that has a name.
pub fn owner(name: &[u8]) -> Option<String> {
    if let Some(rust) = RustName::parse(name) {
        return Some(rust.crate_name().to_owned()).filter(|name| !name.is_empty());
    }
    let identity = Identity::of_symbol(PgoName::split(name).symbol, &NO_RULES)?;
    let named = identity.scopes().first().copied().filter(|&scope| scope != ANONYMOUS_NAMESPACE);
    named.map(|scope| printable(scope).into_owned())
}

/// A number that the overloads and instances of one qualified name share, in every mangling.
pub fn family(name: &[u8]) -> u64 {
    let parts = PgoName::split(name);
    if let Some(rust) = RustName::parse(name) {
        return NameHash::of(rust.outline().as_bytes()).0;
    }
    let identity = if parts.scheme().is_cxx() {
        Identity::of_symbol(parts.symbol, &NO_RULES)
    } else {
        Identity::of_readable(parts.bare_symbol(), &NO_RULES)
    };
    identity.map_or_else(|| NameHash::of(parts.symbol).0, |identity| identity.family())
}

/// A readable name without its scope, result, parameters and template arguments.
pub fn own_name(readable: &str) -> String {
    qualified_name(readable).rsplit(':').find(|word| !word.is_empty()).unwrap_or(readable).to_owned()
}

/// The same, with its scope.
pub fn qualified_name(readable: &str) -> String {
    let mut depth = 0usize;
    let is_outside = |&character: &char| {
        depth += usize::from("<(".contains(character));
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(">)".contains(character)));
        is_outside
    };
    let outline: String = readable.chars().filter(is_outside).collect();
    let is_name = |word: &&str| !["", "const", "volatile", "&", "&&"].contains(word);
    outline.rsplit(' ').find(is_name).unwrap_or(readable).to_owned()
}

#[cfg(test)]
mod tests {
    use super::own_name;

    #[test]
    fn a_functions_own_name_is_found() {
        for name in ["int a::b<c<d>>::run<-1>(e (*)(f)) const", "<a::B as c::D>::run::<u8>", "run"] {
            assert_eq!(own_name(name), "run", "{name}");
        }
    }
}
