//! Forms of a name from debug info that do not depend on the target.

/// The identifiers and numbers in a name.
pub fn words(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_word_byte = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    name.split(move |byte| !is_word_byte(byte)).filter(|word| !word.is_empty())
}

/// A Rust name in a form that does not depend on the order of `dyn A + Send + Sync`, which follows hashes.
pub fn sorted_bounds(name: &[u8]) -> Vec<u8> {
    if name.contains(&b'+') { joined(words(name).collect(), true) } else { name.to_vec() }
}

/// The types in a Rust name, which rustc spells like C++ for MSVC targets: `&[u8]` is `ref$<slice2$<u8> >`.
pub fn types_named(name: &[u8]) -> Vec<u8> {
    let mut spelled = Vec::new();
    for &byte in name {
        match byte {
            b'&' => spelled.extend(b" ref "),
            b'[' => spelled.extend(b" slice2 "),
            _ => spelled.push(byte),
        }
    }
    let types = words(&spelled).flat_map(|word| -> Vec<&[u8]> {
        match word {
            b"ref_mut" => vec![b"ref", b"mut"],
            b"ptr_mut" => vec![b"mut"],
            b"ptr_const" => vec![b"const"],
            b"array" => vec![b"slice2"],
            b"enum2" | b"tuple" | b"assoc" | b"never" | b"fn" | b"void" => Vec::new(),
            _ => vec![word],
        }
    });
    joined(types.collect(), words(name).any(|word| word == b"dyn"))
}

fn joined(mut words: Vec<&[u8]>, in_any_order: bool) -> Vec<u8> {
    if in_any_order {
        words.sort_unstable();
    }
    words.join(&b' ')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rust_types_agree_with_their_msvc_spelling_and_no_other() {
        let spellings = [
            ("f<str>", "f<str$>"),
            ("f<&str>", "f<ref$<str$> >"),
            ("f<&mut [u8]>", "f<ref_mut$<slice2$<u8> > >"),
            ("f<[u8; 4]>", "f<array$<u8,4> >"),
            ("f<(u8, Option<*const u8>)>", "f<tuple$<u8,enum2$<Option<ptr_const$<u8> > > > >"),
            ("f<(dyn Error + Send + Sync)>", "f<dyn$<Error,Sync,Send> >"),
            ("f<a::{impl#1}::{closure_env#0}>", "f<a::impl$1::closure_env$0>"),
        ];
        for ((gnu, _), wanted) in spellings.into_iter().zip(0..) {
            let agrees = |(_, msvc): &(_, &str)| types_named(gnu.as_bytes()) == types_named(msvc.as_bytes());
            assert_eq!(spellings.iter().position(agrees), Some(wanted), "{gnu}");
        }
    }
}
