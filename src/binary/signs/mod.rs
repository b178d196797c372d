//! What finished files show of the profile that they were optimised with.

mod call_graph;
mod codeview;
mod load;
mod object_file;

pub use load::{Finished, load_finished};
