//! The JSON report. Its doc comments become the descriptions in the published schema.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::base::text::{Hex, SCHEMA, name_text, path_text};
use crate::commands::check::next_step::NextStep;
use crate::commands::check::{Changes, CheckReport, Finding, Limits, Owner, Verdict, lost_by_owner};
use crate::commands::receipts::{ArtifactEntry, TrainingUse};
use crate::pairing::fit::{CfgDifference, Comparison, Judged, Status, Tally};
use crate::pairing::matching::{Cause, Confidence, Method};
use crate::port::Estimates;
use crate::profile::{Format, Instrumentation};
use crate::render::legend::{container_id, evidence_id};

/// The JSON Schema of the report.
pub fn schema() -> schemars::Schema {
    let settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
    settings.into_generator().into_root_schema_for::<Document<'_>>()
}

/// How much of a profile a build will use, and why not the rest. Fields may be added within a schema version.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "profport check report")]
struct Document<'r> {
    #[schemars(extend("const" = SCHEMA))]
    schema: u32,
    /// The version of profport that wrote this.
    profport: &'static str,
    verdict: Verdict,
    lost_percent: f64,
    /// The share that is `unverified` or `unknown`.
    unknown_percent: f64,
    limits: Limits,
    profile: ProfileEntry,
    targets: Vec<TargetEntry>,
    /// The rules files and built-in sets that were used.
    rules: &'r [String],
    /// The user's rules that matched nothing, as `file:line: text`.
    unused_rules: &'r [String],
    warnings: &'r [String],
    /// Context-sensitive records that the targets say nothing of. No other total includes them.
    not_judged: Tally,
    /// Whether `--top` left records out.
    truncated: bool,
    /// Every status. Only receipts give `replaced`.
    #[schemars(extend("required" = Vec::from_iter(status_ids().into_iter().filter(|&id| id != "replaced"))))]
    summary: BTreeMap<&'static str, Tally>,
    /// How many records that apply, or are unverified, hold only zeros. Their functions are compiled as cold.
    never_ran: usize,
    /// Heaviest first.
    causes: Vec<CauseEntry>,
    findings: &'r [Finding],
    /// Best first, as in the other formats.
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    next_steps: Vec<NextStep>,
    /// The lost records that ran, by namespace, crate or source folder. Heaviest first.
    groups: Vec<GroupEntry>,
    /// With receipts, or captures of both builds. Its fields are as in the report of `port`.
    #[serde(flatten)]
    estimates: Option<&'r Estimates>,
    /// With receipts: what each training of the pack did for the build.
    #[serde(skip_serializing_if = "Option::is_none")]
    trainings: Option<&'r [TrainingUse]>,
    /// After `use` around a whole build: the files that the verdict is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    artifacts: Option<&'r [ArtifactEntry]>,
    /// Null without `--baseline`.
    baseline: Option<&'r Changes>,
    /// Heaviest first, then by name and CFG hash.
    #[serde(serialize_with = "stream_records")]
    #[schemars(with = "Vec<RecordEntry<'r>>")]
    records: &'r CheckReport<'r>,
}

fn status_ids() -> [&'static str; 9] {
    Status::ALL.map(Status::id)
}

#[derive(Serialize, JsonSchema)]
struct ProfileEntry {
    path: String,
    /// For a pack, the training that the report is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    training: Option<String>,
    #[schemars(extend("enum" = ["ir", "frontend"]))]
    kind: &'static str,
    #[schemars(extend("enum" = ["indexed", "raw", "text"]))]
    format: &'static str,
    /// The indexed or raw version; null for text.
    version: Option<u32>,
    /// The first LLVM that reads the file; null if it must be merged first.
    oldest_llvm: Option<u32>,
    /// The records that were judged, which `summary` adds up to.
    #[serde(flatten)]
    judged: Tally,
}

#[derive(Serialize, JsonSchema)]
struct TargetEntry {
    path: String,
    /// The slice of a universal Mach-O.
    arch: Option<&'static str>,
    #[schemars(extend("enum" = ["elf", "coff", "macho", "capture", "profile", "receipts"]))]
    format: &'static str,
    #[schemars(extend("enum" = ["exports", "symbols", "debug-info", "instrumented", "capture", "profile", "receipts"]))]
    evidence: &'static str,
    /// The PDB, debug file or linker map that was read with it.
    companions: Vec<String>,
    functions: usize,
    /// The functions for which the compiler finds no record, and so compiles as without PGO.
    without_record: usize,
    /// The lost records whose counterpart is in this target.
    lost: Tally,
    /// Where other targets are variants of it, or other slices. The rest of the report is about the worst of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    alternative: Option<AlternativeEntry>,
}

#[derive(Serialize, JsonSchema)]
struct AlternativeEntry {
    verdict: Verdict,
    lost_percent: f64,
    unknown_percent: f64,
}

