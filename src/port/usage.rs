//! Who called whom in a training, and what follows from that for the weight that a port leaves out.

use foldhash::{HashMap, HashSet};

use super::decode::{Scope, Trained};
use super::reach::Reach;
use crate::ir::capture::{AnchorKind, Body, Capture, FuncId, Role, SourceKind};
use crate::ir::graph::reverse_postorder;
use crate::pairing::matching::{has_version_among, is_kernel};
use crate::profile::{Profile, ValueKind};
use crate::symbol::{Abi, NameHash, PgoName, RustName, StandardLibrary, owner};

impl Trained<'_> {
    /// How often each function of the source was entered, in all its copies and instances.
    pub fn entries(&self) -> HashMap<u64, f64> {
        let mut entries = HashMap::default();
        for body in self.capture.bodies() {
            *entries.entry(body.origin_key()).or_default() += self.entry(body).unwrap_or(0.0);
        }
        entries
    }
}

/// The call graph of a training.
#[derive(Debug)]
pub struct Usage<'a> {
    trained: Trained<'a>,
    /// For each function, what it calls by name and how often, and then what it called through pointers.
    calls: Vec<[Vec<(FuncId, f64)>; 2]>,
}

impl<'a> Usage<'a> {
    pub fn new(profile: &'a Profile<'a>, capture: &'a Capture) -> Self {
        let trained = Trained::new(profile, capture, Scope::Program);
        // Of the variants of an inline function, the one that the linker kept has the counts.
        let weight = |id: FuncId| trained.record(id).map(|record| record.weight());
        let mut kept = HashMap::default();
        let names = Vec::from_iter(capture.functions.iter().map(|it| NameHash::of(&it.name).0));
        for id in capture.ids() {
            let best = kept.entry(names[id]).or_insert(id);
            *best = std::cmp::max_by_key(id, *best, |&it| weight(it));
        }
        let calls = capture.ids().map(|id| {
            let (body, measured) = (capture.body(id), trained.measured(id));
            let by_name = body.function().anchors.iter().filter_map(|anchor| {
                Some((
                    kept[&names[body.called_function(anchor)?]],
                    measured.map_or(0.0, |it| it.blocks[anchor.block]),
                ))
            });
            let sites = measured.iter().flat_map(|it| &it.counts.sites[ValueKind::IndirectCall as usize]);
            let by_pointer = sites.flatten().filter_map(|(name, count)| Some((*kept.get(name)?, *count)));
            [by_name.collect(), by_pointer.collect()]
        });
        Self { calls: calls.collect(), trained }
    }

    /// The place of a function's record in the profile.
    pub fn record(&self, function: FuncId) -> Option<usize> {
        self.trained.records[function]
    }

    /// What a function calls by name, even if those calls never ran.
    pub fn named_callees(&self, function: FuncId) -> impl Iterator<Item = FuncId> {
        self.calls[function][0].iter().map(|call| call.0)
    }

    pub fn callees(&self, function: FuncId) -> impl Iterator<Item = FuncId> {
        self.calls[function].iter().flatten().map(|call| call.0)
    }

    /// A value for each function: its own, or else the mean of its callers', weighted by their calls.
    pub fn inherited(&self, own: &[Option<f64>]) -> Vec<f64> {
        let roots = self.trained.capture.ids().filter(|&id| own[id].is_some());
        let (mut values, mut sums) = (vec![0.0; own.len()], vec![(0.0, 0.0); own.len()]);
        for id in reverse_postorder(own.len(), roots, |id| self.callees(id)) {
            values[id] = own[id].unwrap_or(sums[id].0 / f64::max(sums[id].1, 1.0));
            for &(callee, count) in self.calls[id].iter().flatten() {
                sums[callee] = (sums[callee].0 + values[id] * count, sums[callee].1 + count);
            }
        }
        values
    }

    /// For each record, given the share of each that `arrived`: the share that is left out, and yet not lost. Those are a
    /// standard library's internals, as far as the code that uses them arrived: the target's library does that work.
    pub fn replaced(&self, arrived: &[f64]) -> Vec<f64> {
        let ids = self.trained.capture.ids();
        let arrival = |id: FuncId| self.record(id).map_or(0.0, |record| arrived[record]);
        let in_library = Vec::from_iter(ids.clone().map(|id| self.share_in_library(id)));
        let is_called = self.find_called_functions();
        let own = ids.clone().map(|id| match in_library[id] {
            None if is_called[id] => None,
            // As the start of a thread is, by code that was not instrumented.
            None => Some(f64::from(arrival(id) > 0.0)),
            Some(share) => Some(f64::min(arrival(id) / f64::max(1.0 - share, f64::EPSILON), 1.0)),
        });
        let reach = self.inherited(&Vec::from_iter(own));
        let mut replaced = vec![0.0; arrived.len()];
        for (id, record) in ids.filter_map(|id| Some((id, self.record(id)?))) {
            replaced[record] =
                (1.0 - arrived[record]).min(in_library[id].unwrap_or(1.0)).max(0.0) * reach[id];
        }
        replaced
    }

