//! `explain`: one function's fate, or one cause.

mod branches;
mod candidates;
mod causes;
mod cure;
mod keys;
#[cfg(feature = "cli")]
mod report;
mod search;

use serde::Serialize;

pub use self::branches::Line;
use self::branches::Porter;
use self::candidates::Candidate;
pub use self::causes::CausesReport;
use self::cure::Cure;
pub use self::keys::{Key, differing_parts};
use self::search::Subject;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::{Input, Progress, printable};
use crate::base::text::{Hex, SCHEMA, name_text, percent, share};
use crate::commands::load::compare;
use crate::commands::receipts::Built;
use crate::pairing::fit::{CfgDifference, Comparison, Inputs, Judged, Status, target_label};
use crate::pairing::matching::{Cause, FunctionId};
use crate::profile::Flags;
use crate::symbol::{CfgHash, readable};

/// How many further matches are listed.
const OTHERS: usize = 10;

#[derive(Debug, Serialize)]
pub struct ExplainReport {
    pub schema: u32,
    /// How many records, and functions without a record, fit the query.
    pub matches: usize,
    /// The heaviest matches.
    pub functions: Vec<Explanation>,
    pub others: Vec<OtherMatch>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Explanation {
    pub readable: String,
    /// A status, `not-judged`, or `no-record` for a function that only the target has.
    pub status: &'static str,
    pub cause: Option<&'static str>,
    pub weight: u64,
    pub percent: f64,
    /// For a pack, the training that its counts are from.
    pub training: Option<String>,
    /// What that means for the build.
    pub summary: Vec<String>,
    #[serde(flatten)]
    pub cure: Cure,
    /// What the profile holds.
    pub record: Option<Key>,
    /// What the compiler asks for.
    pub counterpart: Option<Key>,
    pub target: Option<String>,
    /// What the two CFG hashes reveal.
    pub cfg: Option<String>,
    /// What captures of both builds reveal.
    pub cfg_difference: Option<CfgDifference>,
    pub branches: Vec<Line>,
    pub candidates: Vec<Candidate>,
}

#[derive(Debug, Serialize)]
pub struct OtherMatch {
    pub name: String,
    pub name_hash: Hex,
    pub cfg_hash: Option<Hex>,
    pub status: &'static str,
    pub percent: f64,
}

/// Explains the `top` heaviest functions that `query` names, or those of them with this CFG hash.
pub fn run(
    query: &str,
    cfg_hash: Option<CfgHash>,
    inputs: &Inputs,
    top: usize,
    progress: &Progress,
) -> Result<ExplainReport> {
    let file = Input::open(&inputs.profile)?;
    let (comparison, built) = compare(&file, inputs, 0.0, progress)?;
    progress.begin("Searching names", 0);
    let report = ExplainReport::new(&comparison, built.as_ref(), query, cfg_hash, top, progress)?;
    // The record that tells most is that of the training which gave the counts.
    let training = report.functions.first().and_then(|it| it.training.clone());
    if inputs.training.is_none() && training.is_some() && training != comparison.training {
        return run(query, cfg_hash, &Inputs { training, ..inputs.clone() }, top, progress);
    }
    Ok(report)
}

impl ExplainReport {
    fn new(
        comparison: &Comparison<'_>,
        built: Option<&Built>,
        query: &str,
        cfg_hash: Option<CfgHash>,
        top: usize,
        progress: &Progress,
    ) -> Result<Self> {
        let mut subjects = search::find(comparison, query);
        subjects.retain(|subject| cfg_hash.is_none() || subject.cfg_hash(comparison) == cfg_hash);
        if subjects.is_empty() {
            let with_hash = cfg_hash.map(|hash| format!(" with the CFG hash {hash}")).unwrap_or_default();
            let cause = format!(
                "no function of the profile or the target matches `{}`{with_hash}",
                printable(query.as_bytes())
            );
            let advice =
                "Pass a mangled or demangled name, a part of one, or a name hash such as 0xdb956436e78dd5fa.";
            return Err(Error::new(ErrorKind::Incompatible, cause).with_advice(advice));
        }
        let other = |&subject: &Subject| OtherMatch {
            name: name_text(subject.name(comparison)).into_owned(),
            name_hash: Hex(subject.name_hash(comparison).0),
            cfg_hash: subject.cfg_hash(comparison).map(|hash| Hex(hash.0)),
            status: subject.status(comparison),
            percent: comparison.totals.share(subject.weight(comparison)),
        };
        let porter = Porter::new(comparison, progress);
        Ok(Self {
            schema: SCHEMA,
            matches: subjects.len(),
            functions: subjects
                .iter()
                .take(top)
                .map(|&subject| Explanation::new(comparison, built, subject, &porter))
                .collect(),
            others: subjects.iter().skip(top).take(OTHERS).map(other).collect(),
            warnings: comparison.warnings.clone(),
        })
    }
}

impl Explanation {
    fn new(
        comparison: &Comparison<'_>,
        built: Option<&Built>,
        subject: Subject,
        porter: &Porter<'_>,
    ) -> Self {
        let (record, judged, function) = match subject {
            Subject::Record(index) => {
                let judged = comparison.judged(index);
                let function = judged.and_then(|it| Some(it.pair?.function));
                (Some(&comparison.profile.records[index]), judged, function)
            }
            Subject::Function(id) => (None, None, Some(id)),
        };
        let is_ir = comparison.profile.flags.has(Flags::IR);
        let record = record.map(|record| Key::of_record(record, is_ir));
        let counterpart = function.map(|id| Key::of_function(id.resolve(&comparison.targets), is_ir));
        let cause = judged.and_then(|it| it.judgement.cause);
        let giver =
            |built: &Built| Some(built.trainings[built.givers[function?.index as usize]?].name.clone());
        let training = built.map_or_else(|| comparison.training.clone(), giver);
        Self {
            readable: readable(subject.name(comparison)),
            status: subject.status(comparison),
            cause: cause.map(Cause::id),
            weight: subject.weight(comparison),
            percent: judged.map_or(0.0, |it| comparison.totals.share(it.weight)),
            summary: match built {
                Some(_) => summary_in_build(judged, training.as_deref()),
                None => summary(comparison, subject, judged),
            },
            training,
            cure: match built {
                Some(_) => Cure { advice: cause.map(Cause::advice), ..Cure::default() },
                None => judged.map(|it| Cure::of(comparison, &it)).unwrap_or_default(),
            },
            cfg: record
                .as_ref()
                .zip(counterpart.as_ref())
                .and_then(|(ours, theirs)| ours.compare_cfg(theirs, is_ir)),
            record,
            counterpart,
            target: function.map(|id: FunctionId| target_label(&comparison.targets[id.target as usize])),
            cfg_difference: judged.and_then(|it| comparison.cfg_difference(&it)),
            branches: judged.and_then(|it| porter.differing_lines(&it)).unwrap_or_default(),
            candidates: candidates::of(comparison, subject),
        }
    }
}

fn summary_in_build(judged: Option<Judged<'_>>, training: Option<&str>) -> Vec<String> {
    let outcome = judged.map(|it| match it.judgement.cause {
        Some(cause) => format!("{}: {}", cause.id(), cause.sentence()),
        None if it.status() == Status::Replaced => {
            "It belongs to the trained standard library or to a kernel, which the target replaces with its own \
             implementation."
                .into()
        }
        None => "`profport use` ported these counts, and the compiler applied them.".into(),
    });
    let in_part = judged.filter(|it| 0 < it.lost && it.lost < it.weight);
    let in_part = in_part.map(|it| format!("{} of its weight is lost.", percent(share(it.lost, it.weight))));
    let source = match training {
        Some(name) => Some(format!("The build's function has its counts from the training `{name}`.")),
        None => judged.is_none().then(|| "It got no counts, so it was compiled as it is without PGO.".into()),
    };
    [outcome, in_part, source].into_iter().flatten().collect()
}

fn summary(comparison: &Comparison<'_>, subject: Subject, judged: Option<Judged<'_>>) -> Vec<String> {
    let Some(it) = judged else {
        return vec![String::from(match subject {
            Subject::Record(_) => "The record is context-sensitive, and the target shows no such records.",
            Subject::Function(_) => {
                "The profile has no record for this function, so the compiler treats it as it would without \
                 PGO. That is not the same as a record of zeros, which would make it cold."
            }
        })];
    };
    let outcome = match it.judgement.cause {
        Some(cause) => format!("{}: {}", cause.id(), cause.sentence()),
        None => "The target has this name, CFG hash and number of counters, so the compiler uses the record."
            .into(),
    };
    let never_ran = (it.weight == 0 && !it.record.is_pseudo()).then_some(match it.status() {
        Status::Applies => "It never ran in training, so it is compiled as cold.",
        _ => "It never ran in training.",
    });
    [outcome].into_iter().chain(comparison.note(&it).into_iter().chain(never_ran).map(String::from)).collect()
}
