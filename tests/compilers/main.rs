//! Holds profport to real compilers and llvm-profdata. Run by scripts/test.sh.

#[path = "../support/mod.rs"]
pub mod support;

mod applies;
mod artifacts;
mod build_sequences;
mod capture_cargo;
mod capture_clang;
mod capture_database;
mod cargo_mistakes;
mod clang_mistakes;
mod debug_info;
mod edits;
mod explain_captures;
mod gates;
mod guides;
mod harm;
mod ides;
mod import;
mod merge;
mod next_steps;
mod pdb_names;
mod port;
mod profile_versions;
mod raw;
mod release;
mod report_readers;
mod routes;
mod targets;
mod training;
mod two_stages;
mod use_cargo;
mod use_clang;
mod whole_builds;
mod workloads;
