//! Chooses the next steps, best first, each with its command and the weight that it recovers.

use std::path::Path;

use rayon::prelude::*;

use super::next_step::{Bound, NextStep, Recovery};
use super::verdict::CheckReport;
use crate::base::io::output_beside;
use crate::base::text::{command_line, format_code, path_text, percent};
use crate::base::verdict::Verdict;
use crate::commands::receipts::Built;
use crate::pairing::fit::{Inputs, Judged, Status, Tally};
use crate::pairing::matching::{Cause, Fit};
use crate::profile::{Flags, Format};

/// A report that passed omits steps that recover less than this percentage.
const MIN_GAIN_PERCENT: f64 = 0.5;
/// Above this percentage of estimated weight, the target should get its own training.
const MAX_ESTIMATED_PERCENT: f64 = 20.0;

fn create_command(arguments: &[&str]) -> Vec<String> {
    ["profport"].iter().chain(arguments).map(|&argument| argument.to_owned()).collect()
}

/// `command` is `profport SUBCOMMAND PROFILE ...`, which writes its output beside `PROFILE`.
fn attach_rewrite_command(step: NextStep, command: Vec<String>, suffix: &str) -> NextStep {
    let output = output_beside(Path::new(&command[2]), suffix, false);
    step.with_output(path_text(&output)).with_command(command)
}

