//! `port`: a profile of one captured build, rewritten for another.

use std::path::Path;

use super::summary::{Carriage, PortReport};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, Progress, output_beside, refuse_to_replace};
use crate::binary::Target;
use crate::commands::load::load;
use crate::ir::capture::Capture;
use crate::pack::{Offer, Pack, Packed, blend, target_name};
use crate::pairing::fit::{Inputs, Loaded, warnings_of};
use crate::port::{self, Scope};
use crate::profile::{self, Profile, Summary, WriteOptions};

/// Writes the profile for the one capture in `inputs.targets`, given `inputs.from`, the trained build's.
pub fn run(
    inputs: &Inputs,
    output: Option<&Path>,
    options: &WriteOptions,
    progress: &Progress,
) -> Result<PortReport> {
    let output =
        output.map_or_else(|| output_beside(&inputs.profile, "ported", options.text), Path::to_owned);
    refuse_to_replace(&output, inputs.paths())?;
    let file = Input::open(&inputs.profile)?;
    let mut loaded = load(&file, inputs, progress)?;
    let left_behind = loaded.profile.keep_portable().map_err(|error| error.in_file(&inputs.profile))?;
    let Loaded { profile, targets, from, rules, .. } = &loaded;
    let (target, capture) = only_capture(targets, inputs)?;
    let from = from.as_ref().ok_or_else(|| {
        Error::new(ErrorKind::Incompatible, "porting needs a capture of the build that was trained")
            .with_advice(crate::pack::IMPORT_ADVICE)
    })?;

    let port_one = |training: (&Profile<'_>, &Capture), packed: Option<&Packed<'_>>| -> Result<_> {
        let (ported, pairing) = port::between(training, targets, rules, Scope::Program, progress)?;
        let (fates, imbalance) = (ported.fates.clone(), ported.imbalance.clone());
        let offer = Offer::new(ported, training.0, target, &pairing, packed);
        let carriage = Carriage::new(training, packed.map(|it| it.name.clone()), &fates, (&offer, capture));
        Ok((offer, carriage, pairing, imbalance))
    };
    // What was loaded of a pack is the training that is closest to the target.
    let pack = loaded.training.as_ref().map(|_| Pack::open(&file)).transpose()?;
    let order = pack
        .iter()
        .flat_map(|it| it.closest_to(&target_name(&capture.triple)).into_iter().map(|at| &it.trainings[at]));
    let order = Vec::from_iter(order);
    let (offer, carriage, pairing, imbalance) = port_one((profile, from), order.first().copied())?;
    let (mut offers, mut carriages) = (vec![offer], vec![carriage]);
    for packed in order.iter().skip(1) {
        let other = packed.unpack()?;
        let (offer, carriage, ..) = port_one((&other.profile, &other.capture), Some(packed))?;
        offers.push(offer);
        carriages.push(carriage);
    }
    let (mut result, chosen) = blend(capture, offers);
    // The compiler goes by the cutoffs, which stay the training's. The totals are those of the file.
    let totals = Summary::of(&result.records, false);
    result.stored_summary =
        result.stored_summary.map(|Summary { cutoffs, .. }| Summary { cutoffs, ..totals });
    let mut report =
        PortReport::new([&inputs.profile, &output], carriages, [from, capture], &result, &chosen);
    progress.begin("Writing the profile", 0);
    let for_llvm = options.for_llvm.or(inputs.reader(targets, result.default_version()));
    let written =
        profile::write(&result, &output, &WriteOptions { for_llvm, keep_summary: true, ..*options })?;
    report.output.version = written.version;
    report.rules = pairing.rules_used;
    report.warnings = warnings_of(inputs, profile, targets, &pairing.warnings, &pairing.unused_rules);
    report.warnings.extend(written.warnings.into_iter().chain(left_behind).chain(imbalance));
    Ok(report)
}

fn only_capture<'a>(targets: &'a [Target], inputs: &Inputs) -> Result<(&'a Target, &'a Capture)> {
    let error = match (targets, &inputs.targets[..]) {
        ([target @ Target { capture: Some(capture), .. }], _) => return Ok((target, capture)),
        (_, [path]) => Error::new(
            ErrorKind::WrongKind,
            "is not a capture, and only a capture shows the graphs to port to",
        )
        .in_file(path),
        _ => Error::new(ErrorKind::Incompatible, "porting needs one capture as its target"),
    };
    Err(error
        .with_advice("Make one with `profport capture`, or use `profport remap`, which takes any target."))
}
