//! Each command's job, beside its renderer.

#[cfg(feature = "cli")]
pub mod capture;
pub mod check;
pub mod diff;
pub mod explain;
pub mod load;
pub mod merge;
pub mod pack;
pub mod port;
pub mod receipts;
pub mod remap;
pub mod shims;
pub mod show;
pub mod train;
pub mod using;
pub mod verify;
