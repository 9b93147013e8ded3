//! Compiles functions with Cranelift, installs them and runs them.

mod failures;
mod linking;
mod observers;
mod packing;
mod support;
