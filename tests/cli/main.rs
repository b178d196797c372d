//! Drives the real binary on committed fixtures. Needs Rust alone.

#[path = "../support/mod.rs"]
pub mod support;

mod advice;
mod alternatives;
mod bad_profiles;
mod baseline;
mod build_limits;
mod capture;
mod capture_limits;
mod check;
mod check_formats;
mod diff;
mod explain;
mod heuristics;
mod library;
mod links;
mod manuals;
mod merge;
mod next_steps;
mod output_files;
mod pack;
mod pairing;
mod port;
mod profile_limits;
mod raw;
mod remap;
mod renaming;
mod show;
mod targets;
mod training;
mod trainings;
