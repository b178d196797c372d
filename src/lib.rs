//! Check how much of an LLVM PGO profile another build will use, and make it fit.
//!
//! [`check`] says what becomes of each record. [`remap()`] renames records to what the build asks for, and
//! [`port()`] also carries counts across control-flow graphs that differ. Each takes the paths in [`Inputs`], and
//! does what the `profport` command of the same name does. [`pack()`] writes the file that `profport use` builds with.
//!
//! ```
//! use profport::{Inputs, Limits, Verdict};
//!
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! # std::fs::write("linux.proftext", ":ir\n_Z4stepi\n1\n1\n100\n")?;
//! # std::fs::write("app.dll", ":ir\n?step@@YAXH@Z\n1\n1\n0\n")?;
//! let inputs = Inputs::new("linux.proftext", ["app.dll"]);
//! let before = profport::check(&inputs, Limits::default())?;
//! assert_eq!(before.verdict, Verdict::Fail);
//! assert_eq!(before.records[0].cause, Some("mangling-scheme"));
//!
//! profport::remap(&inputs, "windows.profdata".as_ref())?;
//! let after = profport::check(&Inputs::new("windows.profdata", ["app.dll"]), Limits::default())?;
//! assert_eq!(after.verdict, Verdict::Pass);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The default feature `cli` builds the command. A program that uses only the library can switch it off.

// Some jobs are reached only from the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod api;
mod base;
mod binary;
mod build;
#[cfg(feature = "cli")]
mod cli;
mod commands;
#[cfg(fuzzing)]
pub mod fuzzing;
mod ir;
mod launcher;
mod manifest;
mod pack;
mod pairing;
mod port;
mod profile;
#[cfg(feature = "cli")]
mod render;
mod symbol;

pub use api::{Check, Ported, RecordVerdict, check, check_since, pack, port, remap};
pub use base::error::{Error, ErrorKind, Result};
pub use base::verdict::Verdict;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::run as run_cli;
pub use commands::check::Limits;
pub use pairing::fit::Inputs;
