//! Reads and adds the inputs a few at a time.

use rayon::prelude::*;

use super::builds::Writers;
use super::ledger::Ledger;
use super::sum::{Addend, Sum};
use super::workloads::Workloads;
use super::{FailureMode, InputCounts, InputFile};
use crate::base::error::Result;
use crate::base::io::{Input, Progress};
use crate::profile::{NameCache, Profile, WriteOptions};

/// A round holds this many inputs for each thread, so that one slow input idles few others.
const INPUTS_PER_THREAD: usize = 4;

/// A round of several inputs is no larger than this.
const ROUND_BYTES: u64 = 256 << 20;

/// Merges `sources` for writing with `options`. Whether it succeeds or fails, `warnings` grows.
pub fn merge(
    sources: &[InputFile],
    failure_mode: FailureMode,
    options: &WriteOptions,
    progress: &Progress,
    warnings: &mut Vec<String>,
) -> Result<(Profile<'static>, InputCounts)> {
    progress.begin("Merging", sources.len());
    let (mut sum, mut ledger, mut names) = (Sum::default(), Ledger::new(options), NameCache::new());
    let (mut builds, mut workloads) = (Writers::default(), Workloads::new(sources));
    keep_freed_memory();
    for round in rounds(sources) {
        let inputs: Vec<_> = round.par_iter().map(|source| Input::open(&source.path)).collect();
        let mut opened = Vec::new();
        for (source, input) in round.iter().zip(inputs) {
            match input {
                Ok(input) => opened.push((source, input)),
                Err(error) => ledger.enter_failure(error),
            }
        }
        let read: Vec<_> = (opened.par_iter().with_max_len(1))
            .map(|(source, input)| Addend::read(input, source, &names))
            .collect();
        let addends: Vec<_> = read.into_iter().filter_map(|addend| ledger.admit(addend)).collect();
        for (path, warning) in sum.add(&addends) {
            ledger.warn(path, warning);
        }
        builds.add(&addends);
        workloads.add(&addends);
        addends.into_par_iter().for_each(drop);
        names.trim();
        round.iter().for_each(|_| progress.advance());
    }
    let mut profile = sum.finish();
    let inputs = ledger.close(&mut profile, failure_mode, warnings)?;
    warnings.extend(builds.mixed_in(&profile).into_iter().chain(workloads.drowned_in(&profile)));
    Ok((profile, inputs))
}

/// glibc hands freed memory back to the system unless it has seen a larger block freed, and each round would then
/// fault its buffers in anew.
fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
}

/// Splits the inputs into runs that are open at the same time.
fn rounds(mut rest: &[InputFile]) -> impl Iterator<Item = &[InputFile]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let next = rest.iter().take(INPUTS_PER_THREAD * rayon::current_num_threads());
        let fitting = next.take_while(|source| {
            bytes += source.bytes;
            bytes <= ROUND_BYTES
        });
        rest.split_off(..fitting.count().max(1))
    })
}
