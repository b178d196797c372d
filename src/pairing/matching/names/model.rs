//! The names that are paired, and what becomes of each.

use std::borrow::Cow;

use crate::binary::Naming;
use crate::pairing::matching::Cause;
use crate::symbol::Abi;

/// A distinct name on one side.
#[derive(Debug)]
pub struct Name<'a> {
    pub text: Cow<'a, [u8]>,
    pub naming: Naming,
    /// Fingerprints of its CFGs; empty where they are not known.
    pub shapes: Vec<u64>,
    /// Whether one of them has a branch, so that it is less likely to be shared by chance.
    pub has_branches: bool,
    /// In the profile: a rule gave it this text.
    pub is_declared: bool,
    /// In the target: a record has exactly this name.
    pub is_taken: bool,
    /// In the target: the C++ ABI of the build, which a readable name does not show.
    pub abi: Option<Abi>,
}

impl<'a> Name<'a> {
    pub fn new(text: Cow<'a, [u8]>) -> Self {
        Self {
            text,
            naming: Naming::Exact,
            shapes: Vec::new(),
            has_branches: false,
            is_declared: false,
            is_taken: false,
            abi: None,
        }
    }

    pub fn shares_a_shape(&self, other: &Name<'_>) -> bool {
        self.shapes.iter().any(|shape| other.shapes.contains(shape))
    }
}

/// The whole name that the compiler will ask for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spelling {
    Target,
    /// The target's symbol, with a file prefix from debug info or from the profile.
    Composed(Box<[u8]>),
    /// The same, where the profile's prefix is kept although the target shows another path, or none.
    Assumed(Box<[u8]>),
    NotKnown,
}

/// What became of a name in the profile. Targets are given by their place in the list of names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    None,
    NotParsed,
    Several(Vec<usize>),
    /// Without a cause, nothing shows that the name differs.
    To {
        target: usize,
        cause: Option<Cause>,
        spelling: Spelling,
    },
}
