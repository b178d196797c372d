//! Files as bytes: opening, recognising, decoding and replacing them. Knows nothing of records.

mod cursor;
mod draft;
mod input;
mod kind;
pub mod limits;
mod output;
mod paths;
mod prefetch;
mod progress;
mod text;
mod threads;

pub use cursor::Cursor;
pub use input::Input;
pub use kind::{FileKind, PACK_SIGNATURE, has_extension};
pub use output::{is_standard_output, write_atomically};
pub use paths::{
    get_relative_path, is_pack, join_normalized, output_beside, refuse_repeats, refuse_to_replace,
};
pub use prefetch::prefetch;
pub use progress::Progress;
pub use text::{Lines, decode_text, excerpt, some_of};
pub use threads::thread_pool;

pub use crate::base::text::{is_active, printable};
