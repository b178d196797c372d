//! The result of `check`, with one renderer for each format.

mod html;
mod json;
mod markdown;
mod sentences;
mod tables;
mod text;

pub use json::schema;
