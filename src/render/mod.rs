//! Pages, tables, Markdown, HTML and JSON, for the commands' renderers. Decides nothing.

pub mod brief;
mod formats;
pub mod html;
mod json;
pub mod legend;
pub mod markdown;
pub mod opening;
mod page;
mod table;

pub use formats::{Document, Report};
pub use page::{Page, Tone};
pub use table::{Align, Table};
