//! Reads a profile with its targets: the first half of most jobs.

use std::path::PathBuf;

use super::receipts::{self, Built, Evidence};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{FileKind, Input, Progress, is_pack};
use crate::binary::{self, LoadOptions, Target};
use crate::ir::capture::Capture;
use crate::pack::{Pack, Packed, read_profile, system_name, target_name};
use crate::pairing::fit::{Comparison, Inputs, Loaded};
use crate::pairing::rules::Rules;
use crate::profile::Profile;

/// Judges each record, by the receipts of a finished build if the targets are those. Where targets are alternatives, the
/// result is about the one that fares worst under a limit of `max_loss` percent.
pub fn compare<'a>(
    file: &'a Input,
    inputs: &'a Inputs,
    max_loss: f64,
    progress: &Progress,
) -> Result<(Comparison<'a>, Option<Built>)> {
    let has_receipts =
        || !inputs.targets.is_empty() && inputs.targets.iter().all(|it| receipts::has_receipts(it));
    if file.kind() == FileKind::Pack && has_receipts() {
        progress.begin("Reading receipts", 0);
        let (pack, rules) = (Pack::open(file)?, Rules::load(&inputs.rules)?);
        let evidence = Evidence::read(inputs, &pack, &rules)?;
        let (comparison, built) = receipts::judge(&pack, evidence, rules, inputs, max_loss, progress)?;
        return Ok((comparison, Some(built)));
    }
    Ok((Comparison::new(load(file, inputs, progress)?, inputs, max_loss, progress)?, None))
}

/// `file` is `inputs.profile`, opened by the caller so that the result can borrow from it.
pub fn load<'a>(file: &'a Input, inputs: &Inputs, progress: &Progress) -> Result<Loaded<'a>> {
    // Rules and targets let go of their files once read, so they come first and memory peaks lower.
    progress.begin("Reading the rules", 0);
    let rules = Rules::load(&inputs.rules);
    let pack = (file.kind() == FileKind::Pack).then(|| Pack::open(file)).transpose()?;
    let targets = if rules.is_ok() { targets(inputs, progress) } else { Ok(Vec::new()) };
    progress.begin("Reading the profile", 0);
    let Some(pack) = pack else {
        // A fault in the profile is told first, since it may be that the arguments are swapped.
        let (profile, rules, targets) = (Profile::read(file)?, rules?, targets?);
        let from = inputs.from.as_ref().map(|folder| Capture::load(folder, progress)).transpose()?;
        return Ok(Loaded { profile, targets, rules, from, training: None });
    };
    let (rules, targets) = (rules?, targets?);
    let packed = closest(&pack, &targets)?;
    let (profile, from) = match targets.iter().any(|it| it.capture.is_some()) || inputs.from.is_some() {
        true => packed.unpack().map(|it| (it.profile, Some(it.capture)))?,
        false => (packed.profile()?, None),
    };
    Ok(Loaded { profile, targets, rules, from, training: Some(packed.name.clone()) })
}

/// The training that is most like the targets.
pub fn closest<'p, 'a>(pack: &'p Pack<'a>, targets: &[Target]) -> Result<&'p Packed<'a>> {
    let Some(target) = targets.first() else { return pack.training(None) };
    let name =
        target.capture.as_ref().map_or(system_name(target.platform).into(), |it| target_name(&it.triple));
    Ok(&pack.trainings[pack.closest_to(&name)[0]])
}

fn targets(inputs: &Inputs, progress: &Progress) -> Result<Vec<Target>> {
    let (packs, others): (Vec<PathBuf>, _) = inputs.targets.iter().cloned().partition(|path| is_pack(path));
    let mut targets = match others.is_empty() {
        true => Vec::new(),
        false => binary::load(&others, &LoadOptions { arch: inputs.arch.clone() }, progress)
            .map_err(of_receipts)?,
    };
    for path in packs {
        targets.push(Target::of_profile(&path, &read_profile(&Input::open(&path)?, None)?));
    }
    Ok(targets)
}

/// The better explanation, if a folder without binaries is one of receipts.
fn of_receipts(error: Error) -> Error {
    match error.path().filter(|folder| receipts::has_receipts(folder)) {
        None => error,
        Some(folder) => Error::new(ErrorKind::Incompatible, "holds receipts, which only a pack can be checked against")
            .in_file(folder)
            .with_advice("Give `profport check` or `explain` the pack that `profport use` was given, and no target but receipts."),
    }
}

/// Passes a receipt to all the code that trusts one. For tests and the fuzzer, to which a panic is a finding.
#[cfg(any(test, fuzzing))]
pub fn exercise_receipt(bytes: &[u8]) -> Result<()> {
    use crate::pack::exercise::{PACK_V1, PACK_V2};

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("unit.profreceipt"), bytes).unwrap();
    let inputs = Inputs::new("pack", [folder.path()]);
    [PACK_V2, PACK_V1].into_iter().try_for_each(|pack| {
        let file = Input::from_bytes("pack", pack.into());
        compare(&file, &inputs, 0.0, &Progress::default()).map(|it| it.0.all().for_each(drop))
    })
}
