//! HIR to Cranelift IR to x86-64 or aarch64 code.
//!
//! Compiled Ruby code has the signature `(self, descriptor, link, parameters...) -> value` and finds the execution
//! context in Cranelift's pinned register. Everything about the live VM comes in as an [`Environment`].

#![forbid(unsafe_code)]

mod arithmetic;
mod assemble;
mod calls;
mod conditions;
mod exits;
mod frames;
mod lowering;
mod objects;
mod parking;
mod trampolines;

pub use assemble::{Assembler, Code, Relocation, isa};
pub use exits::{ExitBuffer, ExitRecord, ExitTable, Recipe, WriteGroup};
pub use trampolines::Trampoline;

use gantry_bytecode::Layout;
use std::ops::Range;

/// Functions of the runtime that take `(context, a, b)` and keep every register when called through
/// [`Trampoline::ColdCall`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ColdFunctions {
    /// `(object, value)`.
    pub barrier: u64,
    /// `(environment, _)`.
    pub env_barrier: u64,
    /// `(cell, _)`: replaces the bits of a float in the cell with a heap Float.
    pub box_float: u64,
    /// `(cell, bytes)`: replaces the class in the cell with a new object.
    pub allocate: u64,
}

#[derive(Clone, Debug)]
pub struct Environment {
    pub layout: Layout,
    /// By `Helper`.
    pub helpers: Vec<u64>,
    pub cold: ColdFunctions,
    /// `(context, exit context, exit index, buffer) -> value`.
    pub exit: u64,
    /// The installed [`Trampoline::ColdCall`] and [`Trampoline::Checkpoint`].
    pub cold_call: u64,
    pub checkpoint: u64,
    /// The addresses that a direct call instruction reaches.
    pub reach: Range<u64>,
    /// Cold functions to call around each frameless call: `(function, _)` and `(whether it may collect, _)`.
    pub audit: Option<[u64; 2]>,
    /// The address of the first [`MethodCacheLine`].
    pub method_cache: u64,
    /// The address of the set of events being traced.
    pub traced_events: u64,
    /// The addresses of the collector's flags and the Ractor's allocation cache, if they can be used inline.
    pub collector_flags: Option<u64>,
    pub allocation_cache: Option<u64>,
    /// Other threads may discard the code at any allocation, not just at calls.
    pub has_parallel_threads: bool,
}

/// What ties one compiled body to the runtime's record of it.
#[derive(Clone, Copy, Debug)]
pub struct Identity {
    /// Passed to the exit function.
    pub exit_context: u64,
    /// An object that every native frame of the code keeps on the machine stack, so that the collector can tell when
    /// the code is no longer running.
    pub token: u64,
}

/// The start of a descriptor. The address of the word that holds the callee's code follows it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FrameHeader {
    pub method: u64,
    pub flags: u64,
}

pub const METHOD_CACHE_LINES: usize = 2048;
pub const METHOD_CACHE_LINE_BYTES: usize = 64;

/// The start of a line of the method cache.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct MethodCacheLine<Descriptor> {
    pub class: u64,
    /// The call's key if its arguments, and a nil after them, are the method's parameters; else zero.
    pub direct_key: u64,
    pub descriptor: Descriptor,
}
