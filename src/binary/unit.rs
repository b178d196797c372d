//! One part of a finished build, with the traces that a profile left in it.

use super::TargetFunction;
use crate::symbol::NameHash;

/// What a unit is, which decides how much it can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnitKind {
    ElfObject,
    ElfImage,
    /// An object, or a module of a PDB.
    CoffObject,
    /// Without a PDB.
    CoffImage,
    MachObject,
    MachImage,
    Bitcode,
}

/// An object, a module of a PDB, or a whole image.
#[derive(Debug)]
pub struct BuiltUnit {
    pub name: String,
    pub kind: UnitKind,
    /// Whether the compiler was given a profile, where it says so itself.
    pub was_given_profile: Option<bool>,
    /// Whether `code` lacks functions that it has.
    pub is_stripped: bool,
    /// The functions with code of their own.
    pub code: Vec<Code>,
    /// How often its functions call others. Only a profile gives these.
    pub calls: Vec<CountedCall>,
}

/// One function's code. `None` is what the file cannot show.
#[derive(Debug)]
pub struct Code {
    pub function: TargetFunction,
    /// Whether other files may define it too, as with an inline function.
    pub is_weak: bool,
    pub has_counts: Option<bool>,
    pub is_marked_hot: Option<bool>,
    pub is_marked_cold: Option<bool>,
}

/// An end is `None` where the file names only its section.
#[derive(Debug)]
pub struct CountedCall {
    pub caller: Option<NameHash>,
    pub callee: Option<TargetFunction>,
    pub count: u64,
}

impl BuiltUnit {
    pub fn new(name: String, kind: UnitKind) -> Self {
        Self { name, kind, was_given_profile: None, is_stripped: false, code: Vec::new(), calls: Vec::new() }
    }
}
