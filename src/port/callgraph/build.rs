//! Finds every context: those of paired functions first, then whatever their calls lead to.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use rayon::prelude::*;

use crate::base::io::Progress;
use crate::ir::capture::{Body, FuncId};
use crate::ir::graph::{Id, Ids, id_type};
use crate::pairing::matching::inlined_key;
use crate::port::builds::Builds;
use crate::port::context::{Call, Context, ContextKey, CountsFrom};
use crate::port::copies::list_copy_contexts;
use crate::port::decode::Scope;
use crate::port::params::*;
use crate::port::transfer::transfer;

id_type!(ContextId);

/// All contexts, and the calls between them.
pub struct CallGraph {
    pub keys: Vec<ContextKey>,
    pub contexts: Vec<Context>,
    /// For each context, the calls that it makes.
    pub calls: Vec<Vec<Call<ContextId>>>,
    /// The contexts before this one are those of paired functions.
    pub paired: ContextId,
    /// The contexts from `paired` up to this one count in full, whatever calls are found to them.
    pub pinned: ContextId,
}

impl CallGraph {
    pub fn new(builds: &Builds<'_>, progress: &Progress) -> Self {
        let mut keys: IndexSet<_, RandomState> =
            builds.target.ids().filter_map(|it| builds.paired_context(it)).collect();
        let paired = ContextId::at(keys.len());
        let versions: Vec<_> = (0..builds.sources.len())
            .into_par_iter()
            .map(FuncId::at)
            .map(|it| builds.other_version(it))
            .collect();
        let copies = gathered_copies(builds).into_iter().chain(list_copy_contexts(builds));
        keys.extend(copies.filter(|key| versions[key.target].is_none()));
        keys.extend(builds.target.ids().filter_map(|target| {
            Some(ContextKey { target, origin: CountsFrom::OtherVersion(versions[target]?.index) })
        }));
        let is_gathered: HashSet<FuncId> = keys[paired.index()..].iter().map(|key| key.target).collect();
        let with_inlinees = uncalled(builds)
            .filter(|function| !is_gathered.contains(&function.index))
            .filter(|function| function.frames().skip(1).any(|body| builds.unique_source(body).is_some()));
        keys.extend(with_inlinees.map(|it| ContextKey { target: it.index, origin: CountsFrom::Inlinees }));
        let pinned = ContextId::at(keys.len());

        let (mut contexts, mut calls) = (Vec::new(), Vec::new());
        // What each context's scale will roughly be, by the callers that led to it; and each function's number of models.
        let (mut scales, mut models) = (vec![1.0; pinned.index()], vec![0; builds.sources.len()]);
        progress.begin("Porting functions", pinned.index());
        while contexts.len() < keys.len() {
            let known = keys.len();
            let work =
                (contexts.len()..known).into_par_iter().map(|at| transfer(builds, keys[at], scales[at]));
            let mut made = Vec::new();
            for (context, own) in work.inspect(|_| progress.advance()).collect::<Vec<_>>() {
                let own = own
                    .into_iter()
                    .filter(|call| call.is_matched() || !is_gathered.contains(&call.callee.target))
                    .filter(|call| versions[call.callee.target].is_none() || keys.contains(&call.callee));
                made.extend(own.map(|call| (contexts.len(), scales[contexts.len()] * call.scale, call)));
                contexts.push(context);
            }
            calls.resize(known, Vec::new());
            // The heaviest calls to a function get a context for their own model, and the others share one.
            made.sort_by(|a, b| b.1.total_cmp(&a.1));
            for (caller, amount, Call { mut callee, scale, provenance }) in made {
                if !keys.contains(&callee)
                    && let CountsFrom::Estimate(expected) = &mut callee.origin
                {
                    models[callee.target] += 1;
                    expected.model = expected.model.filter(|_| models[callee.target] <= MAX_MODELS);
                }
                let callee = keys.insert_full(callee).0;
                scales.resize(keys.len(), 0.0);
                scales[callee] += if callee < known { 0.0 } else { amount };
                calls[caller].push(Call { callee: ContextId::at(callee), scale, provenance });
            }
        }
        Self { keys: Vec::from_iter(keys), contexts, calls, paired, pinned }
    }

    pub fn ids(&self) -> Ids<ContextId> {
        ContextId::below(self.keys.len())
    }
}

/// Where the target keeps as one function what the source has inlined, that function runs as often as all those
/// copies together. This matters when they are in callers that the target lacks, so that no call leads from them.
fn gathered_copies(builds: &Builds<'_>) -> Vec<ContextKey> {
    let Builds { trained, target, sources, .. } = builds;
    let only_copies = target.ids().map(|index| target.body(index)).filter(|&body| builds.is_only_copy(body));
    let only_copies: HashMap<_, _> = only_copies.map(|body| (builds.definition(body), body.index)).collect();
    let gathered = trained.capture.bodies().filter(|body| body.frame > 0).filter_map(|body| {
        let &target = only_copies.get(&body.definition())?;
        let is_orphan = !builds.is_shared(trained.capture.body(body.index));
        // Other instances may have their copies in other units.
        let is_its_own =
            trained.scope != Scope::Unit || inlined_key(body) == inlined_key(builds.target.body(target));
        (trained.entry(body)? > 0.0 && is_its_own && (is_orphan || sources[target].is_none()))
            .then(|| ContextKey { target, origin: CountsFrom::Source(body.into()) })
    });
    gathered.collect()
}

/// The unpaired functions that are only called through pointers. The shared code in them may still identify them:
/// each standard library wraps a lambda in a `std::function` handler of its own.
fn uncalled<'a>(&Builds { target, sources, .. }: &Builds<'a>) -> impl Iterator<Item = Body<'a>> + use<'a> {
    let mut is_uncalled: Vec<bool> = sources.iter().map(Option::is_none).collect();
    for body in target.bodies() {
        let callees = body.anchors().iter().filter_map(|anchor| body.called_function(anchor));
        callees.for_each(|callee| is_uncalled[callee] = false);
    }
    target.ids().filter(move |&index| is_uncalled[index]).map(|index| target.body(index))
}
