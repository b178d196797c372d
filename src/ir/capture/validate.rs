//! Checks a unit that was read from outside.

use super::{AnchorKind, Function, Unit};
use crate::base::error::{Error, Result};
use crate::base::io::{limits, printable};

impl Unit {
    /// Checks every index, so that no later code has to.
    pub(super) fn validate(&self) -> Result<()> {
        let entries = [self.functions.len(), self.scopes.len(), self.symbols.len(), self.aliases.len()];
        entries.into_iter().try_for_each(|entries| limits::UNIT_ENTRIES.check(entries as u64).map(drop))?;
        if self.aliases.iter().any(|&(alias, original)| alias.max(original) as usize >= self.symbols.len()) {
            return Err(Error::malformed("an alias has no symbol"));
        }
        if self.address_taken.iter().any(|&symbol| symbol as usize >= self.symbols.len()) {
            return Err(Error::malformed("an address has no symbol"));
        }
        self.functions.iter().try_for_each(|function| {
            let name = || format!("function `{}`", printable(&function.name));
            self.validate_function(function).map_err(|error| error.within(name()))
        })
    }

    fn validate_function(&self, function: &Function) -> Result<()> {
        let require = |holds: bool, cause: &str| if holds { Ok(()) } else { Err(Error::malformed(cause)) };
        let Function { graph, frames, anchors, .. } = function;
        limits::NAME_BYTES.check(function.name.len() as u64)?;
        limits::BLOCKS.check(graph.blocks().len() as u64)?;
        limits::COUNTERS.check(function.counters.into())?;
        require((function.symbol as usize) < self.symbols.len(), "it has no symbol")?;

        let mut counters: Vec<u32> = graph.edges().iter().filter_map(|edge| edge.counter).collect();
        let edge_counters = counters.len();
        counters.sort_unstable();
        let mut callers = vec![0; frames.len()];
        let mut start = 0;
        for (index, frame) in (0..).zip(frames) {
            let own = anchors.get(start..frame.anchors_end as usize);
            let is_placed =
                (frame.scope as usize) < self.scopes.len() && graph.blocks().contains(&frame.entry);
            require(own.is_some() && is_placed, "an inlined call is out of range")?;
            start = frame.anchors_end as usize;
            for anchor in own.unwrap_or_default() {
                let is_valid = graph.blocks().contains(&anchor.block)
                    && match anchor.kind {
                        AnchorKind::Call { symbol } => (symbol as usize) < self.symbols.len(),
                        AnchorKind::Inlined { frame } => {
                            frame > index && callers.get_mut(frame as usize).map(|seen| *seen += 1).is_some()
                        }
                        AnchorKind::Branch(_) => graph.leaving(anchor.block).len() == 2,
                        AnchorKind::Select { counter, .. } => {
                            counters.push(counter);
                            true
                        }
                        AnchorKind::Site { kind, index } => {
                            function.value_sites.get(kind as usize).is_some_and(|&sites| index < sites)
                        }
                        _ => true,
                    };
                require(is_valid, "an instruction refers to something that is not there")?;
            }
        }
        let sites = anchors.iter().filter(|anchor| matches!(anchor.kind, AnchorKind::Site { .. })).count();
        require(
            function.value_sites.map(usize::from).iter().sum::<usize>() <= sites,
            "value sites are missing",
        )?;
        require(!frames.is_empty() && start == anchors.len(), "it has instructions outside every frame")?;
        require(callers[1..].iter().all(|&seen| seen == 1), "its inlined calls do not form a tree")?;
        counters[edge_counters..].sort_unstable();
        require(counters.into_iter().eq(0..function.counters), "its counters are not each placed once")
    }
}