#[derive(Serialize, JsonSchema)]
struct CauseEntry {
    id: &'static str,
    #[serde(flatten)]
    tally: Tally,
    text: &'static str,
    advice: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct GroupEntry {
    #[serde(flatten)]
    owner: Owner,
    lost: Tally,
}

#[derive(Serialize, JsonSchema)]
struct RecordEntry<'r> {
    /// The whole PGO name, file prefix included. Bytes that are not UTF-8 are spelled `\xNN`.
    name: Cow<'r, str>,
    name_hash: Hex,
    cfg_hash: Hex,
    weight: u64,
    /// With receipts, where a part of the record is lost. Its status is that of its largest part.
    #[serde(skip_serializing_if = "Option::is_none")]
    lost_weight: Option<u64>,
    #[schemars(extend("enum" = status_ids()))]
    status: &'static str,
    /// The id of one of `causes`; null for `applies` and `replaced`.
    cause: Option<&'static str>,
    counterpart: Option<CounterpartEntry<'r>>,
    /// What the status alone does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
    /// With captures of both builds, for a record that is `cfg-differs` or `misapplied`.
    #[serde(skip_serializing_if = "Option::is_none")]
    cfg_difference: Option<CfgDifference>,
}

#[derive(Serialize, JsonSchema)]
struct CounterpartEntry<'r> {
    name: Cow<'r, str>,
    /// Null if the target shows none.
    cfg_hash: Option<Hex>,
    /// An index into `targets`.
    target: u32,
    method: Method,
    confidence: Confidence,
}

impl<'r> RecordEntry<'r> {
    fn new(it: Judged<'r>, comparison: &Comparison<'_>) -> Self {
        let counterpart = it.counterpart.zip(it.pair).map(|(function, pair)| CounterpartEntry {
            name: name_text(&function.name),
            cfg_hash: function.shape.map(|shape| Hex(shape.cfg_hash.0)),
            target: pair.function.target,
            method: pair.method,
            confidence: pair.method.confidence(),
        });
        Self {
            name: name_text(it.record.name()),
            name_hash: Hex(it.record.name_hash().0),
            cfg_hash: Hex(it.record.cfg_hash().0),
            weight: it.weight,
            lost_weight: Some(it.lost).filter(|&lost| 0 < lost && lost < it.weight),
            status: it.status().id(),
            cause: it.cause_id(),
            counterpart,
            note: comparison.note(&it),
            cfg_difference: comparison.cfg_difference(&it),
        }
    }
}

/// Entries are made one at a time, so a million records cost no memory here.
fn stream_records<S: Serializer>(report: &&CheckReport<'_>, json: S) -> Result<S::Ok, S::Error> {
    let records = report.comparison.heaviest(report.top.unwrap_or(usize::MAX), |it| Some(it.weight));
    json.collect_seq(records.map(|it| RecordEntry::new(it, &report.comparison)))
}

impl CheckReport<'_> {
    fn profile_entry(&self) -> ProfileEntry {
        let profile = &self.comparison.profile;
        let (format, version) = match profile.format {
            Format::Indexed(version) => ("indexed", Some(version)),
            Format::Raw(version) => ("raw", Some(version)),
            Format::Text => ("text", None),
        };
        ProfileEntry {
            path: path_text(&self.comparison.inputs.profile),
            training: self.comparison.training.clone(),
            kind: if profile.flags.instrumentation() == Instrumentation::Ir { "ir" } else { "frontend" },
            format,
            version,
            oldest_llvm: self.oldest_llvm(),
            judged: self.comparison.totals.judged,
        }
    }

    fn target_entries(&self) -> Vec<TargetEntry> {
        let comparison = &self.comparison;
        let targets = comparison.targets.iter().zip(&comparison.by_target);
        let entries = targets.map(|(target, outcome)| TargetEntry {
            path: path_text(&target.path),
            arch: target.slice,
            format: container_id(target.container),
            evidence: evidence_id(target.evidence),
            companions: target.companions.iter().map(|path| path_text(path)).collect(),
            functions: target.functions.len(),
            without_record: outcome.without_record,
            lost: outcome.lost,
            alternative: outcome.own_totals.as_ref().map(|totals| AlternativeEntry {
                verdict: totals.verdict(self.limits.max_loss),
                lost_percent: totals.share(totals.lost().weight),
                unknown_percent: totals.share(totals.not_known().weight),
            }),
        });
        entries.collect()
    }
}

impl Serialize for CheckReport<'_> {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        let (comparison, totals) = (&self.comparison, &self.comparison.totals);
        let cause_entry = |(cause, tally): (Cause, Tally)| CauseEntry {
            id: cause.id(),
            tally,
            text: cause.sentence(),
            advice: cause.advice_for(comparison.profile.flags),
        };
        let document = Document {
            schema: SCHEMA,
            profport: env!("CARGO_PKG_VERSION"),
            verdict: self.verdict(),
            lost_percent: self.lost_percent(),
            unknown_percent: self.unknown_percent(),
            limits: self.limits,
            profile: self.profile_entry(),
            targets: self.target_entries(),
            rules: &comparison.matching.rules_used,
            unused_rules: &comparison.matching.unused_rules,
            warnings: &comparison.warnings,
            not_judged: totals.not_judged,
            truncated: self.top.is_some_and(|top| top < totals.judged.records),
            summary: totals.summary(),
            never_ran: self.never_ran(),
            causes: totals.causes(|_| true).into_iter().map(cause_entry).collect(),
            findings: &self.findings,
            next_steps: self.steps(),
            groups: lost_by_owner(comparison)
                .into_iter()
                .map(|(owner, lost)| GroupEntry { owner, lost })
                .collect(),
            estimates: self.estimates(),
            trainings: self.built.as_ref().map(|it| &it.trainings[..]),
            artifacts: self.built.as_ref().map(|it| &it.artifacts[..]).filter(|it| !it.is_empty()),
            baseline: self.changes.as_ref(),
            records: self,
        };
        document.serialize(json)
    }
}
