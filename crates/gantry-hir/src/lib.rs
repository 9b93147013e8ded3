//! Gantry's high-level IR: typed SSA with guards, built from bytecode and profiles.
//!
//! [`build`] specializes and inlines while it translates, and is the only step that asks the VM anything. The
//! [`Function`] it returns owns all it needs, so [`optimize`] can run on any thread.

#![forbid(unsafe_code)]

mod build;
mod cfg;
mod effects;
mod frame;
mod function;
mod helper;
mod op;
mod passes;
mod print;
mod simplify;
mod types;
mod validate;

pub use build::{HOT_CALLS, MAX_INSTRUCTIONS, Request, build, builtin_names};
pub use cfg::{Cfg, Loop};
pub use effects::{Effects, Heap};
pub use frame::*;
pub use function::*;
pub use helper::Helper;
pub use op::*;
pub use passes::optimize;
pub use types::{Repr, Type};
pub use validate::validate;