impl CheckReport<'_> {
    pub fn steps(&self) -> Vec<NextStep> {
        let (comparison, totals) = (&self.comparison, &self.comparison.totals);
        if totals.judged.weight == 0 {
            return vec![self.advise_on_empty_profile()];
        }
        if totals.of_cause(Cause::ProfileVersion).records > 0 {
            let step = NextStep::new("convert", "Convert the profile to a version that this LLVM reads:")
                .with_recovery(self.create_upper_bound(totals.lost()));
            return vec![attach_rewrite_command(step, comparison.remap_command(), "remapped")];
        }
        if let Some(built) = &self.built {
            return self.advise_on_build(built);
        }
        let is_pack = comparison.training.is_some();
        let port = self.advise_port();
        let remap = self.advise_remap(port.is_some()).filter(|_| !is_pack);
        let (has_port, has_remap) = (port.is_some(), remap.is_some());
        let mut steps = self.advise_use(has_port || has_remap);
        steps.extend(port.into_iter().chain(remap).chain(self.advise_training_on_target()));
        steps.extend(self.advise_instrumented_target(has_port).filter(|_| !is_pack));
        steps.extend(self.advise_on_remaining_cause().filter(|_| !has_port));
        if !matches!(comparison.profile.format, Format::Indexed(_)) && !has_port && !has_remap {
            let (input, output) = (path_text(&comparison.inputs.profile), "merged.profdata");
            let step =
                NextStep::new("merge", "Merge the profile into the indexed format that compilers read:");
            steps.push(
                step.with_command(create_command(&["merge", "-o", output, &input]))
                    .with_output(output.into()),
            );
        }
        steps.extend(self.advise_retraining());
        steps.extend(self.advise_explain().filter(|_| !has_remap));
        steps
    }

    /// `use` fixes all that `port` and `remap` do, and is the only way to compile with a pack.
    fn advise_use(&self, is_fixable: bool) -> Vec<NextStep> {
        let comparison = &self.comparison;
        let recovery = self.get_porting_bound();
        let create_use_step = |text: String, pack: &str| {
            NextStep::new("use", text)
                .with_command(create_command(&["use", pack, "--", "BUILD"]))
                .with_recovery(recovery)
        };
        if comparison.training.is_some() && self.verdict() != Verdict::Pass {
            let pack = path_text(&comparison.inputs.profile);
            let text =
                format!("These figures are for the unported pack. `use` ports it, and recovers {recovery}:");
            let check = NextStep::new("check-build", "Then check what that build applied:");
            return vec![create_use_step(text, &pack), check.with_command(create_command(&["check", &pack]))];
        }
        if !is_fixable || comparison.training.is_some() || !comparison.profile.flags.can_be_ported() {
            return Vec::new();
        }
        // `port` and `pack` both need the profile as it was trained.
        let import =
            create_command(&["pack", "-o", "PACK", &comparison.port_command()[2], "--", "TRAINED-BUILD"]);
        let text = format!("To recover {recovery}, run {}, then:", format_code(&command_line(&import)));
        vec![create_use_step(text, "PACK").with_prerequisite(import)]
    }

    /// Returns a fix for each significant cause, and the training to repeat or add.
    fn advise_on_build(&self, built: &Built) -> Vec<NextStep> {
        let (totals, pack) = (&self.comparison.totals, path_text(&self.comparison.inputs.profile));
        let is_significant = |tally: Tally| totals.share(tally.weight) > self.limits.max_loss / 2.0;
        let mut causes = totals.causes(|_| true);
        causes.retain(|&(cause, tally)| cause != Cause::NotInBuild && is_significant(tally));
        let mut steps = Vec::from_iter(causes.into_iter().map(|(cause, tally)| {
            let step = self.advise_on_cause(cause, tally);
            match cause {
                // One build through `use` also fixes the other causes of this group.
                Cause::NoReceipt | Cause::Rebuilt | Cause::OtherPack | Cause::InlineCopy => step
                    .with_command(create_command(&["use", &pack, "--", "BUILD"]))
                    .with_recovery(self.get_porting_bound()),
                _ => step,
            }
        }));
        let absent = totals.of_cause(Cause::NotInBuild);
        let estimated_percent = built.estimates.estimated_percent;
        let finding = if is_significant(absent) {
            format!("{} of the trained weight is not in this build", totals.percent(absent.weight))
        } else if estimated_percent > MAX_ESTIMATED_PERCENT || self.missed_estimated_limit().is_some() {
            format!("{} of this build's weight is estimated", percent(estimated_percent))
        } else {
            return steps;
        };
        let own_trainings = built.trainings.iter().filter(|it| it.target == built.target);
        let (action, name) = match own_trainings.max_by(|a, b| a.gave_percent.total_cmp(&b.gave_percent)) {
            Some(it) => (
                format!("Repeat the training {}, or add one for this build with --as", format_code(&it.name)),
                Some(&it.name).filter(|&name| *name != it.target),
            ),
            None if built.target.is_empty() => ("Train this program".into(), None),
            None => {
                (format!("Train again if the code has changed, or add a training on {}", built.target), None)
            }
        };
        let mut command = create_command(&["train", &pack, "--", "BUILD"]);
        command.splice(3..3, name.into_iter().flat_map(|name| ["--as".into(), name.clone()]));
        steps.push(NextStep::new("train", format!("{finding}. {action}:")).with_command(command));
        steps
    }

    fn advise_on_cause(&self, cause: Cause, tally: Tally) -> NextStep {
        let (share, flags) = (self.comparison.totals.percent(tally.weight), self.comparison.profile.flags);
        NextStep::new(
            cause.id(),
            format!("For the {share} under `{}`: {}", cause.id(), cause.advice_for(flags)),
        )
        .with_recovery(self.create_upper_bound(tally))
    }

    fn advise_retraining(&self) -> Option<NextStep> {
        let text = match self.comparison.matching.has_other_library {
            true => {
                "Train again. If the estimates are in the target's standard library, add a training on the target."
            }
            false => "Train again: the training did not cover enough of the target's code.",
        };
        self.missed_estimated_limit().map(|_| NextStep::new("train", text))
    }

    fn advise_on_empty_profile(&self) -> NextStep {
        match self.comparison.totals.not_judged.weight {
            0 => NextStep::new(
                "train",
                format!("Train again. {}", self.comparison.profile.explain_missing_counts()),
            ),
            _ => NextStep::new(
                "check-instrumented",
                "Pass a target that was built with `-fcs-profile-generate`.",
            ),
        }
    }

    /// Returns true if recovering `tally` justifies a step.
    fn is_worth_a_step(&self, tally: Tally) -> bool {
        let min_percent = match self.verdict() {
            Verdict::Pass => MIN_GAIN_PERCENT,
            _ => MIN_GAIN_PERCENT.min(self.limits.max_loss),
        };
        self.comparison.totals.share(tally.weight) > min_percent
    }

    fn create_upper_bound(&self, tally: Tally) -> Recovery {
        Recovery::new(tally.weight, Bound::Upper, &self.comparison.totals)
    }

    /// Porting also recovers `missing` records, if the target inlines or renames their functions.
    fn get_porting_bound(&self) -> Recovery {
        self.create_upper_bound(self.comparison.totals.lost() + self.comparison.totals.not_known())
    }

    fn sum_records(&self, predicate: impl Fn(&Judged<'_>) -> bool + Sync + Send) -> Tally {
        self.comparison.all_in_parallel().filter(predicate).map(|it| it.tally()).sum()
    }

    fn sum_cfg_mismatches(&self) -> Tally {
        self.comparison.totals.matching(|status, cause| {
            matches!(status, Status::CfgDiffers | Status::Misapplied) && cause != Some(Cause::HashRule)
        })
    }

    fn sum_name_mismatches(&self) -> Tally {
        self.comparison.totals.matching(|status, cause| {
            matches!(status, Status::Renamed | Status::Ambiguous)
                || status == Status::Missing && cause == Some(Cause::ManglingScheme)
        })
    }

    fn has_both_captures(&self) -> bool {
        self.comparison.from.is_some() && self.comparison.has_target_capture()
    }

    /// Porting is the fix wherever CFGs differ or counters may be misplaced, and the only one given both captures.
    fn advise_port(&self) -> Option<NextStep> {
        let comparison = &self.comparison;
        let is_useful = self.is_worth_a_step(self.sum_cfg_mismatches() + self.sum_name_mismatches());
        let is_required =
            self.is_worth_a_step(self.sum_cfg_mismatches() + comparison.totals.of(Status::Ambiguous));
        if !is_useful
            || !comparison.profile.flags.can_be_ported()
            || !is_required && !self.has_both_captures() && !comparison.crosses_platforms()
        {
            return None;
        }
        let needs_trained_capture = comparison.from.is_none() && comparison.training.is_none();
        let needs_target_capture = !comparison.has_target_capture();
        let preparation = match (needs_trained_capture, needs_target_capture) {
            (false, false) => "",
            (true, false) => ". Run `profport capture` on the trained build, then",
            (false, true) => ". Run `profport capture` on the target build, then",
            (true, true) => ". Run `profport capture` on both builds, then",
        };
        let recovery = self.get_porting_bound();
        let mut step =
            NextStep::new("port", format!("`port` recovers {recovery} of the weight{preparation}:"));
        for (is_needed, capture, build) in [
            (needs_trained_capture, "TRAINED-CAPTURE", "TRAINED-BUILD"),
            (needs_target_capture, "TARGET-CAPTURE", "BUILD"),
        ] {
            if is_needed {
                step = step.with_prerequisite(create_command(&["capture", "-o", capture, "--", build]));
            }
        }
        Some(attach_rewrite_command(step.with_recovery(recovery), comparison.port_command(), "ported"))
    }

    fn advise_remap(&self, has_port: bool) -> Option<NextStep> {
        let comparison = &self.comparison;
        if comparison.totals.of(Status::Renamed).weight == 0 || has_port && self.has_both_captures() {
            return None;
        }
        let renamed = self.sum_records(|it| comparison.remap_cures(it));
        if !self.is_worth_a_step(renamed) {
            return None;
        }
        let is_verified = |it: &Judged<'_>| it.pair.is_some_and(|pair| pair.fit <= Fit::OtherValueSites);
        let verified = self.sum_records(|it| comparison.remap_cures(it) && is_verified(it));
        let bound = if verified.weight == renamed.weight { Bound::Exact } else { Bound::Upper };
        let recovery = Recovery::new(renamed.weight, bound, &comparison.totals);
        let text = match has_port {
            true => format!("Otherwise `remap` recovers {recovery}, but cannot detect misplaced counters:"),
            false => format!("`remap` recovers {recovery} of the weight:"),
        };
        let step = NextStep::new("remap", text).with_recovery(recovery);
        Some(attach_rewrite_command(step, comparison.remap_command(), "remapped"))
    }

    fn advise_training_on_target(&self) -> Option<NextStep> {
        let mismatches = self.sum_cfg_mismatches();
        (self.is_worth_a_step(mismatches) && !self.comparison.profile.flags.can_be_ported()).then(|| {
            let share = self.comparison.totals.percent(mismatches.weight);
            let text = match self.comparison.profile.flags.has(crate::profile::Flags::IR) {
                true => format!("{share} needs training on the target: a coverage profile cannot be ported."),
                false => format!(
                    "{share} needs porting: run `profport pack -o PACK PROFILE -- TRAINED-BUILD`, then `profport use PACK -- BUILD`."
                ),
            };
            NextStep::new("train", text)
        })
    }

    /// Asks for a target that shows complete names and CFG hashes. The captures of `port` show both too.
    fn advise_instrumented_target(&self, has_port: bool) -> Option<NextStep> {
        let (comparison, totals) = (&self.comparison, &self.comparison.totals);
        let (flag, alternative) = match comparison.profile.flags.has(Flags::IR) {
            true => ("-fprofile-generate", " or a capture"),
            false => ("-fprofile-instr-generate", ""),
        };
        let instrumented = format!("an instrumented build (`{flag}`; it need not run)");
        let inputs =
            Inputs { targets: vec!["INSTRUMENTED-TARGET".into()], ..comparison.inputs_for_writing() };
        if self.is_worth_a_step(self.sum_records(|it| comparison.lacks_new_name(it))) {
            let recovery = self.create_upper_bound(self.sum_name_mismatches() + totals.not_known());
            let text = format!(
                "`remap` recovers {recovery} if it has the target's complete mangled names. Pass its objects, its \
                 linker map (`/map`) or, best, {instrumented}:"
            );
            let step = NextStep::new("remap-instrumented", text).with_recovery(recovery);
            let inputs = Inputs { profile: comparison.get_trained_inputs().profile, ..inputs };
            return Some(attach_rewrite_command(step, inputs.command(&["remap"]), "remapped"));
        }
        let unknown =
            totals.matching(|status, cause| status.is_not_known() && cause != Some(Cause::HashRule));
        (self.is_worth_a_step(unknown) && !has_port).then(|| {
            let debug_info = match self.is_worth_a_step(totals.of(Status::Unknown)) {
                true => " A PDB or DWARF shows more names, but no CFG hashes.",
                false => "",
            };
            let share = totals.percent(unknown.weight);
            let text = format!("{share} is unknown.{debug_info} Check against {instrumented}{alternative}:");
            NextStep::new("check-instrumented", text).with_command(inputs.command(&["check"]))
        })
    }

    /// Returns the fix for the cause with the most weight among those that no other step addresses.
    fn advise_on_remaining_cause(&self) -> Option<NextStep> {
        let totals = &self.comparison.totals;
        let mut causes = totals.causes(|status| matches!(status, Status::Missing | Status::Ambiguous));
        causes.retain(|&(cause, _)| cause != Cause::ManglingScheme);
        causes.push((Cause::HashRule, totals.of_cause(Cause::HashRule)));
        let (cause, tally) = causes.into_iter().max_by_key(|(_, tally)| tally.weight)?;
        let is_significant = totals.share(tally.weight) > self.limits.max_loss / 2.0;
        (is_significant && self.is_worth_a_step(tally)).then(|| self.advise_on_cause(cause, tally))
    }

    /// If the names match and the check still fails, one function is usually the cause.
    fn advise_explain(&self) -> Option<NextStep> {
        if self.verdict() != Verdict::Fail {
            return None;
        }
        let comparison = &self.comparison;
        let newly_lost = self.changes.as_ref().and_then(|changes| changes.newly_lost.functions.first());
        let get_lost_weight = |it: &Judged<'_>| {
            let is_selected = newly_lost.is_none_or(|change| change.name_hash.0 == it.record.name_hash().0);
            (it.status().is_lost() && is_selected).then_some(it.lost)
        };
        let record = comparison.heaviest(1, get_lost_weight).next()?.record;
        let mut command = comparison.inputs_in_use().command(&["explain", &record.name_hash().to_string()]);
        if self.sum_records(|it| it.record.name_hash() == record.name_hash()).records > 1 {
            command.extend(["--cfg-hash".to_owned(), record.cfg_hash().to_string()]);
        }
        Some(NextStep::new("explain", "Explain the largest loss:").with_command(command))
    }
}
