//! Takes trained counts over an alignment, to one function of the target.

mod bottlenecks;
mod evidence;
mod function;
mod moved;
mod rival_arms;
mod walk;

pub use function::transfer;