    /// Returns, for each record, the share of its executions that belong to a test harness: tests, benchmarks, and the libraries that only
    /// they call. `is_compiled` says for each record whether the target has its function, and `arrived` how much of it applies.
    pub fn get_harness_shares(&self, is_compiled: &[bool], arrived: &[f64]) -> Vec<f64> {
        let (capture, mut shares) = (self.trained.capture, vec![0.0; arrived.len()]);
        let get_role = |id: FuncId| &capture.functions[id].role;
        let has_project_code = |id: FuncId| {
            get_role(id).source_kind == SourceKind::Project || !get_role(id).project_frames.is_empty()
        };
        // Otherwise the target is another program, and all of the training is lost.
        let is_related = capture.ids().any(|id| {
            has_project_code(id)
                && self.trained.weight(id) > 0
                && self.record(id).is_some_and(|record| arrived[record] > 0.0)
        });
        if !is_related {
            return shares;
        }
        let get_instance = |id: FuncId| (capture.body(id).definition(), &capture.body(id).scope().name);
        let product = capture.ids().filter(|&id| !get_role(id).is_test_only);
        let product: HashSet<_> = product.map(get_instance).collect();
        let is_called = self.find_called_functions();
        let own_shares = capture.ids().map(|id| match get_role(id) {
            _ if self.record(id).is_some_and(|record| is_compiled[record]) => Some(0.0),
            Role { source_kind: SourceKind::Test, .. } => Some(1.0),
            Role { is_test_only: true, .. } if mentions_test_module(&capture.functions[id].name) => Some(1.0),
            Role { source_kind: SourceKind::Project, .. } if product.contains(&get_instance(id)) => Some(0.0),
            Role { is_test_only: true, .. } if !is_called[id] => Some(1.0),
            _ => None,
        });
        for (id, share) in capture.ids().zip(self.inherited(&Vec::from_iter(own_shares))) {
            self.record(id).into_iter().for_each(|record| shares[record] = share);
        }
        shares
    }

    /// Returns, for each function, whether another function called it in training.
    fn find_called_functions(&self) -> Vec<bool> {
        let mut is_called = vec![false; self.calls.len()];
        for (caller, calls) in self.trained.capture.ids().zip(&self.calls) {
            for &(callee, count) in calls.iter().flatten() {
                is_called[callee] |= callee != caller && count > 0.0;
            }
        }
        is_called
    }

    /// `lost` has the weight that the target misses of each record.
    pub fn reach(&self, lost: &[u64]) -> Reach {
        Reach::new(&self.trained, lost)
    }

    /// The records of the kernels whose work another version does, if the target is expected to run the functions named `busy`.
    pub fn superseded<'n>(&self, busy: impl Iterator<Item = &'n [u8]>) -> Vec<usize> {
        let capture = self.trained.capture;
        let ran = capture.ids().filter(|&id| self.trained.weight(id) > 0);
        let mut kernels = ran.filter(|&id| is_kernel(capture.body(id))).peekable();
        // Most programs have none, and need not have their names parsed.
        let has_version = has_version_among(kernels.peek().map(|_| busy).into_iter().flatten());
        kernels.filter(|&id| has_version(capture.body(id))).filter_map(|id| self.record(id)).collect()
    }

    /// The share of a function's weight that is in library code inlined into it. `None` if it is the library's itself.
    fn share_in_library(&self, id: FuncId) -> Option<f64> {
        let body = self.trained.capture.body(id);
        let Some(measured) =
            self.trained.measured(id).filter(|it| it.blocks.iter().any(|&count| count > 0.0))
        else {
            return Some(0.0);
        };
        if is_library(body) {
            return None;
        }
        let graph = &body.function().graph;
        let (mut is_inside, mut selects) = (vec![false; graph.nodes()], [0.0; 2]);
        for frame in body.frames() {
            let inside = frame.frame > 0 && is_library(frame);
            for anchor in frame.anchors() {
                match anchor.kind {
                    AnchorKind::Select { counter, .. } => {
                        selects[usize::from(inside)] += measured.counts.select(body.function(), counter);
                    }
                    _ => is_inside[anchor.block] |= inside,
                }
            }
        }
        let mut weights = selects;
        for (edge, count) in
            graph.edges().iter().zip(&measured.counts.edges).filter(|it| it.0.counter.is_some())
        {
            weights[usize::from(is_inside[edge.from])] += count;
        }
        Some(weights[1] / f64::max(weights[0] + weights[1], 1.0))
    }
}

/// Whether a profile for `target` has counts for a function that is of a standard library, or has some of one inlined.
pub fn has_library_counts(target: &Capture, profile: &Profile<'_>) -> bool {
    let mut counted =
        profile.records.iter().filter(|it| it.ran()).filter_map(|it| target.find(it.name(), it.cfg_hash()));
    counted.any(|id| target.body(id).frames().any(is_library))
}

/// Whether code is of the standard library of C++ or Rust.
fn is_library(body: Body<'_>) -> bool {
    let (file, name) = (&*body.scope().file, &body.function().name);
    // Linking marks the headers of libstdc++ and libc++. Microsoft's lie in a folder with any name.
    let is_microsofts = body.capture.platform.abi == Some(Abi::Msvc)
        && (file.starts_with(b"__msvc_") || !file.is_empty() && !file.contains(&b'.'));
    let is_named_so = || match PgoName::split(name) {
        parts if parts.scheme().is_rust() => {
            owner(name).is_some_and(|it| matches!(&*it, "core" | "alloc" | "std" | "hashbrown"))
        }
        parts => StandardLibrary::of(parts).is_some(),
    };
    file.starts_with(b"c++/v1/")
        || file.starts_with(b"include/c++/")
        || is_microsofts
        || body.frame == 0 && is_named_so()
}

/// Returns true if the path or a generic argument of the Rust function `name` is in a module named `tests` or `test`.
fn mentions_test_module(name: &[u8]) -> bool {
    RustName::parse(name)
        .is_some_and(|name| name.path.contains("::tests::") || name.path.contains("::test::"))
}
