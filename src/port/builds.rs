//! The two builds, and which code they share.
//!
//! Shared code may be reached through code that is not, as a comparator is through each standard library's own `sort`.
//! No matched call then leads to it, so it is looked up by its definition.

use foldhash::{HashMap, HashSet};

use super::context::{BodyId, ContextKey, CountsFrom};
use super::decode::Trained;
use super::effects::Effects;
use super::kernels::Kernels;
use crate::ir::capture::{Body, Capture, Definition, FuncId};
use crate::symbol::family;

/// A definition, with the name of one of its instances or `None` for any.
type Instance<'a> = (Definition, Option<&'a [u8]>);

pub struct Builds<'a> {
    pub trained: &'a Trained<'a>,
    pub target: &'a Capture,
    /// For each function of the target, the trained function that it is.
    pub sources: &'a [Option<FuncId>],
    /// Those of the target.
    pub effects: Effects,
    kernels: Kernels<'a>,
    /// The trained copy of each instance that was entered most, and how often.
    hottest: HashMap<Instance<'a>, (f64, Body<'a>)>,
    /// How many copies of each definition the source and the target have.
    copies: HashMap<Definition, [u32; 2]>,
    shared_origins: HashSet<u64>,
    /// How often the trained copies of each origin were entered.
    executions: HashMap<u64, f64>,
    /// The source's definition for each of the target's that an edit has put on another line.
    shifted: HashMap<Definition, Definition>,
}

impl<'a> Builds<'a> {
    pub fn new(trained: &'a Trained<'a>, target: &'a Capture, sources: &'a [Option<FuncId>]) -> Self {
        let (mut hottest, mut copies) = (HashMap::default(), HashMap::<_, [u32; 2]>::default());
        let mut executions = HashMap::default();
        for body in trained.capture.bodies().filter(|body| body.scope().line != 0) {
            copies.entry(body.definition()).or_default()[0] += 1;
            let Some(entry) = trained.entry(body) else { continue };
            *executions.entry(body.origin_key()).or_default() += entry;
            for instance in [None, Some(&*body.scope().name)] {
                let best = hottest.entry((body.definition(), instance)).or_insert((entry, body));
                if entry > best.0 {
                    *best = (entry, body);
                }
            }
        }
        let [old, new] = [trained.capture, target].map(sole_definitions);
        let shifted: HashMap<_, _> =
            new.iter().filter_map(|(origin, &new)| new.zip(*old.get(origin)?)).collect();
        for definition in target.bodies().map(Body::definition) {
            copies
                .entry(*shifted.get(&definition).unwrap_or(&definition))
                .and_modify(|copies| copies[1] += 1);
        }
        let shared_origins = new.into_keys().filter(|origin| old.contains_key(origin)).collect();
        Self {
            trained,
            target,
            sources,
            effects: Effects::of(target),
            kernels: Kernels::of(trained),
            hottest,
            copies,
            shared_origins,
            executions,
            shifted,
        }
    }

    pub fn source(&self, id: BodyId) -> Body<'a> {
        Body { frame: id.frame, ..self.trained.capture.body(id.function) }
    }

    /// The definition of a body of either build, as the source has it.
    pub fn definition(&self, body: Body<'_>) -> Definition {
        self.shifted.get(&body.definition()).copied().unwrap_or(body.definition())
    }

    /// How often training entered a body of the target, in any copy: the most that an estimate may give it.
    pub fn executions(&self, target: Body<'_>) -> f64 {
        let source =
            self.sources[target.index].filter(|_| target.frame == 0).map(|it| self.trained.capture.body(it));
        let executions = self.executions.get(&source.unwrap_or(target).origin_key()).copied();
        executions.or_else(|| self.trained.entry(source?)).unwrap_or(f64::INFINITY)
    }

    /// The context of a function that both builds have, if it was measured.
    pub fn paired_context(&self, target: FuncId) -> Option<ContextKey> {
        let function = self.sources[target].filter(|&it| self.trained.measured(it).is_some())?;
        Some(ContextKey { target, origin: CountsFrom::Source(BodyId { function, frame: 0 }) })
    }

    /// That context and its entry count, if the function ran enough to stand for new calls too.
    pub fn sampled_context(&self, target: FuncId) -> Option<(ContextKey, f64)> {
        let source = self.sources[target].filter(|&it| self.trained.is_well_sampled(it))?;
        self.paired_context(target)
            .zip(self.trained.entry(self.trained.capture.body(source)).filter(|&it| it > 0.0))
    }

    /// A source body with the same definition that ran, and how often it did.
    pub fn model_for(&self, target: Body<'_>) -> Option<(f64, Body<'a>)> {
        let find = |instance| {
            self.hottest
                .get(&(self.definition(target), instance))
                .copied()
                .filter(|it| it.0 > 0.0 && are_kin(it.1, target))
        };
        find(Some(&*target.scope().name)).or_else(|| find(None)).or_else(|| {
            let version = self.kernels.trained_version(target, 0).filter(|it| it.is_same_code(target))?;
            Some((self.trained.entry(version).filter(|&entry| entry > 0.0)?, version))
        })
    }

    /// The trained kernel whose work a function of the target may do on another processor.
    pub fn other_version(&self, target: FuncId) -> Option<Body<'a>> {
        let own_weight = self.sources[target].map_or(0, |it| self.trained.weight(it));
        let version = self.kernels.trained_version(self.target.body(target), own_weight)?;
        // If both ran and both are still there, they share the work as they did.
        (own_weight == 0 || self.target.named(&version.function().name).len() == 0).then_some(version)
    }

    /// The source's only copy of a definition of which `target` is the target's only copy.
    pub fn unique_source(&self, target: Body<'_>) -> Option<Body<'a>> {
        let is_unique = self.copies.get(&self.definition(target)) == Some(&[1, 1]);
        self.hottest
            .get(&(self.definition(target), None))
            .map(|it| it.1)
            .filter(|&body| is_unique && are_kin(body, target))
    }

    /// Whether the source has this definition, and the target has no other copy of it.
    pub fn is_only_copy(&self, target: Body<'_>) -> bool {
        self.copies.get(&self.definition(target)).is_some_and(|copies| copies[1] == 1)
    }

    /// Whether both builds have this code somewhere.
    pub fn is_shared(&self, body: Body<'_>) -> bool {
        self.shared_origins.contains(&body.origin_key())
    }
}

/// Methods of two classes can share a name, a file name and a line. Only whole functions show their class.
pub(super) fn are_kin(source: Body<'_>, target: Body<'_>) -> bool {
    source.frame > 0 || target.frame > 0 || family(&source.function().name) == family(&target.function().name)
}

/// For each origin, its definition if it has only one.
fn sole_definitions(capture: &Capture) -> HashMap<u64, Option<Definition>> {
    let mut definitions = HashMap::default();
    for body in capture.bodies() {
        let sole = definitions.entry(body.origin_key()).or_insert(Some(body.definition()));
        *sole = sole.filter(|&it| it == body.definition());
    }
    definitions
}
