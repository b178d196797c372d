//! The sentences that every format shows. Backticks in them set off code.

use rayon::prelude::*;

use crate::base::text::{count, format_code, path_text, percent, plural, share, shorten};
use crate::binary::{Container, Evidence, Target};
use crate::commands::check::{CheckReport, Verdict};
use crate::commands::receipts::TrainingUse;
use crate::pairing::fit::{Comparison, Status, target_label};
use crate::port::EstimatedFunction;
use crate::profile::{Format, Instrumentation, oldest_llvm_reading};
use crate::render::legend::{container_id, evidence_id};
use crate::render::opening::Opening;
use crate::symbol::readable;

impl CheckReport<'_> {
    pub(super) fn opening(&self) -> Opening {
        Opening {
            job: "check",
            verdict: Some(self.verdict()),
            headline: self.headline(),
            sources: self.sources(),
        }
    }

    /// The reason for the verdict.
    fn headline(&self) -> String {
        let Comparison { totals, by_target, targets, rivals, .. } = &self.comparison;
        let mut headline = self.reason();
        if totals.judged.weight > 0 && totals.not_judged.weight > 0 {
            let unjudged = share(totals.not_judged.weight, (totals.judged + totals.not_judged).weight);
            headline += &format!(
                " That excludes the context-sensitive records, {} of the total, which were not evaluated.",
                percent(unjudged)
            );
        }
        if let Some(worst) =
            (0..targets.len()).find(|at| by_target[*at].own_totals.is_some() && !rivals.contains(at))
        {
            headline += &format!(
                " The targets are alternatives, and {} has the worst result.",
                target_label(&targets[worst])
            );
        }
        if let Some(built) = self.built.as_ref().filter(|it| it.has_alternatives) {
            headline += &format!(" Of the targets that were built, {} has the worst result.", built.target);
        }
        headline
    }

    pub(super) fn meaning(&self, status: Status) -> &'static str {
        if self.built.is_some() { status.meaning_in_build() } else { status.meaning() }
    }

    fn reason(&self) -> String {
        if let Some(fault) = self.comparison.incomplete_capture() {
            return format!("{fault}. Capture it again.");
        }
        let totals = &self.comparison.totals;
        let (lost, unknown) = (percent(self.lost_percent()), percent(self.unknown_percent()));
        let limit = format!("(limit {}%)", self.limits.max_loss);
        match (self.verdict(), &self.changes) {
            _ if totals.judged.weight == 0 && totals.not_judged.weight > 0 => {
                "All of the profile's counts are context-sensitive, and the target shows no such records."
                    .into()
            }
            _ if totals.judged.weight == 0 => "The profile has no counts.".into(),
            (_, Some(changes)) if let Some(limit) = self.missed_gone_cold_limit() => format!(
                "{} of the baseline's weight has gone cold (limit {limit}%).",
                percent(changes.gone_cold.percent)
            ),
            _ if let Some((limit, it)) = self.missed_estimated_limit().zip(self.estimates()) => {
                format!(
                    "{} of the target's weight is estimated (limit {limit}%).",
                    percent(it.estimated_percent)
                )
            }
            (Verdict::Fail, Some(changes)) if !self.misses_loss_limit() => format!(
                "{} of the profile's weight is newly lost since the baseline (limit {}%).",
                percent(changes.newly_lost.percent),
                self.limits.max_new_loss
            ),
            (Verdict::Fail, _) if self.built.is_some() => {
                format!("The build has lost {lost} of the trained weight {limit}.")
            }
            (Verdict::Fail, _) => format!("The target will not use {lost} of the profile's weight {limit}."),
            _ if totals.not_known().weight > 0 => {
                format!("{lost} of the profile's weight is lost, and {unknown} is not known {limit}.")
            }
            _ if self.built.is_some() => {
                let [taken, replaced] = [Status::Applies, Status::Replaced].map(|it| totals.of(it).weight);
                let library = format!(", its own library or kernels replace {}", totals.percent(replaced));
                let (taken, library) = (totals.percent(taken), if replaced > 0 { &library } else { "" });
                format!(
                    "The build applied {taken} of the trained weight{library}, and {lost} is lost {limit}."
                )
            }
            _ => {
                let applies = totals.percent(totals.of(Status::Applies).weight);
                format!("The target will use {applies} of the profile's weight, and {lost} is lost {limit}.")
            }
        }
    }

    /// The first release of LLVM that reads the profile as it is.
    pub(super) fn oldest_llvm(&self) -> Option<u32> {
        match self.comparison.profile.format {
            Format::Indexed(version) => Some(oldest_llvm_reading(version)),
            Format::Raw(_) | Format::Text => None,
        }
    }

    pub(super) fn about_profile(&self) -> String {
        let profile = &self.comparison.profile;
        let kind = match profile.flags.instrumentation() {
            Instrumentation::Ir => "IR",
            Instrumentation::FrontEnd => "front-end",
        };
        let format = match profile.format {
            Format::Indexed(version) => format!("version {version}"),
            Format::Raw(version) => format!("raw version {version}"),
            Format::Text => "text".into(),
        };
        if let Some(training) = &self.comparison.training {
            return format!(
                "pack, training {}, {}",
                format_code(training),
                plural(profile.records.len(), "record")
            );
        }
        let readers = self.oldest_llvm().map(|llvm| format!(" (LLVM {llvm} and later)")).unwrap_or_default();
        format!("{kind}, {format}{readers}, {}", plural(profile.records.len(), "record"))
    }

    /// Keeps "no record" and "never ran" apart, since the compiler treats them very differently.
    pub(super) fn coverage(&self) -> String {
        let comparison = &self.comparison;
        let (functions, without_record) = comparison.functions_in_use();
        if self.built.is_some() {
            let [functions, without, idle] = [functions, without_record, self.never_ran()].map(count);
            return format!(
                "Functions of the build: {functions}; {without} compiled without counts, {idle} never run in this training."
            );
        }
        format!(
            "Target functions: {}; {} with no record (so no PGO), {} never ran{}.",
            count(functions),
            count(without_record),
            count(self.never_ran()),
            if comparison.training.is_some() { "" } else { " (so cold)" },
        )
    }

    /// How many records that hold only zeros the target will, or may, use.
    pub(super) fn never_ran(&self) -> usize {
        let zero = self.comparison.all_in_parallel().filter(|it| it.weight == 0 && !it.record.is_pseudo());
        zero.filter(|it| matches!(it.status(), Status::Applies | Status::Unverified)).count()
    }

    /// What the totals leave out or gloss over.
    pub(super) fn caveats(&self) -> Vec<String> {
        let comparison = &self.comparison;
        let not_judged = comparison.totals.not_judged.records;
        let other_sites = comparison
            .all_in_parallel()
            .filter(|it| it.status() == Status::Applies && comparison.note(it).is_some());
        let caveats = [
            (not_judged, "Context-sensitive records, which the target does not list and the totals exclude"),
            (other_sites.count(), "Records that apply without some value sites, whose number differs"),
        ];
        let present = caveats.into_iter().filter(|&(records, _)| records > 0);
        present
            .map(|(records, what)| format!("{what}: {}.", count(records)))
            .chain(
                self.built
                    .as_ref()
                    .and_then(|it| TrainingUse::sentence(&it.trainings, comparison.training.as_deref())),
            )
            .chain(self.estimated())
            .collect()
    }

    fn estimated(&self) -> Option<String> {
        const NAMED: usize = 3;
        let estimates = self.estimates().filter(|it| !it.estimated.is_empty())?;
        let name = |it: &EstimatedFunction| {
            format!(
                "{} ({}{})",
                format_code(&shorten(&readable(&it.raw_name), 80)),
                percent(it.percent),
                if it.new { ", new" } else { "" }
            )
        };
        let reach = (estimates.reachable_new_functions > 0).then(|| {
            let new = plural(estimates.reachable_new_functions, "new function");
            format!(" Trained code can reach {new}, for a time that is not known.")
        });
        Some(format!(
            "Ported, {} of the target's weight is estimated, most of it in {}.{}",
            percent(estimates.estimated_percent),
            Vec::from_iter(estimates.estimated.iter().take(NAMED).map(name)).join(", "),
            reach.unwrap_or_default(),
        ))
    }

    pub(super) fn since_baseline(&self) -> Option<String> {
        let changes = self.changes.as_ref()?;
        let parts: Vec<String> = (changes.kinds().into_iter().filter(|(_, kind)| !kind.functions.is_empty()))
            .map(|(label, kind)| format!("{} {label}", percent(kind.percent)))
            .chain((changes.unknown_percent > 0.0).then(|| {
                format!(
                    "{} may be newly lost, but the target does not show it",
                    percent(changes.unknown_percent)
                )
            }))
            .collect();
        Some(match parts.is_empty() {
            true => "Since the baseline: nothing is newly lost, newly fixed or newly cold.".into(),
            false => format!("Since the baseline: {}.", parts.join(", ")),
        })
    }
}

pub(super) fn about_target(target: &Target) -> String {
    let container = container_id(target.container).to_uppercase().replace("MACHO", "Mach-O");
    let kind = match (target.container, target.evidence) {
        (Container::Capture | Container::Profile | Container::Receipts, evidence) => {
            evidence_id(evidence).into()
        }
        (_, Evidence::Exports) => format!("stripped {container}, exports only"),
        (_, Evidence::Symbols) => format!("plain {container} with symbols"),
        (_, Evidence::DebugInfo) => format!("plain {container} with debug info"),
        _ => format!("instrumented {container}"),
    };
    let companions: String =
        target.companions.iter().map(|path| format!(", with {}", format_code(&path_text(path)))).collect();
    format!("{kind}, {}{companions}", plural(target.functions.len(), "function"))
}
