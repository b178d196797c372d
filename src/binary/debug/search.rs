//! What the readers of one binary's debug files share.

use super::GivenFiles;
use crate::binary::Target;
use crate::binary::parsed::Binary;
use crate::binary::symbols::Symbols;

/// How much is worth reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Symbols,
    Everything,
}

/// The search for one binary's debug info.
pub struct Search<'s, 'a> {
    pub binary: &'s Binary<'s>,
    pub given: &'s GivenFiles,
    pub wanted: Wanted,
    pub symbols: &'s mut Symbols<'a>,
    pub target: &'s mut Target,
}
