//! How names, numbers, paths and commands are spelled in reports and messages.

mod code_spans;
mod inert;
mod words;

pub use code_spans::{Segment, format_code, format_warning, split_code_spans};
pub use inert::{is_active, path_text, printable};
pub use words::*;
