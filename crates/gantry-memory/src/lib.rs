//! Executable memory for Linux on x86-64 and aarch64.
//!
//! A [`CodeRegion`] packs functions densely into one reservation and is never writable and executable at once.
//! Functions share pages, so writing one makes its neighbours briefly non-executable: **no other thread may be
//! executing code of the region while it is changed.** Threads that are suspended in a callee are fine.

#![deny(missing_docs)]

mod free_space;
mod installed;
mod link;
mod pages;
mod perf_map;
mod region;
mod unwind;

pub use installed::{Installed, Patch};
pub use link::{Relocation, Target};
pub use perf_map::PerfMap;
pub use region::CodeRegion;
