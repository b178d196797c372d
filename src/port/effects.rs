//! What a call can lead to, however deep down.

use rayon::prelude::*;

use crate::ir::capture::{Anchor, Body, Capture, FuncId};
use crate::ir::graph::{Groups, Id, Loops, reverse_postorder};

/// Per function of a capture. Error paths are left aside: a throw allocates, but is not what a call is for.
pub struct Effects {
    allocates: Vec<bool>,
    loops: Vec<bool>,
}

/// What a function does itself.
#[derive(Default)]
struct OwnEffects {
    allocates: bool,
    loops: bool,
    callees: Vec<FuncId>,
}

impl OwnEffects {
    fn of(body: Body<'_>) -> Self {
        let function = body.function();
        let (can_return, loops) = (function.graph.can_return(), Loops::of(&function.graph));
        let mut own = Self::default();
        for anchor in function.anchors.iter().filter(|anchor| !anchor.unwinding && can_return[anchor.block]) {
            own.allocates |= body.calls_allocator(anchor);
            own.loops |= loops.depth(anchor.block) > 0;
            own.callees.extend(body.called_function(anchor));
        }
        own
    }
}

impl Effects {
    pub fn of(capture: &Capture) -> Self {
        let functions = capture.functions.len();
        let own: Vec<_> = (0..functions)
            .into_par_iter()
            .map(|index| OwnEffects::of(capture.body(FuncId::at(index))))
            .collect();
        let calls = capture
            .ids()
            .zip(&own)
            .flat_map(|(caller, own)| own.callees.iter().map(move |&callee| (callee, caller)));
        let callers = Groups::new(functions, calls);
        let spread = |has_effect: fn(&OwnEffects) -> bool| {
            let direct = capture.ids().zip(&own).filter(|(_, own)| has_effect(own)).map(|(index, _)| index);
            let mut flags = vec![false; functions];
            for function in reverse_postorder(functions, direct, |callee| callers.of(callee).iter().copied())
            {
                flags[function] = true;
            }
            flags
        };
        Self { allocates: spread(|own| own.allocates), loops: spread(|own| own.loops) }
    }

    pub fn may_allocate(&self, body: Body<'_>, anchor: &Anchor) -> bool {
        body.calls_allocator(anchor) || body.called_function(anchor).is_some_and(|it| self.allocates[it])
    }

    pub fn loops(&self, function: FuncId) -> bool {
        self.loops[function]
    }

    pub fn may_loop(&self, body: Body<'_>, anchor: &Anchor) -> bool {
        body.called_function(anchor).is_some_and(|it| self.loops[it])
    }
}
