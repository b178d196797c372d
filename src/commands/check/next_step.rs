//! One step of the advice. The doc comments become descriptions in the published schema.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::text::{command_line, percent};
use crate::pairing::fit::{PLACEHOLDERS, Totals};

/// An action that the report recommends.
#[derive(Debug, Serialize, JsonSchema)]
pub struct NextStep {
    /// Stable, for scripts.
    pub id: &'static str,
    pub text: String,
    /// The commands to run before `command`, each as a list of arguments.
    prerequisites: Vec<Vec<String>>,
    /// The arguments of the command; empty if the step is a manual change.
    pub command: Vec<String>,
    /// `command`, quoted for the shell of the host that wrote the report; null if there is none.
    command_line: Option<String>,
    /// The arguments of `prerequisites` and `command` that must be replaced, such as `BUILD`.
    placeholders: Vec<&'static str>,
    /// The profile that `command` writes; null if it writes none.
    output: Option<String>,
    /// The weight that this step alone makes apply; null if that is not its purpose. Steps overlap, so do not add these.
    recovers: Option<Recovery>,
}

/// An amount of the profile's weight that does not apply now, or is not known to.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Recovery {
    weight: u128,
    percent: f64,
    bound: Bound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Bound {
    /// The step recovers this weight.
    Exact,
    /// The step recovers at most this weight, and possibly none.
    Upper,
}

impl Recovery {
    pub fn new(weight: u128, bound: Bound, totals: &Totals) -> Self {
        Self { weight, percent: totals.share(weight), bound }
    }
}

impl std::fmt::Display for Recovery {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let prefix = if self.bound == Bound::Upper { "up to " } else { "" };
        write!(formatter, "{prefix}{}", percent(self.percent))
    }
}

impl NextStep {
    pub fn new(id: &'static str, text: impl Into<String>) -> Self {
        Self {
            id,
            text: text.into(),
            prerequisites: Vec::new(),
            command: Vec::new(),
            command_line: None,
            placeholders: Vec::new(),
            output: None,
            recovers: None,
        }
    }

    pub fn with_command(self, command: Vec<String>) -> Self {
        let step = self.with_placeholders_of(&command);
        Self { command_line: (!command.is_empty()).then(|| command_line(&command)), command, ..step }
    }

    pub fn with_prerequisite(self, command: Vec<String>) -> Self {
        let mut step = self.with_placeholders_of(&command);
        step.prerequisites.push(command);
        step
    }

    pub fn with_output(self, path: String) -> Self {
        Self { output: Some(path), ..self }
    }

    pub fn with_recovery(self, recovery: Recovery) -> Self {
        Self { recovers: Some(recovery), ..self }
    }

    fn with_placeholders_of(mut self, command: &[String]) -> Self {
        self.placeholders.extend(PLACEHOLDERS.iter().filter(|&&name| command.iter().any(|it| it == name)));
        self.placeholders.sort_unstable();
        self.placeholders.dedup();
        self
    }
}
