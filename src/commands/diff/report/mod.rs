//! The report of `diff`.

mod json;
mod plot;
mod tables;
