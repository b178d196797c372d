//! Versions of one function for different processors, such as `blend_avx2`, `BlendNeon` and `portable::blend`.
//!
//! They are not one function, and both builds may have both. But when training ran one, the target may run another.

use foldhash::HashMap;

use crate::ir::capture::Body;
use crate::symbol::{digest, qualified_name, readable};

/// A word names a processor if it is one of these, with any digits after it. `avx512` may go on with letters too.
const PROCESSORS: &str = "sse ssse avx avxvnni vnni bmi fma pclmul pclmulqdq vpclmulqdq clmul mmx amd haswell icelake \
                          skylake westmere neon sve arm armv aarch pmull dotprod rvv riscv vsx vmx altivec ppc msa mips \
                          lsx lasx wasm simd";
/// These stand for any processor. They are common words, so they count only beside a version that names one.
const PORTABLE: [&str; 8] = ["c", "default", "fallback", "generic", "plain", "portable", "ref", "scalar"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    None,
    Portable,
    Processor,
}

fn mark_of(word: &str) -> Mark {
    let letters = word.trim_end_matches(|it: char| it.is_ascii_digit());
    if PROCESSORS.split(' ').any(|it| it == letters)
        || word.starts_with("avx512")
        || matches!(word, "x86" | "x64")
    {
        Mark::Processor
    } else if PORTABLE.contains(&word) {
        Mark::Portable
    } else {
        Mark::None
    }
}

/// The words of a name that do not say which processor it is for, and the strongest mark among the others.
fn stem(name: &[u8]) -> (Vec<String>, Mark) {
    let (mut spaced, mut before) = (String::new(), b' ');
    for &byte in name {
        spaced.extend((byte.is_ascii_uppercase() && before.is_ascii_lowercase()).then_some(' '));
        spaced.push(if byte.is_ascii_alphanumeric() { byte.to_ascii_lowercase().into() } else { ' ' });
        before = byte;
    }
    let (mut words, mut mark, mut last) = (Vec::new(), Mark::None, Mark::None);
    for word in spaced.split_whitespace() {
        // As in `sse4_1` and `x86_64`.
        if last != Mark::Processor || word.parse::<u8>().is_err() {
            last = mark_of(word);
            words.extend((last == Mark::None).then(|| word.to_owned()));
        }
        mark = mark.max(last);
    }
    (words, mark)
}

fn whole_stem(name: &[u8]) -> (Vec<String>, Mark) {
    stem(qualified_name(&readable(name)).as_bytes())
}

/// The same, with a whole function's namespaces. The name of its file can mark it too.
fn qualified_stem(body: Body<'_>) -> (Vec<String>, Mark) {
    let (words, mark) = match body.frame {
        0 => whole_stem(&body.function().name),
        _ => stem(body.scope().base_name()),
    };
    let file = body.scope().file_name();
    (words, mark.max(stem(&file[..memchr::memrchr(b'.', file).unwrap_or(file.len())]).1))
}

/// Equal for the versions of one kernel, and for some other functions. It is part of a pack's format.
pub fn kernel_key(body: Body<'_>) -> u64 {
    digest(("kernel", stem(body.scope().base_name()).0))
}

/// Whether its name or its file's says which processor it is for, or that it is for any.
pub fn is_kernel(body: Body<'_>) -> bool {
    qualified_stem(body).1 != Mark::None
}

/// Whether two bodies with one `kernel_key` are versions of one kernel.
pub fn are_versions(trained: Body<'_>, target: Body<'_>) -> bool {
    let ((ours, our_mark), (theirs, their_mark)) = (qualified_stem(trained), qualified_stem(target));
    ours == theirs && !ours.is_empty() && our_mark.max(their_mark) == Mark::Processor
}

/// Tells whether a trained function is a kernel of which one of these names is another version. A name without a mark
/// does not count, since it may be of the function that chooses a kernel.
pub fn has_version_among<'a>(names: impl Iterator<Item = &'a [u8]>) -> impl Fn(Body<'_>) -> bool {
    let mut versions = HashMap::<_, Vec<_>>::default();
    for (name, (words, mark)) in names.map(|name| (name, whole_stem(name))).filter(|it| it.1.1 != Mark::None)
    {
        versions.entry(words).or_default().push((name, mark));
    }
    move |trained| {
        let (words, mark) = qualified_stem(trained);
        let is_version = |&(name, other): &(&[u8], Mark)| {
            *name != *trained.function().name && mark.max(other) == Mark::Processor
        };
        mark != Mark::None
            && !words.is_empty()
            && versions.get(&words).is_some_and(|it| it.iter().any(is_version))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stem_is_the_name_without_its_processor() {
        for (name, words, mark) in [
            ("blend_row_avx2", "blend row", Mark::Processor),
            ("BlendRow_SSE41", "blend row", Mark::Processor),
            ("blendRowNeon", "blend row", Mark::Processor),
            ("blend_row_sse4_1", "blend row", Mark::Processor),
            ("x86_64::avx512bw::blend_row", "blend row", Mark::Processor),
            ("Blend4x4_C", "blend4x4", Mark::Portable),
            ("alarm_armed_2", "alarm armed 2", Mark::None),
        ] {
            let (found, found_mark) = stem(name.as_bytes());
            assert_eq!((&*found.join(" "), found_mark), (words, mark), "{name}");
        }
    }
}
