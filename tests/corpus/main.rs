//! Holds profport to the figures of the shared corpus. Run by scripts/test.sh where the corpus exists.

#[path = "../support/mod.rs"]
pub mod support;

mod advice;
mod check;
mod pack;
mod pairing;
mod port;
mod profiles;
