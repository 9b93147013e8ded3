//! What the `cargo xtask` commands share with the Ruby-level tests: where things are, and how to run Ruby.

pub mod paths;
pub mod process;
pub mod ruby;
