//! Tells trained code that the build does not have from code that it compiled without the counts.
//!
//! Code is *outside* if a receipt shows that its source took no counts, if a unit with a receipt needs it and none
//! defines it, or if only outside code leads to it. Whatever else is absent is not in the build.

use foldhash::{HashMap, HashSet};

use super::read::{Filed, Standing};
use crate::ir::capture::{Body, FuncId};
use crate::launcher::is_source;
use crate::pack::Training;
use crate::pairing::matching::Cause;
use crate::port::Usage;
use crate::symbol::{PgoName, StandardLibrary, family};

/// What the receipts say of most of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    Compiled,
    Rebuilt,
    Absent,
}

/// An inline function that got its counts, and that outside code has a copy of too.
#[derive(Clone, Copy, Debug)]
pub struct OutsideCopy {
    pub cause: Cause,
    /// The share of its calls that code makes which is surely outside.
    pub lost: f64,
    /// The share that depends on which copy the linker kept, or on whether the callers are built at all.
    pub doubted: f64,
}

/// Each has an entry for each record.
#[derive(Debug)]
pub struct Causes {
    /// Why whatever did not arrive did not.
    pub of_rest: Vec<Cause>,
    pub copies: Vec<Option<OutsideCopy>>,
    /// True if the build surely contains the function, compiled without its counts.
    pub is_surely_outside: Vec<bool>,
}

/// Why a function is outside, and whether that is sure: code that nothing refers to may also not be built at all.
type Outside = (Cause, bool);

impl Causes {
    pub fn new(training: &Training, usage: &Usage<'_>, filed: &[&Filed], arrivals: &[Arrival]) -> Self {
        let capture = &training.capture;
        let arrival = |id: FuncId| usage.record(id).map_or(Arrival::Absent, |record| arrivals[record]);
        let build = Build::new(filed, arrivals.iter().any(|&it| it != Arrival::Absent));
        let mut is_called = vec![false; capture.functions.len()];
        let mut by_source = HashMap::<_, Vec<_>>::default();
        for id in capture.ids() {
            usage.callees(id).filter(|&callee| callee != id).for_each(|callee| is_called[callee] = true);
            by_source.entry(source_of(capture.body(id))).or_default().push(id);
        }
        let seeds = capture.ids().filter_map(|id| {
            let has_run = usage.record(id).is_some_and(|record| training.profile.records[record].ran());
            let outside = match arrival(id) {
                Arrival::Compiled => None,
                Arrival::Rebuilt => source_of(capture.body(id)).map(|_| (Cause::Rebuilt, true)),
                Arrival::Absent => build.outside(capture.body(id), has_run && !is_called[id]),
            };
            Some((id, outside?))
        });
        let mut pending = Vec::from_iter(seeds);
        // What is sure is taken first, with all that it leads to.
        pending.sort_by_key(|&(_, (_, is_sure))| is_sure);

        let is_inline = |id: FuncId| {
            let name = PgoName::split(&capture.functions[id].name);
            name.file.is_none() && name.scheme().is_cxx() && source_of(capture.body(id)).is_none()
        };
        let mut outside: Vec<Option<Outside>> = vec![None; capture.functions.len()];
        while let Some((id, why)) = pending.pop() {
            if outside[id].is_some() || arrival(id) == Arrival::Compiled && !is_inline(id) {
                continue;
            }
            outside[id] = Some(why);
            let source = source_of(capture.body(id)).filter(|file| !build.served.contains(file));
            let neighbours = source.and_then(|file| by_source.remove(&Some(file))).unwrap_or_default();
            // An inline function that arrived has no callees outside but its own kind.
            let is_copy = arrival(id) == Arrival::Compiled;
            let callees = usage.named_callees(id).filter(|&callee| !is_copy || is_inline(callee));
            pending.extend(callees.chain(neighbours).map(|next| (next, why)));
        }

        let own = capture.ids().map(|id| (!is_inline(id)).then(|| f64::from(outside[id].is_some())));
        let called_from_outside = usage.inherited(&Vec::from_iter(own));
        let mut causes = Self {
            of_rest: vec![build.otherwise; arrivals.len()],
            copies: vec![None; arrivals.len()],
            is_surely_outside: vec![false; arrivals.len()],
        };
        for id in capture.ids() {
            let Some(record) = usage.record(id) else { continue };
            causes.is_surely_outside[record] = outside[id].is_some_and(|(_, is_sure)| is_sure);
            match outside[id] {
                Some((cause, is_sure)) if arrival(id) == Arrival::Compiled => {
                    let share = called_from_outside[id];
                    let (lost, doubted) = if is_sure { (share, 1.0 - share) } else { (0.0, share) };
                    causes.copies[record] = Some(OutsideCopy { cause, lost, doubted });
                }
                Some((cause, _)) => causes.of_rest[record] = cause,
                None => {}
            }
        }
        causes
    }
}

