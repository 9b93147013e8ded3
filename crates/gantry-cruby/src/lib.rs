//! CRuby 4.0's symbols, struct layouts and JIT hook slots.
//!
//! Everything here relies on one invariant, **the VM contract**: [`attach`] has succeeded, the caller is a Ruby thread
//! that holds its Ractor's lock, and every [`Value`](gantry_bytecode::Value) and address that it passes came from the
//! VM and is still alive.
//!
//! Functions that run Ruby code or raise leave by `longjmp`, so their callers must have nothing left to drop.

pub mod api;
mod array;
mod cache;
mod collector;
mod frame;
mod globals;
mod hash;
mod hash_edit;
mod heap;
mod iseq;
mod ivars;
mod library;
mod method;
mod object;
mod raw;
mod rebind;
mod regexp;
mod seat;
mod self_check;
mod set;
mod string;
mod structs;

pub use array::*;
pub use collector::*;
pub use frame::{Context, ControlFrame, Env};
pub use globals::Global;
pub use hash::{Lookup, find_entry, forget_hash_codes, hash_code, is_plain_key, tuple_code};
pub use hash_edit::*;
pub use heap::barrier;
pub use iseq::{CallData, IseqRef, call_primitive, constant_cache, once_value, primitive, primitive_argc};
pub use ivars::*;
pub use library::{StandIn, rebind_extension};
pub use method::MethodEntry;
pub use object::*;
pub use raw::LAYOUT;
pub use regexp::{Compiled, Region, is_regexp};
pub use seat::{Hooks, Seat, attach};
pub use set::{add_to_set, set_contains};
pub use string::*;
pub use structs::*;
