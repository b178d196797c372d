//! The two profiles, read and made comparable.

use std::collections::BTreeSet;
use std::path::Path;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{FileKind, Input, Progress};
use crate::base::text::{path_text, percent, share};
use crate::binary::Target;
use crate::ir::capture::Capture;
use crate::pack::{Pack, Training, read_profile};
use crate::pairing::rules::Rules;
use crate::port::{self, Scope};
use crate::profile::{Profile, Thresholds};

/// Each pair is for the reference, then the profile.
#[derive(Debug)]
pub struct Trainings<'a> {
    pub paths: [&'a Path; 2],
    /// The name of the training, for each that is of a pack.
    pub names: [Option<String>; 2],
    pub profiles: [Profile<'a>; 2],
    pub rules: Rules,
}

impl<'a> Trainings<'a> {
    /// One pair, or for two packs one for each name that both have. `training` chooses among a pack's.
    pub fn read(
        files: &'a [Input; 2],
        training: Option<&str>,
        rules: &[String],
        progress: &Progress,
    ) -> Result<Vec<Self>> {
        progress.begin("Reading the profiles", 0);
        let paths = files.each_ref().map(Input::path);
        if files.iter().any(|file| file.kind() != FileKind::Pack) {
            let (reference, profile) =
                rayon::join(|| read_profile(&files[0], training), || read_profile(&files[1], training));
            let names = files
                .each_ref()
                .map(|file| training.filter(|_| file.kind() == FileKind::Pack).map(Into::into));
            return Ok(vec![Self::new(paths, names, [reference?, profile?], Rules::load(rules)?)?]);
        }
        let packs = [Pack::open(&files[0])?, Pack::open(&files[1])?];
        let [old, new] =
            packs.each_ref().map(|pack| BTreeSet::from_iter(pack.trainings.iter().map(|it| &*it.name)));
        let mut wanted = Vec::from_iter(old.intersection(&new).map(|&name| Some(name)));
        let mut unmatched = Vec::from_iter(old.symmetric_difference(&new).map(|name| {
            format!(
                "only {} has the training `{name}`, so it is not compared",
                path_text(paths[usize::from(new.contains(name))])
            )
        }));
        if training.is_some() || wanted.is_empty() {
            (wanted, unmatched) = (vec![training], Vec::new());
        }
        let pair = |name| {
            let (reference, mut profile) =
                (packs[0].training(name)?.unpack()?, packs[1].training(name)?.unpack()?);
            let (names, rules) =
                ([&reference, &profile].map(|it| Some(it.name.clone())), Rules::load(rules)?);
            let mut ported = on_build_of(reference, &mut profile.capture, &rules, progress)?;
            ported.warnings.extend(unmatched.iter().cloned());
            Self::new(paths, names, [ported, profile.profile], rules)
        };
        wanted.into_iter().map(pair).collect()
    }

    pub(super) fn new(
        paths: [&'a Path; 2],
        names: [Option<String>; 2],
        profiles: [Profile<'a>; 2],
        rules: Rules,
    ) -> Result<Self> {
        let refuse =
            |side: usize, cause: String| Err(Error::new(ErrorKind::Incompatible, cause).in_file(paths[side]));
        if profiles[1].records.is_empty() {
            return refuse(1, "contains no records, so it cannot be compared".into());
        }
        if Thresholds::of(&profiles[0]).is_none() {
            return refuse(0, "contains no counts, so it cannot be compared".into());
        }
        let [ours, theirs] = profiles.each_ref().map(|it| it.flags.instrumentation());
        if ours != theirs {
            return refuse(0, format!("its {ours} counters cannot be compared with {theirs} counters"));
        }
        Ok(Self { paths, names, profiles, rules })
    }
}

/// The profile of a training, ported to another build. `capture` is only lent.
pub(super) fn on_build_of(
    Training { profile: reference, capture: from, .. }: Training,
    capture: &mut Capture,
    rules: &Rules,
    progress: &Progress,
) -> Result<Profile<'static>> {
    let mut targets = [Target::of_capture(std::mem::take(capture))];
    let (from, target) = (&from, &targets[0]);
    let (ported, matching) = port::between((&reference, from), &targets, rules, Scope::Comparison, progress)?;
    // What the second build lacks stays as it was, so that its weight still counts against the overlap.
    let (mut lacking, mut cut_weight) = (Vec::new(), 0);
    for (record, fate) in reference.records.iter().zip(&ported.fates) {
        match fate.split(record.weight()) {
            [0, 0, _] => lacking.extend(record.ran().then(|| record.clone())),
            [.., left_out] => cut_weight += u128::from(left_out),
        }
    }
    let cut = share(cut_weight, reference.weight());
    let mut ported = ported.into_profile(&reference, target, &matching);
    let keys: foldhash::HashSet<_> = ported.records.iter().map(|record| record.key()).collect();
    lacking.retain(|record| !keys.contains(&record.key()));
    ported.records.extend(lacking);
    ported.stored_summary = None;
    ported.warnings.extend((cut >= 1.0).then(|| {
        format!("{} of the reference's weight is in parts of functions that the other build lacks, and is not compared", percent(cut))
    }));
    *capture = targets[0].capture.take().unwrap_or_default();
    Ok(ported)
}
