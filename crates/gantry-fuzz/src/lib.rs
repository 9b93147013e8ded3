//! Differential fuzzing: seeded Ruby programs must print the same with Gantry as in the interpreter.
//!
//! [`generate`] expands a grammar into a [`Node`] tree, a [`Campaign`] runs batches of such programs both ways, and
//! [`shrink`] reduces one that differs.

#![deny(missing_docs)]

mod campaign;
mod compare;
mod generate;
mod grammar;
mod run;
mod shrink;
mod tree;

pub use campaign::{Campaign, Failure, Summary};
pub use compare::Symptom;
pub use generate::{generate, script};
pub use shrink::shrink;
pub use tree::Node;
