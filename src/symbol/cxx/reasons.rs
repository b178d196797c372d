//! Why two spellings count as one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Why two spellings are one, most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Rule,
    StandardLibrary,
    AbiTag,
    IntegerWidth,
    PlatformType,
}

impl Reason {
    const ALL: [Self; 5] =
        [Self::Rule, Self::StandardLibrary, Self::AbiTag, Self::IntegerWidth, Self::PlatformType];
}

/// Ties an equivalence to the rule that declared it.
#[derive(Clone, Debug)]
pub struct Declared {
    pub reason: Reason,
    pub was_used: Arc<AtomicBool>,
}

impl Declared {
    pub(super) fn note_use(&self) {
        // Loading first keeps threads from fighting over the cache line.
        if !self.was_used.load(Ordering::Relaxed) {
            self.was_used.store(true, Ordering::Relaxed);
        }
    }
}

/// For each reason, a small fingerprint of what was set aside while a name was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks([u32; 5]);

impl Marks {
    pub(super) fn set(&mut self, reason: Reason, bits: u32) {
        self.0[reason as usize] |= bits;
    }

    pub fn first_difference(self, other: Self) -> Option<Reason> {
        Reason::ALL.into_iter().find(|&reason| self.0[reason as usize] != other.0[reason as usize])
    }
}
