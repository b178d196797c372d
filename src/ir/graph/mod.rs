//! A control-flow graph with its counters: its hash, its structure, and the counts of its edges.

mod cfg;
mod counts;
mod hash;
mod ids;
mod loops;
mod order;
mod sizes;

pub use cfg::{BlockId, Edge, EdgeId, EdgeKind, Graph, OUTSIDE};
pub use hash::share_a_graph;
pub(crate) use ids::id_type;
pub use ids::{Id, Ids};
pub use loops::Loops;
pub use order::{Groups, reverse_postorder};
pub use sizes::Sizes;
