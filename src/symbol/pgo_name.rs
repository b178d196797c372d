//! Splits a PGO name into the file prefix of a local function and its symbol.

/// A PGO name, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PgoName<'a> {
    /// The source path or codegen unit; only local functions have one.
    pub file: Option<&'a [u8]>,
    /// `;` in IR profiles from LLVM 18 on, otherwise `:`.
    pub separator: u8,
    pub symbol: &'a [u8],
}

/// How a symbol is mangled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scheme {
    Plain,
    Itanium,
    Msvc,
    RustLegacy,
    RustV0,
}

impl Scheme {
    pub fn is_cxx(self) -> bool {
        matches!(self, Self::Itanium | Self::Msvc)
    }

    pub fn is_rust(self) -> bool {
        matches!(self, Self::RustLegacy | Self::RustV0)
    }
}

impl<'a> PgoName<'a> {
    pub fn split(name: &'a [u8]) -> Self {
        let at = memchr::memrchr2(b';', b':', name).and_then(|last| match name[last] {
            b';' => Some(last),
            _ => memchr::memrchr(b';', name).or_else(|| colon_after_file(name)),
        });
        match at {
            Some(at) => Self { file: Some(&name[..at]), separator: name[at], symbol: &name[at + 1..] },
            None => Self { file: None, separator: b';', symbol: name },
        }
    }

    /// The symbol without what a platform or a flag adds to it: the marks of i386 calling conventions
    /// (`_f@4`, `@f@4`, `f@@4`), and the suffixes that make a local name unique.
    pub fn bare_symbol(self) -> &'a [u8] {
        let mut symbol = self.symbol;
        if !symbol.last().is_some_and(u8::is_ascii_digit) {
            return symbol;
        }
        let starts_suffix = |&index: &usize| {
            symbol[index..].starts_with(b".llvm.") || symbol[index..].starts_with(b".__uniq.")
        };
        symbol = &symbol[..memchr::memchr_iter(b'.', symbol).find(starts_suffix).unwrap_or(symbol.len())];
        let digits = symbol.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        match &symbol[..symbol.len() - digits] {
            [b'?', ..] => symbol,
            [bare @ .., b'@', b'@'] | [b'_' | b'@', bare @ .., b'@'] => bare,
            _ => symbol,
        }
    }

    /// Whether the compiler made the function up to construct or destroy variables.
    pub fn is_static_initializer(self) -> bool {
        let starts: [&[u8]; 6] =
            [b"__cxx_global_", b"_GLOBAL__", b"__dtor_", b"__tls_init", b"??__E", b"??__F"];
        starts.iter().any(|start| self.symbol.starts_with(start))
    }

    /// The first anonymous namespace in an MSVC symbol, whose name holds a hash of the source path.
    pub fn find_anonymous_namespace(self) -> Option<&'a [u8]> {
        self.symbol[memchr::memmem::find(self.symbol, b"?A0x")?..].split(|&byte| byte == b'@').next()
    }

    /// Without the folders of its file, which differ between two checkouts.
    pub fn without_folders(self) -> Self {
        let name = |file: &'a [u8]| &file[memchr::memrchr2(b'/', b'\\', file).map_or(0, |at| at + 1)..];
        Self { file: self.file.map(name), ..self }
    }

    pub fn join(self) -> Vec<u8> {
        match self.file {
            Some(file) => [file, &[self.separator], self.symbol].concat(),
            None => self.symbol.to_vec(),
        }
    }

    pub fn scheme(self) -> Scheme {
        match self.bare_symbol() {
            [b'?', ..] => Scheme::Msvc,
            [b'_', b'R', b'C' | b'I' | b'M' | b'N' | b'X' | b'Y', ..] if is_rust_v0(self.symbol) => {
                Scheme::RustV0
            }
            [b'_', b'Z', b'N', ..] if has_rust_hash(self.symbol) => Scheme::RustLegacy,
            [b'_', b'Z', _, ..] => Scheme::Itanium,
            _ => Scheme::Plain,
        }
    }
}

/// Colons also occur in drive letters, which come first, in Objective-C selectors, which the names of a method's
/// blocks and statics repeat, and doubled in a PDB's readable names.
fn colon_after_file(name: &[u8]) -> Option<usize> {
    let starts_a_method = |&at: &usize| {
        let inside = name[at + 1..].split(|byte| b"[]".contains(byte)).next().unwrap_or_default();
        matches!(name[..at], [.., b'-' | b'+']) && inside.contains(&b' ') && inside.ends_with(b":")
    };
    let head = &name[..memchr::memchr_iter(b'[', name).find(starts_a_method).unwrap_or(name.len())];
    // Swift ends the name of top-level code in its line and column.
    let starts_a_symbol = |&at: &usize| !head.get(at + 1).is_some_and(u8::is_ascii_digit);
    memchr::memrchr_iter(b':', head).find(starts_a_symbol).filter(|&at| !head[..at].ends_with(b":"))
}

fn is_rust_v0(symbol: &[u8]) -> bool {
    str::from_utf8(symbol).is_ok_and(|symbol| rustc_demangle::try_demangle(symbol).is_ok())
}

/// Legacy Rust names end in `17h`, 16 hex digits and `E`, before any suffix such as `.llvm.1`.
fn has_rust_hash(symbol: &[u8]) -> bool {
    [symbol.len()].into_iter().chain(memchr::memrchr_iter(b'.', symbol)).any(|end| {
        matches!(symbol[..end].last_chunk::<20>(), Some([b'1', b'7', b'h', hash @ .., b'E']) if hash.iter().all(u8::is_ascii_hexdigit))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(name: &str) -> (Option<&str>, &str) {
        let parts = PgoName::split(name.as_bytes());
        assert_eq!(parts.join(), name.as_bytes());
        (parts.file.map(|file| str::from_utf8(file).unwrap()), str::from_utf8(parts.symbol).unwrap())
    }

    #[test]
    fn colons_that_separate_nothing_are_passed_over() {
        assert_eq!(split(r"C:\src\x.c;f"), (Some(r"C:\src\x.c"), "f"));
        assert_eq!(split(r"C:\src\x.c:f"), (Some(r"C:\src\x.c"), "f"));
        assert_eq!(split("a.m:-[A foo:bar:]"), (Some("a.m"), "-[A foo:bar:]"));
        for symbol in ["__13-[A foo:bar:]_block_invoke_2", "___ZZ9+[A(B) f:]EN1S1gEv_block_invoke"] {
            assert_eq!(split(&format!("x-[1]/a.m:{symbol}")), (Some("x-[1]/a.m"), symbol));
            assert_eq!(split(symbol), (None, symbol));
        }
        assert_eq!(split("a/m.swift:__tlcd_line:2:1"), (Some("a/m.swift"), "__tlcd_line:2:1"));
        assert_eq!(split("a::b::f"), (None, "a::b::f"));
        assert_eq!(split("x.cpp;a::f"), (Some("x.cpp"), "a::f"));
    }

    #[test]
    fn decorations_come_off() {
        for name in ["_f@4", "@f@8", "f@@16", "x.c;f.__uniq.123.llvm.45", "f"] {
            assert_eq!(PgoName::split(name.as_bytes()).bare_symbol(), b"f", "{name}");
        }
        assert_eq!(PgoName::split(b"f.1").bare_symbol(), b"f.1");
    }
}
