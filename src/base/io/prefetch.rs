//! Brings bytes into the processor's cache. Work on a million records mostly waits for memory, one address after
//! another; a tight loop of loads ahead of that work waits for many at once.

const CACHE_LINE: usize = 64;

/// Loads each of `parts`, to no other effect.
#[inline]
pub fn prefetch<'a>(parts: impl IntoIterator<Item = &'a [u8]>) {
    let touch = |sum: u8, part: &[u8]| {
        part.iter().step_by(CACHE_LINE).fold(sum ^ part.last().unwrap_or(&0), |sum, byte| sum ^ byte)
    };
    std::hint::black_box(parts.into_iter().fold(0, touch));
}
