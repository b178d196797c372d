//! What one profile holds, and whether it looks healthy.

mod capture;
mod census;
mod functions;
mod health;
mod origin;
#[cfg(feature = "cli")]
mod report;

use std::path::Path;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::io::{FileKind, Input, Progress};
use crate::base::text::{SCHEMA, path_text};
use crate::commands::pack::TrainingEntry;
use crate::ir::capture::{Capture, Origin};
use crate::pack::Pack;
pub use crate::profile::Thresholds;
use crate::profile::{Format, Instrumentation, Profile};
pub use capture::CaptureDescription;
use census::{Census, Sums};
pub use functions::{FunctionDetails, FunctionEntry, NamedValue, SizeValue};
use origin::TrainedOn;

/// The description of a profile.
#[derive(Debug, Serialize)]
pub struct ShowReport {
    pub schema: u32,
    pub profile: About,
    /// Only if the file is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pack: Option<PackEntry>,
    pub origin: TrainedOn,
    pub totals: Sums,
    pub thresholds: Option<Thresholds>,
    /// The id of each health warning. Their sentences end `warnings`.
    pub health: Vec<&'static str>,
    pub warnings: Vec<String>,
    pub heaviest: Vec<FunctionEntry>,
    /// The heaviest of the `matches` records that `--function` found.
    pub functions: Vec<FunctionDetails>,
    pub matches: usize,
}

#[derive(Debug, Serialize)]
pub struct About {
    pub path: String,
    pub kind: Instrumentation,
    /// `format` and `version`.
    #[serde(flatten)]
    pub format: Format,
    /// Null where no compiler reads the file before it is merged.
    pub oldest_llvm: Option<u32>,
    pub variants: Vec<&'static str>,
    pub records: usize,
    pub weight: u64,
}

#[derive(Debug, Serialize)]
pub struct PackEntry {
    pub version: u32,
    pub checksum: String,
    /// The training that these two and the rest of the report are about.
    pub training: String,
    pub functions: u32,
    pub trained_with: Vec<crate::ir::capture::Origin>,
    pub trainings: Vec<TrainingEntry>,
}

/// Describes a profile and its `top` heaviest records, or the `top` heaviest that `function` names.
/// Of a pack, that is the profile of `training`, or else of its first.
pub fn run(
    path: &Path,
    training: Option<&str>,
    function: Option<&str>,
    top: usize,
    progress: &Progress,
) -> Result<ShowReport> {
    progress.begin("Reading the profile", 0);
    let input = Input::open(path)?;
    if input.kind() != FileKind::Pack && training.is_none() {
        return ShowReport::new(&Profile::read(&input)?, None, &[], path, function, top);
    }
    let pack = Pack::open(&input)?;
    let packed = pack.training(training.or(Some(&pack.trainings[0].name)))?;
    let entry = PackEntry {
        version: pack.version,
        checksum: format!("{:032x}", pack.checksum),
        training: packed.name.clone(),
        functions: packed.functions,
        trained_with: packed.origins.clone(),
        trainings: pack.trainings.iter().map(TrainingEntry::from).collect(),
    };
    let capture = function.map(|_| packed.unpack()).transpose()?.map(|training| training.capture);
    let report = ShowReport::new(&packed.profile()?, capture.as_ref(), &packed.origins, path, function, top)?;
    Ok(ShowReport { pack: Some(entry), ..report })
}

impl ShowReport {
    /// Lists `top` records at most: the heaviest of all, or of those that `function` names.
    /// `compilations` is empty unless the profile is from a pack.
    pub fn new(
        profile: &Profile<'_>,
        capture: Option<&Capture>,
        compilations: &[Origin],
        path: &Path,
        function: Option<&str>,
        top: usize,
    ) -> Result<Self> {
        let found = function.map(|query| functions::find(profile, query)).transpose();
        let found = found.map_err(|error| error.in_file(path))?.unwrap_or_default();
        let (census, origin) = rayon::join(|| Census::of(profile), || TrainedOn::of(profile));
        let mut health = health::examine(profile, path, &census, &origin);
        // A test suite compiles a crate several times, and `use` adds those builds up.
        if compilations.iter().any(|it| it.options.contains("--test")) {
            health.retain(|&(id, _)| id != "several-builds");
        }
        let listed = if function.is_some() { Vec::new() } else { Census::heaviest(profile, top) };
        Ok(Self {
            schema: SCHEMA,
            profile: About {
                path: path_text(path),
                kind: profile.flags.instrumentation(),
                format: profile.format,
                oldest_llvm: profile.oldest_llvm(),
                variants: profile.flags.variant_names().collect(),
                records: profile.records.len(),
                weight: census.weight,
            },
            pack: None,
            origin,
            thresholds: Thresholds::of(profile),
            health: health.iter().map(|&(id, _)| id).collect(),
            warnings: profile
                .warnings
                .iter()
                .cloned()
                .chain(health.into_iter().map(|(_, text)| text))
                .collect(),
            heaviest: listed.into_iter().map(|record| FunctionEntry::of(profile, record)).collect(),
            functions: functions::details(profile, capture, &found[..top.min(found.len())]),
            matches: found.len(),
            totals: census.totals,
        })
    }

    /// The warnings about reading the file, and those about its health.
    pub fn split_warnings(&self) -> (&[String], &[String]) {
        self.warnings.split_at(self.warnings.len() - self.health.len())
    }
}
