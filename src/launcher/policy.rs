//! Decides whether a call of clang or rustc gets PGO. It runs nothing, and reads no file.

use std::path::Path;

use super::task::{Task, Use};
use crate::manifest::Outcome;

/// The facts about a call that the decision rests on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Invocation {
    /// Why it needs no profile under any task.
    pub exemption: Option<&'static str>,
    pub is_optimized: bool,
    /// It has `-fno-profile-use`.
    pub opts_out: bool,
    /// Its code goes into a build script or a macro, which link no profile runtime.
    pub is_for_build_tool: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Action<'a> {
    Optimize(&'a Use),
    Capture(&'a Path),
    Train {
        capture: &'a Path,
        raw: &'a Path,
    },
    Import {
        directory: &'a Path,
        profile: Option<&'a Path>,
    },
    /// Run it unchanged, since no pass reads a profile without optimisation.
    SkipUnoptimized,
    /// Run it unchanged, for this reason.
    PassThrough(&'static str),
}

pub fn choose_action(task: &Task, invocation: Invocation) -> Action<'_> {
    match task {
        _ if let Some(reason) = invocation.exemption => Action::PassThrough(reason),
        Task::Nothing => Action::PassThrough("no task is active"),
        Task::Capture(directory) => Action::Capture(directory),
        Task::Train { .. } if invocation.is_for_build_tool => {
            Action::PassThrough("it is for a build script or a macro")
        }
        _ if !invocation.is_optimized => Action::SkipUnoptimized,
        Task::Train { capture, raw } => Action::Train { capture, raw },
        Task::Import { directory, profile } => Action::Import { directory, profile: profile.as_deref() },
        Task::Use(_) if invocation.opts_out => Action::PassThrough("it has -fno-profile-use"),
        Task::Use(using) => Action::Optimize(using),
    }
}

impl Action<'_> {
    pub fn get_outcome(self) -> Outcome {
        match self {
            Self::Optimize(_) | Self::Capture(_) | Self::Train { .. } | Self::Import { .. } => {
                Outcome::Profiled
            }
            Self::SkipUnoptimized => Outcome::Unoptimized,
            Self::PassThrough(_) => Outcome::PassedThrough,
        }
    }

    /// Returns the log's reason for running a call unchanged.
    pub fn get_reason(self) -> &'static str {
        if let Self::PassThrough(reason) = self { reason } else { "it is not optimised" }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_task_profiles_only_the_calls_that_can_take_it() {
        let tasks = [
            Task::Use(Use { pack: "pack".into(), rules: Vec::new(), receipts: None }),
            Task::Train { capture: "capture".into(), raw: "raw".into() },
            Task::Capture("capture".into()),
            Task::Nothing,
        ];
        let optimized = Invocation { is_optimized: true, ..Invocation::default() };
        let (profiled, unoptimized, passed) =
            (&Outcome::Profiled, &Outcome::Unoptimized, &Outcome::PassedThrough);
        for (invocation, expected) in [
            (optimized, [profiled, profiled, profiled, passed]),
            (Invocation::default(), [unoptimized, unoptimized, profiled, passed]),
            (Invocation { opts_out: true, ..optimized }, [passed, profiled, profiled, passed]),
            (Invocation { is_for_build_tool: true, ..optimized }, [profiled, passed, profiled, passed]),
            (Invocation { exemption: Some("it only links"), ..optimized }, [passed; 4]),
        ] {
            let actual = tasks.each_ref().map(|task| choose_action(task, invocation).get_outcome());
            assert_eq!(actual.each_ref(), expected, "{invocation:?}");
        }
    }
}
