//! Chooses how a call gets its profile. It runs nothing, and reads no file.

use super::options::{INERT, LOCATES, NO_PIPE};
use super::plan::Plan;

#[derive(Debug, PartialEq, Eq)]
pub enum Route {
    /// The compiler runs once: it prints its graphs, and then reads the profile from a pipe.
    Pipe,
    /// A run aside prints the graphs first, for this reason.
    Aside(String),
}

/// `plan` has a job, and knows its compiler's capabilities.
pub fn choose(plan: &Plan) -> Route {
    let aside = |reason: &str| Route::Aside(reason.into());
    let job = match &plan.jobs[..] {
        [job] if plan.compilations == 1 => job,
        _ => return aside("it runs the compiler several times"),
    };
    let adds_locations = !job.is(LOCATES);
    let objection =
        job.options.iter().find(|it| it.traits & NO_PIPE != 0 || (adds_locations && it.traits & INERT == 0));
    match objection {
        _ if !job.abilities.reads_pipe => {
            aside("this compiler cannot print its IR and then wait for a profile")
        }
        _ if job.is_changed_by_locations() => aside("added locations would change this compiler's loops"),
        Some(option) => Route::Aside(format!("`{}`: {}", option.text, option.reason)),
        None => Route::Pipe,
    }
}
