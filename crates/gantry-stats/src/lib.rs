//! Counters and reasons, each declared once.

mod catalog;

pub use catalog::*;