/// The name of the file that defines a function, unless that is a header.
fn source_of(body: Body<'_>) -> Option<&[u8]> {
    let file = body.scope().file_name();
    str::from_utf8(file).is_ok_and(|name| is_source(name) || name.ends_with(".rs")).then_some(file)
}

/// What the receipts show of the build as a whole.
struct Build<'f> {
    /// The files that went through profport with this pack.
    served: HashSet<&'f [u8]>,
    /// Those that went through it, and could take no counts from this pack.
    unserved: HashMap<&'f [u8], Cause>,
    defined: HashSet<&'f [u8]>,
    /// The families of the functions that served units use, and none defines.
    needed: HashSet<u64>,
    /// Whether served units have any function of the training.
    is_related: bool,
    /// The cause where nothing speaks for another.
    otherwise: Cause,
}

impl<'f> Build<'f> {
    fn new(filed: &[&'f Filed], is_related: bool) -> Self {
        let fault = |it: &Filed| match it.standing {
            Standing::Unoptimised => Some(Cause::Unoptimised),
            Standing::Instrumented => Some(Cause::Instrumented),
            Standing::OtherPack => Some(Cause::OtherPack),
            Standing::Rebuilt => Some(Cause::Rebuilt),
            Standing::Current | Standing::Gone => None,
        };
        let served = || filed.iter().filter(|it| fault(it).is_none()).map(|it| &it.receipt);
        let functions = served().flat_map(|it| &it.functions);
        let defined: HashSet<_> = functions.map(|it| PgoName::split(&it.name).symbol).collect();
        let used: HashSet<&[u8]> = served().flat_map(|it| &it.undefined).map(|it| &*it.0).collect();
        let needed = used.difference(&defined).filter(|it| StandardLibrary::of(PgoName::split(it)).is_none());
        let faults = || filed.iter().filter_map(|&it| Some((&it.receipt, fault(it)?)));
        Self {
            served: served().flat_map(|it| &it.files).map(Vec::as_slice).collect(),
            unserved: faults()
                .flat_map(|(it, cause)| it.files.iter().map(move |file| (&**file, cause)))
                .collect(),
            needed: needed.map(|symbol| family(symbol)).collect(),
            otherwise: match served().next() {
                Some(_) => Cause::NotInBuild,
                None => faults().next().map_or(Cause::NoReceipt, |it| it.1),
            },
            defined,
            is_related,
        }
    }

    /// For an absent function. `is_root` says that it ran, though nothing in the training called it.
    fn outside(&self, body: Body<'_>, is_root: bool) -> Option<Outside> {
        let (file, name) = (source_of(body)?, PgoName::split(&body.function().name));
        let is_served = self.served.contains(file);
        // Overloads and the variants of a constructor share a family, so in C++ the file must be missing too.
        let may_be_needed = name.file.is_none() && !(is_served && name.scheme().is_cxx());
        match self.unserved.get(file) {
            Some(&cause) if !is_served => Some((cause, true)),
            _ if may_be_needed && self.needed.contains(&family(name.symbol)) => {
                Some((Cause::NoReceipt, true))
            }
            _ => (is_root && !is_served && self.is_related && !self.defined.contains(name.symbol))
                .then_some((Cause::NoReceipt, false)),
        }
    }
}
