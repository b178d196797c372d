//! Which command wins a record back, and the words of that command.

use super::comparison::{Comparison, Judged, llvm_too_old};
use super::inputs::Inputs;
use super::status::Status;
use crate::binary::Evidence;
use crate::pairing::matching::{Cause, Step};
use crate::profile::Record;
use crate::symbol::{PgoName, Platform, Scheme, sample};

impl Comparison<'_> {
    /// Whether `remap` leaves the record under a name that the target asks for, where it was not before.
    pub fn remap_cures(&self, it: &Judged<'_>) -> bool {
        let is_respelled_on_writing = it.judgement.cause == Some(Cause::NameSeparator);
        it.status() == Status::Renamed
            && (is_respelled_on_writing || self.steps_of(it).iter().any(Step::moves_record))
    }

    /// Whether the function has another name, and the target shows too little of it.
    pub fn lacks_new_name(&self, it: &Judged<'_>) -> bool {
        match it.status() {
            Status::Renamed => self.steps_of(it).is_empty() && !self.remap_cures(it),
            status => status == Status::Missing && it.judgement.cause == Some(Cause::ManglingScheme),
        }
    }

    pub fn is_for_another_system(&self) -> bool {
        let ours = Platform::suggested_by(self.profile.records.iter().map(Record::name)).os;
        self.targets_in_use().any(|it| ours.zip(it.platform.os).is_some_and(|(ours, theirs)| ours != theirs))
    }

    /// On another platform, an equal CFG hash often hides counters on other edges.
    pub fn crosses_platforms(&self) -> bool {
        self.totals.of_cause(Cause::ManglingScheme).weight > 0 || self.is_for_another_system()
    }

    pub fn has_target_capture(&self) -> bool {
        matches!(Vec::from_iter(self.targets_in_use())[..], [only] if only.evidence == Evidence::Capture)
    }

    /// The inputs again, less the alternatives that were passed over.
    pub fn inputs_in_use(&self) -> Inputs {
        let mut inputs = self.inputs.clone();
        if !self.rivals.is_empty() {
            inputs.targets = self.targets_in_use().map(|target| target.path.clone()).collect();
            inputs.arch = self.targets_in_use().find_map(|target| target.slice).map(str::to_owned);
        }
        inputs
    }

    pub fn remap_command(&self) -> Vec<String> {
        self.inputs_for_writing().command(&["remap"])
    }

    pub fn port_command(&self) -> Vec<String> {
        self.get_trained_inputs().port_command(self.training.is_some(), self.has_target_capture())
    }

    /// Returns the inputs for a rewrite, which must start from the trained profile and not from `remap`'s output.
    pub fn get_trained_inputs(&self) -> Inputs {
        let mut inputs = self.inputs_for_writing();
        if self.training.is_none() && self.from.is_none() && self.may_be_remapped() {
            inputs.profile = "TRAINED-PROFILE".into();
        }
        inputs
    }

    pub fn inputs_for_writing(&self) -> Inputs {
        let too_old = || self.targets_in_use().filter_map(|target| llvm_too_old(target, &self.profile)).min();
        Inputs { for_llvm: self.reader().or_else(too_old), ..self.inputs_in_use() }
    }

    /// `remap` leaves names of another build behind, and nothing that it could rename.
    fn may_be_remapped(&self) -> bool {
        let has = |scheme| {
            sample(self.profile.records.iter().map(Record::name)).any(|it: PgoName<'_>| it.scheme() == scheme)
        };
        let has_other_name = |it: &Judged<'_>| it.pair.is_some_and(|pair| pair.renamed.is_some());
        has(Scheme::Itanium) && has(Scheme::Msvc)
            || self.all().any(|it| has_other_name(&it))
                && self.totals.of(Status::Applies).weight > 0
                && !self.all().any(|it| it.weight > 0 && self.remap_cures(&it))
    }
}
