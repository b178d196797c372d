//! A build as its compiler saw it: control-flow graphs, captures of them, and how two graphs correspond.

pub mod align;
pub mod capture;
pub mod graph;
