//! From hints about some blocks and edges of a graph to a conserved count for every edge.

mod islands;
mod min_cost_flow;
mod provenance;
mod solve;

pub use provenance::{Provenance, Provenances};
pub use solve::{Hint, Hints, conserve, infer, raise_counts};
