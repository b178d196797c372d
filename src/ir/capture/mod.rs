//! A build as its compiler saw it when it placed the counters: the `.ll` reader and the capture format.

mod body;
mod fingerprint;
mod format;
mod link;
mod linked;
mod llvm_ir;
mod model;
mod open;
mod origin;
mod parts;
mod role;
#[cfg(test)]
mod tests;
mod validate;

pub use body::{Body, Definition};
pub use fingerprint::{Digests, Fingerprint};
pub use format::{UNIT_EXTENSION, UNIT_VERSION, store_unit, stored_fingerprint, unit_path};
pub use linked::{Capture, FuncId};
pub use llvm_ir::{list_weight_sums, profiled_symbols};
#[cfg(test)]
pub use model::Frame;
pub use model::{
    Anchor, AnchorId, AnchorKind, Annotations, Condition, Function, Relation, Role, Scope, SourceKind, Unit,
};
pub use origin::{Origin, Side, UNFINISHED_EXTENSION};
pub use parts::{Ties, call_key};
