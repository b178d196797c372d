//! What a function is looked up by in a pack. These keys are part of its format: packs that are checked in hold them.

use super::captures::spelling::types_named;
use super::kernels::{is_kernel, kernel_key};
use crate::ir::capture::Body;
use crate::symbol::cxx::{Equivalences, Identity};
use crate::symbol::{NameHash, PgoName, RustName, digest};

/// Its own keys, and that of its versions for other processors. Packs of version 1 lack the last.
pub fn index_keys(body: Body<'_>) -> impl Iterator<Item = u64> {
    own_keys(body).into_iter().chain(is_kernel(body).then(|| kernel_key(body)))
}

/// From the narrowest to the widest: its name, that without folders, its instance, what a copy that is inlined shows of that, its definition,
/// and its file.
pub fn own_keys(body: Body<'_>) -> [u64; 6] {
    let (name, scope) = (&body.function().name, body.scope());
    let parts = PgoName::split(name);
    let instance = match RustName::parse(name) {
        Some(rust) => Some(digest((rust.outline(), types_named(&scope.name)))),
        None => Identity::of_symbol(parts.bare_symbol(), &Equivalences::default())
            .map(|it| digest((it.keys().name, scope.file_name()))),
    };
    let definition = digest((body.name_key(), scope.file_name()));
    [
        NameHash::of(name).0,
        NameHash::of(&PgoName { separator: b';', ..parts.without_folders() }.join()).0,
        instance.unwrap_or(definition),
        inlined_key(body),
        definition,
        digest(scope.file_name()),
    ]
}

/// The one key of an inlined call, which has no symbol. Only Rust's debug info says which instance it is.
pub fn inlined_key(body: Body<'_>) -> u64 {
    let scope = body.scope();
    match PgoName::split(&body.function().name).scheme().is_rust() {
        true => digest((types_named(&scope.name), scope.file_name())),
        false => digest((body.name_key(), scope.file_name())),
    }
}

/// The key that the copies of one function or generic instance share, whether or not they were inlined.
pub fn copy_key(body: Body<'_>) -> u64 {
    digest(("copy", body.origin_key(), types_named(&body.scope().name)))
}

/// The key that all instances of one generic function share. `None` if `body` has no generic arguments.
pub fn generic_key(body: Body<'_>) -> Option<u64> {
    (body.scope().base_name() != &*body.scope().name).then(|| digest(("generic", body.origin_key())))
}
