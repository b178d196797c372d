//! Finds the copies of a target function that other programs of the training compiled, so that their counts add up.
//!
//! Copies within one program stay separate: each has the counts of its own callers, as in a native profile.

use foldhash::HashMap;

use super::builds::{Builds, are_kin};
use super::context::{ContextKey, CountsFrom};
use crate::ir::capture::{Body, Capture, FuncId, SourceKind};
use crate::pairing::matching::{copy_key, generic_key};
use crate::symbol::{PgoName, RustName};

/// Bounds the work for a small function that every test inlines.
const MAX_COPIES: usize = 64;

/// Returns the bodies in the trained function `id` whose counts a function of another program may take, each with the keys that find it.
pub fn list_shareable_bodies(capture: &Capture, id: FuncId) -> impl Iterator<Item = (u64, Body<'_>)> {
    let (body, role) = (capture.body(id), &capture.functions[id].role);
    let is_shareable =
        role.is_test_only || role.executable_id.is_some() || body.scope().is_in_translation_unit();
    let frames = is_shareable.then_some(0).into_iter().chain(role.project_frames.iter().copied());
    let bodies = frames.map(move |frame| Body { frame, ..body });
    bodies.filter(|body| body.scope().line != 0 && &*body.scope().name != b"main").flat_map(|body| {
        let is_tested_project_code =
            role.is_test_only && (body.frame > 0 || role.source_kind == SourceKind::Project);
        let keys = generic_key(body).filter(|_| is_tested_project_code).into_iter().chain([copy_key(body)]);
        keys.map(move |key| (key, body))
    })
}

/// Returns a context for each copy of each target function, except for the copy that it is paired with.
pub(super) fn list_copy_contexts(builds: &Builds<'_>) -> Vec<ContextKey> {
    let Builds { trained, target, sources, .. } = builds;
    let mut copies = HashMap::<u64, Vec<_>>::default();
    for (key, body) in trained.capture.ids().flat_map(|id| list_shareable_bodies(trained.capture, id)) {
        if let Some(entry_count) = trained.entry(body).filter(|&count| count > 0.0) {
            copies.entry(key).or_default().push((entry_count, body));
        }
    }
    copies.values_mut().for_each(|bodies| bodies.sort_by(|a, b| b.0.total_cmp(&a.0)));
    let mut contexts = Vec::new();
    for id in target.ids().filter(|_| !copies.is_empty()) {
        let (function, source) = (target.body(id), sources[id].map(|source| trained.capture.body(source)));
        let reference = source.unwrap_or(function);
        let definition = source.map_or_else(|| builds.definition(function), Body::definition);
        let find_copies = |key: Option<u64>| {
            let bodies = key.and_then(|key| copies.get(&key)).into_iter().flatten().map(|&(_, body)| body);
            bodies.filter(move |body| body.definition() == definition)
        };
        let same_instance = find_copies(Some(copy_key(reference)));
        let mut bodies = Vec::from_iter(
            same_instance.filter(|&copy| is_copy_in_other_program(builds, copy, function, source)),
        );
        // Tests often instantiate a generic with other types than the product does.
        if !source.iter().chain(&bodies).any(|body| trained.is_well_sampled(body.index)) {
            bodies.extend(find_copies(generic_key(reference)).filter(|&other| are_kin(other, reference)));
        }
        let origins = bodies.into_iter().take(MAX_COPIES).map(|body| CountsFrom::Source(body.into()));
        contexts.extend(origins.map(|origin| ContextKey { target: id, origin }));
    }
    contexts
}

/// `function` is in the target, and `source` is the trained function that it is paired with.
fn is_copy_in_other_program(
    builds: &Builds<'_>,
    copy: Body<'_>,
    function: Body<'_>,
    source: Option<Body<'_>>,
) -> bool {
    let (reference, other) = (source.unwrap_or(function).function(), copy.function());
    let names = [reference, other].map(|it| PgoName::split(&it.name));
    if copy.frame > 0 {
        // An inlined method of a C++ class template does not show which instance it is.
        return names[0].scheme().is_rust() || builds.is_only_copy(function);
    }
    if source.is_some_and(|source| source.index == copy.index) {
        return false;
    }
    match [reference, other].map(|it| RustName::parse(&it.name)) {
        [Some(left), Some(right)] if other.role.is_test_only && left.path == right.path => true,
        // Executables that include one module file each have it under their own crate name.
        [Some(left), Some(right)] => {
            reference.role.executable_id.zip(other.role.executable_id).is_some_and(|(a, b)| a != b)
                && left.path.replace(left.crate_name(), "") == right.path.replace(right.crate_name(), "")
        }
        _ => names[0].bare_symbol() == names[1].bare_symbol(),
    }
}
