//! `train`: builds with instrumentation, runs the workloads, and puts their counts into a pack.

mod job;
mod stages;

pub use job::{Training, export, measure, pack};
