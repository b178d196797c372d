//! What can be said of a record that has no counterpart.

use foldhash::HashSet;

use super::status::Status;
use crate::binary::Target;
use crate::pairing::matching::Cause;
use crate::symbol::{Abi, PgoName, Scheme, StandardLibrary};

/// What the targets, taken together, can and cannot hold.
#[derive(Debug)]
pub struct Absence<'t> {
    /// The ABI of each target that may have functions which it does not show.
    opaque: Vec<Option<Abi>>,
    all: Vec<Option<Abi>>,
    uninstrumented: HashSet<&'t [u8]>,
    other_standard_library: bool,
}

impl<'t> Absence<'t> {
    pub fn new(targets: Vec<&'t Target>, other_standard_library: bool) -> Self {
        let abi = |target: &Target| target.platform.abi;
        let is_opaque =
            |target: &&Target| !target.evidence.is_complete() || is_only_context_sensitive(target);
        let uninstrumented = targets.iter().flat_map(|target| &target.uninstrumented);
        Self {
            opaque: targets.iter().copied().filter(is_opaque).map(abi).collect(),
            all: targets.iter().copied().map(abi).collect(),
            uninstrumented: uninstrumented.map(|function| PgoName::split(&function.name).symbol).collect(),
            other_standard_library,
        }
    }

    pub fn judge(&self, name: &[u8], was_parsed: bool) -> (Status, Cause) {
        let name = PgoName::split(name);
        let is_of_other_library = self.other_standard_library && StandardLibrary::of(name).is_some();
        let needed = match name.scheme() {
            Scheme::Itanium => Some(Abi::Itanium),
            Scheme::Msvc => Some(Abi::Msvc),
            _ => None,
        };
        let may_hold =
            |abis: &[Option<Abi>]| abis.iter().any(|abi| needed.is_none() || abi.is_none() || *abi == needed);
        if self.uninstrumented.contains(name.symbol) {
            return (Status::Unknown, Cause::NotInstrumented);
        }
        if may_hold(&self.opaque) {
            return (Status::Unknown, Cause::NotVisible);
        }
        let cause = if !self.opaque.is_empty() && !may_hold(&self.all) {
            Cause::ManglingScheme
        } else if name.is_static_initializer() {
            Cause::StaticInitializer
        } else if is_of_other_library {
            Cause::StandardLibrary
        } else if was_parsed {
            Cause::NotInTarget
        } else {
            Cause::NameNotParsed
        };
        (Status::Missing, cause)
    }
}

/// Such a build is instrumented after inlining, so it does not list what the first pass asks for.
fn is_only_context_sensitive(target: &Target) -> bool {
    let mut shapes = target.functions.iter().filter_map(|function| function.shape).peekable();
    shapes.peek().is_some() && shapes.all(|shape| shape.cfg_hash.has_context_sensitive_bit())
}
